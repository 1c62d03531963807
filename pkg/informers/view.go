package informers

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/pkg/object"
)

// Query says what a View has.
type Query struct {
	Resource Resource
	// Namespace is empty for all namespaces, and for a cluster-scoped kind.
	Namespace string
	// MetadataOnly keeps just names and labels, and never asks the API server for more.
	MetadataOnly bool
}

// View is the cached objects of one query.
type View struct {
	group     *group
	namespace string
	users     int
	// serving is what reads go to; it is nil while the view waits for a wide watch to be started.
	// next takes its place once it has caught up.
	serving, next *watcher
	pins          map[pinKey]*Pin
	fetcher       *fetcher // nil unless outlines are wanted
}

// View starts following a query. Release the result when done.
func (c *Cache) View(q Query) *View {
	c.mu.Lock()
	defer c.unlock()
	return c.view(q)
}

func (c *Cache) view(q Query) *View {
	key := groupKey{q.Resource, q.MetadataOnly}
	g := c.groups[key]
	if g == nil {
		g = newGroup(c, key)
		c.groups[key] = g
	}
	v := g.views[q.Namespace]
	if v == nil {
		v = &View{group: g, namespace: q.Namespace, pins: map[pinKey]*Pin{}}
		g.views[q.Namespace] = v
		g.plan()
	}
	v.users++
	return v
}

// Release undoes one call of Cache.View.
func (v *View) Release() {
	v.group.cache.mu.Lock()
	defer v.group.cache.unlock()
	v.release()
}

func (v *View) release() {
	v.users--
	if v.users == 0 {
		v.group.remove(v)
	}
}

// Query is what the view was asked for.
func (v *View) Query() Query {
	return Query{v.group.Resource, v.namespace, v.group.metadataOnly}
}

// Serves reports whether this is a cache's view for a query.
func (v *View) Serves(c *Cache, q Query) bool { return v.group.cache == c && v.Query() == q }

// Health says whether the view is current.
func (v *View) Health() Health {
	v.group.cache.mu.RLock()
	defer v.group.cache.mu.RUnlock()
	return v.health()
}

func (v *View) health() Health {
	if v.serving == nil {
		return Health{Phase: Loading}
	}
	return v.serving.health
}

// Loaded is when the list ended that the view goes on from, or zero if it is not Ready.
func (v *View) Loaded() time.Time {
	v.group.cache.mu.RLock()
	defer v.group.cache.mu.RUnlock()
	if v.health().Phase != Ready {
		return time.Time{}
	}
	return v.serving.loaded
}

// Heard is when the view last had a list, an event or a bookmark, or zero.
func (v *View) Heard() time.Time {
	v.group.cache.mu.RLock()
	defer v.group.cache.mu.RUnlock()
	if v.serving == nil {
		return time.Time{}
	} else if v.serving.loaded.After(v.serving.heard) {
		return v.serving.loaded
	}
	return v.serving.heard
}

// Get returns one object, or nil. Unless the health is Ready, that is only what was last seen.
func (v *View) Get(key types.NamespacedName) (*object.Object, Health) {
	v.group.cache.mu.RLock()
	defer v.group.cache.mu.RUnlock()
	if v.serving == nil || v.namespace != "" && v.namespace != key.Namespace {
		return nil, v.health()
	}
	return v.serving.objects[key.Namespace].get(key.Name), v.health()
}

// List returns the objects that match, in no order; a nil selector matches all. Unless the health
// is Ready, they are only what was last seen. An outline that lacks its labels matches.
func (v *View) List(selector labels.Selector) ([]*object.Object, Health) {
	v.group.cache.mu.RLock()
	defer v.group.cache.mu.RUnlock()
	return v.list(Selection{Selector: selector}), v.health()
}

// ListIn is List for one of the view's namespaces, or for all of them with "".
func (v *View) ListIn(namespace string, selector labels.Selector) ([]*object.Object, Health) {
	v.group.cache.mu.RLock()
	defer v.group.cache.mu.RUnlock()
	if v.namespace != "" && namespace != "" && namespace != v.namespace {
		return nil, v.health()
	}
	return v.listIn(cmp.Or(namespace, v.namespace), Selection{Selector: selector}), v.health()
}

func (v *View) list(s Selection) []*object.Object { return v.listIn(v.namespace, s) }

func (v *View) listIn(namespace string, s Selection) (found []*object.Object) {
	for o := range v.serving.selected(namespace, s) {
		if s.Selector == nil || !o.LargeLabels() || !o.Whole() || s.Selector.Matches(o.Labels()) {
			found = append(found, o)
		}
	}
	return found
}
