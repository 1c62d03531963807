package v1alpha1

import (
	"bytes"
	"encoding/json"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Target is a set of objects and what must be true of them.
type Target struct {
	// Name is the type of this target's entry in status.targetConditions, and must be unique.
	// It defaults to Target1, Target2, ... by position.
	// +optional
	// +kubebuilder:validation:MaxLength=316
	// +kubebuilder:validation:Pattern=`^(([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$`
	Name string `json:"name,omitempty"`
	// Selector chooses the objects.
	// +required
	Selector Selector `json:"selector"`
	// Validators must all pass on an object for it to be valid. With none, one object has to exist.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	Validators []Validator `json:"validators,omitempty"`
	// FailWhen lists conditions on an object, of which any one marks a target that is not met as failed.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	FailWhen []Condition `json:"failWhen,omitempty"`
	// Latch keeps the target met once it has been, until it, spec.params or spec.revision changes.
	// +optional
	Latch bool `json:"latch,omitempty"`
	// GracePeriod is how long a target that is no longer met keeps an open gate open, and a soak standing still.
	// +optional
	GracePeriod Duration `json:"gracePeriod,omitempty"`
}

// Selector chooses objects of one kind: by name, by labels, or all of them. The cluster, the name, the namespace and
// label values may be templates over the gate's name, namespace, params and revision.
//
// +kubebuilder:validation:XValidation:rule="!has(self.labelSelector) || !has(self.name) || !(has(self.labelSelector.matchLabels) && size(self.labelSelector.matchLabels) > 0 || has(self.labelSelector.matchExpressions) && size(self.labelSelector.matchExpressions) > 0)",message="name and labelSelector exclude each other"
type Selector struct {
	// Cluster names a RemoteCluster to look in. It goes only with Gates and ClusterGates.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Cluster string `json:"cluster,omitempty"`
	// APIVersion of the objects, such as v1 or apps/v1.
	// +required
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	APIVersion string `json:"apiVersion"`
	// Kind of the objects, such as Deployment.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?$`
	Kind string `json:"kind"`
	// Namespace to look in. It defaults to the gate's own, and for a ClusterGate to all of them.
	// Cluster-scoped kinds ignore it.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$|[{][{]`
	Namespace string `json:"namespace,omitempty"`
	// Name of the one object to select. It cannot be combined with a label selector.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name *string `json:"name,omitempty"`
	// LabelSelector selects by labels. With neither it nor a name, every object is selected.
	// +optional
	LabelSelector *LabelSelector `json:"labelSelector,omitempty"`
}

// LabelSelector is the usual Kubernetes label selector, with one alias.
type LabelSelector struct {
	// MatchLabels are labels that an object must have.
	// +optional
	MatchLabels map[string]string `json:"matchLabels,omitempty"`
	// MatchExpressions are requirements that an object's labels must meet.
	// +optional
	// +listType=atomic
	MatchExpressions []metav1.LabelSelectorRequirement `json:"matchExpressions,omitempty"`
	// MatchExpression is an alias of matchExpressions that may also be {} for none.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	MatchExpression Requirements `json:"matchExpression,omitempty"`
}

// Requirements is a list of label requirements that may be written as {} when empty.
type Requirements []metav1.LabelSelectorRequirement

// UnmarshalJSON accepts a list or an empty map.
func (r *Requirements) UnmarshalJSON(data []byte) error {
	if string(bytes.Join(bytes.Fields(data), nil)) == "{}" {
		*r = nil
		return nil
	}
	if json.Unmarshal(data, (*[]metav1.LabelSelectorRequirement)(r)) != nil {
		return errors.New("labelSelector.matchExpression must be a list of {key, operator, values}, or {}")
	}
	return nil
}

// Validator has one or more checks, all of which apply.
//
// +kubebuilder:validation:MinProperties=1
type Validator struct {
	// MatchCondition requires an entry of the object's status.conditions.
	// +optional
	MatchCondition *MatchCondition `json:"matchCondition,omitempty"`
	// JSONPointer requires a field of the object to have a value.
	// +optional
	JSONPointer *JSONPointer `json:"jsonPointer,omitempty"`

	Conditions `json:",inline"`

	// CEL is an expression that must be true, with object and gate bound.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	CEL string `json:"cel,omitempty"`
	// Ready, written as {}, requires the object to be ready by the usual rules for its kind.
	// +optional
	// +nullable
	Ready *Ready `json:"ready,omitempty"`
	// Passed, for a selected gate, requires that it has opened for a revision. {} means this gate's own.
	// +optional
	// +nullable
	Passed *Passed `json:"passed,omitempty"`
	// AtLeast sets how many objects must be valid, in place of all of them.
	// +optional
	AtLeast *AtLeast `json:"atLeast,omitempty"`
	// AtMost caps how many objects may be valid. Without atLeast there is then no minimum.
	// +optional
	AtMost *AtMost `json:"atMost,omitempty"`
}

// MatchCondition requires an entry of an object's status.conditions.
type MatchCondition struct {
	// Type of the condition, such as Available.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=316
	Type string `json:"type"`
	// Status that the condition must have. Left out, it is True.
	// +optional
	Status Scalar `json:"status,omitempty"`
	// AllowStale accepts a condition that was computed for an older generation of the object.
	// +optional
	AllowStale bool `json:"allowStale,omitempty"`
}

// Ready has no options.
type Ready struct{}

// JSONPointer requires a field of an object to have a value.
type JSONPointer struct {
	// Pointer to the field, by RFC 6901, such as /status/phase.
	// +required
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:Pattern=`^/`
	Pointer string `json:"pointer"`
	// Value that the field must have, compared as text.
	// +required
	Value Scalar `json:"value"`
}

// AtLeast sets how many objects must be valid. The larger of its two numbers wins.
type AtLeast struct {
	// Count of valid objects needed.
	// +optional
	Count int32 `json:"count,omitempty"`
	// Percent of the objects found that must be valid, rounded up.
	// +optional
	// +kubebuilder:validation:Maximum=100
	Percent int32 `json:"percent,omitempty"`
}

// AtMost caps how many objects may be valid.
type AtMost struct {
	// Count of valid objects allowed; 0 waits for their absence.
	// +required
	// +kubebuilder:validation:Minimum=0
	Count int32 `json:"count"`
}
