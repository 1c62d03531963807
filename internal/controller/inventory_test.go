package controller

import (
	"encoding/json"
	"testing"
	"time"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/status"
)

func TestAReleaseIsCountedUnderItsFirstBlocker(t *testing.T) {
	now := time.Date(2026, 6, 5, 12, 0, 0, 0, time.UTC)
	const past = `{dateRange: {until: "2000-01-01"}}`
	for spec, want := range map[string]string{
		`when: [{` + met + `}]`:                              "",
		`when: [{` + notMet + `}, ` + past + `]`:             "condition",
		`when: [` + past + `, {approval: {}}]`:               "window",
		`when: [{approval: {}}, ` + past + `]`:               "approval",
		`when: [{promql: {query: up}, min: 1}]`:              "query",
		`when: [{field: spec.params.a, min: 1}]`:             "error",
		`when: [` + past + `], failWhen: [{` + met + `}]`:    "failure",
		`when: [` + past + `], override: {state: Closed}`:    "override",
		`when: [{` + met + `}], consolidation: {for: 1h}`:    "soak",
		`targets: [{selector: {apiVersion: v1, kind: Pod}}]`: "target",
	} {
		program := evaluator.Compile(fixture.JSON("{revision: v1, " + spec + "}"))
		var tracker status.Tracker
		before := status.Input{Now: now, Connected: now, Generation: 1}
		in := tracker.Prepare(program, before)
		in.Gate, in.Selections = fixture.Object("metadata: {namespace: shop, name: g}"), make([]evaluator.Selection, 1)
		in.Answer = func(evaluator.Query) evaluator.Answer {
			return evaluator.Answer{Samples: []evaluator.Sample{{Value: 0}}}
		}
		in.Approvals.Decisions = func(string) []evaluator.Decision { return nil }
		verdict := program.Evaluate(in)
		written, err := json.Marshal(tracker.Next(before, &verdict).Write)
		if err != nil {
			t.Fatal(err)
		}
		got := measure(fixture.Object("{metadata: {name: g}, status: " + string(written) + "}"))
		fixture.Equal(t, spec, []string{got.Blocker, got.SoakClock}, []string{want, map[string]string{"soak": "running"}[want]})
	}
}
