// Package cluster is the source of the objects that targets select, from shared watches.
package cluster

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/access"
	"gate.sh/controller/internal/evidence/budget"
	"gate.sh/controller/internal/evidence/remote"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/index"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

// Options configure a Source.
type Options struct {
	Cache      *informers.Cache
	Checkpoint *access.Checkpoint
	// Budget, if set, is each namespace's for the objects that its gates select.
	Budget *budget.Budget
	// Namespaces limits what is read, unless it is empty.
	Namespaces []string
	// Remotes is optional.
	Remotes *remote.Clusters
}

// Source implements evidence.Source.
type Source struct {
	Options
	index index.Index[evidence.Gate]
}

// New returns a source that follows the cache.
func New(opts Options) *Source {
	s := &Source{Options: opts}
	opts.Cache.Subscribe(s.objectChanged, s.kindReset)
	if opts.Remotes != nil {
		opts.Remotes.Listen(s)
	}
	return s
}

func (s *Source) objectChanged(kind schema.GroupVersionKind, before, after *object.Object) {
	affected := s.index.Affected(kind, before, after)
	if len(affected) == 0 {
		return
	}
	key := cmp.Or(after, before).Key()
	cause := evidence.Cause{What: kind.Kind + " " + key.String() + " changed", ChangedAt: time.Now()}
	change := &evaluator.Change{Before: before, After: after}
	for _, gate := range affected {
		if isItself := gate.Key() == key && kind == v1alpha1.KindFor(key.Namespace); isItself {
			continue
		}
		if l, keepsChanges := gate.(*logged); keepsChanges {
			l.add(change)
		}
		gate.Wake(cause)
	}
}

func (s *Source) kindReset(kind schema.GroupVersionKind, namespace string) {
	cause := evidence.Cause{What: "the watch of " + kind.Kind + " was loaded, or changed in health"}
	for _, gate := range s.index.Within(kind, namespace) {
		gate.Wake(cause)
	}
}

// binding serves the reads of a program's targets, which come before any others.
type binding struct {
	source     *Source
	gate       evidence.Gate
	program    *evaluator.Program
	ownedSince time.Time
	targets    []Lookup
	// changes is nil unless the program consolidates.
	changes *changeLog
}

// Bind implements evidence.Source.
func (s *Source) Bind(needs evidence.Needs) evidence.Binding {
	reads := slices.DeleteFunc(needs.Program.Reads(needs.Gate.Key().Namespace), func(r evaluator.Read) bool { return r.Field != "" })
	if len(reads) == 0 {
		return nil
	}
	b := &binding{source: s, gate: needs.Gate, program: needs.Program, ownedSince: needs.OwnedSince, targets: make([]Lookup, len(reads))}
	if needs.Program.Consolidates() {
		b.changes = &changeLog{}
		for i, read := range reads {
			b.targets[i].logged = &logged{needs.Gate, b.changes, i, needsOnlyMetadata(read)}
		}
	}
	return b
}

func (b *binding) Read(in *evaluator.Input, _ []evidence.Cause) {
	for i, read := range b.program.Reads(b.gate.Key().Namespace)[:len(b.targets)] {
		in.Selections[i] = b.source.read(&b.targets[i], b.gate, read, i)
	}
	in.Changes = b.changes.take() // last, so that it has all that came before the objects
}

// Get reads one object, by name, for another kind of evidence. The gate is woken when that changes.
func (s *Source) Get(l *Lookup, gate evidence.Gate, read evaluator.Read) evaluator.Selection {
	return s.read(l, gate, read, 0)
}

func (s *Source) read(l *Lookup, gate evidence.Gate, read evaluator.Read, target int) evaluator.Selection {
	_, selection := s.Locate(l, gate, read)
	if selection.Problem != nil {
		return selection
	}
	objects, health := l.objects(read)
	selection.Problem = ProblemOf(health, read)
	if selection.Problem == nil && read.Depth > evaluator.Existence {
		selection.Problem = s.remember(&l.usage, gate, target, len(objects))
	}
	if selection.Problem == nil && !AllWhole(objects) {
		selection.Problem = ProblemOf(informers.Health{Phase: informers.Loading}, read)
	}
	if selection.Problem == nil {
		selection.Objects = objects
	}
	return selection
}

// AllWhole is false while the cache has only an outline of some, which is no evidence.
func AllWhole(objects []*object.Object) bool {
	return !slices.ContainsFunc(objects, func(o *object.Object) bool { return !o.Whole() })
}

func (l *Lookup) objects(read evaluator.Read) ([]*object.Object, informers.Health) {
	if read.Name == "" {
		return l.pin.List()
	}
	o, health := l.view.Get(types.NamespacedName{Namespace: l.view.Query().Namespace, Name: read.Name})
	if o == nil {
		return nil, health
	}
	return []*object.Object{o}, health
}

// Confirm keeps a gate from opening on a watch that has yet to see why its last owner closed it, or what came during a pause.
// Another cluster is always asked, since losing it would not stop the write. A move does not wait for the answer, which serves the opening after it.
func (b *binding) Confirm(in *evaluator.Input) bool {
	all := true
	for i := range b.targets {
		if in.Selections[i].Problem != nil {
			continue
		}
		l := &b.targets[i]
		if l.remote != nil {
			isVerified := l.pin.Verify(in.Now, func() { b.gate.Wake(evidence.Cause{What: "another cluster has confirmed its gates"}) })
			all = (isVerified || in.IsMoving) && all
			continue
		}
		since := evidence.InDoubtUntil(in, b.ownedSince)
		if b.isOwnWatch(l.view.Query()) {
			since = in.PausedUntil // it has brought the last owner's write
		}
		all = l.pin.Refresh(since, in.Now, func() { b.gate.Wake(evidence.Cause{What: "its targets have been checked"}) }) && all
	}
	return all
}

// isOwnWatch reports whether a query is served by the watch that the gate itself comes on.
func (b *binding) isOwnWatch(q informers.Query) bool {
	namespace := b.gate.Key().Namespace
	return q.Resource.Kind == v1alpha1.KindFor(namespace) && (len(b.source.Namespaces) == 0 || q.Namespace == namespace)
}

func (b *binding) Follow(*evaluator.Verdict, time.Time, bool) evidence.Next { return evidence.Next{} }

func (b *binding) Release() {
	for i := range b.targets {
		b.source.Forget(&b.targets[i])
	}
}
