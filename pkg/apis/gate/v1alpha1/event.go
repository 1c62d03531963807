package v1alpha1

// EventType says what has happened to a gate, or to a revision.
type EventType string

// The events that both records and notifiers tell of.
const (
	EventPassed     EventType = "Passed"
	EventFailed     EventType = "Failed"
	EventRejected   EventType = "Rejected"
	EventOverridden EventType = "Overridden"
	EventRolledBack EventType = "RolledBack"
)

// The events that only notifiers tell of.
const (
	EventApprovalNeeded EventType = "ApprovalNeeded"
	EventOpened         EventType = "Opened"
	EventClosed         EventType = "Closed"
)

// The events that only records tell of.
const (
	EventRequested  EventType = "Requested"
	EventApproved   EventType = "Approved"
	EventResumed    EventType = "Resumed"
	EventWithdrawn  EventType = "Withdrawn"
	EventSuperseded EventType = "Superseded"
	EventRestored   EventType = "Restored"
)

// IsOfState reports whether the event is Opened or Closed.
func (t EventType) IsOfState() bool { return t == EventOpened || t == EventClosed }
