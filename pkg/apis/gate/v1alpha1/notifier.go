package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// TestAnnotation on a notifier has the controller send a test, once for each new value.
const TestAnnotation = "gate.sh/test"

// The reasons of a notifier's condition Ready, which may also be InvalidSpec.
const (
	ReasonConfigured     = "Configured"
	ReasonDelivered      = "Delivered"
	ReasonSecretUnusable = "SecretUnusable"
	ReasonAddressRefused = "AddressRefused"
	ReasonDeliveryFailed = "DeliveryFailed"
)

// GateNotifier tells a chat channel or a program what happens to the Gates of its namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Namespaced
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Format",type=string,JSONPath=`.spec.format`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Lost",type=integer,JSONPath=`.status.lostEvents`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type GateNotifier struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec says what to send, and where.
	// +required
	// +kubebuilder:validation:XValidation:rule="!has(self.namespaceSelector)",message="only a ClusterGateNotifier may have a namespaceSelector"
	Spec NotifierSpec `json:"spec"`
	// Status says whether the last delivery worked.
	// +optional
	// +kubebuilder:default={}
	Status NotifierStatus `json:"status,omitzero"`
}

// GateNotifierList is a list of GateNotifiers.
//
// +kubebuilder:object:root=true
type GateNotifierList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []GateNotifier `json:"items"`
}

// ClusterGateNotifier is a GateNotifier for all Gates and ClusterGates.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Format",type=string,JSONPath=`.spec.format`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Lost",type=integer,JSONPath=`.status.lostEvents`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ClusterGateNotifier struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec says what to send, and where.
	// +required
	Spec NotifierSpec `json:"spec"`
	// Status says whether the last delivery worked.
	// +optional
	// +kubebuilder:default={}
	Status NotifierStatus `json:"status,omitzero"`
}

// ClusterGateNotifierList is a list of ClusterGateNotifiers.
//
// +kubebuilder:object:root=true
type ClusterGateNotifierList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []ClusterGateNotifier `json:"items"`
}

// Format is what a receiver takes.
//
// +kubebuilder:validation:Enum=CloudEvents;Slack;Teams
type Format string

// The formats.
const (
	CloudEvents Format = "CloudEvents"
	Slack       Format = "Slack"
	Teams       Format = "Teams"
)

// NotifierSpec says what to send, and where.
//
// +kubebuilder:validation:XValidation:rule="has(self.url) != has(self.urlFrom)",message="a notifier needs url or urlFrom, and never both"
type NotifierSpec struct {
	// Format is CloudEvents, Slack or Teams.
	// +optional
	// +kubebuilder:default=CloudEvents
	Format Format `json:"format,omitempty"`
	// URL is an http or https URL that is no secret.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:Pattern=`^https?://`
	URL string `json:"url,omitempty"`
	// URLFrom takes the URL from a Secret.
	// +optional
	URLFrom *SecretSource `json:"urlFrom,omitempty"`
	// SigningKeyFrom takes from a Secret the key with which requests are signed, as Standard Webhooks says.
	// +optional
	SigningKeyFrom *SecretSource `json:"signingKeyFrom,omitempty"`
	// CABundle has PEM certificates to trust in place of the system's.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	CABundle string `json:"caBundle,omitempty"`
	// GateSelector limits the notifier to the gates with these labels.
	// +optional
	GateSelector *metav1.LabelSelector `json:"gateSelector,omitempty"`
	// NamespaceSelector limits a ClusterGateNotifier to the Gates of the namespaces with these labels.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// Events are those to send. By default that is all but Opened and Closed.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:Enum=ApprovalNeeded;Passed;Failed;Rejected;Overridden;RolledBack;Opened;Closed
	// +listType=atomic
	Events []EventType `json:"events,omitempty"`
}

// SecretSource says where a value is kept.
type SecretSource struct {
	// SecretKeyRef names a Secret whose gate.sh/allowed-hosts annotation lists the receiver's host.
	// +required
	SecretKeyRef SecretKeyRef `json:"secretKeyRef"`
}

// NotifierStatus says whether the last delivery worked.
type NotifierStatus struct {
	// ObservedGeneration is the generation that the conditions are about, or -1 before the first.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions has Ready.
	// +optional
	// +listType=atomic
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// LostEvents is about how many events were given up because they could not be delivered in time.
	// +optional
	LostEvents int64 `json:"lostEvents,omitempty"`
	// LastLostAt is when that last happened.
	// +optional
	LastLostAt *Time `json:"lastLostAt,omitempty"`
	// LastTest is the result of the last test.
	// +optional
	LastTest *NotifierTest `json:"lastTest,omitempty"`
	// Cursors give, for each shard of the controller, the time before which all events are done with.
	// +optional
	Cursors map[string]Time `json:"cursors,omitempty"`
}

// NotifierTest is the result of one test.
type NotifierTest struct {
	// ID is the value of the annotation gate.sh/test that asked for it.
	// +required
	ID string `json:"id"`
	// Delivered means that the receiver has taken it.
	// +required
	Delivered bool `json:"delivered"`
	// Message says what happened.
	// +required
	Message string `json:"message"`
}
