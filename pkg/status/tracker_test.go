package status

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

const staleAfter = 2 * time.Minute

var (
	self    = fixture.Object("metadata: {namespace: ns, name: gate}")
	met     = evaluator.Selection{Objects: []*object.Object{fixture.Object("metadata: {name: a}")}}
	metTwo  = evaluator.Selection{Objects: []*object.Object{met.Objects[0], fixture.Object("metadata: {name: b}")}}
	unmet   = evaluator.Selection{}
	unknown = evaluator.Selection{Problem: &evaluator.Problem{Reason: v1alpha1.ReasonForbidden}}
	loading = evaluator.Selection{Problem: &evaluator.Problem{Hold: evaluator.Loading}}
	failing = evaluator.Selection{Problem: &evaluator.Problem{Hold: evaluator.Failing}}
)

// world is one gate, its tracker, and an API server that stores its status.
type world struct {
	Input
	program   *evaluator.Program
	tracker   Tracker
	wake      time.Time
	writes    int
	failWrite bool
}

func newWorld(count int) *world {
	start := time.Date(2026, 6, 5, 12, 0, 0, 0, time.UTC)
	w := &world{Input: Input{Now: start, StaleAfter: staleAfter, Connected: start.Add(-time.Hour)}}
	w.edit(count, "")
	return w
}

func (w *world) edit(count int, extra string) {
	w.Generation++
	w.program = evaluator.Compile(fixture.JSON(fmt.Sprintf(
		"{targets: [{selector: {apiVersion: v1, kind: Pod}}], consolidation: {count: %d, delay: 2s}, %s}", count, extra)))
}

func (w *world) see(after time.Duration, s ...evaluator.Selection) {
	w.Now = w.Now.Add(after)
	in := w.tracker.Prepare(w.program, w.Input)
	in.Gate, in.Selections = self, s
	verdict := w.program.Evaluate(in)
	verdict.Apply()
	step := w.tracker.Next(w.Input, &verdict)
	w.wake = step.Wake
	if step.Write != nil && !w.failWrite {
		data, _ := json.Marshal(step.Write)
		w.Stored = v1alpha1.GateStatus{}
		if err := json.Unmarshal(data, &w.Stored); err != nil {
			panic(err)
		}
		w.writes++
		w.tracker.Written(w.Now)
	}
}

func (w *world) restart() { w.tracker, w.Connected = Tracker{}, w.Now }

func (w *world) expect(t *testing.T, state v1alpha1.State, count int32, writes int, wakeIn time.Duration) {
	t.Helper()
	var gotWake time.Duration
	if !w.wake.IsZero() {
		gotWake = w.wake.Sub(w.Now)
	}
	if w.Stored.State != state || w.Stored.ConsecutiveValidEvaluations != count || w.writes != writes || gotWake != wakeIn {
		t.Fatalf("got %s, count %d, %d writes, wake in %s; want %s, %d, %d, %s",
			w.Stored.State, w.Stored.ConsecutiveValidEvaluations, w.writes, gotWake, state, count, writes, wakeIn)
	}
}

func TestConsolidationGoesByTheClockAndSurvivesARestart(t *testing.T) {
	w := newWorld(3)
	w.see(0, met)
	w.see(1999*time.Millisecond, met)
	w.expect(t, v1alpha1.Closed, 1, 1, time.Millisecond)
	w.see(time.Millisecond, met)
	w.restart()
	w.see(0, loading)
	w.see(time.Second, met)
	w.expect(t, v1alpha1.Closed, 2, 2, time.Second)
	w.see(time.Second, met)
	w.expect(t, v1alpha1.Opened, 3, 3, 0)
	w.see(0, unknown)
	w.expect(t, v1alpha1.Closed, 0, 4, 0)
}

func TestAHoldIsWrittenLateAndIsNotRenewedByARestart(t *testing.T) {
	w := newWorld(1)
	w.see(0, met)
	w.see(0, failing)
	w.expect(t, v1alpha1.Opened, 1, 1, quietFailing)
	w.see(quietFailing, failing)
	w.expect(t, v1alpha1.Opened, 1, 2, staleAfter-quietFailing)
	w.Now = w.Now.Add(time.Minute)
	w.restart()
	w.see(0, loading)
	w.see(time.Minute-quietFailing, loading)
	w.expect(t, v1alpha1.Closed, 0, 3, 0)
	if reason := w.Stored.TargetConditions[0].Reason; reason != v1alpha1.ReasonStale {
		t.Errorf("the target's reason is %s", reason)
	}
	w.see(time.Second, met)
	if w.Stored.State != v1alpha1.Opened || w.Stored.HeldSince != nil {
		t.Errorf("after the hold: %+v", w.Stored)
	}
}

func TestAnEditIsJudgedAfreshInOneWrite(t *testing.T) {
	w := newWorld(1)
	w.see(0, met)
	w.edit(1, "evaluationPeriod: 5s")
	w.see(0, loading)
	if w.Stored.ObservedGeneration != 1 {
		t.Error("observedGeneration moved without a verdict")
	}
	w.see(0, met)
	w.expect(t, v1alpha1.Opened, 1, 2, 0)
	w.edit(2, "")
	w.see(0, met)
	w.expect(t, v1alpha1.Closed, 1, 3, 2*time.Second)
}

func TestAGateLeftOpenByAnotherControllerIsAdopted(t *testing.T) {
	w := newWorld(3)
	w.Stored = v1alpha1.GateStatus{State: v1alpha1.Opened, ObservedGeneration: -1}
	w.see(0, loading)
	w.see(0, met)
	w.expect(t, v1alpha1.Opened, 3, 1, 0)
}

func TestTheEndOfAnOverrideDoesNotWaitForTargetsToLoad(t *testing.T) {
	w := newWorld(1)
	w.edit(1, "override: {state: Opened, until: '2026-06-05T13:00:00Z'}")
	w.see(0, unmet)
	w.restart()
	w.see(0, loading)
	w.expect(t, v1alpha1.Opened, 0, 1, quietLoading)

	w.Stored.ValidUntil = nil
	w.restart()
	w.see(0, loading)
	w.expect(t, v1alpha1.Opened, 0, 2, quietLoading)
	if got, want := w.Stored.ValidUntil.Get(), w.Now.Add(time.Hour); !got.Equal(want) {
		t.Errorf("validUntil is %s, want %s", got, want)
	}
	w.see(time.Minute, unmet)
	w.expect(t, v1alpha1.Opened, 0, 3, 59*time.Minute)
}

func TestFlappingSlowsReopeningAndRewordingButNeverClosing(t *testing.T) {
	w := newWorld(1)
	w.see(0, unmet)
	for range 2 {
		w.see(0, met)
		w.see(0, unmet)
	}
	w.see(0, met)
	w.expect(t, v1alpha1.Closed, 0, 5, time.Second)
	w.see(time.Second, met)
	w.see(0, metTwo)
	w.see(0, met)
	w.expect(t, v1alpha1.Opened, 1, 7, time.Second)
	w.see(0, unmet)
	w.expect(t, v1alpha1.Closed, 0, 8, 0)
}

func TestNoSequenceOfEventsOpensAGateEarly(t *testing.T) {
	fixture.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 4).Draw(t, "count")
		w := newWorld(count)
		var trueSince time.Time
		for range 200 {
			after := rapid.SampledFrom([]time.Duration{0, 1, 999, time.Millisecond, time.Second, 2*time.Second - 1, 2 * time.Second, time.Minute}).Draw(t, "after")
			seen := rapid.SampledFrom([]*evaluator.Selection{&met, &met, &met, &met, &metTwo, &unmet, &unknown, &loading, &failing}).Draw(t, "seen")
			switch rapid.IntRange(0, 20).Draw(t, "fault") {
			case 10:
				if !w.tracker.interrupted { // what was never stored dies with the process
					w.restart()
				}
			case 11:
				w.edit(count, fmt.Sprintf("evaluationPeriod: %ds", w.Generation))
				trueSince = time.Time{}
			}
			w.failWrite = rapid.IntRange(0, 5).Draw(t, "write") == 3
			open := func() bool { return w.Stored.State == v1alpha1.Opened && w.Stored.ObservedGeneration == w.Generation }
			wasOpen := open()
			w.see(after, *seen)

			isTrue := len(seen.Objects) > 0
			if against := seen == &unmet || seen == &unknown; against {
				trueSince = (time.Time{})
				if !w.failWrite && w.Stored.State == v1alpha1.Opened {
					t.Fatal("the gate stayed open against the evidence")
				}
			} else if isTrue && trueSince.IsZero() {
				trueSince = w.Now
			}
			if open() && !wasOpen && (!isTrue || w.Now.Sub(trueSince) < time.Duration(count-1)*2*time.Second) {
				t.Fatalf("opened on %+v, true since %v, at %v", *seen, trueSince, w.Now)
			}
		}
	})
}

func TestAHeldTargetKeepsItsLastResultEvenIfThatWasNeverWritten(t *testing.T) {
	w := newWorld(1)
	w.program = evaluator.Compile(fixture.JSON(`{operation: {operator: Or},
		targets: [{selector: {apiVersion: v1, kind: Pod}}, {selector: {apiVersion: v1, kind: Node}}]}`))
	w.see(0, met, met)
	w.see(0, unmet, loading)
	w.expect(t, v1alpha1.Opened, 1, 1, quietLoading)
	w.see(0, loading, unmet)
	if w.Stored.State != v1alpha1.Closed {
		t.Error("the gate stayed open on a result that it knew to be outdated")
	}
}
