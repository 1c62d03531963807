package v1alpha1

// Guards are enforced only with both of these labels.
const (
	// GuardingLabel is "true" on a gate that has guards.
	GuardingLabel = "gate.sh/guarding"
	// GuardsLabel is GuardsEnforced or GuardsStrict on a namespace in which guards apply.
	GuardsLabel    = "gate.sh/guards"
	GuardsEnforced = "enforced"
	GuardsStrict   = "strict"
)

// Guard names workloads that the API server refuses to create, delete or roll out unless the gate is open.
//
// +kubebuilder:validation:XValidation:rule="has(self.kind) || has(self.repository)",message="a guard needs a kind or a repository"
// +kubebuilder:validation:XValidation:rule="!has(self.name) || !has(self.matchLabels)",message="a guard has name or matchLabels, never both"
// +kubebuilder:validation:XValidation:rule="has(self.repository) || !has(self.mirrors) && !has(self.anyDigest)",message="mirrors and anyDigest need a repository"
type Guard struct {
	// Kind of the workloads. With nothing else, the guard covers all of that kind. Without it, the guard covers every kind.
	// +optional
	// +kubebuilder:validation:Enum=Deployment;StatefulSet;DaemonSet;CronJob;Job;Rollout
	Kind string `json:"kind,omitempty"`
	// Name of one workload. It is not a template.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`
	// MatchLabels covers the workloads that have these labels, before a change or after it.
	// +optional
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=16
	MatchLabels map[string]string `json:"matchLabels,omitempty"`
	// Repository is an image's name. Wherever a workload uses it, it must run the gate's revision.
	// Without name or matchLabels, the guard covers the workloads that use it.
	// +optional
	Repository Repository `json:"repository,omitempty"`
	// Mirrors are other names of the repository.
	// +optional
	// +kubebuilder:validation:MaxItems=4
	// +listType=atomic
	Mirrors []Repository `json:"mirrors,omitempty"`
	// AnyDigest lets an image such as api:v2@sha256:... run the revision v2. It is for clusters where a webhook pins tags.
	// +optional
	AnyDigest bool `json:"anyDigest,omitempty"`
}

// Repository is an image's name, with no tag or digest.
//
// +kubebuilder:validation:MaxLength=255
// +kubebuilder:validation:XValidation:rule="self.matches('^([-A-Za-z0-9.]+(:[0-9]+)?/)?[a-z0-9]([-a-z0-9._/]*[a-z0-9])?$')",message="must be an image's name with no tag or digest, such as registry.example.com/shop/api"
type Repository string

// MaxExceptions is the length of spec.exceptions.
const MaxExceptions = 32

// Exception has a ClusterGate's guards leave some workloads alone for a time.
type Exception struct {
	// Namespace has the workloads.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`
	// Name limits the exception to the workloads of that name, of any kind.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`
	// Until is when the exception ends.
	// +required
	Until Time `json:"until"`
	// Reason says why it was made.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Reason string `json:"reason,omitempty"`
	// By is who has made it. On a locked gate, a policy requires that to be the caller.
	// +optional
	By *User `json:"by,omitempty"`
}

// Workloads is NAMESPACE/NAME, or the namespace alone.
func (e Exception) Workloads() string {
	if e.Name == "" {
		return e.Namespace
	}
	return e.Namespace + "/" + e.Name
}
