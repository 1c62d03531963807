// Package queue makes namespaces take turns. Fair does that for any kind of item. Queue has the gates that are
// due: it is client-go's workqueue in a Fair order, with one timer per gate.
package queue

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
)

// Options configure a Queue.
type Options struct {
	// Name labels the workqueue metrics. A queue without a name has none.
	Name string
	// OnTimer is called with a key whose timer has fired, just before it is added.
	OnTimer func(types.NamespacedName)
	// Limit, if set, has Get keep a key back while its namespace is at the limit.
	Limit *NamespaceLimit
}

// Queue hands each key to one worker at a time, and merges the adds that come meanwhile.
type Queue struct {
	work   workqueue.TypedRateLimitingInterface[types.NamespacedName]
	order  *order
	timers timers
}

// New returns an empty queue. Shut it down when done.
func New(opts Options) *Queue {
	type key = types.NamespacedName
	order := newOrder(cmp.Or(opts.Limit, NewNamespaceLimit(math.MaxInt)))
	fair := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[key]{Name: opts.Name, Queue: order})
	delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[key]{Name: opts.Name, Queue: fair})
	// No bucket is shared among keys: one tenant's failures must not delay another's retries.
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[key](50*time.Millisecond, 10*time.Second)
	q := &Queue{order: order, work: workqueue.NewTypedRateLimitingQueueWithConfig(backoff, workqueue.TypedRateLimitingQueueConfig[key]{DelayingQueue: delaying})}
	q.timers = timers{wall: time.Now, pending: map[key]*time.Timer{}, fire: func(k key) {
		if opts.OnTimer != nil {
			opts.OnTimer(k)
		}
		q.Add(k)
	}}
	return q
}

// Add makes a key due now.
func (q *Queue) Add(key types.NamespacedName) { q.work.Add(key) }

// Get waits for a key, to be passed to Done. It returns false once the queue is shut down.
func (q *Queue) Get() (types.NamespacedName, bool) {
	q.order.await()
	key, shutdown := q.work.Get()
	return key, !shutdown
}

// Computed says that the rest of the work on a key is waiting. The key stops counting against the
// Limit, and its namespace is charged the time.
func (q *Queue) Computed(key types.NamespacedName, took time.Duration) { q.order.computed(key, took) }

// Done ends the work on a key. With retry, the key comes back after a delay that grows each time.
func (q *Queue) Done(key types.NamespacedName, retry bool) {
	q.order.computed(key, 0)
	if retry {
		q.work.AddRateLimited(key)
	} else {
		q.work.Forget(key)
	}
	q.work.Done(key)
}

// Run has workers process keys until ctx ends, and then shuts the queue down. A key that is not done is tried again.
func (q *Queue) Run(ctx context.Context, workers int, process func(types.NamespacedName) (done bool)) {
	var running sync.WaitGroup
	defer running.Wait()
	defer q.ShutDown()
	for range workers {
		running.Go(func() {
			for key, ok := q.Get(); ok; key, ok = q.Get() {
				q.Done(key, ctx.Err() == nil && !process(key))
			}
		})
	}
	<-ctx.Done()
}

// WakeAt sets a key's one timer, in place of any other. The zero time just cancels. The timer fires early if
// the wall clock jumps.
func (q *Queue) WakeAt(key types.NamespacedName, at time.Time) { q.timers.set(key, at) }

// ShutDown drops the keys that are waiting, and all timers.
func (q *Queue) ShutDown() {
	q.work.ShutDown()
	q.order.close()
	// Taking the keys, rather than abandoning them, brings the depth metric back to zero.
	for key, ok := q.Get(); ok; key, ok = q.Get() {
		q.Done(key, false)
	}
	q.timers.stop()
}
