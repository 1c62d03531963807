// Package shard decides which gates this replica may act on.
//
// A hash puts every gate in a shard, which belongs to whoever wins the election for its Lease.
// Replicas announce themselves with Leases too, so all of them can work out one division of the
// shards, and none stands for another's.
package shard

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// By says what a gate is hashed by.
type By string

// The ways to hash.
const (
	ByName      By = "name"
	ByNamespace By = "namespace"
)

// Layout divides gates into shards.
type Layout struct {
	Shards int
	By     By
}

// Of returns a gate's shard. It must never change: during a rollout, two releases share the Leases.
func (l Layout) Of(key types.NamespacedName) int {
	if l.Shards == 1 {
		return 0
	}
	if l.By == ByNamespace && key.Namespace != "" {
		key.Name = ""
	}
	sum := sha256.Sum256([]byte(key.String()))
	return int(binary.BigEndian.Uint64(sum[:]) % uint64(l.Shards))
}

func (l Layout) String() string { return fmt.Sprintf("%d-by-%s", l.Shards, l.By) }

// Term is one unbroken tenure of a shard.
type Term struct {
	layout Layout
	index  int
	// until is when the term lapses unless it is renewed. It is nil if it never does.
	until atomic.Pointer[time.Time]
}

// Alone is the term of a controller that runs without Leases: one shard, for ever.
func Alone() *Term { return &Term{layout: Layout{Shards: 1, By: ByName}} }

// Name labels the shard's queue.
func (t *Term) Name() string { return "shard-" + strconv.Itoa(t.index) }

// ID names the shard and its layout. Notifiers store it.
func (t *Term) ID() string { return fmt.Sprint(t.layout, "-", t.index) }

// Contains reports whether a gate is in the shard with an ID, of any layout.
func Contains(id string, key types.NamespacedName) bool {
	parts := strings.Split(id, "-")
	if len(parts) != 4 {
		return false
	}
	shards, _ := strconv.Atoi(parts[0])
	return shards > 0 && strconv.Itoa(Layout{shards, By(parts[2])}.Of(key)) == parts[3]
}

// Has reports whether a gate is in the shard.
func (t *Term) Has(key types.NamespacedName) bool { return t.layout.Of(key) == t.index }

// Left is how much longer the replica may act, if no renewal succeeds. It reads the clock each time,
// since a process that wakes from a pause runs before its timers do.
func (t *Term) Left() time.Duration {
	until := t.until.Load()
	if until == nil {
		return time.Duration(1<<63 - 1)
	}
	// The monotonic clock stands still while a machine is suspended, and the wall clock can be set back.
	return min(time.Until(*until), time.Until(until.Round(0)))
}

// extend moves the end of a term, unless it has lapsed: a gap cannot be undone.
func (t *Term) extend(until time.Time) {
	if t.Left() > 0 {
		t.until.Store(&until)
	}
}
