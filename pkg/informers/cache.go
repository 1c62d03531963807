// Package informers keeps a cache of any kind of object, for as long as someone needs it.
//
// A Kind follows whether the API server serves a kind. A View follows the objects of one kind in
// one namespace, or in all. Both are shared and counted: work starts with the first user and
// stops after the last. A cache may have just an outline of each object, until a Pin asks for it.
//
// Each watch is one of client-go's Reflectors, on the dynamic client, with a store of our own. A shared
// informer holds two copies while it lists again: for 50,000 gates it peaks at 49 MiB where this takes 27,
// and settles at 23 MiB where this takes 21 (BenchmarkFleetMemory).
package informers

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"gate.sh/controller/pkg/object"
)

// Options configure a Cache. The callbacks run on the cache's goroutines, with no lock held, and
// must not block.
type Options struct {
	Config *rest.Config
	Logger *slog.Logger
	// WidenAfter is how many namespaces of one kind may have a watch each, before a single watch
	// of the whole cluster replaces them. Zero means never.
	WidenAfter int
	// Silence is how long a watch is believed without an event or a bookmark, before it lists afresh.
	// It is brought within 6s to 75s. Zero means for ever.
	Silence time.Duration
	// Outline, if set, returns what to cache of an object that no Pin wants: an outline, or the object
	// itself. Unlike the callbacks, it runs under the cache's lock.
	Outline func(kind schema.GroupVersionKind, o *object.Object) *object.Object
	// BytesPerOwner stops objects being kept whole for an owner whose pins have passed this size.
	// Zero means no limit.
	BytesPerOwner int
	// OnChange reports one object's change. before is nil for a new object, after for a deleted one.
	OnChange func(kind schema.GroupVersionKind, before, after *object.Object)
	// OnReset reports that anything about a kind may have changed in a namespace ("" for all):
	// its objects, their health, or whether it is served.
	OnReset func(kind schema.GroupVersionKind, namespace string)
}

// Phase says how far what the cache has can be trusted.
type Phase uint8

// The phases.
const (
	// Loading means that the first response is on its way.
	Loading Phase = iota
	// Ready means that the cache follows the API server.
	Ready
	// Interrupted means that requests are failing, and being retried.
	Interrupted
	// Forbidden means that the API server refuses the cache's own credentials.
	Forbidden
	// NotServed means that the API server has no such kind, or cannot watch it.
	NotServed
)

// Health is a phase, with its cause if that is a fault.
type Health struct {
	Phase Phase
	Err   error
}

// Cache shares watches and discovery among their users.
type Cache struct {
	opts   Options
	client client
	ctx    context.Context // ends every goroutine
	stop   context.CancelFunc
	wg     sync.WaitGroup
	// verifying has a token for each request of Verify that is under way.
	verifying chan struct{}

	// mu protects the fields below and all mutable state of the kinds, groups, views and watchers
	// that they lead to. It is never held during a request.
	mu     sync.RWMutex
	apis   map[schema.GroupVersion]*api
	groups map[groupKey]*group
	owners map[string]*owner
	// spare is how many bytes the spares of all watchers take.
	spare int
	// back is when a watcher that was cut off last heard from the API server again.
	back time.Time
	// crds is held while some kind is missing, to learn of its arrival at once.
	crds *View
	// notices are callbacks to make once mu is released; unlock drains them.
	notices  []func()
	onChange []func(kind schema.GroupVersionKind, before, after *object.Object)
	onReset  []func(kind schema.GroupVersionKind, namespace string)
}

// New returns an empty cache. Close it when done.
func New(opts Options) (*Cache, error) {
	client, err := newClient(opts.Config)
	if err != nil {
		return nil, fmt.Errorf("creating the API client: %w", err)
	}
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	if opts.Silence == 0 {
		opts.Silence = never
	} else {
		opts.Silence = min(max(opts.Silence, minSilence), maxSilence)
	}
	c := &Cache{opts: opts, client: client, verifying: make(chan struct{}, maxVerifying), apis: map[schema.GroupVersion]*api{}, groups: map[groupKey]*group{}, owners: map[string]*owner{}}
	c.ctx, c.stop = context.WithCancel(context.Background())
	c.Subscribe(opts.OnChange, opts.OnReset)
	return c, nil
}

// Subscribe adds callbacks like OnChange and OnReset, for as long as the cache lives. Either may be nil.
func (c *Cache) Subscribe(onChange func(kind schema.GroupVersionKind, before, after *object.Object), onReset func(kind schema.GroupVersionKind, namespace string)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if onChange != nil {
		c.onChange = append(c.onChange, onChange)
	}
	if onReset != nil {
		c.onReset = append(c.onReset, onReset)
	}
}

// Close stops all watches and waits for them.
func (c *Cache) Close() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.wg.Wait()
}

// spawn runs f until the cache is closed. The caller holds mu.
func (c *Cache) spawn(f func()) {
	if c.ctx.Err() == nil {
		c.wg.Go(f)
	}
}

func (c *Cache) noteReset(kind schema.GroupVersionKind, namespace string) {
	for _, onReset := range c.onReset {
		c.notices = append(c.notices, func() { onReset(kind, namespace) })
	}
}

func (c *Cache) noteChange(kind schema.GroupVersionKind, before, after *object.Object) {
	for _, onChange := range c.onChange {
		c.notices = append(c.notices, func() { onChange(kind, before, after) })
	}
}

func (c *Cache) unlock() {
	notices := c.notices
	c.notices = nil
	c.mu.Unlock()
	for _, notice := range notices {
		notice()
	}
}

// Stats describe the watches of one kind.
type Stats struct {
	Watches int
	// Unhealthy counts the watches that are interrupted or forbidden.
	Unhealthy int
	Objects   int
}

// Stats describes what is being watched now.
func (c *Cache) Stats() map[schema.GroupKind]Stats {
	c.mu.RLock()
	defer c.mu.RUnlock()
	all := map[schema.GroupKind]Stats{}
	for key, g := range c.groups {
		stats := all[key.Kind.GroupKind()]
		for w := range g.watchers {
			stats.Watches++
			if w.health.Err != nil {
				stats.Unhealthy++
			}
			for _, s := range w.objects {
				stats.Objects += len(s.entries)
			}
		}
		all[key.Kind.GroupKind()] = stats
	}
	return all
}
