package evaluator

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// Records is what a Gate knows from its GateRecords.
type Records struct {
	// Searching means that it is not yet known whether the gate has a Past.
	Searching bool
	// Past is nil unless the gate takes one back in this step.
	Past *Past
	// Decisions were made on the gate's revision before it was restored.
	Decisions []Decision
	// SeenPasses are those that the gate had for its revision then.
	SeenPasses []string
	// Policy is the one that checks who writes records, and Problem says why the decisions cannot be read.
	Policy  Policy
	Problem *Problem
}

// Past is what a gate that is made anew takes back from the records of an earlier one.
type Past struct {
	// OriginalUID is empty if the records are the gate's own.
	OriginalUID string
	// Revision is the last that the earlier gate was at. Restoring a gate at that one is no rollback.
	Revision string
	// IsAutomatic means that the controller had set that revision.
	IsAutomatic       bool
	RollbackUntil     *v1alpha1.Time
	Passed, Withdrawn []v1alpha1.PassedRevision
}

// ApplyTo adds the past to a status, which may list what has happened while the records were unread. A nil Past changes nothing.
func (p *Past) ApplyTo(s *v1alpha1.GateStatus) {
	if p == nil {
		return
	}
	without := func(list, others []v1alpha1.PassedRevision) []v1alpha1.PassedRevision {
		return slices.DeleteFunc(slices.Clone(list), func(r v1alpha1.PassedRevision) bool { return v1alpha1.IndexOfRevision(others, r.Revision) >= 0 })
	}
	withdrawn := slices.Concat(without(s.WithdrawnRevisions, p.Withdrawn), p.Withdrawn)
	passed := without(slices.Concat(without(s.PassedRevisions, p.Passed), p.Passed), withdrawn)
	s.PassedRevisions, s.WithdrawnRevisions = passed[:min(len(passed), v1alpha1.MaxPassedRevisions)], withdrawn[:min(len(withdrawn), v1alpha1.MaxWithdrawnRevisions)]
	s.OriginalUID, s.Revision, s.RollbackUntil, s.RecordsUnread = p.OriginalUID, p.Revision, p.RollbackUntil, false
}

// MayRestore reports whether a gate has yet to search for a past. It does so once it has a revision and usable rules,
// either of which may come later than the gate.
func MayRestore(s *v1alpha1.GateStatus) bool {
	return s.RecordsUnread || s.Revision == "" && s.OriginalUID == "" && len(s.PassedRevisions)+len(s.WithdrawnRevisions) == 0
}

// leavesRecordsUnread keeps that chance for a gate that gets a status before it could search.
func (e *evaluation) leavesRecordsUnread() bool {
	before, isGate := &e.in.Previous, e.in.Gate != nil && e.in.Gate.Namespace() != ""
	if e.revision == "" {
		return before.RecordsUnread
	}
	return isGate && MayRestore(before) && (e.in.Records.Searching || e.unusable() != nil)
}

// Revision is the spec's.
func (p *Program) Revision() string { return p.revision }

// RulesHash is the same for gates that may share a past: those with the same name, rules, guards and lock.
// It is empty unless the program has or follows a revision, and can be used. Records store it, so every release must give the same.
func (p *Program) RulesHash(gateName string) string {
	if p.revision == "" && p.follow == nil || p.unusable() != nil {
		return ""
	}
	return hash(gateName, p.rulesHash, strconv.FormatBool(p.locked))
}

// hashRules includes the guards, or what was approved for one repository could be restored for another.
func hashRules(rules v1alpha1.GateSpec, guards []v1alpha1.Guard, written gjson.Result) string {
	if rules.Revision == "" && rules.Follow == nil && rules.ClassName == "" {
		return ""
	}
	rules.Revision, rules.Guards = "", guards
	return identify(&rules, written).hashWith().present
}

// readRequester gives who has asked for the revision, or "".
func readRequester(specJSON []byte, revision string) string {
	request := gjson.GetBytes(specJSON, "requestedBy")
	if revision == "" || request.Get("revision").Str != revision {
		return ""
	}
	return request.Get("username").Str
}

// request is for the history, if the revision is new. As for an override, the first sight decides whether to believe the name.
func (e *evaluation) request() v1alpha1.Request {
	return v1alpha1.Request{Automatic: e.isAutomatic, By: e.requester, Verified: e.requester != "" && e.locked && e.in.Locks.Checked(e.in.Now)}
}

// approvalsProblem says why some decision could be missing, or is nil.
func (e *evaluation) approvalsProblem() *Problem {
	return cmp.Or(e.in.Approvals.Problem, e.in.Approvals.Policy.Problem, e.in.Records.Problem, e.in.Records.Policy.Problem)
}

// isChecked reports whether a policy has checked who made a decision, or who wrote its record.
func (e *evaluation) isChecked(d Decision) bool {
	if d.Recorded != nil {
		return e.in.Records.Policy.Checked(*d.Recorded)
	}
	return e.in.Approvals.Policy.Checked(d.Created)
}
