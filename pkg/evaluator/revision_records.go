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
	// Policy is the one that checks who writes records, and Problem says why the decisions cannot be read.
	Policy  Policy
	Problem *Problem
}

// Past is what a gate that is made anew takes back from the records of an earlier one.
type Past struct {
	// OriginalUID is empty if the records are the gate's own.
	OriginalUID string
	// Revision is the last that the earlier gate was at. Restoring a gate at that one is no rollback.
	Revision          string
	RollbackUntil     *v1alpha1.Time
	Passed, Withdrawn []v1alpha1.PassedRevision
}

// ApplyTo fills in a status that has no past. A nil Past changes nothing.
func (p *Past) ApplyTo(s *v1alpha1.GateStatus) {
	if p != nil {
		s.OriginalUID, s.Revision, s.RollbackUntil = p.OriginalUID, p.Revision, p.RollbackUntil
		s.PassedRevisions, s.WithdrawnRevisions = p.Passed, p.Withdrawn
	}
}

// HasNoPast reports whether a gate has never been evaluated for a revision by usable rules. Its class, or its first
// revision, may come later than the gate.
func HasNoPast(s *v1alpha1.GateStatus) bool {
	unusable := []string{v1alpha1.ReasonInvalidSpec, v1alpha1.ReasonClassNotFound, v1alpha1.ReasonOverBudget}
	return s.OriginalUID == "" && len(s.PassedRevisions)+len(s.WithdrawnRevisions) == 0 && (s.Revision == "" || slices.Contains(unusable, s.OpenedCondition().Reason))
}

// Revision is the spec's.
func (p *Program) Revision() string { return p.revision }

// RulesHash is the same for gates that may share a past: those with the same name, rules, guards and lock.
// It is empty unless the program has a revision, and can be used. Records store it, so every release must give the same.
func (p *Program) RulesHash(gateName string) string {
	if p.revision == "" || p.unusable() != nil {
		return ""
	}
	return hash(gateName, p.rulesHash, strconv.FormatBool(p.locked))
}

// hashRules includes the guards, or what was approved for one repository could be restored for another.
func hashRules(rules v1alpha1.GateSpec, guards []v1alpha1.Guard, written gjson.Result) string {
	if rules.Revision == "" {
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
	return v1alpha1.Request{By: e.requester, Verified: e.requester != "" && e.locked && e.in.Locks.Checked(e.in.Now)}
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
