package gate

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// boundedWait bounds how long steps are skipped for want of one thing.
type boundedWait struct{ since *time.Time }

// lasts reports whether this step may be skipped too, and then has the gate woken when no more may.
func (p *boundedWait) lasts(o *Outcome, limit time.Duration) bool {
	if p.since == nil {
		p.since = new(o.statusIn.Now)
	}
	until := p.since.Add(limit)
	if !o.statusIn.Now.Before(until) {
		return false
	}
	o.Wake, o.Loading = until, true
	return true
}

// waitsForClass reports whether the stored status should stand while the class has never been read. Without the
// rules there is no verdict to hold. An edit or the end of an override waits only for an ordinary first list.
func (g *Gate) waitsForClass(o *Outcome) bool {
	c, stored := g.class, o.Previous()
	if c == nil {
		return false
	}
	if c.compiled != nil || c.problem == nil {
		c.wait = boundedWait{}
		return false
	}
	opened := meta.FindStatusCondition(stored.Conditions, v1alpha1.ConditionOpened)
	stands := stored.ObservedGeneration == g.generation && opened != nil && !evaluator.IsImposed(opened.Reason)
	return (c.problem.Hold == evaluator.Loading || c.problem.Hold == evaluator.Failing && stands) && c.wait.lasts(o, g.opts.StaleAfter)
}

// waitsForPolicies gives them a moment to load. Otherwise an override that one has checked would be recorded as
// unverified, and the condition Enforced would take a write of its own.
func (g *Gate) waitsForPolicies(o *Outcome, in *evaluator.Input) bool {
	problem := cmp.Or(in.Locks.Problem, in.Guards.Policy.Problem)
	if problem == nil {
		g.policiesWait = boundedWait{}
		return false
	}
	return problem.Hold == evaluator.Loading && g.policiesWait.lasts(o, shortWait)
}

// waitsForRecords keeps a new gate from being evaluated before it has its past back, which may have a rejection.
func (g *Gate) waitsForRecords(o *Outcome, in *evaluator.Input) bool {
	if !in.Records.Searching {
		g.recordsWait = boundedWait{}
		return false
	}
	return g.recordsWait.lasts(o, g.opts.StaleAfter/4)
}

// waitsForBudgets lets the gates that were within their budgets claim first under a new owner. Otherwise one that was
// not could open on room that is not free.
func (g *Gate) waitsForBudgets(o *Outcome) bool {
	stored, until := o.Previous(), g.opts.OwnedSince.Add(g.opts.StaleAfter/4)
	if g.opts.DryRun || g.program != nil || !o.statusIn.Now.Before(until) || stored.State != v1alpha1.Closed || stored.ObservedGeneration != g.generation || !mayBeOverBudget(stored) {
		return false
	}
	o.wakeBy(until)
	return true
}

// mayBeOverBudget goes by the reason for a closed status that was stored without blockers.
func mayBeOverBudget(s *v1alpha1.GateStatus) bool {
	if opened := meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionOpened); opened != nil && len(s.Blockers) == 0 {
		return evaluator.IsErrorReason(opened.Reason) && opened.Reason != v1alpha1.ReasonInvalidSpec
	}
	return slices.ContainsFunc(s.Blockers, func(b v1alpha1.Blocker) bool { return b.Reason == v1alpha1.BlockerOverBudget })
}
