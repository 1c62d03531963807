package evaluator

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const approvedByAnyone = `when: [{approval: {}}], revision: v1, `

func TestGuardsChangeNoHashAndNoSubject(t *testing.T) {
	class := Compiler{}.CompileClass(fixture.JSON(`{metadata: {name: c}, spec: {rules: {when: [{approval: {}}]}}}`))
	for _, spec := range []string{approvedByAnyone, "className: c, "} {
		without, with := compile(spec).WithClass(class, nil), compile(spec+`guards: [{kind: Deployment, repository: api}]`).WithClass(class, nil)
		if with.Err() != nil || with.Hash() != without.Hash() || with.subject != without.subject || with.subject.present == "" || !with.HasGuards() {
			t.Errorf("%s: with guards it has the hash %s and the subject %s (%v), and without %s and %s", spec, with.Hash(), with.subject, with.Err(), without.Hash(), without.subject)
		}
	}
}

func TestAGuardOnImagesWantsARevision(t *testing.T) {
	for spec, want := range map[string]int{
		`guards: [{kind: CronJob}, {kind: Deployment, repository: api}]`: 1,
		`guards: [{kind: Deployment, repository: api}], revision: v1`:    0,
		`guards: [{kind: Deployment}]`:                                   0,
	} {
		fixture.Equal(t, "warnings for "+spec, len(compile(onPods(isReady)+", "+spec).Warnings()), want)
	}
}

func TestEnforced(t *testing.T) {
	const labelled = `namespace: shop, labels: {gate.sh/guarding: "true"}`
	missing, held := Policy{Missing: "it is gone"}, Policy{Problem: &Problem{Hold: Failing, Message: "no answer"}}
	before := v1alpha1.GateStatus{Conditions: []metav1.Condition{{Type: "Enforced", Status: "True", Reason: "PolicyInForce", Message: "as before"}}}
	for name, c := range map[string]struct {
		metadata string
		locked   bool
		in       Input
		want     string
	}{
		"guards":                 {labelled, false, Input{}, "True PolicyInForce a policy enforces the guards"},
		"and the lock":           {labelled, true, Input{}, "True PolicyInForce a policy enforces the lock and the guards"},
		"one of them is missing": {labelled, true, Input{Locks: missing}, "False PolicyMissing the lock stops nobody: it is gone"},
		"the gate's label":       {"namespace: shop", false, Input{}, "False LabelMissing the guards stop nobody: the gate lacks"},
		"the namespace's":        {labelled, false, Input{Guards: Guards{OptedOut: true}}, "False LabelMissing the guards stop nobody: namespace shop lacks"},
		"any namespace's":        {`labels: {gate.sh/guarding: "true"}`, false, Input{Guards: Guards{OptedOut: true}}, "False LabelMissing the guards stop nobody: no namespace has"},
		"all causes are given":   {labelled, false, Input{Guards: Guards{missing, true}}, "False PolicyMissing the guards stop nobody: it is gone; the guards stop nobody: namespace"},
		"out of sight":           {labelled, false, Input{Guards: Guards{Policy: held}}, "Unknown EvaluationError no answer"},
		"a hold changes nothing": {labelled, false, Input{Guards: Guards{Policy: held}, Previous: before}, "True PolicyInForce as before"},
	} {
		program := compile(approvedByAnyone + `guards: [{kind: Deployment}]`)
		if c.locked {
			program = program.Locked()
		}
		c.in.Gate = fixture.Object("{metadata: {name: g, " + c.metadata + "}}")
		enforced := program.Evaluate(c.in).Status.Conditions[0]
		if got := fmt.Sprint(enforced.Status, " ", enforced.Reason, " ", enforced.Message); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
