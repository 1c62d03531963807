package gate

import (
	"slices"
	"time"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/truth"
)

const (
	// confirmRetry is when a gate that waits for confirmation looks again, in case it has missed the wake-up.
	confirmRetry = time.Second
	// confirmTimeout is how long an ended override or rollback stays in status, so that a gate whose rules hold does not blink.
	confirmTimeout = 5 * time.Second
	// pauseSettling is how long the other gates get, after a pause, to be judged on what has come meanwhile.
	pauseSettling = 3 * time.Second
)

// confirm reports whether the verdict's effects may happen. If not, a source wakes the gate once it has made sure.
func (g *Gate) confirm(in *evaluator.Input, v *evaluator.Verdict, o *Outcome) bool {
	// After a restart the status of another gate is as it was found, until that has been evaluated afresh.
	settled, effects := g.opts.OwnedSince.Add(evidence.HandoverLag), &v.Effects
	if effects.Release && !v.Imposed() && in.Now.Before(settled) && g.selectsGates() {
		effects.Release = false
		o.wakeBy(settled)
	}
	confirmed := !effects.Any() || g.confirmEvidence(in)
	if confirmed || !effects.Open {
		g.closeUnconfirmedAt = nil
	}
	if !confirmed {
		o.wakeBy(in.Now.Add(confirmRetry))
		o.UnderWay, o.Why.Decision = true, "no write: the evidence is being confirmed"
	}
	o.sure = confirmed && effects.Release || v.Reason == v1alpha1.ReasonOverridden && v.Result == truth.True
	return confirmed
}

func (g *Gate) confirmEvidence(in *evaluator.Input) bool {
	if in.Now.Before(in.PausedUntil.Add(pauseSettling)) && g.selectsGates() {
		return false
	}
	for b := range g.eachBinding {
		if !b.Confirm(in) {
			return false
		}
	}
	return g.class == nil || g.class.Confirm(in, g.opts.OwnedSince)
}

func (g *Gate) selectsGates() bool {
	return slices.ContainsFunc(g.program.Reads(g.key.Namespace), func(read evaluator.Read) bool { return read.Field == "" && v1alpha1.IsGate(read.Kind.GroupKind()) })
}

// writesUnconfirmed reports whether a verdict must be stored without its effects. That is so if it may close the gate,
// end its count or its soak, or override it. An opening is cancelled if the stored status has said open for too long.
func (g *Gate) writesUnconfirmed(in *evaluator.Input, v *evaluator.Verdict, o *Outcome) bool {
	stored := o.Previous()
	if !v.Effects.Open {
		return v.Imposed() || stored.State == v1alpha1.Opened || stored.ConsecutiveValidEvaluations > 0 || in.Previous.Soak != nil
	}
	// An edited gate may wait, since its status is plainly for another generation.
	if stored.State != v1alpha1.Opened || stored.ObservedGeneration != g.generation {
		g.closeUnconfirmedAt = nil
		return false
	}
	if g.closeUnconfirmedAt == nil {
		g.closeUnconfirmedAt = new(in.Now.Add(confirmTimeout))
	}
	if in.Now.Before(*g.closeUnconfirmedAt) {
		return false
	}
	v.CancelOpening()
	return true
}
