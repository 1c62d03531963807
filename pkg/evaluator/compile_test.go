package evaluator

import (
	"strings"
	"testing"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

func TestAnUnknownFieldIsNotIgnored(t *testing.T) {
	for spec, want := range map[string]string{
		`targets: [{selector: {apiVersion: v1, kind: Pod, labelSelector: {matchExpression: [{key: a, operator: Exists, as: b}]}}}]`: "labelSelector.matchExpression[0].as:",
		onPods(isReady) + `, fences: []`:                         "spec.fences: is not a field",
		onPods(`{ready: {strictly: true}}`):                      "spec.targets[0].validators[0].ready.strictly:",
		whenOnPods(`field: a, exists: true, within: 1h`):         "validators[0].when[0].within:",
		onPods(isReady) + `, override: {state: Opened, only: a}`: "spec.override.only:",
	} {
		if v := evaluateOn(spec, pods(up)); v.Reason != v1alpha1.ReasonInvalidSpec || !strings.Contains(v.Message, want) {
			t.Errorf("%s: got %s: %s", spec, v.Reason, v.Message)
		}
	}
	if v := evaluateOn(onPods(isReady)+`, override: {state: Closed, only: a}`, pods(up)); v.Reason != v1alpha1.ReasonOverridden || v.Result != truth.False {
		t.Errorf("a closing override does not apply: %s", v.Message)
	}
}

func TestWarnings(t *testing.T) {
	const params = `params: {version: "1", deep: {list: [a]}}, `
	when := func(condition string) string { return params + "when: [{" + condition + "}]" }
	rollsBack := func(value string) string {
		return onOtherGate(`{ready: {}}`) + `, revision: v1, allowRollback: {for: 1h}, updates: [{object: {apiVersion: v1, kind: Pod, name: a}, field: spec.a, value: "{{ ` + value + ` }}"}]`
	}
	for spec, want := range map[string]string{
		rollsBack(".targets.A.object.status.outputs.digest"): "spec.updates[0].value: a rollback makes no calls",
		rollsBack(".gate.spec.revision"):                     "",

		onOtherGate(""):                      "spec.targets[0]: is met as soon as the Gate exists",
		onOtherGate(`{atLeast: {count: 1}}`): "is met as soon as",
		onOtherGate(`{ready: {}}`):           "",
		onOtherGate(`{atMost: {count: 0}}`):  "",
		onOtherGate("") + `, when: [{field: targets.A.object.status.state, equals: Opened}]`: "",

		when(`field: spec.params.verison, notEquals: a`):                    "spec.params.verison: a rule reads it",
		when(`field: "spec.params.deep.list[1].a", notEquals: a`):           "spec.params.deep.list[1]:",
		when(`field: metadata.name, equals: "{{ .spec.params.nope }}"`):     "spec.params.nope:",
		whenOnPods(`field: gate.spec.params.nope, equals: a`):               "spec.params.nope:",
		params + onPods(`{cel: "gate.spec.params.deep.nope == 1"}`):         "spec.params.deep.nope:",
		when(`field: "spec.params.deep.list[0]", equals: a`):                "",
		when(`field: '{{ index .spec.params "nope" }}', equals: a`):         "spec.params.nope:",
		when(`field: '{{ dig "nope" "" .spec.params }}', equals: a`):        "",
		when(`field: spec.params.nope, exists: false`):                      "",
		when(`field: spec.params.nope, default: 0, max: 1`):                 "",
		whenOnPods(`field: spec.params.nope, equals: a`):                    "",
		onPods(`{cel: "!has(gate.spec.params) || gate.spec.params.a > 1"}`): "",

		when(`field: '{{ if hasKey .spec.params "a" }}{{ .spec.params.a }}{{ end }}', equals: a`): "",
	} {
		program := compile(spec)
		if got := strings.Join(program.Warnings(), "\n"); program.Err() != nil || (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q (%v), want %q", spec, got, program.Err(), want)
		}
	}
}

// The hashes are those of the first release, whose CRD filled the status in.
func TestAMatchConditionHasOneHashWithOrWithoutItsStatus(t *testing.T) {
	hashes := func(status string) string {
		p := compile(`targets: [{selector: {apiVersion: v1, kind: Pod}, latch: true, validators: [{matchCondition: {type: Ready` + status + `}}]}]`)
		return p.Hash() + " " + p.targets[0].latch.present
	}
	for status, want := range map[string]string{`, status: "True"`: "c44fe470ce6ced4c 2500faf2d3a77bb6", ``: "c44fe470ce6ced4c 2500faf2d3a77bb6", `, status: null`: "c44fe470ce6ced4c 2500faf2d3a77bb6", `, status: ""`: "4f43b9ae8b0db3b5 b1cd09f517538070"} {
		if got := hashes(status); got != want {
			t.Errorf("%q: got %s, want %s", status, got, want)
		}
	}
}
