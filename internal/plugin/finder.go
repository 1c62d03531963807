package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// gateQuery selects gates by name, or else by labels.
type gateQuery struct {
	clusterScoped bool
	// namespace is empty for all of them.
	namespace, name, labels string
}

func queryFor(key types.NamespacedName) gateQuery {
	return gateQuery{clusterScoped: key.Namespace == "", namespace: key.Namespace, name: key.Name}
}

func (q gateQuery) String() string {
	if q.name != "" {
		return title(types.NamespacedName{Namespace: q.namespace, Name: q.name})
	}
	text := "Gates in " + cmp.Or(q.namespace, "all namespaces")
	if q.clusterScoped {
		text = "ClusterGates"
	}
	if q.labels != "" {
		text += " with " + q.labels
	}
	return text
}

// linkedGate is a stored gate with the gates that it selects.
type linkedGate struct {
	v1alpha1.Gate
	// needs has an entry for each target that selects gates, by the target's index.
	needs map[int]gateQuery
	// classMark says why its class could not be read. Otherwise Spec has the rules of that.
	classMark    mark
	classContact contact
	// written is the JSON of its rules, and reads has an entry for each target, unless those are invalid.
	written gjson.Result
	reads   []evaluator.Read
}

// foundClass is a GateClass, or a mark in its place.
type foundClass struct {
	rules    v1alpha1.Rules
	written  gjson.Result
	contact  contact
	compiled *evaluator.Class
	mark     mark
}

func (f *gateFinder) class(ctx context.Context, name string) (foundClass, error) {
	found, asked := f.classes[name]
	if asked {
		return found, nil
	}
	u, err := f.cluster.client.Resource(v1alpha1.GroupVersion.WithResource(v1alpha1.GateClassResource)).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err):
		found.mark = markForbidden
	case apierrors.IsNotFound(err):
		found.mark = markMissing
	case err != nil:
		return found, fmt.Errorf("GateClass %s: %w", name, err)
	default:
		var class v1alpha1.GateClass
		text, _ := u.MarshalJSON()       // it was decoded from JSON
		_ = json.Unmarshal(text, &class) // the gate's status tells of an invalid class
		found.rules, found.compiled = class.Spec.Rules, evaluator.Compiler{}.CompileClass(text)
		found.written, found.contact = gjson.GetBytes(text, "spec.rules"), contactOf(class.Annotations)
	}
	f.classes[name] = found
	return found, nil
}

func (f *gateFinder) link(ctx context.Context, gateJSON string) (*linkedGate, error) {
	spec := gjson.Get(gateJSON, "spec")
	g := &linkedGate{Gate: parseGateJSON(gateJSON), needs: map[int]gateQuery{}, written: spec}
	program := evaluator.Compile([]byte(spec.Raw))
	if program.LacksClass() {
		class, err := f.class(ctx, g.Spec.ClassName)
		if err != nil {
			return nil, err
		}
		program, g.classMark = program.WithClass(class.compiled, nil), class.mark
		g.Spec.Targets, g.Spec.Operation, g.Spec.Consolidation = class.rules.Targets, class.rules.Operation, class.rules.Consolidation
		g.written, g.classContact = class.written, class.contact
	}
	if g.classMark == markForbidden {
		for _, c := range g.Status.TargetConditions {
			g.Spec.Targets = append(g.Spec.Targets, v1alpha1.Target{Name: c.Type})
		}
	}
	// An invalid spec has no reads. Those after the targets' are for unique, and are not waited on.
	reads := program.For(g.key()).Reads(g.Namespace)
	g.reads = reads[:min(len(reads), len(g.Spec.Targets))]
	for i, read := range g.reads {
		if !v1alpha1.IsGate(read.Kind.GroupKind()) {
			continue
		}
		q := gateQuery{clusterScoped: read.Kind.Kind == v1alpha1.ClusterGateKind, name: read.Name}
		if read.Selector != nil {
			q.labels = read.Selector.String()
		}
		if namespace, problem := read.In(g.Namespace, !q.clusterScoped); problem == nil {
			q.namespace = namespace
			g.needs[i] = q
		}
	}
	return g, nil
}

func (g *linkedGate) key() types.NamespacedName {
	return types.NamespacedName{Namespace: g.Namespace, Name: g.Name}
}

func (g *linkedGate) title() string { return title(g.key()) }

func targetName(g *linkedGate, i int) string {
	return cmp.Or(g.Spec.Targets[i].Name, "Target"+strconv.Itoa(i+1))
}

// judged reports whether the status is about the current spec.
func (g *linkedGate) judged() bool {
	return g.Status.State != "" && isCurrent(&g.Gate)
}

// gateFinder asks the cluster each question once.
type gateFinder struct {
	cluster *cluster
	found   map[gateQuery]foundGates
	classes map[string]foundClass
}

type foundGates struct {
	gates []*linkedGate
	err   error
}

func newGateFinder(c *cluster) *gateFinder {
	return &gateFinder{cluster: c, found: map[gateQuery]foundGates{}, classes: map[string]foundClass{}}
}

// find returns gates in the order of their titles.
func (f *gateFinder) find(ctx context.Context, q gateQuery) ([]*linkedGate, error) {
	result, ok := f.found[q]
	if !ok {
		result.gates, result.err = f.fetch(ctx, q)
		if result.err != nil {
			result.err = fmt.Errorf("reading %s: %w", q, result.err)
		}
		f.found[q] = result
		for _, g := range result.gates {
			f.found[queryFor(g.key())] = foundGates{gates: []*linkedGate{g}}
		}
	}
	return result.gates, result.err
}

func (f *gateFinder) fetch(ctx context.Context, q gateQuery) ([]*linkedGate, error) {
	client := f.cluster.gates(q.namespace, q.clusterScoped)
	if q.name != "" {
		u, err := client.Get(ctx, q.name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		g, err := f.link(ctx, jsonOf(u))
		if err != nil {
			return nil, err
		}
		return []*linkedGate{g}, nil
	}
	list, err := client.List(ctx, metav1.ListOptions{LabelSelector: q.labels})
	if err != nil {
		return nil, err
	}
	gates := make([]*linkedGate, len(list.Items))
	for i := range list.Items {
		gates[i], err = f.link(ctx, jsonOf(&list.Items[i]))
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(gates, func(a, b *linkedGate) int { return cmp.Compare(a.title(), b.title()) })
	return gates, nil
}

// mark says why a branch goes no further.
type mark string

const (
	markMissing   mark = "Missing"
	markForbidden mark = "Forbidden"
	markCycle     mark = "Cycle"
	markRepeated  mark = "Repeated"
	markTooDeep   mark = "TooDeep"
)

// follow is find for a dependency, whose absence or secrecy is part of the result.
func (f *gateFinder) follow(ctx context.Context, q gateQuery) ([]*linkedGate, mark, error) {
	gates, err := f.find(ctx, q)
	switch {
	case apierrors.IsForbidden(err):
		return nil, markForbidden, nil
	case apierrors.IsNotFound(err), err == nil && len(gates) == 0:
		return nil, markMissing, nil
	}
	return gates, "", err
}
