package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Approval is a condition that people meet by creating GateApprovals. With neither users nor groups, whoever
// may create those in the gate's namespace is eligible.
type Approval struct {
	// Count is how many different people must approve. It defaults to 1.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10
	Count int32 `json:"count,omitempty"`
	// Users are eligible. A service account is so only if it is named here.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=256
	// +listType=atomic
	Users []string `json:"users,omitempty"`
	// Groups are those whose members are eligible.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=256
	// +listType=atomic
	Groups []string `json:"groups,omitempty"`
	// ExpireAfter is how long an approval counts. Without it, it does for ever.
	// +optional
	ExpireAfter Duration `json:"expireAfter,omitempty"`
	// AllowSelf lets an approval count that comes from whoever has requested the revision.
	// +optional
	AllowSelf bool `json:"allowSelf,omitempty"`
}

// ApprovalStatus is the standing of one approval condition.
type ApprovalStatus struct {
	// Path is the condition's place in the spec, or in the class.
	// +required
	Path string `json:"path"`
	// Required is how many people must approve.
	// +required
	Required int32 `json:"required"`
	// Users are as in the condition.
	// +optional
	// +listType=atomic
	Users []string `json:"users,omitempty"`
	// Groups are as in the condition.
	// +optional
	// +listType=atomic
	Groups []string `json:"groups,omitempty"`
	// AllowSelf is as in the condition.
	// +optional
	AllowSelf bool `json:"allowSelf,omitempty"`
	// ApprovedBy names the first 10 people whose approvals count.
	// +optional
	// +listType=atomic
	ApprovedBy []string `json:"approvedBy,omitempty"`
	// RejectedBy names the first 10 people whose rejections stand.
	// +optional
	// +listType=atomic
	RejectedBy []string `json:"rejectedBy,omitempty"`
	// Expires is when the next of those approvals stops counting.
	// +optional
	Expires *Time `json:"expires,omitempty"`
}

// GateApproval is one person's approval or rejection of a Gate's revision. It cannot be changed.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Namespaced
// +kubebuilder:selectablefield:JSONPath=`.spec.gate.name`
// +kubebuilder:printcolumn:name="Gate",type=string,JSONPath=`.spec.gate.name`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.spec.revision`
// +kubebuilder:printcolumn:name="Decision",type=string,JSONPath=`.spec.decision`
// +kubebuilder:printcolumn:name="By",type=string,JSONPath=`.spec.by.username`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Comment",type=string,priority=1,JSONPath=`.spec.comment`
type GateApproval struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec says who has decided what.
	// +required
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed: create another GateApproval, since each person's latest decision counts"
	Spec GateApprovalSpec `json:"spec"`
}

// GateApprovalList is a list of GateApprovals.
//
// +kubebuilder:object:root=true
type GateApprovalList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []GateApproval `json:"items"`
}

// Decision is Approved or Rejected.
//
// +kubebuilder:validation:Enum=Approved;Rejected
type Decision string

// The decisions.
const (
	Approved Decision = "Approved"
	Rejected Decision = "Rejected"
)

// GateApprovalSpec says who has decided what.
//
// +kubebuilder:validation:XValidation:rule="self.decision == 'Rejected' || has(self.subject)",message="an approval needs a subject: the gate's status.approvalSubject"
type GateApprovalSpec struct {
	// Gate is the Gate, in the same namespace.
	// +required
	Gate GateRef `json:"gate"`
	// Subject is the gate's status.approvalSubject. A rejection needs none.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{64}$`
	Subject string `json:"subject,omitempty"`
	// Revision is the gate's, if it has one.
	// +optional
	Revision Revision `json:"revision,omitempty"`
	// Decision is Approved or Rejected.
	// +required
	Decision Decision `json:"decision"`
	// By is who decides. A policy requires that to be the caller.
	// +required
	By Approver `json:"by"`
	// Comment is for people.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Comment string `json:"comment,omitempty"`
}

// GateRef is one Gate, and no later one of its name.
type GateRef struct {
	// Name of the Gate.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// UID of the Gate.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	UID string `json:"uid"`
}

// User is someone as the API server knows them.
type User struct {
	// Username is as "kubectl auth whoami" prints it.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Username string `json:"username"`
}

// Approver is a user with some of their groups.
type Approver struct {
	User `json:",inline"`

	// Groups are those that the user decides as a member of.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=256
	// +listType=atomic
	Groups []string `json:"groups,omitempty"`
}
