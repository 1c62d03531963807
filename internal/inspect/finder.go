package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// Query selects gates by name, or else by labels.
type Query struct {
	// Cluster names a RemoteCluster, or is "".
	Cluster       string
	ClusterScoped bool
	// Namespace is empty for all of them.
	Namespace, Name, Labels string
}

// Client is for the query's kind and namespace.
func (q Query) Client(client dynamic.Interface) dynamic.ResourceInterface {
	if q.ClusterScoped {
		return client.Resource(v1alpha1.ResourceFor(""))
	}
	return client.Resource(v1alpha1.GroupVersion.WithResource(v1alpha1.GateResource)).Namespace(q.Namespace)
}

// QueryFor selects one gate.
func QueryFor(key types.NamespacedName) Query {
	return Query{ClusterScoped: key.Namespace == "", Namespace: key.Namespace, Name: key.Name}
}

func (q Query) String() string {
	if q.Name != "" {
		return Title(types.NamespacedName{Namespace: q.Namespace, Name: q.Name}) + inCluster(q.Cluster)
	}
	text := "Gates in " + cmp.Or(q.Namespace, "all namespaces")
	if q.ClusterScoped {
		text = "ClusterGates"
	}
	if q.Labels != "" {
		text += " with " + q.Labels
	}
	return text + inCluster(q.Cluster)
}

// foundClass is a GateClass, or a mark in its place.
type foundClass struct {
	rules    v1alpha1.Rules
	contact  Contact
	compiled *evaluator.Class
	mark     Mark
}

func (f *Finder) class(ctx context.Context, cluster, name string) (foundClass, error) {
	found, asked := f.classes[name+inCluster(cluster)]
	client, err := f.clientFor(cluster)
	if asked || err != nil {
		return found, err
	}
	u, err := client.Resource(v1alpha1.GroupVersion.WithResource(v1alpha1.GateClassResource)).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err):
		found.mark = MarkForbidden
	case apierrors.IsNotFound(err):
		found.mark = MarkMissing
	case err != nil:
		return found, fmt.Errorf("GateClass %s: %w", name, err)
	default:
		var class v1alpha1.GateClass
		text, _ := u.MarshalJSON()       // it was decoded from JSON
		_ = json.Unmarshal(text, &class) // the gate's status tells of an invalid class
		found.rules, found.compiled = class.Spec.Rules, evaluator.Compiler{}.CompileClass(text)
		found.contact = ContactOf(class.Annotations)
	}
	f.classes[name+inCluster(cluster)] = found
	return found, nil
}

func (f *Finder) link(ctx context.Context, cluster, gateJSON string) (*Gate, error) {
	spec := gjson.Get(gateJSON, "spec")
	g := &Gate{Gate: parseGateJSON(gateJSON), cluster: cluster, needs: map[int]Query{}}
	program := evaluator.Compile([]byte(spec.Raw))
	if program.LacksClass() {
		class, err := f.class(ctx, cluster, g.Spec.ClassName)
		if err != nil {
			return nil, err
		}
		program, g.classMark = program.WithClass(class.compiled, nil), class.mark
		g.Spec.Targets, g.Spec.Operation, g.Spec.Consolidation = class.rules.Targets, class.rules.Operation, class.rules.Consolidation
		g.Spec.Follow, g.classContact = class.rules.Follow, class.contact
	}
	if g.classMark == MarkForbidden {
		for _, c := range g.Status.TargetConditions {
			g.Spec.Targets = append(g.Spec.Targets, v1alpha1.Target{Name: c.Type})
		}
	}
	// An invalid spec has no reads. Those after the targets' are for whenFailed and unique, and are not waited on.
	reads := program.For(g.key()).Reads(g.Namespace)
	g.reads = reads[:min(len(reads), len(g.Spec.Targets))]
	if rest := reads[len(g.reads):]; len(rest) > 0 && rest[0].Field == "" {
		g.whenFailed = Query{Cluster: cluster, Namespace: g.Namespace, Name: rest[0].Name}
	}
	for i, read := range g.reads {
		if !v1alpha1.IsGate(read.Kind.GroupKind()) {
			continue
		}
		q := Query{Cluster: cmp.Or(read.Cluster, cluster), ClusterScoped: read.Kind.Kind == v1alpha1.ClusterGateKind, Name: read.Name}
		if read.Selector != nil {
			q.Labels = read.Selector.String()
		}
		if namespace, problem := read.In(g.Namespace, !q.ClusterScoped); problem == nil {
			q.Namespace = namespace
			g.needs[i] = q
		}
	}
	return g, nil
}

// Finder asks the cluster each question once.
type Finder struct {
	client  dynamic.Interface
	found   map[Query]foundGates
	classes map[string]foundClass
	// contexts is optional.
	contexts Contexts
	remotes  map[string]remote
}

type foundGates struct {
	gates []*Gate
	err   error
}

// NewFinder returns one that knows nothing yet.
func NewFinder(client dynamic.Interface) *Finder {
	return &Finder{client: client, found: map[Query]foundGates{}, classes: map[string]foundClass{}, remotes: map[string]remote{}}
}

// Find returns gates in the order of their titles.
func (f *Finder) Find(ctx context.Context, q Query) ([]*Gate, error) {
	result, ok := f.found[q]
	if !ok {
		result.gates, result.err = f.fetch(ctx, q)
		if result.err != nil {
			result.err = fmt.Errorf("reading %s: %w", q, result.err)
		}
		f.found[q] = result
		for _, g := range result.gates {
			f.found[g.query()] = foundGates{gates: []*Gate{g}}
		}
	}
	return result.gates, result.err
}

func (f *Finder) fetch(ctx context.Context, q Query) ([]*Gate, error) {
	cluster, err := f.clientFor(q.Cluster)
	if err != nil {
		return nil, err
	}
	client := q.Client(cluster)
	if q.Name != "" {
		u, err := client.Get(ctx, q.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		g, err := f.link(ctx, q.Cluster, jsonOf(u))
		if err != nil {
			return nil, err
		}
		return []*Gate{g}, nil
	}
	list, err := client.List(ctx, metav1.ListOptions{LabelSelector: q.Labels})
	if err != nil {
		return nil, err
	}
	gates := make([]*Gate, len(list.Items))
	for i := range list.Items {
		gates[i], err = f.link(ctx, q.Cluster, jsonOf(&list.Items[i]))
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(gates, func(a, b *Gate) int { return cmp.Compare(a.title(), b.title()) })
	return gates, nil
}

// Mark says why a branch goes no further.
type Mark string

// The marks.
const (
	MarkMissing     Mark = "Missing"
	MarkForbidden   Mark = "Forbidden"
	MarkCycle       Mark = "Cycle"
	MarkRepeated    Mark = "Repeated"
	MarkTooDeep     Mark = "TooDeep"
	MarkNoContext   Mark = "NoContext"
	MarkUnreachable Mark = "Unreachable"
)

// follow is Find for a dependency, whose absence or secrecy is part of the result.
func (f *Finder) follow(ctx context.Context, q Query) ([]*Gate, Mark, error) {
	gates, err := f.Find(ctx, q)
	switch {
	case apierrors.IsForbidden(err):
		return nil, MarkForbidden, nil
	case apierrors.IsNotFound(err), err == nil && len(gates) == 0:
		return nil, MarkMissing, nil
	case errors.Is(err, errNoContext):
		return nil, MarkNoContext, nil
	case err != nil && q.Cluster != "" && ctx.Err() == nil:
		f.remotes[q.Cluster] = remote{err: err}
		return nil, MarkUnreachable, nil
	}
	return gates, "", err
}

// Describe says for people what a mark means.
func (m Mark) Describe() string { return markTexts[m] }

var markTexts = map[Mark]string{
	MarkMissing:     "not found",
	MarkForbidden:   "forbidden: you may not read this branch",
	MarkCycle:       "cycle: this gate waits for itself",
	MarkRepeated:    "shown above",
	MarkTooDeep:     "too deep: explain this gate by itself",
	MarkNoContext:   "your kubeconfig has no context with the name of that cluster",
	MarkUnreachable: "that cluster does not answer your kubeconfig's context",
}
