package informers

import (
	"iter"

	"gate.sh/controller/pkg/object"
)

// Small objects that nobody pins stay whole as spares, so that most new selections need no request.
const (
	maxSpareObject    = 64 << 10
	maxSpareNamespace = 1 << 20
	maxSpareCache     = 32 << 20
)

// objectSet is what one watcher has of one namespace.
type objectSet struct {
	entries map[string]entry // by name
	// bytes is what all would take whole, and spare what the spares do take.
	bytes, spare int
}

type entry struct {
	object *object.Object
	spare  bool
}

func (s *objectSet) get(name string) *object.Object {
	if s == nil {
		return nil
	}
	return s.entries[name].object
}

// all yields the objects in no order. The set may be nil.
func (s *objectSet) all(yield func(*object.Object) bool) {
	if s == nil {
		return
	}
	for _, e := range s.entries {
		if !yield(e.object) {
			return
		}
	}
}

// setsOf yields a namespace's set, or for "" all of them. The watcher may be nil.
func (w *watcher) setsOf(namespace string) iter.Seq[*objectSet] {
	return func(yield func(*objectSet) bool) {
		switch {
		case w == nil:
		case namespace != "":
			yield(w.objects[namespace])
		default:
			for _, s := range w.objects {
				if !yield(s) {
					return
				}
			}
		}
	}
}

// same reports whether no reader could tell two sets apart.
func (s *objectSet) same(other *objectSet) bool {
	if s == nil || other == nil {
		return s == other
	}
	for name, e := range s.entries {
		if twin := other.get(name); twin == nil || !twin.Same(e.object) {
			return false
		}
	}
	return len(s.entries) == len(other.entries)
}

// put takes a whole object in place of its last version, and reports whether that makes a difference.
func (w *watcher) put(o *object.Object) bool {
	s := w.objects[o.Namespace()]
	if s == nil {
		s = &objectSet{entries: map[string]entry{}}
		w.objects[o.Namespace()] = s
	}
	if old := s.get(o.Name()); old != nil {
		if old.Whole() && old.Same(o) {
			return false
		}
		w.count(s, old, -1)
	}
	w.count(s, o, +1)
	w.place(s, o)
	return true
}

func (w *watcher) remove(o *object.Object) {
	s := w.objects[o.Namespace()]
	w.count(s, o, -1)
	w.unspare(s, o.Name())
	delete(s.entries, o.Name())
	if len(s.entries) == 0 {
		delete(w.objects, o.Namespace())
	}
}

// count adds an object to the sums that it is part of, or takes it out.
func (w *watcher) count(s *objectSet, o *object.Object, sign int) {
	size := sign * o.Size()
	s.bytes += size
	for _, p := range w.group.pinsOf(o) {
		if p.view.serving == w {
			p.add(size)
		}
	}
}

// place stores a whole object as it is, or else its outline.
func (w *watcher) place(s *objectSet, o *object.Object) {
	g, c := w.group, w.group.cache
	w.unspare(s, o.Name())
	e := entry{object: o}
	// A copy that is in use takes no more memory, and spares judging it again.
	known := g.served(o)
	if known != nil {
		e.object = known
	}
	if c.opts.Outline != nil && !g.anyPin(o, func(p *Pin) bool { return known != nil || p.hasRoom() }) {
		switch outline, size := c.opts.Outline(g.Kind, o), o.Size(); {
		case outline == o:
		case size <= maxSpareObject && s.spare+size <= maxSpareNamespace && c.spare+size <= maxSpareCache:
			e.spare, s.spare, c.spare = true, s.spare+size, c.spare+size
		default:
			e.object = outline
			for _, p := range g.pinsOf(o) {
				p.view.want(o)
			}
		}
	}
	s.entries[o.Name()] = e
}

func (w *watcher) unspare(s *objectSet, name string) {
	if e := s.entries[name]; e.spare {
		s.spare -= e.object.Size()
		w.group.cache.spare -= e.object.Size()
		e.spare = false
		s.entries[name] = e
	}
}

// served returns the whole copy of this very version that a view has, if one does.
func (g *group) served(o *object.Object) *object.Object {
	for _, v := range [...]*View{g.views[o.Namespace()], g.views[""]} {
		if v == nil || v.serving == nil {
			continue
		}
		if known := v.serving.objects[o.Namespace()].get(o.Name()); known != nil && known.Whole() && known.ResourceVersion() == o.ResourceVersion() && known.Same(o) {
			return known
		}
	}
	return nil
}

// discard forgets a namespace that the watcher serves to no view.
func (w *watcher) discard(namespace string) {
	if s := w.objects[namespace]; s != nil {
		w.group.cache.spare -= s.spare
		delete(w.objects, namespace)
	}
}
