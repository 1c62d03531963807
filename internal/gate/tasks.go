package gate

import (
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/status"
)

// Tasks are the writes that a gate's stored status asks actions for, on evidence that has been confirmed.
type Tasks struct {
	status.Tasks
	*Progress
	UID        types.UID
	Generation int64
	// StoredAt is when this replica wrote that status, or zero if that was not just now.
	StoredAt time.Time
	// IsInherited means that an earlier owner has been given the updates too.
	IsInherited bool

	expires   time.Time
	fence     func() error
	suspended atomic.Bool
}

// Lasts reports whether the tasks may still be done.
func (t *Tasks) Lasts(now time.Time) bool {
	return !t.suspended.Load() && (t.expires.IsZero() || now.Before(t.expires)) && t.fence() == nil
}

// Progress takes what comes of one gate's tasks to its next step. It is safe for concurrent use.
type Progress struct {
	gate    evidence.Gate
	mu      sync.Mutex
	reports status.Reports
}

// Reports works on nil too.
func (p *Progress) Reports() status.Reports {
	if p == nil {
		return status.Reports{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.reports
}

// Report wakes the gate if that changes anything. The change must leave the slices that it finds as they are.
func (p *Progress) Report(change func(*status.Reports)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.reports
	change(&p.reports)
	if !reflect.DeepEqual(before, p.reports) {
		p.gate.Wake(evidence.Cause{What: "one of its writes has ended"})
	}
}

// Wake has the gate give its tasks again.
func (p *Progress) Wake() { p.gate.Wake(evidence.Cause{What: "its tasks have lapsed"}) }

// taskMemory is nil for a gate that has never had a task.
type taskMemory struct {
	progress Progress
	// given are the last that the actions have got, or nil.
	given *Tasks
}

func (g *Gate) reports() status.Reports {
	if g.tasks == nil {
		return status.Reports{}
	}
	return g.tasks.progress.Reports()
}

// confirmTasks is apart from the other effects, so that a status never waits for it.
func (g *Gate) confirmTasks(in *evaluator.Input, v *evaluator.Verdict, o *Outcome) {
	isByHand := v.Reason == v1alpha1.ReasonOverridden && o.tasks.Revision == ""
	in.IsMoving = len(o.tasks.Updates) == 0
	if o.tasks.Any() && !isByHand && !g.confirmEvidence(in) {
		o.tasks = status.Tasks{}
		o.wakeBy(in.Now.Add(confirmRetry))
	}
}

// SuspendTasks is for the time of a write, which may be a closing.
func (g *Gate) SuspendTasks() {
	if g.HasGivenTasks() {
		g.tasks.given.suspended.Store(true)
	}
}

// HasGivenTasks reports whether actions may still have some.
func (g *Gate) HasGivenTasks() bool { return g.tasks != nil && g.tasks.given != nil }

// Tasks takes an outcome whose status is stored. They are nil if there are none, and are news unless there were none before either.
func (g *Gate) Tasks(o *Outcome, storedAt time.Time) (_ *Tasks, areNews bool) {
	if !o.tasks.Any() {
		areNews = g.HasGivenTasks()
		if areNews {
			g.tasks.given = nil
		}
		return nil, areNews
	}
	if g.tasks == nil {
		g.tasks = &taskMemory{progress: Progress{gate: g}}
	}
	g.tasks.given = &Tasks{
		Tasks: o.tasks, Progress: &g.tasks.progress, UID: g.uid, Generation: g.generation, StoredAt: storedAt,
		IsInherited: o.tasks.Since.Before(g.opts.OwnedSince), expires: o.Why.Verdict.Expires, fence: g.fenceSince(o),
	}
	return g.tasks.given, true
}
