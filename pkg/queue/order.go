package queue

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// turnLength is the time that one turn is worth. A namespace that has spent more misses turns.
const turnLength = time.Millisecond

// NamespaceLimit bounds how many keys of one namespace are computed at once, over all the queues that share it.
// Taking turns is not enough: one namespace could still fill every worker just before another needs one.
type NamespaceLimit struct {
	max int

	// mu also protects the order of those queues.
	mu        sync.Mutex
	computing counts
	// blocked are the queues that have keys, but only of namespaces that are at the limit.
	blocked sets.Set[*order]
}

// NewNamespaceLimit allows each namespace so many keys.
func NewNamespaceLimit(keys int) *NamespaceLimit {
	return &NamespaceLimit{max: keys, blocked: sets.New[*order]()}
}

// order is the workqueue.Queue that decides which key is next.
type order struct {
	limit   *NamespaceLimit
	changed sync.Cond
	names   Fair[string]
	// chosen wait for Pop. A key counts against the limit from when it is chosen until it is computed.
	chosen  []types.NamespacedName
	counted sets.Set[types.NamespacedName]
	closed  bool
}

func newOrder(limit *NamespaceLimit) *order {
	return &order{limit: limit, changed: sync.Cond{L: &limit.mu}, counted: sets.New[types.NamespacedName]()}
}

func (o *order) Touch(types.NamespacedName) {}

func (o *order) Len() int {
	o.limit.mu.Lock()
	defer o.limit.mu.Unlock()
	return o.names.Len() + len(o.chosen)
}

func (o *order) Push(key types.NamespacedName) {
	o.limit.mu.Lock()
	defer o.limit.mu.Unlock()
	o.names.Push(key.Namespace, key.Name)
	o.changed.Broadcast()
}

// Pop follows an await, unless the queue is closed.
func (o *order) Pop() types.NamespacedName {
	o.limit.mu.Lock()
	defer o.limit.mu.Unlock()
	if len(o.chosen) == 0 {
		o.choose()
	}
	key := o.chosen[0]
	o.chosen = o.chosen[1:]
	return key
}

// await returns once a key is chosen, or the queue is closed.
func (o *order) await() {
	o.limit.mu.Lock()
	defer o.limit.mu.Unlock()
	for !o.closed && !o.choose() {
		if o.names.Len() > 0 {
			o.limit.blocked.Insert(o)
		}
		o.changed.Wait()
		o.limit.blocked.Delete(o)
	}
}

// choose is false if no namespace may give a key.
func (o *order) choose() bool {
	namespace, name, ok := o.names.Pop(func(namespace string) bool { return o.closed || o.limit.computing[namespace] < o.limit.max })
	if ok {
		key := types.NamespacedName{Namespace: namespace, Name: name}
		o.chosen = append(o.chosen, key)
		o.counted.Insert(key)
		o.limit.computing.add(namespace, +1)
	}
	return ok
}

// computed does nothing for a key that no longer counts against the limit.
func (o *order) computed(key types.NamespacedName, took time.Duration) {
	o.limit.mu.Lock()
	defer o.limit.mu.Unlock()
	if !o.counted.Has(key) {
		return
	}
	o.counted.Delete(key)
	o.limit.computing.add(key.Namespace, -1)
	if took >= turnLength {
		o.names.Penalize(key.Namespace, float64(took)/float64(turnLength))
	}
	for other := range o.limit.blocked {
		other.changed.Broadcast()
	}
}

func (o *order) close() {
	o.limit.mu.Lock()
	defer o.limit.mu.Unlock()
	o.closed = true
	o.changed.Broadcast()
}
