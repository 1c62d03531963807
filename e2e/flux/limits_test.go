//go:build flux

package flux

import (
	"strings"

	. "gate.sh/controller/e2e/harness"
)

// releaseGate is always open, for one revision of the image shop.
func releaseGate(revision, labels, spec string) string {
	return `{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: release, labels: {gate.sh/guarding: "true", ` + labels + `}},
  spec: {revision: ` + revision + `, when: [{field: metadata.name, exists: true}], guards: [{kind: Deployment, name: shop, repository: shop}], ` + spec + `}}`
}

const locked = `gate.sh/locked: "true"`

func (sh *shop) hasReleaseGate() bool {
	return sh.RunKubectl("get", "gate/release", "--ignore-not-found", "-o=name") != ""
}

// adopt creates the gate by hand, as a locked one has to be, and then lets Flux apply the same.
func (sh *shop) adopt(gate string) {
	sh.T.Helper()
	sh.Admin().Does("apply -f -", gate)
	sh.check(files{"gates/release.yaml": gate})
}

func testForceAndWorkloads(sh *shop) {
	sh.adopt(releaseGate("v1", "", ""))
	sh.check(files{"deploy/shop.yaml": workload("Deployment", "shop", "renamed", "shop:v2")})
	sh.waitRefused("is open for revision v1", "set", "image", "deployment/shop", "main=shop:v2")

	AssertContains(sh.T, sh.resume(), "field is immutable")
	AssertEqual(sh.T, "the image without force", sh.image(), "shop:v1")

	sh.configure("shop", "{force: true}")
	AssertContains(sh.T, sh.reconcile("shop"), "is open for revision v1")
	AssertEqual(sh.T, "the image with force", sh.image(), "")

	sh.T.Log("a commit that goes back to the released image brings it back")
	sh.check(files{"deploy/shop.yaml": workload("Deployment", "shop", "renamed", "shop:v1")})
	sh.resume()
	sh.succeeds("shop")
	AssertEqual(sh.T, "the image after going back", sh.image(), "shop:v1")

	sh.T.Log("a selector that changes in a commit of its own is no trouble")
	sh.check(files{"deploy/shop.yaml": workload("Deployment", "shop", "again", "shop:v1")})
	sh.resume()
	sh.succeeds("shop")
	AssertEqual(sh.T, "the selector", sh.RunKubectl("get", "deployment/shop", "-o=jsonpath={.spec.selector.matchLabels.app}"), "again")
}

func testForceAndGates(sh *shop) {
	const invalid = "operation: {operator: Xor}"
	sh.adopt(releaseGate("v1", "", ""))
	sh.push(files{"gates/release.yaml": releaseGate("v1", "", invalid)})
	AssertContains(sh.T, sh.reconcile("shop-gates"), "Xor")
	AssertEqual(sh.T, "the gate is there without force", sh.hasReleaseGate(), true)

	sh.configure("shop-gates", "{force: true}")
	AssertContains(sh.T, sh.reconcile("shop-gates"), "Xor")
	AssertEqual(sh.T, "the gate is there with force", sh.hasReleaseGate(), false)

	sh.adopt(releaseGate("v1", locked, ""))
	sh.push(files{"gates/release.yaml": releaseGate("v1", locked, invalid)})
	AssertContains(sh.T, sh.reconcile("shop-gates"), "the gate is locked: deleting it")
	AssertEqual(sh.T, "the locked gate is there", sh.hasReleaseGate(), true)
}

func testRemovingALockedField(sh *shop) {
	sh.adopt(releaseGate("v1", locked, "deadline: 1h"))
	without := releaseGate("v1", locked, "")
	sh.Admin().Does("apply -f -", without)
	AssertEqual(sh.T, "the deadline after kubectl apply", sh.RunKubectl("get", "gate/release", "-o=jsonpath={.spec.deadline}"), "1h")
	sh.push(files{"gates/release.yaml": without})
	AssertContains(sh.T, sh.reconcile("shop-gates"), "the gate is locked: changing spec.deadline")

	for _, block := range CodeBlocks(sh.T, "docs/guides/flux-and-helm.md", "sh") {
		if strings.Contains(block, "deadline") {
			StartScript(sh.Sandbox, sh.T.TempDir(), Replaced(sh.T, block, "-n shop", "-n "+sh.NS), "KUBECONFIG="+sh.Kubeconfig).Exits(0)
		}
	}
	sh.succeeds("shop-gates")
}
