package records

import (
	"cmp"
	"slices"

	"gate.sh/controller/internal/rules/people"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// maxDecisions leaves room for all whom a status can name as approvers.
const maxDecisions = 100

// approvalReader gives the GateApprovals for a gate's name, and the policy that checks them. The status has names
// alone, so the times and the comments come from there.
type approvalReader func() ([]v1alpha1.GateApproval, evaluator.Policy)

func (g *gateState) approvers() (names []string) {
	for _, a := range g.Approvals {
		names = append(names, a.ApprovedBy...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (g *gateState) rejecters() (names []string) {
	for _, a := range g.Approvals {
		names = append(names, a.RejectedBy...)
	}
	return names
}

// namesDeciders reports whether the status says who has decided on a revision, and so also who has not.
func (g *gateState) namesDeciders(revision string) bool {
	return revision == g.Revision && (len(g.Approvals) == 0 && g.rules.Hash != "" || len(g.Approvals) > 0 && g.Approvals[0].Required > 0)
}

func (g *gateState) isRejected(r *v1alpha1.GateRecordSpec) bool {
	if g.namesDeciders(string(r.Revision)) {
		return len(g.rejecters()) > 0
	}
	return slices.ContainsFunc(r.Decisions, func(d v1alpha1.RecordedDecision) bool { return d.Decision == v1alpha1.Rejected })
}

// named gives those whom the status names for a revision: the present deciders, or else those in the history.
func (g *gateState) named(revision string) (approvers, rejecters []string) {
	if g.namesDeciders(revision) {
		approvers, rejecters = g.approvers(), g.rejecters()
	}
	for _, entry := range g.History {
		switch {
		case entry.Revision != revision || evaluator.IsImposed(entry.Reason):
		case entry.State == v1alpha1.Opened:
			approvers = append(approvers, entry.By...)
		case !g.namesDeciders(revision):
			rejecters = append(rejecters, entry.By...)
		}
	}
	return approvers, rejecters
}

// eligible returns a person with one group for each condition that they may decide on. It is false if there is no such condition.
func (g *gateState) eligible(by v1alpha1.Approver) (_ v1alpha1.Approver, ok bool) {
	kept := v1alpha1.Approver{User: by.User}
	for _, a := range g.Approvals {
		ok = ok || people.Eligible{Users: a.Users, Groups: a.Groups}.Has(by)
		if at := slices.IndexFunc(by.Groups, func(group string) bool { return slices.Contains(a.Groups, group) }); at >= 0 && !slices.Contains(kept.Groups, by.Groups[at]) {
			kept.Groups = append(kept.Groups, by.Groups[at])
		}
	}
	return kept, ok
}

// hasDecisionsOf reports whether a record agrees with the status about who has decided, so that no GateApproval need be read.
func (g *gateState) hasDecisionsOf(r *v1alpha1.GateRecordSpec) bool {
	revision := string(r.Revision)
	approvers, rejecters := g.named(revision)
	lacking := slices.Concat(approvers, rejecters)
	for _, d := range r.Decisions {
		name := d.By.Username
		_, isEligible := g.eligible(d.By)
		isNamed := d.Decision == v1alpha1.Approved && slices.Contains(g.approvers(), name) && d.Subject == g.ApprovalSubject ||
			d.Decision == v1alpha1.Rejected && slices.Contains(rejecters, name)
		if g.namesDeciders(revision) && (!isNamed || !isEligible) {
			return false
		}
		lacking = slices.DeleteFunc(lacking, func(other string) bool { return other == name })
	}
	mayBeRenewed := revision == g.Revision && slices.ContainsFunc(g.Approvals, func(a v1alpha1.ApprovalStatus) bool { return a.Expires != nil })
	return len(lacking) == 0 && !mayBeRenewed
}

// applyDecisions brings a record's decisions and their events up to date.
func (g *gateState) applyDecisions(r *v1alpha1.GateRecordSpec, read approvalReader) {
	all, policy := read()
	own := g.approvalsFor(string(r.Revision), all)
	g.forgetDeleted(r, own)
	for _, a := range own {
		by, isEligible := g.eligible(a.Spec.By)
		isChecked := policy.Checked(a.CreationTimestamp.Time)
		decision := v1alpha1.RecordedDecision{GateUID: g.uid, Time: *v1alpha1.NewTime(a.CreationTimestamp.Time), Decision: a.Spec.Decision, By: by}
		switch {
		case !isEligible:
			continue
		case a.Spec.Decision == v1alpha1.Rejected:
			decision.Comment = value.Clip(a.Spec.Comment, 200)
			setDecision(r, decision)
		case !isChecked:
			continue
		case g.hasCounted(r, &a):
			decision.Subject = a.Spec.Subject
			setDecision(r, decision)
		case !takeBackRejection(r, decision):
			continue
		}
		event := newEvent(v1alpha1.EventType(a.Spec.Decision), a.CreationTimestamp.Time, "")
		event.By, event.Verified, event.Message = by.Username, isChecked, a.Spec.Comment
		addEvents(r, event)
	}
	g.addVanishedRejections(r, own)
}

// hasCounted goes by the names in the status. For a revision that passed before it had a record, there may be none.
func (g *gateState) hasCounted(r *v1alpha1.GateRecordSpec, a *v1alpha1.GateApproval) bool {
	revision := string(r.Revision)
	approvers, _ := g.named(revision)
	switch {
	case g.namesDeciders(revision):
		return slices.Contains(approvers, a.Spec.By.Username) && a.Spec.Subject == g.ApprovalSubject
	case len(approvers) > 0:
		return slices.Contains(approvers, a.Spec.By.Username)
	}
	return r.Outcome == "" && r.PassedAt != nil && !a.CreationTimestamp.After(r.PassedAt.Time)
}

// addVanishedRejections is for those that the status names, and that have gone with the gate before they could be read.
func (g *gateState) addVanishedRejections(r *v1alpha1.GateRecordSpec, own []v1alpha1.GateApproval) {
	if !g.namesDeciders(string(r.Revision)) {
		return
	}
	for _, a := range g.Approvals {
		for _, name := range a.RejectedBy {
			isRecorded := slices.ContainsFunc(r.Decisions, func(d v1alpha1.RecordedDecision) bool {
				return d.By.Username == name && d.Decision == v1alpha1.Rejected
			})
			exists := slices.ContainsFunc(own, func(a v1alpha1.GateApproval) bool {
				return a.Spec.By.Username == name && a.Spec.Decision == v1alpha1.Rejected
			})
			if isRecorded || exists {
				continue
			}
			event := newEvent(v1alpha1.EventRejected, g.seen, g.failure(g.Revision))
			event.By = name
			addEvents(r, event)
			by := v1alpha1.Approver{User: v1alpha1.User{Username: name}, Groups: a.Groups[:min(len(a.Groups), 1)]}
			setDecision(r, v1alpha1.RecordedDecision{GateUID: g.uid, Time: event.Time, Decision: v1alpha1.Rejected, By: by})
		}
	}
}

// approvalsFor is in the evaluator's order: oldest first, and within one second the rejections last.
func (g *gateState) approvalsFor(revision string, all []v1alpha1.GateApproval) []v1alpha1.GateApproval {
	own := slices.DeleteFunc(slices.Clone(all), func(a v1alpha1.GateApproval) bool {
		return a.Spec.Gate.UID != g.uid || string(a.Spec.Revision) != revision
	})
	slices.SortStableFunc(own, func(a, b v1alpha1.GateApproval) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Spec.Decision, b.Spec.Decision))
	})
	return own
}

// forgetDeleted drops the decisions that an administrator has deleted, so that no restore brings them back. Those that
// go with their gate stay.
func (g *gateState) forgetDeleted(r *v1alpha1.GateRecordSpec, own []v1alpha1.GateApproval) {
	if !g.namesDeciders(string(r.Revision)) || g.isBeingDeleted {
		return
	}
	r.Decisions = slices.DeleteFunc(r.Decisions, func(d v1alpha1.RecordedDecision) bool {
		named := g.approvers()
		if d.Decision == v1alpha1.Rejected {
			named = g.rejecters()
		}
		return d.GateUID == g.uid && !slices.Contains(named, d.By.Username) && !slices.ContainsFunc(own, func(a v1alpha1.GateApproval) bool {
			return a.Spec.By.Username == d.By.Username && a.Spec.Decision == d.Decision && a.CreationTimestamp.Time.Equal(d.Time.Time)
		})
	})
}

// setDecision replaces a person's decision, unless that is later.
func setDecision(r *v1alpha1.GateRecordSpec, d v1alpha1.RecordedDecision) {
	switch at := slices.IndexFunc(r.Decisions, func(old v1alpha1.RecordedDecision) bool { return old.By.Username == d.By.Username }); {
	case at >= 0 && !r.Decisions[at].Time.After(d.Time.Time):
		r.Decisions[at] = d
	case at < 0 && len(r.Decisions) < maxDecisions:
		r.Decisions = append(r.Decisions, d)
	}
}

// takeBackRejection is for an approval that does not count, such as the requester's. It reports whether there was a rejection.
func takeBackRejection(r *v1alpha1.GateRecordSpec, approval v1alpha1.RecordedDecision) bool {
	before := len(r.Decisions)
	r.Decisions = slices.DeleteFunc(r.Decisions, func(d v1alpha1.RecordedDecision) bool {
		return d.By.Username == approval.By.Username && d.Decision == v1alpha1.Rejected && d.Time.Before(approval.Time.Time)
	})
	return len(r.Decisions) < before
}
