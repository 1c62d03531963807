package informers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/discovery"
)

const (
	discoveryTimeout = 10 * time.Second
	firstRediscovery = 100 * time.Millisecond
	lastRediscovery  = 30 * time.Second
)

// Resource is a kind as the API server serves it.
type Resource struct {
	Kind schema.GroupVersionKind
	// Plural is the name in URLs and in RBAC.
	Plural     string
	Namespaced bool
}

var crdResource = Resource{
	Kind:   schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"},
	Plural: "customresourcedefinitions",
}

// Kind follows whether and how one kind is served.
type Kind struct {
	api      *api
	gvk      schema.GroupVersionKind
	users    int
	resource Resource
	health   Health
	// missingSince is when discovery began to leave the kind out.
	missingSince time.Time
}

// api discovers the kinds of one group version, so that a broken API affects no other.
type api struct {
	cache *Cache
	gv    schema.GroupVersion
	kinds map[string]*Kind
	again chan struct{} // asks run to discover now
	stop  context.CancelFunc
}

// Kind starts following a kind. Release the result when done.
func (c *Cache) Kind(gvk schema.GroupVersionKind) *Kind {
	c.mu.Lock()
	defer c.unlock()
	a := c.apis[gvk.GroupVersion()]
	if a == nil {
		ctx, stop := context.WithCancel(c.ctx)
		a = &api{cache: c, gv: gvk.GroupVersion(), kinds: map[string]*Kind{}, again: make(chan struct{}, 1), stop: stop}
		c.apis[a.gv] = a
		c.spawn(func() { a.run(ctx) })
	}
	k := a.kinds[gvk.Kind]
	if k == nil {
		k = &Kind{api: a, gvk: gvk}
		a.kinds[gvk.Kind] = k
		a.rediscover()
	}
	k.users++
	return k
}

// Resource is valid while the health is Ready.
func (k *Kind) Resource() (Resource, Health) {
	k.api.cache.mu.RLock()
	defer k.api.cache.mu.RUnlock()
	return k.resource, k.health
}

// Release undoes one call of Cache.Kind.
func (k *Kind) Release() {
	a, c := k.api, k.api.cache
	c.mu.Lock()
	defer c.unlock()
	k.users--
	if k.users > 0 {
		return
	}
	delete(a.kinds, k.gvk.Kind)
	if len(a.kinds) == 0 {
		a.stop()
		delete(c.apis, a.gv)
	}
	c.followCRDs()
}

func (a *api) rediscover() {
	select {
	case a.again <- struct{}{}:
	default:
	}
}

// run discovers when asked to, and polls only while a kind is missing.
func (a *api) run(ctx context.Context) {
	var poll <-chan time.Time
	delay := firstRediscovery
	for {
		select {
		case <-ctx.Done():
			return
		case <-a.again:
			delay = firstRediscovery
		case <-poll:
			delay = min(2*delay, lastRediscovery)
		}
		served, err := a.discover(ctx)
		poll = nil
		if ctx.Err() == nil && !a.apply(served, err) {
			poll = time.After(delay)
		}
		if err != nil && !sleep(ctx, 0, err) {
			return
		}
	}
}

func (a *api) discover(ctx context.Context) ([]metav1.APIResource, error) {
	// Both parts are joined into the URL.
	if len(validation.IsDNS1123Label(a.gv.Version)) > 0 || a.gv.Group != "" && len(validation.IsDNS1123Subdomain(a.gv.Group)) > 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	list, err := discovery.NewDiscoveryClient(a.cache.client).ServerResourcesForGroupVersionWithContext(ctx, a.gv.String())
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return list.APIResources, nil
}

// apply records a response from discovery, and reports whether every kind is now served.
func (a *api) apply(served []metav1.APIResource, err error) bool {
	c := a.cache
	c.mu.Lock()
	defer c.unlock()
	complete := err == nil
	for _, k := range a.kinds {
		resource, health := resolve(k.gvk, served)
		if err != nil {
			if k.health.Phase != Loading {
				continue // a failure says nothing against the last answer
			}
			health = Health{Interrupted, fmt.Errorf("discovery of %s failed: %w", a.gv, err)}
			c.opts.Logger.Warn("Discovery failed; retrying", "apiVersion", a.gv.String(), "error", err)
		}
		complete = complete && health.Phase == Ready
		if health.Phase != NotServed {
			k.missingSince = time.Time{}
		} else if k.missingSince.IsZero() {
			k.missingSince = time.Now()
		}
		if time.Since(k.missingSince) < startUp && c.justBack() {
			continue
		}
		if resource != k.resource || health.Phase != k.health.Phase {
			k.resource, k.health = resource, health
			c.noteReset(k.gvk, "")
		}
	}
	c.followCRDs()
	return complete
}

func resolve(gvk schema.GroupVersionKind, served []metav1.APIResource) (Resource, Health) {
	problem := "is not served"
	for _, r := range served {
		switch {
		case strings.Contains(r.Name, "/") || !strings.EqualFold(r.Kind, gvk.Kind):
		case r.Kind != gvk.Kind:
			problem = "is not served; did you mean " + r.Kind + "?"
		case !slices.Contains(r.Verbs, "list") || !slices.Contains(r.Verbs, "watch"):
			problem = "cannot be listed and watched"
		default:
			return Resource{gvk, r.Name, r.Namespaced}, Health{Phase: Ready}
		}
	}
	return Resource{}, Health{NotServed, fmt.Errorf("kind %s in %s %s", gvk.Kind, gvk.GroupVersion(), problem)}
}

// followCRDs watches the names of CRDs while, and only while, some kind is missing.
func (c *Cache) followCRDs() {
	missing := false
	for _, a := range c.apis {
		for _, k := range a.kinds {
			missing = missing || k.health.Phase == NotServed
		}
	}
	switch {
	case missing && c.crds == nil:
		c.crds = c.view(Query{Resource: crdResource, MetadataOnly: true})
	case !missing && c.crds != nil:
		c.crds.release()
		c.crds = nil
	}
}

// crdChanged takes a CRD's name, which is its plural and its group.
func (c *Cache) crdChanged(name string) {
	_, group, _ := strings.Cut(name, ".")
	for gv, a := range c.apis {
		if gv.Group == group {
			a.rediscover()
		}
	}
}
