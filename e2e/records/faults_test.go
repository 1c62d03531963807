package records

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

var aboutRecords = testenv.PathContains("/gaterecords")

func isRecordWrite(r testenv.Request) bool { return aboutRecords(r) && r.IsWrite() }

// One set of gates meets a kill -9 while it opens. Another is handed over, as a replica joins and the first then leaves.
func TestEachOpeningGetsOneRecord(t *testing.T) {
	const gates = 1000
	s := Dedicated(t, Heavy)
	start := func() (*Controller, *testenv.Proxy) {
		proxy := s.Proxy()
		return s.Start(proxy, "--leader-elect", "--leader-election-namespace="+s.NS), proxy
	}
	allPass := func(want int) {
		Eventually(t, func() error {
			passed := 0
			for _, r := range recordsIn(s) {
				if r.Spec.Outcome == "Passed" {
					passed++
				}
			}
			return Expect(passed == want, "%d records say Passed, want %d", passed, want)
		})
	}
	create := func(name string) Lamp {
		lamp := s.Lamp(name, Dark)
		s.CreateMany(gates, s.GateManifest("Gate", name, "revision: v1\n"+OnLamp(name)))
		return lamp
	}

	lamp := create("killed")
	first, proxy := start()
	WaitRequests(t, proxy, IsStatusWrite, gates)
	lamp.Set(Lit)
	WaitRequests(t, proxy, IsStatusWrite, gates+gates/3)
	Must(t, first.Crash())
	second, proxy := start()
	allPass(gates)

	lamp = create("moved")
	WaitRequests(t, proxy, func(r testenv.Request) bool { return IsStatusWrite(r) && strings.Contains(r.Path, "/moved-") }, gates)
	lift := proxy.Stall(isRecordWrite) // so that the next owner has only the statuses to go by
	defer lift()
	lamp.Set(Lit)
	third, thirdProxy := start()
	WaitRequests(t, thirdProxy, isRecordWrite, 10)
	Must(t, second.ShutDown())
	allPass(2 * gates)

	waitMetric(t, third, 0, "gate_record_backlog")
	seen := map[string]bool{}
	for _, r := range recordsIn(s) {
		if name := r.Spec.Gate.Name; seen[name] || fmt.Sprint(r.story(), r.Spec.Evidence.Targets) != "[Requested Passed] [{True}]" {
			t.Fatalf("%s has a second record, or a wrong one: %+v", name, r.Spec)
		}
		seen[r.Spec.Gate.Name] = true
	}
}

func TestWhatWritesNoRecord(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	c := s.Start(proxy)
	lamp := s.Lamp("lamp", Lit)
	plain := s.Gate("plain", OnLamp("lamp"))
	plain.WaitOpened()
	AssertEqual(t, "requests for a gate with no revision", proxy.Requests(aboutRecords), nil)

	g := s.Gate("api", "revision: v1\n"+OnLamp("lamp"))
	waitRecords(s, "api v1 Passed")
	waitMetric(t, c, 0, "gate_record_backlog")
	before := len(proxy.Requests(aboutRecords))
	for _, state := range []string{Dark, Lit, Dark} {
		lamp.Set(state)
		g.WaitFor("the lamp's state", func(s Status) bool { return (s.State == Opened) == (state == Lit) })
	}
	waitMetric(t, c, 0, "gate_record_backlog")
	AssertEqual(t, "requests for closing and opening again", len(proxy.Requests(aboutRecords)), before)

	Must(t, c.ShutDown())
	proxy = s.Proxy()
	c = s.Start(proxy)
	WaitRequests(t, proxy, aboutRecords, 1)
	waitMetric(t, c, 0, "gate_record_backlog")
	AssertEqual(t, "requests after a restart", len(proxy.Requests(aboutRecords)), 1)
}

func TestLoopsAreBounded(t *testing.T) {
	s := Isolated(t, Heavy)
	other := s.Sandbox(t)
	proxy := s.Proxy()
	c := s.Start(proxy, "--namespaces="+s.NS+","+other.NS, "--records-per-gate=6", "--records-of-deleted-gates=10")
	g := s.Gate("api", "revision: good\nwhen: [{field: spec.revision, equals: good}]")
	g.WaitOpened()
	for i := range 60 {
		g.Patch(fmt.Sprintf("spec: {revision: r%d}", i))
		g.WaitNotMet()
		if n := len(recordsIn(s)); n > 6 {
			t.Fatalf("the gate has %d records", n)
		}
	}
	kept := []string{"api good Passed", "api r55 Superseded", "api r56 Superseded", "api r57 Superseded", "api r58 Superseded", "api r59 Waiting"}
	waitRecords(s, kept...)

	t.Log("a namespace whose records hang delays no other's")
	lift := proxy.Stall(func(r testenv.Request) bool { return isRecordWrite(r) && strings.Contains(r.Path, s.NS) })
	var made []Gate
	for i := range 40 {
		made = append(made, s.Gate(fmt.Sprint("temporary-", i), "revision: v1\n"+always))
	}
	for _, temporary := range made {
		temporary.WaitOpened()
		temporary.Delete()
	}
	other.Gate("api", "revision: v1\n"+always)
	waitRecords(other, "api v1 Passed")
	lift()

	waitMetric(t, c, 0, "gate_record_backlog")
	Eventually(t, func() error {
		n := len(recordsIn(s))
		return Expect(n == len(kept)+10, "there are %d records, want %d", n, len(kept)+10)
	})
	waitStory(s, "api", "good", "Requested", "Passed", "Superseded")
}

func TestRecordsExpire(t *testing.T) {
	s := Isolated(t)
	s.Start(s.Proxy(), "--record-retention=2s")
	g, gone := s.Gate("api", "revision: v1\n"+always), s.Gate("gone", "revision: v1\n"+always)
	waitRecords(s, "api v1 Passed", "gone v1 Passed")
	gone.Delete()
	g.Patch("spec: {revision: v2}")
	waitRecords(s, "api v2 Passed")
}

func TestARecordThatCannotBeWrittenHoldsNoGateBack(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	lift := proxy.Fail(isRecordWrite, http.StatusForbidden)
	c := s.Start(proxy)
	g := s.Gate("api", "revision: v1\n"+always)
	g.WaitOpened()
	g.Patch("spec: {revision: v2}")
	g.WaitOpened()
	namespace := `namespace="` + s.NS + `"`
	waitMetric(t, c, 1, "gate_unrecorded_gates", namespace)
	AssertContains(t, c.Logs(), "Writing a gate's records failed")

	t.Log("nor a gate that is made anew, which takes no past from records that are behind")
	g.Delete()
	AssertEqual(t, "passed", s.Gate("api", "revision: v3\n"+always).WaitOpened().Passed(), []string{"v3"})

	lift()
	waitRecords(s, "api v1 Passed", "api v2 Passed", "api v3 Passed")
	waitMetric(t, c, 0, "gate_unrecorded_gates", namespace)
}

func TestAClassThatComesLateBringsThePastBack(t *testing.T) {
	s := Isolated(t)
	s.Start(s.Proxy())
	const class = `{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: $NS}, spec: {rules: {` + always + `}}}`
	ofClass := func(name, spec string) Gate {
		return Gate{Applied: s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: ` + name + `}, spec: {className: $NS, ` + spec + `}}`)}
	}
	rules, g := s.Apply(class), ofClass("api", "revision: v1")
	g.WaitOpened()
	g.Patch("spec: {revision: v2}")
	g.WaitOpened()
	g.Delete()
	rules.Delete()
	ofClass("probe", "revision: v1").WaitReason("ClassNotFound")

	g = ofClass("api", "revision: v3, override: {state: Opened}")
	g.WaitFor("an opening", func(s Status) bool { return s.State == Opened })
	waitRecords(s, "api v1 Passed", "api v2 Passed", "api v3 Overridden")
	s.Apply(class)
	g.WaitFor("its past", func(s Status) bool { return fmt.Sprint(s.Passed()) == "[v3! v2 v1]" })
	g.AssertStates(Opened)
}

// In each case the gate has opened by then, and its own record must not be taken for its past.
func TestRecordsThatCannotBeReadBringThePastBackLater(t *testing.T) {
	isSearch := func(r testenv.Request) bool {
		return aboutRecords(r) && strings.HasPrefix(r.Query.Get("labelSelector"), "gate.sh/current in")
	}
	for name, isWritable := range map[string]bool{"its own record has been written": true, "its own record cannot be written": false} {
		t.Run(name, func(t *testing.T) {
			s := Isolated(t)
			proxy := s.Proxy()
			c := s.Start(proxy, "--stale-after=8s")
			g := s.Gate("api", "revision: v1\n"+always)
			waitRecords(s, "api v1 Passed")
			waitMetric(t, c, 0, "gate_record_backlog")
			g.Delete()
			lift := proxy.Fail(isSearch, http.StatusInternalServerError)
			if !isWritable {
				defer proxy.Fail(isRecordWrite, http.StatusInternalServerError)()
			}
			g = s.Gate("api", "revision: v2\n"+OnLamp("absent"))
			g.WaitNotMet()
			g.Patch("spec: {targets: null, " + always + "}")
			g.WaitOpened()
			if isWritable {
				waitRecords(s, "api v1 Passed", "api v2 Passed")
			} else {
				waitMetric(t, c, 1, "gate_unrecorded_gates", `namespace="`+s.NS+`"`)
			}
			lift()
			g.WaitFor("its past", func(s Status) bool { return fmt.Sprint(s.Passed()) == "[v2 v1]" })
		})
	}
}

func TestAPassThatStagingHasForgottenIsRestored(t *testing.T) {
	s := Isolated(t)
	s.Start(s.Proxy(), "--records-per-gate=2")
	production := "revision: v1\n" + On(`{apiVersion: gate.sh/v1alpha1, kind: Gate, name: staging}`, `{passed: {}}`)
	staging, api := s.Gate("staging", "revision: v1\n"+always), s.Gate("api", production)
	api.WaitOpened()
	for _, revision := range []string{"v2", "v3"} {
		staging.Patch("spec: {revision: " + revision + "}")
		staging.WaitOpened()
	}
	waitRecords(s, "api v1 Passed", "staging v2 Passed", "staging v3 Passed")
	api.Delete()
	staging.Delete()
	api = s.Gate("api", production)
	api.WaitNotMet()
	AssertEqual(t, "passed", s.Gate("staging", "revision: v3\n"+always).WaitOpened().Passed(), []string{"v3", "v2"})
	api.WaitOpened()
}
