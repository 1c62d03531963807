package records

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

const (
	// maxEventMessage has room for an override's whole reason.
	maxEventMessage = 1200
	// sharedPrefix is less than the history keeps of a message.
	sharedPrefix = 150
)

func newEvent(kind v1alpha1.EventType, at time.Time, message string) v1alpha1.RecordEvent {
	return v1alpha1.RecordEvent{Type: kind, Time: v1alpha1.Time{Time: at.UTC().Truncate(time.Second)}, Message: value.Clip(message, maxEventMessage)}
}

func isOfType(kind v1alpha1.EventType) func(v1alpha1.RecordEvent) bool {
	return func(event v1alpha1.RecordEvent) bool { return event.Type == kind }
}

// historyEvents are oldest first. Times go by the second, so the order in which events are added matters too.
type historyEvents struct{ beforeOutcome, afterOutcome []v1alpha1.RecordEvent }

func (g *gateState) eventsInHistory(revision string) (events historyEvents) {
	var previous v1alpha1.HistoryEntry
	for i, entry := range slices.Backward(g.History) {
		if entry.Revision == revision {
			events.beforeOutcome = append(events.beforeOutcome, g.eventsInEntry(previous, entry, i == 0)...)
		} else if previous.Revision == revision {
			message := "the gate's revision is now " + cmp.Or(entry.Revision, "not set")
			events.afterOutcome = append(events.afterOutcome, newEvent(v1alpha1.EventSuperseded, entry.Time.Time, message))
		}
		previous = entry
	}
	return events
}

func (g *gateState) eventsInEntry(previous, entry v1alpha1.HistoryEntry, isLatest bool) (events []v1alpha1.RecordEvent) {
	at := entry.Time.Time
	if entry.Restored {
		events = append(events, newEvent(v1alpha1.EventRestored, at, "a gate that was made anew has taken its past back"))
	}
	if entry.Request != nil {
		request := newEvent(v1alpha1.EventRequested, at, "")
		request.By, request.Verified, request.Automatic = entry.Request.By, entry.Request.Verified, entry.Request.Automatic
		events = append(events, request)
	}
	if opened := g.OpenedCondition(); isLatest && opened.Reason == entry.Reason && evaluator.IsImposed(entry.Reason) {
		entry.Message = opened.Message // which is whole
	}
	// An entry for something else may come while an override or a rollback lasts. One without a number never does.
	begins := func(event v1alpha1.EventType) bool {
		return slices.Contains(entry.Events, event) || entry.Request != nil || entry.Number == 0
	}
	switch {
	case entry.Reason == v1alpha1.ReasonOverridden && !begins(v1alpha1.EventOverridden):
	case entry.Reason == v1alpha1.ReasonOverridden:
		override := newEvent(v1alpha1.EventOverridden, at, entry.Message)
		override.By, override.Verified = strings.Join(entry.By, ", "), entry.Verified
		events = append(events, override)
	case previous.Reason == v1alpha1.ReasonOverridden && previous.Revision == entry.Revision:
		events = append(events, newEvent(v1alpha1.EventResumed, at, "the override has ended"))
	}
	if entry.Reason == v1alpha1.ReasonRollback && begins(v1alpha1.EventRolledBack) {
		rollback := newEvent(v1alpha1.EventRolledBack, at, entry.Message)
		if isLatest {
			rollback.Until = g.RollbackUntil
		}
		events = append(events, rollback)
	}
	return events
}

func hasEvent(r *v1alpha1.GateRecordSpec, event v1alpha1.RecordEvent) bool {
	start := func(message string) string { return message[:min(len(message), sharedPrefix)] }
	return slices.ContainsFunc(r.Events, func(known v1alpha1.RecordEvent) bool {
		return known.Type == event.Type && known.Time.Equal(event.Time.Time) && known.By == event.By && start(known.Message) == start(event.Message)
	})
}

// addEvents adds those that are new. Past the limit, the most frequent type loses its second oldest, so that nobody can
// push out what others have done by repeating something.
func addEvents(r *v1alpha1.GateRecordSpec, events ...v1alpha1.RecordEvent) {
	for _, event := range events {
		if !hasEvent(r, event) {
			r.Events = append(r.Events, event)
		}
	}
	slices.SortStableFunc(r.Events, func(a, b v1alpha1.RecordEvent) int { return a.Time.Compare(b.Time.Time) })
	for len(r.Events) > v1alpha1.MaxRecordEvents {
		places := map[v1alpha1.EventType][]int{}
		var mostFrequent []int
		for i, event := range r.Events {
			places[event.Type] = append(places[event.Type], i)
			if len(places[event.Type]) > len(mostFrequent) {
				mostFrequent = places[event.Type]
			}
		}
		r.Events, r.EventsDropped = slices.Delete(r.Events, mostFrequent[1], mostFrequent[1]+1), true
	}
}
