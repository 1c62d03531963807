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

var (
	objectLine = regexp.MustCompile(`^\[([^\]]*)\] (.*)$`)
	saysClosed = regexp.MustCompile(`^(is not ready: expected it to be open|condition (Opened|Ready) is not True|is closed by an error|its status is stale)`)
)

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
		c.Detail = score + ", first " + lines[0]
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
	if listed[0].name == q.scope().Resource.Kind.Kind { // the message names none
		return t.examineSelection(v, q, c, listed[0].why)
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
		if len(closed) == 0 && end == "" && saysClosed.MatchString(o.why) {
			own = cause{Type: causeUnjudged, Subject: "The controller", Detail: "has yet to tell these gates that others have opened"}
		}
		if len(closed) > 0 && wouldHelp(closed[0], o.why) {
			v.waitFor(t.vertexOf(closed[0]))
		} else {
			t.blame(v, own)
		}
	}
	if cut {
		return t.examineSelection(v, q, c, listed[0].why)
	}
	return nil
}

// examineSelection is for the gates that a message does not name. It takes them to fall short in the same way.
func (t *tracer) examineSelection(v *vertex, q gateQuery, c cause, why string) error {
	selection, end, err := t.selection(q)
	helps := func(other *vertex) bool { return other != v && wouldHelp(other.gate, why) }
	switch {
	case end == markForbidden:
		c.Type, c.Detail = causeUnreadable, markTexts[end]
		t.blame(v, c)
	case !slices.ContainsFunc(selection.needs, helps):
		t.blame(v, c)
	case strings.HasPrefix(why, notPassed):
		for _, other := range selection.needs {
			if helps(other) {
				v.waitFor(other)
			}
		}
	default:
		v.waitFor(selection) // one edge, or gates that all select each other would need their square
	}
	return err
}

const notPassed = `has not passed revision "`

// wouldHelp reports whether a closed gate could mend a fault by opening. It cannot if it is being asked about another revision.
func wouldHelp(g *linkedGate, why string) bool {
	if strings.HasPrefix(why, notPassed) {
		return strings.Contains(why, value.Quote(string(g.Spec.Revision)))
	}
	return !strings.HasSuffix(why, "against atMost")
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
