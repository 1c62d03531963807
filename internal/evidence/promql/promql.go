// Package promql is the source for promql conditions. Each distinct request is polled once for all the gates
// that need it, off the workers, and wakes them only when its answer changes or runs out.
package promql

import (
	"context"
	"sync"
	"time"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/budget"
	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/internal/evidence/cluster"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/queue"
	"gate.sh/controller/pkg/times"
)

// DefaultConcurrency is how many queries one PrometheusSource may have in flight.
const DefaultConcurrency = 16

// pollBytes is about what a poll takes besides its query and its answer.
const pollBytes = 2 << 10

// Send makes one request, and returns soon after its context ends.
type Send = func(context.Context, outbound.Caller, *evaluator.Request) outbound.Result

// Objects reads PrometheusSources and Namespaces, as cluster.Source does.
type Objects interface {
	Get(*cluster.Lookup, evidence.Gate, evaluator.Read) evaluator.Selection
	Forget(*cluster.Lookup)
}

// Options configure a Source.
type Options struct {
	Objects Objects
	Send    Send
	// Concurrency is for each PrometheusSource. One namespace gets half of it at most.
	Concurrency int
	// Budget, if set, is each namespace's for its queries and their answers.
	Budget *budget.Budget
	// Ended, if set, is told of each query that ran its course.
	Ended func(source string, outcome Outcome, took time.Duration)
}

// Source implements evidence.Source.
type Source struct {
	Options
	endpoints endpoints
	// epoch is what the polls' phases count from.
	epoch    time.Time
	requests sync.WaitGroup

	// mu protects the maps, and all of their polls and limiters.
	mu       sync.Mutex
	polls    map[pollKey]*poll
	limiters map[string]*queue.Limiter[*poll]
}

// New returns a source. Close it when done.
func New(opts Options) *Source {
	return &Source{Options: opts, epoch: time.Now(), polls: map[pollKey]*poll{}, limiters: map[string]*queue.Limiter[*poll]{}}
}

// Close waits for the work of all released bindings to end.
func (s *Source) Close() { s.requests.Wait() }

type binding struct {
	source *Source
	gate   evidence.Gate
	// since is when this version of the spec was first seen, or a pause ended. No answer that was asked before counts.
	since time.Time
	permission
	conditions []*condition
}

// condition is what one promql condition of a gate needs.
type condition struct {
	path string
	// heartbeat is in use only while the answer to query is empty, and is to be judged.
	query, heartbeat use
	// claim is on the item for key. bytes outlasts a refusal, or dropping the answer would let it back in.
	claim budget.Claim
	key   pollKey
	item  string
	bytes int
}

// Bind implements evidence.Source.
func (s *Source) Bind(needs evidence.Needs) evidence.Binding {
	if !needs.Program.HasQueries() {
		return nil
	}
	return &binding{source: s, gate: needs.Gate, since: time.Now()}
}

// Read leaves the evaluator to ask, since only that can render the queries. Asking starts a poll, as reading
// starts a watch.
func (b *binding) Read(in *evaluator.Input, _ []evidence.Cause) {
	in.Answer, b.since = b.answer, times.Latest(b.since, in.PausedUntil)
}

func (b *binding) answer(q evaluator.Query) evaluator.Answer {
	s, c := b.source, b.condition(q.Path)
	to, problem := b.permit(q.Source)
	if problem != nil {
		if problem.Hold == evaluator.NotHeld {
			s.stop(c)
			s.Budget.Release(&c.claim)
		}
		return evaluator.Answer{Problem: problem}
	}
	key := pollKey{to, to.callerOf(b.gate.Key().Namespace), q.Text}
	if key != c.key {
		c.key, c.item, c.bytes = key, q.Source+" "+q.Text, 0
	}
	if !b.charge(c) {
		return evaluator.Answer{Problem: &evaluator.Problem{Message: s.Budget.Refusal, OverBudget: true}}
	}
	got := s.get(&c.query, b.gate, key, q.Interval, b.since)
	c.bytes = got.bytes
	switch {
	case !b.charge(c):
		return evaluator.Answer{Problem: &evaluator.Problem{Message: s.Budget.Refusal, OverBudget: true}}
	case got.Problem == nil && len(got.Samples) == 0 && q.JudgesEmpty:
		// A heartbeat from before the answer went empty could be from before the scraping stopped.
		key.query = to.heartbeatFor(q.Text)
		return believeEmpty(s.get(&c.heartbeat, b.gate, key, q.Interval, times.Latest(got.emptySince, b.since)).Answer)
	case got.Problem == nil:
		s.leave(&c.heartbeat)
	}
	return got.Answer
}

// charge stops the polls of a condition that is past the budget.
func (b *binding) charge(c *condition) bool {
	granted := b.source.Budget.Claim(&c.claim, b.gate, c.item, pollBytes+4*len(c.key.query)+c.bytes)
	if !granted {
		b.source.stop(c)
	}
	return granted
}

func (b *binding) condition(path string) *condition {
	for _, c := range b.conditions {
		if c.path == path {
			return c
		}
	}
	c := &condition{path: path, heartbeat: use{existenceOnly: true}}
	b.conditions = append(b.conditions, c)
	return c
}

func (s *Source) stop(c *condition) {
	s.leave(&c.query)
	s.leave(&c.heartbeat)
}

// Confirm has nothing to do: an answer is never older than its interval, nor than since.
func (b *binding) Confirm(*evaluator.Input) bool { return true }

func (b *binding) Follow(*evaluator.Verdict, time.Time, bool) evidence.Next { return evidence.Next{} }

func (b *binding) Release() {
	for _, c := range b.conditions {
		b.source.stop(c)
		b.source.Budget.Release(&c.claim)
	}
	b.forget(b.source.Objects)
}
