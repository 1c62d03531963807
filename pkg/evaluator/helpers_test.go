package evaluator

import (
	"fmt"
	"strings"
	"time"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

var noon = time.Date(2026, 6, 5, 12, 0, 0, 0, time.UTC)

// pods makes Pods p0, p1, ... from the YAML of their other fields.
func pods(bodies ...string) Selection {
	var s Selection
	for i, body := range bodies {
		if !strings.Contains(body, "metadata:") {
			body = "metadata: {}, " + body
		}
		if !strings.Contains(body, "kind:") {
			body = "apiVersion: v1, kind: Pod, " + body
		}
		body = strings.Replace(body, "metadata: {", fmt.Sprintf("metadata: {namespace: shop, name: p%d, ", i), 1)
		s.Objects = append(s.Objects, fixture.Object("{"+body+"}"))
	}
	return s
}

// onPods is a spec with one target, on all Pods.
func onPods(validators string) string {
	return "targets: [{selector: {apiVersion: v1, kind: Pod}, validators: [" + validators + "]}]"
}

func gateWith(spec string) *object.Object {
	return fixture.Object("{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {namespace: shop, name: release}, spec: {" + spec + "}}")
}

func compile(spec string) *Program { return Compile(fixture.JSON("{" + spec + "}")) }

func evaluate(spec string, in Input) Verdict {
	if in.Gate == nil {
		in.Gate = gateWith(spec)
	}
	if in.Now.IsZero() {
		in.Now = noon
	}
	v := compile(spec).Evaluate(in)
	v.Apply()
	return v
}

func evaluateOn(spec string, selections ...Selection) Verdict {
	return evaluate(spec, Input{Selections: selections})
}

// openAfter is the status of a gate that is open after a verdict.
func openAfter(v Verdict) v1alpha1.GateStatus {
	return v1alpha1.GateStatus{State: v1alpha1.Opened, SpecHash: v.Status.SpecHash, TargetConditions: v.Status.TargetConditions}
}
