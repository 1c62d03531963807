package informers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"gate.sh/controller/pkg/object"
)

const (
	// resumeTimeout bounds how long a watch may seem healthy while it is not connected.
	resumeTimeout = 5 * time.Second
	// streamingPause is how long a streaming list may go without another object.
	streamingPause = 10 * time.Second
	// watchTime is the least that a watch is asked to last, unless it has to show life sooner.
	watchTime = 5 * time.Minute

	// The API server sends an idle watch a bookmark each minute, and 2s before its end. So under maxSilence
	// no watch needs to end early, and less than minSilence cannot be asked for.
	minSilence = 6 * time.Second
	maxSilence = 75 * time.Second
	// probeAfter is ahead of the first bookmark, in a watch that is not cut short.
	probeAfter = 45 * time.Second
)

var (
	errSilent     = errors.New("the watch has gone silent")
	errUnfinished = errors.New("a streaming list did not come to its end")
	errCutShort   = errors.New("the watch ended as soon as it began")
)

// reader is one attempt of a watcher: a list, and then watches for as long as they end in good order.
// client-go's Reflector would not do: it waits for ever on a silent stream, and answers a 429 with a full list.
type reader struct {
	*watcher
	ctx context.Context
	end context.CancelCauseFunc
	// position is the version to resume from.
	position string
}

// follow returns why the attempt has ended.
func (r *reader) follow() (err error) {
	defer func() { err = cmp.Or(context.Cause(r.ctx), err) }()
	events, err := r.load()
	if err != nil {
		return err
	}
	r.finishLoad(r.position)
	r.getsBookmarks = false

	alive := func() {}
	if silence := r.group.cache.opts.Silence; silence > 0 {
		timer := time.AfterFunc(silence, func() { r.end(errSilent) })
		defer timer.Stop()
		alive = func() { timer.Reset(silence) }
	}
	for {
		if events.timeout <= r.timeout()*2 { // a streaming list may have asked for longer
			err = r.relay(events, alive)
		}
		events.close()
		if err != nil {
			return err
		}
		events, err = r.resume()
		if err != nil {
			return err
		}
	}
}

// load lists, and returns the watch that goes on from there. Only with both is the watcher healthy.
func (r *reader) load() (*stream, error) {
	if !r.paging {
		events, err := r.streamList()
		_, toldToWait := apierrors.SuggestsClientDelay(err)
		unsupported := apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
		// A server whose storage cannot stream a list reports an internal error.
		r.paging = unsupported || !toldToWait && (apierrors.IsInternalError(err) || errors.Is(cmp.Or(context.Cause(r.ctx), err), errUnfinished))
		if !unsupported {
			return events, err
		}
	}
	var err error
	r.position, err = r.group.cache.list(r.ctx, r.query(), "", r.listed)
	if err != nil {
		r.paging = false
		return nil, err
	}
	return r.resume()
}

func (r *reader) streamList() (*stream, error) {
	events, err := r.watch(metav1.ListOptions{SendInitialEvents: new(true), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan}, watchTime, listTimeout)
	if err != nil {
		return nil, err
	}
	pause := time.AfterFunc(streamingPause, func() { r.end(errUnfinished) })
	defer pause.Stop()
	for {
		o, err := events.next()
		if errors.Is(err, io.EOF) {
			err = errUnfinished
		}
		if err != nil {
			events.close()
			return nil, err
		}
		switch events.event.Type {
		case watch.Bookmark:
			if gjson.GetBytes(events.event.Object, "metadata.annotations").Map()[metav1.InitialEventsAnnotationKey].Str == "true" {
				r.position = o.ResourceVersion()
				return events, nil
			}
		case watch.Added:
			pause.Reset(streamingPause)
			r.listed(o)
		default:
			r.changed(o, events.event.Type == watch.Deleted)
		}
	}
}

// timeout is short enough for a bookmark to be missed, and the next to come, before a watch counts as silent.
func (r *reader) timeout() time.Duration {
	if silence := r.group.cache.opts.Silence; silence > 0 && silence < maxSilence {
		return max(silence/3, minSilence/2)
	}
	return watchTime
}

func (r *reader) resume() (*stream, error) {
	r.getsBookmarks = false
	return r.watch(metav1.ListOptions{ResourceVersion: r.position}, r.timeout(), resumeTimeout)
}

// relay returns nil for a watch that ends in good order.
func (r *reader) relay(events *stream, alive func()) error {
	stopProbe := r.probeLater(alive)
	defer stopProbe()
	for began, empty := time.Now(), true; ; empty = false {
		o, err := events.next()
		stopProbe()
		switch {
		case errors.Is(err, io.EOF) && empty && time.Since(began) < time.Second:
			return errCutShort
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		alive()
		r.position = o.ResourceVersion()
		if events.event.Type == watch.Bookmark {
			r.getsBookmarks = true
			r.bookmarked(r.position)
		} else {
			r.changed(o, events.event.Type == watch.Deleted)
		}
	}
}

// probeLater sees to it that a watch of an unchanging kind gets bookmarks. The API server sends none until
// its cache has moved past the version that the watch began at, which a consistent read brings about.
func (r *reader) probeLater(alive func()) (stop func()) {
	c, position := r.group.cache, r.position
	if c.opts.Silence == 0 {
		return func() {}
	}
	ctx, cancel := context.WithCancel(r.ctx)
	timer := time.AfterFunc(min(probeAfter, r.timeout()/5), func() {
		nothing := Query{r.group.Resource, r.namespace, true}
		version, err := c.list(ctx, nothing, "metadata.name=gate-probe", func(*object.Object) {})
		if err == nil && version == position {
			alive() // nothing at all has happened since
		}
	})
	return func() {
		timer.Stop()
		cancel()
	}
}

func (r *reader) watch(opts metav1.ListOptions, timeout, patience time.Duration) (*stream, error) {
	if timeout == watchTime {
		timeout = wait.Jitter(timeout, 1)
	}
	opts.Watch, opts.AllowWatchBookmarks, opts.TimeoutSeconds = true, true, new(int64(timeout.Seconds()))
	ctx, cancel := context.WithCancel(r.ctx)
	timer := time.AfterFunc(patience, cancel)
	body, err := r.group.cache.request(r.query(), opts).Stream(ctx)
	if !timer.Stop() && err != nil {
		err = fmt.Errorf("no response to a watch within %s", patience)
	}
	if err != nil {
		cancel()
		return nil, err
	}
	return &stream{query: r.query(), timeout: timeout, body: body, decoder: json.NewDecoder(body), cancel: cancel}, nil
}

// stream decodes the events of one watch request straight into the compact form.
type stream struct {
	query   Query
	timeout time.Duration
	body    io.Closer
	decoder *json.Decoder
	cancel  context.CancelFunc
	event   struct {
		Type   watch.EventType `json:"type"`
		Object json.RawMessage `json:"object"` // its buffer is reused
	}
}

func (s *stream) close() {
	s.cancel()
	_ = s.body.Close()
}

// next reads an event, and returns its object.
func (s *stream) next() (*object.Object, error) {
	if err := s.decoder.Decode(&s.event); err != nil {
		return nil, err
	}
	if s.event.Type != watch.Error {
		return s.query.parse(s.event.Object)
	}
	failure := &apierrors.StatusError{}
	if err := json.Unmarshal(s.event.Object, &failure.ErrStatus); err != nil {
		return nil, err
	}
	return nil, failure
}
