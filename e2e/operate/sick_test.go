package operate

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

// These tests are about an API server that is there, but not well.

func aboutLampWatches(r testenv.Request) bool { return AboutConfigMaps(r) && r.IsWatch() }

func isList(r testenv.Request) bool {
	return !r.IsWrite() && !IsProbe(r) && (!r.IsWatch() || r.Query.Has("sendInitialEvents"))
}

func TestASilentWatchIsNotBelievedForLong(t *testing.T) {
	for name, silence := range map[string]func(*testenv.Proxy){
		"one that stays connected": func(p *testenv.Proxy) { p.Silence(AboutConfigMaps) },
		"and all that follow it":   func(p *testenv.Proxy) { p.DropEvents(AboutConfigMaps, "") },
	} {
		t.Run(name, func(t *testing.T) {
			s := Isolated(t)
			proxy := s.Proxy()
			s.Start(proxy, "--stale-after=10s")
			a := s.Lamp("a", Lit)
			g := s.Gate("g", OnLamp("a"))
			g.WaitOpened()
			Eventually(t, func() error {
				silence(proxy) // again, if the watch was just being renewed
				return Expect(len(proxy.Watches(AboutConfigMaps)) > 0, "no watch is open")
			})
			a.Set(Dark)
			g.WaitNotMet()
			late := s.Gate("late", OnLamp("a"))
			late.WaitNotMet()
			late.AssertStates(Closed)
		})
	}
}

func TestAStreamingListThatNeverEndsIsTriedAgain(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	s.Start(proxy)
	proxy.DropEvents(AboutConfigMaps, "initial-events-end")
	a := s.Lamp("a", Lit)
	g := s.Gate("g", OnLamp("a"))
	g.WaitOpened()
	a.Set(Dark)
	g.WaitNotMet()
}

func TestOurOwnBacklogClosesNothing(t *testing.T) {
	s := Isolated(t, Heavy)
	proxy := s.Proxy()
	first := s.Start(proxy)
	s.CreateMany(100, s.Parse(LampManifest("lamp", Lit)))
	list := "[" + strings.Repeat("1,", 39) + "1]"
	var gates []Gate
	for i := range 8 {
		// Rules that differ, or the gates would share the work.
		gates = append(gates, s.Gate(fmt.Sprint("g", i), On(AllLamps, fmt.Sprintf(`{cel: "%[1]s.all(a, %[1]s.all(b, a == b)) && %d < 8"}`, list, i))))
		gates[i].WaitOpened()
	}
	Must(t, first.ShutDown())

	c := s.Start(proxy, "--stale-after=5s")
	Eventually(t, func() error {
		judged, _ := c.Metric(t, "gate_objects_judged_total")
		return Expect(judged >= 800, "%v objects are judged", judged)
	})
	s.Flush(c)
	for _, g := range gates {
		g.Current().AssertStates(Opened)
	}
}

func TestAKindThatCanBeListedButNotWatchedIsForbidden(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	s.Start(proxy)
	lift := proxy.Fail(aboutLampWatches, http.StatusForbidden)
	s.Lamp("a", Lit)
	g := s.Gate("g", OnLamp("a"))
	g.WaitTarget("Target1", "Forbidden")
	WaitRequests(t, proxy, aboutLampWatches, 5)
	AssertEqual(t, "statuses", len(g.Current().History()), 1)
	lift()
	g.WaitOpened()
}

func TestRightsRevokedFromAWideWatchAreForbidden(t *testing.T) {
	s := Dedicated(t) // only a controller of the whole cluster widens
	s.GadgetCRD()
	aboutGadgets := testenv.PathContains("/gadgets")
	proxy := s.Proxy()
	c := s.Start(proxy, "--namespaces=", "--stale-after=1h")
	var targets []string
	for range 17 {
		namespace := s.Sandbox(t).NS
		s.Gadget(namespace)
		targets = append(targets, `{selector: {apiVersion: $NS.example/v1, kind: Gadget, name: gadget, namespace: `+namespace+`}}`)
	}
	g := s.Gate("g", Targets(targets...))
	g.WaitOpened()
	c.WaitInformers(t, s.NS+".example", "Gadget", 1)

	lift := proxy.Fail(aboutGadgets, http.StatusForbidden)
	g.WaitTarget("Target1", "Forbidden", "the controller itself")
	lift()
	g.WaitOpened()
}

func TestAForbiddenNamespaceKeepsNoOtherFromBeingServed(t *testing.T) {
	s := Isolated(t)
	forbidden, proxy := s.Sandbox(t), s.Proxy()
	lift := proxy.Fail(testenv.PathContains(forbidden.NS), http.StatusForbidden)
	c := s.Start(proxy, "--namespaces="+s.NS+","+forbidden.NS, "--leader-elect", "--leader-election-namespace="+s.NS)
	for _, in := range []*Sandbox{s, forbidden} {
		in.Lamp("a", Lit)
	}
	later := forbidden.Gate("g", OnLamp("a"))
	s.Gate("g", OnLamp("a")).WaitOpened()
	unhealthy, _ := c.Metric(t, "gate_informers_unhealthy", `kind="Gate"`)
	AssertEqual(t, "unhealthy watches of Gates", unhealthy, 1)
	AssertContains(t, c.Logs(), `"Watch failed; retrying","resource":"gates","namespace":"`+forbidden.NS)
	lift()
	later.WaitOpened()
}

func TestNothingIsSentBeforeRetryAfter(t *testing.T) {
	const pause, gates, workers = 5 * time.Second, 40, 4
	s := Isolated(t)
	proxy := s.Proxy()
	s.Start(proxy, "--workers=4")
	a := s.Lamp("a", Dark)
	crowd := s.CreateMany(gates, s.GateManifest("Gate", "g", OnLamp("a")))
	for _, o := range crowd {
		Gate{Applied: o}.WaitNotMet()
	}
	// throttle returns the requests that came within the pause after the first.
	throttle := func(match testenv.Match, cause func()) []testenv.Request {
		before := len(proxy.Requests(match))
		defer proxy.Throttle(match, int(pause.Seconds()))()
		cause()
		var requests []testenv.Request
		Eventually(t, func() error {
			requests = proxy.Requests(match)[before:]
			return Expect(len(requests) > 0 && requests[len(requests)-1].Time.Sub(requests[0].Time) >= pause, "%d requests, none after the pause", len(requests))
		})
		first := requests[0].Time
		return slices.DeleteFunc(requests, func(r testenv.Request) bool { return r.Time.Sub(first) >= pause })
	}
	if writes := throttle(IsStatusWrite, func() { a.Set(Lit) }); len(writes) > workers {
		t.Errorf("%d writes in one pause, where %d could have been under way", len(writes), workers)
	}
	for _, o := range crowd {
		Gate{Applied: o}.WaitOpened()
	}
	if reads := throttle(AboutConfigMaps, func() {}); len(reads) != 1 {
		t.Errorf("reads in one pause: %v", reads)
	}
	AssertEqual(t, "full lists", proxy.Requests(func(r testenv.Request) bool { return AboutConfigMaps(r) && !r.IsWatch() }), nil)
	a.Set(Dark)
	Gate{Applied: crowd[0]}.WaitNotMet()
}

func TestAFirstReadOfGatesQueuesOnlyItsReaders(t *testing.T) {
	const bystanders = 30
	s := Isolated(t)
	c := s.Start(s.Proxy())
	s.Lamp("a", Lit)
	for _, o := range s.CreateMany(bystanders, s.GateManifest("Gate", "g", OnLamp("a"))) {
		Gate{Applied: o}.WaitOpened()
	}
	s.Flush(c)
	before, _ := c.Metric(t, "workqueue_adds_total")
	s.Gate("reader", On(`{apiVersion: gate.sh/v1alpha1, kind: Gate, name: g-0000}`, `{ready: {}}`)).WaitOpened()
	s.Flush(c)
	if after, _ := c.Metric(t, "workqueue_adds_total"); after-before >= bystanders {
		t.Errorf("%v gates were queued", after-before)
	}
}

func TestAHoldIsWrittenAfterAReconnect(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	c := s.Start(proxy, "--stale-after=1h")
	s.Lamp("a", Lit)
	g := s.Gate("g", OnLamp("a"))
	g.WaitOpened()
	lift := proxy.Fail(AboutGates, http.StatusServiceUnavailable)
	Eventually(t, func() error {
		unhealthy, _ := c.Metric(t, "gate_informers_unhealthy")
		return Expect(unhealthy == 1, "%v watches have failed", unhealthy)
	})
	evaluations := c.Evaluations(t)
	proxy.Fail(AboutConfigMaps, http.StatusServiceUnavailable)
	WaitRequests(t, proxy, AboutConfigMaps, 4) // by when it has given up on the watch
	c.WaitEvaluations(t, evaluations+1)
	lift()
	AssertEqual(t, "state", g.WaitHeld().State, Opened)
}

func TestAKindThatNeverChangesShowsLifeWithoutAList(t *testing.T) {
	s := Isolated(t)
	s.GadgetCRD()
	s.Gadget(s.NS)
	proxy, aboutGadgets := s.Proxy(), testenv.PathContains("/gadgets")
	s.Start(proxy, "--stale-after=24s")
	g := s.Gate("g", On(TheGadget))
	g.WaitOpened()
	WaitRequests(t, proxy, func(r testenv.Request) bool { return aboutGadgets(r) && r.IsWatch() }, 6) // which takes longer than a silence
	AssertEqual(t, "lists", len(proxy.Requests(func(r testenv.Request) bool { return aboutGadgets(r) && isList(r) })), 1)
	AssertEqual(t, "statuses", len(g.Current().History()), 1)
}
