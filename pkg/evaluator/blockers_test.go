package evaluator

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

// blockersOf gives each as "<path> <reason> [<kind> <object>] [until <time>]".
func blockersOf(v Verdict) (all []string) {
	for _, b := range v.Status.Blockers {
		text := b.Path + " " + string(b.Reason)
		if b.Object != nil {
			text += " " + strings.TrimSpace(b.Object.Kind+" "+strings.Trim(b.Object.Namespace+"/"+b.Object.Name, "/"))
		}
		if b.Until != nil {
			text += " until " + b.Until.Format(time.RFC3339)
		}
		all = append(all, text)
	}
	return all
}

func TestBlockersSayWhatBlocksAndWhetherItIsAnError(t *testing.T) {
	const (
		notMet, waiting, broken = v1alpha1.ReasonGateConditionNotMet, v1alpha1.ReasonWaitingForEvidence, v1alpha1.ReasonEvaluationError
		named                   = `targets: [{name: T, selector: {apiVersion: v1, kind: Pod, name: p0}}], `
		onGate                  = `targets: [{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: a}, validators: [{ready: {}}]}], `
		replicas                = `{cel: "object.status.replicas > 0"}`
	)
	problem := func(p Problem) Selection { return Selection{Problem: &p} }
	gate := func(reason string) Selection {
		return Selection{Objects: []*object.Object{fixture.Object(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {namespace: shop, name: a, generation: 1},
			status: {state: Closed, observedGeneration: 1, conditions: [{type: Opened, status: "False", reason: ` + reason + `}]}}`)}}
	}
	anonymous := pods(down)
	anonymous.Anonymous, anonymous.Namespace = true, "bank"
	for name, c := range map[string]struct {
		spec      string
		selection Selection
		reason    string
		blockers  string
	}{
		"an open gate has none":      {named, pods(up), v1alpha1.ReasonGateConditionMet, ""},
		"a missing object is named":  {named, Selection{Namespace: "shop"}, notMet, "spec.targets[0] Missing Pod shop/p0"},
		"the first of many is named": {onPods(isReady), pods(up, down, down), notMet, "spec.targets[0] NotReady Pod shop/p1"},
		"but not without a grant":    {onPods(isReady), anonymous, notMet, "spec.targets[0] NotReady Pod bank"},
		"too few":                    {onPods(`{atLeast: {count: 2}}`), pods(up), notMet, "spec.targets[0] TooFew Pod"},
		"too many":                   {onPods(`{atMost: {count: 0}}`), pods(up), notMet, "spec.targets[0] TooMany Pod shop/p0"},
		"an inverted target":         {named + `operation: {invert: true}`, pods(up), notMet, "spec.targets[0] Inverted Pod p0"},
		"a window has its own end": {named + `when: [{time: {before: "13:00"}}, {dayOfWeek: {weekend: true}}]`, pods(up), notMet,
			"spec.when[1] Window until 2026-06-06T00:00:00Z"},
		"so has an age": {named + `params: {at: "2026-06-05T11:30:00Z"}, when: [{field: spec.params.at, olderThan: 1h}]`, pods(up), notMet,
			"spec.when[0] Condition until 2026-06-05T12:30:00Z"},
		"an override hides the rules": {named + `override: {state: Closed, until: "2026-06-06T00:00:00Z"}`, pods(), v1alpha1.ReasonOverridden,
			"spec.override Override until 2026-06-06T00:00:00Z"},
		"a failure comes first": {named + `failWhen: [{field: metadata.name, exists: true}]`, pods(), v1alpha1.ReasonFailed,
			"spec.failWhen[0] Failed; spec.targets[0] Missing Pod p0"},
		"an invalid spec": {`when: [{field: metadata.name, regex: "("}]`, pods(), v1alpha1.ReasonInvalidSpec, "spec InvalidSpec"},
		"a missing class": {`className: c`, pods(), v1alpha1.ReasonClassNotFound, "spec.className ClassNotFound GateClass c"},

		"a field that CEL reads has yet to come": {onPods(replicas), pods(`status: {}`), waiting, "spec.targets[0] Waiting Pod shop/p0"},
		"or an element of a list":                {onPods(`{cel: "object.status.a[0] > 0"}`), pods(`status: {a: []}`), waiting, "spec.targets[0] Waiting Pod shop/p0"},
		"or a number to compare":                 {onPods(`{when: [{field: status.a, min: 1}]}`), pods(`status: {}`), waiting, "spec.targets[0] Waiting Pod shop/p0"},
		"or a key that a template reads":         {named + `when: [{field: "{{ .targets.T.object.status.a }}", equals: a}]`, pods(up), waiting, "spec.when[0] Waiting"},
		"or a fresh status": {onPods(isReady), pods(`metadata: {generation: 2}, status: {observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}`), waiting,
			"spec.targets[0] Waiting Pod shop/p0"},
		"or a first list":                     {named, problem(Problem{Hold: Loading}), waiting, "spec.targets[0] Waiting Pod p0"},
		"an output passes the waiting on":     {named + `outputs: [{name: o, value: "{{ .targets.T.object.a }}"}], when: [{field: status.outputs.o, equals: a}]`, pods(up), waiting, "spec.when[0] Waiting"},
		"so does a gate, also under invert":   {onGate + `operation: {invert: true}`, gate(waiting), waiting, "spec.targets[0] Waiting Gate shop/a"},
		"a gate passes an error on":           {onGate, gate(broken), broken, "spec.targets[0] Error Gate shop/a"},
		"a value of the wrong type":           {onPods(replicas), pods(`status: {replicas: a}`), broken, "spec.targets[0] Error Pod shop/p0"},
		"an error among objects that wait":    {onPods(replicas), pods(`status: {}`, `status: {replicas: a}`), broken, "spec.targets[0] Error Pod shop/p1"},
		"an error among conditions that wait": {onPods(`{when: [{field: status.a, min: 1}, {field: status.b, min: 1}]}`), pods(`status: {b: x}`), broken, "spec.targets[0] Error Pod shop/p0"},
		"a parameter that is not set":         {named + `when: [{field: spec.params.a, min: 1}]`, pods(up), broken, "spec.when[0] Error"},
		"also in a template":                  {onPods(`{when: [{field: status.a, min: "{{ .gate.spec.params.a }}"}]}`), pods(up), broken, "spec.targets[0] Error Pod shop/p0"},
		"beside other values":                 {named + `when: [{field: "{{ .metadata.name }}{{ .spec.params.a }}", equals: a}]`, pods(up), broken, "spec.when[0] Error"},
		"or in CEL":                           {onPods(`{cel: "object.kind == gate.spec.params.a"}`), pods(up), broken, "spec.targets[0] Error Pod shop/p0"},
		"an error comes before what waits":    {named + `params: {a: x}, when: [{field: targets.T.object.a, min: 1}, {field: spec.params.a, min: 1}]`, pods(up), broken, "spec.when[1] Error; spec.when[0] Waiting"},
		"a misspelt kind":                     {named, problem(Problem{Reason: v1alpha1.ReasonKindNotFound}), broken, "spec.targets[0] KindNotFound Pod p0"},
		"a missing grant":                     {named, problem(Problem{Reason: v1alpha1.ReasonForbidden}), broken, "spec.targets[0] Forbidden Pod p0"},
		"an API server that is away":          {named, problem(Problem{Hold: Failing}), broken, "spec.targets[0] Unreachable Pod p0"},
	} {
		t.Run(name, func(t *testing.T) {
			v := evaluateOn(c.spec, c.selection)
			fixture.Equal(t, "reason", v.Reason, c.reason)
			fixture.Equal(t, "blockers", strings.Join(blockersOf(v), "; "), c.blockers)
		})
	}
}

func TestTheBlockersThatAMessageLeavesOutQuoteNoValue(t *testing.T) {
	var conditions []string
	for i := range 9 {
		conditions = append(conditions, fmt.Sprintf("{field: spec.params.a, equals: %d}", i))
	}
	v := evaluateOn("params: {a: x}, when: [" + strings.Join(conditions, ", ") + "]")
	fixture.Equal(t, "blockers", len(v.Status.Blockers), 9)
	fixture.Equal(t, "the fifth", v.Status.Blockers[4].Message, `expected spec.params.a equals "4", found "x"`)
	fixture.Equal(t, "the sixth", v.Status.Blockers[5].Message, `expected spec.params.a equals "5"`)
	if !strings.HasSuffix(v.Message, `found "x"; and 4 more`) {
		t.Errorf("the message is %s", v.Message)
	}
}
