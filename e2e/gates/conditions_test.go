package gates

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	. "gate.sh/controller/e2e/harness"
)

func TestGateWithOnlyConditions(t *testing.T) {
	s := Shared(t)
	g := s.Gate("g", `when: [{field: metadata.labels.stage, equals: live}]`)
	g.WaitNotMet()

	// Labels do not move the generation, and still wake the gate.
	g.Patch(`metadata: {labels: {stage: draft}}`)
	got := g.WaitFor("the label's value in the message", func(s Status) bool { return strings.Contains(s.Message(), "draft") })
	AssertContains(t, got.Message(), "when[0]", "metadata.labels.stage", "live")

	g.Patch(`metadata: {labels: {stage: live}}`)
	g.WaitOpened()
}

func TestBareScalarsAreValues(t *testing.T) {
	s := Shared(t)
	const spec = `
		params: {replicas: 3, enabled: true, ratio: 1.5, big: 9007199254740993}
		when:
		  - {field: spec.params.replicas, equals: 3}
		  - {field: spec.params.enabled, operator: equals, value: true}
		  - {field: spec.params.ratio, min: 1.5}
		  - {field: spec.params.big, greaterThan: 9007199254740992, valueType: int}
		  - {field: metadata.labels.absent, default: 3, equals: "3"}`
	for _, g := range []Gate{s.Gate("g", spec), s.ClusterGate("g", spec)} {
		g.WaitOpened()
		g.Patch(`spec: {params: {ratio: 1.25}}`)
		AssertContains(t, g.WaitNotMet().Message(), "when[2]", "1.5", "1.25")
	}
}

func TestSchemaRefusesBadConditionsByField(t *testing.T) {
	s := Shared(t)
	for _, tc := range []struct{ name, spec, field string }{
		{"a list for a value", `when: [{field: metadata.name, equals: [a]}]`, "spec.when[0].equals"},
		{"an empty list for a value", `when: [{field: metadata.name, equals: []}]`, "spec.when[0].equals"},
		{"a map for a value", `when: [{field: metadata.name, operator: equals, value: {a: b}}]`, "spec.when[0].value"},
		{"an empty map for a value", `when: [{field: metadata.name, equals: {}}]`, "spec.when[0].equals"},
		{"a map for a validator's value", On(AllLamps, `{when: [{field: data.state, equals: {a: b}}]}`), "validators[0].when[0].equals"},
		{"a condition of two kinds", `when: [{field: metadata.name, equals: a, cron: "@daily"}]`, "spec.when[0]"},
		{"a condition of no kind", `or: [{negate: true}]`, "spec.or[0]"},
		{"an unknown operator", `when: [{field: metadata.name, operator: resembles, value: a}]`, "spec.when[0].operator"},
		{"an override with a third state", OnLamp("a") + `override: {state: Ajar, reason: why not}`, "spec.override.state"},
	} {
		for _, kind := range []string{"Gate", "ClusterGate"} {
			_, err := s.TryApply(s.GateManifest(kind, s.NS, tc.spec))
			if !apierrors.IsInvalid(err) || !strings.Contains(err.Error(), tc.field) {
				t.Errorf("%s with %s: got %v, want a refusal that names %s", kind, tc.name, err, tc.field)
			}
		}
	}
}

func TestBadRulesAreInvalidSpecsThatNameTheField(t *testing.T) {
	s := Shared(t)
	for name, tc := range map[string]struct{ spec, field, cause string }{
		"regex":        {badRegex, "spec.when[0].regex", "missing closing )"},
		"nested-regex": {On(AllLamps, `{or: [{field: data.state, regex: "["}]}`), "spec.targets[0].validators[0].or[0].regex", "missing closing ]"},
		"cron":         {`when: [{cron: "0 0 30 2 *"}]`, "spec.when[0].cron", "never"},
		"zone":         {`when: [{dayOfWeek: {weekday: true}, timeZone: Mars/Olympus}]`, "spec.when[0].timeZone", "Mars/Olympus"},
		"template":     {`when: [{field: metadata.name, equals: "{{ now }}"}]`, "spec.when[0].equals", "now"},
		"expression":   {On(AllLamps, `{cel: "thing.ready"}`), "spec.targets[0].validators[0].cel", "thing"},
		"path":         {`when: [{field: spec.version, equals: a}]`, "spec.when[0].field", "spec.params"},
	} {
		got := s.Gate(name, tc.spec).WaitReason(InvalidSpec)
		AssertContains(t, got.Message(), tc.field, tc.cause)
		AssertStalled(t, got, true)
	}
}

func TestValidatorsReadTheObjectAndTheGate(t *testing.T) {
	s := Shared(t)
	a := s.Lamp("a", Dark)
	const params = `params: {want: lit}`
	gates := []Gate{
		s.Gate("when", On(AllLamps, `{when: [{field: data.state, equals: "{{ .gate.spec.params.want }}"}]}`)+params),
		s.Gate("cel", On(AllLamps, `{cel: "object.data.state == gate.spec.params.want"}`)+params),
	}
	for _, g := range gates {
		g.WaitNotMet()
	}
	a.Set(Lit)
	for _, g := range gates {
		g.WaitOpened()
	}
	s.Gate("error", On(AllLamps, `{cel: "object.data.absent == 'x'"}`)+`operation: {invert: true}`).WaitReason(Waiting)
}

func TestCostlyExpressionDoesNotStopAnotherGate(t *testing.T) {
	s := Isolated(t, Heavy)
	s.Start(s.Proxy(), "--workers=1")
	s.CreateMany(300, s.Parse(`{apiVersion: v1, kind: ConfigMap, metadata: {name: load, labels: {app: load}}}`))
	a := s.Lamp("a", Dark)
	other := s.Gate("other", OnLamp("a"))
	other.WaitNotMet()

	// Left to run, this is 40^5 steps for each object.
	expression := "true"
	for _, variable := range "abcde" {
		expression = fmt.Sprintf("gate.spec.params.list.all(%c, %s && %c >= 0)", variable, expression, variable)
	}
	costly := s.Gate("costly", On(`{apiVersion: v1, kind: ConfigMap, labelSelector: {matchLabels: {app: load}}}`, fmt.Sprintf(`{cel: %q}`, expression))+
		`params: {list: [`+strings.Repeat("1, ", 39)+`1]}`)
	a.Set(Lit)

	// The only worker has to get through both.
	costly.WaitTarget("Target1", Unknown)
	other.WaitOpened()
	costly.AssertStates(Closed)
}
