package deploy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	. "gate.sh/controller/e2e/harness"
)

// gateStage is a gate as the API server returned it at one point of its life.
type gateStage struct {
	name    string
	stored  *unstructured.Unstructured
	outcome stageOutcome
	// message is what a deploy tool should pass on to its user.
	message string
}

type stageOutcome int

const (
	toolWaits stageOutcome = iota
	toolProceeds
	toolFails
)

// gateStages takes a Gate or a ClusterGate through all that a deploy tool can meet. The response to
// a write is the gate before the controller has seen that write, so no stage depends on timing.
func gateStages(s *Sandbox, kind string) []gateStage {
	s.T.Helper()
	light := s.Lamp("lamp", Dark)
	o, err := s.TryApply(s.GateManifest(kind, s.NS+"-stages", Targets(`{
		selector: {apiVersion: v1, kind: ConfigMap, namespace: $NS, name: lamp},
		validators: [`+IsLit+`], failWhen: [{field: data.state, equals: broken}]}`)))
	Must(s.T, err)
	g := Gate{Applied: o}
	var stages []gateStage
	unobserved := func(name string) {
		stages = append(stages, gateStage{name: name, stored: g.DeepCopy(), outcome: toolWaits})
	}
	observed := func(name, reason string, outcome stageOutcome) {
		verdict := g.WaitFor(reason, func(s Status) bool { return s.Reason() == reason })
		stored, err := g.Client.Get(s.T.Context(), g.GetName(), metav1.GetOptions{})
		Must(s.T, err)
		stages = append(stages, gateStage{name, stored, outcome, verdict.Message()})
	}

	unobserved("new")
	observed("closed", NotMet, toolWaits)
	light.Set(Lit)
	observed("open", Met, toolProceeds)
	g.Patch(`spec: {params: {edit: "1"}}`)
	unobserved("edited while open")
	observed("open after the edit", Met, toolProceeds)
	g.Patch(`spec: {override: {state: Closed, reason: incident}}`)
	observed("overridden to closed", "Overridden", toolWaits)
	g.Patch(`spec: {override: null}`)
	light.Set("broken")
	observed("stalled by a failed target", "Failed", toolFails)
	g.Patch(`spec: {override: {state: Opened, reason: hotfix}}`)
	unobserved("edited while stalled")
	observed("overridden to open", "Overridden", toolProceeds)
	g.Patch(`spec: {override: null, when: [{field: metadata.name, regex: "("}]}`)
	observed("stalled by an invalid spec", InvalidSpec, toolFails)
	return stages
}

func TestKstatusReadsGates(t *testing.T) {
	t.Parallel()
	want := map[stageOutcome]kstatus.Status{
		toolWaits: kstatus.InProgressStatus, toolProceeds: kstatus.CurrentStatus, toolFails: kstatus.FailedStatus,
	}
	for _, kind := range []string{"Gate", "ClusterGate"} {
		t.Run(kind, func(t *testing.T) {
			for _, stage := range gateStages(Shared(t), kind) {
				result, err := kstatus.Compute(stage.stored)
				Must(t, err)
				AssertEqual(t, stage.name, result.Status, want[stage.outcome])
				if stage.outcome != toolProceeds {
					AssertContains(t, result.Message, stage.message)
				}
			}
		})
	}
}

// standIn installs the stand-in for a deploy tool's CRD.
func standIn(s *Sandbox, plural string) {
	s.T.Helper()
	manifest, err := os.ReadFile(filepath.Join("testdata", "integrations", plural+".yaml"))
	Must(s.T, err)
	s.Apply(string(manifest))
}

// toolRecipe applies every object of a file in examples, after replacing pairs of strings in it.
func toolRecipe(s *Sandbox, name string, replacements ...string) []*Applied {
	s.T.Helper()
	var objects []*Applied
	for manifest := range strings.SplitSeq(strings.NewReplacer(replacements...).Replace(RecipeText(s.T, name)), "\n---\n") {
		objects = append(objects, s.Apply(manifest))
	}
	return objects
}
