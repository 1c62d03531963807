package informers

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"gate.sh/controller/pkg/object"
)

// item carries an object through client-go.
type item struct{ *object.Object }

func (i item) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (i item) DeepCopyObject() runtime.Object   { return i }
func (i item) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: i.Namespace(), Name: i.Name(), ResourceVersion: i.ResourceVersion()}
}

// listedKey is all that the Reflector holds of an object while a list goes on.
type listedKey types.NamespacedName

func (k listedKey) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (k listedKey) DeepCopyObject() runtime.Object   { return k }

// store takes what an attempt's Reflector delivers into the watcher's objects.
type store struct{ *attempt }

func (s store) Add(v any) error    { return s.change(v, false) }
func (s store) Update(v any) error { return s.change(v, false) }
func (s store) Delete(v any) error { return s.change(v, true) }
func (s store) Resync() error      { return nil }

func (s store) change(v any, deleted bool) error {
	s.delivered()
	s.changed(v.(item).Object, deleted)
	return nil
}

func (s store) Bookmark(version string) error {
	s.delivered()
	s.getsBookmarks = true
	s.group.cache.mu.Lock()
	defer s.group.cache.unlock()
	s.reached, s.heard = version, time.Now()
	s.group.progressed(s.watcher)
	return nil
}

// Transformer is given each object of a streaming list.
func (s store) Transformer() cache.TransformFunc {
	return func(v any) (any, error) {
		s.silence.Reset(streamingPause)
		return s.listed(v.(item).Object), nil
	}
}

// listed stores an object of a list at once, so that listing again doubles neither memory nor judging.
// Nobody believes the objects until the watcher is ready.
func (w *watcher) listed(o *object.Object) listedKey {
	w.changed(o, false)
	return listedKey(o.Key())
}

// Replace ends a list. Its objects are stored already, so it only removes the others.
func (s store) Replace(keys []any, version string) error {
	listed := make(sets.Set[listedKey], len(keys))
	for _, key := range keys {
		listed.Insert(key.(listedKey))
	}
	s.group.cache.mu.Lock()
	for o := range s.selected("", Selection{}) {
		if s.covers(o.Namespace()) && !listed.Has(listedKey(o.Key())) {
			s.remove(o)
		}
	}
	s.group.cache.unlock()
	s.listEnded(version)
	return nil
}

func (w *watcher) changed(o *object.Object, deleted bool) {
	g, c := w.group, w.group.cache
	c.mu.Lock()
	defer c.unlock()
	if g.Resource == crdResource {
		c.crdChanged(o.Name())
	}
	ready := w.health.Phase == Ready
	if ready {
		w.reached, w.heard = o.ResourceVersion(), time.Now()
		defer g.progressed(w)
	}
	if !w.covers(o.Namespace()) {
		return
	}
	if ready {
		w.version = w.reached
	}
	before, after := w.objects[o.Namespace()].get(o.Name()), o
	switch {
	case deleted && before != nil:
		after = nil
		w.remove(before)
	case deleted || !w.put(o):
		return
	}
	if ready && w.serves(o.Namespace()) {
		g.noteChange(before, after)
	}
}
