package dryrun

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gate.sh/controller/internal/inspect/manifest"
	"gate.sh/controller/pkg/evaluator"
)

const (
	pod    = `{apiVersion: v1, kind: Pod, metadata: {name: p, labels: {app: a}}}`
	anyPod = `{selector: {apiVersion: v1, kind: Pod}}`

	met, notMet, unknown, cycle = "Opened GateConditionMet", "Closed GateConditionNotMet", "Closed EvaluationError", "Closed EvaluationError cycle"
)

func gateText(name, spec, status string) string {
	return fmt.Sprintf(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: %s}, spec: {%s}, status: {%s}}`, name, spec, status)
}

func targets(list ...string) string { return "targets: [" + strings.Join(list, ", ") + "]" }

func after(name string) string {
	return `{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: ` + name + `}, validators: [{matchCondition: {type: Opened}}]}`
}

func outcomes(t *testing.T, objects []string) map[string]string {
	t.Helper()
	documents, parseErr := manifest.Parse("f", []byte(strings.Join(objects, "\n---\n")))
	scopes := manifest.Scopes(documents)
	placeErr := scopes.Place(documents, "default")
	gates, gateErr := manifest.Gates(t.Context(), documents, evaluator.Compiler{})
	files, filesErr := NewFiles(documents, scopes)
	results, err := Evaluate(t.Context(), gates, files, Calls{}, time.Date(2026, 6, 5, 12, 0, 0, 0, time.UTC))
	if err := errors.Join(parseErr, placeErr, gateErr, filesErr, err); err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, r := range results {
		outcome := string(r.Status.State) + " " + r.Verdict.Reason
		if r.InCycle {
			outcome += " cycle"
		}
		got[r.Gate.GetName()] = outcome
	}
	return got
}

func TestEvaluate(t *testing.T) {
	const (
		wasOpen  = `state: Opened, conditions: [{type: Opened, status: "True", reason: GateConditionMet}]`
		inverted = `, operation: {invert: true}`
		unique   = `, params: {port: %d}, when: [{field: spec.params.port, operator: unique}]`
	)
	seesClosed := func(name string) string {
		return targets(`{name: T, selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: `+name+`}}`) + `, when: [{field: targets.T.object.status.state, equals: Closed}]`
	}
	for name, c := range map[string]struct {
		objects []string
		want    map[string]string
	}{
		"a chain opens": {
			[]string{gateText("a", targets(after("b")), ""), gateText("b", targets(after("c")), ""), gateText("c", targets(anyPod), ""), pod},
			map[string]string{"a": met, "b": met, "c": met},
		},
		"a gate sees the new status, not the given one": {
			[]string{gateText("a", targets(after("b")), ""), gateText("b", targets(anyPod), wasOpen)},
			map[string]string{"a": notMet, "b": notMet},
		},
		"selectors narrow by label, name and namespace": {
			[]string{
				pod, gateText("a", targets(`{selector: {apiVersion: v1, kind: Pod, labelSelector: {matchLabels: {app: b}}}}`), ""),
				gateText("b", targets(`{selector: {apiVersion: v1, kind: Pod, name: q}}`), ""),
				gateText("c", targets(`{selector: {apiVersion: v1, kind: Pod, namespace: other}}`), ""),
			},
			map[string]string{"a": notMet, "b": notMet, "c": notMet},
		},
		"a kind with no objects is empty": {
			[]string{gateText("a", targets(`{selector: {apiVersion: x.example/v1, kind: X}, validators: [{atMost: {count: 0}}]}`), "")},
			map[string]string{"a": met},
		},
		"consolidation in progress is left aside": {
			[]string{pod, gateText("a", targets(anyPod)+", consolidation: {count: 5, delay: 1h}", `state: Closed, consecutiveValidEvaluations: 2, lastCountedTime: "2026-06-05T12:00:00Z"`)},
			map[string]string{"a": met},
		},
		"a cycle does not hold itself open": {
			[]string{gateText("a", targets(after("b")), wasOpen), gateText("b", targets(after("a")), wasOpen), gateText("c", targets(after("a")), "")},
			map[string]string{"a": cycle, "b": cycle, "c": unknown},
		},
		"an inverted cycle opens nothing": {
			[]string{gateText("a", targets(after("b"))+inverted, ""), gateText("b", targets(after("a"))+inverted, "")},
			map[string]string{"a": cycle, "b": cycle},
		},
		"evidence from outside opens a cycle": {
			[]string{pod, gateText("a", targets(after("b"), anyPod)+", operation: {operator: Or}", ""), gateText("b", targets(after("a")), "")},
			map[string]string{"a": met, "b": met},
		},
		"a cycle that flips for ever ends closed": {
			[]string{gateText("a", seesClosed("b"), ""), gateText("b", seesClosed("c"), ""), gateText("c", seesClosed("a"), "")},
			map[string]string{"a": cycle, "b": cycle, "c": cycle},
		},
		"a cycle is not decided by the state of gates that are yet to be judged": {
			[]string{gateText("a", seesClosed("b"), ""), gateText("b", seesClosed("a"), "")},
			map[string]string{"a": cycle, "b": cycle},
		},
		"unique values make no cycle": {
			[]string{
				pod, gateText("a", targets(anyPod)+fmt.Sprintf(unique, 1), ""), gateText("b", targets(after("a"))+fmt.Sprintf(unique, 2), ""),
				gateText("c", targets(anyPod)+fmt.Sprintf(unique, 3), ""), gateText("d", targets(anyPod)+fmt.Sprintf(unique, 3), ""),
			},
			map[string]string{"a": met, "b": met, "c": notMet, "d": notMet},
		},
		"outputs carry over from the given status": {
			[]string{gateText("a", `outputs: [{name: o, value: new, when: [{dayOfWeek: {weekend: true}}]}], when: [{field: status.outputs.o, equals: old}]`, "outputs: {o: old}")},
			map[string]string{"a": met},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				if diff := cmp.Diff(c.want, outcomes(t, c.objects)); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
				slices.Reverse(c.objects)
			}
		})
	}
}
