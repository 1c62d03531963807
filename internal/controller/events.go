package controller

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record/util"

	"gate.sh/controller/internal/gate"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const (
	eventRetry    = time.Second
	eventLifetime = time.Minute
	// An Event waits for the workers to be idle: it looks each eventLull, for eventPatience at most.
	eventLull     = 10 * time.Millisecond
	eventPatience = 100 * time.Millisecond
)

// recorder sends Events one at a time, and drops those past its backlog. client-go's recorder is as fast, but
// it drops Events without telling, so they could not be counted, and it needs the right to patch them.
type recorder struct {
	*Controller
	client  corev1client.EventsGetter
	backlog *backlog
	cancel  context.CancelFunc
	done    chan struct{}
}

func startRecorder(c *Controller, client corev1client.EventsGetter) *recorder {
	ctx, cancel := context.WithCancel(context.Background())
	r := &recorder{Controller: c, client: client, backlog: newBacklog(), cancel: cancel, done: make(chan struct{})}
	go r.run(ctx)
	return r
}

// stop gives the backlog a moment to be sent. Nothing may be recorded afterwards.
func (r *recorder) stop() {
	r.backlog.close()
	defer r.cancel()
	defer time.AfterFunc(drainTimeout, r.cancel).Stop()
	<-r.done
}

// transition is the Event for a gate that has opened or closed.
func transition(g *gate.Gate, s *v1alpha1.GateStatus) *corev1.Event {
	key, opened := g.Key(), s.Conditions[0]
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: util.GenerateEventName(key.Name, time.Now().UnixNano())},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindFor(key.Namespace).Kind,
			Namespace: key.Namespace, Name: key.Name, UID: g.UID(),
		},
		Type: corev1.EventTypeNormal, Reason: string(s.State), Message: value.Clip(opened.Reason+": "+opened.Message, 1000),
	}
}

// Record sends an Event, unless one of its name exists. It fills in the source and the time, and does not block.
func (c *Controller) Record(event *corev1.Event) {
	now := metav1.Now()
	event.Source.Component, event.FirstTimestamp, event.LastTimestamp, event.Count = component, now, now, 1
	if c.events.backlog.add(event) {
		c.Metrics.EventDropped()
	}
}

func (r *recorder) run(ctx context.Context) {
	defer close(r.done)
	for event := r.backlog.next(); event != nil; event = r.backlog.next() {
		r.yield(event)
		err := r.send(ctx, event)
		for ; passing(err) && ctx.Err() == nil && time.Since(event.FirstTimestamp.Time) < eventLifetime; err = r.send(ctx, event) {
			select {
			case <-ctx.Done():
			case <-time.After(eventRetry):
			}
		}
		if err != nil && !apierrors.IsAlreadyExists(err) {
			r.Metrics.EventDropped()
			r.Logger.Debug("Sending an Event failed", "namespace", event.InvolvedObject.Namespace, "name", event.InvolvedObject.Name, "error", err)
		}
	}
}

// yield lets the writes go first that a transition leads to, as along a chain of gates.
func (r *recorder) yield(event *corev1.Event) {
	age := func() time.Duration { return time.Since(event.FirstTimestamp.Time) }
	for age() < eventLull || age() < eventPatience && len(r.workers) > 0 {
		time.Sleep(eventLull)
	}
}

// passing reports whether a request failed for a reason that is not about the request itself.
func passing(err error) bool {
	var refusal *apierrors.StatusError
	return err != nil && (!errors.As(err, &refusal) || refusal.ErrStatus.Code >= http.StatusTooManyRequests)
}

func (r *recorder) send(ctx context.Context, event *corev1.Event) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	_, err := r.client.Events(cmp.Or(event.InvolvedObject.Namespace, metav1.NamespaceDefault)).Create(ctx, event, metav1.CreateOptions{})
	return err
}
