package status

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// timeDeadline sets the deadline, which is nil if the spec has none or if it is spent.
func (t *Tracker) timeDeadline(in Input, v *evaluator.Verdict, step *Step) {
	// A class can change the length, or have none for a while, so it is the start that its gates keep.
	switch {
	case v.ClassName == "":
	case evaluator.SameSpec(in.Stored.SpecHash, v.Status.SpecHash):
		t.firstJudged = in.Stored.FirstJudgedTime
	case t.firstJudged == nil:
		t.firstJudged = v1alpha1.NewTime(in.Now)
	}
	switch {
	case v.Pacing.Deadline == 0, v.ClassName != "" && t.firstJudged == nil:
		t.deadline = nil
	case v.ClassName != "":
		t.deadline = v1alpha1.NewTime(t.firstJudged.Add(v.Pacing.Deadline))
	case in.Stored.SpecHash == v.Status.SpecHash:
		t.deadline = in.Stored.Deadline
	case t.deadline == nil:
		t.deadline = v1alpha1.NewTime(in.Now.Add(v.Pacing.Deadline))
	}
	if in.Now.Before(t.deadline.Get()) {
		step.wakeBy(t.deadline.Time)
	}
}

func exceeded(deadline *v1alpha1.Time, now time.Time) bool {
	return deadline != nil && !now.Before(deadline.Time)
}

// owesFailure reports whether the deadline has passed, and the stored status has yet to say so.
func (t *Tracker) owesFailure(in Input) bool {
	return exceeded(t.deadline, in.Now) && (in.Stored.SpecHash != t.hash || !meta.IsStatusConditionTrue(in.Stored.Conditions, v1alpha1.ConditionStalled))
}
