package status

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/times"
	"gate.sh/controller/pkg/truth"
)

// describe fills in the conditions and the blockers of a status whose state, count, soak and deadline are decided.
func describe(s *v1alpha1.GateStatus, in Input, v *evaluator.Verdict) {
	open, stalled := s.State == v1alpha1.Opened, v.Stalled
	cause, blockers := causeOf(s, v), slices.Concat(v.Status.Blockers, consolidationBlockers(s, v))
	reason := cause
	if exceeded(s.Deadline, in.Now) && !stalled && !v.Imposed() {
		stalled, reason = true, v1alpha1.ReasonDeadlineExceeded
		blockers = slices.Insert(blockers, 0, v1alpha1.Blocker{
			Path: v.Pacing.Path + ".deadline", Reason: v1alpha1.BlockerDeadline,
			Message: "it has not opened within its deadline of " + string(v1alpha1.NewDuration(v.Pacing.Deadline)),
		})
	}
	message := messageOf(s, v, blockers)
	s.ObservedGeneration, s.Blockers, s.GracePeriods = in.Generation, nil, markGracePeriods(s, v, in.Now)
	if !open {
		s.Blockers, s.ValidUntil = shortened(blockers), nil
	}
	for _, grace := range s.GracePeriods {
		if grace.KeepsOpen {
			s.ValidUntil = v1alpha1.NewTime(times.Earliest(s.ValidUntil.Get(), grace.Until.Time))
		}
	}
	others := s.Conditions
	s.Conditions = make([]metav1.Condition, 0, 3+len(others))
	add := func(kind string, isTrue bool) {
		s.Conditions = append(s.Conditions, metav1.Condition{
			Type: kind, Status: metav1.ConditionStatus(truth.Of(isTrue).String()), Reason: reason, Message: message,
		})
	}
	add(v1alpha1.ConditionOpened, open)
	add(v1alpha1.ConditionClosed, !open)
	if evaluator.IsUnknownReason(cause) {
		s.Conditions[1].Reason = cause // a deadline must not make evidence of a gate that is closed for want of it
	}
	add(v1alpha1.ConditionReady, open)
	if stalled && !open {
		add(v1alpha1.ConditionStalled, true)
	}
	s.Conditions = append(s.Conditions, others...)
	for i := range s.Conditions {
		s.Conditions[i].ObservedGeneration = in.Generation
	}
	s.TargetConditions = slices.Clone(v.Status.TargetConditions)
	stamp(s.Conditions, in.Stored.Conditions, in.Now)
	stamp(s.TargetConditions, in.Stored.TargetConditions, in.Now)
}

// isOnlyTolerating reports whether a verdict waits for a grace period or a stale status, and for no hold.
func isOnlyTolerating(v *evaluator.Verdict) bool { return v.Tolerating && v.Hold == evaluator.NotHeld }

// causeOf gives the reason for a verdict, as consolidation has left it.
func causeOf(s *v1alpha1.GateStatus, v *evaluator.Verdict) string {
	switch open := s.State == v1alpha1.Opened; {
	case open && v.Result == truth.Pending:
		return v1alpha1.ReasonGateConditionMet
	case !open && v.Result == truth.True, s.Soak != nil && isOnlyTolerating(v):
		return v1alpha1.ReasonConsolidating
	}
	return v.Reason
}

func messageOf(s *v1alpha1.GateStatus, v *evaluator.Verdict, blockers []v1alpha1.Blocker) string {
	switch open := s.State == v1alpha1.Opened; {
	case open && v.Result == truth.True:
		return v.Message
	case open && isOnlyTolerating(v):
		return "still open for now: " + v.Message
	case open:
		return "still open on its last results: " + v.Message
	case v.Result == truth.True && blockers[0].Reason != v1alpha1.BlockerDeadline:
		return v.Message + "; " + v1alpha1.DescribeBlockers(blockers)
	}
	return v1alpha1.DescribeBlockers(blockers)
}

// consolidationBlockers are the count and the soak, while they are under way.
func consolidationBlockers(s *v1alpha1.GateStatus, v *evaluator.Verdict) (blockers []v1alpha1.Blocker) {
	path, pacing := v.Pacing.Path+".consolidation", v.Pacing
	if missing := pacing.Count - s.ConsecutiveValidEvaluations; s.State == v1alpha1.Closed && v.Result == truth.True && (missing > 0 || s.Soak == nil) {
		blockers = append(blockers, v1alpha1.Blocker{
			Path: path + ".count", Reason: v1alpha1.BlockerConsolidation,
			Message: fmt.Sprintf("%d/%d consecutive valid evaluations, %s apart", s.ConsecutiveValidEvaluations, pacing.Count, pacing.Delay),
			Until:   v1alpha1.NewTime(s.LastCountedTime.Add(time.Duration(missing) * pacing.Delay)),
		})
	}
	if s.Soak == nil {
		return blockers
	}
	progress := "the soak is at %s of %s"
	if s.Soak.ExpectedEnd == nil {
		progress = "the soak stands still at %s of %s"
	}
	return append(blockers, v1alpha1.Blocker{
		Path: path + ".for", Reason: v1alpha1.BlockerSoak, Message: fmt.Sprintf(progress, s.Soak.Observed, v1alpha1.NewDuration(pacing.Soak)), Until: s.Soak.ExpectedEnd,
	})
}

// maxBlockerMessage bounds what the blockers add to a status. The gate's message has more of the first few.
const maxBlockerMessage = 600

func shortened(blockers []v1alpha1.Blocker) []v1alpha1.Blocker {
	blockers = blockers[:min(len(blockers), v1alpha1.MaxBlockers)]
	for i := range blockers {
		blockers[i].Message = value.Clip(blockers[i].Message, maxBlockerMessage)
	}
	return blockers
}

func markGracePeriods(s *v1alpha1.GateStatus, v *evaluator.Verdict, now time.Time) []v1alpha1.GracePeriod {
	periods := slices.Clone(v.Status.GracePeriods)
	for i, p := range periods {
		periods[i].KeepsOpen = s.State == v1alpha1.Opened && v.Result == truth.Pending && v.Tolerating && p.TrueSince == nil && now.Before(p.Until.Get())
	}
	return periods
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
