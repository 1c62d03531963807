package status

import (
	"cmp"
	"slices"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// maxAsked is the length of status.askedForApproval.
const maxAsked = 10

// eventsOf says what notifiers are told of a change. previous is the stored status with the gate's restored past.
func eventsOf(next, previous *v1alpha1.GateStatus, in Input, v *evaluator.Verdict) (events []v1alpha1.EventType, rejections []v1alpha1.Rejection) {
	stored := &in.Stored
	add := func(event v1alpha1.EventType, happened bool) {
		if happened {
			events = append(events, event)
		}
	}
	isOpen, sameRevision := next.State == v1alpha1.Opened, stored.Revision == next.Revision
	add(v1alpha1.EventOpened, isOpen && stored.State != v1alpha1.Opened)
	add(v1alpha1.EventClosed, !isOpen && stored.State == v1alpha1.Opened)
	add(v1alpha1.EventPassed, hasPassed(next, next.Revision) && !hasPassed(previous, next.Revision))
	isNewlyImposed := !sameImposition(stored, next, v) || !sameRevision && isOpen
	add(v1alpha1.EventOverridden, v.Reason == v1alpha1.ReasonOverridden && isNewlyImposed)
	// What the rules say of a restored gate's old revision has been told before.
	if in.Past == nil || in.Past.Revision != next.Revision {
		add(v1alpha1.EventRolledBack, v.Reason == v1alpha1.ReasonRollback && isNewlyImposed)
		hasFailed := next.HasFailed() && (v.Revisions.Failed || next.OpenedCondition().Reason == v1alpha1.ReasonDeadlineExceeded)
		add(v1alpha1.EventFailed, hasFailed && len(rejecters(next)) == 0 && (!sameRevision || !stored.TellsOfFailure(next.Revision)))
	}
	if in.Past == nil {
		rejections = newRejections(next, stored, v)
		add(v1alpha1.EventRejected, len(rejections) > 0)
	}
	// A closed status with no blockers is from before they were stored, so the gate has been waiting for a while.
	hasBeenWaiting := stored.State == v1alpha1.Closed && len(stored.Blockers) == 0 && sameRevision
	add(v1alpha1.EventApprovalNeeded, !slices.Equal(next.AskedForApproval, stored.AskedForApproval) && !hasBeenWaiting)
	return events, rejections
}

func hasPassed(s *v1alpha1.GateStatus, revision string) bool {
	at := v1alpha1.IndexOfRevision(s.PassedRevisions, revision)
	return at >= 0 && !s.PassedRevisions[at].Overridden
}

// newRejections are those of the gate's revision that the stored status lacks, and those that withdraw another.
func newRejections(next, stored *v1alpha1.GateStatus, v *evaluator.Verdict) (rejections []v1alpha1.Rejection) {
	knewRejecters := len(stored.Approvals) > 0 && stored.Approvals[0].Required > 0
	for _, r := range v.Revisions.Rejections {
		withdraws := v1alpha1.IndexOfRevision(stored.WithdrawnRevisions, r.Revision) < 0 && v1alpha1.IndexOfRevision(next.WithdrawnRevisions, r.Revision) >= 0
		isNew := r.Revision == next.Revision && (stored.Revision != next.Revision || knewRejecters && !slices.Contains(rejecters(stored), r.By))
		isNew = isNew && (len(stored.History) == 0 || !slices.Contains(stored.History[0].Rejections, r)) // PatchRejections has told of it
		if (withdraws || isNew) && !slices.Contains(rejections, r) && len(rejections) < v1alpha1.MaxEntryRejections {
			rejections = append(rejections, r)
		}
	}
	return rejections
}

// noteAsking lists the revision, or else the subject, once nothing but approvals and time windows is in its way.
func noteAsking(next, stored *v1alpha1.GateStatus, v *evaluator.Verdict) {
	next.AskedForApproval = stored.AskedForApproval
	asked := cmp.Or(next.Revision, next.ApprovalSubject)
	if v.AwaitsOnlyApprovals() && !next.HasFailed() && !slices.Contains(stored.AskedForApproval, asked) {
		next.AskedForApproval = slices.Concat([]string{asked}, stored.AskedForApproval[:min(len(stored.AskedForApproval), maxAsked-1)])
	}
}
