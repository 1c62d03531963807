package gate

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// patience bounds how long steps are skipped for want of one thing.
type patience struct{ since *time.Time }

// lasts reports whether this step may be skipped too, and then has the gate woken when no more may.
func (p *patience) lasts(o *Outcome, limit time.Duration) bool {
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

// awaitsClass reports whether the stored status should stand while the class has never been in sight. Without the
// rules there is no verdict to hold. An edit or the end of an override waits only for an ordinary first list.
func (g *Gate) awaitsClass(o *Outcome) bool {
	c, stored := g.class, o.Previous()
	if c == nil {
		return false
	}
	if c.compiled != nil || c.problem == nil {
		c.patience = patience{}
		return false
	}
	opened := meta.FindStatusCondition(stored.Conditions, v1alpha1.ConditionOpened)
	stands := stored.ObservedGeneration == g.generation && opened != nil && opened.Reason != v1alpha1.ReasonOverridden && opened.Reason != v1alpha1.ReasonRollback
	return (c.problem.Hold == evaluator.Loading || c.problem.Hold == evaluator.Failing && stands) && c.patience.lasts(o, g.opts.StaleAfter)
}

// awaitsPolicies gives them a moment to load. Otherwise an override that one has checked would be recorded as
// unverified, and the condition Enforced would take a write of its own.
func (g *Gate) awaitsPolicies(o *Outcome, in *evaluator.Input) bool {
	problem := cmp.Or(in.Locks.Problem, in.Guards.Policy.Problem)
	if problem == nil {
		g.forPolicies = patience{}
		return false
	}
	return problem.Hold == evaluator.Loading && g.forPolicies.lasts(o, shortWait)
}
