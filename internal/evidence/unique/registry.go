package unique

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/queue"
)

// registry shares censuses among gates.
type registry struct {
	cache *informers.Cache
	wg    sync.WaitGroup

	// mu protects running, and the state that each census shares with its users.
	mu      sync.Mutex
	running map[key]*census
}

type key struct {
	query informers.Query
	field string
}

func newRegistry(cache *informers.Cache) *registry {
	r := &registry{cache: cache, running: map[key]*census{}}
	cache.Subscribe(
		func(kind schema.GroupVersionKind, _, _ *object.Object) { r.changed(kind) },
		func(kind schema.GroupVersionKind, _ string) { r.changed(kind) },
	)
	return r
}

// changed reports that cached objects of a kind have changed.
func (r *registry) changed(kind schema.GroupVersionKind) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, c := range r.running {
		if key.query.Resource.Kind == kind {
			c.changed.Notify()
		}
	}
}

// use is one gate's share in a census.
type use struct {
	census *census
	gate   evidence.Gate
	// waiting asks to be woken by the next live list, even if it changes nothing.
	waiting bool
}

// use starts following the census of read.Field. The gate is woken when it changes.
func (r *registry) use(query informers.Query, read evaluator.Read, gate evidence.Gate) *use {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.running[key{query, read.Field}]
	if c == nil {
		ctx, stop := context.WithCancel(context.Background())
		c = &census{registry: r, key: key{query, read.Field}, read: read, stop: stop, changed: queue.NewSignal(), users: map[*use]struct{}{}}
		r.running[c.key] = c
		r.wg.Go(func() { c.run(ctx) })
	}
	u := &use{census: c, gate: gate}
	c.users[u] = struct{}{}
	return u
}

// release ends the use.
func (u *use) release() {
	c := u.census
	c.registry.mu.Lock()
	defer c.registry.mu.Unlock()
	delete(c.users, u)
	if len(c.users) == 0 {
		c.stop()
		delete(c.registry.running, c.key)
	}
}

// get returns the census, which is valid if the health is Ready. If no live list has begun since
// the given time, it has one made in the background.
func (u *use) get(since time.Time) (*evaluator.Census, informers.Health) {
	c := u.census
	c.registry.mu.Lock()
	defer c.registry.mu.Unlock()
	c.want(since)
	return c.current, c.health
}

// confirmed reports whether the census takes in a live list that began after the given time. If
// not, the gate is woken once it does.
func (u *use) confirmed(since time.Time) bool {
	c := u.census
	c.registry.mu.Lock()
	defer c.registry.mu.Unlock()
	u.waiting = c.want(since)
	return !u.waiting
}
