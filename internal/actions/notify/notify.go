// Package notify tells the receivers of GateNotifiers and ClusterGateNotifiers what happens to gates.
//
// A gate's history is the outbox. Each replica sends the events of its own shards, and keeps a cursor for each shard in
// the notifier's status. A shard's next owner sends what the histories have from that time on.
package notify

import (
	"cmp"
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/internal/serve/metrics"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/queue"
)

// workers read notifiers and write their statuses. Each notifier has a goroutine of its own for sending.
const workers = 4

// Options configure a Dispatcher.
type Options struct {
	actions.Options
	Cache *informers.Cache
	// Outbound is not the client of gates' calls, so that a receiver which hangs holds none of those up.
	Outbound *outbound.Client
	Reach    func(namespace string) outbound.Reach
	// IsInShard reports whether a gate is in the shard with an ID, which may be of an earlier number of shards.
	IsInShard func(id string, gate types.NamespacedName) bool
}

// Dispatcher is the action that hands events to notifiers.
type Dispatcher struct {
	opts    Options
	cache   *notifierCache
	metrics *metrics.Notifications
	queue   *queue.Queue // of notifiers
	// scanWanted wakes the goroutine that reads the histories of all gates.
	scanWanted queue.Signal

	// mu protects these, and all of every notifier.
	mu     sync.Mutex
	shards []*actions.Shard
	// notifiers are by namespace, and then the oldest first.
	notifiers map[string][]*notifier
}

// New returns a dispatcher that is already loading notifiers.
func New(opts Options) *Dispatcher {
	d := &Dispatcher{opts: opts, queue: queue.New(queue.Options{}), scanWanted: queue.NewSignal(), notifiers: map[string][]*notifier{}}
	d.metrics = opts.Metrics.Notifications(d.measure)
	d.cache = newNotifierCache(opts.Cache, opts.Namespaces)
	opts.Cache.Subscribe(d.objectChanged, d.kindReset)
	d.syncAll()
	return d
}

func (d *Dispatcher) objectChanged(kind schema.GroupVersionKind, before, after *object.Object) {
	if v1alpha1.IsNotifier(kind.GroupKind()) {
		d.queue.Add(cmp.Or(after, before).Key())
	}
}

func (d *Dispatcher) kindReset(kind schema.GroupVersionKind, _ string) {
	if v1alpha1.IsNotifier(kind.GroupKind()) {
		go d.syncAll() // the cache may call back from a goroutine that holds mu
	}
}

// Run works until ctx ends.
func (d *Dispatcher) Run(ctx context.Context, c actions.Controller) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { d.runScans(ctx, c) })
	d.queue.Run(ctx, workers, func(key types.NamespacedName) bool {
		if s := d.load(key); s != nil {
			sending, stop := context.WithCancel(ctx)
			s.stop = stop
			running.Go(func() { s.run(sending, c) })
			d.setSender(s)
		}
		return d.saveStatus(ctx, key)
	})
}

// Handle implements actions.Action.
func (d *Dispatcher) Handle(t actions.Transition) {
	if t.Before != nil && (t.Entry == nil || len(t.Entry.Events) == 0) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	listeners := d.listeners(t.Key.Namespace)
	if len(listeners) == 0 {
		return
	}
	g := &gateHistory{gate: t.Gate, uid: t.UID, shard: t.Shard, entries: t.After.History, dropped: t.After.DroppedEvents, hasNewEntry: t.Entry != nil}
	for _, n := range listeners {
		d.offer(n, g)
	}
}

// HandleDeletion implements actions.DeletionHandler. An event that waits would otherwise keep the position of each gate that comes and goes.
func (d *Dispatcher) HandleDeletion(gate *object.Object) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, n := range d.listeners(gate.Namespace()) {
		for _, t := range n.terms {
			delete(t.offered, gate.Key())
		}
	}
}

// HandleShard implements actions.ShardHandler.
func (d *Dispatcher) HandleShard(shard *actions.Shard) {
	d.mu.Lock()
	d.shards = append(slices.DeleteFunc(d.shards, hasEnded), shard)
	for _, all := range d.notifiers {
		for _, n := range all {
			n.followShards(d.shards)
		}
	}
	d.mu.Unlock()
	d.syncAll()
	d.scanWanted.Notify()
}

func hasEnded(shard *actions.Shard) bool { return shard.Fence() != nil }

// listeners are the notifiers that hear of a namespace's gates, or with "" of ClusterGates.
func (d *Dispatcher) listeners(namespace string) []*notifier {
	admitted := func(all []*notifier) []*notifier { return all[:min(len(all), maxNotifiers)] }
	if namespace == "" {
		return admitted(d.notifiers[""])
	}
	return slices.Concat(admitted(d.notifiers[""]), admitted(d.notifiers[namespace]))
}

// owns reports whether this replica checks a notifier, tests it and reports on it. That goes by shards, as for a gate.
func (d *Dispatcher) owns(notifier types.NamespacedName) bool {
	return slices.ContainsFunc(d.shards, func(shard *actions.Shard) bool { return shard.Has(notifier) && !hasEnded(shard) })
}

func (d *Dispatcher) measure() (all []metrics.Notifier) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, notifiers := range d.notifiers {
		for _, n := range notifiers {
			all = append(all, metrics.Notifier{Key: n.key, Waiting: n.outbox.size, IsOwned: d.owns(n.key), IsFailing: n.ready().Status == metav1.ConditionFalse})
		}
	}
	return all
}
