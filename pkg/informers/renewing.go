package informers

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

const (
	// An informer cannot tell a quiet watch from a dead one. So each is asked to end after renewTime, and one that
	// has not by renewLimit is cut off. The API server ends one up to renewEarly before its time.
	renewTime  = 40 * time.Second
	renewLimit = renewTime + 5*time.Second
	renewEarly = 3 * time.Second
)

// Client is a typed client of one resource.
type Client[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// Renewing has one of client-go's informers list afresh after any watch that has not ended at its time, as a View
// does. Left alone, that would resume from a version which a restored etcd has yet to reach, and see nothing.
// believed, if set, is told until when the watch can be believed, or zero.
func Renewing[List runtime.Object](client Client[List], fieldSelector string, believed func(until time.Time)) cache.ListerWatcher {
	r := &renewing[List]{client: client, fieldSelector: fieldSelector, believed: believed, cancel: func() {}}
	if believed == nil {
		r.believed = func(time.Time) {}
	}
	return &cache.ListWatch{ListWithContextFunc: r.list, WatchFuncWithContext: r.watch}
}

// renewing is called by one informer, and so never twice at once.
type renewing[List runtime.Object] struct {
	client        Client[List]
	fieldSelector string
	believed      func(time.Time)
	// began is when the last watch did, or zero if there has been a list since.
	began  time.Time
	cancel context.CancelFunc
}

func (r *renewing[List]) list(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
	r.began, o.FieldSelector, o.ResourceVersion, o.ResourceVersionMatch = time.Time{}, r.fieldSelector, "", ""
	return r.client.List(ctx, o)
}

func (r *renewing[List]) watch(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
	r.cancel()
	now := time.Now()
	lasted := now.Sub(r.began)
	if o.SendInitialEvents != nil {
		o.ResourceVersion = ""
	} else if !r.began.IsZero() && (lasted < renewTime-renewEarly || lasted >= renewLimit) {
		r.believed(time.Time{})
		return nil, apierrors.NewResourceExpired("the last watch did not end at its time")
	}
	ctx, r.cancel = context.WithDeadline(ctx, now.Add(renewLimit))
	r.began, o.FieldSelector, o.TimeoutSeconds = now, r.fieldSelector, new(int64(renewTime.Seconds()))
	events, err := r.client.Watch(ctx, o)
	switch {
	case err != nil:
		r.believed(time.Time{})
	case o.SendInitialEvents != nil: // the informer has its old objects until the list has ended
		r.believed(time.Time{})
		events = onBookmark(events, func() { r.believed(now.Add(renewLimit)) })
	default:
		r.believed(now.Add(renewLimit))
	}
	return events, err
}

// onBookmark is not watch.Filter, whose goroutine never ends if nobody takes its last event.
func onBookmark(events watch.Interface, taken func()) watch.Interface {
	relayed := make(chan watch.Event)
	proxy := watch.NewProxyWatcher(relayed)
	go func() {
		<-proxy.StopChan()
		events.Stop()
	}()
	go func() {
		defer close(relayed)
		for event := range events.ResultChan() {
			select {
			case <-proxy.StopChan():
			case relayed <- event:
				if event.Type == watch.Bookmark {
					taken()
				}
			}
		}
	}()
	return proxy
}
