package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// GateClass has rules that many gates share. They run with each gate's own rights.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type GateClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec says when the gates of the class open.
	// +required
	Spec GateClassSpec `json:"spec"`
	// Status says whether the class compiles.
	// +optional
	// +kubebuilder:default={}
	Status GateClassStatus `json:"status,omitzero"`
}

// GateClassList is a list of GateClasses.
//
// +kubebuilder:object:root=true
type GateClassList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []GateClass `json:"items"`
}

// GateClassSpec says when the gates of a class open.
type GateClassSpec struct {
	// Parameters are all that a gate may give in spec.params.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Parameters []Parameter `json:"parameters,omitempty"`
	// Rules are as in a gate's spec. In them, .gate is the gate that is being judged.
	// +required
	Rules Rules `json:"rules"`
}

// Parameter is one entry of a gate's spec.params.
type Parameter struct {
	// Name is an identifier, so that a template can read .gate.spec.params.<name>.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][A-Za-z0-9_]*$`
	Name string `json:"name"`
	// Type is string, integer or boolean.
	// +required
	// +kubebuilder:validation:Enum=string;integer;boolean
	Type string `json:"type"`
	// Default is for a gate that gives no value. Without one, the parameter is required.
	// +optional
	Default *Scalar `json:"default,omitempty"`
	// Enum lists the values that are allowed.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Enum []Scalar `json:"enum,omitempty"`
	// Pattern is an RE2 expression that the whole of a string must match.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Pattern string `json:"pattern,omitempty"`
	// Description is for those who write gates.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Description string `json:"description,omitempty"`
}

// Rules are the fields of a gate's spec that a class can have.
//
// +kubebuilder:validation:XValidation:rule="has(self.targets) && size(self.targets) > 0 || has(self.external) && size(self.external) > 0 || has(self.when) && size(self.when) > 0 || has(self.or) && size(self.or) > 0 || has(self.anyOf) && size(self.anyOf) > 0",message="a class needs at least one target, call or condition"
type Rules struct {
	// Follow has the controller set the revision from a target.
	// +optional
	Follow *Follow `json:"follow,omitempty"`
	// AllowRollback opens a gate for a revision that it has passed before, whatever the rules say.
	// +optional
	AllowRollback *AllowRollback `json:"allowRollback,omitempty"`
	// Targets are the objects that a gate waits on.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Targets []Target `json:"targets,omitempty"`
	// Operation combines the results of the targets.
	// +optional
	Operation Operation `json:"operation,omitzero"`
	// External lists HTTP calls, which run one at a time, in order, at every evaluation.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	External []ExternalCall `json:"external,omitempty"`
	// Outputs are values that a gate keeps in status.outputs.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Outputs []Output `json:"outputs,omitempty"`
	// Updates are fields of other objects that are written when a gate opens. A ClusterGate can have none.
	// +optional
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	Updates []Update `json:"updates,omitempty"`

	Conditions `json:",inline"`

	// FailWhen lists conditions of which any one marks a closed gate as stalled.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	FailWhen []Condition `json:"failWhen,omitempty"`
	// Consolidation makes a closed gate wait until its rules have held for a while.
	// +optional
	Consolidation Consolidation `json:"consolidation,omitzero"`
	// Deadline is how long after its spec is first judged a gate has failed, unless it has opened.
	// +optional
	Deadline Duration `json:"deadline,omitempty"`
	// EvaluationPeriod is how often an open gate is evaluated besides events. It defaults to 1m.
	// +optional
	EvaluationPeriod Duration `json:"evaluationPeriod,omitempty"`
}

// GateClassStatus says whether a class compiles.
//
// +structType=atomic
type GateClassStatus struct {
	// ObservedGeneration is the generation that was compiled, or -1 before the first.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions are Ready, and Stalled while the class is invalid.
	// +optional
	// +listType=atomic
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// AppliedClass is the version of a class that a gate's state was decided by.
type AppliedClass struct {
	// Name of the GateClass.
	// +required
	Name string `json:"name"`
	// Generation of the GateClass.
	// +required
	Generation int64 `json:"generation"`
}
