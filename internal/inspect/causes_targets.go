package inspect

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// allBlockers adds those of the targets for which a status has had no room.
func allBlockers(g *Gate) []v1alpha1.Blocker {
	all := slices.Clone(g.Status.Blockers)
	hasTargets := slices.ContainsFunc(all, func(b v1alpha1.Blocker) bool { list, _ := b.Rule(); return list == "targets" })
	if len(all) < v1alpha1.MaxBlockers || !hasTargets {
		return all
	}
	for i, c := range g.Status.TargetConditions {
		if c.Status != g.wantedOfTargets() && !slices.ContainsFunc(all, func(b v1alpha1.Blocker) bool { return b.Name == c.Type }) {
			all = append(all, v1alpha1.Blocker{Path: fmt.Sprintf("targets[%d]", i), Name: c.Type, Reason: v1alpha1.BlockerNotReady, Message: c.Message, Count: 1})
		}
	}
	return all
}

func (t *tracer) examineTarget(v *vertex, b v1alpha1.Blocker) error {
	g := v.gate
	_, i := b.Rule()
	c := Cause{Type: causeObject, Subject: subjectOf(g, b), Detail: b.Message}
	if result := meta.FindStatusCondition(g.Status.TargetConditions, b.Name); result != nil {
		c.Since = result.LastTransitionTime.UTC()
	}
	switch {
	case b.Reason == v1alpha1.BlockerMissing:
		c.Detail = "not found"
	case b.Count == 0 && (b.Reason.IsError() || b.Reason == v1alpha1.BlockerWaiting):
		c.Type = causeUnreadable
	case b.Count > 1:
		c.Detail = b.AboutObjects()
	}
	q, selectsGates := g.needs[i]
	if selectsGates && g.Spec.Follow != nil && g.Spec.Revision == "" && b.Reason == v1alpha1.BlockerWaiting {
		return t.examineFollowed(v, q, c)
	}
	if !selectsGates || b.Count == 0 || b.Reason == v1alpha1.BlockerTooMany || g.Spec.Operation.Invert {
		t.blame(v, c)
		return nil
	}
	if namesItsObject(b) {
		q.Namespace, q.Name, q.Labels = b.Object.Namespace, b.Object.Name, ""
	}
	return t.examineGates(v, q, b, c)
}

// examineFollowed is for a gate that has had no revision to follow yet.
func (t *tracer) examineFollowed(v *vertex, q Query, c Cause) error {
	selection, _, err := t.selection(q)
	if len(selection.needs) > 0 {
		v.waitFor(selection)
	} else {
		c.Type = causeObject
		t.blame(v, c)
	}
	return err
}

// examineGates has a gate wait for the selected ones that are closed, if their opening would help. If more than those
// are against it, the target is a cause itself.
func (t *tracer) examineGates(v *vertex, q Query, b v1alpha1.Blocker, c Cause) error {
	selection, end, err := t.selection(q)
	if err != nil {
		return err
	}
	_, i := b.Rule()
	target, helping := v.gate.Spec.Targets[i], 0
	switch {
	case b.Reason == v1alpha1.BlockerNotPassed:
		revision, _ := revisionAskedBy(target, v.gate.Spec.Revision)
		// Only an evaluation can render a template, so any revision may be the one.
		isTemplate := slices.ContainsFunc(target.Validators, func(v v1alpha1.Validator) bool { return v.Passed != nil && strings.Contains(v.Passed.Revision, "{{") })
		for _, other := range selection.needs {
			if other != v && (isTemplate || string(other.gate.Spec.Revision) == revision) {
				v.waitFor(other)
				helping++
			}
		}
	case q.Name != "" || b.Reason != v1alpha1.BlockerCondition && !asksOtherCondition(target):
		helping = len(selection.needs)
		if slices.Contains(v.waiters, selection) {
			helping-- // a gate is left out of its own selections
		}
		v.waitFor(selection) // one edge, or gates that all select each other would need their square
	}
	switch {
	case end == MarkNoContext, end == MarkUnreachable, end == MarkLoading:
		c.Detail += "; " + end.Describe()
	case end == MarkForbidden:
		c.Type, c.Detail = causeUnreadable, c.Detail+"; "+end.Describe()
	case helping >= int(b.Count):
		return nil
	case end == "" && asksOnlyIfOpen(target):
		c = controllerCause(v.gate, "has yet to tell these gates that others have opened")
	}
	t.blame(v, c)
	return nil
}

func asksOtherCondition(target v1alpha1.Target) bool {
	return slices.ContainsFunc(target.Validators, func(v v1alpha1.Validator) bool { return v.MatchCondition != nil && !asksIfOpen(v.MatchCondition) })
}

func asksIfOpen(m *v1alpha1.MatchCondition) bool {
	return (m.Type == v1alpha1.ConditionOpened || m.Type == v1alpha1.ConditionReady) && strings.EqualFold(cmp.Or(string(m.Status), "true"), "true")
}

func asksOnlyIfOpen(target v1alpha1.Target) bool {
	asksMore := func(v v1alpha1.Validator) bool {
		v.MatchCondition, v.Ready, v.AtLeast = nil, nil, nil
		return !reflect.ValueOf(v).IsZero()
	}
	return len(target.FailWhen) == 0 && !asksOtherCondition(target) && !slices.ContainsFunc(target.Validators, asksMore)
}

// selection returns the vertex that waits for those of a query's gates that are not open.
func (t *tracer) selection(q Query) (*vertex, Mark, error) {
	v := t.byQuery[q]
	if v != nil && len(v.needs) > 0 {
		return v, "", nil
	}
	closed, end, err := t.follow(q)
	v = &vertex{}
	t.byQuery[q], t.all = v, append(t.all, v)
	for _, g := range closed {
		v.waitFor(t.vertexOf(g))
	}
	return v, end, err
}

func namesItsObject(b v1alpha1.Blocker) bool {
	return b.Object != nil && b.Object.Name != "" && b.Count <= 1
}

// subjectOf names a target's objects, alike for all gates that select them.
func subjectOf(g *Gate, b v1alpha1.Blocker) string {
	_, i := b.Rule()
	switch {
	case namesItsObject(b):
		ref := *b.Object
		ref.Cluster = cmp.Or(ref.Cluster, g.cluster)
		return ref.Kind + " " + ref.String()
	case b.Object == nil || i >= len(g.reads):
		return g.Title() + ", target " + b.Name
	}
	read, text := g.reads[i], "Each "+b.Object.Kind
	// The blocker may be about the first of the objects of many namespaces.
	if namespace := cmp.Or(read.Namespace, g.Namespace); namespace != "" && b.Object.Namespace != "" {
		text += " in " + namespace
	}
	if read.Selector != nil {
		text += " with " + read.Selector.String()
	}
	return text + inCluster(cmp.Or(read.Cluster, g.cluster))
}
