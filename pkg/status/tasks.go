package status

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/truth"
)

// Tasks are the writes that a status asks for once it is stored.
type Tasks struct {
	// Revision is the one to set, or "".
	Revision string
	// Updates are those that have yet to be written, for the opening at Since.
	Updates []evaluator.Update
	Since   time.Time
	// HasFailed means that an attempt at those is known to have failed.
	HasFailed bool
}

// Any reports whether there is something to write.
func (t *Tasks) Any() bool { return t.Revision != "" || len(t.Updates) > 0 }

// Reports are what has come of earlier tasks.
type Reports struct {
	Revision RevisionReport
	Updates  UpdatesReport
}

// RevisionReport says why a revision could not be set. It is zero if nothing has failed.
type RevisionReport struct{ Revision, Message string }

// UpdatesReport is about the opening at Since.
type UpdatesReport struct {
	Since time.Time
	// Written has the keys of the updates that are done with. Remark is about those that were left alone.
	Written []string
	Remark  string
	// Unsure has the keys of those that may have been written, although that is not known.
	Unsure []string
	// Reason and Message are set while the others fail.
	Reason, Message string
}

// planTasks fills in what a status, whose state and revisions are decided, says of following and of updates. It adds their
// conditions to the status.
func planTasks(next, previous *v1alpha1.GateStatus, v *evaluator.Verdict, in Input) (tasks Tasks) {
	p := planner{next: next, previous: previous, verdict: v, in: in}
	if v.Updates != nil {
		p.planUpdates(&tasks)
	}
	if v.WhenFailed != nil {
		p.planRollback(&tasks)
	}
	if v.Followed != nil {
		p.planFollowing(&tasks)
	}
	return tasks
}

type planner struct {
	next, previous *v1alpha1.GateStatus
	verdict        *evaluator.Verdict
	in             Input
	// hasUnwritten means that the gate has opened for its revision, and that some updates for that are missing.
	hasUnwritten bool
}

func (p *planner) say(kind string, isTrue truth.Value, reason, message string) {
	condition := metav1.Condition{Type: kind, Status: metav1.ConditionStatus(isTrue.String()), Reason: reason, Message: value.Line(message, 2048)}
	p.next.Conditions = append(slices.Clip(p.next.Conditions), condition)
}

// last is zero if the stored status has no such condition.
func (p *planner) last(kind string) metav1.Condition {
	if c := meta.FindStatusCondition(p.in.Stored.Conditions, kind); c != nil {
		return *c
	}
	return metav1.Condition{}
}

// sayAgain is for evidence that is out of sight.
func (p *planner) sayAgain(kind, message string) {
	if last := p.last(kind); last.Type != "" && p.in.Stored.Revision == p.next.Revision {
		p.next.Conditions = append(slices.Clip(p.next.Conditions), last)
	} else {
		p.say(kind, truth.Unknown, v1alpha1.ReasonWaitingForEvidence, message)
	}
}
