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

func runFeed(t *testing.T, f *feed, busy bool) (sofar func() []types.NamespacedName) {
	var mu sync.Mutex
	var fed []types.NamespacedName
	go f.run(t.Context(), func(key types.NamespacedName) {
		mu.Lock()
		defer mu.Unlock()
		fed = append(fed, key)
	}, func() bool { return busy })
	return func() []types.NamespacedName {
		synctest.Wait()
		mu.Lock()
		defer mu.Unlock()
		return fed
	}
}

func TestAFeedWaitsForEachBatchButNotForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys := append(spread(8*firstBatch, 1), types.NamespacedName{Namespace: "small", Name: "a"})
		f := newFeed()
		f.add(keys)
		f.add(keys[:10])
		sofar := runFeed(t, f, false)
		fixture.Equal(t, "the first batch", len(sofar()), firstBatch)
		fixture.Equal(t, "the second namespace to take a turn", sofar()[1].Namespace, "small")
		for _, key := range sofar() {
			f.settle(key)
		}
		fixture.Equal(t, "after that has settled", len(sofar()), 2*firstBatch)
		fixture.Pass(batchPatience)
		fixture.Equal(t, "after one that does not", len(sofar()), 4*firstBatch)
		fixture.Pass(2 * batchPatience)
		fixture.Equal(t, "in the end", len(sofar()), len(keys))

		f.add(keys[:10])
		fixture.Equal(t, "after another list", len(sofar()), len(keys)+10)
	})
}

func TestAFeedWaitsForBusyWorkersOnlyWhileItsGatesSettle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFeed()
		f.add(spread(8*firstBatch, 1))
		sofar := runFeed(t, f, true)
		for _, key := range sofar()[:5] {
			f.settle(key)
			fixture.Pass(batchPatience)
		}
		fixture.Equal(t, "while one settles each second", len(sofar()), firstBatch)
		fixture.Equal(t, "waiting", f.length(), 7*firstBatch)
		fixture.Pass(batchPatience)
		fixture.Equal(t, "once none does", len(sofar()), 3*firstBatch)
	})
}

func TestABatchHasAGateOfEachNamespace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const namespaces = 3 * firstBatch
		f := newFeed()
		f.add(spread(4*namespaces, namespaces))
		first := runFeed(t, f, false)()
		seen := map[string]bool{}
		for _, key := range first {
			seen[key.Namespace] = true
		}
		fixture.Equal(t, "gates and namespaces", []int{len(first), len(seen)}, []int{namespaces, namespaces})
	})
}
