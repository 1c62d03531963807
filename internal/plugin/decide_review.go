package plugin

import (
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// review tells an approver what else blocks the gate, and refuses a revision that has failed.
func (o *decideOptions) review(ctx context.Context, w io.Writer, finder *gateFinder, g *linkedGate, me v1alpha1.Approver) error {
	for _, blocker := range otherBlockers(&g.Gate) {
		note(w, "it is also blocked by: %s", blocker)
	}
	failures, err := earlierFailures(ctx, w, finder, g)
	if err != nil {
		return err
	}
	if failure := ownFailure(&g.Gate, me); failure != "" {
		failures = slices.Insert(failures, 0, "it "+failure)
	}
	if len(failures) > 0 && !o.force {
		return fmt.Errorf("%s; give --force to approve it anyway", strings.Join(failures, "; "))
	}
	for _, failure := range failures {
		note(w, "%s", failure)
	}
	return nil
}

// otherBlockers leaves out the approval conditions.
func otherBlockers(g *v1alpha1.Gate) []string {
	opened := meta.FindStatusCondition(g.Status.Conditions, v1alpha1.ConditionOpened)
	if opened == nil || g.Status.State == v1alpha1.Opened {
		return nil
	}
	return slices.DeleteFunc(splitBlockers(opened.Message), func(blocker string) bool {
		return blocker == "all rules hold" || slices.ContainsFunc(g.Status.Approvals, func(a v1alpha1.ApprovalStatus) bool { return strings.HasPrefix(blocker, a.Path+": ") })
	})
}

// otherFailure matches the blockers that fail a gate, but for a rejection.
var otherFailure = regexp.MustCompile(`^(target \S+ has failed: |spec\.(rules\.)?failWhen\[|it has not opened within )`)

// ownFailure says how the gate has failed for its revision, or is "". One's own rejection does not count: approving
// is the way to take that back.
func ownFailure(g *v1alpha1.Gate, me v1alpha1.Approver) string {
	var rejecters []string
	for _, a := range g.Status.Approvals {
		rejecters = append(rejecters, a.RejectedBy...)
	}
	others := slices.DeleteFunc(slices.Clone(rejecters), isPerson(me))
	if len(others) > 0 {
		return failedFor(g.Status.Revision, "rejected by "+strings.Join(slices.Compact(slices.Sorted(slices.Values(others))), ", "))
	}
	if len(rejecters) > 0 && !slices.ContainsFunc(otherBlockers(g), otherFailure.MatchString) {
		return hiddenFailure(g)
	}
	if failure := presentFailure(g, g.Status.Revision); failure != "" {
		return failure
	}
	return withdrawal(g, g.Status.Revision)
}

// earlierFailures says how the gates that a gate selects have failed for its revision.
func earlierFailures(ctx context.Context, w io.Writer, finder *gateFinder, g *linkedGate) (failures []string, _ error) {
	if g.classMark == markForbidden {
		note(w, "you may not read the class %s, so the gates before this one were not checked", g.Spec.ClassName)
	}
	if g.Spec.Revision == "" {
		return nil, nil
	}
	for _, i := range slices.Sorted(maps.Keys(g.needs)) {
		earlier, end, err := finder.follow(ctx, g.needs[i])
		if err != nil {
			return nil, err
		}
		if end == markForbidden {
			note(w, "you may not read %s, so it was not checked for a failure", g.needs[i])
		}
		revision, asksPassed := revisionAskedBy(g.Spec.Targets[i], g.Spec.Revision)
		for _, other := range earlier {
			failure := presentFailure(&other.Gate, revision)
			if failure == "" && asksPassed {
				failure = pastFailure(&other.Gate, revision)
			}
			if failure != "" && other.key() != g.key() {
				failures = append(failures, other.title()+" "+failure)
			}
		}
	}
	return failures, nil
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
	if c := meta.FindStatusCondition(g.Status.Conditions, v1alpha1.ConditionOpened); c == nil || c.Reason != v1alpha1.ReasonOverridden {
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
	if failure := withdrawal(g, revision); failure != "" || lists(g.Status.PassedRevisions, revision) {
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
	if !lists(g.Status.WithdrawnRevisions, revision) {
		return ""
	}
	return "has withdrawn revision " + revision + ", which failed or was rejected after it had passed"
}

func lists(revisions []v1alpha1.PassedRevision, revision string) bool {
	return slices.ContainsFunc(revisions, func(r v1alpha1.PassedRevision) bool { return r.Revision == revision })
}

func failedFor(revision, why string) string {
	if revision == "" {
		return "has failed: " + why
	}
	return "has failed for revision " + revision + ": " + why
}
