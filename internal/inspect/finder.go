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
	rules      v1alpha1.Rules
	contact    Contact
	compiled   *evaluator.Class
	mark       Mark
	version    string
	generation int64
}

func (f *Finder) class(ctx context.Context, cluster, name string) (foundClass, error) {
	found, asked := f.classes[name+inCluster(cluster)]
	if asked {
		return found, nil
	}
	text, err := f.reader.class(ctx, cluster, name)
	found.mark = markOf(err)
	found.version = string(found.mark)
	if err != nil && found.mark == "" {
		return found, fmt.Errorf("GateClass %s: %w", name, err)
	} else if err == nil {
		var class v1alpha1.GateClass
		_ = json.Unmarshal([]byte(text), &class) // the gate's status tells of an invalid class
		found.rules, found.compiled = class.Spec.Rules, evaluator.Compiler{}.CompileClass([]byte(text))
		found.contact, found.generation = ContactOf(class.Annotations), class.Generation
		found.version = fmt.Sprint(class.UID, class.Generation, found.contact)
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
		g.classContact, g.classVersion, g.classGeneration = class.contact, class.version, class.generation
		spec, rules := &g.Spec, &class.rules
		spec.Targets, spec.Operation, spec.Conditions, spec.FailWhen, spec.External = rules.Targets, rules.Operation, rules.Conditions, rules.FailWhen, rules.External
		spec.Follow, spec.AllowRollback, spec.Updates, spec.Consolidation, spec.Deadline = rules.Follow, rules.AllowRollback, rules.Updates, rules.Consolidation, rules.Deadline
	}
	g.title, g.windows = Title(g.key())+inCluster(cluster), program.Windows()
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
			if _, asksPassed := revisionAskedBy(g.Spec.Targets[i], ""); asksPassed && q.Name != "" {
				g.asksPassed = append(g.asksPassed, q)
			}
		}
	}
	return g, nil
}

// Finder asks each question once.
type Finder struct {
	reader  reader
	found   map[Query]foundGates
	classes map[string]foundClass
}

// reader is where a Finder gets its answers: from requests, or from watches. markOf knows its errors.
type reader interface {
	gates(ctx context.Context, f *Finder, q Query) ([]*Gate, error)
	// class returns JSON.
	class(ctx context.Context, cluster, name string) (string, error)
}

type foundGates struct {
	gates []*Gate
	err   error
}

// NewFinder returns one that makes requests, and knows nothing yet. Without contexts it goes into no other cluster.
func NewFinder(client dynamic.Interface, contexts Contexts) *Finder {
	return newFinder(&requests{local: client, contexts: contexts, remotes: map[string]*remote{}})
}

func newFinder(r reader) *Finder {
	return &Finder{reader: r, found: map[Query]foundGates{}, classes: map[string]foundClass{}}
}

// Find returns gates in the order of their titles.
func (f *Finder) Find(ctx context.Context, q Query) ([]*Gate, error) {
	result, ok := f.found[q]
	if !ok {
		result.gates, result.err = f.reader.gates(ctx, f, q)
		slices.SortFunc(result.gates, func(a, b *Gate) int { return cmp.Compare(a.title, b.title) })
		if result.err != nil {
			result.err = fmt.Errorf("reading %s: %w", q, result.err)
		}
		f.found[q] = result
	}
	return result.gates, result.err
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
	MarkLoading     Mark = "Loading"
)

// follow is Find for a dependency, whose absence or secrecy is part of the result.
func (f *Finder) follow(ctx context.Context, q Query) ([]*Gate, Mark, error) {
	gates, err := f.Find(ctx, q)
	if end := markOf(err); end != "" {
		return nil, end, nil
	} else if err == nil && len(gates) == 0 {
		return nil, MarkMissing, nil
	}
	return gates, "", err
}

// markOf is "" for an error that is no part of a result.
func markOf(err error) Mark {
	mark, _ := errors.AsType[Mark](err)
	switch {
	case apierrors.IsForbidden(err):
		return MarkForbidden
	case apierrors.IsNotFound(err):
		return MarkMissing
	}
	return mark
}

func (m Mark) Error() string { return m.Describe() }

// Describe says for people what a mark means.
func (m Mark) Describe() string { return markTexts[m] }

var markTexts = map[Mark]string{
	MarkMissing:     "not found",
	MarkForbidden:   "forbidden: you may not read this branch",
	MarkCycle:       "cycle: this gate waits for itself",
	MarkRepeated:    "shown above",
	MarkTooDeep:     "too deep: explain this gate by itself",
	MarkNoContext:   "your kubeconfig has no context with the name of that cluster",
	MarkLoading:     "loading",
	MarkUnreachable: "that cluster does not answer your kubeconfig's context",
}
