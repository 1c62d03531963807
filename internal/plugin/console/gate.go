package console

import (
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

type gatePage struct {
	cell
	inspect.Contact
	Origin   inspect.Origin
	IsLocked bool
	Offers   offers
	// Warnings need a person's eye, and Facts say what else the gate does.
	Warnings []string
	Facts    []fact
	Rules    []inspect.Rule
	Week     *week
	Graph    *graph
	Timeline timeline
}

type fact struct{ Name, Text string }

func queryOf(r *http.Request) inspect.Query {
	namespace := r.PathValue("namespace")
	return inspect.Query{Cluster: r.URL.Query().Get("cluster"), ClusterScoped: namespace == "", Namespace: namespace, Name: r.PathValue("name")}
}

func isLegal(q inspect.Query) bool {
	return len(validation.IsDNS1123Subdomain(q.Name)) == 0 && (q.ClusterScoped || len(validation.IsDNS1123Label(q.Namespace)) == 0)
}

// findGate returns nil, with a notice, if the gate of the address cannot be had.
func (v *visit) findGate() (g *inspect.Gate, err error) {
	q, end := queryOf(v.request), inspect.MarkMissing
	v.Title = q.Name
	if isLegal(q) {
		g, end, err = v.Gate(v.ctx, q)
	}
	switch {
	case g != nil, err != nil, q.Cluster == "" && end == v.scope.Mark:
	case end == inspect.MarkLoading:
		v.isLoading = true
	case end == inspect.MarkMissing:
		v.tell("error", q.String()+" does not exist", "If it is created, it appears here.")
	case end == inspect.MarkForbidden:
		v.tell("error", "You may not read "+q.String(), "The console needs list and watch on such gates. Ask an administrator, and reload.")
	default:
		v.tell("error", q.String()+" cannot be read", "The cause: "+end.Describe()+".")
	}
	return g, err
}

func buildGate(v *visit) (*gatePage, error) {
	g, err := v.findGate()
	if g == nil {
		return nil, err
	}
	neighbours, err := inspect.Neighbours(v.ctx, v.Finder, g, v.scope.Gates)
	if err != nil {
		return nil, err
	}
	p := &gatePage{
		cell: cellOf(g, v.Now), Contact: inspect.ContactOf(g.Annotations), IsLocked: isLocked(g), Offers: v.offer(g, slices.Concat(decisions, edits)),
		Origin: inspect.OriginOf(v.ctx, v.Finder, g), Rules: g.Rules(v.Now), Week: weekOf(g, v.Now), Graph: graphOf(neighbours, g, v.Now), Timeline: v.timelineOf(g),
	}
	if _, message := g.Progress(v.Now); p.State == inspect.ProgressStuck || p.State == inspect.ProgressWaiting {
		p.Note = message // which is whole, and may end in a command
	}
	p.addWarnings(v)
	p.addFacts(v)
	return p, nil
}

func isLocked(g *inspect.Gate) bool { return g.Labels[v1alpha1.LockedLabel] == "true" }

func (p *gatePage) addWarnings(v *visit) {
	if p.ClassMark() == inspect.MarkForbidden {
		p.Warnings = append(p.Warnings, "You may not read the class "+p.Spec.ClassName+", so the rules show only what the gate's status says. The role gate-viewer gives that, if it is bound for the whole cluster.")
	}
	if c := meta.FindStatusCondition(p.Status.Conditions, v1alpha1.ConditionEnforced); c != nil && c.Status != metav1.ConditionTrue {
		p.Warnings = append(p.Warnings, "Not enforced: "+c.Message)
	}
	if p.Status.HeldSince != nil {
		p.Warnings = append(p.Warnings, "The controller cannot read a target, and keeps its last result.")
	}
	for _, other := range inspect.OtherGuardsAmong(&p.Gate.Gate, v.scope.Gates, v.Now) {
		p.Warnings = append(p.Warnings, "Also in the way: "+inspect.DescribeOtherGuard(other))
	}
}

func (p *gatePage) addFacts(v *visit) {
	add := func(name, text string) {
		if text != "" {
			p.Facts = append(p.Facts, fact{name, text})
		}
	}
	add("Override", inspect.DescribeOverrides(&p.Gate.Gate, v.Now))
	add("Class", p.Spec.ClassName)
	for _, line := range [][2]string{{"Following", v1alpha1.ConditionFollowing}, {"Updates", v1alpha1.ConditionUpdated}, {"When failed", v1alpha1.ConditionRolledBack}} {
		if c := meta.FindStatusCondition(p.Status.Conditions, line[1]); c != nil && c.Message != p.Note {
			add(line[0], c.Message)
		}
	}
	for _, guard := range p.Spec.Guards {
		add("Guards", inspect.DescribeGuard(guard))
	}
	for _, e := range p.Spec.Exceptions {
		if v.Now.Before(e.Until.Time) {
			add("Exception", inspect.DescribeException(e))
		}
	}
}
