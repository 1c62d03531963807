package evaluator

import (
	"slices"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

// IsUnknownReason reports whether a gate with this reason is closed for want of evidence, and so is none itself.
func IsUnknownReason(reason string) bool {
	return reason == v1alpha1.ReasonWaitingForEvidence || IsErrorReason(reason)
}

// IsErrorReason reports whether a person must repair something for a gate with this reason.
func IsErrorReason(reason string) bool { return slices.Contains(errorReasons, reason) }

var errorReasons = []string{v1alpha1.ReasonEvaluationError, v1alpha1.ReasonInvalidSpec, v1alpha1.ReasonExternalCallFailed, v1alpha1.ReasonOverBudget, v1alpha1.ReasonClassNotFound}

// judgeGate is judge for an object that is a gate, whose status may not be taken at its word.
func (t *target) judgeGate(s *subject) judgement {
	j := t.judge(s)
	j.until = s.nextChange()
	reason := s.content.Condition(v1alpha1.ConditionOpened).Reason
	if reason == v1alpha1.ReasonDeadlineExceeded {
		reason = s.content.Condition(v1alpha1.ConditionClosed).Reason // which keeps that of an error
	}
	if IsUnknownReason(reason) {
		j.opening, j.soaking, j.staying = truth.Unknown, truth.Unknown, truth.Unknown
		switch {
		case !IsErrorReason(reason):
			j.reason, j.why = v1alpha1.BlockerWaiting, "is closed, and waits for evidence"
		case s.env.Private:
			j.reason, j.why = v1alpha1.BlockerError, "is closed by an error"
		default:
			j.reason, j.why = v1alpha1.BlockerError, "is closed by an error ("+reason+")"
		}
		// Only Stalled tells of a failure behind the error, and an invalid gate is Stalled without one.
		if reason == v1alpha1.ReasonInvalidSpec || s.content.Condition(v1alpha1.ConditionStalled).Status != "True" {
			j.failure = ""
		}
	}
	if !t.allowStale && !s.content.ObservesItsGeneration() {
		j.markStale("its status")
		j.failure = ""
	}
	return j
}
