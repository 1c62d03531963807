package informers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"gate.sh/controller/pkg/object"
)

const (
	// resumeTimeout bounds how long a watch may seem healthy while it is not connected.
	resumeTimeout = 5 * time.Second
	// streamingPause is how long a streaming list may go without another object.
	streamingPause = 10 * time.Second

	// The API server sends an idle watch a bookmark each minute, and 2s before its end. So under maxSilence
	// no watch needs to end early, and less than minSilence cannot be asked for.
	minSilence = 6 * time.Second
	maxSilence = 75 * time.Second
	// probeAfter is ahead of the first bookmark, in a watch that is not cut short.
	probeAfter = 45 * time.Second

	never time.Duration = math.MaxInt64
)

var (
	errSilent      = errors.New("the watch has gone silent")
	errNoBookmarks = errors.New("the watch gets no bookmarks")
	errUnfinished  = errors.New("a streaming list did not come to its end")
	errCutShort    = errors.New("the watch ended as soon as it began")
)

// attempt is the ListerWatcher of one Reflector: a list, and then watches for as long as each ends in good order.
// Any fault ends the attempt, after which every request fails. So the Reflector can neither resume after a fault,
// nor answer a 429 with a full list.
type attempt struct {
	*watcher
	ctx context.Context
	end context.CancelCauseFunc
	// silence ends the attempt unless it is reset in time.
	silence *time.Timer
	// streaming means that the list comes through a watch, complete that it has ended, and ready that a watch has followed it.
	streaming, complete, ready bool
	// getsBookmarks means that the watch under way has had one, so that a silence is a fault. Some never get any.
	getsBookmarks        bool
	stopWatch, stopProbe func()
}

// follow makes one attempt, and returns why that has ended.
func (w *watcher) follow(ctx context.Context) error {
	ctx, end := context.WithCancelCause(ctx)
	w.group.cache.mu.Lock()
	w.began, w.abort = time.Now(), end
	w.group.cache.mu.Unlock()
	a := &attempt{watcher: w, ctx: ctx, end: end, stopWatch: func() {}, stopProbe: func() {}}
	a.silence = time.AfterFunc(never, func() { end(errSilent) })
	defer a.silence.Stop()
	source := cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{ListWithContextFunc: a.list, WatchFuncWithContext: a.watch}, a)
	reflector := cache.NewReflectorWithOptions(source, nil, store{a}, cache.ReflectorOptions{Name: w.group.Plural})
	// The Reflector stops when its requests fail. If it were cancelled, it would leave a list running.
	// Its log would only repeat the watcher's.
	end(cmp.Or(reflector.ListAndWatchWithContext(klog.NewContext(context.Background(), klog.Logger{})), errCutShort))

	err := context.Cause(ctx)
	if errors.Is(err, errSilent) && !a.complete {
		err = errUnfinished
	} else if errors.Is(err, errSilent) && !a.getsBookmarks {
		err = errNoBookmarks
	}
	if !a.complete {
		w.paging = !w.paging && cannotStream(err)
	}
	return err
}

// IsWatchListSemanticsUnSupported tells the Reflector to list in pages.
func (a *attempt) IsWatchListSemanticsUnSupported() bool { return a.paging }

func cannotStream(err error) bool {
	_, toldToWait := apierrors.SuggestsClientDelay(err)
	// A server whose storage cannot stream a list reports an internal error.
	return isRejected(err) || errors.Is(err, errUnfinished) || apierrors.IsInternalError(err) && !toldToWait
}

func isRejected(err error) bool { return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) }

// list ignores the Reflector's options, which allow a list from the past.
func (a *attempt) list(context.Context, metav1.ListOptions) (runtime.Object, error) {
	a.streaming = false
	a.silence.Stop()
	var list metainternalversion.List
	version, err := a.group.cache.client.list(a.ctx, a.query(), "", func(o *object.Object) {
		list.Items = append(list.Items, a.listed(o))
	})
	if err != nil {
		a.end(err)
	}
	list.ResourceVersion = version
	return &list, err
}

func (a *attempt) watch(_ context.Context, opts metav1.ListOptions) (watch.Interface, error) {
	streaming, timeout := opts.SendInitialEvents != nil, resumeTimeout
	switch {
	case a.ctx.Err() != nil:
		return nil, a.ctx.Err()
	case streaming && a.streaming:
		return nil, errUnfinished // the Reflector then lists in pages
	case streaming:
		timeout = listTimeout
	case a.watchTime() != never:
		opts.TimeoutSeconds = new(int64(a.watchTime().Seconds()))
	}
	a.stopWatch()
	a.stopProbe()
	ctx, stop := context.WithCancel(a.ctx)
	a.stopWatch, a.getsBookmarks = stop, false
	timer := time.AfterFunc(timeout, func() { a.end(fmt.Errorf("no response to a watch within %s", timeout)) })
	events, err := a.group.cache.client.watch(ctx, a.query(), opts, func(err error) {
		if ctx.Err() == nil {
			a.end(err)
		}
	})
	timer.Stop()
	switch {
	case streaming && isRejected(err):
		return nil, err // the Reflector then lists in pages
	case err != nil:
		a.end(err)
		return nil, ctx.Err()
	case streaming:
		a.streaming = true
		a.silence.Reset(streamingPause)
	default:
		a.watching(opts.ResourceVersion)
	}
	return events, nil
}

// watchTime is short enough for a bookmark to be missed, and the next to come, before a watch counts as silent.
func (a *attempt) watchTime() time.Duration {
	if silence := a.group.cache.opts.Silence; silence < maxSilence {
		return max(silence/3, minSilence/2)
	}
	return never
}

func (a *attempt) listEnded(version string) {
	a.complete = true
	a.silence.Stop()
	if !a.streaming {
		return
	}
	a.watching(version)
	if a.watchTime() != never {
		// This watch was asked to last long enough for any list. The Reflector takes an end within 1s for a fault.
		time.AfterFunc(a.watchTime()/2, a.stopWatch)
	}
}

// watching notes that a watch goes on from a version. Only with both a list and a watch is the watcher healthy.
func (a *attempt) watching(version string) {
	if !a.ready {
		a.ready = true
		a.setReady(version)
		a.alive()
	}
	a.probeLater(version)
}

func (a *attempt) alive() { a.silence.Reset(a.group.cache.opts.Silence) }

func (a *attempt) delivered() {
	a.stopProbe()
	a.alive()
}

// probeLater sees to it that a watch of an unchanging kind gets bookmarks. The API server sends none until
// its cache has moved past the version that the watch began at, which a consistent read brings about.
func (a *attempt) probeLater(began string) {
	c := a.group.cache
	if c.opts.Silence == never {
		return
	}
	ctx, stop := context.WithCancel(a.ctx)
	a.stopProbe = stop
	go func() {
		if !sleep(ctx, min(probeAfter, a.watchTime()/5), nil) {
			return
		}
		nothing := Query{a.group.Resource, a.namespace, true}
		version, err := c.client.list(ctx, nothing, "metadata.name=gate-probe", func(*object.Object) {})
		if err == nil && version == began {
			a.alive() // nothing at all has happened since
		}
	}()
}
