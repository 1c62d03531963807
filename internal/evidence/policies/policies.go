// Package policies knows whether the shipped admission policies are in force. It is the source for gates
// with guards or the lock.
package policies

import (
	"cmp"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/cluster"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

// Source implements evidence.Source. It uses the shared cache, since a typed informer cannot say that it is out of date.
type Source struct {
	// views are those of the Resources. They and namespaces start with the first gate that needs them.
	views      func() [2]*informers.View
	namespaces func() *informers.View

	mu        sync.Mutex
	followers sets.Set[*Follower]
}

// New returns a source that watches nothing yet.
func New(cache *informers.Cache) *Source {
	s := &Source{followers: sets.New[*Follower]()}
	s.views = sync.OnceValue(func() (views [2]*informers.View) {
		labelled, _ := labels.NewRequirement(label, selection.Exists, nil) // the key is legal
		for i, resource := range Resources {
			views[i] = cache.View(informers.Query{Resource: resource})
			views[i].Pin("", informers.Selection{Selector: labels.NewSelector().Add(*labelled)})
		}
		return views
	})
	s.namespaces = sync.OnceValue(func() *informers.View { return watchNamespaces(cache) })
	cache.Subscribe(s.changed, s.reset)
	return s
}

func (s *Source) changed(kind schema.GroupVersionKind, before, after *object.Object) {
	isOurs := func(o *object.Object) bool { return o != nil && o.Labels().Has(label) }
	switch {
	case kind.Group == version.Group && (isOurs(before) || isOurs(after)):
		s.reset(kind, "")
	case kind == Namespaces.Kind && modeOf(before) != modeOf(after):
		name := cmp.Or(after, before).Name()
		s.wake("a namespace has opted in to guards, or out", func(f *Follower) bool {
			return f.purpose == guards && cmp.Or(f.gate.Key().Namespace, name) == name
		})
	}
}

func (s *Source) reset(kind schema.GroupVersionKind, _ string) {
	switch kind {
	case Resources[0].Kind, Resources[1].Kind:
		s.wake("an admission policy, or its watch, has changed", func(*Follower) bool { return true })
	case Namespaces.Kind:
		s.wake("the watch on namespaces has changed", func(f *Follower) bool { return f.purpose == guards })
	}
}

func (s *Source) wake(why string, concerns func(*Follower) bool) {
	s.mu.Lock()
	followers := s.followers.UnsortedList()
	s.mu.Unlock()
	for _, f := range followers {
		if concerns(f) {
			f.gate.Wake(evidence.Cause{What: why, Bulk: true})
		}
	}
}

// Follower is one gate's use of one policy.
type Follower struct {
	source  *Source
	gate    evidence.Gate
	purpose Purpose
}

// Follow wakes a gate whenever a policy may have changed, until Release.
func (s *Source) Follow(gate evidence.Gate, purpose Purpose) *Follower {
	f := &Follower{s, gate, purpose}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.followers.Insert(f)
	return f
}

// Policy is what is known now.
func (f *Follower) Policy() evaluator.Policy { return f.source.Policy(f.purpose) }

// Policy is what is known now, for a caller that need not be woken.
func (s *Source) Policy(purpose Purpose) evaluator.Policy {
	var found [2][]*object.Object
	var problem *evaluator.Problem
	selector := purpose.Selector()
	for i, view := range s.views() {
		objects, health := view.List(selector)
		if health.Phase == informers.Ready && !cluster.AllWhole(objects) {
			health.Phase = informers.Loading
		}
		found[i], problem = objects, cmp.Or(problem, cluster.ProblemOf(health, evaluator.Read{Kind: Resources[i].Kind}))
	}
	if problem != nil {
		return evaluator.Policy{Problem: problem}
	}
	return purpose.Judge(found[0], found[1])
}

// Refresh is as informers.View.Refresh.
func (f *Follower) Refresh(since, read time.Time) bool {
	all := true
	for _, view := range f.source.views() {
		all = view.Refresh(since, read) && all
	}
	return all
}

// Release ends the use.
func (f *Follower) Release() {
	f.source.mu.Lock()
	defer f.source.mu.Unlock()
	f.source.followers.Delete(f)
}

// binding has a follower for the lock, for the guards, or for both.
type binding struct{ lock, guards *Follower }

// Bind implements evidence.Source.
func (s *Source) Bind(needs evidence.Needs) evidence.Binding {
	var b binding
	if needs.Program.IsLocked() {
		b.lock = s.Follow(needs.Gate, Locks)
	}
	if needs.Program.HasGuards() {
		b.guards = s.Follow(needs.Gate, guards) // which stands for all policies of guards
	}
	if b == (binding{}) {
		return nil
	}
	return b
}

func (b binding) Read(in *evaluator.Input, _ []evidence.Cause) {
	if b.lock != nil {
		in.Locks = b.lock.Policy()
	}
	if b.guards != nil {
		in.Guards = b.guards.guards()
	}
}

// Confirm has nothing to do: no state depends on the lock or the guards.
func (binding) Confirm(*evaluator.Input) bool { return true }

func (binding) Follow(*evaluator.Verdict, time.Time, bool) evidence.Next { return evidence.Next{} }

func (b binding) Release() {
	for _, f := range []*Follower{b.lock, b.guards} {
		if f != nil {
			f.Release()
		}
	}
}
