package v1alpha1

import "fmt"

// ResumeAnnotation on a gate ends a pause in following, if it has the value that ResumeValue gives.
const ResumeAnnotation = "gate.sh/resume-following"

// ResumeValue holds for one version of one gate's spec, so that an old annotation ends no later pause.
func ResumeValue(uid string, generation int64) string { return fmt.Sprint(uid, "/", generation) }

// The condition of a gate with follow, and its own reasons.
const (
	ConditionFollowing = "Following"

	ReasonFollowing = "Following"
	ReasonPaused    = "Paused"
	// ReasonRevisionNotSet serves the condition RolledBack too.
	ReasonRevisionNotSet = "RevisionNotSet"
)

// The condition of a gate with allowRollback.whenFailed, and its own reasons.
const (
	ConditionRolledBack = "RolledBack"

	ReasonNotNeeded         = "NotNeeded"
	ReasonRollingBack       = "RollingBack"
	ReasonRollbackBlocked   = "RollbackBlocked"
	ReasonGateFailed        = "GateFailed"
	ReasonGateMissing       = "GateMissing"
	ReasonFailedAgain       = "FailedAgain"
	ReasonNoEarlierRevision = "NoEarlierRevision"
)

// Follow has the controller set spec.revision. With only a target, which is a gate, that is the newest revision it has passed.
//
// +kubebuilder:validation:XValidation:rule="!has(self.repository) || !has(self.field)",message="repository and field exclude each other"
type Follow struct {
	// Target names a target that selects one object by name.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=316
	Target string `json:"target"`
	// Repository takes the tag, or else the digest, of that image in a workload. It is a template.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Repository string `json:"repository,omitempty"`
	// Field takes the value at that path in the object. It is a template.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Field string `json:"field,omitempty"`
}

// FollowStatus says how far a gate has followed.
type FollowStatus struct {
	// Latest is the newest revision that there is to follow.
	// +optional
	Latest string `json:"latest,omitempty"`
	// Paused means that someone else has set the revision.
	// +optional
	Paused bool `json:"paused,omitempty"`
	// Revision is what that has been decided for. It stays if the spec loses its revision.
	// +optional
	Revision string `json:"revision,omitempty"`
}

// WhenFailedStatus is what a gate remembers for allowRollback.whenFailed.
type WhenFailedStatus struct {
	// Last is the revision that the gate has last opened for.
	// +optional
	Last string `json:"last,omitempty"`
	// Previous is the one that it had opened for before.
	// +optional
	Previous string `json:"previous,omitempty"`
	// RolledBackFrom is the revision that the controller has taken the gate back from.
	// +optional
	RolledBackFrom string `json:"rolledBackFrom,omitempty"`
}
