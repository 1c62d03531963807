package operate

import (
	"net/http"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

func TestHeldTargetKeepsAGateOpenButOpensNone(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	s.Start(proxy, "--stale-after=1h")
	s.Lamp("a", Lit)
	open := s.Gate("open", OnLamp("a"))
	open.WaitOpened()

	lift := proxy.Fail(AboutConfigMaps, http.StatusServiceUnavailable)
	AssertEqual(t, "state while held", open.WaitHeld().State, Opened)
	// The cache still says that the lamp is lit, but that is no longer evidence.
	late := s.Gate("late", OnLamp("a"))
	late.WaitReason(Unknown)
	late.AssertStates(Closed)

	lift()
	late.WaitOpened()
	open.WaitFor("the hold to end", func(s Status) bool { return s.HeldSince == "" })
	open.AssertNeverClosedAgain()
}

func TestHoldTurnsStale(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	s.Start(proxy, "--stale-after=4s")
	s.Lamp("a", Lit)
	s.Widget(`{}`)
	g, bystander := s.Gate("g", OnLamp("a")), s.Gate("bystander", On(TheWidget))
	g.WaitOpened()
	bystander.WaitOpened()

	start := time.Now()
	lift := proxy.Fail(AboutConfigMaps, http.StatusTooManyRequests)
	got := g.WaitTarget("Target1", "Stale")
	AssertEqual(t, "state and reason", []string{got.State, got.Reason()}, []string{Closed, Unknown})
	if took := time.Since(start); took < 4*time.Second {
		t.Errorf("stale after only %s", took)
	}

	lift()
	g.WaitOpened()
	bystander.AssertNeverClosedAgain()
}

func TestRestartDoesNotRenewAHold(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	first := s.Start(proxy, "--stale-after=1h")
	s.Lamp("a", Lit)
	g := s.Gate("g", OnLamp("a"))
	g.WaitOpened()
	defer proxy.Fail(AboutConfigMaps, http.StatusServiceUnavailable)()
	g.WaitHeld()
	Must(t, first.ShutDown())

	// As if the hold had begun two hours ago: only its record in the status can make it stale now.
	g.PatchStatus(`{heldSince: "` + time.Now().Add(-2*time.Hour).UTC().Format(metav1.RFC3339Micro) + `"}`)
	s.Start(proxy, "--stale-after=1h")
	AssertEqual(t, "state", g.WaitTarget("Target1", "Stale").State, Closed)
}

func TestLoadingCacheClosesNothingAndOpensNothing(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	first := s.Start(proxy)
	s.Lamp("a", Lit)
	present, absent := s.Gate("present", OnLamp("a")), s.Gate("absent", On(AllLamps, IsLit, `{atMost: {count: 0}}`))
	present.WaitOpened()
	absent.WaitNotMet()
	Must(t, first.ShutDown())

	lift := proxy.Stall(AboutConfigMaps)
	s.Start(proxy)
	present.WaitHeld()
	lift()
	present.WaitFor("the hold to end", func(s Status) bool { return s.HeldSince == "" })
	present.AssertNeverClosedAgain()
	absent.WaitNotMet()
	absent.AssertStates(Closed)
}

func TestControllerCatchesUpAfterBeingCutOff(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	c := s.Start(proxy)
	s.Lamp("steady", Lit)
	doomed := s.Lamp("doomed", Lit)
	steady, changed := s.Gate("steady", OnLamp("steady")), s.Gate("changed", OnLamp("doomed"))
	steady.WaitOpened()
	changed.WaitOpened()

	Must(t, proxy.Cut())
	doomed.Delete()
	added := s.Gate("added", OnLamp("steady"))
	Eventually(t, func() error {
		unhealthy, _ := c.Metric(t, "gate_informers_unhealthy")
		return Expect(unhealthy >= 2, "%v of the watches of gates and lamps have failed", unhealthy)
	})
	Must(t, c.Healthy())
	Must(t, proxy.Restore())

	changed.WaitNotMet()
	added.WaitOpened()
	steady.AssertNeverClosedAgain()
}

func TestExpiredWatchesCloseNothing(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	s.Start(proxy)
	a := s.Lamp("a", Lit)
	s.Lamp("b", Lit)
	changed, full, metadata := s.Gate("changed", OnLamp("a")), s.Gate("full", OnLamp("b")), s.Gate("metadata", On(AllLamps))
	for _, g := range []Gate{changed, full, metadata} {
		g.WaitOpened()
	}
	WaitWatches(t, proxy, AboutConfigMaps, 2)

	proxy.ExpireWatches(testenv.AnyRequest)
	a.Delete()
	changed.WaitNotMet()
	metadata.WaitTarget("Target1", "ConditionMet", "1 found")
	s.Gate("added", OnLamp("b")).WaitOpened()
	full.AssertNeverClosedAgain()
	metadata.AssertNeverClosedAgain()
}
