package status

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/truth"
)

// describe fills in all of a status but its state, count, soak, deadline, revisions and history.
func describe(s *v1alpha1.GateStatus, in Input, v *evaluator.Verdict, heldSince time.Time) {
	s.ObservedGeneration, s.SpecHash, s.HeldSince = in.Generation, v.SpecHash, v1alpha1.NewTime(heldSince)
	s.Outputs, s.LatchedTargets, s.NextWindowChange = v.Outputs, v.Latched, v1alpha1.NewTime(v.NextEdge)
	s.GracePeriods, s.Queries, s.OpensAt = v.GracePeriods, v.Queries, v1alpha1.NewTime(v.OpensAt)
	s.Class, s.ApprovalSubject, s.Approvals, s.VerifiedOverrides = v.Class, v.ApprovalSubject, v.Approvals, v.VerifiedOverrides

	open, stalled := s.State == v1alpha1.Opened, v.Stalled
	reason, message := word(s, v)
	cause := reason
	if exceeded(s.Deadline, in.Now) && !stalled && v.Override == "" {
		stalled, reason, message = true, v1alpha1.ReasonDeadlineExceeded, "it has not opened within its deadline of "+string(v1alpha1.NewDuration(v.Deadline))+"; "+message
	}
	s.Conditions = make([]metav1.Condition, 0, 3)
	add := func(kind string, isTrue bool) {
		s.Conditions = append(s.Conditions, metav1.Condition{
			Type: kind, Status: metav1.ConditionStatus(truth.Of(isTrue).String()), Reason: reason, Message: message,
		})
	}
	add(v1alpha1.ConditionOpened, open)
	add(v1alpha1.ConditionClosed, !open)
	if evaluator.IsErrorReason(cause) {
		s.Conditions[1].Reason = cause // a deadline must not make evidence of a gate that an error has closed
	}
	add(v1alpha1.ConditionReady, open)
	if stalled && !open {
		add(v1alpha1.ConditionStalled, true)
	}
	if v.Enforced != nil {
		s.Conditions = append(s.Conditions, *v.Enforced)
	}
	for i := range s.Conditions {
		s.Conditions[i].ObservedGeneration = in.Generation
	}
	s.TargetConditions = slices.Clone(v.Targets)
	stamp(s.Conditions, in.Stored.Conditions, in.Now)
	stamp(s.TargetConditions, in.Stored.TargetConditions, in.Now)
}

// word gives the reason and the message for a verdict, as consolidation has left it.
func word(s *v1alpha1.GateStatus, v *evaluator.Verdict) (reason, message string) {
	open, onlyExcused := s.State == v1alpha1.Opened, v.Excused && v.Hold == evaluator.NotHeld
	switch {
	case open && v.Result == truth.Pending && onlyExcused:
		return v1alpha1.ReasonGateConditionMet, "still open for now: " + v.Message
	case open && v.Result == truth.Pending:
		return v1alpha1.ReasonGateConditionMet, "still open on its last results: " + v.Message
	case !open && v.Result == truth.True:
		message = "all rules hold"
		if s.Soak == nil || v.Pacing.Count > 1 {
			message += fmt.Sprintf("; %d/%d consecutive valid evaluations, %s apart", s.ConsecutiveValidEvaluations, v.Pacing.Count, v.Pacing.Delay)
		}
		return v1alpha1.ReasonConsolidating, message + wordSoak(s.Soak, v.Soak)
	case s.Soak != nil && onlyExcused:
		return v1alpha1.ReasonConsolidating, v.Message + wordSoak(s.Soak, v.Soak)
	}
	return v.Reason, v.Message + wordSoak(s.Soak, v.Soak)
}

func wordSoak(s *v1alpha1.Soak, length time.Duration) string {
	switch {
	case s == nil:
		return ""
	case s.ExpectedEnd == nil:
		return fmt.Sprintf("; the soak stands still at %s of %s", s.Observed, v1alpha1.NewDuration(length))
	}
	return fmt.Sprintf("; the soak is at %s of %s", s.Observed, v1alpha1.NewDuration(length))
}

// stamp sets each lastTransitionTime, which moves only when the condition's status does.
func stamp(conditions, stored []metav1.Condition, now time.Time) {
	for i := range conditions {
		c := &conditions[i]
		c.LastTransitionTime = metav1.NewTime(now.Truncate(time.Second))
		if old := meta.FindStatusCondition(stored, c.Type); old != nil && old.Status == c.Status && !old.LastTransitionTime.IsZero() {
			c.LastTransitionTime = old.LastTransitionTime
		}
	}
}

func reasonOf(s v1alpha1.GateStatus) string { return openedOf(&s).Reason }

func openedOf(s *v1alpha1.GateStatus) metav1.Condition {
	if c := meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionOpened); c != nil {
		return *c
	}
	return metav1.Condition{}
}
