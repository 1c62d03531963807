//go:build flux

package flux

import (
	"strings"

	. "gate.sh/controller/e2e/harness"
)

// The whole recipe is in Git too, so Flux applies the gate and the Kustomization again and again.
func testUpdates(sh *shop) {
	staging := sh.Sandbox.Sandbox(sh.T)
	earlier := staging.Gate("api", "revision: v1\nwhen: [{field: metadata.name, exists: true}]")
	recipe := Replaced(sh.T, sh.recipe("updates"), sh.NS+"-staging", staging.NS)
	sh.push(files{"release/updates.yaml": recipe, "api/api.yaml": deployment("api", "api:${version:=v0}")})
	sh.system.Apply(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: release},
		spec: {interval: 1h, prune: true, path: ./release, sourceRef: {kind: GitRepository, name: shop}}}`)
	runs := func(version string) {
		sh.T.Helper()
		sh.Admin().Does("gate wait api --revision " + version)
		image := func() string {
			return sh.RunKubectl("get", "deployment/api", "--ignore-not-found", "-o=jsonpath={.spec..image}")
		}
		// Flux needs no request for that.
		Eventually(sh.T, func() error { return Expect(image() == "api:"+version, "the image is %s, want %s", image(), version) })
		sh.succeeds("release")
		sh.succeeds("api")
		AssertEqual(sh.T, "the image after Flux has applied everything again", image(), "api:"+version)
		AssertEqual(sh.T, "the revision", sh.RunKubectl("get", "gate/api", "-o=jsonpath={.spec.revision}"), version)
	}
	sh.succeeds("release")
	runs("v1")
	for _, version := range []string{"v2", "v3"} {
		earlier.Patch("spec: {revision: " + version + "}")
		runs(version)
	}
	sh.Admin().Does("gate promote api v2")
	runs("v2")
	sh.push(files{"release/updates.yaml": strings.ReplaceAll(recipe, "metadata:\n", "metadata:\n  labels: {edited: again}\n")})
	runs("v2")
}
