package notify

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/actions/notify/message"
	"gate.sh/controller/internal/testing/fixture"
)

func eventOf(namespace, name, id string) *event {
	return &event{Event: message.Event{ID: id, Gate: types.NamespacedName{Namespace: namespace, Name: name}}}
}

// drain delivers one event at a time, and fails to deliver the one with the ID stuck so many times.
func drain(o *outbox, failures int) (ids []string) {
	for o.size > 0 {
		l := o.take(1)[0]
		first := l.events[0]
		fails := first.ID == "stuck" && failures > 0
		if fails {
			failures--
		} else {
			ids = append(ids, first.ID)
			o.removeFrom(l, func(e *event) bool { return e == first })
		}
		o.release(l, !fails)
	}
	return ids
}

func TestNamespacesTakeTurns(t *testing.T) {
	var o outbox
	for i := range 3 {
		o.add(eventOf("busy", fmt.Sprint("g", i), fmt.Sprint("busy", i)), time.Time{})
	}
	o.add(eventOf("quiet", "g", "quiet"), time.Time{})
	fixture.Equal(t, "the order", drain(&o, 0), []string{"busy0", "quiet", "busy1", "busy2"})
}

func TestAnEventThatIsRefusedHoldsUpOnlyItsGate(t *testing.T) {
	var o outbox
	for _, e := range []*event{eventOf("a", "g", "stuck"), eventOf("a", "g", "behind"), eventOf("a", "h", "first"), eventOf("a", "h", "second")} {
		o.add(e, time.Time{})
	}
	fixture.Equal(t, "the order", drain(&o, 5), []string{"first", "second", "stuck", "behind"})
}

func TestANewEventGoesAheadOfThoseThatHaveFailed(t *testing.T) {
	var o outbox
	for i := range 3 {
		o.add(eventOf("a", fmt.Sprint(i), "old"), time.Time{})
		o.release(o.take(1)[0], false)
	}
	o.add(eventOf("a", "g", "new"), time.Time{})
	fixture.Equal(t, "the order", drain(&o, 0), []string{"new", "old", "old", "old"})
}

func TestTheOutboxIsBounded(t *testing.T) {
	fill := func(n int, key func(int) (namespace, name string)) (o outbox, lost int) {
		for i := range n {
			namespace, name := key(i)
			lost += o.add(eventOf(namespace, name, fmt.Sprint(i)), time.Time{})
		}
		return o, lost
	}
	o, lost := fill(maxPerGate+2, func(int) (string, string) { return "a", "g" })
	fixture.Equal(t, "lost of a gate", lost, 2)
	fixture.Equal(t, "its oldest that is kept", drain(&o, 0)[0], "2")

	o, lost = fill(maxPerNamespace+2, func(i int) (string, string) { return "a", fmt.Sprint(i) })
	fixture.Equal(t, "lost of a namespace", lost, 2)
	fixture.Equal(t, "lost of another", o.add(eventOf("b", "g", ""), time.Time{}), 0)

	_, lost = fill(maxWaiting+2, func(i int) (string, string) { return fmt.Sprint(i % 100), fmt.Sprint(i) })
	fixture.Equal(t, "lost of all", lost, 2)
}
