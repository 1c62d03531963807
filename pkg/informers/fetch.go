package informers

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gate.sh/controller/pkg/object"
)

// requestBytes is how much of a list costs as much as a request for one object.
const requestBytes = 32 << 10

// fetchRequest is one list that brings outlines whole: of one object, or with no name of a whole namespace.
type fetchRequest types.NamespacedName

// want has an outline that a pin selects made whole. The caller holds mu.
func (v *View) want(o *object.Object) {
	if v.fetcher == nil {
		ctx, stop := context.WithCancel(v.group.cache.ctx)
		f := &fetcher{wanted: sets.New[types.NamespacedName](), more: make(chan struct{}, 1), stop: stop}
		v.fetcher = f
		v.group.cache.spawn(func() { v.fetch(ctx, f) })
	}
	v.fetcher.wanted.Insert(o.Key())
	select {
	case v.fetcher.more <- struct{}{}:
	default:
	}
}

// fetcher runs while a view wants outlines made whole.
type fetcher struct {
	wanted sets.Set[types.NamespacedName]
	more   chan struct{}
	stop   context.CancelFunc
}

func (v *View) fetch(ctx context.Context, f *fetcher) {
	defer f.stop()
	for delay, logged := time.Duration(0), false; ctx.Err() == nil; {
		var err error
		for _, r := range v.nextRequests(f) {
			err = v.send(ctx, r)
			if err != nil {
				break
			}
		}
		delay = min(cmp.Or(2*delay, firstRetry), lastRetry)
		if err == nil {
			// What is left waits for the watch to catch up, or for its owner to have room.
			select {
			case <-f.more:
			case <-time.After(delay):
			case <-ctx.Done():
			}
		} else if sleep(ctx, delay, err) && !logged {
			logged = true
			v.group.cache.opts.Logger.Warn("Fetching objects failed; retrying", "resource", v.group.Plural, "namespace", v.namespace, "error", err)
		}
	}
}

// nextRequests says what to ask for now. If nothing is wanted any more, it stops the fetcher.
func (v *View) nextRequests(f *fetcher) (requests []fetchRequest) {
	c := v.group.cache
	c.mu.RLock()
	wanted := f.wanted.UnsortedList()
	c.mu.RUnlock()
	byNamespace := map[string][]fetchRequest{}
	for _, key := range wanted {
		if v.mayFetch(f, key) {
			byNamespace[key.Namespace] = append(byNamespace[key.Namespace], fetchRequest(key))
		}
	}

	c.mu.Lock()
	defer c.unlock()
	if len(f.wanted) == 0 || v.serving == nil {
		f.stop()
		v.fetcher = nil
		return nil
	}
	for namespace, named := range byNamespace {
		if s := v.serving.objects[namespace]; s != nil && len(named) > 1 && len(named)*requestBytes > s.bytes {
			named = []fetchRequest{{Namespace: namespace}}
		}
		requests = append(requests, named...)
	}
	return requests
}

// mayFetch also forgets what is no longer wanted. It locks for one object, since each may meet thousands of pins.
func (v *View) mayFetch(f *fetcher, key types.NamespacedName) bool {
	g := v.group
	g.cache.mu.Lock()
	defer g.cache.unlock()
	if v.serving == nil {
		return false
	}
	o := v.serving.objects[key.Namespace].get(key.Name)
	if o == nil || o.Whole() || !g.isPinned(o) {
		f.wanted.Delete(key)
		return false
	}
	// A watcher that is not ready is about to list anyway.
	return v.serving.health.Phase == Ready && g.anyPin(o, (*Pin).hasRoom)
}

// send takes only the very versions that the watch has reached. Of any other, the watch will bring the whole.
func (v *View) send(ctx context.Context, r fetchRequest) error {
	g, c := v.group, v.group.cache
	selector := ""
	if r.Name != "" {
		selector = fields.OneTermEqualSelector("metadata.name", r.Name).String()
	}
	var fetched [][2]*object.Object
	_, err := c.client.list(ctx, Query{g.Resource, r.Namespace, g.metadataOnly}, selector, func(o *object.Object) {
		c.mu.Lock()
		defer c.unlock()
		if w := v.serving; w != nil && w.health.Phase == Ready {
			outline := w.objects[o.Namespace()].get(o.Name())
			if outline != nil && !outline.Whole() && outline.ResourceVersion() == o.ResourceVersion() && g.anyPin(o, (*Pin).hasRoom) {
				w.put(o)
				fetched = append(fetched, [2]*object.Object{outline, o})
			}
		}
	})
	c.mu.Lock()
	defer c.unlock()
	for _, pair := range fetched {
		g.noteChange(pair[0], pair[1])
	}
	return err
}
