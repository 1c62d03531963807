package evaluator

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/truth"
)

const (
	up       = `status: {conditions: [{type: Ready, status: "True"}]}`
	down     = `status: {conditions: [{type: Ready, status: "False"}]}`
	staleUp  = `metadata: {generation: 2}, status: {observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}`
	isReady  = `{matchCondition: {type: Ready}}`
	twoPods  = `targets: [{name: A, selector: {apiVersion: v1, kind: Pod}}, {name: B, selector: {apiVersion: v1, kind: Pod}}]`
	deleting = `metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}, `
)

var (
	forbidden = Selection{Problem: &Problem{Reason: v1alpha1.ReasonForbidden, Message: "no"}}
	loading   = Selection{Problem: &Problem{Hold: Loading, Message: "loading"}}
)

func TestValidators(t *testing.T) {
	for name, c := range map[string]struct {
		validators string
		objects    []string
		want       truth.Value
	}{
		"no validators need one object in any state": {``, []string{down}, truth.True},
		"no validators and no object":                {``, nil, truth.False},
		"all found must be valid":                    {isReady, []string{up, down}, truth.False},
		"all of none is not enough":                  {isReady, nil, truth.False},
		"90 percent of two is two":                   {isReady + `, {atLeast: {percent: 90}}`, []string{up, down}, truth.False},
		"50 percent of two is one":                   {isReady + `, {atLeast: {percent: 50}}`, []string{up, down}, truth.True},
		"a percentage of none is one":                {`{atLeast: {percent: 50}}`, nil, truth.False},
		"the largest atLeast wins":                   {`{atLeast: {count: 3}}, {atLeast: {count: 1}}`, []string{up, up}, truth.False},
		"an atLeast of zero is ignored":              {isReady + `, {atLeast: {count: 0}}`, []string{up, down}, truth.False},
		"atMost zero waits for absence":              {`{atMost: {count: 0}}`, nil, truth.True},
		"atMost counts valid objects":                {isReady + `, {atMost: {count: 1}}`, []string{up, down}, truth.True},
		"atMost is exceeded":                         {`{atMost: {count: 1}}`, []string{up, down}, truth.False},
		"an unknown object could exceed atMost":      {isReady + `, {atMost: {count: 0}}`, []string{staleUp}, truth.Unknown},
		"an unknown object that cannot matter":       {isReady + `, {atLeast: {count: 1}}`, []string{up, staleUp}, truth.True},
		"a false object outweighs an unknown one":    {isReady, []string{down, staleUp}, truth.False},
		"stale is unknown":                           {isReady, []string{staleUp}, truth.Unknown},
		"allowStale":                                 {`{matchCondition: {type: Ready, allowStale: true}}`, []string{staleUp}, truth.True},
		"a condition's own generation comes first": {isReady,
			[]string{`metadata: {generation: 2}, status: {observedGeneration: 1, conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`}, truth.True},
		"an object being deleted is not valid": {isReady, []string{deleting + up}, truth.False},
		"an unquoted status":                   {`{matchCondition: {type: Ready, status: False}}`, []string{down}, truth.True},
		"a pointer matches a number":           {`{jsonPointer: {pointer: /spec/num, value: "3"}}`, []string{`spec: {num: 3}`}, truth.True},
		"a pointer matches a bare boolean":     {`{jsonPointer: {pointer: /spec/a~1b/0, value: true}}`, []string{`spec: {a/b: [true]}`}, truth.True},
		"an absent field is not empty text":    {`{jsonPointer: {pointer: /spec/a/b, value: ""}}`, []string{`spec: {a: null}`}, truth.False},
		"a map is no scalar":                   {`{jsonPointer: {pointer: /spec, value: ""}}`, []string{`spec: {}`}, truth.False},
	} {
		t.Run(name, func(t *testing.T) {
			if v := evaluateOn(onPods(c.validators), pods(c.objects...)); v.Result != c.want || v.Reason == v1alpha1.ReasonInvalidSpec {
				t.Errorf("got %v (%s), want %v", v.Result, v.Message, c.want)
			}
		})
	}
}

func TestOperations(t *testing.T) {
	yes, no := pods(up), pods()
	for _, c := range []struct {
		operation string
		a, b      Selection
		want      truth.Value
	}{
		{`{}`, yes, yes, truth.True},
		{`{}`, yes, forbidden, truth.Unknown},
		{`{}`, no, forbidden, truth.False},
		{`{operator: Or}`, yes, forbidden, truth.True},
		{`{operator: Or}`, no, forbidden, truth.Unknown},
		{`{invert: true}`, yes, forbidden, truth.Unknown},
		{`{invert: true}`, no, forbidden, truth.True},
		{`{invert: true}`, yes, loading, truth.Pending},
		{`{operator: Or, invert: true}`, yes, no, truth.False},
	} {
		if v := evaluateOn(twoPods+", operation: "+c.operation, c.a, c.b); v.Result != c.want || v.Message == "" {
			t.Errorf("%+v: got %d (%s)", c, v.Result, v.Message)
		}
	}
}

func TestAnOpenGateIsMorePatient(t *testing.T) {
	spec := onPods(isReady)
	open := openAfter(evaluateOn(spec, pods(up)))
	edited := open
	edited.SpecHash = "other"
	for name, c := range map[string]struct {
		in     Input
		want   truth.Value
		reason string
	}{
		"it takes a stale condition at face value": {Input{Previous: open, Selections: []Selection{pods(staleUp)}}, truth.True, "ConditionMet"},
		"it keeps a held target's last result":     {Input{Previous: open, Selections: []Selection{loading}}, truth.True, "ConditionMet"},
		"but not for ever":                         {Input{Previous: open, Selections: []Selection{loading}, Stale: true}, truth.Unknown, "Stale"},
		"and not after an edit":                    {Input{Previous: edited, Selections: []Selection{pods(staleUp)}}, truth.Unknown, "WaitingForEvidence"},
	} {
		if v := evaluate(spec, c.in); v.Result != c.want || v.Status.TargetConditions[0].Reason != c.reason {
			t.Errorf("%s: got %d, %+v", name, v.Result, v.Status.TargetConditions)
		}
	}
}

func TestGatesAsTargets(t *testing.T) {
	const spec = `targets: [{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate}, validators: [{matchCondition: {type: Closed}}]}]`
	closed := func(reason string) *object.Object {
		return fixture.Object(`{metadata: {namespace: shop, name: other}, status: {conditions: [
			{type: Opened, status: "False", reason: ` + reason + `}, {type: Closed, status: "True"}]}}`)
	}
	for reason, want := range map[string]truth.Value{
		"GateConditionNotMet": truth.True, "EvaluationError": truth.Unknown, "InvalidSpec": truth.Unknown, "ExternalCallFailed": truth.Unknown,
	} {
		// The gate itself is among the objects, and must not count.
		if v := evaluateOn(spec, Selection{Objects: []*object.Object{gateWith(spec), closed(reason)}}); v.Result != want {
			t.Errorf("%s: got %v (%s)", reason, v.Result, v.Message)
		}
	}
}

func TestAMessageListsTenObjectsInOrder(t *testing.T) {
	selection := pods(slices.Repeat([]string{down}, 12)...)
	slices.Reverse(selection.Objects)
	var want []string
	for _, n := range strings.Fields("0 1 10 11 2 3 4 5 6 7") {
		want = append(want, "[shop/p"+n+"] condition Ready is not True")
	}
	want = append(want, "and 2 more", "12 found, 0 valid, 12 needed")
	if diff := cmp.Diff(want, strings.Split(evaluateOn(onPods(isReady), selection).Status.TargetConditions[0].Message, "\n")); diff != "" {
		t.Error(diff)
	}
}

func TestAPanicIsAnUnknownVerdict(t *testing.T) {
	v := evaluateOn(onPods(isReady), Selection{Objects: []*object.Object{nil}})
	if v.Result != truth.Unknown || !strings.Contains(v.Message, "internal error") {
		t.Errorf("got %+v", v)
	}
}

func TestInvalidSpecsNameTheField(t *testing.T) {
	selector := func(s string) string { return "targets: [{selector: {" + s + "}}]" }
	for spec, want := range map[string]string{
		``:                                      "spec: a gate needs",
		`targets: 3`:                            "targets",
		selector(`apiVersion: ../v1, kind: A`):  "spec.targets[0].selector.apiVersion:",
		selector(`apiVersion: v1, kind: "a/b"`): "spec.targets[0].selector.kind:",
		selector(`apiVersion: v1, kind: A, name: ""`):                                      "spec.targets[0].selector.name:",
		selector(`apiVersion: v1, kind: A, name: a, labelSelector: {matchLabels: {a: b}}`): "exclude each other",
		selector(`apiVersion: v1, kind: A, labelSelector: {matchExpression: [{key: a}]}`):  "selector.labelSelector:",
		twoPods + `, consolidation: {delay: 1w}`:                                           "spec.consolidation.delay:",
		strings.NewReplacer("name: A, ", "", "name: B", "name: Target1").Replace(twoPods):  "spec.targets[1].name: duplicate",
		onPods(`{jsonPointer: {pointer: /a~2, value: b}}`):                                 "validators[0].jsonPointer.pointer:",
		onPods(strings.Repeat(isReady+",", 17)):                                            "the limit is 16",
		"targets: [" + strings.Repeat("{selector: {apiVersion: v1, kind: A}},", 65) + "]":  "the limit is 64",
	} {
		if v := evaluateOn(spec); v.Reason != v1alpha1.ReasonInvalidSpec || !v.Stalled || !strings.Contains(v.Message, want) {
			t.Errorf("%.80s: got %s: %s, want %q", spec, v.Reason, v.Message, want)
		}
	}
}
