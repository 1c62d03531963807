package gates

import (
	"fmt"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
)

// assertOpenedNoSooner checks the latest opening against a moment before its first True.
func assertOpenedNoSooner(g Gate, start time.Time, wait time.Duration) {
	g.Sandbox.T.Helper()
	g.WaitOpened()
	openings := g.Openings()
	if took := openings[len(openings)-1].Sub(start); took < wait {
		g.Sandbox.T.Errorf("gate %s opened after %s, want no sooner than %s", g.GetName(), took, wait)
	}
}

func TestEventsDoNotHurryConsolidation(t *testing.T) {
	s := Shared(t)
	a := s.Lamp("a", Dark)
	g := s.Gate("g", OnLamp("a")+`consolidation: {count: 3, delay: 2s}`)
	g.WaitNotMet()

	start := time.Now()
	a.Set(Lit)
	for i := range 100 {
		a.Patch(fmt.Sprintf(`data: {noise: "%d"}`, i))
	}
	assertOpenedNoSooner(g, start, 4*time.Second)
	for _, seen := range g.History() {
		if n := seen.Status.Count; n > 1 && seen.Seen.Sub(start) < time.Duration(n-1)*2*time.Second {
			t.Errorf("the count was %d after only %s", n, seen.Seen.Sub(start))
		}
	}
}

func TestFalseResetsTheCount(t *testing.T) {
	s := Shared(t)
	a := s.Lamp("a", Lit)
	g := s.Gate("g", OnLamp("a")+`consolidation: {count: 2, delay: 1h}`)
	AssertEqual(t, "count", g.WaitReason(Consolidating).Count, 1)
	a.Set(Dark)
	AssertEqual(t, "count", g.WaitNotMet().Count, 0)
	g.AssertStates(Closed)
}

func TestGateConsolidatesAgainAfterClosing(t *testing.T) {
	s := Shared(t)
	a := s.Lamp("a", Lit)
	g := s.Gate("g", OnLamp("a")+`consolidation: {count: 2, delay: 2s}`)
	g.WaitOpened()
	a.Set(Dark)
	g.WaitNotMet()
	start := time.Now()
	a.Set(Lit)
	assertOpenedNoSooner(g, start, 2*time.Second)
}

func TestEditedGateIsJudgedAsAClosedOne(t *testing.T) {
	s := Shared(t)
	s.Lamp("a", Lit)
	s.Lamp("b", Lit)
	s.Gate("g", OnLamp("a")).WaitOpened()

	g := s.Gate("g", OnLamp("b"))
	g.WaitOpened()
	g.AssertNeverClosedAgain()

	g = s.Gate("g", OnLamp("b")+`consolidation: {count: 2, delay: 1h}`)
	AssertEqual(t, "count", g.WaitReason(Consolidating).Count, 1)
	for _, seen := range g.History() {
		if seen.Status.ObservedGeneration == g.GetGeneration() && seen.Status.State != Closed {
			t.Errorf("observedGeneration ran ahead of the verdict:\n%s", seen.Status)
		}
	}
}

func TestCountSurvivesARestart(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	first := s.Start(proxy)
	s.Lamp("a", Lit)
	start := time.Now()
	g := s.Gate("g", OnLamp("a")+`consolidation: {count: 4, delay: 2s}`)
	g.WaitFor("a count of 2 or more", func(s Status) bool { return s.Count >= 2 })
	Must(t, first.Crash())

	s.Start(proxy)
	assertOpenedNoSooner(g, start, 6*time.Second)
	highest := 0
	for _, seen := range g.History() {
		if seen.Status.Count < highest {
			t.Errorf("the count fell from %d to %d", highest, seen.Status.Count)
		}
		highest = seen.Status.Count
	}
}

func TestGateThatThePeerLeftOpenIsAdopted(t *testing.T) {
	s := Isolated(t)
	s.Lamp("a", Lit)
	g := s.Gate("g", OnLamp("a")+`consolidation: {count: 3, delay: 1h}`)
	g.PatchStatus(`{state: Opened, consecutiveValidEvaluations: 3}`)
	s.Start(s.Proxy())
	g.WaitOpened()
	g.AssertStates(Opened)
}

func TestFlappingGateReopensOnceASecond(t *testing.T) {
	s := Shared(t)
	a := s.Lamp("a", Dark)
	g := s.Gate("g", OnLamp("a"))
	g.WaitNotMet()

	start := time.Now()
	for range 30 {
		a.Set(Lit)
		time.Sleep(50 * time.Millisecond)
		a.Set(Dark)
		time.Sleep(50 * time.Millisecond)
	}
	a.Set(Lit)
	g.WaitOpened()
	// Two openings may come in quick succession before the limit applies.
	if got, elapsed := len(g.Openings()), time.Since(start); got > 2+int(elapsed.Seconds()) {
		t.Errorf("%d openings in %s", got, elapsed)
	}
}

func TestChangesToMessagesAreWrittenOnceASecond(t *testing.T) {
	s := Shared(t)
	g := s.Gate("g", On(AllLamps, IsLit))
	g.WaitNotMet()

	start, before := time.Now(), len(g.History())
	for i := range 40 {
		s.Lamp(fmt.Sprint("lamp-", i), Dark)
		time.Sleep(50 * time.Millisecond)
	}
	// The last change is put off, not lost.
	g.WaitTarget("Target1", "ConditionNotMet", "40 found")
	if got, elapsed := len(g.History())-before, time.Since(start); got > 2+int(elapsed.Seconds()) {
		t.Errorf("%d status writes in %s", got, elapsed)
	}
}
