package v1alpha1

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// State is Opened or Closed.
//
// +kubebuilder:validation:Enum=Opened;Closed
type State string

// The states of a gate.
const (
	Opened State = "Opened"
	Closed State = "Closed"
)

// The types in status.conditions.
const (
	ConditionOpened  = "Opened"
	ConditionClosed  = "Closed"
	ConditionReady   = "Ready"
	ConditionStalled = "Stalled"
	// ConditionEnforced is on a gate with guards or the lock, and says whether the API server enforces them.
	ConditionEnforced = "Enforced"
)

// The reasons in status.conditions. WaitingForEvidence, EvaluationError, Failed and OverBudget serve targets too.
const (
	ReasonGateConditionMet    = "GateConditionMet"
	ReasonGateConditionNotMet = "GateConditionNotMet"
	ReasonConsolidating       = "NotEnoughConsecutiveValidEvaluations"
	ReasonWaitingForEvidence  = "WaitingForEvidence"
	ReasonEvaluationError     = "EvaluationError"
	ReasonInvalidSpec         = "InvalidSpec"
	ReasonExternalCallFailed  = "ExternalCallFailed"
	ReasonFailed              = "Failed"
	ReasonOverridden          = "Overridden"
	ReasonOverBudget          = "OverBudget"
	ReasonRollback            = "Rollback"
	ReasonDeadlineExceeded    = "DeadlineExceeded"
	ReasonClassNotFound       = "ClassNotFound"
)

// The reasons of the condition Enforced, which may also be EvaluationError.
const (
	ReasonPolicyInForce = "PolicyInForce"
	ReasonPolicyMissing = "PolicyMissing"
	ReasonLabelMissing  = "LabelMissing"
)

// The reasons in status.targetConditions.
const (
	ReasonConditionMet    = "ConditionMet"
	ReasonConditionNotMet = "ConditionNotMet"
	ReasonLatched         = "Latched"
	ReasonKindNotFound    = "KindNotFound"
	ReasonForbidden       = "Forbidden"
	ReasonStale           = "Stale"
)

// GateStatus says whether a gate is open, and what blocks it. It has one writer, so it is owned as a
// whole, which makes each write cheaper for the API server.
//
// +structType=atomic
type GateStatus struct {
	// State is Opened or Closed.
	// +optional
	State State `json:"state,omitempty"`
	// ObservedGeneration is the generation that the state was decided for, or -1 before the first verdict.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Revision is the spec.revision that the state was decided for.
	// +optional
	Revision string `json:"revision,omitempty"`
	// ValidUntil is when the clock alone ends the opening. Guards refuse from then on, with or without a controller.
	// +optional
	ValidUntil *Time `json:"validUntil,omitempty"`
	// Blockers say why the gate is closed: one for each rule, up to 32, the decisive ones first. Each has a path, a
	// reason and a message, and may have the object that blocks and until, the time at which it ends.
	// +optional
	// +listType=atomic
	Blockers []Blocker `json:"blockers,omitempty"`

	// Class is the version of spec.className that the state was decided by.
	// +optional
	Class *AppliedClass `json:"class,omitempty"`
	// ApprovalSubject is what a GateApproval must name to count. It changes with the gate's own spec.
	// +optional
	ApprovalSubject string `json:"approvalSubject,omitempty"`
	// Approvals give the standing of each approval condition.
	// +optional
	// +listType=atomic
	Approvals []ApprovalStatus `json:"approvals,omitempty"`
	// AskedForApproval are the last 10 revisions, or subjects, that have waited for nothing but approvals and time windows.
	// +optional
	// +listType=atomic
	AskedForApproval []string `json:"askedForApproval,omitempty"`
	// DroppedEvents says how recent the events are that the history has dropped, so that a notifier can tell that it has missed some.
	// +optional
	DroppedEvents DroppedEvents `json:"droppedEvents,omitzero"`
	// History has the last 10 changes, newest first.
	// +optional
	// +listType=atomic
	History []HistoryEntry `json:"history,omitempty"`
	// PassedRevisions are the last 50 revisions that the gate has opened for, newest first.
	// +optional
	// +listType=atomic
	PassedRevisions []PassedRevision `json:"passedRevisions,omitempty"`
	// WithdrawnRevisions are the last 10 that have left that list by failing, or by being rejected.
	// +optional
	// +listType=atomic
	WithdrawnRevisions []PassedRevision `json:"withdrawnRevisions,omitempty"`
	// OriginalUID is set on a gate that has been restored from the records of an earlier one. It is the UID of the first.
	// +optional
	OriginalUID string `json:"originalUID,omitempty"`
	// RecordsUnread means that a new gate may yet be restored from records: its rules cannot be used, or the records cannot be read.
	// +optional
	RecordsUnread bool `json:"recordsUnread,omitempty"`
	// RollbackUntil is when the rollback under way ends.
	// +optional
	RollbackUntil *Time `json:"rollbackUntil,omitempty"`
	// Follow is for a gate with spec.follow.
	// +optional
	Follow *FollowStatus `json:"follow,omitempty"`
	// WhenFailed is for a gate with allowRollback.whenFailed.
	// +optional
	WhenFailed *WhenFailedStatus `json:"whenFailed,omitempty"`
	// Updates is for a gate with spec.updates, once it has opened.
	// +optional
	Updates *UpdatesStatus `json:"updates,omitempty"`
	// ClassAllowsRollback tells the guards that the gate's class has allowRollback.
	// +optional
	ClassAllowsRollback bool `json:"classAllowsRollback,omitempty"`
	// Soak is the progress towards spec.consolidation.for, as it was last saved.
	// +optional
	Soak *Soak `json:"soak,omitempty"`
	// Deadline is when the gate has failed unless it has opened. It goes once it has.
	// +optional
	Deadline *Time `json:"deadline,omitempty"`
	// GracePeriods has an entry for each target and call that has a gracePeriod, and has been True.
	// +optional
	// +listType=atomic
	GracePeriods []GracePeriod `json:"gracePeriods,omitempty"`
	// Queries give the last value of each promql condition.
	// +optional
	// +listType=atomic
	Queries []QueryStatus `json:"queries,omitempty"`
	// ConsecutiveValidEvaluations counts True evaluations, up to spec.consolidation.count.
	// +optional
	ConsecutiveValidEvaluations int32 `json:"consecutiveValidEvaluations"`
	// NextWindowChange is when one of the gate's time conditions next starts or ends.
	// +optional
	NextWindowChange *Time `json:"nextWindowChange,omitempty"`

	// OpensAt is when time windows stop keeping the gate closed. It is there only while nothing else does.
	// +optional
	OpensAt *Time `json:"opensAt,omitempty"`
	// Outputs are the values that spec.outputs have written.
	// +optional
	Outputs map[string]string `json:"outputs,omitempty"`
	// Conditions are Opened, Closed, Ready (the same as Opened), Stalled while it is true, and Enforced on a gate with guards or the lock.
	// Updated, RolledBack and Following go with updates, allowRollback.whenFailed and follow.
	// +optional
	// +listType=atomic
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// TargetConditions give the result of each target, in the order of the spec.
	// +optional
	// +listType=atomic
	TargetConditions []metav1.Condition `json:"targetConditions,omitempty"`
	// SpecHash identifies the rules that the state was decided by.
	// +optional
	SpecHash string `json:"specHash,omitempty"`
	// LastCountedTime is when consolidation last counted an evaluation.
	// +optional
	LastCountedTime *Time `json:"lastCountedTime,omitempty"`
	// LatchedTargets gives, for each latched target, the hash of the rules that it met.
	// +optional
	LatchedTargets map[string]string `json:"latchedTargets,omitempty"`

	// SeenPasses are hashes of the passes that the gate's passed validators have found. They still count once
	// they have dropped off the other gate's list.
	// +optional
	// +listType=atomic
	SeenPasses []string `json:"seenPasses,omitempty"`
	// HeldSince is when the controller lost sight of a target.
	// +optional
	HeldSince *Time `json:"heldSince,omitempty"`
	// FirstJudgedTime is what the deadline of a class counts from. It goes once the gate has opened.
	// +optional
	FirstJudgedTime *Time `json:"firstJudgedTime,omitempty"`
	// VerifiedOverrides says, by the hash of each override that names someone, whether a policy has checked that.
	// +optional
	VerifiedOverrides map[string]bool `json:"verifiedOverrides,omitempty"`
}

// OpenedCondition returns the condition Opened, which has the gate's reason and message. It is zero if there is none.
func (s *GateStatus) OpenedCondition() metav1.Condition {
	if c := meta.FindStatusCondition(s.Conditions, ConditionOpened); c != nil {
		return *c
	}
	return metav1.Condition{}
}

// HasFailed leaves out an invalid gate, which is stalled without having failed.
func (s *GateStatus) HasFailed() bool {
	stalled := meta.FindStatusCondition(s.Conditions, ConditionStalled)
	return stalled != nil && stalled.Reason != ReasonInvalidSpec
}

// TellsOfFailure reports whether the history says that a revision has failed, since the gate last opened or was overridden for it.
// HasFailed does not tell that apart from the failure of another revision, whose objects are still there.
func (s *GateStatus) TellsOfFailure(revision string) bool {
	last := slices.IndexFunc(s.History, func(entry HistoryEntry) bool { return entry.Revision == revision })
	if last < 0 {
		return s.Revision == revision && s.HasFailed()
	}
	for i, entry := range s.History[last:] {
		switch {
		case entry.Revision != revision:
			return false
		case entry.Number == 0 || entry.Restored: // it has no such event
			return entry.Reason == ReasonFailed || entry.Reason == ReasonDeadlineExceeded || last+i == 0 && entry.Number == 0 && s.HasFailed()
		case slices.Contains(entry.Events, EventFailed):
			return true
		case entry.State == Opened, entry.Reason == ReasonOverridden:
			return false
		}
	}
	return false
}

// HistoryEntry is one change to a gate.
type HistoryEntry struct {
	// Number counts the gate's entries.
	// +optional
	Number int64 `json:"number,omitempty"`
	// Time is when the controller made it.
	// +required
	Time metav1.Time `json:"time"`
	// State is Opened or Closed.
	// +required
	State State `json:"state"`
	// Reason is that of the condition Opened.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Message is the start of its message.
	// +optional
	Message string `json:"message,omitempty"`
	// Revision is the one that the state was decided for.
	// +optional
	Revision string `json:"revision,omitempty"`
	// By names those who approved, rejected or overrode.
	// +optional
	// +listType=atomic
	By []string `json:"by,omitempty"`
	// Verified means that a policy has checked those names.
	// +optional
	Verified bool `json:"verified,omitempty"`
	// Request is set if the gate has been given this revision just now.
	// +optional
	Request *Request `json:"request,omitempty"`
	// Restored means that the gate has taken its past back from its records just now.
	// +optional
	Restored bool `json:"restored,omitempty"`
	// Events are what notifiers send for this change.
	// +optional
	// +listType=atomic
	Events []EventType `json:"events,omitempty"`
	// Rejections go with the event Rejected. They may be of an earlier revision.
	// +optional
	// +listType=atomic
	Rejections []Rejection `json:"rejections,omitempty"`
}

// MaxEntryRejections is the length of an entry's rejections.
const MaxEntryRejections = 5

// Rejection is one person's.
type Rejection struct {
	// Revision is what they have rejected.
	// +optional
	Revision string `json:"revision,omitempty"`
	// By is their name.
	// +required
	By string `json:"by"`
	// Verified means that a policy has checked it.
	// +optional
	Verified bool `json:"verified,omitempty"`
	// Comment is the start of theirs.
	// +optional
	Comment string `json:"comment,omitempty"`
}

// DroppedEvents has the times of the latest events that have dropped off a history.
type DroppedEvents struct {
	// State is for Opened and Closed.
	// +optional
	State *Time `json:"state,omitempty"`
	// Other is for the rest.
	// +optional
	Other *Time `json:"other,omitempty"`
}

// Request says who has set a revision.
type Request struct {
	// By is from spec.requestedBy, and empty without that.
	// +optional
	By string `json:"by,omitempty"`
	// Verified means that a policy has checked the name.
	// +optional
	Verified bool `json:"verified,omitempty"`
	// Automatic means that the controller has set the revision.
	// +optional
	Automatic bool `json:"automatic,omitempty"`
}

// Soak is the progress towards spec.consolidation.for.
type Soak struct {
	// Observed is how long the rules have been seen to hold, such as 12m30s.
	// +required
	Observed string `json:"observed"`
	// ExpectedEnd is absent while the clock stands still.
	// +optional
	ExpectedEnd *Time `json:"expectedEnd,omitempty"`
}

// GracePeriod is the state of one target's or one call's. With neither time, it is unused.
type GracePeriod struct {
	// Of is "target <name>" or "call <name>".
	// +required
	Of string `json:"of"`
	// Until is when it ends, or ended.
	// +optional
	Until *Time `json:"until,omitempty"`
	// TrueSince is when the target or the call recovered. After as long as the grace period, that is renewed.
	// +optional
	TrueSince *Time `json:"trueSince,omitempty"`

	// KeepsOpen means that the gate is open only because the grace period is running.
	// +optional
	KeepsOpen bool `json:"keepsOpen,omitempty"`
}

// QueryStatus is what one promql condition has last found.
type QueryStatus struct {
	// Path is the condition's place in the spec.
	// +required
	Path string `json:"path"`
	// Result is True, False or Unknown.
	// +required
	Result string `json:"result"`
	// Value is that of the series that decided the condition, with its labels.
	// +optional
	Value string `json:"value,omitempty"`
	// Problem says why there is no new value.
	// +optional
	Problem string `json:"problem,omitempty"`
	// Stale means that the source has not answered for longer than a hold may last.
	// +optional
	Stale bool `json:"stale,omitempty"`
}
