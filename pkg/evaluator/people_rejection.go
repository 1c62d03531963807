package evaluator

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"gate.sh/controller/internal/rules/people"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// maxForgottenRejections is well below the length of status.withdrawnRevisions, so that all of them stay in it.
const maxForgottenRejections = 5

// WithRejecters lets rejections count for a program that cannot be used, and returns any other as it is. Whoever may
// set just the revision could otherwise keep a rejected one in the list that other gates go by. It is for Gates alone.
func (p *Program) WithRejecters(specJSON string, stored []v1alpha1.ApprovalStatus) *Program {
	if p.err == nil || len(p.approvals) > 0 {
		return p
	}
	var approvals []approval
	for _, list := range []string{"when", "or", "anyOf"} {
		for i, condition := range gjson.Get(specJSON, list).Array() {
			var declared v1alpha1.Approval
			if json.Unmarshal([]byte(condition.Get("approval").Raw), &declared) == nil {
				approvals = append(approvals, approval{path: specPath.Child(list).Index(i).String(), Eligible: people.Eligible{Users: declared.Users, Groups: declared.Groups}})
			}
		}
	}
	if approvals == nil {
		for _, a := range stored {
			approvals = append(approvals, approval{path: a.Path, Eligible: people.Eligible{Users: a.Users, Groups: a.Groups}})
		}
	}
	if approvals == nil {
		return p
	}
	own := *p
	own.extras = new(*p.extras)
	own.approvals = approvals[:min(len(approvals), maxApprovals)]
	return &own
}

// keepRejecters is for a program that cannot be used. Its status goes on saying who may reject.
func (e *evaluation) keepRejecters() {
	for _, a := range e.approvals {
		e.verdict.Status.Approvals = append(e.verdict.Status.Approvals, v1alpha1.ApprovalStatus{Path: a.path, Users: a.Users, Groups: a.Groups})
	}
}

// findRejectedPassed needs no more of the program than its approval conditions.
func (e *evaluation) findRejectedPassed() {
	in, before := &e.in.Approvals, &e.in.Previous
	if len(e.approvals) == 0 || in.Decisions == nil || cmp.Or(in.Problem, in.Policy.Problem) != nil {
		return
	}
	var forgotten []Decision
	for _, revision := range slices.Compact(slices.Sorted(slices.Values(in.Contested))) {
		isListed := v1alpha1.IndexOfRevision(before.PassedRevisions, revision) >= 0
		if !isListed && !before.MayHaveForgotten() && v1alpha1.IndexOfRevision(before.WithdrawnRevisions, revision) < 0 {
			continue
		}
		inForce := e.rejectionsOf(revision)
		e.noteRejections(inForce)
		switch {
		case len(inForce) == 0, !isListed && !before.MayHaveForgotten():
		case isListed:
			e.verdict.Revisions.Rejected = append(e.verdict.Revisions.Rejected, revision)
		default:
			forgotten = append(forgotten, inForce[len(inForce)-1]) // a later gate may remember that it has passed
		}
	}
	slices.SortStableFunc(forgotten, func(a, b Decision) int { return b.Created.Compare(a.Created) })
	for _, d := range forgotten[:min(len(forgotten), maxForgottenRejections)] {
		e.verdict.Revisions.Rejected = append(e.verdict.Revisions.Rejected, string(d.Revision))
	}
}

func (e *evaluation) noteRejections(inForce []Decision) {
	for _, d := range inForce[:min(len(inForce), maxNames)] {
		rejection := v1alpha1.Rejection{Revision: string(d.Revision), By: d.By.Username, Verified: e.isChecked(d), Comment: value.Line(d.Comment, 200)}
		e.verdict.Revisions.Rejections = append(e.verdict.Revisions.Rejections, rejection)
	}
}

func (e *evaluation) rejectionsOf(revision string) (inForce []Decision) {
	decisions := e.decisions(revision)
	for i := range e.approvals {
		inForce = append(inForce, e.rejections(&e.approvals[i], decisions)...)
	}
	return inForce
}

// rejections returns, oldest first, the last one of each eligible person who has not approved since. It goes by the
// very name, since several people may share a role.
func (e *evaluation) rejections(a *approval, decisions []Decision) (inForce []Decision) {
	decided := map[string]bool{}
	for _, d := range slices.Backward(decisions) {
		if decided[d.By.Username] || !a.Has(d.By) || d.Decision == v1alpha1.Approved && !e.isChecked(d) {
			continue
		}
		decided[d.By.Username] = true
		if d.Decision != v1alpha1.Approved {
			inForce = append(inForce, d)
		}
	}
	slices.Reverse(inForce)
	return inForce
}

// reject blames the first condition that has a rejection.
func (e *evaluation) reject(names []string, comment string) {
	v := &e.verdict
	at := slices.IndexFunc(v.Status.Approvals, func(a v1alpha1.ApprovalStatus) bool { return len(a.RejectedBy) > 0 })
	message := strings.TrimSuffix("rejected by "+listNames(names)+": "+value.Line(comment, 200), ": ")
	e.rejection = new(blockerAt(v.Status.Approvals[at].Path, v1alpha1.BlockerRejected, message))
	v.By, v.Revisions.Rejected = names, append(v.Revisions.Rejected, e.revision)
}
