package records

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/actions"
	stored "gate.sh/controller/internal/evidence/records"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// Past either bound, a gate keeps fewer snapshots. Its records then lack what its status no longer shows.
const (
	maxSnapshots      = 32
	maxNamespaceBytes = 16 << 20
)

// priority says which of a namespace's gates go first.
type priority uint8

const (
	changed priority = iota
	found
	retried
	// taken is for a gate that is in no queue.
	taken
)

// backlog has the snapshots that have yet to reach their records. The zero value is empty.
type backlog struct {
	// dropped is called for each snapshot that is given up.
	dropped func()

	mu         sync.Mutex
	namespaces map[string]*namespaceBacklog
}

type namespaceBacklog struct {
	// byName has several for a name if gates have been made anew.
	byName map[string][]*pending
	// queues may have entries that have since moved to another. Those are skipped.
	queues [taken][]*pending
	bytes  int
}

// pending is for the gates that share records.
type pending struct {
	key         types.NamespacedName
	originalUID string
	fence       func() error
	snapshots   []snapshot
	priority    priority
	// isBusy means that a job has some of its snapshots.
	isBusy bool
	// isRetry means that some of its snapshots may have been written.
	isRetry, isFailing bool
	// hasSearched means that some snapshot is from after the gate's search for a past.
	hasSearched bool
}

// job is what a worker has taken of a pending. It ends with done or putBack.
type job struct {
	of          *pending
	key         types.NamespacedName
	originalUID string
	fence       func() error
	snapshots   []snapshot
	priority    priority
	isRetry     bool
}

func (b *backlog) add(t actions.Transition) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ns := b.namespace(t.Key.Namespace)
	p := ns.pending(t.Key, cmp.Or(t.After.OriginalUID, string(t.UID)))
	p.fence, p.hasSearched = t.Fence, p.hasSearched || !t.After.RecordsUnread
	s := snapshot{gate: t.Gate, rules: t.Rules, seen: time.Now(), isOpen: t.After.State == v1alpha1.Opened}
	if t.Before == nil {
		p.snapshots = append(p.snapshots, s) // the cache has it anyway
		ns.enqueue(p, found)
	} else {
		s.bytes = t.Gate.Size()
		p.snapshots, ns.bytes = append(p.snapshots, s), ns.bytes+s.bytes
		ns.enqueue(p, changed)
	}
	b.thin(ns, p)
}

// thin gives up the oldest snapshots of a closed gate first, since only an open one has evidence. The last always stays.
func (b *backlog) thin(ns *namespaceBacklog, p *pending) {
	for len(p.snapshots) > maxSnapshots || len(p.snapshots) > 1 && ns.bytes > maxNamespaceBytes {
		at := max(0, slices.IndexFunc(p.snapshots[:len(p.snapshots)-1], func(s snapshot) bool { return !s.isOpen }))
		ns.bytes -= p.snapshots[at].bytes
		p.snapshots = slices.Delete(p.snapshots, at, at+1)
		b.dropped()
	}
}

// dropIfFull is for a gate that has gone. Budgets bound the gates that exist, and this bounds the others. What is left
// is a job with no snapshot.
func (b *backlog) dropIfFull(key types.NamespacedName) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ns := b.namespaces[key.Namespace]
	if ns == nil || ns.bytes <= maxNamespaceBytes {
		return
	}
	for _, p := range ns.byName[key.Name] {
		if !p.isBusy && len(p.snapshots) > 0 {
			b.dropped()
			ns.bytes -= sizeOf(p.snapshots)
			p.snapshots = nil
		}
	}
}

// take has one caller at a time for each namespace.
func (b *backlog) take(namespace string, limit int) (batch []job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ns := b.namespaces[namespace]
	if ns == nil {
		return nil
	}
	for priority := range taken {
		queue := &ns.queues[priority]
		for len(*queue) > 0 && len(batch) < limit {
			p := (*queue)[0]
			(*queue)[0], *queue = nil, (*queue)[1:]
			if p.priority == priority {
				batch = append(batch, job{p, p.key, p.originalUID, p.fence, p.snapshots, priority, p.isRetry})
				p.snapshots, p.priority, p.isBusy = nil, taken, true
			}
		}
	}
	return batch
}

func (b *backlog) done(j job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ns, p := b.namespaces[j.key.Namespace], j.of
	ns.bytes -= sizeOf(j.snapshots)
	p.isBusy, p.isRetry, p.isFailing = false, false, false
	if len(p.snapshots) == 0 {
		b.remove(ns, p)
	}
}

// setback says why a job is not done.
type setback uint8

const (
	untried setback = iota
	// outdated means that someone else has written a record meanwhile.
	outdated
	failed
)

func (b *backlog) putBack(j job, why setback) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ns, p := b.namespaces[j.key.Namespace], j.of
	p.snapshots, p.isBusy = append(j.snapshots, p.snapshots...), false
	b.thin(ns, p)
	if why == untried {
		ns.enqueue(p, j.priority)
		return
	}
	// A conflict that comes again and again is no race.
	p.isFailing, p.isRetry = why == failed || p.isRetry, true
	ns.enqueue(p, retried)
}

// left reports what a namespace has waiting.
func (b *backlog) left(namespace string) (hasUntried, hasRetries bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ns := b.namespaces[namespace]
	if ns == nil {
		return false, false
	}
	return len(ns.queues[changed])+len(ns.queues[found]) > 0, len(ns.queues[retried]) > 0
}

// of leaves out what the asking gate has done while it searches, since that is no part of its past.
func (b *backlog) of(key types.NamespacedName, uid string) (state stored.Backlog) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if ns := b.namespaces[key.Namespace]; ns != nil {
		for _, p := range ns.byName[key.Name] {
			if p.originalUID == uid && !p.hasSearched {
				continue
			} else if p.isFailing {
				return stored.Failing
			}
			state = stored.Writing
		}
	}
	return state
}

// count gives the gates whose records are behind, and by namespace those of them that cannot be written.
func (b *backlog) count() (behind int, failing map[string]int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	failing = map[string]int{}
	for namespace, ns := range b.namespaces {
		for _, all := range ns.byName {
			behind += len(all)
			for _, p := range all {
				if p.isFailing {
					failing[namespace]++
				}
			}
		}
	}
	return behind, failing
}

func (b *backlog) namespace(name string) *namespaceBacklog {
	if b.namespaces == nil {
		b.namespaces = map[string]*namespaceBacklog{}
	}
	if b.namespaces[name] == nil {
		b.namespaces[name] = &namespaceBacklog{byName: map[string][]*pending{}}
	}
	return b.namespaces[name]
}

func (b *backlog) remove(ns *namespaceBacklog, p *pending) {
	name := p.key.Name
	ns.byName[name] = slices.DeleteFunc(ns.byName[name], func(other *pending) bool { return other == p })
	if len(ns.byName[name]) == 0 {
		delete(ns.byName, name)
	}
	if len(ns.byName) == 0 {
		delete(b.namespaces, p.key.Namespace)
	}
}

func (ns *namespaceBacklog) pending(key types.NamespacedName, originalUID string) *pending {
	for _, p := range ns.byName[key.Name] {
		if p.originalUID == originalUID {
			return p
		}
	}
	p := &pending{key: key, originalUID: originalUID, priority: taken}
	ns.byName[key.Name] = append(ns.byName[key.Name], p)
	return p
}

// enqueue leaves a gate where it is, if that is sooner.
func (ns *namespaceBacklog) enqueue(p *pending, priority priority) {
	if priority < p.priority {
		p.priority, ns.queues[priority] = priority, append(ns.queues[priority], p)
	}
}

func sizeOf(snapshots []snapshot) (bytes int) {
	for _, s := range snapshots {
		bytes += s.bytes
	}
	return bytes
}
