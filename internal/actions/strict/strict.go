// Package strict lists, on each strict namespace, the repositories that its locked gates guard. A policy refuses
// all other images there.
//
// An image that is listed while no gate guards it could run at any revision. So a gate gets a finalizer before it is
// listed, and keeps it until it is not. Each gate has an annotation of its own, since replicas share a namespace.
package strict

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/queue"
)

// Lister is the action that keeps the annotations and the finalizers.
type Lister struct {
	opts       actions.Options
	queue      *queue.Queue // of gates
	namespaces cache.SharedInformer
	logging    rate.Sometimes
	// lag is how long every API server gets to learn that an annotation has gone.
	lag time.Duration
	// unlisted has, for each gate that waits to lose its finalizer, the time at which its annotation went.
	unlisted sync.Map
}

// New returns a lister that knows of no namespace until it is run.
func New(opts actions.Options) *Lister {
	return &Lister{
		opts: opts, queue: queue.New(queue.Options{}), namespaces: newInformer(opts.Client, opts.Logger),
		logging: rate.Sometimes{First: 5, Interval: 10 * time.Second}, lag: 2 * time.Second,
	}
}

// Handle implements actions.Action.
func (l *Lister) Handle(t actions.Transition) { l.consider(t.Gate) }

// consider queues a Gate that may need listing, or may have been listed.
func (l *Lister) consider(gate *object.Object) {
	if gate.Namespace() != "" && (isLockedAndGuarding(gate.Labels()) || mayHaveFinalizer(gate)) {
		l.queue.Add(gate.Key())
	}
}

// Run works until ctx ends.
func (l *Lister) Run(ctx context.Context, c actions.Controller) {
	var running sync.WaitGroup
	defer running.Wait()
	l.followNamespaces(c)
	running.Go(func() { l.namespaces.RunWithContext(ctx) })
	cache.WaitForCacheSync(ctx.Done(), l.namespaces.HasSynced) // it fails only once ctx has ended
	l.queue.Run(ctx, l.opts.Workers, func(key types.NamespacedName) bool { return l.process(ctx, c, key) })
}

func (l *Lister) serves(key types.NamespacedName) bool {
	return len(l.opts.Namespaces) == 0 || slices.Contains(l.opts.Namespaces, key.Namespace)
}
