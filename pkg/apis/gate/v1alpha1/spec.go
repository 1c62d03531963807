package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// GateSpec says when a gate opens.
//
// +kubebuilder:validation:XValidation:rule="has(self.className) != (has(self.targets) && size(self.targets) > 0 || has(self.external) && size(self.external) > 0 || has(self.when) && size(self.when) > 0 || has(self.or) && size(self.or) > 0 || has(self.anyOf) && size(self.anyOf) > 0)",message="a gate needs at least one target, call or condition, or else a className, and never both"
type GateSpec struct {
	// ClassName names the GateClass that has the gate's rules. It may then have only revision, requestedBy, params, override, guards and exceptions besides.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	ClassName string `json:"className,omitempty"`
	// Revision is what the gate is asked about: a tag, a digest or a commit.
	// +optional
	Revision Revision `json:"revision,omitempty"`
	// RequestedBy says who has set the revision. kubectl gate promote writes it.
	// +optional
	RequestedBy *Requester `json:"requestedBy,omitempty"`
	// Follow has the controller set the revision from a target.
	// +optional
	Follow *Follow `json:"follow,omitempty"`
	// AllowRollback opens the gate for a revision that it has passed before, whatever the rules say.
	// +optional
	AllowRollback *AllowRollback `json:"allowRollback,omitempty"`
	// Params is free-form data for templates and conditions, or the values of a class's parameters.
	// +optional
	// +kubebuilder:pruning:PreserveUnknownFields
	Params *runtime.RawExtension `json:"params,omitempty"`
	// Targets are the objects that the gate waits on.
	// +optional
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	Targets []Target `json:"targets,omitempty"`
	// Operation combines the results of the targets.
	// +optional
	// +kubebuilder:default={}
	Operation Operation `json:"operation,omitzero"`
	// External lists HTTP calls, which run one at a time, in order, at every evaluation.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	External []ExternalCall `json:"external,omitempty"`
	// Outputs are values that the gate keeps in status.outputs.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Outputs []Output `json:"outputs,omitempty"`
	// Updates are fields of other objects that are written when the gate opens. A ClusterGate can have none.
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
	// Override sets the state by hand, whatever the rules say.
	// +optional
	Override *Override `json:"override,omitempty"`
	// Guards name workloads that may not change while the gate is closed. They need the label gate.sh/guarding.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	// +listType=atomic
	Guards []Guard `json:"guards,omitempty"`
	// Exceptions name workloads that the guards leave alone for a time. Only a ClusterGate may have them.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	Exceptions []Exception `json:"exceptions,omitempty"`
	// Consolidation makes a closed gate wait until its rules have held for a while.
	// +optional
	// +kubebuilder:default={}
	Consolidation Consolidation `json:"consolidation,omitzero"`
	// Deadline is how long after its spec is first judged the gate has failed, unless it has opened.
	// +optional
	Deadline Duration `json:"deadline,omitempty"`
	// EvaluationPeriod is how often an open gate is evaluated besides events. Less than 1s is raised to 1s.
	// +optional
	// +kubebuilder:default="1m"
	EvaluationPeriod Duration `json:"evaluationPeriod,omitempty"`
}

// LogicalOperator combines the results of targets.
//
// +kubebuilder:validation:Enum=And;Or
type LogicalOperator string

// The logical operators.
const (
	And LogicalOperator = "And"
	Or  LogicalOperator = "Or"
)

// Operation combines the results of the targets.
type Operation struct {
	// Operator is And if every target must be met, Or if one is enough.
	// +optional
	// +kubebuilder:default=And
	Operator LogicalOperator `json:"operator,omitempty"`
	// Invert swaps True and False in the targets' combined result. Unknown stays Unknown.
	// +optional
	Invert bool `json:"invert,omitempty"`
}

// Consolidation makes a closed gate wait until its rules have held for a while.
type Consolidation struct {
	// Count is how many True evaluations in a row open the gate.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	Count int32 `json:"count,omitempty"`
	// Delay is the least time between two counted evaluations, and how often a closed gate is
	// evaluated besides events. Less than 1s is raised to 1s.
	// +optional
	// +kubebuilder:default="10s"
	Delay Duration `json:"delay,omitempty"`
	// For is the soak: how long the rules must be seen to hold, with no break.
	// +optional
	For Duration `json:"for,omitempty"`
}

// Output sets an entry of status.outputs whenever its conditions are true. The entry stays when they are not.
type Output struct {
	// Name is the key in status.outputs. Entries may share one; later ones then take precedence.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_][-A-Za-z0-9_.]*$`
	Name string `json:"name"`
	// Value is a template.
	// +required
	Value Scalar `json:"value"`

	Conditions `json:",inline"`
}

// Override sets a gate's state by hand. It has one field manager, so that no deploy tool can remove a part of it.
// +structType=atomic
type Override struct {
	// State is Opened or Closed.
	// +required
	State State `json:"state"`
	// Reason is shown in the gate's message.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason,omitempty"`
	// Until is when the override ends. Without it, it lasts until it is removed.
	// +optional
	Until *Time `json:"until,omitempty"`
	// Revision limits an Opened override to that revision. A Closed one ignores it.
	// +optional
	Revision Revision `json:"revision,omitempty"`
	// By is who has set the override. On a locked gate, a policy requires that to be the caller.
	// +optional
	By *User `json:"by,omitempty"`
	// Then applies whenever this override does not: after until, or for another revision.
	// +optional
	Then *Closure `json:"then,omitempty"`
}

// Closure is a Closed override that stands behind another.
type Closure struct {
	// State is Closed.
	// +required
	// +kubebuilder:validation:XValidation:rule="self == 'Closed'",message="must be Closed"
	State State `json:"state"`
	// Reason is shown in the gate's message.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason,omitempty"`
	// Until is when it ends. Without it, it lasts until it is removed.
	// +optional
	Until *Time `json:"until,omitempty"`
	// By is who has set it.
	// +optional
	By *User `json:"by,omitempty"`
}
