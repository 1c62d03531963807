package records

import (
	"slices"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// UnknownRules is the value of the current record's label while the rules are not known. It matches no gate.
const UnknownRules = "unknown"

// pastOf takes all records of an earlier gate. It is nil unless that gate's last rules had the given hash.
func pastOf(records []*v1alpha1.GateRecord, rulesHash string) *evaluator.Past {
	records = slices.SortedFunc(slices.Values(records), func(a, b *v1alpha1.GateRecord) int { return b.Spec.UpdatedAt.Compare(a.Spec.UpdatedAt.Time) })
	at := slices.IndexFunc(records, func(r *v1alpha1.GateRecord) bool { return r.Labels[v1alpha1.CurrentLabel] != "" })
	if at < 0 || records[at].Labels[v1alpha1.CurrentLabel] != rulesHash {
		return nil
	}
	current := records[at]
	past := &evaluator.Past{OriginalUID: current.Labels[v1alpha1.OriginalUIDLabel], Revision: string(current.Spec.Revision), RollbackUntil: rollbackUntil(current)}
	for _, event := range current.Spec.Events {
		if event.Type == v1alpha1.EventRequested {
			past.IsAutomatic = event.Automatic
		}
	}
	for _, r := range records {
		switch entry := r.Spec.Entry; {
		case entry == nil:
		case r.Spec.IsWithdrawn():
			past.Withdrawn = append(past.Withdrawn, *entry)
		default:
			past.Passed = append(past.Passed, *entry)
		}
	}
	slices.SortStableFunc(past.Passed, func(a, b v1alpha1.PassedRevision) int { return b.Time.Get().Compare(a.Time.Get()) })
	return past
}

// rollbackUntil is the end of a rollback that has begun since the revision was last requested, or nil.
func rollbackUntil(r *v1alpha1.GateRecord) (until *v1alpha1.Time) {
	for _, event := range r.Spec.Events {
		if event.Type == v1alpha1.EventRolledBack || event.Type == v1alpha1.EventRequested {
			until = event.Until
		}
	}
	return until
}

// DecisionsIn gives those of a record that a gate with this UID takes back: the rejections of the gates before it, and
// their approvals while the revision counts as passed. A withdrawn one may have a rejection that no status has shown. Its own decisions are in GateApprovals.
func DecisionsIn(r *v1alpha1.GateRecord, gateUID string) (decisions []evaluator.Decision) {
	for _, d := range r.Spec.Decisions {
		if d.GateUID != gateUID && (d.Decision != v1alpha1.Approved || r.Spec.Outcome == v1alpha1.OutcomePassed) {
			decisions = append(decisions, evaluator.Decision{
				GateApprovalSpec: v1alpha1.GateApprovalSpec{Subject: d.Subject, Revision: r.Spec.Revision, Decision: d.Decision, By: d.By, Comment: d.Comment},
				Created:          d.Time.Time, Recorded: new(r.CreationTimestamp.Time),
			})
		}
	}
	return decisions
}
