package controller

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/testing/fixture"
)

type recordedQueue struct{ added []string }

func (q *recordedQueue) Add(key types.NamespacedName) {
	q.added = append(q.added, key.Namespace+key.Name)
}

// keys reads a1 as the gate 1 of the namespace a.
func keys(text string) (all []types.NamespacedName) {
	for key := range strings.FieldsSeq(text) {
		all = append(all, types.NamespacedName{Namespace: key[:1], Name: key[1:]})
	}
	return all
}

func TestASlowNamespaceKeepsOneSlot(t *testing.T) {
	bulk, q := newBulkLimiter(2), &recordedQueue{}
	bulk.addQueue(q)
	for _, key := range keys("a1 a2 a3 a3 a4 b1 b2 c1") {
		bulk.add(q, key)
	}
	fixture.Equal(t, "at first", q.added, strings.Fields("a1 a2"))
	for _, key := range keys("z9 a2 b1 c1 b2 a1") {
		bulk.done(q, key)
	}
	fixture.Equal(t, "in the end", q.added, strings.Fields("a1 a2 b1 c1 b2 a3 a4"))
}

func TestAShardThatStopsFreesItsSlots(t *testing.T) {
	bulk, stopped, other := newBulkLimiter(1), &recordedQueue{}, &recordedQueue{}
	bulk.addQueue(stopped)
	bulk.addQueue(other)
	for _, key := range keys("a1 a2") {
		bulk.add(stopped, key)
	}
	bulk.add(other, keys("a3")[0])
	bulk.removeQueue(stopped)
	bulk.done(other, keys("a3")[0])
	bulk.add(stopped, keys("a4")[0]) // a wake-up that was under way
	bulk.add(other, keys("a5")[0])
	fixture.Equal(t, "queues", [][]string{stopped.added, other.added}, [][]string{{"a1"}, {"a3", "a5"}})
}

func TestAGateThatIsWokenAgainKeepsOneSlot(t *testing.T) {
	bulk, q := newBulkLimiter(2), &recordedQueue{}
	bulk.addQueue(q)
	for _, key := range keys("a1 a1 a1") {
		bulk.add(q, key)
	}
	bulk.done(q, keys("a1")[0])
	for _, key := range keys("b1 b2 b3") {
		bulk.add(q, key)
	}
	fixture.Equal(t, "added", q.added, strings.Fields("a1 a1 a1 b1 b2"))
}
