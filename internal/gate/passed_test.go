package gate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

const afterStaging = `targets: [{name: Staging, selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: staging}, validators: [{passed: {}}]}], `

// shown is the gate as a later one's target.
func (w *world) shown() evaluator.Selection {
	return evaluator.Selection{Objects: []*object.Object{fixture.Object(strings.Replace(w.stored().JSON(), `"name":"g"`, `"name":"staging"`, 1))}}
}

// stages plays a staging gate. It returns how that looked each time that the script called show.
func stages(t *testing.T, spec string, script func(w *world, show func())) (shown []evaluator.Selection) {
	play(t, spec, func(w *world) { script(w, func() { shown = append(shown, w.shown()) }) })
	return shown
}

func (w *world) is(state v1alpha1.State) {
	w.t.Helper()
	w.pass(time.Minute)
	if w.status.State != state {
		w.t.Errorf("at %s, the gate is not %s: %s", w.now.Sub(noon), state, w.status.Conditions[0].Message)
	}
}

func TestAFailureByReadyWithdraws(t *testing.T) {
	stalled := evaluator.Selection{Objects: []*object.Object{fixture.Object(`{metadata: {name: app}, status: {conditions: [{type: Stalled, status: "True"}]}}`)}}
	play(t, onApp+"revision: v1", func(w *world) {
		w.see(app(1, "True"))
		w.see(stalled)
		fixture.Equal(t, "after a failure by ready", w.passed(), "")
		w.see(app(1, "True"))
		w.pass(time.Minute)
		fixture.Equal(t, "after it has recovered", w.passed(), "v1")
	})
}

func TestARejectionWithdrawsWhateverTheSpec(t *testing.T) {
	const rules = `when: [{approval: {groups: [sre]}}], `
	for name, c := range map[string]struct {
		spec  string
		spoil func(*world)
	}{
		"a rule that lacks its revision": {rules + "revision: v1", func(w *world) { w.edit(rules + afterStaging) }},
		"after a restart too":            {rules + "revision: v1", func(w *world) { w.edit(rules + afterStaging); w.restart(dark) }},
		"if its status has forgotten who may": {rules + "revision: v1", func(w *world) {
			w.edit(rules + afterStaging)
			w.status.Approvals = nil
			w.restart(dark)
		}},
		"a class that is invalid": {"className: c, revision: v1", func(w *world) { w.setClass(`when: [{field: "a[", exists: true}]`, dark) }},
		"a class that is gone":    {"className: c, revision: v1", func(w *world) { w.class.compiled = nil; w.restart(dark) }},
		"a budget":                {"className: c, revision: v1", func(w *world) { w.opts.BytesPerGate = 1; w.restart(dark) }},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, c.spec, func(w *world) {
				w.setClass(rules, dark)
				w.approve("v1", "a")
				c.spoil(w)
				w.reject("v1", "guest")
				fixture.Equal(t, "after a rejection by someone who is not eligible", w.passed(), "v1")
				w.reject("v1", "b")
				fixture.Equal(t, "passed", w.passed(), "")
			})
		})
	}
}

func TestAnOverrideForAllRevisionsMakesNoTargetOfARollback(t *testing.T) {
	const all = "override: {state: Opened}"
	play(t, releasing, func(w *world) {
		w.promote("v1", lit)
		for i := range 60 {
			w.promote(fmt.Sprint("v1.", i), dark, all)
		}
		w.promote("v1.58", dark)
		w.is(v1alpha1.Closed)
		w.promote("v1", dark)
		w.says("open for a rollback to v1 ")

		w.promote("v1.57", dark, "override: {state: Opened, revision: v1.57}")
		w.promote("v2", lit)
		w.promote("v1.57", dark)
		w.says("open for a rollback to v1.57 ")
	})
}

func TestThereIsNoRollbackToWhatStagingHasWithdrawn(t *testing.T) {
	staging := stages(t, releasing, func(w *world, show func()) {
		w.promote("v1", lit)
		w.promote("v2", lit)
		show()
		w.edit(strings.Replace(releasing, "allowRollback: {for: 1h}, ", "", 1) + "revision: v1")
		w.see(lamp("broken"))
		w.promote("v3", dark)
		show()
		for i := range 20 {
			w.promote(fmt.Sprint("v3.", i), lit)
			w.see(lamp("broken"))
		}
		show()
		w.promote("v1", lit)
		show()
	})
	passed, withdrawn, forgotten, restored := staging[0], staging[1], staging[2], staging[3]
	const rules = afterStaging + `allowRollback: {for: 1h}, when: [{time: {before: "12:10"}}], `
	for name, c := range map[string]struct {
		seen []evaluator.Selection
		want v1alpha1.State
	}{
		"it has passed":                   {[]evaluator.Selection{passed}, v1alpha1.Opened},
		"it is withdrawn":                 {[]evaluator.Selection{withdrawn}, v1alpha1.Closed},
		"though staging has forgotten":    {[]evaluator.Selection{withdrawn, forgotten}, v1alpha1.Closed},
		"unless it has passed again":      {[]evaluator.Selection{withdrawn, restored}, v1alpha1.Opened},
		"staging is out of sight":         {[]evaluator.Selection{failing}, v1alpha1.Closed},
		"staging is gone, and has no say": {[]evaluator.Selection{{}}, v1alpha1.Opened},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, rules+"revision: v1", func(w *world) {
				w.see(passed)
				w.edit(rules + "revision: v2")
				w.pass(time.Hour)
				for _, seen := range c.seen {
					w.see(seen)
					w.pass(time.Minute)
				}
				w.edit(rules + "revision: v1")
				w.is(c.want)
			})
		})
	}
}

func TestAPassByOldRulesOpensNothingNew(t *testing.T) {
	staging := stages(t, "className: c, revision: v1", func(w *world, show func()) {
		w.setClass(onLamp, lit)
		show()
		w.setClass(onLamp+"when: [{approval: {}}]", lit)
		w.restart(lit)
		show()
		w.approve("v1", "a")
		w.see(dark)
		show()
	})
	play(t, afterStaging+"revision: v1", func(w *world) {
		w.see(staging[0])
		w.see(staging[1])
		w.is(v1alpha1.Opened)
	})
	play(t, afterStaging+"revision: v1", func(w *world) {
		w.see(staging[1])
		w.is(v1alpha1.Closed)
		w.says("its rules have changed")
		w.see(staging[2])
		w.is(v1alpha1.Opened)
	})
}

func TestABusyGateClosesNoSlowOne(t *testing.T) {
	const rules = onLamp + "when: [{approval: {}}], "
	staging := stages(t, rules+"revision: v1", func(w *world, show func()) {
		w.see(lit)
		w.approve("v1", "a")
		show()
		for i := range 60 {
			w.edit(rules + fmt.Sprint("revision: v2.", i))
			w.approve(w.status.Revision, "a")
		}
		show()
		w.uid = "second"
		show()
		w.uid = "first"
		w.reject("v1", "a")
		show()
	})
	passed, busy, another, rejected := staging[0], staging[1], staging[2], staging[3]
	const daily = afterStaging + `when: [{time: {after: "09:00", before: "17:00"}}], `
	for name, c := range map[string]struct {
		script func(*world)
		want   v1alpha1.State
	}{
		"it stays open":                {func(*world) {}, v1alpha1.Opened},
		"through a restart":            {func(w *world) { w.restart(loading); w.see(busy) }, v1alpha1.Opened},
		"and opens after a night":      {func(w *world) { w.pass(24 * time.Hour) }, v1alpha1.Opened},
		"and after an outage":          {func(w *world) { w.see(failing); w.pass(time.Hour); w.see(busy) }, v1alpha1.Opened},
		"and after an edit":            {func(w *world) { w.edit(daily + "revision: v1, deadline: 1h") }, v1alpha1.Opened},
		"but not for another revision": {func(w *world) { w.edit(daily + "revision: v0") }, v1alpha1.Closed},
		"nor on another gate":          {func(w *world) { w.see(another) }, v1alpha1.Closed},
		"nor once it is rejected":      {func(w *world) { w.see(rejected) }, v1alpha1.Closed},
		"even if that is forgotten":    {func(w *world) { w.see(rejected); w.see(busy) }, v1alpha1.Closed},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, daily+"revision: v1", func(w *world) {
				w.see(passed)
				w.see(busy)
				w.is(v1alpha1.Opened)
				c.script(w)
				w.is(c.want)
			})
		})
	}
	play(t, daily+"revision: v1", func(w *world) { w.see(busy); w.is(v1alpha1.Closed) })
}

func TestAFailureOfAnotherRevisionWithdrawsNothing(t *testing.T) {
	workload := func(version, condition string) evaluator.Selection {
		return evaluator.Selection{Objects: []*object.Object{fixture.Object(
			`{metadata: {name: app}, spec: {version: ` + version + `}, status: {conditions: [{type: ` + condition + `, status: "True"}]}}`)}}
	}
	const target, atRevision = `targets: [{name: App, selector: {apiVersion: example.com/v1, kind: App, name: app}, validators: [{ready: {}}`, `equals: "{{ .gate.spec.revision }}"}]`
	for name, rules := range map[string]string{
		"a condition":     target + `, {when: [{field: spec.version, ` + atRevision + `}]}]`,
		"cel":             target + `, {cel: object.spec.version == gate.spec.revision}]}]`,
		"the gate's when": target + `]}], when: [{field: targets.App.object.spec.version, ` + atRevision,
	} {
		t.Run(name, func(t *testing.T) {
			rules += ", deadline: 1h, revision: "
			play(t, rules+"v1", func(w *world) {
				w.see(workload("v1", "Ready"))
				w.see(workload("v2", "Stalled"))
				w.is(v1alpha1.Closed)
				fixture.Equal(t, "after the workload has gone ahead", w.passed(), "v1")
				w.edit(rules + "v2")
				w.edit(rules + "v1")
				w.pass(2 * time.Hour)
				fixture.Equal(t, "after the gate has gone back, and its deadline has passed", w.passed(), "v1")
				w.see(workload("v1", "Stalled"))
				w.is(v1alpha1.Closed)
				fixture.Equal(t, "after a failure of its own", w.passed(), "")
			})
		})
	}
}

func TestAWithdrawalGetsPastTheMiddleOfAChain(t *testing.T) {
	first := stages(t, releasing, func(w *world, show func()) {
		w.promote("v1", lit)
		show()
		w.see(lamp("broken"))
		w.promote("v2", lit)
		show()
	})
	middle := stages(t, afterStaging+"revision: v1", func(w *world, show func()) {
		w.see(first[0])
		w.see(first[1])
		w.is(v1alpha1.Closed)
		show()
		w.edit(afterStaging + "revision: v2")
		show()
	})
	for _, seen := range middle {
		play(t, afterStaging+"revision: v1", func(w *world) {
			w.see(seen)
			w.is(v1alpha1.Closed)
			w.says("an earlier gate has withdrawn it")
		})
	}
}
