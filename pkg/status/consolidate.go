package status

import (
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/truth"
)

// advance returns the verdict's status with the state, the count and the soak. It goes by the clock, so events cannot hurry it.
func advance(previous *v1alpha1.GateStatus, v *evaluator.Verdict, soak *soak, now time.Time, step *Step) v1alpha1.GateStatus {
	opened, next := v.Status, v.Status
	opened.State, opened.ConsecutiveValidEvaluations, next.State = v1alpha1.Opened, v.Pacing.Count, v1alpha1.Closed
	switch {
	case v.Imposed() && v.Result == truth.True:
		next.State = v1alpha1.Opened
		return next
	case v.SameRules() && previous.State == v1alpha1.Opened && v.Result >= truth.Pending, v.Continuity == evaluator.StaysOpen && v.Result == truth.True:
		return opened
	case v.Result < truth.Pending, v.Result == truth.Pending && soak == nil && !waitsForCall(v):
		return next
	case v.SameRules() && previous.LastCountedTime != nil:
		next.ConsecutiveValidEvaluations, next.LastCountedTime = previous.ConsecutiveValidEvaluations, previous.LastCountedTime
		next.Soak = previous.Soak
	}
	next.Soak = soak.saved(next.Soak, v.Pacing.Soak, now)
	if v.Result != truth.True {
		return next // the count stands still with the soak, or until the call has ended
	}
	if next.LastCountedTime == nil || next.ConsecutiveValidEvaluations < v.Pacing.Count && !now.Before(next.LastCountedTime.Add(v.Pacing.Delay)) {
		next.ConsecutiveValidEvaluations++
		next.LastCountedTime = v1alpha1.NewTime(now)
	}
	if next.ConsecutiveValidEvaluations < v.Pacing.Count {
		step.wakeBy(next.LastCountedTime.Add(v.Pacing.Delay))
	} else if soak.done(v.Pacing.Soak) {
		return opened
	}
	return next
}
