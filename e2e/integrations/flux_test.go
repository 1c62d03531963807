//go:build integrations

package integrations

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/clusterreader"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/engine"
	"github.com/fluxcd/pkg/apis/kustomize"
	fluxcel "github.com/fluxcd/pkg/runtime/cel"
	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "gate.sh/controller/e2e/harness"
)

// kustomizer applies and waits with Flux's libraries, under the name and with the account and options of its kustomize-controller.
type kustomizer struct {
	*Sandbox
	manager *ssa.ResourceManager
}

func newKustomizer(s *Sandbox, checks []kustomize.CustomHealthCheck) kustomizer {
	config, err := s.ServiceAccount(s.T.Context(), "flux-system", "kustomize-controller")
	Must(s.T, err)
	c, err := client.New(config, client.Options{})
	Must(s.T, err)
	reader, err := fluxcel.NewStatusReader(checks)
	Must(s.T, err)
	poller := polling.NewStatusPoller(c, c.RESTMapper(), polling.Options{
		CustomStatusReaders: []engine.StatusReader{reader(c.RESTMapper())}, ClusterReaderFactory: engine.ClusterReaderFactoryFunc(clusterreader.NewDirectClusterReader),
	})
	return kustomizer{s, ssa.NewResourceManager(c, poller, ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})}
}

func (k kustomizer) apply(manifests string) (*ssa.ChangeSet, error) {
	objects, err := ssautils.ReadObjects(strings.NewReader("# manifests\n" + k.Expand(manifests)))
	Must(k.T, err)
	for _, o := range objects {
		o.SetNamespace(k.NS)
	}
	k.manager.SetOwnerLabels(objects, "shop-gates", "flux-system")
	options := ssa.DefaultApplyOptions()
	for _, operation := range []metav1.ManagedFieldsOperationType{metav1.ManagedFieldsOperationApply, metav1.ManagedFieldsOperationUpdate} {
		options.Cleanup.FieldManagers = append(options.Cleanup.FieldManagers, ssa.FieldManager{Name: "kubectl", OperationType: operation})
	}
	return k.manager.ApplyAllStaged(k.T.Context(), objects, options)
}

// reconcile applies, and returns why the health check has failed, or "".
func (k kustomizer) reconcile(manifests string, timeout time.Duration) string {
	k.T.Helper()
	changes, err := k.apply(manifests)
	Must(k.T, err)
	err = k.manager.WaitForSetWithContext(k.T.Context(), changes.ToObjMetadataSet(), ssa.WaitOptions{Interval: 100 * time.Millisecond, Timeout: timeout, FailFast: true})
	if err != nil {
		return err.Error()
	}
	return ""
}

// installFluxCRDs takes them from the flux command.
func installFluxCRDs(s *Sandbox) {
	export, err := exec.CommandContext(s.T.Context(), Tool(s.T, "flux"), "install", "--export", "--components=source-controller,kustomize-controller,helm-controller").Output()
	Must(s.T, err)
	file := filepath.Join(s.T.TempDir(), "flux.yaml")
	Must(s.T, os.WriteFile(file, export, 0o600))
	Must(s.T, s.InstallCRDs(file))
}

// fluxStatus is a status patch for an object at its first generation.
func fluxStatus(ready string) string {
	return fmt.Sprintf(`{observedGeneration: 1, conditions: [{type: Ready, status: %q, reason: Any, message: any, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}]}`, ready)
}

func TestFlux(t *testing.T) {
	s := Dedicated(t, Heavy)
	s.Install()
	s.StartInstalled()
	s.RunKubectl("create", "namespace", "flux-system")
	s.RunKubectl("create", "clusterrolebinding", "flux", "--clusterrole=cluster-admin", "--group=system:serviceaccounts:flux-system")
	installFluxCRDs(s)
	waitForOverridePolicy(s)
	for name, run := range map[string]func(*Sandbox){
		"the Kustomizations":                           testKustomizations,
		"an override outlasts a reconcile":             testFluxKeepsOverrides,
		"no edit splits an override":                   testEditedOverrides,
		"an override that was edited before Flux came": testAdoptedOverrides,
		"an override in Git":                           testOverrideInGit,
		"the HelmRelease":                              testHelmRelease,
		"a guarding gate must be applied earlier":      testFluxAndGuards,
	} {
		t.Run(name, func(t *testing.T) { run(s.Sandbox(t)) })
	}
}

func testKustomizations(s *Sandbox) {
	t, system := s.T, s.Sandbox(s.T)
	system.Admin().Does("apply --validate=strict -f -", Replaced(t, RecipeText(t, "flux/kustomizations"), "namespace: shop", "namespace: "+s.NS))
	var checks []kustomize.CustomHealthCheck
	Must(t, json.Unmarshal([]byte(system.Admin().Does("get kustomization/shop-gates -o jsonpath={.spec.healthCheckExprs}")), &checks))
	AssertEqual(t, "dependsOn", system.Admin().Does("get kustomization/shop -o jsonpath={.spec.dependsOn[*].name}"), "shop-gates")
	platform := system.Apply(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: platform},
		spec: {interval: 10m, prune: true, sourceRef: {kind: GitRepository, name: shop}}}`)
	platform.PatchStatus(fluxStatus("Unknown"))
	platform.PatchStatus(`{lastAppliedRevision: first}`)
	source := system.Apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: shop}, spec: {interval: 10m, url: "https://git.example.com/shop"}}`)
	source.PatchStatus(`{artifact: {revision: first, digest: "sha256:0", path: any, url: any, lastUpdateTime: "2026-01-01T00:00:00Z"}}`)
	gate := Replaced(t, RecipeText(t, "flux/gate"), "namespace: flux-system", "namespace: "+system.NS)

	t.Log("a closed gate keeps a worker until the timeout, but not with the recipe's check")
	AssertContains(t, newKustomizer(s, nil).reconcile(gate, time.Second), "timeout waiting for", "shop-may-deploy")
	flux := newKustomizer(s, checks)
	AssertContains(t, flux.reconcile(gate, Patience), "failed early", "shop-may-deploy")
	g := ExistingGate(s, s.NS, "shop-may-deploy")
	platform.PatchStatus(fluxStatus("True"))
	g.WaitOpened()

	t.Log("an open gate fails the check too, until its guards are in force")
	g.WaitFor("a missing label", func(s Status) bool { return s.Condition("Enforced").Reason == "LabelMissing" })
	AssertContains(t, flux.reconcile(gate, Patience), "failed early", "shop-may-deploy")
	s.RunKubectl("label", "namespace", s.NS, "gate.sh/guards=enforced")
	g.WaitFor("guards in force", func(s Status) bool { return s.Condition("Enforced").Status == "True" })
	AssertEqual(t, "the health check", flux.reconcile(gate, Patience), "")

	t.Log("a reconcile of the platform leaves the gate open")
	platform.PatchStatus(fluxStatus("Unknown"))
	g.WaitFor("the grace period", func(s Status) bool { return s.Target("Platform").Status != "True" })
	AssertEqual(t, "the health check", flux.reconcile(gate, Patience), "")
	platform.PatchStatus(fluxStatus("True"))
	g.WaitTarget("Platform", "ConditionMet")
	g.AssertStates(Closed, Opened)

	t.Log("a failure closes it, and the retry does not open it")
	platform.PatchStatus(fluxStatus("False"))
	g.WaitNotMet()
	platform.PatchStatus(fluxStatus("Unknown"))
	AssertEqual(t, "the state", g.WaitTarget("PlatformFailure", "ConditionMet").State, Closed)

	t.Log("a new commit gets no grace")
	platform.PatchStatus(fluxStatus("True"))
	g.WaitOpened()
	source.PatchStatus(`{artifact: {revision: second}}`)
	AssertContains(t, g.WaitNotMet().Message(), "first", "second")
	platform.PatchStatus(`{lastAppliedRevision: second}`)
	g.WaitOpened()

	t.Log("nor does a change to the platform's Kustomization")
	platform.Patch(`spec: {path: ./other}`)
	g.WaitFor("a closed gate", func(s Status) bool { return s.State == Closed })
	platform.PatchStatus(strings.ReplaceAll(fluxStatus("True"), "observedGeneration: 1", "observedGeneration: 2"))
	g.WaitOpened()

	t.Log("a closed ClusterGate fails the check at once too")
	AssertContains(t, flux.reconcile(`{apiVersion: gate.sh/v1alpha1, kind: ClusterGate, metadata: {name: $NS},
		spec: {when: [{field: metadata.name, exists: false}]}}`, Patience), "failed early")

	t.Log("a gate that a commit edits is judged afresh")
	s.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: repairs}}`)
	AssertContains(t, flux.reconcile(Replaced(t, gate, "name: maintenance", "name: repairs"), Patience), "failed early")
}

func testHelmRelease(s *Sandbox) {
	s.RunKubectl("label", "namespace", s.NS, "gate.sh/guards=enforced")
	database := s.Apply(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: database}, spec: {interval: 10m, chartRef: {kind: OCIRepository, name: database}}}`)
	s.Admin().Does("apply --validate=strict -f -", RecipeText(s.T, "flux/helmrelease"))
	g := ExistingGate(s, s.NS, "shop-release")
	chart := Chart(s.T, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop}, spec: {selector: {matchLabels: {a: b}},
		template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: "shop:{{ .Values.tag }}"}]}}}}`)
	// As the strategy RetryOnFailure does, each attempt is an upgrade of whatever the last one has left.
	attempt := func(tag, want string) error {
		out, _ := Helm4.Run(s.T, s.Kubeconfig, "upgrade", "--install", "shop", chart, "--namespace="+s.NS, "--set=tag="+tag)
		return Expect(strings.Contains(out, want), "want %q in:\n%s", want, out)
	}
	for _, tag := range []string{"1", "2"} {
		database.PatchStatus(fluxStatus("Unknown"))
		g.WaitNotMet()
		waitGuarded(s, "shop", "gate/shop-release is closed")
		Must(s.T, attempt(tag, "gate/shop-release is closed"))
		database.PatchStatus(fluxStatus("True"))
		Eventually(s.T, func() error { return attempt(tag, "STATUS: deployed") })
	}
}

// waitGuarded waits until the API server would refuse a Deployment of some unknown image.
func waitGuarded(s *Sandbox, name, refusal string) {
	s.T.Helper()
	u := s.Parse(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: ` + name + `}, spec: {template: {spec: {containers: [{name: probe, image: probe}]}}}}`)
	if _, err := s.ClientFor(u).Get(s.T.Context(), name, metav1.GetOptions{}); err != nil {
		Must(s.T, unstructured.SetNestedField(u.Object, "b", "spec", "selector", "matchLabels", "a"))
		Must(s.T, unstructured.SetNestedField(u.Object, "b", "spec", "template", "metadata", "labels", "a"))
	}
	Eventually(s.T, func() error {
		_, err := s.ClientFor(u).Apply(s.T.Context(), name, u, metav1.ApplyOptions{FieldManager: "probe", DryRun: []string{metav1.DryRunAll}})
		return Expect(err != nil && strings.Contains(err.Error(), refusal), "want a refusal with %q, got %v", refusal, err)
	})
}

func testFluxAndGuards(s *Sandbox) {
	s.RunKubectl("label", "namespace", s.NS, "gate.sh/guards=enforced")
	gate := func(revision string) string {
		return `{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: api, labels: {gate.sh/guarding: "true"}}, spec: {
			revision: ` + revision + `, when: [{field: metadata.name, exists: true}], guards: [{kind: Deployment, name: api, repository: api}]}}`
	}
	const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: api}, spec: {selector: {matchLabels: {a: b}},
		template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: "api:v2"}]}}}}`
	flux := newKustomizer(s, nil)
	AssertEqual(s.T, "the health check", flux.reconcile(gate("v1"), Patience), "")
	waitGuarded(s, "api", "is open for revision v1")
	_, err := flux.apply(gate("v2") + "\n---\n# next\n" + deployment)
	AssertContains(s.T, fmt.Sprint(err), "dry-run failed", "is open for revision v1")
	AssertEqual(s.T, "the revision", s.RunKubectl("get", "gate/api", "-o=jsonpath={.spec.revision}"), "v1")
	AssertEqual(s.T, "the health check", flux.reconcile(gate("v2"), Patience), "")
	Eventually(s.T, func() error {
		_, err := flux.apply(deployment)
		return err
	})
}
