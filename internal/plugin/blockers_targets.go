package plugin

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/plugin/manifest"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

var objectLine = regexp.MustCompile(`^\[([^\]]*)\] (.*)$`)

// examineTargets reports whether any of them blocks the gate.
func (t *tracer) examineTargets(v *vertex) (found bool, _ error) {
	g := v.gate
	op, wanted := g.Spec.Operation, metav1.ConditionTrue
	if op.Invert {
		wanted = metav1.ConditionFalse
	}
	oneIsEnough := (op.Operator == v1alpha1.Or) != op.Invert
	if oneIsEnough && slices.ContainsFunc(g.Status.TargetConditions, func(c metav1.Condition) bool { return c.Status == wanted }) {
		return false, nil
	}
	for i := range g.Spec.Targets {
		c := meta.FindStatusCondition(g.Status.TargetConditions, targetName(g, i))
		if c == nil || c.Status == wanted {
			continue
		}
		found = true
		if err := t.examineTarget(v, i, c); err != nil {
			return false, err
		}
	}
	return found, nil
}

// listedObject is one that a target's message names.
type listedObject struct{ name, why string }

func (t *tracer) examineTarget(v *vertex, i int, result *metav1.Condition) error {
	g, lines := v.gate, strings.Split(result.Message, "\n")
	c := cause{Type: causeObject, Subject: selectionOf(g, i), Detail: lines[0], Since: result.LastTransitionTime.UTC()}
	var listed []listedObject
	for _, text := range lines {
		if m := objectLine.FindStringSubmatch(text); m != nil {
			listed = append(listed, listedObject{m[1], m[2]})
		}
	}
	score := lines[len(lines)-1]
	q, selectsGates := g.needs[i]
	switch {
	case !objectCount.MatchString(score) && result.Status == metav1.ConditionUnknown:
		c.Type = causeUnreadable
	case result.Status == metav1.ConditionTrue:
		c.Detail = "is met, and the operation is inverted"
	case slices.Contains(lines, "0 object(s) found"):
		c.Detail = "not found"
	case selectsGates && len(listed) > 0 && !g.Spec.Operation.Invert:
		return t.examineGates(v, q, c, listed, slices.ContainsFunc(lines, andMore.MatchString))
	case len(listed) == 1 && i < len(g.reads) && listed[0].name != g.reads[i].Kind.Kind:
		c.Subject, c.Detail = g.reads[i].Kind.Kind+" "+listed[0].name, listed[0].why
	case len(listed) > 0:
		c.Detail = score + ", first " + lines[0]
	}
	t.blame(v, c)
	return nil
}

// examineGates has a gate wait for the selected ones that are closed. Any other that is against it is a cause itself.
func (t *tracer) examineGates(v *vertex, q gateQuery, c cause, listed []listedObject, cut bool) error {
	kind := q.scope().Resource.Kind.Kind
	if cut || listed[0].name == kind { // the message does not name them all
		selection, end, err := t.selection(q)
		if end == markForbidden {
			c.Type, c.Detail = causeUnreadable, markTexts[end]
		}
		if slices.ContainsFunc(selection.needs, func(other *vertex) bool { return other != v }) {
			v.waitFor(selection)
		} else {
			t.blame(v, c)
		}
		return err
	}
	for _, o := range listed {
		one, own := gateQuery{clusterScoped: q.clusterScoped, name: o.name}, c
		if namespace, name, namespaced := strings.Cut(o.name, "/"); namespaced {
			one.namespace, one.name = namespace, name
		}
		closed, end, err := t.follow(t.ctx, one, t.now)
		if err != nil {
			return err
		}
		own.Subject, own.Detail = one.String(), o.why
		if end == markForbidden {
			own.Type, own.Detail = causeUnreadable, o.why+"; "+markTexts[end]
		}
		if len(closed) > 0 && wouldHelp(closed[0], o.why) {
			v.waitFor(t.vertexOf(closed[0]))
		} else {
			t.blame(v, own)
		}
	}
	return nil
}

// wouldHelp is false if a gate is being asked about another revision than the one that it has yet to pass.
func wouldHelp(g *linkedGate, why string) bool {
	return !strings.HasPrefix(why, `has not passed revision "`) || strings.Contains(why, value.Quote(string(g.Spec.Revision)))
}

func (t *tracer) selection(q gateQuery) (*vertex, mark, error) {
	v := t.byQuery[q]
	if v != nil && len(v.needs) > 0 {
		return v, "", nil
	}
	closed, end, err := t.follow(t.ctx, q, t.now)
	v = &vertex{}
	t.byQuery[q], t.all = v, append(t.all, v)
	for _, g := range closed {
		v.waitFor(t.vertexOf(g))
	}
	return v, end, err
}

// selectionOf names a target's objects, alike for all gates that select them.
func selectionOf(g *linkedGate, i int) string {
	if i >= len(g.reads) {
		return g.title() + ", target " + targetName(g, i)
	}
	read := g.reads[i]
	namespace, _ := read.In(g.Namespace, !manifest.ClusterScoped(read.Kind.GroupKind()))
	if read.Name != "" {
		return read.Kind.Kind + " " + strings.TrimPrefix(namespace+"/"+read.Name, "/")
	}
	text := "Each " + read.Kind.Kind
	if namespace != "" {
		text += " in " + namespace
	}
	if read.Selector != nil {
		text += " with " + read.Selector.String()
	}
	return text
}
