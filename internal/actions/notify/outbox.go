package notify

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/pkg/queue"
)

// How many events may wait for one notifier. Past the first bound the gate's oldest is lost, and past the others the new one.
const (
	maxPerGate      = 100
	maxPerNamespace = 20_000
	maxWaiting      = 100_000
)

// outbox has the events that a notifier has yet to deliver. Each gate's keep their order, and namespaces take turns.
// The zero value is empty.
type outbox struct {
	lanes map[types.NamespacedName]*lane
	// The lanes that are not taken are ready, or wait behind those because their last request has failed.
	ready, failed queue.Fair[*lane]
	size          int
	perNamespace  map[string]int
	lastAdded     time.Time
}

// lane has one gate's events. An event stays in it until it is delivered.
type lane struct {
	gate   types.NamespacedName
	events []*event
}

func (o *outbox) add(e *event, now time.Time) (lost int) {
	if o.size >= maxWaiting || o.perNamespace[e.Gate.Namespace] >= maxPerNamespace {
		return 1
	}
	if o.lanes == nil {
		o.lanes, o.perNamespace = map[types.NamespacedName]*lane{}, map[string]int{}
	}
	l := o.lanes[e.Gate]
	if l == nil {
		l = &lane{gate: e.Gate}
		o.lanes[e.Gate] = l
		o.ready.Push(e.Gate.Namespace, l)
	}
	l.events, o.lastAdded = append(l.events, e), now
	o.count(l, +1)
	if oldest := l.events[0]; len(l.events) > maxPerGate {
		return o.removeFrom(l, func(e *event) bool { return e == oldest })
	}
	return 0
}

func (o *outbox) count(l *lane, n int) {
	o.size += n
	o.perNamespace[l.gate.Namespace] += n
	if o.perNamespace[l.gate.Namespace] == 0 {
		delete(o.perNamespace, l.gate.Namespace)
	}
}

func (o *outbox) removeFrom(l *lane, isDone func(*event) bool) (removed int) {
	if o.lanes[l.gate] != l {
		return 0 // the outbox has been emptied
	}
	before := len(l.events)
	l.events = slices.DeleteFunc(l.events, isDone)
	o.count(l, len(l.events)-before)
	return before - len(l.events)
}

func (o *outbox) removeIf(isDone func(*event) bool) (removed int) {
	for _, l := range o.lanes {
		removed += o.removeFrom(l, isDone)
	}
	return removed
}

func (o *outbox) all(yield func(*event) bool) {
	for _, l := range o.lanes {
		for _, e := range l.events {
			if !yield(e) {
				return
			}
		}
	}
}

// take returns up to so many lanes that have events. Release each.
func (o *outbox) take(limit int) (lanes []*lane) {
	for len(lanes) < limit {
		_, l, ok := o.ready.Pop(nil)
		if !ok {
			_, l, ok = o.failed.Pop(nil)
		}
		if !ok {
			break
		} else if len(l.events) == 0 {
			o.release(l, true)
		} else {
			lanes = append(lanes, l)
		}
	}
	return lanes
}

// release puts a lane behind the others, so that an event which a receiver never takes holds up only its own gate.
func (o *outbox) release(l *lane, worked bool) {
	switch {
	case o.lanes[l.gate] != l:
	case len(l.events) > 0 && worked:
		o.ready.Push(l.gate.Namespace, l)
	case len(l.events) > 0:
		o.failed.Push(l.gate.Namespace, l)
	case len(o.lanes) == 1:
		o.lanes, o.perNamespace = nil, nil // a map never shrinks
	default:
		delete(o.lanes, l.gate)
	}
}
