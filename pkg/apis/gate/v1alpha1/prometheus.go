package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PromQL is a query, whose series a condition tests in place of a field.
type PromQL struct {
	// Query is a template. What it prints is escaped.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Query string `json:"query"`
	// Source names a PrometheusSource. It defaults to "default".
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Source string `json:"source,omitempty"`
	// Interval is how long an answer is used, from 1s to 1h. It defaults to 30s.
	// +optional
	Interval Duration `json:"interval,omitempty"`
}

// PrometheusSource is a Prometheus-compatible API that gates may query.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="URL",type=string,JSONPath=`.spec.url`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type PrometheusSource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec says where the API is, and who may ask it.
	// +required
	Spec PrometheusSourceSpec `json:"spec"`
}

// PrometheusSourceList is a list of PrometheusSources.
//
// +kubebuilder:object:root=true
type PrometheusSourceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []PrometheusSource `json:"items"`
}

// PrometheusSourceSpec says where an API is, and who may ask it.
//
// +kubebuilder:validation:XValidation:rule="!has(self.tokenFrom) || !has(self.basicAuthFrom)",message="tokenFrom and basicAuthFrom exclude each other"
// +kubebuilder:validation:XValidation:rule="!has(self.tokenFrom) || has(self.tokenFrom.secretKeyRef.__namespace__)",message="tokenFrom.secretKeyRef needs a namespace"
type PrometheusSourceSpec struct {
	// URL is an http or https URL, to which /api/v1/query is added.
	// +required
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^https?://`
	URL string `json:"url"`
	// NamespaceSelector says whose Gates may use the source; {} is all. Without it, only ClusterGates may.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// Headers have templates over .namespace, the Gate's, as their values.
	// +optional
	// +kubebuilder:validation:MaxProperties=32
	Headers map[string]Scalar `json:"headers,omitempty"`
	// QueryParams are added to the URL. Their values are templates too.
	// +optional
	// +kubebuilder:validation:MaxProperties=32
	QueryParams map[string]Scalar `json:"queryParams,omitempty"`
	// TokenFrom takes a bearer token from a Secret.
	// +optional
	TokenFrom *TokenSource `json:"tokenFrom,omitempty"`
	// BasicAuthFrom takes a user name and a password from a Secret.
	// +optional
	BasicAuthFrom *BasicAuthSource `json:"basicAuthFrom,omitempty"`
	// CABundle has PEM certificates to trust in place of the system's.
	// +optional
	// +kubebuilder:validation:MaxLength=65536
	CABundle string `json:"caBundle,omitempty"`
	// Timeout covers one query, up to 1m. It defaults to 10s.
	// +optional
	Timeout Duration `json:"timeout,omitempty"`
	// Heartbeat is a query that must return data before an empty answer is believed. The default asks for a fresh sample of up that is 1.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Heartbeat string `json:"heartbeat,omitempty"`
}

// BasicAuthSource says where a user name and a password are kept.
type BasicAuthSource struct {
	// SecretRef names a Secret with the keys username and password, whose gate.sh/allowed-hosts annotation lists the host.
	// +required
	SecretRef SecretRef `json:"secretRef"`
}

// SecretRef names a Secret.
type SecretRef struct {
	// Namespace of the Secret.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace"`
	// Name of the Secret.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}
