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

// Keep has the objects of a selection cached whole, in a cache that has Options.Outline. Those that are
// outlines at first are fetched, which OnChange reports.
type Keep struct {
	view *View
	Selection
	owner *owner
	entry *index.Entry[*Keep]
	users int
	// size is that of the objects, on the view's serving watcher.
	size int
	// listed is nil until List is called, and after any change.
	listed atomic.Pointer[[]*object.Object]
}

// owner adds up the keeps that share Options.BytesPerOwner.
type owner struct {
	name        string
	keeps, size int
}

type keepKey struct {
	owner     *owner
	selection string
}

// Keep starts keeping a selection. An empty owner has no limit. Release the result before the view.
func (v *View) Keep(ownerName string, s Selection) *Keep {
	g, c := v.group, v.group.cache
	c.mu.Lock()
	defer c.unlock()
	o := c.owners[ownerName]
	if o == nil {
		o = &owner{name: ownerName}
		c.owners[ownerName] = o
	}
	key := keepKey{o, s.String()}
	k := v.keeps[key]
	if k == nil {
		k = &Keep{view: v, Selection: s, owner: o}
		k.entry = g.keeps.Add(k, index.Dependency{Kind: g.Kind, Namespace: v.namespace, Name: s.Name, Selector: s.Selector})
		v.keeps[key] = k
		o.keeps++
		for o := range v.serving.selected(v.namespace, s) {
			k.add(o.Size())
			v.serving.unspare(v.serving.objects[o.Namespace()], o.Name())
			if !o.Whole() {
				v.want(o)
			}
		}
	}
	k.users++
	return k
}

// Release undoes one call of View.Keep.
func (k *Keep) Release() {
	g := k.view.group
	// The lock is taken for one object at a time, since each may meet thousands of keeps.
	for w, objects := range k.release() {
		for _, o := range objects {
			g.cache.mu.Lock()
			// Another keep is enough, with or without room: nothing is added.
			if s := w.objects[o.Namespace()]; s.get(o.Name()) == o && !g.isKept(o) {
				w.place(s, o)
			}
			g.cache.unlock()
		}
	}
}

// release returns the whole objects that the keep no longer asks for.
func (k *Keep) release() map[*watcher][]*object.Object {
	v, c := k.view, k.view.group.cache
	c.mu.Lock()
	defer c.unlock()
	k.users--
	if k.users > 0 {
		return nil
	}
	v.group.keeps.Remove(k.entry)
	delete(v.keeps, keepKey{k.owner, k.String()})
	k.add(-k.size)
	k.owner.keeps--
	if k.owner.keeps == 0 {
		delete(c.owners, k.owner.name)
	}
	freed := map[*watcher][]*object.Object{}
	for w := range v.group.watchers {
		for o := range w.selected(v.namespace, k.Selection) {
			if o.Whole() {
				freed[w] = append(freed[w], o)
			}
		}
	}
	return freed
}

// Size is how many bytes the selection's objects take whole, whether or not they are so yet.
func (k *Keep) Size() int {
	k.view.group.cache.mu.RLock()
	defer k.view.group.cache.mu.RUnlock()
	return k.size
}

// List is View.List for the selection. All callers get the same slice until something changes, and must leave it as it is.
func (k *Keep) List() ([]*object.Object, Health) {
	v := k.view
	v.group.cache.mu.RLock()
	defer v.group.cache.mu.RUnlock()
	listed := k.listed.Load()
	if listed == nil {
		listed = new(v.list(k.Selection))
		k.listed.Store(listed)
	}
	return *listed, v.health()
}

// Size is what Keep.Size would be for a selection.
func (v *View) Size(s Selection) (bytes int) {
	v.group.cache.mu.RLock()
	defer v.group.cache.mu.RUnlock()
	for o := range v.serving.selected(v.namespace, s) {
		bytes += o.Size()
	}
	return bytes
}

func (k *Keep) add(bytes int) {
	k.listed.Store(nil)
	k.size += bytes
	k.owner.size += bytes
}

func (k *Keep) hasRoom() bool {
	limit := k.view.group.cache.opts.BytesPerOwner
	return limit == 0 || k.owner.name == "" || k.owner.size <= limit
}

// recount moves the view's keeps from one watcher, or none, to another. It looks only at where the two differ.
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
			for _, k := range v.group.keepsOf(o) {
				if k.view != v {
					continue
				}
				k.add(sign * o.Size())
				if sign > 0 && !o.Whole() {
					v.want(o)
				}
			}
		}
	}
	for _, k := range v.keeps {
		k.listed.Store(nil)
	}
	if len(v.keeps) > 0 {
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

// keepsOf is the converse of selected.
func (g *group) keepsOf(o *object.Object) []*Keep {
	if !o.LargeLabels() {
		return g.keeps.Affected(g.Kind, nil, o)
	}
	return slices.DeleteFunc(g.keeps.Within(g.Kind, o.Namespace()), func(k *Keep) bool { return k.Name != "" && k.Name != o.Name() })
}

func (g *group) isKept(o *object.Object) bool { return g.anyKeep(o, func(*Keep) bool { return true }) }

// anyKeep stops at the first that will do, of what may be thousands.
func (g *group) anyKeep(o *object.Object, will func(*Keep) bool) bool {
	if o.LargeLabels() {
		return slices.ContainsFunc(g.keepsOf(o), will)
	}
	return g.keeps.Any(g.Kind, o, will)
}
