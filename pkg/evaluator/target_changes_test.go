package evaluator

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/truth"
)

func soakingBy(p *Program) v1alpha1.GateStatus {
	return v1alpha1.GateStatus{State: v1alpha1.Closed, SpecHash: p.Hash(), Soak: &v1alpha1.Soak{}}
}

func TestALateTurnEndsASoakJustIfTurnsInTimeWouldHave(t *testing.T) {
	const good, byLabel = `{when: [{field: spec.state, equals: good}]}`, `{apiVersion: v1, kind: Pod, labelSelector: {matchLabels: {app: a}}}`
	fixture.Check(t, func(t *rapid.T) {
		spec := `params: {state: good}, consolidation: {for: 1h}, ` + drawOne(t, "rules",
			`targets: [{selector: `+byLabel+`, validators: [`+good+`]}]`,
			`targets: [{selector: `+byLabel+`, validators: [`+good+`, {atLeast: {count: 2}}]}]`,
			`targets: [{selector: `+byLabel+`, validators: [{atLeast: {count: 2}}]}]`,
			`targets: [{selector: `+byLabel+`, validators: [{when: [{field: spec.state, notEquals: "{{ .gate.spec.params.state }}"}]}, {atMost: {count: 1}}]}]`,
			`targets: [{name: P, selector: {apiVersion: v1, kind: Pod, name: p0}}], when: [{field: targets.P.object.spec.state, equals: good}]`)
		p, shared, versions := compile(spec), &Shared{}, 0
		read := p.Reads("shop")[0]
		pod := func(name, app, state string) *object.Object {
			versions++
			return fixture.Object(fmt.Sprintf(`{metadata: {namespace: shop, name: %s, resourceVersion: "%d", labels: {app: %s}}, spec: {state: %s}}`, name, versions, app, state))
		}
		present := map[string]*object.Object{"p0": pod("p0", "a", "good"), "p1": pod("p1", "a", "good"), "p2": pod("p2", "a", "good")}
		concerns := func(o *object.Object) bool {
			return o != nil && (read.Name == o.Name() || read.Name == "" && read.Selector.Matches(o.Labels()))
		}
		judge := func(changes Changes) truth.Value {
			objects := slices.DeleteFunc(slices.Collect(maps.Values(present)), func(o *object.Object) bool { return !concerns(o) })
			return p.Evaluate(Input{Gate: gateWith(spec), Now: noon, Previous: soakingBy(p), Shared: shared, Selections: []Selection{{Objects: objects}}, Changes: changes}).Result
		}

		var changes Changes
		inTime := truth.True
		for range rapid.IntRange(1, 6).Draw(t, "changes") {
			name := drawOne(t, "name", "p0", "p1", "p2")
			c := &Change{Before: present[name]}
			if state := drawOne(t, "state", "good", "good", "good", "bad", "gone"); state != "gone" {
				c.After = pod(name, drawOne(t, "app", "a", "a", "a", "b"), state)
			}
			present[name] = c.After
			if concerns(c.Before) || concerns(c.After) {
				changes.List = append(changes.List, TargetChange{Change: c})
			}
			inTime = inTime.And(judge(Changes{}))
		}
		if late := judge(changes); (late == truth.True) != (inTime == truth.True) {
			t.Fatalf("late, the result is %s, and in time %s", late, inTime)
		}
	})
}

func TestChangesThatAreLostEndASoakAndCloseNoGate(t *testing.T) {
	spec := onPods("") + `, consolidation: {for: 1h}`
	in := Input{Previous: soakingBy(compile(spec)), Selections: []Selection{pods("")}, Changes: Changes{Lost: true}}
	v := evaluate(spec, in)
	expect(t, "soaking", v, "Unknown EvaluationError: its objects have changed faster")
	fixture.Equal(t, "the next evaluation", v.Expires, noon)
	in.Previous = openAfter(v)
	expect(t, "open", evaluate(spec, in), "True")
}
