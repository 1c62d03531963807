// Package pods releases Pods that wait for gates, by removing their scheduling gates. It decides nothing of a gate:
// the controller gives it the confirmed state of each that is awaited.
package pods

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/queue"
)

var _ actions.Waiter = (*Releaser)(nil)

// Releaser is the action that removes scheduling gates.
type Releaser struct {
	opts       actions.Options
	record     func(*corev1.Event)
	countPatch func(error)
	queue      *queue.Queue // of Pods
	logging    rate.Sometimes

	// mu protects the maps, and each awaitedGate.
	mu sync.RWMutex
	// pods are all that have no node, as trim has left them.
	pods  map[types.NamespacedName]*corev1.Pod
	gates map[types.NamespacedName]*awaitedGate
}

// New returns a releaser that knows of no Pod until it is run. record sends an Event, unless one of its name exists.
func New(opts actions.Options, record func(*corev1.Event)) *Releaser {
	return &Releaser{
		opts: opts, record: record, countPatch: opts.Metrics.PodPatches(),
		queue: queue.New(queue.Options{}), logging: rate.Sometimes{First: 5, Interval: 10 * time.Second},
		pods: map[types.NamespacedName]*corev1.Pod{}, gates: map[types.NamespacedName]*awaitedGate{},
	}
}

// Run watches and releases Pods until ctx ends.
func (r *Releaser) Run(ctx context.Context, c actions.Controller) {
	r.opts.Metrics.WatchPods(func() (int, map[string]int) { return r.count(c) })
	var running sync.WaitGroup
	namespaces := r.opts.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		running.Go(func() { r.watch(ctx, c, namespace) })
	}
	for range r.opts.Workers {
		running.Go(func() {
			for key, ok := r.queue.Get(); ok; key, ok = r.queue.Get() {
				r.queue.Done(key, !r.process(ctx, key))
			}
		})
	}
	<-ctx.Done()
	r.queue.ShutDown()
	running.Wait()
}

func (r *Releaser) watch(ctx context.Context, c actions.Controller, namespace string) {
	informer := cache.NewSharedInformer(informers.Renewing(r.opts.Client.CoreV1().Pods(namespace), "spec.nodeName=", nil), &corev1.Pod{}, 0)
	put := func(o any) { r.put(c, cache.MetaObjectToName(o.(*corev1.Pod)), o.(*corev1.Pod)) }
	// Neither call can fail before the informer is run.
	_ = informer.SetTransform(func(o any) (any, error) { return trim(o.(*corev1.Pod)), nil })
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    put,
		UpdateFunc: func(_, o any) { put(o) },
		DeleteFunc: func(o any) {
			if name, err := cache.DeletionHandlingObjectToName(o); err == nil {
				r.put(c, name, nil)
			}
		},
	})
	informer.RunWithContext(ctx)
}
