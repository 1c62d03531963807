package evaluator

import (
	"fmt"
	"strings"
	"testing"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/truth"
)

func TestRemains(t *testing.T) {
	const (
		running = `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`
		evicted = `status: {phase: Failed, reason: Evicted}`
		done    = `status: {phase: Succeeded}`
		ready   = `{ready: {}}`
	)
	of := func(kind string, minute int, status string) string {
		return fmt.Sprintf(`metadata: {creationTimestamp: "2026-06-05T11:%02d:00Z", ownerReferences: [{kind: %s, name: web-1, uid: u, controller: true}]}, %s`, minute, kind, status)
	}
	set := func(status string) string { return of("ReplicaSet", 0, status) }
	other := func(name, pod string) string { return strings.Replace(pod, "web-1, uid: u", name+", uid: v", 1) }
	indexed := func(index, pod string) string {
		return strings.Replace(pod, "metadata: {", `metadata: {annotations: {batch.kubernetes.io/job-completion-index: "`+index+`"}, `, 1)
	}
	for name, c := range map[string]struct {
		validators string
		objects    []string
		want       string
		failed     bool
	}{
		"an evicted Pod is left out":                        {ready, []string{set(running), set(evicted)}, "true", false},
		"also by the Ready condition":                       {isReady, []string{set(running), set(evicted)}, "true", false},
		"and of a percentage":                               {ready + `, {atLeast: {percent: 100}}`, []string{set(running), set(evicted)}, "true", false},
		"so is one that was shut down":                      {ready, []string{set(running), set(`status: {phase: Failed, reason: Terminated}`)}, "true", false},
		"or marked as disrupted":                            {ready, []string{set(running), set(`status: {phase: Failed, conditions: [{type: DisruptionTarget, status: "True"}]}`)}, "true", false},
		"evicted alone are not met":                         {ready, []string{set(evicted), set(done)}, "false", false},
		"nor do they count":                                 {ready + `, {atLeast: {count: 2}}`, []string{set(running), set(done)}, "false", false},
		"a later rollout has replaced it":                   {ready, []string{other("web-2", set(running)), set(evicted)}, "true", false},
		"another workload has not":                          {ready, []string{other("db-1", set(running)), set(evicted)}, "false", false},
		"nor has a StatefulSet, which would reuse the name": {ready, []string{of("StatefulSet", 1, running), of("StatefulSet", 0, evicted)}, "false", true},
		"nor the next step of a workflow":                   {ready, []string{of("Workflow", 1, done), of("Workflow", 0, evicted)}, "false", true},
		"nor another index of a Job":                        {ready, []string{indexed("1", of("Job", 1, done)), indexed("0", of("Job", 0, evicted))}, "false", true},
		"nothing replaces a bare Pod":                       {ready, []string{running, evicted}, "false", true},
		"a plain failure is not evicted":                    {ready, []string{set(running), set(`status: {phase: Failed}`)}, "false", true},
		"a Job has replaced its Pod":                        {ready, []string{of("Job", 0, evicted), of("Job", 1, done)}, "true", false},
		"a Job has not":                                     {ready, []string{of("Job", 0, done), of("Job", 0, evicted)}, "false", true},
		"a rule about evictions sees them":                  {`{when: [{field: status.reason, notEquals: Evicted}]}`, []string{set(running), set(evicted)}, "false", false},
		"so does waiting for all to be gone":                {`{atMost: {count: 0}}`, []string{set(evicted)}, "false", false},
	} {
		t.Run(name, func(t *testing.T) {
			v := evaluateOn(onPods(c.validators), pods(c.objects...))
			wantOutcome(t, v, c.want)
			if v.Stalled != c.failed {
				t.Errorf("stalled is %t: %s", v.Stalled, v.Message)
			}
		})
	}
	if v := evaluateOn(`targets: [{selector: {apiVersion: v1, kind: Pod, name: p0}, validators: [`+ready+`]}]`, pods(set(evicted))); !v.Stalled {
		t.Errorf("a Pod that is named has not failed: %s", v.Message)
	}
}

func TestConditionsThatDisagreeNeverPass(t *testing.T) {
	twice := pods(`status: {phase: Running, conditions: [{type: Ready, status: "True"}, {type: Ready, status: "False"}]}`)
	for _, validator := range []string{
		isReady, `{ready: {}}`, `{matchCondition: {type: Ready, status: "False", allowStale: true}}`,
		`{when: [{field: "status.conditions[type=Ready].status", equals: "True"}]}`,
	} {
		wantOutcome(t, evaluateOn(onPods(validator), twice), "unknown")
	}
	accepted := func(parent string) string {
		return `{parentRef: {name: ` + parent + `}, conditions: [{type: Accepted, status: "True"}]}`
	}
	a, b, former, none := accepted("a"), accepted("b"), accepted("c"), `{parentRef: {name: b}, conditions: []}`
	for parents, want := range map[string]string{a + "," + b: "true", a + "," + none: "unknown", a: "unknown", a + "," + former: "unknown", "": "false"} {
		wantOutcome(t, evaluateOn(`targets: [{selector: {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute}, validators: [{matchCondition: {type: Accepted}}]}]`,
			pods(`spec: {parentRefs: [{name: a}, {name: b}]}, status: {parents: [`+parents+`]}`)), want)
	}
}

func TestAnAnonymousReadQuotesNothingOfTheObject(t *testing.T) {
	for _, status := range []string{
		`{phase: Running, conditions: [{type: Ready, status: "False", reason: canary, message: canary}]}`,
		`{phase: Failed, reason: canary}`, `{conditions: [{type: canary}]}`, `{conditions: [{type: Ready, status: Unknown, message: canary}]}`,
		`{phase: Running, containerStatuses: canary}`,
	} {
		selection := pods("status: " + status)
		selection.Anonymous = true
		for _, kind := range []string{"Pod", "Widget"} {
			for _, validator := range []string{isReady, `{ready: {}}`} {
				v := evaluateOn(strings.Replace(onPods(validator), "Pod", kind, 1), selection)
				if text := v.Message + v.Status.TargetConditions[0].Message; strings.Contains(text, "canary") || v.Result == truth.True {
					t.Errorf("%s on a %s with %s: %s", validator, kind, status, text)
				}
			}
		}
	}
}

func otherGate(observed int, reason string, stalled bool) Selection {
	state, ready := "Closed", "False"
	if reason == v1alpha1.ReasonGateConditionMet {
		state, ready = "Opened", "True"
	}
	return Selection{Objects: []*object.Object{fixture.Object(fmt.Sprintf(`{metadata: {namespace: shop, name: other, generation: 2}, spec: {params: {v: new}},
		status: {state: %s, observedGeneration: %d, conditions: [{type: Opened, status: "%[3]s", reason: %[4]s}, {type: Ready, status: "%[3]s"}, {type: Stalled, status: "%[5]s"}]}}`,
		state, observed, ready, reason, truth.Of(stalled)))}}
}

func onOtherGate(validators string) string {
	return `targets: [{name: A, selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: other}, validators: [` + validators + `]}]`
}

func TestAGateWhoseStatusIsStaleOpensNothing(t *testing.T) {
	const isOpen = `{when: [{field: status.state, equals: Opened}]}`
	current, stale := otherGate(2, v1alpha1.ReasonGateConditionMet, false), otherGate(1, v1alpha1.ReasonGateConditionMet, false)
	for _, spec := range []string{
		onOtherGate(isOpen), onOtherGate(`{cel: 'object.status.state == "Opened"'}`), onOtherGate(`{jsonPointer: {pointer: /status/state, value: Opened}}`),
		onOtherGate(`{ready: {}}`), onOtherGate(`{matchCondition: {type: Opened}}`),
		onOtherGate(`{jsonPointer: {pointer: /status/state, value: Closed}}`) + `, operation: {invert: true}`,
		onOtherGate("") + `, when: [{field: targets.A.object.status.state, equals: Opened}]`,
	} {
		wantOutcome(t, evaluateOn(spec, current), "true")
		wantOutcome(t, evaluateOn(spec, stale), "unknown")
	}
	wantOutcome(t, evaluateOn(onOtherGate(isOpen+`, {matchCondition: {type: Opened, allowStale: true}}`), stale), "true")

	spec := onOtherGate(isOpen) + `, outputs: [{name: v, value: "{{ .targets.A.object.spec.params.v }}"}, {name: met, value: "{{ .targets.A.met }}"}]`
	v := evaluate(spec, Input{Previous: openAfter(evaluateOn(spec, current)), Selections: []Selection{stale}})
	if v.Result != truth.True || len(v.Status.Outputs) > 0 {
		t.Errorf("an open gate must stay so, and record nothing: got %v with %v", v.Result, v.Status.Outputs)
	}
	spec += `, when: [{field: targets.A.object.status.state, equals: Opened}]`
	in := Input{Previous: openAfter(evaluateOn(spec, current)), Selections: []Selection{stale}}
	if v := evaluate(spec, in); v.Result != truth.Pending || v.Hold == NotHeld {
		t.Errorf("a rule on the stale gate must be held: got %d", v.Result)
	}
	in.Stale = true
	wantOutcome(t, evaluate(spec, in), "unknown")
}

func TestASelectedGateThatHasFailed(t *testing.T) {
	for name, c := range map[string]struct {
		other  Selection
		failed bool
	}{
		"fails the target":             {otherGate(2, v1alpha1.ReasonFailed, true), true},
		"also behind a failed call":    {otherGate(2, v1alpha1.ReasonExternalCallFailed, true), true},
		"not for its previous spec":    {otherGate(1, v1alpha1.ReasonFailed, true), false},
		"a closed gate has not failed": {otherGate(2, v1alpha1.ReasonGateConditionNotMet, false), false},
		"nor has an invalid one":       {otherGate(2, v1alpha1.ReasonInvalidSpec, true), false},
	} {
		if v := evaluateOn(onOtherGate(`{ready: {}}`), c.other); v.Stalled != c.failed || v.Result == truth.True {
			t.Errorf("%s: got %+v", name, v)
		}
	}
}
