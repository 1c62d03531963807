package inspect

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/informers"
)

// Snapshot is a Fleet between two changes. What is worked out from it is shared by all readers, who must not change it.
type Snapshot struct {
	*Finder
	Now     time.Time
	watches *watches
	scopes  map[string]*Scope
}

// Scope is the Gates of one namespace, or the Gates and ClusterGates of the whole cluster.
type Scope struct {
	Gates []*Gate
	// Mark says why there are no gates to show, or is "".
	Mark Mark
	// Err is the API server's refusal, or why Gates has been out of date since FailedAt.
	Err      error
	FailedAt time.Time
	// Refused names the other kinds that the caller may not watch.
	Refused []string

	Releases func() (*Releases, error)
	Blockers func() (*Report, error)
}

// Scope takes "" for the whole cluster.
func (s *Snapshot) Scope(ctx context.Context, namespace string) *Scope {
	if scope := s.scopes[namespace]; scope != nil {
		return scope
	}
	scope := &Scope{}
	s.scopes[namespace] = scope
	ctx = context.WithoutCancel(ctx) // later readers share what is found
	scope.Releases = sync.OnceValues(func() (*Releases, error) { return FindReleases(ctx, s.Finder, scope.Gates, s.Now) })
	scope.Blockers = sync.OnceValues(func() (*Report, error) { return s.Trace(ctx, scope.Gates, s.Now) })

	q := Query{Namespace: namespace}
	gates, err := s.watches.get(watchKey{"", q.scope()})
	scope.Mark, scope.Err, scope.FailedAt = markOf(err), gates.err, gates.failedAt
	classesMark := scope.noteOther(s.watches, informers.Query{Resource: classResource})
	if classesMark == MarkLoading && scope.Mark == "" && len(gates.linked) == 0 {
		scope.Mark = MarkLoading // or each gate of a class would be decoded twice
	}
	if scope.Mark != "" {
		return scope
	}
	scope.Gates, _ = s.Find(ctx, q) // its watch has just been checked
	if all := (Query{ClusterScoped: true}); namespace == "" && scope.noteOther(s.watches, all.scope()) == "" {
		clusterGates, _ := s.Find(ctx, all)
		scope.Gates = slices.Concat(clusterGates, scope.Gates)
	}
	return scope
}

func (scope *Scope) noteOther(all *watches, q informers.Query) Mark {
	w, err := all.get(watchKey{"", q})
	if markOf(err) == MarkForbidden {
		scope.Refused = append(scope.Refused, q.Resource.Kind.Kind)
	} else if scope.Err == nil && markOf(w.err) != MarkMissing {
		scope.Err, scope.FailedAt = w.err, w.failedAt
	}
	return markOf(err)
}

// Gate gives one gate, or a mark in its place.
func (s *Snapshot) Gate(ctx context.Context, q Query) (*Gate, Mark, error) {
	gates, end, err := s.follow(ctx, q)
	if len(gates) == 0 {
		return nil, end, err
	}
	return gates[0], "", nil
}

// Records gives those of a Gate's name, the newest first.
func (s *Snapshot) Records(g *Gate) (found []v1alpha1.GateRecord, _ Mark) {
	w, err := s.watches.get(watchKey{g.cluster, informers.Query{Resource: recordResource, Namespace: g.Namespace}})
	if err != nil {
		return nil, markOf(err)
	}
	objects, _ := w.view.List(nil)
	for _, o := range objects {
		var r v1alpha1.GateRecord
		if strings.HasPrefix(o.Name(), v1alpha1.RecordNamePrefix(g.Name)) && json.Unmarshal([]byte(o.JSON()), &r) == nil && r.Spec.Gate.Name == g.Name {
			found = append(found, r)
		}
	}
	sortRecords(found)
	return found, ""
}
