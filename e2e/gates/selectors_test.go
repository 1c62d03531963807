package gates

import (
	"fmt"
	"net/http"
	"testing"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

func TestGateFollowsAnObjectByName(t *testing.T) {
	s := Shared(t)
	s.Lamp("bystander", Lit)
	g := s.Gate("g", OnLamp("a"))
	g.WaitTarget("Target1", "ConditionNotMet", "not found")
	a := s.Lamp("a", Dark)
	g.WaitTarget("Target1", "ConditionNotMet", "1 found")
	a.Set(Lit)
	g.WaitOpened()
	a.Delete()
	g.WaitNotMet()
	g.AssertStates(Closed, Opened, Closed)
}

func TestLabelSelectorForms(t *testing.T) {
	s := Shared(t)
	for name, labels := range map[string]string{"a": `{tier: web, zone: east}`, "b": `{tier: web}`, "c": `{tier: db}`, "d": `{}`} {
		s.Apply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: %s}}`, name, labels))
	}
	s.Sandbox(t).Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: elsewhere, labels: {tier: web}}}`)

	for _, tc := range []struct {
		name, selector string
		found          int
	}{
		{"neither-name-nor-labels", ``, 4},
		{"empty", `labelSelector: {}`, 4},
		{"one-label", `labelSelector: {matchLabels: {tier: web}}`, 2},
		{"two-labels", `labelSelector: {matchLabels: {tier: web, zone: east}}`, 1},
		{"in", `labelSelector: {matchExpressions: [{key: tier, operator: In, values: [web, db]}]}`, 3},
		{"not-in", `labelSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [web]}]}`, 2},
		{"exists", `labelSelector: {matchExpressions: [{key: zone, operator: Exists}]}`, 1},
		{"does-not-exist", `labelSelector: {matchExpressions: [{key: zone, operator: DoesNotExist}]}`, 3},
		{"both", `labelSelector: {matchLabels: {tier: web}, matchExpressions: [{key: zone, operator: DoesNotExist}]}`, 1},
		{"alias", `labelSelector: {matchExpression: [{key: tier, operator: In, values: [db]}]}`, 1},
		{"empty-alias", `labelSelector: {matchLabels: {tier: web}, matchExpression: {}}`, 2},
		{"name-with-empty-labels", `name: a, labelSelector: {}`, 1},
	} {
		g := s.Gate(tc.name, On(`{apiVersion: v1, kind: ConfigMap, `+tc.selector+`}`))
		g.WaitTarget("Target1", "ConditionMet", fmt.Sprintf("%d found", tc.found))
	}
}

func TestRelabellingMovesAnObjectBetweenGates(t *testing.T) {
	s := Shared(t)
	a := s.Lamp("a", Lit)
	from := s.Gate("from", On(AllLamps, IsLit))
	to := s.Gate("to", On(`{apiVersion: v1, kind: ConfigMap, labelSelector: {matchLabels: {app: other}}}`, IsLit))
	from.WaitOpened()
	to.WaitNotMet()

	a.Patch(`metadata: {labels: {app: other}}`)
	from.WaitNotMet()
	to.WaitOpened()

	a.Patch(`metadata: {labels: null}`)
	to.WaitNotMet()
}

func TestEditedGateFollowsItsNewTarget(t *testing.T) {
	s := Shared(t)
	s.Lamp("old", Lit)
	next := s.Lamp("new", Dark)
	s.Gate("g", OnLamp("old")).WaitOpened()
	g := s.Gate("g", OnLamp("new"))
	g.WaitNotMet()
	next.Set(Lit)
	g.WaitOpened()
}

func TestRecreatedGateStartsAfresh(t *testing.T) {
	s := Shared(t)
	s.Lamp("a", Lit)
	first := s.Gate("g", OnLamp("a"))
	first.WaitOpened()
	first.Delete()
	// The same name and generation, with another spec.
	second := s.Gate("g", OnLamp("missing"))
	second.WaitNotMet()
	second.AssertStates(Closed)
}

func TestGateWaitsOnAnotherNamespace(t *testing.T) {
	s := Shared(t)
	other := s.Sandbox(t)
	s.Lamp("a", Lit)
	g := s.Gate("g", On(`{apiVersion: v1, kind: ConfigMap, name: a, namespace: `+other.NS+`}`))
	g.WaitNotMet()
	other.Lamp("a", Dark)
	g.WaitOpened()
}

func TestNamespaceIsIgnoredForClusterScopedKinds(t *testing.T) {
	s := Shared(t)
	g := s.Gate("g", On(`{apiVersion: v1, kind: Namespace, name: $NS-later, namespace: ignored}`, `{ready: {}}`))
	g.WaitNotMet()
	s.Apply(`{apiVersion: v1, kind: Namespace, metadata: {name: $NS-later}}`)
	g.WaitOpened()
}

func TestClusterGateLooksInEveryNamespace(t *testing.T) {
	s := Shared(t)
	other := s.Sandbox(t)
	// A kind of its own, so that the cluster-wide watch changes nothing for other tests.
	s.GadgetCRD()
	s.Gadget(s.NS)
	everywhere := s.ClusterGate("everywhere", On(`{apiVersion: $NS.example/v1, kind: Gadget}`, `{atLeast: {count: 2}}`))
	here := s.ClusterGate("here", On(`{apiVersion: $NS.example/v1, kind: Gadget, namespace: $NS}`))
	everywhere.WaitTarget("Target1", "ConditionNotMet", "1 found")

	s.Gadget(other.NS)
	everywhere.WaitOpened()
	everywhere.WaitEvents(Opened)
	here.WaitTarget("Target1", "ConditionMet", "1 found")
}

func TestClusterGateByNameNeedsANamespace(t *testing.T) {
	s := Shared(t)
	s.Lamp("a", Lit)
	got := s.ClusterGate("g", OnLamp("a")).WaitFor("an error", func(s Status) bool {
		return s.State == Closed && (s.Reason() == Unknown || s.Reason() == InvalidSpec)
	})
	AssertContains(t, got.Message()+got.Target("Target1").Message, "namespace")
}

func TestGatesChain(t *testing.T) {
	s := Shared(t)
	a := s.Lamp("a", Dark)
	s.Gate("first", OnLamp("a"))
	s.ClusterGate("second", On(`{apiVersion: gate.sh/v1alpha1, kind: Gate, namespace: $NS, name: first}`, `{matchCondition: {type: Opened}}`))
	third := s.Gate("third", On(`{apiVersion: gate.sh/v1alpha1, kind: ClusterGate, name: $NS-second}`, `{matchCondition: {type: Ready}}`))
	third.WaitNotMet()
	a.Set(Lit)
	third.WaitOpened()
	a.Set(Dark)
	third.WaitNotMet()
	third.AssertStates(Closed, Opened, Closed)
}

func TestGateNeverSelectsItself(t *testing.T) {
	s := Shared(t)
	all := s.Gate("all", On(`{apiVersion: gate.sh/v1alpha1, kind: Gate}`, `{matchCondition: {type: Opened}}`))
	all.WaitTarget("Target1", "ConditionNotMet", "no Gate found")
	s.Lamp("a", Lit)
	s.Gate("other", OnLamp("a"))
	all.WaitTarget("Target1", "ConditionMet", "1 found")
}

func TestASelectionThatTakesSeveralPages(t *testing.T) {
	s := Isolated(t, Heavy)
	lamps := s.CreateMany(1001, s.Parse(LampManifest("lamp", Lit)))
	last := Lamp{Applied: lamps[len(lamps)-1]}
	last.Set(Dark)
	proxy := s.Proxy()
	server, err := s.Client.Discovery().ServerVersion()
	Must(t, err)
	if server.Minor != "31" {
		// As that release does, which cannot stream a list.
		proxy.Fail(func(r testenv.Request) bool { return r.Query.Has("sendInitialEvents") }, http.StatusUnprocessableEntity)
	}
	s.Start(proxy)
	g := s.Gate("g", On(AllLamps, IsLit))
	g.WaitTarget("Target1", "ConditionNotMet", last.GetName(), "1000 valid, 1001 needed")
	WaitRequests(t, proxy, func(r testenv.Request) bool { return AboutConfigMaps(r) && r.Query.Has("continue") }, 2)
	last.Set(Lit)
	g.WaitOpened()
	g.AssertStates(Closed, Opened)
}
