package v1alpha1

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The labels of a GateRecord.
const (
	// OriginalUIDLabel is the same for the records of a gate, and of the gates that have been restored from them.
	OriginalUIDLabel = "gate.sh/original-uid"
	// CurrentLabel is on the record of the gate's latest revision. Its value is a hash of the gate's name and rules.
	CurrentLabel = "gate.sh/current"
)

// MaxRecordEvents is the length of a record's events.
const MaxRecordEvents = 64

// GateRecord tells what has happened to one revision at one Gate. The controller writes it, and it outlives the gate.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Namespaced
// +kubebuilder:selectablefield:JSONPath=`.spec.gate.name`
// +kubebuilder:selectablefield:JSONPath=`.spec.revision`
// +kubebuilder:selectablefield:JSONPath=`.spec.outcome`
// +kubebuilder:printcolumn:name="Gate",type=string,JSONPath=`.spec.gate.name`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.spec.revision`
// +kubebuilder:printcolumn:name="Outcome",type=string,JSONPath=`.spec.outcome`
// +kubebuilder:printcolumn:name="Requester",type=string,JSONPath=`.spec.requestedBy`
// +kubebuilder:printcolumn:name="Requested",type=date,JSONPath=`.spec.requestedAt`
// +kubebuilder:printcolumn:name="Passed",type=date,JSONPath=`.spec.passedAt`
type GateRecord struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec has all of the record, so that a backup restores it.
	// +required
	Spec GateRecordSpec `json:"spec"`
}

// GateRecordList is a list of GateRecords.
//
// +kubebuilder:object:root=true
type GateRecordList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []GateRecord `json:"items"`
}

// RecordName is the name of a revision's record. It is the same on every replica, so no record is made twice.
func RecordName(gateName, originalUID, revision string) string {
	sum := sha256.Sum256([]byte(originalUID + " " + revision))
	return fmt.Sprintf("%s%x", RecordNamePrefix(gateName), sum[:10])
}

// RecordNamePrefix starts the names of a gate's records.
func RecordNamePrefix(gateName string) string {
	return strings.TrimRight(gateName[:min(len(gateName), 200)], ".-") + "-"
}

// Outcome is what has become of a revision.
//
// +kubebuilder:validation:Enum=Waiting;Passed;Overridden;Failed;Rejected;Withdrawn;Superseded
type Outcome string

// The outcomes.
const (
	OutcomeWaiting    Outcome = "Waiting"
	OutcomePassed     Outcome = "Passed"
	OutcomeOverridden Outcome = "Overridden"
	OutcomeFailed     Outcome = "Failed"
	OutcomeRejected   Outcome = "Rejected"
	OutcomeWithdrawn  Outcome = "Withdrawn"
	OutcomeSuperseded Outcome = "Superseded"
)

// GateRecordSpec has one writer, so it is owned as a whole, which keeps managedFields small.
//
// +structType=atomic
type GateRecordSpec struct {
	// Gate is the Gate, in the same namespace. After a restore, the UID is that of the last gate to add to the record.
	// +required
	Gate GateRef `json:"gate"`
	// Revision is what the record is about.
	// +required
	Revision Revision `json:"revision"`
	// Outcome is Waiting, Passed, Overridden, Failed, Rejected, Withdrawn or Superseded.
	// +required
	Outcome Outcome `json:"outcome"`
	// Locked means that the gate had the label gate.sh/locked while it was at this revision.
	// +optional
	Locked bool `json:"locked,omitempty"`
	// RequestedBy is who set the revision: the last to do so before it passed.
	// +optional
	RequestedBy string `json:"requestedBy,omitempty"`
	// RequesterVerified means that a policy has checked that name.
	// +optional
	RequesterVerified bool `json:"requesterVerified,omitempty"`
	// RequestedAt is when the controller saw that request.
	// +optional
	RequestedAt *Time `json:"requestedAt,omitempty"`
	// PassedAt is when the gate first opened for the revision by its rules.
	// +optional
	PassedAt *Time `json:"passedAt,omitempty"`
	// UpdatedAt is when the controller saw the status that last changed the record.
	// +required
	UpdatedAt Time `json:"updatedAt"`
	// Evidence is what the gate's status showed when it first opened by its rules, or until then by an override.
	// +optional
	Evidence *Evidence `json:"evidence,omitempty"`
	// Events are what people did and what was decided, oldest first.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Events []RecordEvent `json:"events,omitempty"`
	// EventsDropped means that some repeated events have made room for others.
	// +optional
	EventsDropped bool `json:"eventsDropped,omitempty"`
	// Entry is the revision's entry in the gate's passed or withdrawn revisions. A restored gate takes it back.
	// +optional
	Entry *PassedRevision `json:"entry,omitempty"`
	// SeenPasses are the gate's status.seenPasses when it was last open for the revision. A restored gate takes them back.
	// +optional
	// +listType=atomic
	SeenPasses []string `json:"seenPasses,omitempty"`
	// Decisions has each person's latest approval or rejection that has counted. A restored gate takes them back.
	// +optional
	// +listType=atomic
	Decisions []RecordedDecision `json:"decisions,omitempty"`
}

// IsWithdrawn reports whether Entry belongs among the withdrawn revisions, and not among the passed ones.
func (r *GateRecordSpec) IsWithdrawn() bool {
	return r.Outcome != OutcomePassed && r.Outcome != OutcomeOverridden
}

// LastActivity is when something last happened to the revision.
func (r *GateRecordSpec) LastActivity() time.Time {
	switch {
	case len(r.Events) > 0:
		return r.Events[len(r.Events)-1].Time.Time
	case r.Entry != nil && r.Entry.Time != nil:
		return r.Entry.Time.Time
	}
	return r.UpdatedAt.Time
}

// ApprovalBy gives a person's latest approval among the events, or else just the name.
func (r *GateRecordSpec) ApprovalBy(name string) ApprovalEvidence {
	for _, event := range slices.Backward(r.Events) {
		if event.Type == EventApproved && event.By == name {
			return ApprovalEvidence{By: name, Time: new(event.Time), Comment: event.Message}
		}
	}
	return ApprovalEvidence{By: name}
}

// Evidence is what a gate's status showed while it was open.
type Evidence struct {
	// Time is when the status was read. It is later than the opening if the controller was stopped then.
	// +required
	Time Time `json:"time"`
	// Overridden means that an override had opened the gate.
	// +optional
	Overridden bool `json:"overridden,omitempty"`
	// Class is the version of the gate's class.
	// +optional
	Class *AppliedClass `json:"class,omitempty"`
	// Targets give the result of each target.
	// +optional
	// +listType=atomic
	Targets []TargetEvidence `json:"targets,omitempty"`
	// Queries give the value of each promql condition.
	// +optional
	// +listType=atomic
	Queries []QueryStatus `json:"queries,omitempty"`
	// Soak is the length of the soak that the revision has completed.
	// +optional
	Soak string `json:"soak,omitempty"`
	// Approvals are those that counted.
	// +optional
	// +listType=atomic
	Approvals []ApprovalEvidence `json:"approvals,omitempty"`
}

// TargetEvidence is one target's result.
type TargetEvidence struct {
	// Name of the target.
	// +required
	Name string `json:"name"`
	// Result is True, False or Unknown.
	// +required
	Result string `json:"result"`
	// Message is the start of the target's message.
	// +optional
	Message string `json:"message,omitempty"`
}

// ApprovalEvidence is one approval. It has only the name if its GateApproval had gone before the record was written.
type ApprovalEvidence struct {
	// By is who approved.
	// +required
	By string `json:"by"`
	// Time is when they did.
	// +optional
	Time *Time `json:"time,omitempty"`
	// Comment is theirs.
	// +optional
	Comment string `json:"comment,omitempty"`
}

// RecordedDecision is a copy of a GateApproval.
type RecordedDecision struct {
	// GateUID is that of the gate that it was made for.
	// +required
	GateUID string `json:"gateUID"`
	// Time is when it was made.
	// +required
	Time Time `json:"time"`
	// Decision is Approved or Rejected.
	// +required
	Decision Decision `json:"decision"`
	// By is who decided, with those of their groups that the gate asked for.
	// +required
	By Approver `json:"by"`
	// Subject is the gate's status.approvalSubject at that time.
	// +optional
	Subject string `json:"subject,omitempty"`
	// Comment is kept for a rejection, which shows it in the gate's message.
	// +optional
	Comment string `json:"comment,omitempty"`
}

// RecordEvent is one thing that has happened to a revision.
type RecordEvent struct {
	// Time is when it happened, to the second.
	// +required
	Time Time `json:"time"`
	// Type is Requested, Approved, Rejected, Passed, Overridden, Resumed, RolledBack, Failed, Withdrawn, Superseded or Restored.
	// +required
	Type EventType `json:"type"`
	// By is who did it, if that is known.
	// +optional
	By string `json:"by,omitempty"`
	// Verified means that a policy has checked that name.
	// +optional
	Verified bool `json:"verified,omitempty"`
	// Message is the person's comment or reason, or else the gate's message.
	// +optional
	Message string `json:"message,omitempty"`
	// Automatic means that the controller has made the request.
	// +optional
	Automatic bool `json:"automatic,omitempty"`
	// Until is when a rollback ends.
	// +optional
	Until *Time `json:"until,omitempty"`
}
