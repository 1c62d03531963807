package controller

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/testing/fixture"
)

func spread(gates, namespaces int) (keys []types.NamespacedName) {
	for i := range gates {
		keys = append(keys, types.NamespacedName{Namespace: fmt.Sprint(i % namespaces), Name: fmt.Sprint(i)})
	}
	return keys
}

func runBatcher(t *testing.T, b *batcher, busy bool) (sofar func() []types.NamespacedName) {
	var mu sync.Mutex
	var queued []types.NamespacedName
	go b.run(t.Context(), func(key types.NamespacedName) {
		mu.Lock()
		defer mu.Unlock()
		queued = append(queued, key)
	}, func() bool { return busy })
	return func() []types.NamespacedName {
		synctest.Wait()
		mu.Lock()
		defer mu.Unlock()
		return queued
	}
}

func TestABatcherWaitsForEachBatchButNotForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys := append(spread(8*firstBatch, 1), types.NamespacedName{Namespace: "small", Name: "a"})
		b := newBatcher()
		b.add(keys)
		b.add(keys[:10])
		sofar := runBatcher(t, b, false)
		fixture.Equal(t, "the first batch", len(sofar()), firstBatch)
		fixture.Equal(t, "the second namespace to take a turn", sofar()[1].Namespace, "small")
		for _, key := range sofar() {
			b.finish(key)
		}
		fixture.Equal(t, "after that has finished", len(sofar()), 2*firstBatch)
		fixture.Pass(batchTimeout)
		fixture.Equal(t, "after one that does not", len(sofar()), 4*firstBatch)
		fixture.Pass(2 * batchTimeout)
		fixture.Equal(t, "in the end", len(sofar()), len(keys))

		b.add(keys[:10])
		fixture.Equal(t, "after another list", len(sofar()), len(keys)+10)
	})
}

func TestABatcherWaitsForBusyWorkersOnlyWhileItsGatesFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBatcher()
		b.add(spread(8*firstBatch, 1))
		sofar := runBatcher(t, b, true)
		for _, key := range sofar()[:5] {
			b.finish(key)
			fixture.Pass(batchTimeout)
		}
		fixture.Equal(t, "while one finishes each second", len(sofar()), firstBatch)
		fixture.Equal(t, "waiting", b.waiting(), 7*firstBatch)
		fixture.Pass(batchTimeout)
		fixture.Equal(t, "once none does", len(sofar()), 3*firstBatch)
	})
}

func TestABatchHasAGateOfEachNamespace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const namespaces = 3 * firstBatch
		b := newBatcher()
		b.add(spread(4*namespaces, namespaces))
		first := runBatcher(t, b, false)()
		seen := map[string]bool{}
		for _, key := range first {
			seen[key.Namespace] = true
		}
		fixture.Equal(t, "gates and namespaces", []int{len(first), len(seen)}, []int{namespaces, namespaces})
	})
}
