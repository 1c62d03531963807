package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/access"
	"gate.sh/controller/internal/evidence/remote"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/index"
	"gate.sh/controller/pkg/informers"
)

// Lookup is what one read of one gate needs in order to find its objects. The zero value is ready for use.
// The index entry is taken before what it reports on is first looked at, so no change is missed.
type Lookup struct {
	entry       *index.Entry[evidence.Gate]
	namespace   string // of the entry
	reservation access.Reservation
	// A read has a kind, or else is of another cluster.
	kind   *informers.Kind
	remote *remoteLookup
	// logged, if set, goes into the index in the place of the gate.
	logged *logged
	usage
}

// Locate has the objects of a read cached, and returns their query and the start of its selection. If that has a
// problem, they may not be looked at. It is the only way from a gate to the cache, and it leads through the checkpoint.
func (s *Source) Locate(l *Lookup, gate evidence.Gate, read evaluator.Read) (informers.Query, evaluator.Selection) {
	var selection evaluator.Selection
	cache, query, problem := s.query(l, gate, read)
	if problem == nil {
		selection.Anonymous, problem = s.Checkpoint.Admit(&l.reservation, gate, read, query)
	}
	switch {
	case problem == nil:
		problem = s.watch(&l.usage, gate, read, cache, query)
	case problem.Hold == evaluator.NotHeld: // a watch outlasts a review that fails, unread
		s.unwatch(&l.usage)
	}
	selection.Namespace, selection.Problem = query.Namespace, problem
	return query, selection
}

func (s *Source) query(l *Lookup, gate evidence.Gate, read evaluator.Read) (*informers.Cache, informers.Query, *evaluator.Problem) {
	if problem := s.Checkpoint.Reserve(&l.reservation, gate, read); problem != nil {
		s.forgetKind(l)
		return nil, informers.Query{}, problem
	}
	cache, resource, problem := s.resolve(l, gate, read)
	if problem != nil {
		return nil, informers.Query{}, problem
	}
	namespace, problem := read.In(gate.Key().Namespace, resource.Namespaced)
	if problem != nil {
		return nil, informers.Query{}, problem
	}
	if len(s.Namespaces) > 0 && read.Cluster == "" && resource.Namespaced && !slices.Contains(s.Namespaces, namespace) {
		return nil, informers.Query{}, &evaluator.Problem{Reason: v1alpha1.ReasonForbidden, Message: "the target is outside the controller's --namespaces"}
	}
	s.depend(l, gate, read, namespace)
	return cache, informers.Query{Resource: resource, Namespace: namespace, MetadataOnly: needsOnlyMetadata(read)}, nil
}

// resolve finds the cache of a read's cluster, and its kind there.
func (s *Source) resolve(l *Lookup, gate evidence.Gate, read evaluator.Read) (*informers.Cache, informers.Resource, *evaluator.Problem) {
	if read.Cluster != "" {
		cache, problem := s.remoteCache(l, gate, read.Cluster)
		return cache, remote.ResourceOf(read.Kind), problem
	}
	if l.kind == nil {
		s.depend(l, gate, read, cmp.Or(read.Namespace, gate.Key().Namespace))
		l.kind = s.Cache.Kind(read.Kind)
	}
	resource, health := l.kind.Resource()
	return s.Cache, resource, ProblemOf(health, read)
}

// needsOnlyMetadata is false for gates, which are cached whole anyway.
func needsOnlyMetadata(read evaluator.Read) bool {
	return read.Depth == evaluator.Existence && !v1alpha1.IsGate(read.Kind.GroupKind())
}

// depend keeps the lookup's index entry on a namespace.
func (s *Source) depend(l *Lookup, gate evidence.Gate, read evaluator.Read, namespace string) {
	old := l.entry
	if old != nil && l.namespace == namespace {
		return
	}
	if read.Field != "" {
		read.Selector = labels.Nothing() // a census reports the changes that matter
	}
	if l.logged != nil {
		gate = l.logged
	}
	l.namespace = namespace
	l.entry = s.index.Add(gate, index.Dependency{Kind: indexKind(read.Cluster, read.Kind), Namespace: namespace, Name: read.Name, Selector: read.Selector})
	if old != nil {
		s.index.Remove(old)
	}
}

// Forget ends a lookup.
func (s *Source) Forget(l *Lookup) {
	s.unwatch(&l.usage)
	s.Checkpoint.Release(&l.reservation)
	s.forgetKind(l)
}

func (s *Source) forgetKind(l *Lookup) {
	s.forgetRemote(l)
	if l.kind != nil {
		l.kind.Release()
	}
	if l.entry != nil {
		s.index.Remove(l.entry)
	}
	l.kind, l.entry = nil, nil
}

// ProblemOf says what the health of a watch means for a read. It is nil if that is Ready.
func ProblemOf(health informers.Health, read evaluator.Read) *evaluator.Problem {
	if read.Cluster != "" && health.Phase != informers.Ready {
		return remoteProblem(health, read)
	}
	switch health.Phase {
	case informers.Ready:
		return nil
	case informers.NotServed:
		return &evaluator.Problem{Reason: v1alpha1.ReasonKindNotFound, Message: health.Err.Error()}
	case informers.Forbidden:
		return &evaluator.Problem{Reason: v1alpha1.ReasonForbidden, Message: fmt.Sprintf("the controller itself may not list and watch %s; an administrator can add it to the controller's role", read.Kind.GroupKind())}
	case informers.Interrupted:
		// The cause is in the log. Here it would differ among replicas, and could name their addresses.
		return &evaluator.Problem{Hold: evaluator.Failing, Message: fmt.Sprintf("the API server is not answering about %s in %s", read.Kind.Kind, read.Kind.GroupVersion())}
	}
	return &evaluator.Problem{Hold: evaluator.Loading, Message: fmt.Sprintf("the cache of %s is loading", read.Kind.Kind)}
}
