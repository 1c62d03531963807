package plugin

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	. "gate.sh/controller/e2e/harness"
)

// inspect runs a command of the plugin, checks its exit code and output, and returns the latter.
func inspect(s *Sandbox, command string, wantCode int, parts ...string) string {
	s.T.Helper()
	out, err := s.TryKubectl(append([]string{"gate"}, strings.Fields(s.Expand(command))...)...)
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		Must(s.T, err)
	}
	AssertEqual(s.T, "exit code of "+command+" after\n"+out, code, wantCode)
	for _, part := range parts {
		AssertContains(s.T, out, s.Expand(part))
	}
	return out
}

// dependsOn is a target that is met while the gates that it selects are open.
func dependsOn(kind, selector string) string {
	return fmt.Sprintf(`{selector: {apiVersion: gate.sh/v1alpha1, kind: %s, %s}, validators: [{matchCondition: {type: Opened}}]}`, kind, selector)
}

func TestExplainAndGraphFollowDependencies(t *testing.T) {
	s := Shared(t)
	s.Lamp("a", Dark)
	db := s.Gate("db", OnLamp("a"))
	db.Patch(`metadata: {labels: {tier: data}}`)
	db.WaitNotMet()
	s.Gate("api", Targets(dependsOn("Gate", "name: db"), dependsOn("Gate", "name: release"))).WaitTarget("Target1", "ConditionNotMet")
	s.Gate("release", Targets(
		dependsOn("Gate", "name: api"),
		dependsOn("Gate", "labelSelector: {matchLabels: {tier: data}}"),
		dependsOn("Gate", "name: absent"),
	)).WaitTarget("Target2", "ConditionNotMet")

	inspect(s, "explain release", 0, "Gate $NS/release: Closed", "└─ Gate $NS/api: Closed", "target Target1: False", Dark,
		"[cycle: this gate waits for itself]", "Gate $NS/db: Closed (GateConditionNotMet) [shown above]", "Gate $NS/absent [not found]",
		`Gate "absent" not found`)
	for _, format := range []string{"json", "yaml"} {
		var tree struct {
			Targets []struct{ Gates []struct{ Gate, Mark string } }
		}
		Must(t, yaml.Unmarshal([]byte(inspect(s, "explain gate/release -o "+format, 0)), &tree))
		AssertEqual(t, format, fmt.Sprint(tree.Targets), s.Expand("[{[{Gate $NS/api }]} {[{Gate $NS/db Repeated}]} {[{Gate $NS/absent Missing}]}]"))
	}

	whole := inspect(s, "graph", 0, `n0["Gate $NS/absent<br>Missing"]`, `n2["Gate $NS/db<br>Closed"]`,
		"  n1 --> n2\n  n1 --> n3\n  n3 --> n0\n  n3 --> n1\n  n3 --> n2\n")
	AssertEqual(t, "the graph from one gate", inspect(s, "graph release", 0), whole)
	AssertEqual(t, "nodes with -l", strings.Count(inspect(s, "graph -l tier=data", 0), "<br>"), 1)
	inspect(s, "graph -o dot", 0, "digraph gates {", "n3 -> n1;")
}

func TestExplainShowsWhatIsNotATarget(t *testing.T) {
	s := Shared(t)
	s.Lamp("a", Lit)
	s.Gate("open", OnLamp("a")).WaitOpened()
	s.Gate("slow", OnLamp("a")+"consolidation: {count: 3, delay: 1h}").WaitReason("NotEnoughConsecutiveValidEvaluations")
	s.Gate("window", `when: [{dateRange: {from: "2999-01-01T00:00:00Z"}}]`).WaitNotMet()
	s.Gate("inverted", Targets(dependsOn("Gate", "name: open"))+"operation: {invert: true}").WaitTarget("Target1", "ConditionMet")
	s.Gate("invalid", On(`{apiVersion: v1, kind: ConfigMap, name: a}`, `{cel: "1 +"}`)).WaitReason("InvalidSpec")
	s.Gate("forced", OnLamp("a")+`override: {state: Closed, reason: "drill\e[2J"}`).
		WaitFor("an override", func(st Status) bool { return st.Reason() == "Overridden" })

	AssertEqual(t, "an open gate", inspect(s, "explain open", 0), s.Expand("Gate $NS/open: Opened (GateConditionMet)\n"))
	inspect(s, "explain slow", 0, "Consolidating: 1 of 3")
	inspect(s, "explain window", 0, "Blocked by: ", "Next window change: 2999-01-01T00:00:00Z")
	inspect(s, "explain inverted", 0, "the operation is inverted", "└─ Gate $NS/open: Opened")
	inspect(s, "explain invalid", 0, "Stalled: ", "Blocked by: spec.targets[0]")
	out := inspect(s, "explain forced", 0, "Override: Closed by hand: drill")
	AssertEqual(t, "an escape in the output", strings.Contains(out, "\x1b"), false)
	inspect(s, "graph open invalid", 0, "invalid<br>Stalled", "open<br>Opened")
}

func TestExplainAndGraphWithFewRightsAndNoController(t *testing.T) {
	s := Isolated(t)
	s.ClusterGate("freeze", `when: [{dayOfWeek: {weekday: true}}]`)
	g := s.Gate("g", Targets(dependsOn("ClusterGate", "name: "+s.NS+"-freeze"), dependsOn("Gate", "labelSelector: {matchLabels: {a: b}}")))
	inspect(s, "explain g", 0, "No verdict yet", "└─ ClusterGate $NS-freeze\n", "Gates in $NS with a=b [not found]")
	inspect(s, "explain clustergate/$NS-freeze", 0, "ClusterGate $NS-freeze")
	inspect(s, "graph -A", 0, "ClusterGate $NS-freeze<br>Pending", "Gate $NS/g<br>Pending")

	g.PatchStatus(`{state: Opened, observedGeneration: 1, consecutiveValidEvaluations: 1, heldSince: "2026-01-02T03:04:05Z"}`)
	g.Patch(`spec: {evaluationPeriod: 2h}`)
	inspect(s, "explain g", 0, "this verdict is for generation 1, and the gate is at 2", "Held since 2026-01-02T03:04:05Z")

	inspect(s, "explain g --as=$NS", 2, "forbidden")
	s.RunKubectl("create", "role", "reader", "--verb=get", "--resource=gates.gate.sh")
	s.RunKubectl("create", "rolebinding", "reader", "--role=reader", "--user="+s.NS)
	Eventually(t, func() error {
		_, err := s.TryKubectl("get", "gates.gate.sh", "g", "--as="+s.NS)
		return err
	})
	inspect(s, "explain g --as=$NS", 0, "ClusterGate $NS-freeze [forbidden", "Gates in $NS with a=b [forbidden")
	inspect(s, "graph g --as=$NS", 0, "ClusterGate $NS-freeze<br>Unreadable", "Gate $NS/g<br>Pending")
	inspect(s, "graph --as=$NS", 2, "forbidden")
}

func TestExplainAndGraphRefuseBadCommandLines(t *testing.T) {
	s := Isolated(t)
	for command, want := range map[string]string{
		"explain":           "takes one gate",
		"explain absent":    "not found",
		"explain g -o wide": "json or yaml",
		"graph absent":      "not found",
		"graph -o png":      "mermaid or dot",
		"graph g -A":        "not both",
		"graph -l a=(":      "--selector",
	} {
		inspect(s, command, 2, want)
	}
	inspect(s, "graph", 0, "no gates found", "flowchart LR")
}
