package inspect

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// Review is what an approver should know first.
type Review struct {
	// Blockers are the gate's, but for its approval conditions.
	Blockers []v1alpha1.Blocker
	// Failures say how the gate, or a gate before it, has failed for the revision.
	Failures []string
	// Unchecked say what the caller may not read.
	Unchecked []string
}

// ReviewFor looks at a gate, and at those that it selects, for one approver.
func ReviewFor(ctx context.Context, finder *Finder, g *Gate, me v1alpha1.Approver) (r Review, err error) {
	r.Blockers = slices.DeleteFunc(slices.Clone(g.Status.Blockers), func(b v1alpha1.Blocker) bool {
		return b.Reason != v1alpha1.BlockerRejected && slices.ContainsFunc(g.Status.Approvals, func(a v1alpha1.ApprovalStatus) bool { return a.Path == b.Path })
	})
	if failure := ownFailure(&g.Gate, me); failure != "" {
		r.Failures = []string{"it " + failure}
	}
	err = r.addEarlierFailures(ctx, finder, g)
	return r, err
}

// ownFailure says how the gate has failed for its revision, or is "". One's own rejection does not count: approving
// is the way to take that back.
func ownFailure(g *v1alpha1.Gate, me v1alpha1.Approver) string {
	var rejecters []string
	for _, a := range g.Status.Approvals {
		rejecters = append(rejecters, a.RejectedBy...)
	}
	others := slices.DeleteFunc(slices.Clone(rejecters), IsPerson(me))
	if len(others) > 0 {
		return failedFor(g.Status.Revision, "rejected by "+strings.Join(slices.Compact(slices.Sorted(slices.Values(others))), ", "))
	}
	isOtherFailure := func(b v1alpha1.Blocker) bool {
		return b.Reason == v1alpha1.BlockerFailed || b.Reason == v1alpha1.BlockerDeadline
	}
	if len(rejecters) > 0 && !slices.ContainsFunc(g.Status.Blockers, isOtherFailure) {
		return hiddenFailure(g)
	}
	if failure := presentFailure(g, g.Status.Revision); failure != "" {
		return failure
	}
	return withdrawal(g, g.Status.Revision)
}

// addEarlierFailures says how the gates that a gate selects have failed for its revision.
func (r *Review) addEarlierFailures(ctx context.Context, finder *Finder, g *Gate) error {
	if g.classMark == MarkForbidden {
		r.Unchecked = append(r.Unchecked, "you may not read the class "+g.Spec.ClassName+", so the gates before this one were not checked")
	}
	if g.Spec.Revision == "" {
		return nil
	}
	for _, i := range slices.Sorted(maps.Keys(g.needs)) {
		earlier, end, err := finder.follow(ctx, g.needs[i])
		if err != nil {
			return err
		}
		if end == MarkForbidden {
			r.Unchecked = append(r.Unchecked, "you may not read "+g.needs[i].String()+", so it was not checked for a failure")
		}
		revision, asksPassed := revisionAskedBy(g.Spec.Targets[i], g.Spec.Revision)
		for _, other := range earlier {
			failure := presentFailure(&other.Gate, revision)
			if failure == "" && asksPassed {
				failure = pastFailure(&other.Gate, revision)
			}
			if failure != "" && other.title != g.title {
				r.Failures = append(r.Failures, other.Title()+" "+failure)
			}
		}
	}
	return nil
}

// revisionAskedBy takes a template for the gate's own revision, since only an evaluation can render one.
func revisionAskedBy(target v1alpha1.Target, own v1alpha1.Revision) (revision string, asksPassed bool) {
	for _, v := range target.Validators {
		if v.Passed != nil && v1alpha1.Revision(v.Passed.Revision).Valid() {
			return v.Passed.Revision, true
		}
		asksPassed = asksPassed || v.Passed != nil
	}
	return string(own), asksPassed
}

// presentFailure leaves out an invalid gate, which is stalled without having failed.
func presentFailure(g *v1alpha1.Gate, revision string) string {
	if g.Status.Revision != revision {
		return ""
	}
	if c := meta.FindStatusCondition(g.Status.Conditions, v1alpha1.ConditionStalled); c != nil && c.Reason != v1alpha1.ReasonInvalidSpec {
		return failedFor(revision, c.Message)
	}
	return hiddenFailure(g)
}

// hiddenFailure finds a failed target behind an override, under which no gate is stalled.
func hiddenFailure(g *v1alpha1.Gate) string {
	if g.Status.OpenedCondition().Reason != v1alpha1.ReasonOverridden {
		return ""
	}
	for _, target := range g.Status.TargetConditions {
		if target.Reason == v1alpha1.ReasonFailed {
			return failedFor(g.Status.Revision, "target "+target.Type+": "+target.Message)
		}
	}
	return ""
}

// pastFailure is for a gate that may have moved on to another revision.
func pastFailure(g *v1alpha1.Gate, revision string) string {
	if failure := withdrawal(g, revision); failure != "" || v1alpha1.IndexOfRevision(g.Status.PassedRevisions, revision) >= 0 {
		return failure
	}
	for _, e := range g.Status.History {
		if e.Revision == revision && (e.Reason == v1alpha1.ReasonFailed || e.Reason == v1alpha1.ReasonDeadlineExceeded) {
			return failedFor(revision, e.Message)
		}
	}
	return ""
}

func withdrawal(g *v1alpha1.Gate, revision string) string {
	if v1alpha1.IndexOfRevision(g.Status.WithdrawnRevisions, revision) < 0 {
		return ""
	}
	return "has withdrawn revision " + revision + ", which failed or was rejected after it had passed"
}

func failedFor(revision, why string) string {
	if revision == "" {
		return "has failed: " + why
	}
	return "has failed for revision " + revision + ": " + why
}
