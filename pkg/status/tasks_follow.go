package status

import (
	"slices"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/truth"
)

func (p *planner) planRollback(tasks *Tasks) {
	const kind = v1alpha1.ConditionRolledBack
	next, found := p.next, p.verdict.WhenFailed
	memory := *next.WhenFailed
	if next.State == v1alpha1.Opened && next.Revision != "" {
		if next.Revision != memory.Last {
			memory.Last, memory.Previous = next.Revision, memory.Last
		}
		if memory.RolledBackFrom != memory.Previous {
			memory.RolledBackFrom = ""
		}
	}
	next.WhenFailed, tasks.Revision = &memory, found.To
	switch report := p.in.Reports.Revision; {
	case found.Reason == "":
		p.sayAgain(kind, "the gate that whenFailed names cannot be read")
	case found.To != "" && report.Revision == found.To:
		p.say(kind, truth.False, v1alpha1.ReasonRevisionNotSet, report.Message)
	case found.To != "":
		p.say(kind, truth.False, v1alpha1.ReasonRollingBack, found.Message)
	case found.Reason == v1alpha1.ReasonGateFailed && memory.RolledBackFrom == memory.Last:
		p.say(kind, truth.False, v1alpha1.ReasonRollbackBlocked, found.Blocked)
	case found.Reason == v1alpha1.ReasonGateFailed && memory.RolledBackFrom == "":
		p.say(kind, truth.False, v1alpha1.ReasonNotNeeded, found.NotNeeded)
	default:
		p.say(kind, truth.Of(found.Reason == v1alpha1.ReasonGateFailed), found.Reason, found.Message)
	}
}

func (p *planner) planFollowing(tasks *Tasks) {
	const kind = v1alpha1.ConditionFollowing
	next, found, report := p.next, p.verdict.Followed, p.in.Reports.Revision
	follows, unfinished := "follows target "+found.Target, p.unfinished()
	moves := found.Next != "" && unfinished == "" && tasks.Revision == ""
	if moves {
		tasks.Revision = found.Next
	}
	switch {
	case next.Follow.Revision != next.Revision && next.Revision != "":
		p.say(kind, truth.Unknown, v1alpha1.ReasonWaitingForEvidence, "target "+found.Target+" cannot be read")
	case moves && report.Revision == found.Next:
		p.say(kind, truth.False, v1alpha1.ReasonRevisionNotSet, report.Message)
	case next.Follow.Paused:
		p.say(kind, truth.False, v1alpha1.ReasonPaused, "someone has set the revision "+next.Follow.Revision+"; to follow target "+found.Target+" again, run kubectl gate promote with --latest")
	case moves && p.previous.Follow != nil:
		next.Follow = &v1alpha1.FollowStatus{Revision: next.Follow.Revision, Latest: p.previous.Follow.Latest} // or a write would come before the move
		p.say(kind, truth.True, v1alpha1.ReasonFollowing, follows)
	case found.Next != "" && unfinished != "":
		p.say(kind, truth.True, v1alpha1.ReasonFollowing, follows+", and takes "+found.Next+" once "+unfinished)
	default:
		p.say(kind, truth.True, v1alpha1.ReasonFollowing, follows)
	}
}

// unfinished completes a sentence on what the gate waits for before it takes the next revision, or is "".
func (p *planner) unfinished() string {
	next, v := p.next, p.verdict
	hasOpened := v1alpha1.IndexOfRevision(next.PassedRevisions, next.Revision) >= 0
	isApproved := slices.ContainsFunc(next.Approvals, func(a v1alpha1.ApprovalStatus) bool { return len(a.ApprovedBy) > 0 })
	isLost := v.Stalled || v.Revisions.IsWithdrawnUpstream || exceeded(next.Deadline, p.in.Now) && !v.Imposed()
	switch {
	case !v.Followed.IsOfAGate, next.Revision == "", isLost:
	case p.hasUnwritten:
		return "the updates for " + next.Revision + " are written"
	case next.RollbackUntil != nil && v.WhenFailed != nil && (v.WhenFailed.IsUnderWay || next.WhenFailed.RolledBackFrom == next.WhenFailed.Last):
		return "the rollback to " + next.Revision + " has taken effect"
	case v.Revisions.ApprovalsUnread, v.Hold == evaluator.Loading, v.Unfinished, v.Effects.Call != nil && !hasOpened:
		return next.Revision + " has been evaluated"
	case hasOpened:
	case next.Soak != nil || next.ConsecutiveValidEvaluations > 0:
		return "the soak of " + next.Revision + " has ended"
	case isApproved:
		return next.Revision + ", which has an approval, has passed or is rejected"
	}
	return ""
}
