package informers

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"

	"gate.sh/controller/pkg/index"
	"gate.sh/controller/pkg/object"
)

const (
	// A burst of new namespaces shares one list of the cluster, which waits for a lull of widenDelay, maxWidenDelays times at most.
	widenDelay     = 50 * time.Millisecond
	maxWidenDelays = 10
	// spareCover is how long a wide watcher keeps the namespaces that are in use only for other kinds.
	spareCover = time.Minute
)

type groupKey struct {
	Resource
	metadataOnly bool
}

// group decides which watchers serve the views of one kind. A watcher is narrow (one namespace),
// wide (the cluster, covering only the namespaces that were in use when it started) or total (covering everything).
type group struct {
	groupKey
	cache    *Cache
	views    map[string]*View // by namespace
	watchers sets.Set[*watcher]
	pins     index.Index[*Pin]
	// moving are the views that have a next watcher.
	moving sets.Set[*View]
	// narrowOnly forbids wide watchers.
	narrowOnly bool
	widening   *time.Timer
	// wide is the last such watcher that was started.
	wide *watcher
}

func newGroup(c *Cache, key groupKey) *group {
	// A wide watch would pass every other tenant's Secrets through this process.
	secretData := key.Kind.GroupKind() == schema.GroupKind{Kind: "Secret"} && !key.metadataOnly
	return &group{
		groupKey: key, cache: c, narrowOnly: secretData || c.opts.WidenAfter == 0,
		views: map[string]*View{}, watchers: sets.New[*watcher](), moving: sets.New[*View](),
	}
}

// plan gives every view a watcher to end up on, and stops the watchers that no view needs.
func (g *group) plan() {
	defer g.sweep()
	if total := g.total(); total != nil {
		for _, v := range g.views {
			g.assign(v, total)
		}
		return
	}
	var unassigned []*View
	narrow, loadingWide := 0, false
	for _, v := range g.views {
		switch w := v.destination(); {
		case v.namespace == "":
		case w != nil && w.namespace != "":
			narrow++
		case w == nil && g.covering(v.namespace) != nil:
			g.assign(v, g.covering(v.namespace))
			loadingWide = loadingWide || v.destination().health.Phase != Ready
		case w == nil || w.covered == nil || g.narrowOnly:
			unassigned = append(unassigned, v)
		case w.health.Phase != Ready:
			loadingWide = true
		}
	}
	switch {
	case len(unassigned) == 0:
	case g.narrowOnly || g.views[""] != nil || narrow+len(unassigned) <= g.cache.opts.WidenAfter:
		for _, v := range unassigned {
			g.assign(v, g.start(v.namespace, nil))
		}
	case !loadingWide && g.widening == nil:
		g.widenLater(1)
	}
}

// covering returns the newest wide watcher if that has a namespace already, or nil.
func (g *group) covering(namespace string) *watcher {
	if g.narrowOnly || !g.watchers.Has(g.wide) || !g.wide.covered.Has(namespace) {
		return nil
	}
	return g.wide
}

// total returns the watcher of all namespaces, if one is wanted and can serve the other views too.
func (g *group) total() *watcher {
	v := g.views[""]
	if v == nil {
		return nil
	}
	if v.serving == nil {
		v.serving = g.start("", nil)
	}
	if v.serving.health.Phase == Forbidden {
		return nil
	}
	return v.serving
}

func (g *group) widenLater(delays int) {
	views := len(g.views)
	g.widening = time.AfterFunc(widenDelay, func() {
		g.cache.mu.Lock()
		defer g.cache.unlock()
		if len(g.views) > views && delays < maxWidenDelays {
			g.widenLater(delays + 1)
		} else {
			g.widen()
		}
	})
}

// widen takes in the namespaces of other kinds too: after a start, most are about to be wanted, and each
// latecomer would cost another list of the cluster.
func (g *group) widen() {
	g.widening = nil
	if g.views[""] == nil && !g.narrowOnly && len(g.views) > g.cache.opts.WidenAfter {
		inUse := sets.New[string]()
		for _, other := range g.cache.groups {
			inUse.Insert(slices.Collect(maps.Keys(other.views))...)
		}
		g.wide = g.start("", inUse)
		for _, v := range g.views {
			g.assign(v, g.wide)
		}
		time.AfterFunc(spareCover, g.wide.dropUnwanted)
	}
	g.plan()
}

func (w *watcher) dropUnwanted() {
	w.group.cache.mu.Lock()
	defer w.group.cache.unlock()
	for namespace := range w.covered {
		if v := w.group.views[namespace]; v == nil || v.serving != w && v.next != w {
			w.drop(namespace)
		}
	}
}

func (v *View) destination() *watcher {
	if v.next != nil {
		return v.next
	}
	return v.serving
}

func (g *group) assign(v *View, w *watcher) {
	if v.destination() == w {
		return
	}
	if v.serving == w {
		v.next = nil
		g.moving.Delete(v)
		return
	}
	v.next = w
	g.moving.Insert(v)
	g.promote(v)
}

// promote moves a view to its next watcher, unless that would take it back in time.
func (g *group) promote(v *View) bool {
	from, to := v.serving, v.next
	switch {
	case from == nil || from.version == "":
	case from.health.Phase != Ready && to.health.Phase == Forbidden: // it shows nothing, and says why
	case to.health.Phase != Ready || older(to.reached, from.version):
		return false
	}
	if v.health().Phase != to.health.Phase || from != nil && !from.objects[v.namespace].same(to.objects[v.namespace]) {
		g.cache.noteReset(g.Kind, v.namespace)
	}
	v.recount(from, to)
	if from != nil {
		from.drop(v.namespace)
	}
	v.serving, v.next = to, nil
	g.moving.Delete(v)
	return true
}

// progressed is called whenever a watcher has got further.
func (g *group) progressed(w *watcher) {
	moved := false
	for v := range g.moving {
		moved = v.next == w && g.promote(v) || moved
	}
	if moved {
		g.sweep()
	}
}

// noteChange also reports a reset if labels are too large to say who has selected the object.
func (g *group) noteChange(before, after *object.Object) {
	g.cache.noteChange(g.Kind, before, after)
	for _, o := range [...]*object.Object{before, after} {
		if o != nil && o.LargeLabels() && g.cache.opts.Outline != nil {
			g.cache.noteReset(g.Kind, o.Namespace())
			return
		}
	}
}

// older is false for versions that cannot be compared, as an aggregated API's may be.
func older(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}

func (g *group) remove(v *View) {
	delete(g.views, v.namespace)
	g.moving.Delete(v)
	for w := range g.watchers {
		w.drop(v.namespace)
	}
	v.serving, v.next = nil, nil
	if v.fetcher != nil {
		v.fetcher.stop()
	}
	g.plan()
	if len(g.views) == 0 {
		delete(g.cache.groups, g.groupKey)
	}
}

func (g *group) sweep() {
	needed := sets.New[*watcher]()
	for _, v := range g.views {
		needed.Insert(v.serving, v.next)
	}
	for w := range g.watchers.Difference(needed) {
		w.stop()
		for namespace := range w.objects {
			w.discard(namespace)
		}
		g.watchers.Delete(w)
	}
}
