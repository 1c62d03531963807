package gate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/evaluator"
)

const (
	rollback = " Opened Rollback"

	releasing = `allowRollback: {for: 1h}, deadline: 9h, targets: [{name: Lamp, selector: {apiVersion: v1, kind: ConfigMap, name: lamp},
		validators: [{when: [{field: data.state, equals: lit}]}], failWhen: [{field: data.state, equals: broken}]}], `
)

// promote sets the revision, with the target as it then is.
func (w *world) promote(revision string, target evaluator.Selection, more ...string) {
	w.target = target
	w.edit(releasing + "revision: " + revision + ", " + strings.Join(more, ", "))
	w.pass(time.Minute)
}

// passed has a ! after each revision that is overridden.
func (w *world) passed() string {
	var names []string
	for _, r := range w.status.PassedRevisions {
		names = append(names, r.Revision+map[bool]string{true: "!"}[r.Overridden])
	}
	return strings.Join(names, " ")
}

func TestRevisions(t *testing.T) {
	broken := lamp("broken")
	twoReleases := func(w *world) { w.promote("v1", lit); w.promote("v2", lit); w.writes = nil }
	for name, c := range map[string]struct {
		script func(*world)
		passed string
		turns  []string // after the two releases, which take until 2m0s
	}{
		"a revision that does not open is not passed": {func(w *world) { w.promote("v3", dark) }, "v2 v1", []string{"2m0s" + notMet}},
		"closing removes none":                        {func(w *world) { w.see(dark); w.see(forbidden) }, "v2 v1", []string{"2m0s" + notMet, "2m0s" + unknown}},
		"nor does an invalid spec, or a restart": {
			func(w *world) { w.edit(`revision: v2, when: [{field: "a[", exists: true}]`); w.restart(dark) }, "v2 v1", []string{"2m0s Closed InvalidSpec"}},
		"nor taking the revision away": {func(w *world) { w.edit(releasing) }, "v2 v1", []string{"2m0s" + open}},
		"a failWhen does":              {func(w *world) { w.see(broken) }, "v1", []string{"2m0s" + failedGate}},
		"though it could not be written at the time": {
			func(w *world) { w.failWrites = true; w.see(broken); w.failWrites = false; w.see(dark) }, "v1", []string{"2m0s" + notMet}},
		"and it returns with an opening": {func(w *world) { w.see(broken); w.see(lit) }, "v2 v1", []string{"2m0s" + failedGate, "2m0s" + open}},
		"to its place": {func(w *world) {
			w.edit(strings.Replace(releasing, "allowRollback: {for: 1h}, ", "", 1) + "revision: v1")
			w.see(broken)
			w.see(lit)
		},
			"v2 v1", []string{"2m0s" + open, "2m0s" + failedGate, "2m0s" + open}},
		"a failWhen that holds only while a call is under way removes it too": {
			func(w *world) {
				w.promote("v2", lit, `external: [{name: a, url: "http://example.test/a"}]`, `failWhen: [{time: {after: "12:02", before: "12:02"}}]`)
			},
			"v1", []string{"2m0s" + unknown}},
		"a failure for another revision leaves it": {func(w *world) { w.promote("v3", broken) }, "v2 v1", []string{"2m0s" + failedGate}},
		"a missed deadline removes it": {
			func(w *world) { w.promote("v2", dark, "params: {a: b}"); w.pass(10 * time.Hour) }, "v1", []string{"2m0s" + notMet, "9h2m0s" + tooLate}},

		"a rollback opens at once, and then the rules decide": {
			func(w *world) { w.promote("v1", dark); w.says("until 2026-06-05T13:02:00Z"); w.pass(2 * time.Hour) }, "v2 v1", []string{"2m0s" + rollback, "1h2m0s" + notMet}},
		"whatever fails or hangs": {func(w *world) { w.promote("v1", loading); w.see(broken) }, "v2 v1", []string{"2m0s" + rollback}},
		"as for a closed gate, so a hold keeps nothing open": {
			func(w *world) {
				w.promote("v1", lit)
				w.pass(time.Hour - 61*time.Second)
				w.see(failing)
				w.pass(2 * time.Second)
			}, "v2 v1", []string{"2m0s" + rollback, "1h2m0s" + unknown}},
		"nor does evidence that is not confirmed": {
			func(w *world) { w.promote("v1", lit); w.unconfirmed = true; w.pass(time.Hour) }, "v2 v1", []string{"2m0s" + rollback, "1h2m5s" + waiting}},
		"neither a restart nor an edit lengthens it": {
			func(w *world) {
				w.promote("v1", dark)
				w.restart(dark)
				w.promote("v1", dark, "params: {a: b}")
				w.pass(2 * time.Hour)
				w.restart(dark)
			},
			"v2 v1", []string{"2m0s" + rollback, "1h2m0s" + notMet}},
		"a mistake in the spec only interrupts it": {
			func(w *world) {
				w.promote("v1", dark)
				w.promote("v1", dark, "evaluationPeriod: soon")
				w.promote("v1", dark)
				w.pass(2 * time.Hour)
			},
			"v2 v1", []string{"2m0s" + rollback, "3m0s Closed InvalidSpec", "4m0s" + rollback, "1h2m0s" + notMet}},
		"the next revision ends it":   {func(w *world) { w.promote("v1", dark); w.promote("v3", dark) }, "v2 v1", []string{"2m0s" + rollback, "3m0s" + notMet}},
		"there is none to the newest": {func(w *world) { w.promote("v3", dark); w.promote("v2", dark) }, "v2 v1", []string{"2m0s" + notMet}},
		"but the one before a failed one is not the newest": {
			func(w *world) { w.see(broken); w.restart(broken); w.promote("v1", broken) }, "v1", []string{"2m0s" + failedGate, "2m0s" + rollback}},
		"there is none to one that has failed": {
			func(w *world) { w.see(broken); w.promote("v3", lit); w.promote("v2", dark) }, "v3 v1", []string{"2m0s" + failedGate, "2m0s" + open, "3m0s" + notMet}},
		"nor without allowRollback": {func(w *world) { w.target = dark; w.edit(onLamp + `revision: v1`) }, "v2 v1", []string{"2m0s" + notMet}},
		"a closing override wins": {
			func(w *world) { w.promote("v1", lit, "override: {state: Closed, revision: v9}") }, "v2 v1", []string{"2m0s Closed Overridden"}},

		"an override is for its revision alone": {
			func(w *world) {
				const hotfix = "override: {state: Opened, revision: v4}"
				w.promote("v3", dark, hotfix)
				w.promote("v4", dark, hotfix)
				w.promote("v5", dark, hotfix)
			},
			"v4! v2 v1", []string{"2m0s" + notMet, "3m0s Opened Overridden", "4m0s" + notMet}},
		"the rules can earn that revision later": {
			func(w *world) { w.promote("v3", dark, "override: {state: Opened}"); w.promote("v3", lit) }, "v3 v2 v1", []string{"2m0s Opened Overridden", "3m0s" + open}},
		"a rollback cannot": {
			func(w *world) {
				w.promote("v3", dark, "override: {state: Opened, revision: v3}")
				w.promote("v4", lit)
				w.promote("v3", dark)
			},
			"v4 v3! v2 v1", []string{"2m0s Opened Overridden", "3m0s" + open, "4m0s" + rollback}},
		"an override takes nothing from one that was earned": {
			func(w *world) { w.promote("v2", dark, "override: {state: Opened}") }, "v2 v1", []string{"2m0s Opened Overridden"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := play(t, releasing, func(w *world) { twoReleases(w); c.script(w) })
			fixture.Equal(t, "passed", w.passed(), c.passed)
			fixture.Equal(t, "turns", w.turns(), c.turns)
		})
	}
}

func TestTheLastFiftyRevisionsAreKept(t *testing.T) {
	w := play(t, releasing, func(w *world) {
		for i := range 60 {
			w.promote(fmt.Sprint("v", i), lit)
			fixture.Equal(t, "status.revision", w.status.Revision, fmt.Sprint("v", i))
		}
	})
	list := w.status.PassedRevisions
	fixture.Equal(t, "the ends of the list", []string{list[0].Revision, list[len(list)-1].Revision}, []string{"v59", "v10"})
	fixture.Equal(t, "time of the oldest", list[len(list)-1].Time.Time, noon.Add(10*time.Minute))
}

func TestARevisionReleasesLatches(t *testing.T) {
	w := play(t, latching+`revision: v1`, func(w *world) { w.see(lit); w.see(dark); w.edit(latching + `revision: v2`) })
	fixture.Equal(t, "turns", w.turns(), []string{"0s" + open, "0s" + notMet})
}

func TestAStatusThatCannotBeStoredKeepsTheRevisions(t *testing.T) {
	play(t, releasing, func(w *world) {
		w.promote("v1", lit)
		w.failWrites = true
		w.promote("v2", lit)
		w.status = *w.gate.Refused(w.last, "too large").Writes[0]
		fixture.Equal(t, "passed", w.passed(), "v1")
	})
}
