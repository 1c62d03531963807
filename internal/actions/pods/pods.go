// Package pods releases Pods that wait for gates, by removing their scheduling gates. It decides nothing of a gate:
// the controller tells it how each awaited one stands.
package pods

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"gate.sh/controller/internal/gate"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/queue"
)

// Options configure a Releaser.
type Options struct {
	Client kubernetes.Interface
	// Gates is for reading a gate past the cache.
	Gates  dynamic.Interface
	Logger *slog.Logger
	// Namespaces limits it to the Pods in them, unless it is empty.
	Namespaces []string
	// Workers bounds the patches under way.
	Workers int
	// Patched is told how each patch has ended.
	Patched func(err error)
}

// Controller is what a Releaser needs of it.
type Controller interface {
	// Ask has the Releaser told how a gate stands, if this replica owns it.
	Ask(gate types.NamespacedName)
	// Record sends an Event, unless one of its name exists.
	Record(*corev1.Event)
}

// Releaser implements controller.Waiters.
type Releaser struct {
	Options
	queue   *queue.Queue // of Pods
	logging rate.Sometimes

	// mu protects these, and all of each line that its own lock does not.
	mu sync.RWMutex
	// pods are all that have no node, as slim has left them.
	pods  map[types.NamespacedName]*corev1.Pod
	lines map[types.NamespacedName]*line
}

// line is the Pods that wait for one gate.
type line struct {
	waiters map[types.NamespacedName]*waiter
	// verdict is nil unless this replica has been told one.
	verdict *verdict
}

// waiter is one Pod in one line. But for since, only the worker that has the Pod uses it.
type waiter struct {
	// since is when the Pod was first seen.
	since time.Time
	// told has the reason of the last Event, and released is set until the cache shows as much.
	told     string
	released bool
}

// New returns a releaser that knows of no Pod until it is run.
func New(opts Options) *Releaser {
	return &Releaser{
		Options: opts, queue: queue.New(queue.Options{}), logging: rate.Sometimes{First: 5, Interval: 10 * time.Second},
		pods: map[types.NamespacedName]*corev1.Pod{}, lines: map[types.NamespacedName]*line{},
	}
}

// Run watches and releases Pods until ctx ends.
func (r *Releaser) Run(ctx context.Context, c Controller) {
	var running sync.WaitGroup
	namespaces := r.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		running.Go(func() { r.watch(ctx, c, namespace) })
	}
	for range r.Workers {
		running.Go(func() {
			for key, ok := r.queue.Get(); ok; key, ok = r.queue.Get() {
				r.queue.Done(key, !r.process(ctx, c, key))
			}
		})
	}
	<-ctx.Done()
	r.queue.ShutDown()
	running.Wait()
}

func (r *Releaser) watch(ctx context.Context, c Controller, namespace string) {
	informer := cache.NewSharedInformer(informers.Renewing(r.Client.CoreV1().Pods(namespace), "spec.nodeName=", nil), &corev1.Pod{}, 0)
	put := func(o any) { r.put(c, cache.MetaObjectToName(o.(*corev1.Pod)), o.(*corev1.Pod)) }
	// Neither call can fail before the informer is run.
	_ = informer.SetTransform(func(o any) (any, error) { return slim(o.(*corev1.Pod)), nil })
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

// put takes a version of a Pod, or nil for one that has gone or got a node.
func (r *Releaser) put(c Controller, name cache.ObjectName, pod *corev1.Pod) {
	key, gates := name.AsNamespacedName(), gatesOf(pod)
	var unknown []types.NamespacedName
	r.mu.Lock()
	before := r.pods[key]
	for _, gate := range gatesOf(before) {
		if l := r.lines[gate]; l != nil && (!slices.Contains(gates, gate) || before.UID != pod.UID) {
			delete(l.waiters, key)
			if len(l.waiters) == 0 {
				delete(r.lines, gate)
			}
		}
	}
	for _, gate := range gates {
		if r.lines[gate] == nil {
			r.lines[gate], unknown = &line{waiters: map[types.NamespacedName]*waiter{}}, append(unknown, gate)
		}
		if l := r.lines[gate]; l.waiters[key] == nil {
			l.waiters[key] = &waiter{since: time.Now()}
		}
	}
	if pod == nil {
		delete(r.pods, key)
	} else {
		r.pods[key] = pod
	}
	r.mu.Unlock()

	for _, gate := range unknown {
		c.Ask(gate)
	}
	if len(gates) > 0 {
		r.queue.Add(key)
	}
}

// Awaits reports whether a Pod waits for the gate.
func (r *Releaser) Awaits(gate types.NamespacedName) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.lines[gate] != nil
}

// Awaited lists the gates that Pods wait for, whether they exist or not.
func (r *Releaser) Awaited() []types.NamespacedName {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Collect(maps.Keys(r.lines))
}

// Tell takes how a gate stands now, or nil if this replica cannot say.
func (r *Releaser) Tell(key types.NamespacedName, standing *gate.Standing) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.lines[key]
	if l == nil {
		return
	}
	before := l.verdict
	l.verdict = nil
	if standing == nil {
		return
	}
	l.verdict = &verdict{Standing: standing}
	if standing.Open || before == nil || before.Open {
		for pod := range l.waiters {
			r.queue.Add(pod)
		}
	}
}

// Cached counts the Pods in the cache.
func (r *Releaser) Cached() int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.pods)
}

// Waiting counts, by their namespace, the Pods that wait for each of some gates.
func (r *Releaser) Waiting(counts func(gate types.NamespacedName) bool) map[string]int {
	waiting := map[string]int{}
	for _, gate := range r.Awaited() {
		if !counts(gate) {
			continue
		}
		r.mu.RLock()
		if l := r.lines[gate]; l != nil {
			for pod := range l.waiters {
				waiting[pod.Namespace]++
			}
		}
		r.mu.RUnlock()
	}
	return waiting
}
