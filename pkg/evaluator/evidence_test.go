package evaluator

import (
	"strings"
	"testing"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/truth"
)

// These are the roundabout ways in which a lack of evidence could pass for evidence.

const oneCall = `external: [{name: c, url: "https://example.test"}], `

func answered(spec string, r Response) Verdict {
	return evaluate(spec, Input{Exchanges: []Exchange{{evaluateOn(spec).Effects.Call, r}}})
}

func TestAnOverrideRecordsNoCall(t *testing.T) {
	if v := evaluateOn(oneCall + `outputs: [{name: signed, value: v2}], override: {state: Closed}`); len(v.Status.Outputs) > 0 {
		t.Errorf("got %v", v.Status.Outputs)
	}
}

func TestAnOutputOfATruncatedBodyIsKeptButUnknown(t *testing.T) {
	v := answered(oneCall+`outputs: [{name: frozen, value: '{{ contains "FROZEN" .external.c.body }}'}],
		when: [{field: status.outputs.frozen, equals: false}]`, Response{Status: 200, Body: "...", Truncated: true})
	if v.Result != truth.Unknown || v.Status.Outputs["frozen"] != "false" {
		t.Errorf("got %v with %v", v.Result, v.Status.Outputs)
	}
}

func TestAFailedCallDoesNotHideFailWhen(t *testing.T) {
	v := answered(oneCall+`failWhen: [{field: external.c.status, prefix: 4}]`, Response{Status: 403})
	if !v.Stalled || v.Reason != v1alpha1.ReasonExternalCallFailed {
		t.Errorf("got %+v", v)
	}
}

func TestTheFieldsOfAGateInErrorAreUnknown(t *testing.T) {
	other := fixture.Object(`{metadata: {namespace: shop, name: other}, status: {state: Closed, conditions: [{type: Opened, reason: EvaluationError}]}}`)
	for _, validators := range []string{"", "{atMost: {count: 1}}"} {
		v := evaluateOn(`targets: [{name: F, selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: other}, validators: [`+validators+`]}],
			when: [{field: targets.F.object.status.state, equals: Closed}]`, Selection{Objects: []*object.Object{other}})
		if v.Result != truth.Unknown {
			t.Errorf("with [%s]: got %v", validators, v.Result)
		}
	}
}

func TestAnOnDeleteStatefulSetNeedsItsPods(t *testing.T) {
	for ready, want := range map[string]truth.Value{"0": truth.False, "3": truth.True} {
		v := evaluateOn(`targets: [{selector: {apiVersion: apps/v1, kind: StatefulSet}, validators: [{ready: {}}]}]`,
			pods(`apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 3, updateStrategy: {type: OnDelete}}, status: {readyReplicas: `+ready+`}`))
		if v.Result != want {
			t.Errorf("%s ready: got %v", ready, v.Result)
		}
	}
}

func TestACELErrorShowsNoToken(t *testing.T) {
	v := evaluateOn(onPods(`{cel: "object.status[gate.spec.external[0].token] == 1"}`)+`, external: [{name: c, url: "https://example.test", token: canary}]`, pods(up))
	if v.Result != truth.Unknown || strings.Contains(v.Message+v.Status.TargetConditions[0].Message, "canary") {
		t.Errorf("got %+v", v)
	}
}

func TestOneStaleTargetLeavesAnotherItsFullHold(t *testing.T) {
	spec := twoPods + ", operation: {operator: Or}"
	first := evaluate(spec, Input{Selections: []Selection{pods(up), loading}, Stale: true})
	second := evaluate(spec, Input{Selections: []Selection{loading, loading}, Previous: openAfter(first)})
	if first.Hold != NotHeld || second.Result != truth.True || second.Status.TargetConditions[1].Reason != v1alpha1.ReasonStale {
		t.Errorf("got %+v, then %+v", first, second)
	}
}
