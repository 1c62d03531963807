package deploy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/hack/demo/standin"
	"gate.sh/controller/internal/testing/testenv"
)

const promoteGuide = "docs/guides/promote.md"

func TestThePromotionGuideShowsItsFiles(t *testing.T) {
	var files []string
	for _, name := range []string{"api.rules", "source.yaml", "staging.yaml", "production.yaml"} {
		text, err := os.ReadFile(filepath.Join(Root, standin.Folder, name))
		Must(t, err)
		files = append(files, string(text))
	}
	AssertEqual(t, "the guide's YAML", CodeBlocks(t, promoteGuide, "yaml"), files)
}

// reader types the guide's blocks of commands, in order.
type reader struct {
	*Sandbox
	dir    string
	blocks []string
}

// next runs the next block, which must mention the given text and end with the given exit code.
func (r *reader) next(about string, code int, output ...string) {
	r.T.Helper()
	Must(r.T, Expect(len(r.blocks) > 0 && strings.Contains(r.blocks[0], about), "want a block with %q at the start of %q", about, r.blocks))
	StartScript(r.Sandbox, r.dir, r.blocks[0], "KUBECONFIG="+r.Kubeconfig).Exits(code, output...)
	r.blocks = r.blocks[1:]
}

func (r *reader) gate(namespace string) Gate {
	r.T.Helper()
	return ExistingGate(r.Sandbox, namespace, "api")
}

func (r *reader) assertProductionRuns(version string) {
	r.T.Helper()
	d, err := r.Client.AppsV1().Deployments("production").Get(r.T.Context(), "api", metav1.GetOptions{})
	Must(r.T, err)
	AssertEqual(r.T, "the image in production", d.Spec.Template.Spec.Containers[0].Image, "example.com/api:"+version)
}

func TestThePromotionGuide(t *testing.T) {
	// The guide names its namespaces and the default source, which a shared plane cannot lend to one test.
	s := Dedicated(t)
	r := &reader{Sandbox: s, dir: t.TempDir(), blocks: CodeBlocks(t, promoteGuide, "sh")}
	Must(t, standin.CopyFiles(Root, r.dir))
	service := &standin.Service{Client: s.Client, Exporter: testenv.StartExporter()}
	t.Cleanup(service.Exporter.Close)
	go service.Run(t.Context())
	prometheus := StartPrometheus(t, service.Exporter.Scrape(), filepath.Join(r.dir, standin.Rules))
	Must(t, standin.UsePrometheus(r.dir, prometheus.URL()))
	s.Start(s.Proxy(), "--namespaces=", CallsToLoopback)

	r.next("source.yaml", 0)
	r.next("production.yaml", 0)
	r.gate("production").WaitTarget("Staging", "ConditionNotMet", "has not passed")

	r.next("--revision v1.0.0", 0)
	r.assertProductionRuns("v1.0.0")
	r.next("promote api v1.1.0", 0)
	r.assertProductionRuns("v1.1.0")
	for _, version := range []string{"v1.0.0", "v1.1.0"} {
		soaked := slices.ContainsFunc(r.gate("staging").History(), func(s Snapshot) bool {
			return s.Status.Revision == version && s.Status.Reason() == Consolidating
		})
		AssertEqual(t, version+" soaked", soaked, true)
	}

	r.next("promote api v1.2.0 -n staging", 3, "failWhen", "api:error_ratio")
	r.next("promote api v1.2.0 -n production", 3, "has failed")
	r.assertProductionRuns("v1.1.0")
	AssertEqual(t, "passed in staging", r.gate("staging").WaitReason(Failed).Passed(), []string{"v1.1.0", "v1.0.0"})

	// Beyond the guide's commands, to show that the rollback gets past a rule that is False.
	service.Strain()
	r.gate("production").Patch(`spec: {revision: v1.1.0}`)
	r.gate("production").WaitFor("an alert that keeps out what has passed staging", func(s Status) bool {
		return s.State == Closed && s.Target("Staging").Status == "True" && strings.Contains(s.Message(), "ApiErrors")
	})
	r.next("promote api v1.0.0", 0)
	r.assertProductionRuns("v1.0.0")
	r.gate("production").WaitReason(Rollback)

	r.next("gate open", 0)
	r.assertProductionRuns("v1.1.1")
	production := r.gate("production")
	production.Patch(`spec: {revision: v1.3.0}`)
	AssertEqual(t, "passed in production", production.WaitNotMet().Passed(), []string{"v1.1.1!", "v1.1.0", "v1.0.0"})
	AssertEqual(t, "blocks that were not run", r.blocks, nil)
}
