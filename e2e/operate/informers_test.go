package operate

import (
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

func TestWatchesAreSharedAndEndWithTheLastGate(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	c := s.Start(proxy)
	a := s.Lamp("a", Lit)
	AssertEqual(t, "requests for a kind that no gate names", proxy.Requests(AboutConfigMaps), nil)

	first := s.Gate("first", OnLamp("a"))
	first.WaitOpened()
	watches := WaitWatches(t, proxy, AboutConfigMaps, 1)
	AssertEqual(t, "watched path", watches[0].Path, "/api/v1/namespaces/"+s.NS+"/configmaps")
	requests := proxy.Requests(AboutConfigMaps)

	second := s.Gate("second", On(AllLamps, IsLit))
	second.WaitOpened()
	c.WaitInformers(t, "", "ConfigMap", 1)
	first.Delete()
	a.Set(Dark)
	second.WaitNotMet()
	AssertEqual(t, "requests for ConfigMaps", proxy.Requests(AboutConfigMaps), requests)

	// An edit lets go of a kind just as a deletion does.
	second = s.Gate("second", On(TheWidget))
	c.WaitInformers(t, "", "ConfigMap", 0)
	WaitWatches(t, proxy, AboutConfigMaps, 0)
	c.WaitInformers(t, "e2e.example", "Widget", 1)
	second.Delete()
	c.WaitInformers(t, "e2e.example", "Widget", 0)

	a.Set(Lit)
	s.Gate("third", OnLamp("a")).WaitOpened()
}

func TestExistenceNeedsOnlyMetadata(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	s.Start(proxy)
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: value}}`)
	s.Gate("g", On(`{apiVersion: v1, kind: Secret, name: key}`)).WaitOpened()
	for _, r := range WaitRequests(t, proxy, testenv.PathContains("/secrets"), 1) {
		AssertContains(t, r.Accept, "as=PartialObjectMetadata")
	}
}

func TestManyNamespacesShareOneWatch(t *testing.T) {
	s := Shared(t, Heavy)
	s.GadgetCRD()
	group := s.NS + ".example"
	var gates []Gate
	var gadgets []*Applied
	add := func(n int) {
		for range n {
			tenant := s.Sandbox(t)
			gadgets = append(gadgets, s.Gadget(tenant.NS))
			gates = append(gates, tenant.Gate("g", On(s.Expand(TheGadget))))
		}
		for _, g := range gates {
			g.WaitOpened()
		}
	}
	add(16)
	SharedController.WaitInformers(t, group, "Gadget", 16)
	add(1)
	SharedController.WaitInformers(t, group, "Gadget", 1)
	add(1) // a namespace that comes after the widening

	gadgets[0].Delete()
	gates[0].WaitNotMet()
	for _, g := range gates[1:] {
		g.AssertNeverClosedAgain()
	}
}

func TestCRDInstalledRemovedAndReinstalled(t *testing.T) {
	s := Shared(t)
	s.Lamp("a", Lit)
	bystander := s.Gate("bystander", OnLamp("a"))
	g := s.Gate("g", On(TheGadget))
	for range 2 {
		g.WaitTarget("Target1", "KindNotFound", "Gadget")
		crd := s.GadgetCRD()
		g.WaitNotMet()
		s.Gadget(s.NS)
		g.WaitOpened()
		crd.Delete()
		crd.WaitGone()
	}
	g.WaitTarget("Target1", "KindNotFound")
	g.AssertStates(Closed, Opened, Closed, Opened, Closed)
	SharedController.WaitInformers(t, s.NS+".example", "Gadget", 0)
	bystander.AssertNeverClosedAgain()
}

// assertQuiet checks that a lasting fault, already reported, neither floods the log nor is retried in a tight loop.
func assertQuiet(s *Sandbox, c *Controller, proxy *testenv.Proxy, retries testenv.Match) {
	t := s.T
	t.Helper()
	start, logs, requests := time.Now(), c.Logs(), len(proxy.Requests(retries))
	s.Outlast(4 * time.Second)
	for line := range strings.Lines(strings.TrimPrefix(c.Logs(), logs)) {
		// Other gates' transitions and other watches' recoveries may yet be logged.
		if !strings.Contains(line, `"level":"INFO"`) {
			t.Errorf("a log line about a fault that has not changed: %s", line)
		}
	}
	if got, elapsed := len(proxy.Requests(retries))-requests, time.Since(start); got > 4+2*int(elapsed.Seconds()) {
		t.Errorf("%d retries in %s", got, elapsed)
	}
}

func TestForbiddenKindAffectsOnlyItsGatesAndHeals(t *testing.T) {
	s := Isolated(t)
	s.Apply(`
		apiVersion: rbac.authorization.k8s.io/v1
		kind: ClusterRole
		metadata: {name: $NS}
		rules:
		  - {apiGroups: [gate.sh], resources: ["*"], verbs: [get, list, watch, patch]}
		  - {apiGroups: ["", events.k8s.io], resources: [events], verbs: [create, patch]}
		  - {apiGroups: ["", apiextensions.k8s.io], resources: [configmaps, customresourcedefinitions], verbs: [list, watch]}`)
	s.Apply(`
		apiVersion: rbac.authorization.k8s.io/v1
		kind: ClusterRoleBinding
		metadata: {name: $NS}
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $NS}
		subjects: [{kind: ServiceAccount, namespace: $NS, name: controller}]`)
	account, err := s.ServiceAccount(t.Context(), s.NS, "controller")
	Must(t, err)
	proxy, err := s.StartProxy(account)
	Must(t, err)
	t.Cleanup(func() { Must(t, proxy.Cut()) })
	c := s.Start(proxy)

	s.Widget(`{}`)
	g := s.Gate("g", On(TheWidget))
	inverted := s.Gate("inverted", On(TheWidget)+`operation: {invert: true}`)
	AssertEqual(t, "reason", g.WaitTarget("Target1", "Forbidden").Reason(), Unknown)
	s.Lamp("a", Lit)
	s.Gate("bystander", OnLamp("a")).WaitOpened()
	assertQuiet(s, c, proxy, testenv.PathContains("/widgets"))

	s.RunKubectl("create", "role", "widgets", "--verb=list,watch", "--resource=widgets.e2e.example")
	s.RunKubectl("create", "rolebinding", "widgets", "--role=widgets", "--serviceaccount="+s.NS+":controller")
	g.WaitOpened()
	inverted.WaitNotMet()
	inverted.AssertStates(Closed)
}

func TestBrokenAggregatedAPIAffectsOnlyItsGatesAndHeals(t *testing.T) {
	s := Isolated(t)
	// The Service does not exist, so the API server answers 503 without dialling anything.
	service := s.Apply(`
		apiVersion: apiregistration.k8s.io/v1
		kind: APIService
		metadata: {name: v1.$NS.example}
		spec:
		  group: $NS.example
		  version: v1
		  service: {namespace: $NS, name: missing}
		  insecureSkipTLSVerify: true
		  groupPriorityMinimum: 100
		  versionPriority: 100`)
	Eventually(t, func() error {
		_, err := s.Client.Discovery().ServerResourcesForGroupVersion(s.NS + ".example/v1")
		return Expect(apierrors.IsServiceUnavailable(err), "discovery: %v, want a 503", err)
	})
	proxy := s.Proxy()
	c := s.Start(proxy, "--stale-after=3s")

	g := s.Gate("g", On(TheGadget))
	AssertEqual(t, "target status", g.WaitReason(Unknown).Target("Target1").Status, "Unknown")
	s.Lamp("a", Lit)
	s.Gate("bystander", OnLamp("a")).WaitOpened()
	g.WaitTarget("Target1", "Stale")
	assertQuiet(s, c, proxy, testenv.PathContains(s.NS+".example"))

	service.Delete()
	s.GadgetCRD()
	s.Gadget(s.NS)
	g.WaitOpened()
}

func TestControllerKeepsToItsNamespaces(t *testing.T) {
	s := Isolated(t)
	outside, proxy := s.Sandbox(t), s.Proxy()
	outside.Lamp("a", Lit)
	foreign := outside.Gate("g", OnLamp("a"))
	s.Start(proxy)

	s.Gate("g", On(`{apiVersion: v1, kind: ConfigMap, name: a, namespace: `+outside.NS+`}`)).WaitReason(Unknown)
	AssertEqual(t, "statuses of a gate outside", len(foreign.History()), 0)
	AssertEqual(t, "requests about the other namespace", proxy.Requests(testenv.PathContains(outside.NS)), nil)
	AssertEqual(t, "requests about ClusterGates", proxy.Requests(testenv.PathContains("/clustergates")), nil)
}
