package follow

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

// link leads from a sandbox to a namespace of another cluster, through a proxy. The RemoteCluster has the sandbox's name.
type link struct {
	*Sandbox
	there   *Sandbox
	proxy   *testenv.Proxy
	cluster *Applied
}

func newLink(s *Sandbox) *link {
	l := &link{Sandbox: s, there: s.Remote()}
	l.proxy = l.there.Proxy()
	l.setToken(l.proxy.Config.BearerToken)
	l.cluster = s.Apply(remoteCluster(l.proxy.Config, "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}"))
	return l
}

func remoteCluster(config *rest.Config, more string) string {
	return fmt.Sprintf(`{apiVersion: gate.sh/v1alpha1, kind: RemoteCluster, metadata: {name: $NS},
		spec: {server: %q, caBundle: %q, tokenFrom: {secretRef: {namespace: $NS, name: token, key: token}}, %s}}`, config.Host, config.CAData, more)
}

func (l *link) setToken(token string) {
	l.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: token, annotations: {gate.sh/allowed-hosts: 127.0.0.1}}, stringData: {token: "` + token + `"}}`)
}

// place is for a selector.
func (l *link) place() string { return "cluster: $NS, namespace: " + l.there.NS }

func (l *link) on(name, validator string) string {
	return On(`{`+l.place()+`, apiVersion: gate.sh/v1alpha1, kind: Gate, name: `+name+`}`, validator)
}

func (l *link) waitReady(parts ...string) {
	l.T.Helper()
	Eventually(l.T, func() error {
		got := l.RunKubectl("get", "remotecluster", l.NS, "-o=jsonpath={.status.conditions[0].status} {.status.conditions[0].message}")
		for _, part := range parts {
			if !strings.Contains(got, part) {
				return Expect(false, "Ready is %q, want %q", got, parts)
			}
		}
		return nil
	})
}

// These tests have control planes of their own, since every controller connects to every RemoteCluster.
func startLink(t *testing.T, flags ...string) (*link, *Controller) {
	s := Dedicated(t)
	l := newLink(s)
	return l, s.Start(s.Proxy(), append(flags, CallsToLoopback)...)
}

func TestAClusterThatFailsOpensNoGate(t *testing.T) {
	l, _ := startLink(t, "--stale-after=8s")
	l.waitReady("True")
	l.there.Gate("open", "revision: v1\n"+always).WaitOpened()
	l.there.Gate("closed", OnLamp("absent")).WaitNotMet()
	_, wrongCA := l.TLSEndpoint(Answer(http.StatusOK, ""))
	fail := func(code int) func() func() { return func() func() { return l.proxy.Fail(testenv.AnyRequest, code) } }
	for i, fault := range []struct {
		name, says string
		inject     func() (lift func())
	}{
		{"down", "refused", func() func() { Must(t, l.proxy.Cut()); return func() { Must(t, l.proxy.Restore()) } }},
		{"silent, with its watches open", "False", func() func() { l.proxy.Silence(testenv.AnyRequest); return l.proxy.Stall(testenv.AnyRequest) }},
		{"refusing the token", "does not accept the token", fail(http.StatusUnauthorized)},
		{"forbidding", "must be allowed to list and watch", fail(http.StatusForbidden)},
		{"without gates", "does not serve gates", fail(http.StatusNotFound)},
		{"with a wrong certificate", "certificate", func() func() {
			l.cluster.Patch(fmt.Sprintf("spec: {caBundle: %q}", wrongCA))
			return func() { l.cluster.Patch(fmt.Sprintf("spec: {caBundle: %q}", l.proxy.Config.CAData)) }
		}},
	} {
		t.Log("a cluster that is", fault.name)
		// Each of these gates waits for the lamp alone, and has the other cluster's gates in its cache.
		name := fmt.Sprint("lamp-", i)
		lamp := l.Lamp(name, Dark)
		withLamp := func(selector, validator string) string {
			return Targets(LampTarget(name), `{name: Remote, selector: {`+l.place()+`, apiVersion: gate.sh/v1alpha1, kind: Gate, `+selector+`}, validators: [`+validator+`]}`)
		}
		gates := []Gate{
			l.Gate(name+"-ready", withLamp("name: open", "{ready: {}}")),
			l.Gate(name+"-passed", "revision: v1\n"+withLamp("name: open", "{passed: {}}")),
			l.Gate(name+"-at-most", withLamp("labelSelector: {matchLabels: {freeze: x}}", "{atMost: {count: 0}}")),
			l.Gate(name+"-inverted", "operation: {invert: true}\nwhen: [{field: spec.params.go, exists: true}]\n"+l.on("closed", "{ready: {}}")),
		}
		for _, g := range gates {
			g.WaitNotMet()
		}
		l.Outlast(2 * time.Second) // for which an earlier answer counts
		lift := fault.inject()
		if fault.name == "with a wrong certificate" {
			l.waitReady(fault.says)
		}
		lamp.Set(Lit)
		gates[3].Patch("spec: {params: {go: now}}")
		l.Gate(name+"-local", OnLamp(name)).WaitOpened()
		for _, g := range gates {
			g.WaitFor("a target that is stale or forbidden", func(s Status) bool { return s.State == Opened || s.Reason() == Unknown })
			g.AssertStates(Closed)
		}
		l.waitReady("False", fault.says)
		lift()
		l.waitReady("True")
		for _, g := range gates {
			g.WaitOpened()
			g.Delete()
		}
	}
}

func TestAWatchThatIsBehindOpensNoGate(t *testing.T) {
	l, _ := startLink(t)
	staging := l.there.Gate("staging", "revision: v1\n"+always)
	lamp := l.Lamp("lamp", Dark)
	g := l.Gate("api", "revision: v1\n"+Targets(LampTarget("lamp"), `{name: Staging, selector: {`+l.place()+`, apiVersion: gate.sh/v1alpha1, kind: Gate, name: staging}, validators: [{passed: {}}]}`))
	g.WaitTarget("Staging", "ConditionMet")
	l.proxy.Silence(testenv.AnyRequest)
	staging.Patch("spec: {when: [{field: spec.revision, equals: none}], failWhen: [{field: spec.revision, equals: v1}]}")
	staging.WaitReason(Failed)
	lamp.Set(Lit)
	g.WaitFor("the failure", func(s Status) bool { return s.State == Opened || s.Reason() == Failed })
	g.AssertStates(Closed)
}

func TestUsingARemoteCluster(t *testing.T) {
	l, c := startLink(t, "--namespaces=")
	staging := l.there.Gate("staging", "revision: v1\n"+OnLamp("lamp"))
	api := l.Gate("api", follows("staging", l.place()))
	api.WaitReason(Waiting)
	staging.WaitNotMet()

	t.Log("the commands name the cluster, and go on into it if there is a context")
	title := "Gate " + l.there.NS + "/staging in cluster " + l.NS
	AssertContains(t, l.Admin().Does("gate explain api"), title+" [your kubeconfig has no context with the name of that cluster]")
	AssertContains(t, l.Admin().Does("gate graph"), title)
	AssertContains(t, l.Admin().Does("gate blockers"), title)
	both := l.Admin()
	both.OwnKubeconfig = l.withContext()
	AssertContains(t, both.Does("gate explain api"), title+": Closed", "target Target1")
	AssertContains(t, both.Does("gate blockers"), "ConfigMap "+l.there.NS+"/lamp in cluster "+l.NS+": not found")

	l.there.Lamp("lamp", Lit)
	waitOpenFor(api, "v1")
	waitMetric := func(want float64) {
		Eventually(t, func() error {
			got, found := c.Metric(t, "gate_remote_cluster_ready")
			return Expect(found && got == want, "gate_remote_cluster_ready is %v, want %v", got, want)
		})
	}
	waitMetric(1)

	t.Log("another namespace may not use it, and no rule reads more than a gate has decided")
	other := l.Sandbox.Sandbox(t)
	AssertContains(t, other.Gate("api", l.Expand(l.on("staging", "{ready: {}}"))).WaitReason(Unknown).Message(), "does not exist, or its namespaceSelector leaves out")
	AssertContains(t, l.Gate("deep", l.on("staging", "{when: [{field: spec.params.a, exists: true}]}")).WaitReason(InvalidSpec).Message(), "only what it has decided")
	AssertContains(t, l.Gate("kind", On(`{cluster: $NS, apiVersion: v1, kind: Secret, name: a}`)).WaitReason(InvalidSpec).Message(), "selector.cluster: goes only with the kinds Gate and ClusterGate")

	t.Log("a token that is replaced is picked up")
	l.setToken("expired")
	l.proxy.ExpireWatches(testenv.AnyRequest)
	Eventually(t, func() error {
		l.proxy.ExpireWatches(testenv.AnyRequest) // until the controller has read the Secret again
		ready, _ := c.Metric(t, "gate_remote_cluster_ready")
		return Expect(ready == 0 && strings.Contains(c.Logs(), "Watch failed"), "it is still ready")
	})
	l.setToken(l.proxy.Config.BearerToken)
	pass(staging, "v2")
	waitOpenFor(api, "v2")
	waitMetric(1)
	AssertEqual(t, "the token is in the log", strings.Contains(c.Logs(), l.proxy.Config.BearerToken), false)
}

// withContext writes a kubeconfig that also has a context for the other cluster.
func (l *link) withContext() string {
	own, err := clientcmd.LoadFromFile(l.Kubeconfig)
	Must(l.T, err)
	other, err := clientcmd.LoadFromFile(l.there.Kubeconfig)
	Must(l.T, err)
	context := other.Contexts[other.CurrentContext]
	own.Clusters[l.NS], own.AuthInfos[l.NS] = other.Clusters[context.Cluster], other.AuthInfos[context.AuthInfo]
	context.Cluster, context.AuthInfo, own.Contexts[l.NS] = l.NS, l.NS, context
	text, err := clientcmd.Write(*own)
	Must(l.T, err)
	path := filepath.Join(l.T.TempDir(), "kubeconfig")
	Must(l.T, os.WriteFile(path, text, 0o600))
	return path
}
