package gate

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/budget"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/evaluator"
)

const refused = " Closed OverBudget"

// elder is an older gate of the same namespace, which takes all of a budget.
type elder struct{ claim budget.Claim }

func (*elder) Key() types.NamespacedName { return types.NamespacedName{Namespace: "shop", Name: "a"} }
func (*elder) Created() time.Time        { return time.Time{}.Add(-time.Hour) }
func (*elder) Wake(evidence.Cause)       {}

func (e *elder) come(w *world) {
	w.opts.Budget.Claim(&e.claim, e, "a", w.opts.Budget.Limit)
	w.settle()
}

func (e *elder) leave(w *world) {
	w.opts.Budget.Release(&e.claim)
	w.settle()
}

func TestARefusalKeepsLatchesAndCompilesNothingAgain(t *testing.T) {
	compilations := 0
	w := play(t, latching, func(w *world) {
		w.opts.Budget = budget.New("test", 1<<20, "gates", "1Mi")
		w.opts.Compile = func(spec []byte) *evaluator.Program { compilations++; return evaluator.Compile(spec) }
		var e elder
		w.see(lit)
		e.come(w)
		fixture.Equal(t, "the source's last word", w.log[len(w.log)-1], "release 1")
		w.see(dark)
		w.see(dark)
		fixture.Equal(t, "compilations", compilations, 1)
		e.leave(w)
	})
	fixture.Equal(t, "writes", w.writes, []string{"0s" + open, "0s" + refused, "0s" + open})
}

func TestARefusedGateClaimsLastAfterARestart(t *testing.T) {
	for elderReturns, want := range map[bool][]string{true: {"0s" + refused}, false: {"0s" + refused, "30s" + open}} {
		w := play(t, onLamp, func(w *world) {
			w.opts.Budget, w.target = budget.New("test", 1<<20, "gates", "1Mi"), lit
			var e elder
			e.come(w)
			w.opts.Budget.Release(&e.claim)
			w.restart(lit)
			w.pass(10 * time.Second)
			if elderReturns {
				e.come(w)
			}
			w.pass(time.Hour)
		})
		fixture.Equal(t, "writes", w.writes, want)
	}
}

func TestALargeGateIsJudgedOnlyWhole(t *testing.T) {
	spec := onLamp + fmt.Sprintf("params: {noise: %q}", fmt.Sprint(rand.New(rand.NewPCG(1, 1)).Perm(8000)))
	play(t, spec, func(w *world) {
		kept := 0
		w.opts.KeepWhole = func(types.NamespacedName) func() { kept++; return func() { kept-- } }
		w.opts.Budget, w.target = budget.New("test", 1<<20, "gates", "1Mi"), lit
		w.gate.Observe(Outline(w.stored()))
		fixture.Equal(t, "the outline is skipped", w.gate.Step(w.now, w.connected).Skipped, true)
		fixture.Equal(t, "kept", kept, 1)
		w.settle()

		new(elder).come(w)
		fixture.Equal(t, "writes", w.writes, []string{"0s" + open, "0s" + refused})
		fixture.Equal(t, "kept once refused", kept, 0)
		w.gate.Observe(Outline(w.stored()))
		w.gate.Note(evidence.Cause{What: "its timer"})
		if outcome := w.gate.Step(w.now, w.connected); outcome.Write != nil || len(w.gate.Object().JSON()) > 2000 {
			t.Errorf("on the outline: %+v, with %d bytes", outcome.Write, len(w.gate.Object().JSON()))
		}
	})
}

// junior is a younger gate, which does not learn of a refusal until it claims again.
type junior struct {
	elder
	woken bool
}

func (j *junior) Wake(evidence.Cause) { j.woken = true }

func (*junior) Created() time.Time { return noon }

func TestAGateTakesNoRoomBeforeThoseThatItDisplacesHaveLetGo(t *testing.T) {
	w := play(t, onLamp, func(w *world) {
		w.opts.Budget = budget.New("test", 1<<20, "gates", "1Mi")
		var j junior
		fixture.Equal(t, "granted at first", w.opts.Budget.Claim(&j.claim, &j, "a", 1<<20), true)
		w.see(lit)
		w.pass(time.Second)
		fixture.Equal(t, "granted now", w.opts.Budget.Claim(&j.claim, &j, "a", 1<<20), false)
		w.pass(time.Second)
	})
	fixture.Equal(t, "writes", w.writes, []string{"1.05s" + open})
}

func TestAGateThatDoesNotFitDisplacesNoneWhileItIsMeasured(t *testing.T) {
	play(t, onLamp, func(w *world) {
		w.opts.Budget = budget.New("test", 5000, "gates", "5000")
		var j junior
		w.opts.Budget.Claim(&j.claim, &j, "a", 4900)
		w.see(lit)
		fixture.Equal(t, "writes", w.writes, []string{"0s" + refused})
		fixture.Equal(t, "the younger gate was disturbed", j.woken, false)
	})
}

// A refused gate is evaluated from its outline, so any difference would be written at each step.
func TestTheOutlineOfARefusedGateHasItsWholeStatus(t *testing.T) {
	play(t, `params: {a: `+strings.Repeat("a", wholeUpTo)+`}, `+onLamp, func(w *world) {
		w.opts.BytesPerGate = 1
		w.settle()
		fixture.Equal(t, "writes", w.writes, []string{"0s Closed OverBudget"})
		fixture.Equal(t, "status", storedStatus(Outline(w.stored()).JSON()), w.status)
	})
}
