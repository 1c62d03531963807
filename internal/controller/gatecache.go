package controller

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

// gateCache is the cached gates that this controller could own.
type gateCache struct {
	cache  *informers.Cache
	loaded chan struct{}

	mu    sync.RWMutex
	views map[gateScope]*gateView
}

// gateScope is the ClusterGates, or the Gates of one namespace or ("") of all.
type gateScope struct {
	namespaced bool
	namespace  string
}

func (s gateScope) has(key types.NamespacedName) bool {
	return s.namespaced == (key.Namespace != "") && (s.namespace == "" || s.namespace == key.Namespace)
}

func (s gateScope) query() informers.Query {
	if !s.namespaced {
		return informers.Query{Resource: informers.Resource{Kind: v1alpha1.KindFor(""), Plural: v1alpha1.ClusterGateResource}}
	}
	resource := informers.Resource{Kind: v1alpha1.GroupVersion.WithKind(v1alpha1.GateKind), Plural: v1alpha1.GateResource, Namespaced: true}
	return informers.Query{Resource: resource, Namespace: s.namespace}
}

type gateView struct {
	*informers.View
	// followed is the list that the runners have been told of.
	followed time.Time
}

func (c *gateCache) start(namespaces []string) {
	scopes := []gateScope{{namespaced: true}, {}}
	if len(namespaces) > 0 {
		scopes = nil
	}
	for _, namespace := range namespaces {
		scopes = append(scopes, gateScope{true, namespace})
	}
	views := map[gateScope]*gateView{}
	for _, scope := range scopes {
		views[scope] = &gateView{View: c.cache.View(scope.query())}
	}
	c.mu.Lock()
	c.views = views
	c.mu.Unlock()
	c.refresh()
}

// refresh returns the scopes that have been listed since it was last called. The gates count as loaded once
// each scope is listed or has a fault, so that one in trouble keeps no other from being served.
func (c *gateCache) refresh() (listed []gateScope) {
	c.mu.Lock()
	defer c.mu.Unlock()
	someReady, someLoading := false, false
	for scope, v := range c.views {
		loaded := v.Loaded()
		if !loaded.IsZero() && loaded != v.followed {
			v.followed, listed = loaded, append(listed, scope)
		}
		someReady = someReady || !loaded.IsZero()
		someLoading = someLoading || v.Health().Phase == informers.Loading
	}
	select {
	case <-c.loaded:
	default:
		if someReady && !someLoading {
			close(c.loaded)
		}
	}
	return listed
}

// get returns a gate or nil, and since when gates like it have been in sight (zero if they are not).
func (c *gateCache) get(key types.NamespacedName) (*object.Object, time.Time) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	v := c.views[gateScope{namespaced: key.Namespace != ""}]
	if v == nil {
		v = c.views[gateScope{true, key.Namespace}]
	}
	if v == nil {
		return nil, time.Time{}
	}
	o, _ := v.Get(key)
	return o, v.Loaded()
}

// keepWhole has more than a gate's outline cached, until stop is called.
func (c *gateCache) keepWhole(key types.NamespacedName) (stop func()) {
	view := c.cache.View(gateScope{key.Namespace != "", key.Namespace}.query())
	pin := view.Pin("", informers.Selection{Name: key.Name})
	return func() {
		pin.Release()
		view.Release()
	}
}

func (c *gateCache) list() []*object.Object {
	c.mu.RLock()
	defer c.mu.RUnlock()
	var all []*object.Object
	for _, v := range c.views {
		objects, _ := v.List(nil)
		all = append(all, objects...)
	}
	return all
}

// isComplete takes a scope that is forbidden, or not served, for one without gates.
func (c *gateCache) isComplete() bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, v := range c.views {
		if phase := v.Health().Phase; phase == informers.Loading || phase == informers.Interrupted {
			return false
		}
	}
	return true
}
