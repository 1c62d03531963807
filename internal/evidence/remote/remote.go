// Package remote keeps a cache for each RemoteCluster. Package cluster reads gates from those as it does from the local one.
package remote

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/queue"
)

// Resource is that of RemoteClusters.
var Resource = informers.Resource{Kind: v1alpha1.GroupVersion.WithKind(v1alpha1.RemoteClusterKind), Plural: v1alpha1.RemoteClusterResource}

// Options configure Clusters.
type Options struct {
	// Local has the RemoteClusters.
	Local *informers.Cache
	// Cache is the pattern for the cache of each, but for its Config and its callbacks.
	Cache informers.Options
	// Outbound reads the tokens, and checks the addresses.
	Outbound  *outbound.Client
	UserAgent string
}

// Listener is told of changes in every cluster, as a cache's callbacks are.
type Listener interface {
	RemoteChanged(cluster string, kind schema.GroupVersionKind, before, after *object.Object)
	RemoteReset(cluster string, kind schema.GroupVersionKind, namespace string)
}

// Clusters follows the RemoteClusters.
type Clusters struct {
	opts     Options
	view     *informers.View
	listener Listener
	// changed asks for the statuses to be looked at.
	changed queue.Signal
	closing sync.WaitGroup

	mu     sync.Mutex
	byName map[string]*Cluster
}

// New connects to no cluster before Listen has been called. Close the result when done.
func New(opts Options) *Clusters {
	all := &Clusters{opts: opts, changed: queue.NewSignal(), byName: map[string]*Cluster{}}
	notify := func(kind schema.GroupVersionKind) {
		if kind == Resource.Kind {
			all.changed.Notify()
		}
	}
	opts.Local.Subscribe(func(kind schema.GroupVersionKind, _, _ *object.Object) { notify(kind) }, func(kind schema.GroupVersionKind, _ string) { notify(kind) })
	all.view = opts.Local.View(informers.Query{Resource: Resource})
	all.view.Pin("", informers.Selection{})
	return all
}

// Listen is called once, before any other method.
func (all *Clusters) Listen(l Listener) { all.listener = l }

// Get returns a cluster by the latest spec that is cached, or nil if there is none.
func (all *Clusters) Get(name string) *Cluster {
	all.mu.Lock()
	defer all.mu.Unlock()
	o, _ := all.view.Get(types.NamespacedName{Name: name})
	c := all.byName[name]
	if o != nil && !o.Whole() || c != nil && c.from == o {
		return c
	}
	var identity string
	if o != nil {
		identity = gjson.Get(o.JSON(), "[metadata.uid,metadata.generation]").Raw
	}
	if c != nil && c.identity != identity {
		all.drop(name)
		c = nil
	}
	if o == nil {
		return nil
	}
	if c == nil {
		c = all.connect(o)
		all.byName[name] = c
	}
	c.from, c.identity = o, identity
	return c
}

func (all *Clusters) drop(name string) {
	if c := all.byName[name]; c.Cache != nil {
		all.closing.Go(c.Cache.Close)
	}
	delete(all.byName, name)
}

// Close stops all watches of other clusters.
func (all *Clusters) Close() {
	all.mu.Lock()
	for name := range all.byName {
		all.drop(name)
	}
	all.mu.Unlock()
	all.closing.Wait()
}

func (all *Clusters) logger() *slog.Logger { return cmp.Or(all.opts.Cache.Logger, slog.Default()) }

// pause waits for a change, or for a time unless that is zero. It is false once ctx has ended.
func (all *Clusters) pause(ctx context.Context, d time.Duration) bool {
	var timer <-chan time.Time
	if d > 0 {
		timer = time.After(d)
	}
	select {
	case <-all.changed:
	case <-timer:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
