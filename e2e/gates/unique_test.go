package gates

import (
	"fmt"
	"net/http"
	"testing"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

// uniqueState is a spec that opens while no other ConfigMap of the namespace has the lamp's state.
func uniqueState(lamp string) string {
	return On(`{apiVersion: v1, kind: ConfigMap, name: `+lamp+`}`, `{when: [{field: data.state, operator: unique, scope: Namespace}]}`)
}

// isLiveList matches a consistent read of ConfigMaps. Caches are filled by streaming watches.
func isLiveList(r testenv.Request) bool {
	return AboutConfigMaps(r) && !r.IsWatch() && r.Query.Get("resourceVersion") == ""
}

func TestUniqueFollowsOtherObjects(t *testing.T) {
	s := Shared(t)
	s.Plane.Sandbox(t).Lamp("elsewhere", "red")
	s.Lamp("a", "red")
	b := s.Lamp("b", "green")
	g := s.Gate("g", uniqueState("a"))
	g.WaitOpened()

	b.Set("red")
	g.WaitNotMet()
	b.Delete()
	g.WaitOpened()

	c := s.Lamp("c", "red")
	g.WaitNotMet()
	c.Set("blue")
	g.WaitOpened()
}

func TestUniqueAmongGates(t *testing.T) {
	s := Shared(t)
	const spec = "params: {slot: blue}\nwhen: [{field: spec.params.slot, operator: unique, scope: Namespace}]"
	first := s.Gate("first", spec)
	first.WaitOpened()

	second := s.Gate("second", spec)
	first.WaitNotMet()
	second.WaitNotMet()
	second.AssertStates(Closed)

	second.Delete()
	first.WaitOpened()
}

func TestUniqueAcrossNamespaces(t *testing.T) {
	s := Shared(t)
	s.Lamp("a", s.NS)
	g := s.ClusterGate("g", On(`{apiVersion: v1, kind: ConfigMap, namespace: $NS, name: a}`, `{when: [{field: data.state, operator: unique}]}`))
	g.WaitOpened()
	s.Plane.Sandbox(t).Lamp("a", s.NS)
	g.WaitNotMet()
	// Its cluster-wide watch would otherwise outlast the test.
	g.Delete()
}

func TestUniqueOpensOnlyAfterALiveListThatGatesShare(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	const n = 20
	name := func(i int) string { return fmt.Sprint("lamp-", i) }
	for i := range n {
		s.Lamp(name(i), name(i))
	}
	c := s.Start(proxy)
	// The cache loads first: where lists cannot be streamed, its own looks like a live one.
	s.Marker(OnLamp(name(0))).WaitNotMet()
	before := len(proxy.Requests(isLiveList))
	lift := proxy.Stall(isLiveList)
	var gates []Gate
	for i := range n {
		gates = append(gates, s.Gate(name(i), uniqueState(name(i))))
	}
	WaitRequests(t, proxy, isLiveList, before+1)
	s.Flush(c)
	for _, g := range gates {
		AssertEqual(t, "openings of "+g.GetName()+" on the cache alone", g.Current().Openings(), nil)
	}

	lift()
	for _, g := range gates {
		g.WaitOpened()
	}
	if lists := proxy.Requests(isLiveList); len(lists) >= n/2 {
		t.Errorf("%d gates made %d lists, want them shared: %v", n, len(lists), lists)
	}
}

func TestUniqueRetriesAFailedLiveList(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	lift := proxy.Fail(isLiveList, http.StatusInternalServerError)
	s.Start(proxy)
	s.Lamp("a", "red")
	g := s.Gate("g", uniqueState("a")+`consolidation: {delay: 1s}`)
	WaitRequests(t, proxy, isLiveList, 2)
	AssertEqual(t, "openings while lists fail", g.Openings(), nil)

	lift()
	g.WaitOpened()
}
