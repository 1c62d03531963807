package install

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	. "gate.sh/controller/e2e/harness"
)

func TestInstallWithKustomize(t *testing.T) {
	i := emptyCluster(t)
	// The sandbox's kubectl would insist on its own namespace.
	if out, err := i.Kubectl(t.Context(), "apply", "-k", filepath.Join(Root, "manifests")).CombinedOutput(); err != nil {
		t.Fatalf("kubectl apply: %v\n%s", err, out)
	}
	i.assertRestricted()
	for range *i.deployment().Spec.Replicas {
		pod := i.runPod()
		Eventually(t, func() error {
			held, _ := pod.Metric(t, "gate_shard_owned")
			return Expect(held > 0, "a replica holds no shard")
		})
	}
	i.assertServes("first")

	i.waitAccess(installAccount, i.NS, map[string]bool{
		"get secrets": true, "get services": true, "create subjectaccessreviews.authorization.k8s.io": true,
		"update gates.gate.sh": false, "configure gates.gate.sh": false, "override gates.gate.sh": false,
		"patch gates.gate.sh": true, // which the policy guarded-images limits to a finalizer
		"create configmaps":   false, "get pods/exec": false, "get nodes/proxy": false,
		"update leases.coordination.k8s.io": false, "create tokenreviews.authentication.k8s.io": false,
	})
	for role, edits := range map[string]bool{"view": false, "edit": true, "admin": true} {
		i.RunKubectl("create", "clusterrolebinding", role, "--clusterrole="+role, "--user="+role)
		i.waitAccess(role, i.NS, map[string]bool{"list gates.gate.sh": true})
		i.waitAccess(role, i.NS, map[string]bool{"create gates.gate.sh": edits, "patch gates.gate.sh/status": false})
		i.waitAccess(role, i.NS, map[string]bool{"list gaterecords.gate.sh": true, "create gaterecords.gate.sh": false, "delete gaterecords.gate.sh": false, "create gateapprovals.gate.sh": false, "delete gateapprovals.gate.sh": false, "override gates.gate.sh": false, "configure gates.gate.sh": false})
		i.waitAccess(role, "", map[string]bool{"list clustergates.gate.sh": true, "create clustergates.gate.sh": false, "list gateclasses.gate.sh": true, "create gateclasses.gate.sh": false})
	}

	// The API server names the priority level of a request in its answer.
	level, err := i.Client.FlowcontrolV1().PriorityLevelConfigurations().Get(t.Context(), "leader-election", metav1.GetOptions{})
	Must(t, err)
	config, err := i.ServiceAccount(t.Context(), installNamespace, installName)
	Must(t, err)
	client, err := rest.HTTPClientFor(config)
	Must(t, err)
	leases, _, err := rest.DefaultServerUrlFor(config)
	Must(t, err)
	Eventually(t, func() error {
		_, header, err := probeURL(t, client, leases.JoinPath("apis/coordination.k8s.io/v1/namespaces", installNamespace, "leases").String(), "")
		got := header.Get(flowcontrolv1.ResponseHeaderMatchedPriorityLevelConfigurationUID)
		return Expect(got == string(level.UID), "Lease requests have the priority level %q, want %q (%v)", got, level.UID, err)
	})

	t.Log("removing only the controller keeps the roles and the policies")
	kept := func() string {
		return i.RunKubectl("get", "-o=name", "--ignore-not-found", "validatingadmissionpolicybinding/gate-controller-guards", "gate/first",
			"clusterrole/gate-approver", "clusterrole/gate-overrider", "clusterrole/gate-cluster-overrider", "clusterrole/gate-viewer", "clusterrole/gate-controller-edit")
	}
	before := kept()
	i.removeController("kubectl delete -f")
	i.waitAccess(installAccount, i.NS, map[string]bool{"list gates.gate.sh": false})
	AssertEqual(t, "what is kept", kept(), before)
	AssertEqual(t, "how many that are", strings.Count(before, "\n"), 7)
}

// The stages share a release, because each upgrade is itself under test.
func TestInstallWithHelm(t *testing.T) {
	i := emptyCluster(t)
	if out, err := i.Kubectl(t.Context(), "apply", "-f", filepath.Join(Root, "manifests", "namespace.yaml")).CombinedOutput(); err != nil {
		t.Fatalf("kubectl apply: %v\n%s", err, out)
	}
	i.release(`{}`)
	i.assertRestricted()
	pod := i.runPod()
	i.assertServes("first")
	Must(t, pod.ShutDown())
	notes, err := runHelm(t, i.Kubeconfig, "get", "notes", installName)
	Must(t, err)
	AssertContains(t, notes, "--clusterrole=gate-approver", "kustomize-controller")
	// The controller believes only a binding whose spec has never changed, and only what is newer than that.
	bindings := func() string {
		return i.RunKubectl("get", "validatingadmissionpolicybindings", "-o=jsonpath={.items[*].metadata.uid} {.items[*].metadata.generation}")
	}
	installed := bindings()
	gates := func() string {
		return i.RunKubectl("get", "gate/first", "clustergate/"+i.NS+"-first", "-o=jsonpath={.items[*].metadata.uid} {.items[*].metadata.deletionTimestamp}")
	}
	before := gates()

	t.Log("an upgrade restores the CRDs, and narrows the rights to chosen kinds")
	const column = "/spec/versions/0/additionalPrinterColumns/0/name"
	i.RunKubectl("patch", "crd", "gates.gate.sh", "--field-manager=helm", "--type=json", `-p=[{"op":"replace","path":"`+column+`","value":"Older"}]`)
	i.helm("upgrade", installName, installChart, "--force-conflicts", "--set=rbac.readEverything=false",
		`--set-json=rbac.read=[{"apiGroups":[""],"resources":["configmaps"]}]`)
	AssertEqual(t, "the CRD's first column", i.RunKubectl("get", "crd", "gates.gate.sh", "-o=jsonpath={.spec.versions[0].additionalPrinterColumns[0].name}"), "State")
	i.checkChosenKinds()

	t.Log("named namespaces")
	i.checkNamedNamespaces()

	t.Log("the webhook and secure metrics")
	i.checkWebhookAndMetrics()

	AssertEqual(t, "gates after the upgrades", gates(), before)
	AssertEqual(t, "the policies' bindings after them", bindings(), installed)

	t.Log("the next upgrade brings back a controller that was removed")
	i.removeController("kubectl delete deployment")
	i.RunKubectl("get", "clusterrole", "gate-approver", "gate-overrider", "gate-cluster-overrider")
	i.release(`{}`)
	i.deployment()

	i.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: locked, labels: {gate.sh/locked: "true"}}, spec: {when: [{dayOfWeek: {weekday: true}}]}}`)
	i.helm("uninstall", installName)
	AssertContains(t, i.RunKubectl("gate", "explain", "locked"), "Not enforced: the lock stops nobody")
	AssertEqual(t, "the role that a policy limits", i.RunKubectl("get", "--ignore-not-found", "clusterrole", "gate-cluster-overrider"), "")
	AssertEqual(t, "gates after uninstalling", gates(), before)
	AssertEqual(t, "deletion of the CRDs", i.RunKubectl("get", "crd", "gates.gate.sh", "clustergates.gate.sh", "-o=jsonpath={.items[*].metadata.deletionTimestamp}"), "")
	i.waitAccess(installAccount, i.NS, map[string]bool{"list gates.gate.sh": false})
}

// removeController runs the manual's commands that start so.
func (i installation) removeController(start string) {
	blocks := CodeBlocks(i.T, "docs/operating/install.md", "sh")
	at := slices.IndexFunc(blocks, func(block string) bool { return strings.HasPrefix(block, start) })
	Must(i.T, Expect(at >= 0, "the manual has no %q", start))
	StartScript(i.Sandbox, Root, blocks[at], "KUBECONFIG="+i.Kubeconfig).Exits(0, `deployment.apps "gate-controller" deleted`)
}

func (i installation) checkChosenKinds() {
	i.waitAccess(installAccount, "", map[string]bool{"list widgets.e2e.example": false, "list secrets": false})
	i.waitAccess(installAccount, "", map[string]bool{"list configmaps": true})
	pod := i.runPod()
	i.assertServes("chosen")
	i.Widget(`{phase: Done}`)
	g := i.Gate("widget", On(TheWidget, `{jsonPointer: {pointer: /status/phase, value: Done}}`))
	g.WaitTarget("Target1", "Forbidden")
	i.Apply(`
		apiVersion: rbac.authorization.k8s.io/v1
		kind: ClusterRole
		metadata: {name: gate-widgets, labels: {gate.sh/aggregate-to: gate-controller}}
		rules: [{apiGroups: [e2e.example], resources: [widgets], verbs: [list, watch]}]`)
	g.WaitOpened()
	Must(i.T, pod.ShutDown())
}

func (i installation) checkNamedNamespaces() {
	i.release(`controller: {namespaces: [$NS]}`)
	i.waitAccess(installAccount, "default", map[string]bool{"list configmaps": false, "get secrets": false, "list gates.gate.sh": false})
	i.waitAccess(installAccount, "", map[string]bool{"list clustergates.gate.sh": false})
	pod := i.runPod()
	i.Lamp("confined", Lit)
	i.Gate("confined", OnLamp("confined")).WaitOpened()
	i.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: approved}, spec: {rules: {when: [{approval: {}}]}}}`)
	Gate{Applied: i.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: approved}, spec: {className: approved}}`)}.WaitNotMet()
	Must(i.T, pod.ShutDown())
}
