package controller

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gate.sh/controller/pkg/queue"
)

// bulkLimiter lets the gates that are woken in bulk into the queues a few at a time. Taking turns is not enough: with
// a gate waiting in each of hundreds of namespaces, any other change would wait for a whole round.
type bulkLimiter struct {
	// enqueue is false if the gate's shard is not served. A gate can still be woken just after that has stopped.
	enqueue func(types.NamespacedName) bool

	mu    sync.Mutex
	names queue.Limiter[string]
	// admitted are in a queue, or with a worker. Each has a slot.
	waiting, admitted sets.Set[types.NamespacedName]
}

func newBulkLimiter(slots int, enqueue func(types.NamespacedName) bool) *bulkLimiter {
	return &bulkLimiter{enqueue: enqueue, names: queue.Limiter[string]{Slots: slots, PerNamespace: slots}, admitted: sets.New[types.NamespacedName]()}
}

func (b *bulkLimiter) add(key types.NamespacedName) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting == nil {
		b.waiting = sets.New[types.NamespacedName]()
	}
	if !b.waiting.Has(key) {
		b.waiting.Insert(key)
		b.names.Waiting.Push(key.Namespace, key.Name)
		b.admit()
	}
}

// free takes back the slots of gates that a worker has finished, or whose shard has stopped.
func (b *bulkLimiter) free(done func(types.NamespacedName) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for key := range b.admitted {
		if done(key) {
			b.admitted.Delete(key)
			b.names.Done(key.Namespace)
		}
	}
	b.admit()
}

func (b *bulkLimiter) admit() {
	for namespace, name := range b.names.Start {
		key := types.NamespacedName{Namespace: namespace, Name: name}
		b.waiting.Delete(key)
		if served := b.enqueue(key); served && !b.admitted.Has(key) {
			b.admitted.Insert(key)
		} else {
			b.names.Done(namespace)
		}
	}
	if len(b.waiting) == 0 {
		b.waiting = nil // a map never shrinks
	}
}
