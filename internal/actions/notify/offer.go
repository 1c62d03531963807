package notify

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/actions/notify/message"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/times"
)

// event waits in the outboxes of the notifiers that want it. It never changes.
type event struct {
	message.Event
	shard *actions.Shard
}

// gateHistory is one version of a gate, which is offered to notifiers.
type gateHistory struct {
	gate    *object.Object
	uid     types.UID
	shard   *actions.Shard
	entries []v1alpha1.HistoryEntry
	dropped v1alpha1.DroppedEvents
	// hasNewEntry means that this replica has just written the first entry.
	hasNewEntry bool
	// events are by the index of their entry, and are made on first use.
	events map[int][]*event
}

// offer queues those of a gate's events that the notifier has not been offered yet. So a history may be offered again and again.
func (d *Dispatcher) offer(n *notifier, g *gateHistory) {
	t, key := n.terms[g.shard], g.gate.Key()
	if n.settings == nil || t == nil {
		return
	}
	from := d.sendsFrom(n, t, key)
	last, wasOffered := t.offered[key]
	if last.uid != g.uid {
		last, wasOffered = position{}, false
	}
	count := 0
	for i, entry := range g.entries {
		// Numbers start again if a history has been lost.
		isKnown, isNew := wasOffered && entry.Number <= last.number && !entry.Time.After(last.time), i == 0 && g.hasNewEntry
		if isKnown || entry.Time.Time.Before(from) && !isNew {
			break
		}
		count++
	}
	if count == 0 {
		return
	}
	isSelected, isKnown := d.selects(n.settings, g.gate)
	if !isKnown {
		t.scans = append(t.scans[:min(len(t.scans), 2)], time.Now().Add(rescanAfter))
		d.scanWanted.Notify()
		return
	}
	newest := g.entries[0]
	if !t.isBehind() {
		d.queue.Add(n.key) // to plan the cursor's move
	}
	t.offered[key], t.latest = position{g.uid, newest.Number, newest.Time.Time}, times.Latest(t.latest, newest.Time.Time)
	if !isSelected {
		return
	}
	lost := 0
	hasGap := !wasOffered || g.entries[count-1].Number > last.number+1
	if hasGap && n.settings.mayHaveWanted(g.dropped, times.Latest(from, last.time.Add(time.Second))) {
		lost++
	}
	for i := count - 1; i >= 0; i-- {
		for _, e := range g.eventsIn(i) {
			if n.settings.wants(e.Type) {
				lost += n.outbox.add(e, time.Now())
			}
		}
	}
	d.lose(n, lost)
	if n.sender != nil {
		n.sender.wake.Notify()
	}
}

// selects is not known while the labels of the gate's namespace are not.
func (d *Dispatcher) selects(s *settings, gate *object.Object) (isSelected, isKnown bool) {
	switch {
	case !s.gates.Matches(gate.Labels()):
		return false, true
	case s.namespaces.Empty(), gate.Namespace() == "":
		return s.namespaces.Empty(), true
	}
	labels, isKnown := d.cache.labelsOf(gate.Namespace())
	return isKnown && s.namespaces.Matches(labels), isKnown
}

func (d *Dispatcher) lose(n *notifier, events int) {
	if events > 0 {
		d.metrics.Lost(events)
		if n.lost == 0 {
			d.queue.Add(n.key)
		}
		n.lost += int64(events)
	}
}

func (g *gateHistory) eventsIn(index int) []*event {
	if made, ok := g.events[index]; ok {
		return made
	}
	entry := g.entries[index]
	var events []*event
	add := func(e message.Event) {
		e.ID = message.NewID(string(g.uid), fmt.Sprint(entry.Number, " ", entry.Time.Unix(), " ", len(events)))
		events = append(events, &event{e, g.shard})
	}
	for _, kind := range entry.Events {
		e := message.Event{
			Type: kind, Time: entry.Time.Time, Gate: g.gate.Key(), State: entry.State,
			Revision: entry.Revision, Reason: entry.Reason, Message: entry.Message, By: entry.By, Verified: entry.Verified,
		}
		switch kind {
		case v1alpha1.EventRejected:
			for _, r := range entry.Rejections {
				e.Revision, e.Reason, e.Message, e.By, e.Verified = r.Revision, string(v1alpha1.Rejected), r.Comment, []string{r.By}, r.Verified
				add(e)
			}
			continue
		case v1alpha1.EventApprovalNeeded, v1alpha1.EventRolledBack:
			e.By, e.Verified = requester(g.entries[index:])
		}
		add(e)
	}
	if g.events == nil {
		g.events = map[int][]*event{}
	}
	g.events[index] = events
	return events
}

// requester is of the first entry's revision, if the history still says who that is.
func requester(entries []v1alpha1.HistoryEntry) (by []string, verified bool) {
	for _, entry := range entries {
		if entry.Revision != entries[0].Revision || entry.Request != nil && (entry.Request.By == "" || entry.Request.Automatic) {
			break
		} else if entry.Request != nil {
			return []string{entry.Request.By}, entry.Request.Verified
		}
	}
	return nil, false
}
