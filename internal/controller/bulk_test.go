package controller

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/testing/fixture"
)

// shards records the gates that it is given, but for those of a shard that has stopped.
type shards struct {
	added   []string
	stopped []types.NamespacedName
}

func (s *shards) enqueue(key types.NamespacedName) bool {
	if slices.Contains(s.stopped, key) {
		return false
	}
	s.added = append(s.added, key.Namespace+key.Name)
	return true
}

// keys reads a1 as the gate 1 of the namespace a.
func keys(text string) (all []types.NamespacedName) {
	for key := range strings.FieldsSeq(text) {
		all = append(all, types.NamespacedName{Namespace: key[:1], Name: key[1:]})
	}
	return all
}

func addEach(bulk *bulkLimiter, text string) {
	for _, key := range keys(text) {
		bulk.add(key)
	}
}

func finishEach(bulk *bulkLimiter, text string) {
	for _, key := range keys(text) {
		bulk.free(func(admitted types.NamespacedName) bool { return admitted == key })
	}
}

func TestASlowNamespaceKeepsOneSlot(t *testing.T) {
	var s shards
	bulk := newBulkLimiter(2, s.enqueue)
	addEach(bulk, "a1 a2 a3 a3 a4 b1 b2 c1")
	fixture.Equal(t, "at first", s.added, strings.Fields("a1 a2"))
	finishEach(bulk, "z9 a2 b1 c1 b2 a1")
	fixture.Equal(t, "in the end", s.added, strings.Fields("a1 a2 b1 c1 b2 a3 a4"))
}

func TestAShardThatStopsFreesItsSlots(t *testing.T) {
	var s shards
	bulk := newBulkLimiter(1, s.enqueue)
	addEach(bulk, "a1 a2 a3")
	s.stopped = keys("a1 a2 a4")
	bulk.free(func(key types.NamespacedName) bool { return slices.Contains(s.stopped, key) })
	finishEach(bulk, "a3")
	addEach(bulk, "a4 a5") // the first is a wake-up that was under way
	fixture.Equal(t, "added", s.added, strings.Fields("a1 a3 a5"))
}

func TestAGateThatIsWokenAgainKeepsOneSlot(t *testing.T) {
	var s shards
	bulk := newBulkLimiter(2, s.enqueue)
	addEach(bulk, "a1 a1 a1")
	finishEach(bulk, "a1")
	addEach(bulk, "b1 b2 b3")
	fixture.Equal(t, "added", s.added, strings.Fields("a1 a1 a1 b1 b2"))
}
