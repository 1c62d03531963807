package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/gate"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/queue"
)

// drainTimeout is how long writes that are under way get to finish when a shard stops.
const drainTimeout = time.Second

const retrying = "its last write failed"

// Owner is the right to act on some of the gates.
type Owner interface {
	Name() string
	ID() string
	Has(key types.NamespacedName) bool
	// Left is how much longer the right is sure to last.
	Left() time.Duration
}

// runner works on the gates of one Owner, which is one shard.
type runner struct {
	*Controller
	owner   Owner
	shard   *actions.Shard
	shared  gate.Options
	queue   *queue.Queue
	batcher *batcher
	logging rate.Sometimes
	// stopped is set once the shard is being given up. Its Lease is then released before it runs out.
	stopped atomic.Bool

	knownMu sync.RWMutex
	known   map[types.NamespacedName]*gate.Gate
	// listed is how many gates the owner had at the last list.
	listed int
}

func newRunner(c *Controller, owner Owner) *runner {
	r := &runner{Controller: c, owner: owner, batcher: newBatcher(), known: map[types.NamespacedName]*gate.Gate{}, logging: rate.Sometimes{First: 5, Interval: 10 * time.Second}}
	r.shard = &actions.Shard{ID: owner.ID(), Has: owner.Has, Fence: r.fence}
	r.queue = queue.New(queue.Options{Name: owner.Name(), Limit: c.limit, OnTimer: func(key types.NamespacedName) {
		if g := r.lookup(key); g != nil {
			g.Note(evidence.Cause{What: "its timer"})
		}
	}})
	r.shared = gate.Options{
		Sources: c.Sources, Classes: c.Classes, Compile: c.Compiler.Compile, Shared: &c.judgements, StaleAfter: c.StaleAfter,
		Enqueue: r.queue.Add, EnqueueBulk: c.bulk.add,
		OwnedSince: time.Now(), Fence: r.fence, Now: time.Now, PausedUntil: c.Pauses.LastEnd,
		Budget: c.Budget, BytesPerGate: c.BytesPerGate, Measuring: c.measuring, KeepWhole: c.gates.keepWhole,
	}
	if len(c.waiters) > 0 {
		r.shared.Awaited = c.waiters.await
	}
	return r
}

var errFenced = errors.New("the shard has been given up, or its Lease has not been renewed")

// fence is checked before each evaluation, write and call.
func (r *runner) fence() error {
	if r.stopped.Load() || r.owner.Left() <= 0 {
		return errFenced
	}
	return nil
}

// addAll catches up on changes to gates that no event told of, deletions included.
func (r *runner) addAll(in func(types.NamespacedName) bool) {
	var keys []types.NamespacedName
	owned := slices.DeleteFunc(r.gates.list(), func(o *object.Object) bool { return !r.owner.Has(o.Key()) })
	for _, o := range owned {
		if in(o.Key()) {
			keys = append(keys, o.Key())
		}
	}
	r.knownMu.Lock()
	r.listed = len(owned)
	r.knownMu.Unlock()
	for _, g := range r.all() {
		if in(g.Key()) {
			keys = append(keys, g.Key())
		}
	}
	r.batcher.add(keys)
	for _, key := range r.waiters.awaited() {
		if in(key) && r.owner.Has(key) {
			r.queue.Add(key)
		}
	}
}

func (r *runner) run(ctx context.Context) {
	work, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	var working sync.WaitGroup
	working.Go(func() {
		<-ctx.Done()
		r.stopped.Store(true)
		r.queue.ShutDown()
	})
	working.Go(func() { r.batcher.run(ctx, r.queue.Add, func() bool { return len(r.workers) > cap(r.workers)/2 }) })
	// Each shard has at most one key waiting for a worker, so the queue's order is what counts.
	for key, ok := r.queue.Get(); ok; key, ok = r.queue.Get() {
		select {
		case r.workers <- struct{}{}:
			working.Go(func() {
				defer func() { <-r.workers }()
				r.queue.Done(key, ctx.Err() == nil && !r.process(work, key))
				r.bulk.free(func(admitted types.NamespacedName) bool { return admitted == key })
			})
		case <-ctx.Done():
			r.queue.Done(key, false)
		}
	}
	defer time.AfterFunc(drainTimeout, abort).Stop()
	working.Wait()
	for _, g := range r.all() {
		r.forget(g.Key())
	}
	for _, key := range r.waiters.awaited() {
		if r.owner.Has(key) {
			r.waiters.setState(key, nil)
		}
	}
}

// process reports whether the key is done with, or else must be tried again.
func (r *runner) process(ctx context.Context, key types.NamespacedName) bool {
	err := func() (err error) {
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("panic (%T): %s", r, debug.Stack())
			}
		}()
		return r.reconcile(ctx, key)
	}()
	if err == nil {
		return true
	}
	r.waiters.setState(key, nil)
	if g := r.lookup(key); g != nil {
		g.SuspendTasks()
		g.Note(evidence.Cause{What: retrying})
	}
	if !errors.Is(err, errOutdated) && ctx.Err() == nil && r.fence() == nil {
		r.logging.Do(func() { r.Logger.Error("Reconciling failed; retrying", "gate", key.String(), "error", err) })
	}
	return false
}

// unstarted is about how many gates in the batcher have yet to have their first step.
func (r *runner) unstarted() int {
	waiting := r.batcher.waiting()
	r.knownMu.RLock()
	defer r.knownMu.RUnlock()
	return max(0, min(waiting, r.listed-len(r.known)))
}

func (r *runner) lookup(key types.NamespacedName) *gate.Gate {
	r.knownMu.RLock()
	defer r.knownMu.RUnlock()
	return r.known[key]
}

func (r *runner) all() []*gate.Gate {
	r.knownMu.RLock()
	defer r.knownMu.RUnlock()
	return slices.Collect(maps.Values(r.known))
}

func (r *runner) remember(key types.NamespacedName) *gate.Gate {
	g := r.lookup(key)
	if g == nil {
		g = gate.New(key, &r.shared)
		r.knownMu.Lock()
		r.known[key] = g
		r.knownMu.Unlock()
	}
	return g
}

func (r *runner) forget(key types.NamespacedName) {
	if g := r.lookup(key); g != nil {
		r.knownMu.Lock()
		delete(r.known, key)
		r.knownMu.Unlock()
		r.queue.WakeAt(key, time.Time{})
		if g.HasGivenTasks() {
			r.setTasks(key, nil)
		}
		g.Release()
	}
}
