package notify

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/times"
)

const (
	// scanPause is the least time between two scans, so that making notifiers in a loop costs little.
	scanPause = time.Second
	// rescanAfter is for a gate whose namespace's labels were not known.
	rescanAfter = 3 * time.Second
)

func (n *notifier) needsScan(now time.Time) bool {
	for _, t := range n.terms {
		if t.needsScan(now) {
			return true
		}
	}
	return false
}

func (t *term) needsScan(now time.Time) bool {
	return slices.ContainsFunc(t.scans, func(at time.Time) bool { return !at.After(now) })
}

// runScans offers the cached histories to the notifiers that are new, or that have a new shard.
func (d *Dispatcher) runScans(ctx context.Context, c actions.Controller) {
	for {
		began := time.Now()
		due, next := d.dueScans(began)
		if len(due) > 0 {
			d.scan(c, due, began)
			next = time.Now().Add(scanPause)
		}
		var timer <-chan time.Time
		wanted := d.scanWanted
		if !next.IsZero() {
			timer = time.After(time.Until(next))
		}
		if len(due) > 0 {
			wanted = nil
		}
		select {
		case <-wanted:
		case <-timer:
		case <-ctx.Done():
			return
		}
	}
}

// dueScans gives the notifiers by namespace, and when the next is due after those.
func (d *Dispatcher) dueScans(now time.Time) (due map[string][]*notifier, next time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	due = map[string][]*notifier{}
	for namespace, all := range d.notifiers {
		for _, n := range all {
			if n.needsScan(now) {
				due[namespace] = append(due[namespace], n)
			}
			for _, t := range n.terms {
				next = times.Earliest(next, times.Earliest(t.scans...))
			}
		}
	}
	return due, next
}

func (d *Dispatcher) scan(c actions.Controller, due map[string][]*notifier, began time.Time) {
	d.mu.Lock()
	shards := slices.Clone(d.shards)
	d.mu.Unlock()
	gates, isComplete := c.CachedGates()
	for _, gate := range gates {
		listeners := due[""]
		if gate.Namespace() != "" {
			listeners = slices.Concat(listeners, due[gate.Namespace()])
		}
		if len(listeners) == 0 {
			continue
		}
		at := slices.IndexFunc(shards, func(shard *actions.Shard) bool { return shard.Has(gate.Key()) && !hasEnded(shard) })
		if at >= 0 {
			d.offerCached(listeners, gate, shards[at])
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, all := range due {
		for _, n := range all {
			for _, shard := range shards {
				if t := n.terms[shard]; t != nil && t.needsScan(began) {
					t.scans = slices.DeleteFunc(t.scans, func(at time.Time) bool { return !at.After(began) })
					if !isComplete {
						t.scans = append(t.scans, began.Add(evidence.HandoverLag))
					}
				}
			}
		}
	}
}

// offerCached decodes no history that is older than all cursors, as most are.
func (d *Dispatcher) offerCached(listeners []*notifier, gate *object.Object, shard *actions.Shard) {
	var newest time.Time
	gate.Peek(func(text string) { newest = gjson.Get(text, "status.history.0.time").Time() })
	d.mu.Lock()
	defer d.mu.Unlock()
	var g *gateHistory
	for _, n := range listeners {
		if t := n.terms[shard]; t == nil || newest.Before(d.sendsFrom(n, t, gate.Key())) {
			continue
		}
		if g == nil {
			content := gjson.Parse(gate.JSON())
			g = &gateHistory{gate: gate, uid: types.UID(strings.Clone(content.Get("metadata.uid").Str)), shard: shard}
			// What is unreadable is none.
			_ = json.Unmarshal([]byte(content.Get("status.history").Raw), &g.entries)
			_ = json.Unmarshal([]byte(content.Get("status.droppedEvents").Raw), &g.dropped)
		}
		d.offer(n, g)
	}
}
