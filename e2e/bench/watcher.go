package main

import (
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

// watcher is the client whose view is timed.
type watcher struct {
	mu       sync.Mutex
	expected map[sight]*expectation
	// versions, if it is set, counts the changes to each object.
	versions map[types.NamespacedName]int
}

// sight is an object with some value.
type sight struct {
	kind string
	key  types.NamespacedName
}

type expectation struct {
	field, value string // any value but "" if value is empty
	remaining    int
	done         chan time.Time
}

func newWatcher() *watcher { return &watcher{expected: map[sight]*expectation{}} }

func (w *watcher) changed(kind schema.GroupVersionKind, _, after *object.Object) {
	now := time.Now()
	if after == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.versions != nil {
		w.versions[after.Key()]++
	}
	s := sight{kind.Kind, after.Key()}
	e := w.expected[s]
	if e == nil {
		return
	}
	if found := gjson.Get(after.JSON(), e.field).String(); found != "" && (e.value == "" || found == e.value) {
		delete(w.expected, s)
		e.remaining--
		if e.remaining == 0 {
			e.done <- now
		}
	}
}

// watch starts a watch, and waits until it has loaded.
func (b *bench) watch(r informers.Resource, namespace string) *informers.View {
	view := b.cache.View(informers.Query{Resource: r, Namespace: namespace})
	b.poll(func() bool { return view.Health().Phase == informers.Ready })
	return view
}

// expect returns a channel that tells when all the objects have been seen to change to a value.
func (b *bench) expect(r informers.Resource, field, value string, keys ...types.NamespacedName) <-chan time.Time {
	e := &expectation{field, value, len(keys), make(chan time.Time, 1)}
	b.watcher.mu.Lock()
	defer b.watcher.mu.Unlock()
	for _, key := range keys {
		b.watcher.expected[sight{r.Kind.Kind, key}] = e
	}
	return e.done
}

// expectState takes "" for any state.
func (b *bench) expectState(state string, keys ...types.NamespacedName) <-chan time.Time {
	if keys[0].Namespace == "" {
		return b.expect(clusterGates, "status.state", state, keys...)
	}
	return b.expect(gates, "status.state", state, keys...)
}

// timed does something, and returns how long it was until its effect was seen.
func (b *bench) timed(seen <-chan time.Time, do func() error) time.Duration {
	began := time.Now()
	must(do())
	return b.await(seen).Sub(began)
}

func (b *bench) await(seen <-chan time.Time) time.Time {
	select {
	case at := <-seen:
		return at
	case <-b.ctx.Done():
		panic(failure{b.ctx.Err()})
	}
}
