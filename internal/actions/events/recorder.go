package events

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/pkg/queue"
)

const (
	// maxWaiting is for all namespaces. Past it the one with the most loses an Event, so its flapping costs no other.
	maxWaiting           = 4096
	retryEvery, retryFor = time.Second, time.Minute
	requestTimeout       = 10 * time.Second
	// drainTimeout is how long the Events that wait get at a shutdown.
	drainTimeout = time.Second
)

// Recorder is an actions.Action that sends Events one at a time. client-go's recorder cannot keep what the manual
// promises: it needs the right to patch Events, drops them without a count, and lets one namespace crowd out the others.
type Recorder struct {
	opts actions.Options

	mu      sync.Mutex
	waiting queue.Fair[*corev1.Event]
	added   queue.Signal
}

// New returns a recorder that sends nothing until it is run.
func New(opts actions.Options) *Recorder { return &Recorder{opts: opts, added: queue.NewSignal()} }

// Record sends an Event, unless one of its name exists. It fills in the source and the time, and does not block.
func (r *Recorder) Record(event *corev1.Event) {
	now := metav1.Now()
	event.Source.Component, event.FirstTimestamp, event.LastTimestamp, event.Count = "gate-controller", now, now, 1
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting.Push(event.InvolvedObject.Namespace, event)
	if r.waiting.Len() > maxWaiting {
		r.waiting.DropFromLongest()
		r.opts.Metrics.EventDropped()
	}
	r.added.Notify()
}

// Run sends Events until ctx ends, and then gives the last a moment.
func (r *Recorder) Run(ctx context.Context, c actions.Controller) {
	sending, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	context.AfterFunc(ctx, func() { time.AfterFunc(drainTimeout, abort) })
	for {
		stopped := ctx.Err() != nil // read first, so that no Event from before the stop is missed
		for event := r.next(); event != nil; event = r.next() {
			actions.AwaitIdle(c, event.FirstTimestamp.Time)
			if err := r.send(sending, event); err != nil && !apierrors.IsAlreadyExists(err) {
				r.opts.Metrics.EventDropped()
				r.opts.Logger.Debug("Sending an Event failed", "namespace", event.InvolvedObject.Namespace, "name", event.InvolvedObject.Name, "error", err)
			}
		}
		if stopped {
			return
		}
		select {
		case <-r.added:
		case <-ctx.Done():
		}
	}
}

func (r *Recorder) next() *corev1.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, event, _ := r.waiting.Pop(nil)
	return event
}

func (r *Recorder) send(ctx context.Context, event *corev1.Event) error {
	client := r.opts.Client.CoreV1().Events(cmp.Or(event.InvolvedObject.Namespace, metav1.NamespaceDefault))
	for {
		request, cancel := context.WithTimeout(ctx, requestTimeout)
		_, err := client.Create(request, event, metav1.CreateOptions{})
		cancel()
		if !isTemporary(err) || age(event) >= retryFor {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(retryEvery):
		}
	}
}

func age(event *corev1.Event) time.Duration { return time.Since(event.FirstTimestamp.Time) }

// isTemporary reports whether a request failed for a reason that is not about the request itself.
func isTemporary(err error) bool {
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	return err != nil && (!answered || refusal.ErrStatus.Code >= http.StatusTooManyRequests)
}
