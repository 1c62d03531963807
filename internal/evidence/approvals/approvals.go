// Package approvals is the source of GateApprovals, and deletes those that have served their time. A gate
// sees only those that name it, in its own namespace, so there is no access to check.
package approvals

import (
	"cmp"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/cluster"
	"gate.sh/controller/internal/evidence/policies"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

// Source implements evidence.Source.
type Source struct {
	cache    *informers.Cache
	policies *policies.Source

	// mu protects the map and its values. It is not held while the cache may call back.
	mu         sync.Mutex
	namespaces map[string]*namespaceState
}

// namespaceState is what the gates of one namespace share.
type namespaceState struct {
	index Index
	// loaded is the list that the index goes on from, or zero if it must be made afresh.
	loaded   time.Time
	view     *informers.View
	bindings map[string]sets.Set[*binding] // by the gate's name
}

// New returns a source that watches only the namespaces whose gates ask for approvals.
func New(cache *informers.Cache, admission *policies.Source) *Source {
	s := &Source{cache: cache, policies: admission, namespaces: map[string]*namespaceState{}}
	cache.Subscribe(s.objectChanged, s.kindReset)
	return s
}

func (s *Source) objectChanged(kind schema.GroupVersionKind, before, after *object.Object) {
	if kind != Resource.Kind {
		return
	}
	key := cmp.Or(after, before).Key()
	s.mu.Lock()
	defer s.mu.Unlock()
	ns := s.namespaces[key.Namespace]
	if ns == nil {
		return
	}
	// Callbacks can overtake each other, or come from a watch of metadata, so the view has the last word.
	current, _ := ns.view.Get(key)
	cause := evidence.Cause{What: "GateApproval " + key.String() + " changed", ChangedAt: time.Now()}
	gates := sets.New[string]()
	for _, o := range []*object.Object{before, after, current} {
		if o != nil {
			gates.Insert(gateOf(o.JSON()))
		}
	}
	for gate := range gates {
		ns.index.remove(gate, key.Name)
		for binding := range ns.bindings[gate] {
			binding.gate.Wake(cause) // whose read waits for mu
		}
	}
	if current != nil {
		ns.index.Add(current)
	}
}

func (s *Source) kindReset(kind schema.GroupVersionKind, namespace string) {
	if kind != Resource.Kind {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	ns := s.namespaces[namespace]
	if ns == nil {
		return
	}
	ns.loaded = time.Time{}
	for _, bindings := range ns.bindings {
		for binding := range bindings {
			binding.gate.Wake(evidence.Cause{What: "the watch of GateApproval was loaded, or changed in health"})
		}
	}
}

type binding struct {
	source     *Source
	gate       evidence.Gate
	ownedSince time.Time
	shared     *namespaceState
	policy     *policies.Follower
}

// Bind implements evidence.Source.
func (s *Source) Bind(needs evidence.Needs) evidence.Binding {
	if !needs.Program.HasApprovals() {
		return nil
	}
	key := needs.Gate.Key()
	b := &binding{source: s, gate: needs.Gate, ownedSince: needs.OwnedSince, policy: s.policies.Follow(needs.Gate, policies.Approvals)}
	view := s.cache.View(informers.Query{Resource: Resource, Namespace: key.Namespace}) // the namespace's, with one more user
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.namespaces[key.Namespace] == nil {
		s.namespaces[key.Namespace] = &namespaceState{view: view, bindings: map[string]sets.Set[*binding]{}}
	}
	b.shared = s.namespaces[key.Namespace]
	if b.shared.bindings[key.Name] == nil {
		b.shared.bindings[key.Name] = sets.New[*binding]()
	}
	b.shared.bindings[key.Name].Insert(b)
	return b
}

func (b *binding) Read(in *evaluator.Input, _ []evidence.Cause) {
	in.Approvals = b.decisions(gjson.Get(in.Gate.JSON(), "metadata.uid").Str)
	in.Approvals.Policy = b.policy.Policy()
}

func (b *binding) decisions(uid string) evaluator.Approvals {
	b.source.mu.Lock()
	defer b.source.mu.Unlock()
	if loaded := b.shared.view.Loaded(); loaded.IsZero() || loaded != b.shared.loaded {
		if health := b.shared.view.Health(); health.Phase != informers.Ready {
			return unread(health)
		}
		all, health := b.shared.view.List(nil)
		if health.Phase != informers.Ready {
			return unread(health)
		}
		b.shared.index, b.shared.loaded = Index{}, loaded
		for _, o := range all {
			b.shared.index.Add(o)
		}
	}
	return b.shared.index.For(b.gate.Key().Name, uid)
}

func unread(health informers.Health) evaluator.Approvals {
	return evaluator.Approvals{Problem: cluster.ProblemOf(health, evaluator.Read{Kind: Resource.Kind})}
}

// Confirm keeps a gate from opening on watches that have yet to see a rejection, or that the policy has gone.
func (b *binding) Confirm(in *evaluator.Input) bool {
	// With a problem the gate does not open, and a latch or a call needs no approval.
	if cmp.Or(in.Approvals.Problem, in.Approvals.Policy.Problem) != nil {
		return true
	}
	since := evidence.InDoubtUntil(in, b.ownedSince)
	decisions, policy := b.shared.view.Refresh(since, in.Now), b.policy.Refresh(since, in.Now)
	return decisions && policy
}

func (b *binding) Follow(*evaluator.Verdict, time.Time, bool) evidence.Next { return evidence.Next{} }

func (b *binding) Release() {
	s, key := b.source, b.gate.Key()
	s.mu.Lock()
	b.shared.bindings[key.Name].Delete(b)
	if len(b.shared.bindings[key.Name]) == 0 {
		delete(b.shared.bindings, key.Name)
	}
	if len(b.shared.bindings) == 0 {
		delete(s.namespaces, key.Namespace)
	}
	s.mu.Unlock()
	b.shared.view.Release()
	b.policy.Release()
}
