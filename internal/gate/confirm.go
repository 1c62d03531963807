package gate

import (
	"slices"
	"time"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/status"
	"gate.sh/controller/pkg/truth"
)

const (
	// confirmRetry is when a gate that waits for confirmation looks again, in case it has missed the wake-up.
	confirmRetry = time.Second
	// confirmPatience is how long an ended override or rollback stays in status, so that a gate whose rules hold does not blink.
	confirmPatience = 5 * time.Second
	// pauseSettling is how long the other gates get, after a pause, to be judged on what has come meanwhile.
	pauseSettling = 3 * time.Second
)

// opens reports whether a verdict counts towards an opening. A gate whose rules have been edited counts as
// closed. An override needs no evidence, but a rollback does: that nobody has taken its revision back.
func opens(in *evaluator.Input, v *evaluator.Verdict) bool {
	if v.Reason == v1alpha1.ReasonRollback {
		return !evaluator.RollsBack(&in.Previous, v.Revision)
	}
	isOpen := v.SameRules && in.Previous.State == v1alpha1.Opened
	return !isOpen && v.Result == truth.True && v.Override == ""
}

// commits reports whether a verdict asks for anything that cannot be taken back.
func commits(in *evaluator.Input, v *evaluator.Verdict) bool {
	return opens(in, v) || v.Call != nil || adds(in.Previous.LatchedTargets, v.Latched) || adds(in.Previous.Outputs, v.Outputs)
}

func adds(before, after map[string]string) bool {
	for name, text := range after {
		if old, had := before[name]; !had || old != text {
			return true
		}
	}
	return false
}

func (g *Gate) confirm(in *evaluator.Input) bool {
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

// cannotWait reports whether an unconfirmed verdict may have a part that is never put off: a closing, a lost
// count or soak, or an override.
func cannotWait(stored *v1alpha1.GateStatus, in *evaluator.Input, v *evaluator.Verdict) bool {
	return !opens(in, v) && (v.Override != "" || stored.State == v1alpha1.Opened || stored.ConsecutiveValidEvaluations > 0 || in.Previous.Soak != nil)
}

// overstays reports whether the stored status has said open for too long while its next opening waits for
// confirmation. An edited gate may wait, since its status is plainly for another generation.
func (g *Gate) overstays(in *status.Input, waits bool) bool {
	if !waits || in.Stored.State != v1alpha1.Opened || in.Stored.ObservedGeneration != in.Generation {
		g.overstaysAt = nil
		return false
	}
	if g.overstaysAt == nil {
		g.overstaysAt = new(in.Now.Add(confirmPatience))
	}
	return !in.Now.Before(*g.overstaysAt)
}

// withhold turns an opening into a verdict that waits.
func withhold(v *evaluator.Verdict) {
	v.Result, v.Reason, v.Message = truth.Pending, v1alpha1.ReasonEvaluationError, "all rules hold on the cache, which has yet to be confirmed"
	v.Override, v.By, v.Verified = "", nil, false
}

// releases reports whether the step's verdict, once confirmed, would let go of something that waits for the gate.
func (g *Gate) releases(in evaluator.Input, o *Outcome) bool {
	if v := &o.Why.Verdict; v.Result != truth.True || v.Reason == v1alpha1.ReasonOverridden || !g.NeedsState() {
		return false
	} else if v.Reason == v1alpha1.ReasonRollback {
		return true
	}
	// After a restart the status of another gate is as it was found, until that has been judged afresh.
	if settled := g.opts.OwnedSince.Add(evidence.HandoverLag); in.Now.Before(settled) && g.selectsGates() {
		o.Wake = settled
		return false
	}
	if in.Previous.State != v1alpha1.Opened {
		return true
	}
	// An open gate gets by on last results and stale statuses. This takes what would open a closed one.
	in.Previous.State, in.Provisional = v1alpha1.Closed, true
	return g.program.Evaluate(in).Result == truth.True
}
