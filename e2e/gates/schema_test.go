package gates

import (
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	. "gate.sh/controller/e2e/harness"
)

func TestSchemaRefusesBadSpecsByField(t *testing.T) {
	s := Shared(t)
	const named = `{name: Same, selector: {apiVersion: v1, kind: Pod}}`
	for _, tc := range []struct{ name, spec, field string }{
		{"nothing to wait for", `targets: []`, "spec"},
		{"no selector", `targets: [{name: A}]`, "spec.targets[0].selector"},
		{"no kind", On(`{apiVersion: v1}`), "selector.kind"},
		{"no apiVersion", On(`{kind: Pod}`), "selector.apiVersion"},
		{"a path for an apiVersion", On(`{apiVersion: ../../v1, kind: Pod}`), "selector.apiVersion"},
		{"an empty name", On(`{apiVersion: v1, kind: Pod, name: ""}`), "selector.name"},
		{"a name and labels", On(`{apiVersion: v1, kind: Pod, name: a, labelSelector: {matchLabels: {a: b}}}`), "labelSelector"},
		{"a target name that is no condition type", `targets: [{name: "a b", selector: {apiVersion: v1, kind: Pod}}]`, "spec.targets[0].name"},
		{"a condition with no type", On(AllLamps, `{matchCondition: {status: "True"}}`), "matchCondition.type"},
		{"over 100 percent", On(AllLamps, `{atLeast: {percent: 101}}`), "atLeast.percent"},
		{"a negative cap", On(AllLamps, `{atMost: {count: -1}}`), "atMost.count"},
		{"an unknown operator", OnLamp("a") + `operation: {operator: Xor}`, "spec.operation.operator"},
		{"a period in weeks", OnLamp("a") + `evaluationPeriod: 1w`, "spec.evaluationPeriod"},
		{"a delay that is no duration", OnLamp("a") + `consolidation: {delay: soon}`, "spec.consolidation.delay"},
		{"65 targets", Targets(slices.Repeat([]string{LampTarget("a")}, 65)...), "spec.targets"},
		{"17 validators", On(AllLamps, slices.Repeat([]string{IsLit}, 17)...), "spec.targets[0].validators"},
	} {
		for _, kind := range []string{"Gate", "ClusterGate"} {
			_, err := s.TryApply(s.GateManifest(kind, s.NS, tc.spec))
			if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), tc.field) {
				t.Errorf("%s with %s: got %v, want a refusal that names %s", kind, tc.name, err, tc.field)
			}
		}
	}

	// Names must be unique with defaults included, which the schema may leave to the controller.
	for name, spec := range map[string]string{
		"twice":   Targets(named, named),
		"default": Targets(`{name: Target2, selector: {apiVersion: v1, kind: Pod}}`, LampTarget("a")),
	} {
		if o, err := s.TryApply(s.GateManifest("Gate", name, spec)); !apierrors.IsInvalid(err) {
			Must(t, err)
			AssertContains(t, Gate{Applied: o}.WaitReason(InvalidSpec).Message(), "targets[1]")
		}
	}
}

func TestSchemaFillsInDefaults(t *testing.T) {
	s := Isolated(t) // with no controller, the status stays as the API server made it
	g := s.Apply(`
		apiVersion: gate.sh/v1alpha1
		kind: Gate
		metadata: {name: g}
		spec:
		  targets: [{selector: {apiVersion: v1, kind: Pod}}]
		  operation: {}
		  consolidation: {}`)
	// A write to the gate itself cannot reach its status.
	g.Patch(`status: {state: Opened}`)
	for path, want := range map[string]any{
		"spec.operation.operator":   "And",
		"spec.consolidation.count":  int64(1),
		"spec.consolidation.delay":  "10s",
		"status.observedGeneration": int64(-1),
	} {
		got, _, err := unstructured.NestedFieldNoCopy(g.Object, strings.Split(path, ".")...)
		Must(t, err)
		AssertEqual(t, path, got, want)
	}
	if state, _, _ := unstructured.NestedString(g.Object, "status", "state"); state == Opened {
		t.Error("status is not a subresource")
	}
}

func TestKubectlShowsGates(t *testing.T) {
	s := Shared(t)
	s.Lamp("a", Lit)
	s.Gate("go", OnLamp("a"))
	stop := s.Gate("stop", OnLamp("missing")).WaitNotMet()
	s.RunKubectl("wait", "gate/go", "--for=condition=Opened", "--timeout="+Patience.String())

	rows := strings.Split(s.RunKubectl("get", "gates"), "\n")
	AssertEqual(t, "columns", strings.Fields(rows[0]), []string{"NAME", "STATE", "REASON", "REVISION", "AGE"})
	AssertEqual(t, "first row", strings.Fields(rows[1])[:3], []string{"go", Opened, Met})
	AssertEqual(t, "second row", strings.Fields(rows[2])[:3], []string{"stop", Closed, NotMet})

	firstLine, _, _ := strings.Cut(stop.Message(), "\n")
	AssertContains(t, s.RunKubectl("get", "gates", "-o", "wide"), "MESSAGE", firstLine)
	AssertEqual(t, "closed gates", s.RunKubectl("get", "gates", "--field-selector=status.state=Closed", "-o", "name"), "gate.gate.sh/stop\n")
}

func TestKubectlExplainsFields(t *testing.T) {
	s := Shared(t)
	for path, field := range map[string]string{
		"gate.spec":                         "evaluationPeriod",
		"gate.spec.targets.validators":      "jsonPointer",
		"clustergate.spec.targets.selector": "labelSelector",
		"gate.status":                       "targetConditions",
		"gate.status.passedRevisions":       "rulesChanged (boolean): ",
		"gate.status.history":               "request.automatic (boolean): ",
		"clustergate.status.conditions":     "reason (string): ",
	} {
		var out string
		// The API server publishes a schema a moment after it serves the kind.
		Eventually(t, func() (err error) {
			out, err = s.TryKubectl("explain", path)
			return err
		})
		AssertContains(t, out, field)
		if strings.Contains(out, "<no description>") {
			t.Errorf("a field of %s has no description:\n%s", path, out)
		}
	}
}
