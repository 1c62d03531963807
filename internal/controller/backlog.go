package controller

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// eventBacklog bounds the Events that wait, over all namespaces.
const eventBacklog = 4096

// backlog has the Events that wait to be sent. Namespaces take turns, and the one with the most loses when
// it is full, so that a namespace's flapping costs only its own.
type backlog struct {
	mu       sync.Mutex
	changed  sync.Cond
	waiting  map[string][]*corev1.Event // by namespace, oldest first
	rotation []string
	length   int
	closed   bool
}

func newBacklog() *backlog {
	b := &backlog{waiting: map[string][]*corev1.Event{}}
	b.changed.L = &b.mu
	return b
}

// add reports whether an Event had to be dropped.
func (b *backlog) add(event *corev1.Event) (dropped bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	namespace := event.InvolvedObject.Namespace
	if b.length == eventBacklog {
		longest := namespace
		for other, events := range b.waiting {
			if len(events) > max(len(b.waiting[longest]), 1) {
				longest = other
			}
		}
		if longest == namespace {
			return true
		}
		b.waiting[longest], dropped = b.waiting[longest][1:], true
		b.length--
	}
	if len(b.waiting[namespace]) == 0 {
		b.rotation = append(b.rotation, namespace)
	}
	b.waiting[namespace] = append(b.waiting[namespace], event)
	b.length++
	b.changed.Signal()
	return dropped
}

// next waits for an Event. It returns nil once the backlog is closed and empty.
func (b *backlog) next() *corev1.Event {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.length == 0 {
		if b.closed {
			return nil
		}
		b.changed.Wait()
	}
	namespace := b.rotation[0]
	events := b.waiting[namespace]
	b.rotation = b.rotation[1:]
	b.length--
	if len(events) == 1 {
		delete(b.waiting, namespace)
	} else {
		b.waiting[namespace], b.rotation = events[1:], append(b.rotation, namespace)
	}
	return events[0]
}

func (b *backlog) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.changed.Signal()
}
