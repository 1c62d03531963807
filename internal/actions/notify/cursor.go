package notify

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/times"
)

// cursorLag keeps a cursor behind any entry whose write is still under way.
const cursorLag = 20 * time.Second

// term is one notifier's progress in one shard, for as long as this replica owns that.
type term struct {
	// inherited are the cursors that were stored when the term began. cursor replaces them once it is set.
	inherited map[string]v1alpha1.Time
	cursor    time.Time
	// offered has the last entry that was looked at, for each gate that has one from the cursor on.
	offered map[types.NamespacedName]position
	// latest is the time of the latest of those entries. The cursor must get past it, or a later owner would send it again.
	latest time.Time
	// scans are when the histories of all gates are still to be read. Until then, the cursor stands still.
	scans []time.Time
}

type position struct {
	uid    types.UID
	number int64
	time   time.Time
}

// requestScans asks for two, since the cache may not yet show what was written last.
func (t *term) requestScans(now time.Time) { t.scans = []time.Time{now, now.Add(evidence.HandoverLag)} }

// followShards drops all that belongs to the shards that have gone, and reports whether there are new ones.
func (n *notifier) followShards(shards []*actions.Shard) (hasNew bool) {
	before := len(n.terms)
	maps.DeleteFunc(n.terms, func(shard *actions.Shard, _ *term) bool { return hasEnded(shard) })
	if len(n.terms) < before {
		n.outbox.removeIf(func(e *event) bool { return n.terms[e.shard] == nil })
	}
	for _, shard := range shards {
		if n.settings == nil || n.terms[shard] != nil || hasEnded(shard) {
			continue
		}
		if n.terms == nil {
			n.terms = map[*actions.Shard]*term{}
		}
		n.terms[shard], hasNew = &term{inherited: n.stored.Cursors, offered: map[types.NamespacedName]position{}}, true
		n.terms[shard].requestScans(time.Now())
	}
	return hasNew
}

// sendsFrom is the time of a gate's first entry that may be unsent. A new notifier is not told the past.
func (d *Dispatcher) sendsFrom(n *notifier, t *term, gate types.NamespacedName) (from time.Time) {
	if !t.cursor.IsZero() {
		return t.cursor
	}
	for id, cursor := range t.inherited {
		if cursor.After(from) && d.opts.IsInShard(id, gate) {
			from = cursor.Time
		}
	}
	if from.IsZero() {
		return n.created.Add(time.Second) // which has been cut off at the second
	}
	return from
}

func (t *term) isBehind() bool { return !t.latest.IsZero() && !t.cursor.After(t.latest) }

func (n *notifier) isBehind() bool {
	return n.settings != nil && slices.ContainsFunc(slices.Collect(maps.Values(n.terms)), (*term).isBehind)
}

// nextCursors has those that can move.
func (n *notifier) nextCursors(now time.Time) map[*actions.Shard]time.Time {
	oldest := map[*actions.Shard]time.Time{}
	for e := range n.outbox.all {
		oldest[e.shard] = times.Earliest(oldest[e.shard], e.Time)
	}
	next := map[*actions.Shard]time.Time{}
	for shard, t := range n.terms {
		cursor := times.Earliest(oldest[shard], now.Add(-cursorLag).Truncate(time.Second))
		if t.isBehind() && len(t.scans) == 0 && !cursor.Equal(t.cursor) && !hasEnded(shard) {
			next[shard] = cursor
		}
	}
	return next
}

func (t *term) advance(cursor time.Time) {
	t.cursor, t.inherited = cursor, nil
	maps.DeleteFunc(t.offered, func(_ types.NamespacedName, p position) bool { return p.time.Before(cursor) })
}
