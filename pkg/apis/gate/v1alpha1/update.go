package v1alpha1

// WriterAccount is the service account, in a Gate's namespace, as which its updates are written.
const WriterAccount = "gate-writer"

// The condition of a gate with updates, and its own reasons. It may also be Forbidden.
const (
	ConditionUpdated = "Updated"

	ReasonWritten     = "Written"
	ReasonWriting     = "Writing"
	ReasonNotOpen     = "NotOpen"
	ReasonWriteFailed = "WriteFailed"
)

// Update is one field that is written when the gate opens, once for each revision.
type Update struct {
	// Object has the field. It is never created.
	// +required
	Object UpdatedObject `json:"object"`
	// Field is a path, as in a condition. It is a template.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Field string `json:"field"`
	// Value is a template.
	// +required
	Value Scalar `json:"value"`
}

// UpdatedObject names one object. The name and the namespace may be templates, as in a selector.
type UpdatedObject struct {
	// APIVersion of the object, such as apps/v1.
	// +required
	// +kubebuilder:validation:MaxLength=317
	APIVersion string `json:"apiVersion"`
	// Kind of the object, such as Deployment.
	// +required
	// +kubebuilder:validation:MaxLength=63
	Kind string `json:"kind"`
	// Namespace defaults to the gate's own.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Namespace string `json:"namespace,omitempty"`
	// Name of the object.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// UpdatesStatus says which updates have been written for the last opening.
type UpdatesStatus struct {
	// Revision is what the gate has opened for.
	// +optional
	Revision string `json:"revision,omitempty"`
	// Since is when it did.
	// +required
	Since Time `json:"since"`
	// Written are hashes of the objects and fields that are done with.
	// +optional
	// +listType=atomic
	Written []string `json:"written,omitempty"`
}

// IsStuck reports whether a reason in a gate's conditions says that a person must help an update, a move or a rollback along.
func IsStuck(reason string) bool {
	switch reason {
	case ReasonForbidden, ReasonWriteFailed, ReasonRevisionNotSet, ReasonGateMissing, ReasonRollbackBlocked, ReasonFailedAgain, ReasonNoEarlierRevision:
		return true
	}
	return false
}
