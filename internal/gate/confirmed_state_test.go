package gate

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

func TestConfirmedState(t *testing.T) {
	const (
		spec    = onLamp + "revision: v1, "
		unknown = "none"
	)
	for name, c := range map[string]struct {
		// The script starts with the gate open, and awaited.
		script func(*world)
		want   string
	}{
		"open":                         {func(w *world) { w.see(lit) }, "true [v1]"},
		"closed":                       {func(w *world) { w.see(dark) }, "false []"},
		"for the next revision":        {func(w *world) { w.edit(onLamp + "revision: v2") }, "true [v2 v1]"},
		"closed for the next revision": {func(w *world) { w.target = dark; w.edit(onLamp + "revision: v2") }, "false [v1]"},
		"closed for it, when an earlier gate has withdrawn the last": {func(w *world) {
			w.target = evaluator.Selection{Objects: []*object.Object{fixture.Object(`{metadata: {name: staging}, status: {withdrawnRevisions: [{revision: v1}]}}`)}}
			w.edit("revision: v2, targets: [{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: staging}, validators: [{passed: {}}]}]")
		}, "false []"},
		"closed for it by hand":          {func(w *world) { w.edit(onLamp + "revision: v2, override: {state: Closed}") }, "false []"},
		"closed for it, in a hold":       {func(w *world) { w.target = failing; w.edit(onLamp + "revision: v2") }, "false []"},
		"not on a status that was found": {func(w *world) { w.restart(loading) }, unknown},
		"but on the verdict after it":    {func(w *world) { w.restart(loading); w.see(lit) }, "true [v1]"},
		"not before that is confirmed":   {func(w *world) { w.unconfirmed = true; w.restart(lit); w.pass(time.Minute) }, unknown},
		"and then without a wake-up": {func(w *world) {
			w.unconfirmed = true
			w.restart(lit)
			w.unconfirmed = false
			w.pass(time.Second)
		}, "true [v1]"},
		"not in a hold":         {func(w *world) { w.see(failing); w.pass(time.Minute) }, unknown},
		"nor for an older spec": {func(w *world) { w.target = loading; w.edit(onLamp + "revision: v2") }, unknown},
		"nor during a soak":     {func(w *world) { w.edit(spec + "consolidation: {for: 1h}") }, "false []"},
		"an override needs no evidence": {func(w *world) {
			w.unconfirmed, w.target = true, dark
			w.edit(spec + "override: {state: Opened}")
		}, "true [v1]"},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, spec, func(w *world) {
				w.see(lit)
				w.opts.Awaited = func(types.NamespacedName) bool { return true }
				c.script(w)
				got := unknown
				if s := w.gate.ConfirmedState(w.last, true); s != nil {
					got = fmt.Sprint(s.Open, " ", s.Revisions)
				}
				fixture.Equal(t, "confirmed state", got, c.want)
			})
		})
	}
}

// onWidgets lacks the end of its validators.
const onWidgets = `targets: [{selector: {apiVersion: example.com/v1, kind: Widget}, validators: [{matchCondition: {type: Ready}}`

// widgets are Ready at generation 1, and have the given ones.
func widgets(generations ...string) (s evaluator.Selection) {
	for i, generation := range generations {
		s.Objects = append(s.Objects, fixture.Object(fmt.Sprintf(`{metadata: {name: w%d, generation: %s}, status: {observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}}`, i, generation)))
	}
	return s
}

func TestNoConfirmedStateOnAStaleStatus(t *testing.T) {
	play(t, onWidgets+`]}]`, func(w *world) {
		w.opts.Awaited = func(types.NamespacedName) bool { return true }
		w.see(widgets("1"))
		fixture.Equal(t, "open", w.gate.ConfirmedState(w.last, true).Open, true)
		w.see(widgets("2"))
		fixture.Equal(t, "the state, and whether there is a confirmed state", fmt.Sprint(w.status.State, " ", w.gate.ConfirmedState(w.last, true) != nil), "Opened false")
	})
}

func TestAStaleObjectThatIsNotNeededKeepsNobodyWaiting(t *testing.T) {
	play(t, onWidgets+`, {atLeast: {count: 1}}]}]`, func(w *world) {
		w.see(widgets("1", "2"))
		w.opts.Awaited = func(types.NamespacedName) bool { return true }
		w.see(w.target)
		fixture.Equal(t, "a confirmed state", w.gate.ConfirmedState(w.last, true) != nil, true)
	})
}

func TestAnotherGatesStatusGetsTimeToBeJudgedAfresh(t *testing.T) {
	upstream := evaluator.Selection{Objects: []*object.Object{fixture.Object(`{metadata: {name: up, generation: 1}, status: {observedGeneration: 1, conditions: [{type: Opened, status: "True"}]}}`)}}
	play(t, `targets: [{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: up}, validators: [{matchCondition: {type: Opened}}]}]`, func(w *world) {
		w.see(upstream)
		w.opts.Awaited = func(types.NamespacedName) bool { return true }
		w.restart(upstream)
		w.pass(evidence.HandoverLag - time.Millisecond)
		fixture.Equal(t, "a confirmed state just after a restart", w.gate.ConfirmedState(w.last, true) != nil, false)
		w.pass(time.Second)
		fixture.Equal(t, "one later", w.gate.ConfirmedState(w.last, true) != nil, true)
		fixture.Equal(t, "the last write", w.writes[len(w.writes)-1], "0s"+open)
	})
}

func TestAConfirmedStateEndsWithItsOverride(t *testing.T) {
	play(t, onLamp+`override: {state: Opened, until: "2026-06-05T13:00:00Z"}`, func(w *world) {
		w.opts.Awaited = func(types.NamespacedName) bool { return true }
		w.see(dark)
		s, end := w.gate.ConfirmedState(w.last, true), noon.Add(time.Hour)
		fixture.Equal(t, "open, just before the end, and at it", []bool{s.Open, s.Lasts(end.Add(-time.Nanosecond)), s.Lasts(end)}, []bool{true, true, false})
	})
}

func TestEditingGuardsRestartsNoSoak(t *testing.T) {
	const spec = onLamp + "consolidation: {for: 1h}, "
	play(t, spec, func(w *world) {
		w.see(lit)
		w.pass(40 * time.Minute)
		w.edit(spec + "guards: [{kind: Deployment}]")
		w.pass(20 * time.Minute)
		fixture.Equal(t, "the last write", w.writes[len(w.writes)-1], "1h0m0s"+open)
	})
}

func TestAConfirmedStateWaitsForTheGatesCalls(t *testing.T) {
	play(t, `external: [{name: check, url: "http://example.test/check"}]`, func(w *world) {
		w.settle()
		w.respond(200, 0)
		w.opts.Awaited = func(types.NamespacedName) bool { return true }
		w.restart(dark)
		fixture.Equal(t, "a confirmed state before the response", w.gate.ConfirmedState(w.last, true) != nil, false)
		w.respond(200, 0)
		fixture.Equal(t, "open after it", w.gate.ConfirmedState(w.last, true).Open, true)
		fixture.Equal(t, "requests", len(w.requests), 2)
	})
}
