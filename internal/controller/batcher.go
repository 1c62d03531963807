package controller

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gate.sh/controller/pkg/queue"
)

const (
	firstBatch = 512
	// batchTimeout is how long a batch may keep the next waiting while workers are idle. The next is then twice as large.
	batchTimeout = time.Second
)

// batcher queues a whole list of gates a batch at a time. The first gates start the watches that the others need too,
// and all that were evaluated before those have loaded would have to be evaluated again.
type batcher struct {
	mu    sync.Mutex
	names queue.Fair[string]
	// unfinished are the gates of the last batches that have yet to be evaluated with nothing loading.
	unfinished sets.Set[types.NamespacedName]
	// progress means that some have finished since the last timeout.
	progress bool
	changed  queue.Signal
}

func newBatcher() *batcher { return &batcher{changed: queue.NewSignal()} }

// add leaves out the keys that wait already.
func (b *batcher) add(keys []types.NamespacedName) {
	b.mu.Lock()
	defer b.mu.Unlock()
	seen := sets.New[types.NamespacedName]()
	for _, key := range append(b.take(b.names.Len()), keys...) {
		if !seen.Has(key) {
			seen.Insert(key)
			b.names.Push(key.Namespace, key.Name)
		}
	}
	b.changed.Notify()
}

func (b *batcher) finish(key types.NamespacedName) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.unfinished.Has(key) {
		b.unfinished.Delete(key)
		b.progress = true
		b.changed.Notify()
	}
}

func (b *batcher) waiting() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.names.Len()
}

func (b *batcher) takeProgress() (progress bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	progress, b.progress = b.progress, false
	return progress
}

// run goes no faster than busy workers do: a gate costs less here than in the queue.
func (b *batcher) run(ctx context.Context, enqueue func(types.NamespacedName), busy func() bool) {
	var timeout <-chan time.Time
	for size := firstBatch; ; {
		timedOut := false
		select {
		case <-ctx.Done():
			return
		case <-b.changed:
		case <-timeout:
			if b.takeProgress() && busy() {
				timeout = time.After(batchTimeout)
			} else {
				timedOut, size = true, 2*size
			}
		}
		batch, more := b.next(size, timedOut)
		for _, key := range batch {
			enqueue(key)
		}
		if !more {
			timeout, size = nil, firstBatch
		} else if len(batch) > 0 {
			timeout = time.After(batchTimeout)
		}
	}
}

func (b *batcher) next(size int, timedOut bool) (batch []types.NamespacedName, more bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if timedOut || b.unfinished == nil {
		b.unfinished = sets.New[types.NamespacedName]()
	}
	size = max(size, b.names.Namespaces()) // a gate of each, so that one list of a kind serves all
	if len(b.unfinished) > size/2 {
		return nil, true
	}
	batch = b.take(size)
	b.unfinished.Insert(batch...)
	if b.names.Len() == 0 {
		b.unfinished = nil
	}
	return batch, b.names.Len() > 0
}

func (b *batcher) take(n int) (keys []types.NamespacedName) {
	for range min(n, b.names.Len()) {
		namespace, name, _ := b.names.Pop(nil)
		keys = append(keys, types.NamespacedName{Namespace: namespace, Name: name})
	}
	return keys
}
