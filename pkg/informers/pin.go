package informers

import (
	"iter"
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/labels"

	"gate.sh/controller/pkg/index"
	"gate.sh/controller/pkg/object"
)

// Selection is some of a view's objects: the one with a name, or those that a selector matches, or all.
type Selection struct {
	Name     string
	Selector labels.Selector
}

// String is equal for equal selections.
func (s Selection) String() string {
	if s.Selector == nil {
		return s.Name
	}
	return "/" + s.Selector.String() // no name has a slash
}

// Pin has the objects of a selection cached whole, in a cache that has Options.Outline. Those that are
// outlines at first are fetched, which OnChange reports.
type Pin struct {
	view *View
	Selection
	owner *owner
	entry *index.Entry[*Pin]
	users int
	// size is that of the objects, on the view's serving watcher.
	size int
	// verification is nil until Verify or Refresh has needed it.
	verification *verification
	// listed is nil until List is called, and after any change.
	listed atomic.Pointer[[]*object.Object]
}

// owner adds up the pins that share Options.BytesPerOwner.
type owner struct {
	name       string
	pins, size int
}

type pinKey struct {
	owner     *owner
	selection string
}

// Pin has a selection cached whole. An empty owner has no limit. Release the result before the view.
func (v *View) Pin(ownerName string, s Selection) *Pin {
	g, c := v.group, v.group.cache
	c.mu.Lock()
	defer c.unlock()
	o := c.owners[ownerName]
	if o == nil {
		o = &owner{name: ownerName}
		c.owners[ownerName] = o
	}
	key := pinKey{o, s.String()}
	p := v.pins[key]
	if p == nil {
		p = &Pin{view: v, Selection: s, owner: o}
		p.entry = g.pins.Add(p, index.Dependency{Kind: g.Kind, Namespace: v.namespace, Name: s.Name, Selector: s.Selector})
		v.pins[key] = p
		o.pins++
		for o := range v.serving.selected(v.namespace, s) {
			p.add(o.Size())
			v.serving.unspare(v.serving.objects[o.Namespace()], o.Name())
			if !o.Whole() {
				v.want(o)
			}
		}
	}
	p.users++
	return p
}

// Release undoes one call of View.Pin.
func (p *Pin) Release() {
	g := p.view.group
	// The lock is taken for one object at a time, since each may meet thousands of pins.
	for w, objects := range p.release() {
		for _, o := range objects {
			g.cache.mu.Lock()
			// Another pin is enough, with or without room: nothing is added.
			if s := w.objects[o.Namespace()]; s.get(o.Name()) == o && !g.isPinned(o) {
				w.place(s, o)
			}
			g.cache.unlock()
		}
	}
}

// release returns the whole objects that the pin no longer asks for.
func (p *Pin) release() map[*watcher][]*object.Object {
	v, c := p.view, p.view.group.cache
	c.mu.Lock()
	defer c.unlock()
	p.users--
	if p.users > 0 {
		return nil
	}
	v.group.pins.Remove(p.entry)
	delete(v.pins, pinKey{p.owner, p.String()})
	p.add(-p.size)
	p.owner.pins--
	if p.owner.pins == 0 {
		delete(c.owners, p.owner.name)
	}
	freed := map[*watcher][]*object.Object{}
	for w := range v.group.watchers {
		for o := range w.selected(v.namespace, p.Selection) {
			if o.Whole() {
				freed[w] = append(freed[w], o)
			}
		}
	}
	return freed
}

// Size is how many bytes the selection's objects take whole, whether or not they are so yet.
func (p *Pin) Size() int {
	p.view.group.cache.mu.RLock()
	defer p.view.group.cache.mu.RUnlock()
	return p.size
}

// List is View.List for the selection. All callers get the same slice until something changes, and must leave it as it is.
func (p *Pin) List() ([]*object.Object, Health) {
	v := p.view
	v.group.cache.mu.RLock()
	defer v.group.cache.mu.RUnlock()
	listed := p.listed.Load()
	if listed == nil {
		listed = new(v.list(p.Selection))
		p.listed.Store(listed)
	}
	return *listed, v.health()
}

// Size is what Pin.Size would be for a selection.
func (v *View) Size(s Selection) (bytes int) {
	v.group.cache.mu.RLock()
	defer v.group.cache.mu.RUnlock()
	for o := range v.serving.selected(v.namespace, s) {
		bytes += o.Size()
	}
	return bytes
}

func (p *Pin) add(bytes int) {
	p.listed.Store(nil)
	p.size += bytes
	p.owner.size += bytes
}

func (p *Pin) hasRoom() bool {
	limit := p.view.group.cache.opts.BytesPerOwner
	return limit == 0 || p.owner.name == "" || p.owner.size <= limit
}

// recount moves the view's pins from one watcher, or none, to another. It looks only at where the two differ.
func (v *View) recount(from, to *watcher) {
	var before *objectSet
	if from != nil {
		before = from.objects[v.namespace]
	}
	after := to.objects[v.namespace]
	count := func(objects, others *objectSet, sign int) {
		for o := range objects.all {
			if twin := others.get(o.Name()); twin != nil && twin.ResourceVersion() == o.ResourceVersion() && twin.Size() == o.Size() && twin.Whole() == o.Whole() {
				continue
			}
			for _, p := range v.group.pinsOf(o) {
				if p.view != v {
					continue
				}
				p.add(sign * o.Size())
				if sign > 0 && !o.Whole() {
					v.want(o)
				}
			}
		}
	}
	for _, p := range v.pins {
		p.listed.Store(nil)
	}
	if len(v.pins) > 0 {
		count(before, after, -1)
		count(after, before, +1)
	}
}

// selected yields the objects of a selection in a namespace ("" for all). One whose labels are too large for
// an outline counts for every selector, since only the whole object can tell. The watcher may be nil.
func (w *watcher) selected(namespace string, s Selection) iter.Seq[*object.Object] {
	return func(yield func(*object.Object) bool) {
		for set := range w.setsOf(namespace) {
			if s.Name != "" {
				if o := set.get(s.Name); o != nil && !yield(o) {
					return
				}
				continue
			}
			for o := range set.all {
				if (s.Selector == nil || o.LargeLabels() || s.Selector.Matches(o.Labels())) && !yield(o) {
					return
				}
			}
		}
	}
}

// pinsOf is the converse of selected.
func (g *group) pinsOf(o *object.Object) []*Pin {
	if !o.LargeLabels() {
		return g.pins.Affected(g.Kind, nil, o)
	}
	return slices.DeleteFunc(g.pins.Within(g.Kind, o.Namespace()), func(p *Pin) bool { return p.Name != "" && p.Name != o.Name() })
}

func (g *group) isPinned(o *object.Object) bool { return g.anyPin(o, func(*Pin) bool { return true }) }

// anyPin stops at the first that will do, of what may be thousands.
func (g *group) anyPin(o *object.Object, will func(*Pin) bool) bool {
	if o.LargeLabels() {
		return slices.ContainsFunc(g.pinsOf(o), will)
	}
	return g.pins.Any(g.Kind, o, will)
}
