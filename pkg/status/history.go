package status

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

const (
	maxHistory        = 10
	maxHistoryMessage = 200
)

// record fills in the history of a status that is otherwise complete. It goes by the stored status, and not by
// the last entry, so that a gate which has no history is not written for that.
func record(next, previous *v1alpha1.GateStatus, in Input, v *evaluator.Verdict) {
	stored := &in.Stored
	next.History, next.DroppedEvents = stored.History, stored.DroppedEvents
	noteAsking(next, stored, v)
	events, rejections := eventsOf(next, previous, in, v)
	sameDecision := sameImposition(stored, next, v) && (v.Imposed() || slices.Equal(rejecters(stored), rejecters(next)))
	if stored.State == next.State && stored.Revision == next.Revision && sameDecision && stored.OriginalUID == next.OriginalUID && events == nil {
		return
	}
	entry := newEntry(next, in.Now)
	entry.Restored, entry.Events, entry.Rejections = stored.OriginalUID != next.OriginalUID, events, rejections
	if next.Revision != "" && next.Revision != stored.Revision && (in.Past == nil || in.Past.Revision != next.Revision) {
		entry.Request = new(v.Revisions.Request)
	}
	// Approvers have opened nothing while the gate soaks.
	if entry.Reason != v1alpha1.ReasonConsolidating && entry.Reason != v1alpha1.ReasonDeadlineExceeded {
		entry.By, entry.Verified = v.By, v.Verified
	}
	addEntry(next, entry)
}

// newEntry has a status's verdict, and the next number of its history.
func newEntry(s *v1alpha1.GateStatus, now time.Time) v1alpha1.HistoryEntry {
	opened := s.OpenedCondition()
	entry := v1alpha1.HistoryEntry{
		Number: 1, Time: metav1.NewTime(now.Truncate(time.Second)), State: s.State, Revision: s.Revision,
		Reason: opened.Reason, Message: value.Clip(opened.Message, maxHistoryMessage),
	}
	if len(s.History) > 0 {
		entry.Number += s.History[0].Number
	}
	return entry
}

func addEntry(s *v1alpha1.GateStatus, entry v1alpha1.HistoryEntry) {
	kept := min(len(s.History), maxHistory-1)
	for _, dropped := range s.History[kept:] {
		noteDropped(&s.DroppedEvents, dropped)
	}
	s.History = slices.Concat([]v1alpha1.HistoryEntry{entry}, s.History[:kept])
}

func noteDropped(times *v1alpha1.DroppedEvents, entry v1alpha1.HistoryEntry) {
	for _, event := range entry.Events {
		if event.IsOfState() {
			times.State = v1alpha1.NewTime(entry.Time.Time)
		} else {
			times.Other = v1alpha1.NewTime(entry.Time.Time)
		}
	}
}

// sameImposition reports whether the same override or rollback decides both statuses, or the rules do.
func sameImposition(stored, next *v1alpha1.GateStatus, v *evaluator.Verdict) bool {
	isByAnother := v.Imposed() && len(stored.History) > 0 && stored.History[0].Reason == v.Reason && !slices.Equal(stored.History[0].By, v.By)
	return imposition(stored) == imposition(next) && !isByAnother
}

// imposition tells one override or rollback from another. It is "" while the rules decide.
func imposition(s *v1alpha1.GateStatus) string {
	if opened := s.OpenedCondition(); evaluator.IsImposed(opened.Reason) {
		return opened.Message
	}
	return ""
}

func rejecters(s *v1alpha1.GateStatus) (names []string) {
	for _, approval := range s.Approvals {
		names = append(names, approval.RejectedBy...)
	}
	return names
}
