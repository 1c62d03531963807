package informers

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	firstRetry = 100 * time.Millisecond
	// An API server that is away costs nothing to retry, and should be noticed soon after it is back.
	lastDialRetry = time.Second
	lastRetry     = 8 * time.Second
	maxRetryAfter = 5 * time.Minute
)

// watcher is one list-and-watch, and the objects that it has seen.
type watcher struct {
	group     *group
	namespace string // "" for the whole cluster
	stop      context.CancelFunc

	covered sets.Set[string]      // the namespaces of a wide watcher, else nil
	objects map[string]*objectSet // by namespace
	health  Health
	// version is that of the last list or change, and empty before the first list. reached counts
	// bookmarks too.
	version, reached string
	refusedSince     time.Time
	// cutOff means that the API server was out of reach at some time during the present fault.
	cutOff bool
	// The attempt under way began at began, became Ready at loaded, and is ended by abort.
	began, loaded time.Time
	// heard is when the last event or bookmark came.
	heard time.Time
	abort context.CancelCauseFunc
	// checks counts the pins whose Refresh waits for a request.
	checks int
	// paging means that a streaming list has not worked. It is owned by run.
	paging bool
}

func (g *group) start(namespace string, covered sets.Set[string]) *watcher {
	ctx, stop := context.WithCancel(g.cache.ctx)
	w := &watcher{group: g, namespace: namespace, covered: covered, stop: stop, objects: map[string]*objectSet{}}
	g.watchers.Insert(w)
	g.cache.spawn(func() { w.run(ctx) })
	return w
}

// run lists afresh after every fault. A resumed watch would look healthy while it was still
// replaying what it had missed, and a gate could open on the past.
func (w *watcher) run(ctx context.Context) {
	for delay := firstRetry; ; {
		began := time.Now()
		err := w.follow(ctx)
		if ctx.Err() != nil {
			return
		} else if errors.Is(err, errRefresh) {
			continue
		}
		if w.failed(err) && time.Since(began) > minSilence {
			delay = firstRetry
		}
		if !sleep(ctx, wait.Jitter(delay, 0.25), err) {
			return
		}
		delay = min(2*delay, lastRetry)
		if _, responded := errors.AsType[*apierrors.StatusError](err); !responded && !errors.Is(err, errCutShort) {
			delay = min(delay, lastDialRetry)
		}
	}
}

// sleep waits for a delay, or for longer if the API server's error asks for that. It reports whether ctx has lasted.
func sleep(ctx context.Context, delay time.Duration, err error) bool {
	seconds, _ := apierrors.SuggestsClientDelay(err)
	select {
	case <-ctx.Done():
		return false
	case <-time.After(max(delay, min(time.Duration(seconds)*time.Second, maxRetryAfter))):
		return true
	}
}

func (w *watcher) query() Query { return Query{w.group.Resource, w.namespace, w.group.metadataOnly} }

// failed records the end of an attempt, and reports whether the watcher was healthy until then.
func (w *watcher) failed(err error) bool {
	g, c := w.group, w.group.cache
	c.mu.Lock()
	defer c.unlock()
	if !g.watchers.Has(w) {
		return false
	}
	was := w.health.Phase
	health := Health{Interrupted, err}
	w.cutOff = w.cutOff || unreachable(err)
	switch {
	case errors.Is(err, errCutShort), errors.Is(err, errNoBookmarks), apierrors.IsResourceExpired(err), apierrors.IsGone(err):
		health = Health{Phase: Loading}
	case apierrors.IsNotFound(err):
		if a := c.apis[g.Kind.GroupVersion()]; a != nil {
			a.rediscover()
		}
	case apierrors.IsForbidden(err):
		if w.refusedSince.IsZero() {
			w.refusedSince = time.Now()
		}
		if w.version == "" && !c.justBack() || time.Since(w.refusedSince) > startUp {
			health.Phase = Forbidden
		}
	}
	if health.Phase == Forbidden && w.covered != nil {
		// The namespaces may still be readable one by one.
		g.narrowOnly = true
		g.plan()
		return false
	}
	w.setHealth(health)
	return was == Ready
}

func (w *watcher) setHealth(health Health) {
	g := w.group
	was := w.health
	w.health = health
	if was.Phase == health.Phase && health.Phase != Ready {
		return
	}
	if w.cutOff && (health.Phase == Ready || health.Phase == Forbidden) {
		w.cutOff, g.cache.back = false, time.Now()
	}
	switch {
	case health.Err != nil:
		g.cache.opts.Logger.Warn("Watch failed; retrying", "resource", g.Plural, "namespace", w.namespace, "error", health.Err)
	case was.Err != nil && health.Phase == Ready:
		g.cache.opts.Logger.Info("Watch recovered", "resource", g.Plural, "namespace", w.namespace)
	}
	for _, v := range g.views {
		if v.serving == w {
			g.cache.noteReset(g.Kind, v.namespace)
		}
	}
	g.plan()
	g.progressed(w)
}

// covers is false for a watcher that has been stopped, which may still be reading.
func (w *watcher) covers(namespace string) bool {
	return (w.covered == nil || w.covered.Has(namespace)) && w.group.watchers.Has(w)
}

// drop makes a wide watcher forget a namespace for good.
func (w *watcher) drop(namespace string) {
	if w.covered != nil {
		w.covered.Delete(namespace)
		w.discard(namespace)
	}
}

func (w *watcher) serves(namespace string) bool {
	one, all := w.group.views[namespace], w.group.views[""]
	return one != nil && one.serving == w || all != nil && all.serving == w
}

func (w *watcher) setReady(version string) {
	w.group.cache.mu.Lock()
	defer w.group.cache.unlock()
	if w.group.watchers.Has(w) {
		w.version, w.reached, w.refusedSince = version, version, time.Time{}
		w.loaded = time.Now()
		w.setHealth(Health{Phase: Ready})
	}
}
