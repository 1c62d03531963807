package status

import (
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/truth"
)

// refusedRetry is how long a gate whose status was refused waits to try again, unless something happens.
const refusedRetry = 30 * time.Second

// Refusal is what to do about a status that cannot be stored.
type Refusal struct {
	// Writes are closed statuses, each smaller than the last. Store the first that can be.
	Writes []*v1alpha1.GateStatus
	// Wake is when to try the whole status again.
	Wake time.Time
}

// Refused is called in place of Written if the last step's status cannot be stored, however often it
// is tried. The stored one would otherwise stand for ever, and may be open.
func (t *Tracker) Refused(in Input, cause string) Refusal {
	t.pace(in.Now)
	t.interrupted, t.soak = true, nil
	previous := t.previous(in)
	told := evaluator.Verdict{Result: truth.Unknown, Reason: v1alpha1.ReasonEvaluationError, Status: v1alpha1.GateStatus{
		SpecHash: t.hash, Outputs: in.Stored.Outputs, LatchedTargets: in.Stored.LatchedTargets, VerifiedOverrides: in.Stored.VerifiedOverrides,
	}}
	if in.Stored.SpecHash == t.hash {
		told.Status.ApprovalSubject = in.Stored.ApprovalSubject // which may be a former one
	}
	silent, bare := told, evaluator.Verdict{Result: told.Result, Reason: told.Reason}
	told.Status.Blockers = []v1alpha1.Blocker{{Path: "status", Reason: v1alpha1.BlockerError, Message: "its status cannot be stored: " + cause}}

	refusal := Refusal{Wake: in.Now.Add(refusedRetry)}
	for _, v := range []*evaluator.Verdict{&told, &silent, &bare} {
		s := new(v.Status)
		s.State = v1alpha1.Closed
		describe(s, in, v)
		if v != &bare {
			s.Revision, s.RollbackUntil, s.Deadline = previous.Revision, previous.RollbackUntil, t.deadline
			s.PassedRevisions, s.WithdrawnRevisions = previous.PassedRevisions, previous.WithdrawnRevisions
			s.FirstJudgedTime, s.SeenPasses = t.firstJudged, previous.SeenPasses
			s.OriginalUID, s.RecordsUnread = previous.OriginalUID, previous.RecordsUnread
			s.Follow, s.WhenFailed, s.Updates = previous.Follow, previous.WhenFailed, previous.Updates
			record(s, &previous, in, v)
		}
		if same(s, &in.Stored) {
			t.interrupted = false
			break
		}
		refusal.Writes = append(refusal.Writes, s)
	}
	return refusal
}
