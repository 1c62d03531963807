package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The reasons of a RemoteCluster's condition Ready, which may also be InvalidSpec or Forbidden.
const (
	ReasonConnected   = "Connected"
	ReasonUnreachable = "Unreachable"
)

// RemoteCluster is another cluster, whose gates a selector can name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Server",type=string,JSONPath=`.spec.server`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type RemoteCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec says where the cluster is, and who may ask it.
	// +required
	Spec RemoteClusterSpec `json:"spec"`
	// Status says whether the cluster answers.
	// +optional
	// +kubebuilder:default={}
	Status RemoteClusterStatus `json:"status,omitzero"`
}

// RemoteClusterList is a list of RemoteClusters.
//
// +kubebuilder:object:root=true
type RemoteClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []RemoteCluster `json:"items"`
}

// RemoteClusterSpec says where a cluster is, and who may ask it.
type RemoteClusterSpec struct {
	// Server is the https URL of its API server.
	// +required
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^https://`
	Server string `json:"server"`
	// CABundle has PEM certificates to trust in place of the system's.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	CABundle string `json:"caBundle,omitempty"`
	// TokenFrom takes a bearer token from a Secret.
	// +required
	TokenFrom ClusterTokenSource `json:"tokenFrom"`
	// NamespaceSelector says whose Gates may use the cluster; {} is all. Without it, only ClusterGates may.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
}

// ClusterTokenSource says where a cluster's token is kept.
//
// +kubebuilder:validation:XValidation:rule="has(self.secretRef) != has(self.secretKeyRef)",message="needs secretRef, or its alias secretKeyRef"
type ClusterTokenSource struct {
	// SecretRef names a Secret, with its namespace, whose gate.sh/allowed-hosts annotation lists the server's host.
	// +optional
	SecretRef *SecretKeyRef `json:"secretRef,omitempty"`
	// SecretKeyRef is an alias of secretRef, as other kinds spell it.
	// +optional
	SecretKeyRef *SecretKeyRef `json:"secretKeyRef,omitempty"`
}

// RemoteClusterStatus says whether a cluster answers.
//
// +structType=atomic
type RemoteClusterStatus struct {
	// ObservedGeneration is the generation that the conditions are about, or -1 before the first.
	// +optional
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions has Ready.
	// +optional
	// +listType=atomic
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
