//go:build integrations

package integrations

import (
	"os"
	"path/filepath"
	"strings"

	. "gate.sh/controller/e2e/harness"
)

const apiTemplate = `apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec: {containers: [{name: api, image: "api:{{ .Values.image.tag }}"}]}
`

// The whole recipe is in Git too, under an Application that heals itself.
func testUpdates(s *Sandbox) {
	s.PlayRollouts(s.NS)
	chart, staging := newRepository(s), s.Sandbox(s.T)
	chart.commit("chart/templates", apiTemplate)
	for name, text := range map[string]string{"Chart.yaml": "{apiVersion: v2, name: api, version: 1.0.0}", "values.yaml": "image: {tag: v0}"} {
		Must(s.T, os.WriteFile(filepath.Join(chart.dir, "chart", name), []byte(text), 0o600))
	}
	chart.git("add", ".")
	chart.git("commit", "--message=chart")
	earlier := staging.Gate("api", "revision: v1\nwhen: [{field: metadata.name, exists: true}]")
	// Other recipes have an Application named api.
	recipe := Replaced(s.T, RecipeText(s.T, "argocd/updates"), exampleRepository, chart.url(), "namespace: shop-staging", "namespace: "+staging.NS, "namespace: shop", "namespace: $NS",
		"  name: api\n  namespace: argocd", "  name: $NS-api\n  namespace: argocd", "argocd, name: api", "argocd, name: $NS-api", "resourceNames: [api]", "resourceNames: [$NS-api]")
	parent := newApp(s, s.NS, "", recipe)
	parent.stored.Patch("spec: {syncPolicy: {automated: {selfHeal: true}}}")
	parent.waitSync("Succeeded")
	child := app{chart, &Applied{Unstructured: s.Parse(strings.Split(recipe, "---")[0]), Sandbox: s, Client: parent.stored.Client}}

	runs := func(version string) {
		s.T.Helper()
		s.Admin().Does("gate wait api --revision " + version)
		Eventually(s.T, func() error {
			image := s.RunKubectl("get", "deployment/api", "--ignore-not-found", "-o=jsonpath={.spec..image}")
			return Expect(image == "api:"+version, "the image is %s, want %s", image, version)
		})
		for _, a := range []app{parent, child} {
			a.refresh()
			a.waitStatus("Synced", "Healthy")
		}
		AssertEqual(s.T, "the value", child.field("spec.source.helm.valuesObject.image.tag"), version)
	}
	runs("v1")
	for _, version := range []string{"v2", "v3"} {
		earlier.Patch("spec: {revision: " + version + "}")
		runs(version)
	}
	s.Admin().Does("gate promote api v2")
	runs("v2")

	s.T.Log("a sync of the Application and the gate from Git undoes nothing")
	parent.push(strings.ReplaceAll(recipe, "metadata:\n", "metadata:\n  labels: {edited: again}\n"))
	parent.waitSync("Succeeded")
	runs("v2")
}
