package controller

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/testing/fixture"
)

func TestAFeedWaitsForEachBatchButNotForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var keys, fed []types.NamespacedName
		sofar := func() []types.NamespacedName {
			synctest.Wait()
			mu.Lock()
			defer mu.Unlock()
			return fed
		}
		for i := range 8 * firstBatch {
			keys = append(keys, types.NamespacedName{Namespace: "large", Name: fmt.Sprint(i)})
		}
		keys = append(keys, types.NamespacedName{Namespace: "small", Name: "a"})
		f := newFeed()
		f.add(keys)
		f.add(keys[:10])
		go f.run(t.Context(), func(key types.NamespacedName) {
			mu.Lock()
			defer mu.Unlock()
			fed = append(fed, key)
		})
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
