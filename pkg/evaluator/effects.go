package evaluator

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

// Effects cannot be taken back, so the caller confirms the evidence before it acts on any. An override needs no
// evidence, and has none.
type Effects struct {
	// Open means that the verdict counts towards an opening, or starts a rollback.
	Open bool
	// Release means that what waits for the gate may go, once the gate is open. See Input.Awaited.
	Release bool
	// Call is the next call to make. Evaluate again with its Exchange. Until then the result is Pending, unless
	// the other rules decide against the gate.
	Call *Request
	// Latches and Outputs are the new ones. They are not in the verdict's status until Apply is called.
	Latches, Outputs map[string]string
}

// Any reports whether there is something to confirm.
func (e *Effects) Any() bool {
	return e.Open || e.Release || e.Call != nil || len(e.Latches)+len(e.Outputs) > 0
}

// Apply puts the new latches and outputs into the verdict's status.
func (v *Verdict) Apply() {
	s := &v.Status
	s.Outputs, s.LatchedTargets = merged(s.Outputs, v.Effects.Outputs), merged(s.LatchedTargets, v.Effects.Latches)
	for i, target := range s.TargetConditions {
		if v.Effects.Latches[target.Type] != "" {
			s.TargetConditions[i] = latchedCondition(target.Type, s.Revision)
		}
	}
}

func merged(old, added map[string]string) map[string]string {
	if len(added) == 0 {
		return old
	}
	all := map[string]string{}
	maps.Copy(all, old)
	maps.Copy(all, added)
	return all
}

func latchedCondition(target, revision string) metav1.Condition {
	message := "was met, and is latched until the target or spec.params changes"
	if revision != "" {
		message = "was met, and is latched until the target, spec.params or spec.revision changes"
	}
	return metav1.Condition{Type: target, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonLatched, Message: message}
}

// CancelOpening turns a verdict whose opening cannot be confirmed into one that waits.
func (v *Verdict) CancelOpening() {
	waiting := wholeGate(v1alpha1.BlockerWaiting, "all rules hold on the cache, which has yet to be confirmed")
	v.Effects.Open, v.By, v.Verified = false, nil, false
	v.conclude(blocked(truth.Pending, waiting))
}

// opens counts a gate whose rules have been edited as closed. A rollback needs evidence too: that nobody has
// withdrawn its revision.
func opens(previous *v1alpha1.GateStatus, v *Verdict) bool {
	if v.Reason == v1alpha1.ReasonRollback {
		return !rollsBack(previous, v.Status.Revision)
	}
	isOpen := v.SameRules() && previous.State == v1alpha1.Opened
	return !isOpen && v.Result == truth.True && !v.Imposed()
}

func (p *Program) releases(in Input, v *Verdict) bool {
	switch {
	case v.Result != truth.True || v.Reason == v1alpha1.ReasonOverridden:
		return false
	case v.Reason == v1alpha1.ReasonRollback || in.Previous.State != v1alpha1.Opened:
		return true
	}
	// An open gate gets by on last results and stale statuses. A release takes what would open a closed one.
	in.Previous.State = v1alpha1.Closed
	return p.evaluateWithChanges(in).Result == truth.True
}
