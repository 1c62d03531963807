package controller

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gate.sh/controller/pkg/queue"
)

type shardQueue interface{ Add(types.NamespacedName) }

// bulkLimiter lets the gates that are woken in bulk into the queues a few at a time. Taking turns is not enough: with
// a gate waiting in each of hundreds of namespaces, any other change would wait for a whole round.
type bulkLimiter struct {
	mu      sync.Mutex
	limiter queue.Limiter[bulkKey]
	// queues are those being served. A gate can still be woken just after its shard has stopped.
	queues sets.Set[shardQueue]
	// admitted are in a queue, or with a worker. Each has a slot.
	waiting, admitted sets.Set[bulkKey]
}

type bulkKey struct {
	queue shardQueue
	key   types.NamespacedName
}

func newBulkLimiter(slots int) *bulkLimiter {
	return &bulkLimiter{limiter: queue.Limiter[bulkKey]{Slots: slots, PerNamespace: slots}, queues: sets.New[shardQueue](), admitted: sets.New[bulkKey]()}
}

func (b *bulkLimiter) addQueue(q shardQueue) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queues.Insert(q)
}

// removeQueue frees the slots of a queue that has been shut down.
func (b *bulkLimiter) removeQueue(q shardQueue) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queues.Delete(q)
	for k := range b.admitted {
		if k.queue == q {
			b.freeSlot(k)
		}
	}
	b.admit()
}

func (b *bulkLimiter) add(q shardQueue, key types.NamespacedName) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting == nil {
		b.waiting = sets.New[bulkKey]()
	}
	if k := (bulkKey{q, key}); !b.waiting.Has(k) {
		b.waiting.Insert(k)
		b.limiter.Waiting.Push(key.Namespace, k)
		b.admit()
	}
}

// done is told of every key that a worker has finished.
func (b *bulkLimiter) done(q shardQueue, key types.NamespacedName) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.freeSlot(bulkKey{q, key})
	b.admit()
}

func (b *bulkLimiter) freeSlot(k bulkKey) {
	if b.admitted.Has(k) {
		b.admitted.Delete(k)
		b.limiter.Done(k.key.Namespace)
	}
}

func (b *bulkLimiter) admit() {
	for namespace, k := range b.limiter.Start {
		b.waiting.Delete(k)
		if !b.queues.Has(k.queue) {
			b.limiter.Done(namespace)
			continue
		}
		b.freeSlot(k) // a gate that is woken again needs no second slot
		b.admitted.Insert(k)
		k.queue.Add(k.key)
	}
	if len(b.waiting) == 0 {
		b.waiting = nil // a map never shrinks
	}
}
