package controller

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	firstBatch = 512
	// batchPatience is how long a batch may keep the next waiting while workers are idle. That is then twice as large.
	batchPatience = time.Second
)

// feed queues a whole list of gates a batch at a time. The first gates start the watches that the others need too,
// and all that were evaluated before those have loaded would have to be again.
type feed struct {
	mu      sync.Mutex
	waiting []types.NamespacedName
	// namespaces is how many those that were last added are in. A batch has room for a gate of each, so that one list serves all.
	namespaces int
	// unsettled are those of the last batches that have yet to be evaluated with nothing loading.
	unsettled sets.Set[types.NamespacedName]
	// moving means that some have settled since the last look at the clock.
	moving  bool
	changed chan struct{}
}

func newFeed() *feed { return &feed{changed: make(chan struct{}, 1)} }

// add joins the keys to those that wait, with namespaces taking turns.
func (f *feed) add(keys []types.NamespacedName) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var rounds [][]types.NamespacedName
	turns, seen := map[string]int{}, sets.New[types.NamespacedName]()
	for _, key := range slices.Concat(f.waiting, keys) {
		if seen.Has(key) {
			continue
		}
		turn := turns[key.Namespace]
		if turn == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[turn], turns[key.Namespace] = append(rounds[turn], key), turn+1
		seen.Insert(key)
	}
	f.waiting, f.namespaces = slices.Concat(rounds...), len(turns)
	f.poke()
}

func (f *feed) settle(key types.NamespacedName) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unsettled.Has(key) {
		f.unsettled.Delete(key)
		f.moving = true
		f.poke()
	}
}

func (f *feed) length() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.waiting)
}

func (f *feed) moved() (moved bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	moved, f.moving = f.moving, false
	return moved
}

func (f *feed) poke() {
	select {
	case f.changed <- struct{}{}:
	default:
	}
}

// run feeds no faster than busy workers take: a gate costs less here than in the queue.
func (f *feed) run(ctx context.Context, enqueue func(types.NamespacedName), busy func() bool) {
	var overdue <-chan time.Time
	for size := firstBatch; ; {
		patient := true
		select {
		case <-ctx.Done():
			return
		case <-f.changed:
		case <-overdue:
			if f.moved() && busy() {
				overdue = time.After(batchPatience)
			} else {
				patient, size = false, 2*size
			}
		}
		batch, more := f.next(size, patient)
		for _, key := range batch {
			enqueue(key)
		}
		if !more {
			overdue, size = nil, firstBatch
		} else if len(batch) > 0 {
			overdue = time.After(batchPatience)
		}
	}
}

func (f *feed) next(size int, patient bool) (batch []types.NamespacedName, more bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !patient || f.unsettled == nil {
		f.unsettled = sets.New[types.NamespacedName]()
	}
	size = max(size, f.namespaces)
	if len(f.unsettled) > size/2 {
		return nil, true
	}
	size = min(size, len(f.waiting))
	batch, f.waiting = f.waiting[:size], f.waiting[size:]
	f.unsettled.Insert(batch...)
	if len(f.waiting) == 0 {
		f.waiting, f.unsettled = nil, nil
	}
	return batch, f.waiting != nil
}
