//go:build integrations

package integrations

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

const onlyOutOfSync = `syncOptions: [ApplyOutOfSyncOnly=true]`

func TestArgoCD(t *testing.T) {
	s := Dedicated(t, Heavy)
	s.Install()
	s.StartInstalled(CallsToLoopback)
	startArgo(s)
	for name, run := range map[string]func(*Sandbox){
		"sync-waves":                     testSyncWaves,
		"presync-gate":                   testPreSyncGate,
		"presync-job":                    testPreSyncJob,
		"app-of-apps":                    testAppOfApps,
		"shared-component":               testSharedComponent,
		"application-revision":           testApplicationRevision,
		"release":                        testRelease,
		"updates":                        testUpdates,
		"options that skip a gate":       testSkipping,
		"server-side apply":              testServerSideApply,
		"server-side diff":               testServerSideDiff,
		"a failed sync, and later syncs": testFailure,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(s.Sandbox(t))
		})
	}
}

const (
	credentials = `{apiVersion: v1, kind: Secret, metadata: {name: database}}`
	orders      = "registry.example.com/orders:"
)

// waves is the recipe at a version.
func waves(t *testing.T, version string) string {
	return Replaced(t, RecipeText(t, "argocd/sync-waves"), orders+"1.0.0", orders+version)
}

func (a app) assertOrders(want string) {
	a.T.Helper()
	if want != "" {
		want = orders + want
	}
	a.assertDeployed("deployment/orders", ".spec..image", want)
}

func testSyncWaves(s *Sandbox) {
	s.PlayRollouts(s.NS)
	a := newApp(s, s.NS, "", waves(s.T, "1.0.0"))
	g := a.waitsFor("database-credentials")
	a.assertOrders("")
	secret := s.Apply(credentials)
	a.waitSync("Succeeded")
	a.waitStatus("Synced", "Healthy")

	secret.Delete()
	g.WaitNotMet()
	a.waitStatus("Synced", "Progressing")
	second := a.push(waves(s.T, "2.0.0"))
	a.waitsFor("database-credentials")
	a.assertOrders("1.0.0")

	s.T.Log("a later commit queues")
	a.push(waves(s.T, "3.0.0"))
	AssertEqual(s.T, "the commit being synced", a.field("status.operationState.syncResult.revision"), second)
	s.Apply(credentials)
	a.waitSync("Succeeded")
	a.assertOrders("3.0.0")
	AssertEqual(s.T, "the commit synced before", a.field("status.history.1.revision"), second)
}

func testPreSyncGate(s *Sandbox) {
	const maintenance = `{apiVersion: v1, kind: ConfigMap, metadata: {name: maintenance}}`
	recipe, notice := RecipeText(s.T, "argocd/presync-gate"), s.Apply(maintenance)
	a := newApp(s, s.NS, onlyOutOfSync, recipe, settings(1))
	g := a.waitsFor("no-maintenance")
	a.assertSettings("")
	notice.Delete()
	a.waitSync("Succeeded")

	notice = s.Apply(maintenance)
	g.WaitNotMet()
	a.refresh()
	a.waitStatus("Synced", "Healthy")
	a.push(recipe, settings(2))
	a.waitsFor("no-maintenance")
	a.assertSettings("1")
	notice.Delete()
	a.waitSync("Succeeded")
	a.assertSettings("2")
}

func testPreSyncJob(s *Sandbox) {
	recipe, light := RecipeText(s.T, "argocd/presync-job"), s.Lamp("lamp", Dark)
	g := s.Gate("release", OnLamp("lamp"))
	a := newApp(s, s.NS, onlyOutOfSync, recipe, settings(1))
	for i, before := range []string{"", "1"} {
		job := s.RunJob("wait-for-release")
		job.Says(`found "dark"`)
		a.waitSync("Running", "wait-for-release")
		a.assertSettings(before)
		light.Set(Lit)
		job.Finish()
		a.waitSync("Succeeded")
		a.assertSettings(fmt.Sprint(i + 1))
		if i == 0 {
			light.Set(Dark)
			g.WaitNotMet()
			a.push(recipe, settings(2))
		}
	}
}

// slowApp is Progressing until its lamp is lit. Its gate is in the wave of all else, so that its syncs do not wait.
func slowApp(s *Sandbox, name string) (app, Lamp, func(version int) []string) {
	s = s.Sandbox(s.T)
	light := s.Lamp("lamp", Dark)
	manifests := func(version int) []string {
		return []string{s.GateText("health", Targets(`{selector: {apiVersion: v1, kind: ConfigMap, name: lamp}, validators: [`+IsLit+`],
			failWhen: [{field: data.state, equals: broken}]}`)), settings(version)}
	}
	a := newApp(s, name, "", manifests(1)...)
	a.waitStatus("Synced", "Progressing")
	return a, light, manifests
}

func testAppOfApps(s *Sandbox) {
	database, light, _ := slowApp(s, "database")
	child := newRepository(s)
	child.commit("deploy", settings(1))
	child.commit("next", settings(2))
	recipe := func(path string) string {
		return Replaced(s.T, RecipeText(s.T, "argocd/app-of-apps"), exampleRepository, child.url(), "namespace: shop", "namespace: "+s.NS, "path: deploy", "path: "+path)
	}
	waitSettings := func(version string) {
		s.RunKubectl("wait", "configmap/settings", "--for=create", "--timeout=100s")
		s.RunKubectl("wait", "configmap/settings", "--for=jsonpath={.data.version}="+version, "--timeout=100s")
	}
	parent := newApp(&Sandbox{Plane: s.Plane, T: s.T, NS: "argocd"}, "parent", "", recipe("deploy"))
	g := parent.waitsFor("before-shop")
	parent.assertDeployed("application/shop", ".spec.source.path", "")
	light.Set(Lit)
	waitSettings("1")
	parent.waitSync("Succeeded")

	light.Set(Dark)
	database.waitStatus("Synced", "Progressing")
	g.WaitNotMet()
	parent.waitStatus("Synced", "Progressing")
	parent.push(recipe("next"))
	parent.waitsFor("before-shop")
	parent.assertDeployed("application/shop", ".spec.source.path", "deploy")
	light.Set(Lit)
	waitSettings("2")
}

func testSharedComponent(s *Sandbox) {
	_, light, _ := slowApp(s, "ingress")
	platform, tenant, _ := strings.Cut(RecipeText(s.T, "argocd/shared-component"), "\n---\n")
	facade := Gate{Applied: s.Apply(platform)}
	a := newApp(s, s.NS, "", tenant, settings(1))
	a.waitsFor("platform")
	a.assertSettings("")
	light.Set(Lit)
	a.waitSync("Succeeded")

	light.Set("broken")
	facade.WaitReason(Failed)
	a.waitStatus("Synced", "Progressing")
	a.push(tenant, settings(2))
	a.waitsFor("platform")
	a.assertSettings("1")
	light.Set(Lit)
	a.waitSync("Succeeded")
	a.assertSettings("2")
}

func testApplicationRevision(s *Sandbox) {
	backend, light, manifests := slowApp(s, "backend")
	recipe := func(commit string) string {
		return Replaced(s.T, RecipeText(s.T, "argocd/application-revision"), "4f2a9c1e7b3d5a6089c2e1f4a7b0d3c6e9f21a58", commit, "delay: 5s", "delay: 1s")
	}
	for manifest := range strings.SplitSeq(Replaced(s.T, RecipeText(s.T, "argocd/application-revision-grant"), "namespace: shop", "namespace: "+s.NS), "\n---\n") {
		s.Apply(manifest)
	}
	a := newApp(s, s.NS, "", recipe(backend.git("rev-parse", "HEAD")), settings(1))
	a.waitsFor("backend-deployed")
	a.assertSettings("")
	light.Set(Lit)
	a.waitSync("Succeeded")

	s.T.Log("the backend is Healthy and Synced at the commit before, until Argo CD notices the push")
	a.push(recipe(backend.commit("deploy", manifests(2)...)), settings(2))
	a.waitsFor("backend-deployed")
	a.assertSettings("1")
	backend.refresh()
	a.waitSync("Succeeded")
	backend.assertSettings("2")
	a.assertSettings("2")
}

func testSkipping(s *Sandbox) {
	s.PlayRollouts(s.NS)
	secret := s.Apply(credentials)
	a := newApp(s, s.NS, onlyOutOfSync+`, retry: {limit: -1, backoff: {duration: 1s, factor: 1}}`, waves(s.T, "1.0.0"))
	a.waitSync("Succeeded")
	g := ExistingGate(s, s.NS, "database-credentials")
	secret.Delete()
	g.WaitNotMet()

	s.T.Log("where guards are not enforced, a commit passes the closed gate")
	a.push(waves(s.T, "2.0.0"))
	a.waitSync("Succeeded")
	a.assertOrders("2.0.0")

	s.RunKubectl("label", "namespace", s.NS, "gate.sh/guards=enforced")
	const refusal = "gate/database-credentials is closed"
	waitGuarded(s, "orders", refusal)
	a.push(waves(s.T, "3.0.0"))
	a.waitSync("Running", refusal, "Retrying")
	a.assertOrders("2.0.0")
	s.Apply(credentials)
	a.waitSync("Succeeded")
	a.assertOrders("3.0.0")
}

func testServerSideApply(s *Sandbox) {
	s.Widget(`{conditions: [{type: Ready, status: "True"}]}`)
	gate := func(status string) string {
		return s.GateText("g", Targets(`{selector: `+TheWidget+`, latch: true, validators: [{matchCondition: {type: Ready`+status+`}}]}`))
	}
	hashes := func() string {
		return s.RunKubectl("get", "gate/g", "-o=jsonpath={.status.specHash} {.status.latchedTargets}")
	}
	s.T.Log("the gate is stored as the first release's CRD had filled it in")
	g := Gate{Applied: s.Apply(gate(`, status: "True"`))}
	g.WaitOpened()
	before := hashes()
	a := newApp(s, s.NS, `syncOptions: [ServerSideApply=true]`, gate(""), settings(1))
	for version := 2; version <= 3; version++ {
		a.waitSync("Succeeded")
		a.waitStatus("Synced", "Healthy")
		a.assertDeployed("gate/g", ".spec.targets[0].validators[0].matchCondition", `{"type":"Ready"}`)
		AssertEqual(s.T, "the hashes", hashes(), before)
		a.push(gate(""), settings(version))
	}
	g.Current().AssertNeverClosedAgain()
}

// A server-side diff is a dry run, which a guard refuses too.
func testServerSideDiff(s *Sandbox) {
	s.PlayRollouts(s.NS)
	s.RunKubectl("label", "namespace", s.NS, "gate.sh/guards=enforced")
	secret := s.Apply(credentials)
	a := newApp(s, s.NS, "", waves(s.T, "1.0.0"))
	a.waitSync("Succeeded")
	a.stored.Patch(`metadata: {annotations: {argocd.argoproj.io/compare-options: ServerSideDiff=true}}`)
	secret.Delete()
	ExistingGate(s, s.NS, "database-credentials").WaitNotMet()
	a.waitStatus("Synced", "Progressing")
	waitGuarded(s, "orders", "gate/database-credentials is closed")
	// The error lasts only until a refresh takes the failed diff from Argo CD's cache, so every version is looked at.
	versions := s.StartWaiter(testenv.Command{Path: filepath.Join(s.Assets, "kubectl"), Env: []string{"KUBECONFIG=" + s.Kubeconfig, "KUBECACHEDIR=" + s.T.TempDir()}, Args: []string{
		"get", "application", s.NS, "--namespace=argocd", "--watch", "-o=jsonpath={.metadata.name} {.status.conditions}",
	}})
	versions.Says(s.NS)
	a.push(waves(s.T, "2.0.0"))
	versions.Says("gate/database-credentials is closed")
	versions.Says("ComparisonError")
	a.assertOrders("1.0.0")
}

func testFailure(s *Sandbox) {
	light := s.Lamp("lamp", "broken")
	gate := `{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: g, annotations: {argocd.argoproj.io/sync-wave: "-1"}}, spec: {targets: [
		{selector: {apiVersion: v1, kind: ConfigMap, name: lamp}, validators: [` + IsLit + `], failWhen: [{field: data.state, equals: broken}]}]}}`
	a := newApp(s, s.NS, `retry: {limit: 1, backoff: {duration: 1s}}`, gate, settings(1))
	a.waitSync("Failed", "retried 1 times")
	light.Set(Lit)
	ExistingGate(s, s.NS, "g").WaitOpened()
	a.refresh()
	a.waitFor("no new attempt", func(o gjson.Result) bool { return o.Get(`status.conditions.#(type=="SyncError")`).Exists() })
	a.assertSettings("")
	a.push(gate, settings(2))
	a.waitSync("Succeeded")
	a.assertSettings("2")
}

// testRelease runs the classes and the gates of the guide for many teams. No clock here can be moved, so the soak is
// shortened, and an edit of the class brings the weekend.
func testRelease(s *Sandbox) {
	t := s.T
	const image = "registry.example.com/shop/api:"
	applyClasses := func(days string) {
		for class := range strings.SplitSeq(Replaced(t, RecipeText(t, "teams/classes"), "for: 30m", "for: 5s", "weekday: true", days), "\n---\n") {
			s.Apply(class)
		}
	}
	applyClasses("in: [Mon, Tue, Wed, Thu, Fri, Sat, Sun]")
	_, prometheus := s.Exporting([]string{`errors:ratio5m{namespace="shop-staging",app="api",version="v2.0.0"} 0.001`, `errors:ratio5m{namespace="shop-staging",app="api",version="v2.1.0"} 0.002`})
	s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: PrometheusSource, metadata: {name: default}, spec: {namespaceSelector: {}, url: "` + prometheus.URL() + `"}}`)
	s.Apply(`{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {gate.sh/guards: enforced}}}`)
	s.Apply(`{apiVersion: v1, kind: Namespace, metadata: {name: shop-staging}}`)
	shop := &Sandbox{Plane: s.Plane, T: t, NS: "shop"}
	shop.RunKubectl("create", "rolebinding", "approvers", "--clusterrole=gate-approver", "--group=sre")
	s.WaitForPolicies()
	StartScript(s, Root, "kubectl apply -f examples/teams/gates.yaml", "KUBECONFIG="+s.Kubeconfig).Exits(0)
	s.PlayRollouts("shop")
	s.PlayRollouts("shop-staging")
	approve := func(revision string, who ...string) {
		for _, name := range who {
			shop.Person(name, "sre").Does("gate approve api --revision " + revision)
		}
	}
	at := func(stage, version string) string {
		return Replaced(t, RecipeText(t, "argocd/release/"+stage), "v2.0.0", version)
	}
	r := newRepository(shop)
	r.commit("staging", at("staging", "v2.0.0"))
	r.commit("production", at("production", "v2.0.0"))
	first, second, _ := strings.Cut(Replaced(t, RecipeText(t, "argocd/release/applications"), exampleRepository, r.url(), "duration: 5s", "duration: 1s"), "\n---\n")
	staging, production := app{r, s.Apply(first)}, app{r, s.Apply(second)}
	assertImage := func(want string) {
		t.Helper()
		production.assertDeployed("deployment/api", ".spec..image", want)
	}

	t.Log("a release that has soaked waits for its approvals")
	ExistingGate(s, "shop-staging", "api").WaitOpened()
	approve("v2.0.0", "sre-1")
	production.waitsFor("api").WaitFor("one approval short", func(s Status) bool {
		return strings.Contains(s.Message(), "approval") && s.Target("Staging").Status == "True"
	})
	assertImage("")
	approve("v2.0.0", "sre-2")
	production.waitSync("Succeeded")
	assertImage(image + "v2.0.0")

	t.Log("one that is approved waits for its soak")
	release := production.push(at("production", "v2.1.0"))
	g := production.waitsFor("api")
	approve("v2.1.0", "sre-1", "sre-2")
	g.WaitFor("only staging missing", func(s Status) bool { return s.State == Closed && !strings.Contains(s.Message(), "approval") })
	assertImage(image + "v2.0.0")
	soakBegins := time.Now()
	staging.push(at("staging", "v2.1.0"))
	g.WaitOpened()
	Must(t, Expect(g.Openings()[len(g.Openings())-1].Sub(soakBegins) >= 5*time.Second, "production has opened before the soak was over"))
	production.waitStatus("Synced", "Healthy")
	assertImage(image + "v2.1.0")

	t.Log("an image that did not pass is refused, although Argo CD leaves the unchanged gate out")
	smuggled := production.push(Replaced(t, at("production", "v2.1.0"), image+"v2.1.0", image+"v2.2.0"))
	production.waitSync("Running", "gate/api is open for revision v2.1.0, but container api must run that revision")
	assertImage(image + "v2.1.0")
	r.git("revert", "--no-edit", smuggled)
	production.refresh()
	production.waitSync("Succeeded")

	t.Log("a revert goes through a closed window")
	now := time.Now()
	applyClasses(fmt.Sprintf("notIn: [%s, %s, %s]", now.AddDate(0, 0, -1).Weekday(), now.Weekday(), now.AddDate(0, 0, 1).Weekday()))
	AssertContains(t, g.WaitNotMet().Message(), "spec.rules.when[0]")
	r.git("revert", "--no-edit", release)
	production.refresh()
	production.waitSync("Succeeded")
	assertImage(image + "v2.0.0")
	AssertEqual(t, "the revision", g.WaitReason(Rollback).Revision, "v2.0.0")
}
