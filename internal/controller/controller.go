// Package controller keeps the gates in a cache, runs their steps on a pool of workers, writes their
// status, and publishes each change to the actions. It knows no kind of evidence and no action. Start at reconcile.go.
package controller

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/budget"
	"gate.sh/controller/internal/gate"
	"gate.sh/controller/internal/serve/metrics"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/queue"
)

// Options configure a Controller.
type Options struct {
	Config  *rest.Config
	Logger  *slog.Logger
	Metrics *metrics.Metrics
	// Workers bounds the evaluations and status writes under way, over all shards.
	Workers int
	// Namespaces limits the controller to the Gates in them, unless it is empty.
	Namespaces []string
	// StaleAfter is how long a gate may be held.
	StaleAfter time.Duration
	// Budget is each namespace's for its gates and their programs, and BytesPerGate each Gate's.
	Budget       *budget.Budget
	BytesPerGate int
	// PerGateMetrics reports each gate, not just counts.
	PerGateMetrics bool
	Compiler       evaluator.Compiler
	// Cache is shared with the sources, so that a gate that selects gates costs no watch of its own.
	Cache   *informers.Cache
	Sources []evidence.Source
	Classes evidence.Classes
	// Actions are run until Close.
	Actions []actions.Action
	// Pauses is optional.
	Pauses *PauseDetector
}

// Controller keeps the status of gates current.
type Controller struct {
	Options
	client    rest.Interface
	gates     *gateCache
	measuring *budget.Budget
	// workers has a token for each reconcile under way.
	workers    chan struct{}
	limit      *queue.NamespaceLimit
	bulk       *bulkLimiter
	judgements evaluator.Shared

	waiters        waiters
	stopActions    context.CancelFunc
	runningActions sync.WaitGroup

	mu      sync.RWMutex
	runners []*runner // one for each shard being served; replaced, never changed
}

// New returns a controller that is already loading gates. Close it when done.
func New(opts Options) (*Controller, error) {
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(opts.Config))
	if err != nil {
		return nil, fmt.Errorf("creating the API client: %w", err)
	}
	c := &Controller{Options: opts, client: client, workers: make(chan struct{}, opts.Workers)}
	c.gates = &gateCache{cache: opts.Cache, loaded: make(chan struct{})}
	c.limit = queue.NewNamespaceLimit(max(1, runtime.GOMAXPROCS(0)/2)) // so that no namespace fills the processors
	c.measuring = budget.New("measuring", gate.MeasuringBytes, "", "") // which makes gates wait, and refuses none
	c.bulk = newBulkLimiter(max(1, opts.Workers/2), c.enqueue)
	opts.Cache.Subscribe(c.objectChanged, c.kindReset)
	c.gates.start(opts.Namespaces)
	opts.Metrics.WatchGates(c.owned, opts.PerGateMetrics)
	c.startActions()
	return c, nil
}

// Close stops the actions. Call it once every Serve has returned.
func (c *Controller) Close() {
	c.stopActions()
	c.runningActions.Wait()
}

// Gates lists all that are cached, whoever owns them.
func (c *Controller) Gates() []*object.Object { return c.gates.list() }

// Owned returns a gate, or nil if it does not exist. It is false unless this replica may act on it, and has it in sight.
func (c *Controller) Owned(key types.NamespacedName) (*object.Object, bool) {
	o, connected := c.gates.get(key)
	return o, !connected.IsZero() && c.Owns(key)
}

// Owns reports whether this replica has the shard of a key, which need not be a gate's.
func (c *Controller) Owns(key types.NamespacedName) bool {
	r := c.runnerOf(key)
	return r != nil && r.fence() == nil
}

// Unstarted is about how many gates have been listed, and wait for their first step.
func (c *Controller) Unstarted() (gates int) {
	for _, r := range c.served() {
		gates += r.unstarted()
	}
	return gates
}

// Loaded is closed once the gates have been listed, but for those that a fault keeps out of sight.
func (c *Controller) Loaded() <-chan struct{} { return c.gates.loaded }

// Serve looks after the gates that owner has. Once ctx ends, it returns when it has stopped acting on them.
func (c *Controller) Serve(ctx context.Context, owner Owner) {
	r := newRunner(c, owner)
	c.publishShard(r.shard)
	c.mu.Lock()
	c.runners = append(slices.Clip(c.runners), r)
	c.mu.Unlock()

	r.addAll(func(types.NamespacedName) bool { return true })
	r.run(ctx)

	c.mu.Lock()
	c.runners = slices.DeleteFunc(slices.Clone(c.runners), func(other *runner) bool { return other == r })
	c.mu.Unlock()
	c.bulk.free(owner.Has)
}

func (c *Controller) served() []*runner {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.runners
}

// runnerOf is nil unless the gate's shard is being served.
func (c *Controller) runnerOf(key types.NamespacedName) *runner {
	for _, r := range c.served() {
		if r.owner.Has(key) {
			return r
		}
	}
	return nil
}

// enqueue has a gate looked at, which means an evaluation only if it has changed or is due.
func (c *Controller) enqueue(key types.NamespacedName) (served bool) {
	r := c.runnerOf(key)
	if r != nil {
		r.queue.Add(key)
	}
	return r != nil
}

func (c *Controller) objectChanged(kind schema.GroupVersionKind, before, after *object.Object) {
	key := cmp.Or(after, before).Key()
	if kind != v1alpha1.KindFor(key.Namespace) {
		return
	}
	c.enqueue(key)
	if after == nil {
		c.publishDeletion(before)
	}
}

func (c *Controller) kindReset(kind schema.GroupVersionKind, _ string) {
	if !v1alpha1.IsGate(kind.GroupKind()) {
		return
	}
	for _, scope := range c.gates.refresh() {
		for _, r := range c.served() {
			r.addAll(scope.has)
		}
	}
}
