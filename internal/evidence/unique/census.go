package unique

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/cluster"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/queue"
)

const (
	// Live lists of one census are at least this far apart, and a failed one is retried more slowly.
	listInterval  = 500 * time.Millisecond
	retryInterval = 5 * time.Second
	minResize     = 8 << 10
)

type census struct {
	key
	registry *registry
	read     evaluator.Read
	stop     context.CancelFunc
	changed  queue.Signal

	// Protected by the registry's lock.
	users   map[*use]struct{}
	current *evaluator.Census
	health  informers.Health
	// listed is when the last good live list began, and wanted the time that one must begin after.
	listed, wanted time.Time

	// Owned by run.
	bytes  int
	cached map[types.NamespacedName]seenValue
	// ahead has values that a live list saw and the cache did not, until the cache moves on.
	ahead map[types.NamespacedName]seenValue
}

// seenValue is a value, and the cached object (or nil) at the time.
type seenValue struct {
	object *object.Object
	value  string
}

type listing struct {
	began  time.Time
	values map[types.NamespacedName]string
	err    error
}

// want reports whether a live list is needed, and asks for it. The caller holds the lock.
func (c *census) want(since time.Time) bool {
	if c.listed.After(since) {
		return false
	}
	if since.After(c.wanted) {
		c.wanted = since
		c.changed.Notify()
	}
	return true
}

func (c *census) run(ctx context.Context) {
	view := c.registry.cache.View(c.query)
	defer view.Release()
	var last listing
	var lists chan listing    // set while a list is under way
	var rest <-chan time.Time // set for a while after one
	for fresh := false; ; {
		if due := c.update(view, last, fresh); due && lists == nil && rest == nil {
			result := make(chan listing, 1)
			lists = result
			c.registry.wg.Go(func() { result <- c.list(ctx) })
		}
		fresh, last.values = false, nil
		select {
		case <-ctx.Done():
			return
		case <-c.changed:
		case <-rest:
			rest = nil
		case last = <-lists:
			fresh, lists, rest = last.err == nil, nil, time.After(listInterval)
			if !fresh {
				rest = time.After(retryInterval)
			}
		}
	}
}

func (c *census) list(ctx context.Context) listing {
	l := listing{began: time.Now(), values: map[types.NamespacedName]string{}}
	l.err = c.registry.cache.ListLive(ctx, c.query, func(o *object.Object) {
		if h, ok := c.read.Holder(o); ok {
			l.values[h.Key] = h.Value
		}
	})
	return l
}

// update publishes the census, and reports whether a live list is due.
func (c *census) update(view *informers.View, last listing, fresh bool) bool {
	objects, health := view.List(nil)
	resized := c.resized(objects)
	if health.Phase == informers.Ready && !cluster.AllWhole(objects) {
		health.Phase = informers.Loading
	}
	watching := health.Phase == informers.Ready
	next := c.take(objects, last, fresh)
	switch {
	case !watching:
	case last.err != nil:
		health = informers.Health{Phase: informers.Interrupted, Err: last.err}
	case last.began.IsZero():
		health = informers.Health{Phase: informers.Loading}
	}

	c.registry.mu.Lock()
	changed := health.Phase != c.health.Phase || !next.Equal(c.current)
	if changed {
		c.current, c.health = next, health
	}
	if fresh {
		c.listed = last.began
	}
	var waking []evidence.Gate
	for u := range c.users {
		if changed || resized || fresh && u.waiting {
			waking, u.waiting = append(waking, u.gate), false
		}
	}
	// The list may be the one that is behind, so a difference is looked at again.
	due := watching && (!c.listed.After(c.wanted) || last.err != nil || len(c.ahead) > 0)
	c.registry.mu.Unlock()
	for _, gate := range waking {
		gate.Wake(evidence.Cause{What: "the census of " + c.field + " changed, or was confirmed"})
	}
	return due
}

// resized reports whether the users must be charged anew, which they are as they read.
func (c *census) resized(objects []*object.Object) bool {
	bytes := 0
	for _, o := range objects {
		bytes += o.Size()
	}
	if max(bytes-c.bytes, c.bytes-bytes) <= max(c.bytes/16, minResize) {
		return false
	}
	c.bytes = bytes
	return true
}

// take counts the cached objects, decoding only those that have changed.
func (c *census) take(objects []*object.Object, last listing, fresh bool) *evaluator.Census {
	cached := make(map[types.NamespacedName]seenValue, len(objects))
	var holders []evaluator.Holder
	for _, o := range objects {
		s := c.cached[o.Key()]
		if s.object != o {
			h, _ := c.read.Holder(o)
			s = seenValue{o, h.Value}
		}
		cached[o.Key()] = s
		if s.value != "" {
			holders = append(holders, evaluator.Holder{Value: s.value, Key: o.Key()})
		}
	}
	c.cached = cached
	if fresh {
		c.ahead = map[types.NamespacedName]seenValue{}
		for key, value := range last.values {
			if cached[key].value != value {
				c.ahead[key] = seenValue{cached[key].object, value}
			}
		}
	}
	for key, s := range c.ahead {
		if cached[key].object != s.object {
			delete(c.ahead, key)
		} else {
			holders = append(holders, evaluator.Holder{Value: s.value, Key: key})
		}
	}
	return evaluator.NewCensus(holders)
}
