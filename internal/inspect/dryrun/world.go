package dryrun

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"gate.sh/controller/internal/inspect/manifest"
	"gate.sh/controller/internal/inspect/warnings"
	"gate.sh/controller/internal/rules/readiness"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

// World is what gates are judged against.
type World interface {
	warnings.World
	// Select serves a read for a gate in gateNamespace. An error ends the run; what concerns only
	// this read is a Problem.
	Select(ctx context.Context, read evaluator.Read, gateNamespace string) (evaluator.Selection, error)
}

// Files is a World of given objects. A kind that has none is empty, unless it is plainly misspelt.
type Files struct {
	namespaced manifest.Namespaced
	// objects disregards versions: a cluster would serve an object at each version of its kind.
	objects map[schema.GroupKind][]*object.Object
	// namespaces are those that the objects are in, or are.
	namespaces map[string]bool
	// kinds has what Kinds has given for each group.
	kinds map[string]map[string]bool
}

// NewFiles takes documents that have been placed.
func NewFiles(documents []manifest.Document, namespaced manifest.Namespaced) (*Files, error) {
	f := &Files{namespaced: namespaced, objects: map[schema.GroupKind][]*object.Object{}, namespaces: map[string]bool{}, kinds: map[string]map[string]bool{}}
	for _, d := range documents {
		o, err := compact(d.Object)
		if err != nil {
			return nil, d.Wrap(err)
		}
		kind := d.GroupVersionKind().GroupKind()
		f.objects[kind] = append(f.objects[kind], o)
		f.namespaces[o.Namespace()] = true
		if kind == namespaceKind {
			f.namespaces[o.Name()] = true
		}
	}
	return f, nil
}

// Select implements World.
func (f *Files) Select(ctx context.Context, read evaluator.Read, gateNamespace string) (evaluator.Selection, error) {
	misspelt := warnings.Respell(read.Kind.Kind, f.Kinds(ctx, read.Kind.GroupVersion())) != ""
	if misspelt || read.Kind.Group == v1alpha1.Group && (read.Kind.Version != v1alpha1.Version || !slices.Contains(manifest.Kinds, read.Kind.Kind)) {
		return notServed(read.Kind), nil
	}
	namespace, problem := read.In(gateNamespace, f.namespaced[read.Kind.GroupKind()])
	selection := evaluator.Selection{Namespace: namespace, Problem: problem}
	for _, o := range f.objects[read.Kind.GroupKind()] {
		if selects(read, namespace, o) {
			selection.Objects = append(selection.Objects, o)
		}
	}
	return selection, nil
}

var namespaceKind = schema.GroupKind{Kind: "Namespace"}

// Kinds implements warnings.World, from the input and from the kinds that the plugin knows.
func (f *Files) Kinds(_ context.Context, version schema.GroupVersion) map[string]bool {
	if kinds, ok := f.kinds[version.Group]; ok {
		return kinds
	}
	kinds := map[string]bool{}
	known := slices.Concat(readiness.Embedded().Kinds(), slices.Collect(maps.Keys(f.namespaced)), slices.Collect(maps.Keys(f.objects)))
	for _, kind := range known {
		if kind.Group == version.Group {
			namespaced, told := f.namespaced[kind]
			kinds[kind.Kind] = namespaced || !told && f.objects[kind] == nil
		}
	}
	f.kinds[version.Group] = kinds
	return kinds
}

// MissingNamespace implements warnings.World. Files seldom have a whole cluster, so it speaks up only if
// they list Namespaces, or if the gate would open on finding nothing.
func (f *Files) MissingNamespace(_ context.Context, read evaluator.Read) string {
	if f.namespaces[read.Namespace] || f.objects[namespaceKind] == nil && !read.AbsenceOpens {
		return ""
	}
	return "does not exist in the input"
}

// selectOwn takes a cluster without the CRD to have no such objects.
func selectOwn(ctx context.Context, world World, read evaluator.Read, namespace string) (evaluator.Selection, error) {
	found, err := world.Select(ctx, read, namespace)
	if found.Problem != nil && found.Problem.Reason == v1alpha1.ReasonKindNotFound {
		found.Problem = nil
	}
	return found, err
}

func selects(read evaluator.Read, namespace string, o *object.Object) bool {
	return (namespace == "" || o.Namespace() == namespace) &&
		(read.Name == "" || o.Name() == read.Name) &&
		(read.Selector == nil || read.Selector.Matches(o.Labels()))
}

func readsGates(read evaluator.Read) bool {
	return v1alpha1.IsGate(read.Kind.GroupKind()) && read.Kind.Version == v1alpha1.Version
}

func unread(reason, message string) evaluator.Selection {
	return evaluator.Selection{Problem: &evaluator.Problem{Reason: reason, Message: message}}
}

func notServed(kind schema.GroupVersionKind) evaluator.Selection {
	return unread(v1alpha1.ReasonKindNotFound, "kind "+kind.Kind+" is not served in "+kind.GroupVersion().String())
}

func compact(content map[string]any) (*object.Object, error) {
	data, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	return object.Parse(data)
}
