package gate

import (
	"fmt"
	"testing"
	"time"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/evaluator"
)

// fakeClass is the one class of every name.
type fakeClass struct {
	compiled    *evaluator.Class
	problem     *evaluator.Problem
	generation  int
	unconfirmed bool
}

func (c *fakeClass) Follow(evidence.Gate, string) evidence.Class  { return c }
func (c *fakeClass) Read() (*evaluator.Class, *evaluator.Problem) { return c.compiled, c.problem }
func (c *fakeClass) Confirm(*evaluator.Input, time.Time) bool     { return !c.unconfirmed }
func (c *fakeClass) Release()                                     {}

// setClass has the target be as given when the gate learns of the rules.
func (w *world) setClass(rules string, target evaluator.Selection) {
	w.class.generation++
	w.class.compiled = evaluator.Compiler{}.CompileClass(fixture.JSON(fmt.Sprintf(`{metadata: {name: c, generation: %d}, spec: {rules: {%s}}}`, w.class.generation, rules)))
	w.see(target)
}

func TestClasses(t *testing.T) {
	const (
		soaks  = onLamp + "consolidation: {for: 30m}, deadline: 2h, "
		edited = soaks + "evaluationPeriod: 5m, "
	)
	opened := func(w *world) { w.see(lit); w.pass(time.Hour); w.writes = nil }
	for name, c := range map[string]struct {
		script func(*world)
		turns  []string
	}{
		"an open gate stays open on a fresh True, with no new soak": {func(w *world) {
			opened(w)
			w.setClass(edited, loading)
			w.see(lit)
			fixture.Equal(w.t, "generation", w.status.Class.Generation, 2)
		}, []string{"1h0m0s" + open}},
		"though a failWhen holds, which closes no open gate": {func(w *world) { opened(w); w.setClass(soaks+"failWhen: [{field: metadata.name, exists: true}]", lit) }, []string{"1h0m0s" + open}},
		"but not on its old results":                         {func(w *world) { opened(w); w.setClass(edited, failing) }, []string{"1h0m0s" + unknown}},
		"nor for long on a class that is not confirmed":      {func(w *world) { opened(w); w.class.unconfirmed = true; w.setClass(edited, lit); w.pass(time.Minute) }, []string{"1h0m5s" + waiting}},
		"once closed, it soaks again": {func(w *world) { opened(w); w.setClass(edited, dark); w.see(lit); w.pass(time.Hour) },
			[]string{"1h0m0s" + notMet, "1h0m0s" + counting, "1h30m0s" + open}},
		"a closed gate starts over":      {func(w *world) { w.see(lit); w.pass(20 * time.Minute); w.setClass(edited, lit); w.pass(time.Hour) }, []string{"0s" + counting, "50m0s" + open}},
		"unless the rules are the same":  {func(w *world) { w.see(lit); w.pass(20 * time.Minute); w.setClass(soaks, lit); w.pass(time.Hour) }, []string{"0s" + counting, "30m0s" + open}},
		"an edit of the gate is as ever": {func(w *world) { opened(w); w.edit("className: c, revision: v2") }, []string{"1h0m0s" + counting}},

		"an edit restarts no deadline": {func(w *world) { w.pass(time.Hour); w.setClass(edited, dark); w.restart(dark); w.pass(3 * time.Hour) }, []string{"1h0m0s" + notMet, "2h0m0s" + tooLate}},
		"but can lengthen it":          {func(w *world) { w.pass(time.Hour); w.setClass(onLamp+"deadline: 3h", dark); w.pass(3 * time.Hour) }, []string{"1h0m0s" + notMet, "3h0m0s" + tooLate}},
		"nor does a class that was away": {func(w *world) {
			w.class.compiled = nil
			w.see(dark)
			w.pass(time.Hour)
			w.setClass(soaks, dark)
			w.pass(3 * time.Hour)
		},
			[]string{"0s Closed ClassNotFound", "1h0m0s" + notMet, "2h0m0s" + tooLate}},
		"and a spent one stays spent": {func(w *world) { opened(w); w.setClass(edited, dark); w.pass(9 * time.Hour) }, []string{"1h0m0s" + notMet}},

		"a restart waits for the class": {func(w *world) {
			opened(w)
			known := w.class.compiled
			w.class.compiled, w.class.problem = nil, loading.Problem
			w.restart(lit)
			w.pass(time.Minute)
			w.class.compiled, w.class.problem = known, nil
			w.see(lit)
		}, nil},
		"but no longer than a hold": {func(w *world) {
			opened(w)
			w.class.compiled, w.class.problem = nil, failing.Problem
			w.restart(lit)
			w.pass(time.Hour)
		}, []string{"1h2m0s" + unknown}},
		"and an override does not wait": {func(w *world) {
			opened(w)
			w.class.compiled, w.class.problem = nil, failing.Problem
			w.restart(lit)
			w.edit("className: c, revision: v1, override: {state: Closed}")
		}, []string{"1h0m0s Closed" + overridden}},
		"a class that is out of sight opens nothing": {func(w *world) { w.class.problem = failing.Problem; w.see(lit); w.pass(time.Hour) }, []string{"5s" + unknown}},
		"and holds an open gate":                     {func(w *world) { opened(w); w.class.problem = failing.Problem; w.see(lit); w.pass(time.Hour) }, []string{"1h0m5s" + open, "1h2m0s" + unknown}},
	} {
		t.Run(name, func(t *testing.T) {
			w := play(t, "className: c, revision: v1", func(w *world) {
				w.setClass(soaks, dark)
				w.writes = nil
				c.script(w)
			})
			fixture.Equal(t, "turns", w.turns(), c.turns)
		})
	}
}

func TestARevisionIsPassedUnderTheClassThatLastOpenedIt(t *testing.T) {
	play(t, "className: c, revision: v1, override: {state: Opened}", func(w *world) {
		passedUnder := func(class string) {
			t.Helper()
			fixture.Equal(t, "class", w.status.PassedRevisions[0].ClassName, class)
		}
		w.setClass(onLamp, lit)
		passedUnder("c")
		w.edit(onLamp + "revision: v1")
		passedUnder("")
		w.edit("className: c, revision: v1")
		passedUnder("c")
		w.edit(onLamp + "revision: v1, override: {state: Opened}")
		passedUnder("c")
	})
}

func TestAClassAllowsNoRollbackToWhatPassedOtherRules(t *testing.T) {
	w := play(t, onLamp+"revision: own", func(w *world) {
		w.setClass(onLamp+"allowRollback: {for: 1h}", lit)
		w.edit("className: c, revision: v1")
		w.edit("className: c, revision: v2")
		w.target, w.writes = dark, nil
		w.edit("className: c, revision: own")
		w.edit("className: c, revision: v1")
	})
	fixture.Equal(t, "turns", w.turns(), []string{"0s" + notMet, "0s" + rollback})
}

func TestALatchOfAClassIsTheGatesOwn(t *testing.T) {
	const latching = `targets: [{selector: {apiVersion: v1, kind: ConfigMap, name: lamp}, latch: true, validators: [{when: [{field: data.state, equals: lit}]}]}], `
	w := play(t, "className: c, revision: v1", func(w *world) {
		w.setClass(latching, lit)
		w.setClass(latching+"deadline: 1h", dark)
		w.pass(time.Minute)
		w.edit("className: c, revision: v2")
	})
	fixture.Equal(t, "turns", w.turns(), []string{"0s" + open, "1m0s" + notMet})
}

// Whoever may set only the revision can make the spec invalid, and others go by the list all the same.
func TestAnUnusableRevisionDoesNotKeepARejectedOnePassed(t *testing.T) {
	const rules = `when: [{approval: {}}], `
	for name, c := range map[string]struct{ target, spec string }{
		"none, where a rule needs one": {`{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: s}, validators: [{passed: {}}, {atMost: {count: 1}}]}`, ""},
		"one that is no legal name":    {`{selector: {apiVersion: v1, kind: ConfigMap, name: "{{ .gate.spec.revision }}"}}`, "revision: A/B"},
	} {
		w := play(t, "className: c, revision: v1", func(w *world) {
			w.setClass(rules+"targets: ["+c.target+"]", lit)
			w.approve("v1", "a")
			w.edit("className: c, " + c.spec)
			fixture.Equal(t, name+": before", []string{w.passed(), w.last.Why.Verdict.Reason}, []string{"v1", "InvalidSpec"})
			w.reject("v1", "b")
		})
		fixture.Equal(t, name, w.passed(), "")
	}
}
