// Package classes follows all GateClasses, compiles each version once, and says in their status whether that worked.
package classes

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/cluster"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/queue"
)

var resource = informers.Resource{Kind: v1alpha1.GroupVersion.WithKind(v1alpha1.GateClassKind), Plural: v1alpha1.GateClassResource}

// Source implements evidence.Classes. Anyone may use any class, since it lends no rights.
type Source struct {
	view     *informers.View
	pin      *informers.Pin // of all classes
	compiler evaluator.Compiler
	// changed is notified when some class may need its status written.
	changed queue.Signal

	mu        sync.Mutex
	versions  map[string]*version
	followers map[string]sets.Set[*follower]
}

// version is one spec of one class. Its status and its labels may change without making another.
type version struct {
	object   *object.Object
	identity string
	compiled func() *evaluator.Class
}

// New returns a source that follows the classes for as long as the cache lives.
func New(cache *informers.Cache, compiler evaluator.Compiler) *Source {
	s := &Source{compiler: compiler, changed: queue.NewSignal(), versions: map[string]*version{}, followers: map[string]sets.Set[*follower]{}}
	cache.Subscribe(s.objectChanged, s.kindReset)
	s.view = cache.View(informers.Query{Resource: resource})
	s.pin = s.view.Pin("", informers.Selection{})
	return s
}

func identityOf(o *object.Object) string {
	if o == nil {
		return ""
	}
	return gjson.Get(o.JSON(), "[metadata.uid,metadata.generation,spec]").Raw
}

func (s *Source) objectChanged(kind schema.GroupVersionKind, before, after *object.Object) {
	if kind != resource.Kind {
		return
	}
	s.changed.Notify()
	if identityOf(before) == identityOf(after) {
		return
	}
	name := cmp.Or(after, before).Name()
	s.mu.Lock()
	if after == nil {
		delete(s.versions, name)
	}
	followers := s.followers[name].UnsortedList()
	s.mu.Unlock()
	wake(followers, "GateClass "+name+" changed")
}

func (s *Source) kindReset(kind schema.GroupVersionKind, _ string) {
	if kind != resource.Kind {
		return
	}
	s.changed.Notify()
	var followers []*follower
	s.mu.Lock()
	for _, some := range s.followers {
		followers = slices.AppendSeq(followers, maps.Keys(some))
	}
	s.mu.Unlock()
	wake(followers, "the watch of GateClass was loaded, or changed in health")
}

func wake(followers []*follower, what string) {
	for _, f := range followers {
		f.gate.Wake(evidence.Cause{What: what, Bulk: true})
	}
}

// compile takes a whole class.
func (s *Source) compile(o *object.Object) *evaluator.Class {
	s.mu.Lock()
	v := s.versions[o.Name()]
	if v == nil || v.object != o {
		if identity := identityOf(o); v == nil || v.identity != identity {
			v = &version{identity: identity, compiled: sync.OnceValue(func() *evaluator.Class { return s.compiler.CompileClass([]byte(o.JSON())) })}
		}
		v.object, s.versions[o.Name()] = o, v
	}
	s.mu.Unlock()
	return v.compiled()
}

// Get returns a class as it was last seen, or nils.
func (s *Source) Get(name string) (*object.Object, *evaluator.Class) {
	if o, _ := s.view.Get(types.NamespacedName{Name: name}); o != nil && o.Whole() {
		return o, s.compile(o)
	}
	return nil, nil
}

// Validity yields, by name, whether each class compiles.
func (s *Source) Validity(yield func(string, bool) bool) {
	all, _ := s.view.List(nil)
	for _, o := range all {
		if o.Whole() && !yield(o.Name(), s.compile(o).Err() == nil) {
			return
		}
	}
}

type follower struct {
	source *Source
	gate   evidence.Gate
	name   string
}

// Follow implements evidence.Classes.
func (s *Source) Follow(gate evidence.Gate, name string) evidence.Class {
	f := &follower{s, gate, name}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.followers[name] == nil {
		s.followers[name] = sets.New[*follower]()
	}
	s.followers[name].Insert(f)
	return f
}

func (f *follower) Read() (*evaluator.Class, *evaluator.Problem) {
	o, health := f.source.view.Get(types.NamespacedName{Name: f.name})
	if o != nil && !o.Whole() {
		o, health = nil, informers.Health{Phase: informers.Loading}
	}
	problem := cluster.ProblemOf(health, evaluator.Read{Kind: resource.Kind})
	if o == nil || problem != nil && problem.Hold == evaluator.NotHeld {
		return nil, problem
	}
	return f.source.compile(o), problem
}

// Confirm keeps a gate from opening by rules that have been replaced. With a class that is out of sight, it does not open anyway.
func (f *follower) Confirm(in *evaluator.Input, ownedSince time.Time) bool {
	wake := func() { f.gate.Wake(evidence.Cause{What: "the classes have been checked"}) }
	return in.ClassUnseen != nil || f.source.pin.Refresh(evidence.InDoubtUntil(in, ownedSince), in.Now, wake)
}

func (f *follower) Release() {
	s := f.source
	s.mu.Lock()
	defer s.mu.Unlock()
	s.followers[f.name].Delete(f)
	if len(s.followers[f.name]) == 0 {
		delete(s.followers, f.name)
	}
}
