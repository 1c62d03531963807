//go:build flux

package flux

import (
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "gate.sh/controller/e2e/harness"
)

// shop is the recipe, deployed at the image shop:v1 and with its gate open. The sandbox stands for the namespace shop.
type shop struct {
	*Sandbox
	// system stands for flux-system.
	system *Sandbox
	repo   repository
	gate   Gate
}

func newShop(s *Sandbox) *shop {
	sh := &shop{Sandbox: s, system: s.Sandbox(s.T), repo: newRepository(s.T)}
	sh.RunKubectl("label", "namespace", s.NS, "gate.sh/guards=enforced")
	sh.repo.commit(files{
		"platform/settings.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}`,
		"gates/gate.yaml":        sh.recipe("gate"),
		"deploy/shop.yaml":       deployment("shop", "shop:v1"),
	})
	sh.system.Apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: shop},
		spec: {interval: 1h, url: "` + sh.repo.url + `", ref: {branch: main}}}`)
	sh.system.Apply(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: platform},
		spec: {interval: 1h, prune: true, wait: true, path: ./platform, targetNamespace: $NS, sourceRef: {kind: GitRepository, name: shop}}}`)
	sh.system.Admin().Does("apply --validate=strict -f -", sh.recipe("kustomizations"))
	sh.succeeds("platform")
	sh.succeeds("shop-gates")
	sh.succeeds("shop")
	sh.gate = ExistingGate(s, s.NS, "shop-may-deploy")
	return sh
}

// recipe is a file of examples/flux, moved to the test's namespaces and with Flux's timers set to an hour.
func (sh *shop) recipe(name string) string {
	return strings.NewReplacer(
		"amespace: flux-system", "amespace: "+sh.system.NS, "amespace: shop", "amespace: "+sh.NS,
		"nterval: 1m", "nterval: 1h", "nterval: 30s", "nterval: 1h",
	).Replace(RecipeText(sh.T, "flux/"+name))
}

func workload(kind, name, app, image string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[3]s}},
  template: {metadata: {labels: {app: %[3]s}}, spec: {containers: [{name: main, image: %q}]}}}}`, kind, name, app, image)
}

func deployment(name, image string) string { return workload("Deployment", name, name, image) }

// image is that of the Deployment shop, or "" if there is none.
func (sh *shop) image() string {
	return sh.RunKubectl("get", "deployment/shop", "--ignore-not-found", "-o=jsonpath={.spec.template.spec.containers[0].image}")
}

type fluxStatus struct {
	Artifact               struct{ Revision string }
	LastAttemptedRevision  string
	LastHandledReconcileAt string
	Conditions             []metav1.Condition
}

func (sh *shop) waitFor(object, want string, ok func(fluxStatus) bool) (status fluxStatus) {
	sh.T.Helper()
	Eventually(sh.T, func() error {
		var stored struct{ Status fluxStatus }
		Must(sh.T, json.Unmarshal([]byte(sh.system.RunKubectl("get", object, "-o=json")), &stored))
		status = stored.Status
		return Expect(ok(status), "%s: want %s, have %+v", object, want, status)
	})
	return status
}

// request asks for a reconcile, as flux reconcile does.
func (sh *shop) request(object string) (token string) {
	token = MarkerName()
	sh.system.RunKubectl("annotate", "--overwrite", object, "reconcile.fluxcd.io/requestedAt="+token)
	return token
}

// push commits, and waits until Flux has fetched the commit.
func (sh *shop) push(changes files) (revision string) {
	sh.T.Helper()
	revision = sh.repo.commit(changes)
	sh.request("gitrepository/shop")
	sh.waitFor("gitrepository/shop", revision, func(s fluxStatus) bool { return s.Artifact.Revision == revision })
	return revision
}

// reconcile has a Kustomization try once, and returns why it has failed, or "".
func (sh *shop) reconcile(name string) string {
	sh.T.Helper()
	token := sh.request("kustomization/" + name)
	status := sh.waitFor("kustomization/"+name, "a reconcile", func(s fluxStatus) bool {
		return s.LastHandledReconcileAt == token && (meta.IsStatusConditionTrue(s.Conditions, "Ready") || meta.IsStatusConditionFalse(s.Conditions, "Ready"))
	})
	if ready := meta.FindStatusCondition(status.Conditions, "Ready"); ready.Status != metav1.ConditionTrue {
		return ready.Message
	}
	return ""
}

func (sh *shop) succeeds(name string) {
	sh.T.Helper()
	Eventually(sh.T, func() error {
		why := sh.reconcile(name)
		return Expect(why == "", "%s: %s", name, why)
	})
}

// configure patches the spec of a Kustomization.
func (sh *shop) configure(name, spec string) {
	sh.system.RunKubectl("patch", "kustomization/"+name, "--type=merge", "-p", string(sh.JSON("spec: "+spec)))
}

// check pushes a commit, and has Flux find the gates open for it. The application does not try until it is resumed.
func (sh *shop) check(changes files) {
	sh.T.Helper()
	sh.configure("shop", "{suspend: true}")
	sh.push(changes)
	sh.succeeds("platform")
	sh.succeeds("shop-gates")
}

// resume returns why the application's next try has failed, or "".
func (sh *shop) resume() string {
	sh.T.Helper()
	sh.configure("shop", "{suspend: false}")
	return sh.reconcile("shop")
}

// waitRefused waits until the API server refuses a dry run, since it learns of gates and policies by watches.
func (sh *shop) waitRefused(refusal string, command ...string) {
	sh.T.Helper()
	Eventually(sh.T, func() error {
		out, _ := sh.TryKubectl(append(command, "--dry-run=server")...)
		return Expect(strings.Contains(out, refusal), "want a refusal with %q, got %s", refusal, out)
	})
}
