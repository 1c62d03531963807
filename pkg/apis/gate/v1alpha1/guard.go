package v1alpha1

// Guards are enforced only with both of these labels.
const (
	// GuardingLabel is "true" on a gate that has guards.
	GuardingLabel = "gate.sh/guarding"
	// GuardsLabel is GuardsEnforced on a namespace in which guards apply.
	GuardsLabel    = "gate.sh/guards"
	GuardsEnforced = "enforced"
)

// Guard names workloads that the API server refuses to create, delete or roll out unless the gate is open.
//
// +kubebuilder:validation:XValidation:rule="!has(self.name) || !has(self.matchLabels)",message="a guard has name or matchLabels, never both"
type Guard struct {
	// Kind of the workloads. With nothing else, the guard covers all of that kind.
	// +required
	// +kubebuilder:validation:Enum=Deployment;StatefulSet;DaemonSet;CronJob
	Kind string `json:"kind"`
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
	// Repository is an image's name, as the workloads spell it. Containers that use it must run status.revision.
	// Without name or matchLabels, the guard covers the workloads that use it.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="self.matches('^([-A-Za-z0-9.]+(:[0-9]+)?/)?[a-z0-9]([-a-z0-9._/]*[a-z0-9])?$')",message="must be an image's name with no tag or digest, such as registry.example.com/shop/api"
	Repository string `json:"repository,omitempty"`
}
