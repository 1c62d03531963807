package evaluator

import (
	"fmt"
	"slices"
	"time"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

const (
	maxQueries     = 16
	maxMeasurement = 512
)

// Query is a promql condition with its template rendered.
type Query struct {
	// Path is the condition's place in the spec.
	Path string
	// Source names a PrometheusSource.
	Source, Text string
	Interval     time.Duration
	// JudgesEmpty means that an empty answer gives a result, and so needs the source's heartbeat.
	JudgesEmpty bool
}

// Sample is one series of an answer: its Series, fit for a message, and its Value.
type Sample = condition.Sample

// Answer is the evidence for a Query.
type Answer struct {
	// Samples are in an order that does not change. They are ignored if there is a problem.
	Samples []Sample
	Problem *Problem
}

func (c *compilation) addQuery(q condition.Query) (int, error) {
	if len(c.queries) == maxQueries {
		return 0, fmt.Errorf("a gate may have %d promql conditions", maxQueries)
	}
	c.queries = append(c.queries, q)
	return len(c.queries) - 1, nil
}

// recallQueries starts from what the conditions last found, since not every evaluation reaches them all.
func (e *evaluation) recallQueries(last []v1alpha1.QueryStatus) {
	for _, q := range e.queries {
		status := v1alpha1.QueryStatus{Path: q.Path, Result: truth.Unknown.String()}
		if at := slices.IndexFunc(last, func(s v1alpha1.QueryStatus) bool { return s.Path == q.Path }); at >= 0 {
			status = last[at]
		}
		e.verdict.Status.Queries = append(e.verdict.Status.Queries, status)
	}
}

func (e *evaluation) ask(id int, text string) ([]Sample, error) {
	q, status := e.queries[id], &e.verdict.Status.Queries[id]
	query := Query{Path: q.Path, Source: q.Source, Text: text, Interval: q.Interval, JudgesEmpty: q.JudgesEmpty}
	answer := Answer{Problem: &Problem{Message: "no source has been asked"}}
	if e.in.Answer != nil {
		answer = e.in.Answer(query)
	}
	problem := answer.Problem
	wasStale, held := status.Stale, problem != nil && problem.Hold != NotHeld
	// As with a target, one that has gone stale stays so, and is no longer a hold.
	status.Stale = held && (wasStale || e.in.Stale)
	if problem == nil {
		return answer.Samples, nil
	} else if problem.OfSource {
		e.faultySources = merged(e.faultySources, map[string]string{q.Path: q.Source})
	}
	switch {
	case status.Stale && wasStale:
		return nil, value.Unknown{Why: status.Problem, Reason: v1alpha1.BlockerUnreachable}
	case status.Stale:
		return nil, e.noteProblem(problem.expired())
	}
	unknown := e.noteProblem(problem)
	unknown.Why = value.Line(unknown.Why, maxMeasurement)
	// For an open gate a held query keeps its last result, so only one that was True keeps the gate open.
	unknown.Pending = unknown.Pending && (!e.open || status.Result == truth.True.String())
	return nil, unknown
}

// measured keeps the last value beside a problem.
func (e *evaluation) measured(id int, result truth.Value, found string) {
	status := &e.verdict.Status.Queries[id]
	status.Problem = ""
	if result != truth.Pending || !e.open {
		status.Result = result.String()
	}
	if result.Known() {
		status.Value = found
	} else {
		status.Problem = value.Line(found, 2*maxMeasurement)
	}
}
