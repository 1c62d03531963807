package access

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// Mode says what a Gate may do without a grant.
type Mode string

// The modes.
const (
	Guarded Mode = "guarded"
	Strict  Mode = "strict"
	Open    Mode = "open"
)

// clearance is the terms on which a read is allowed.
type clearance struct {
	needsGrant bool
	// anonymous keeps the details of what is read out of messages.
	anonymous bool
}

var (
	freely             = clearance{}
	anonymously        = clearance{anonymous: true}
	anonymouslyByGrant = clearance{needsGrant: true, anonymous: true}
	byGrant            = clearance{needsGrant: true}
)

var secrets = schema.GroupKind{Kind: "Secret"}

// clearance is the whole policy. namespace is empty for a cluster-scoped kind, or for all of them.
func (m Mode) clearance(tenant string, read evaluator.Read, namespace string) clearance {
	kind, own := read.Kind.GroupKind(), namespace == tenant
	switch {
	case tenant == "" || m == Open, own && v1alpha1.IsGate(kind):
		return freely
	case m != Guarded:
		return byGrant
	case kind == secrets:
		if own && read.Depth == evaluator.Existence {
			return anonymously
		}
	case own:
		return freely
	case read.Depth <= evaluator.Readiness && (read.Name != "" || v1alpha1.IsGate(kind)):
		return anonymously
	case read.Depth <= evaluator.Status:
		// Whether the gate opens would tell whether a guess at a label or a field is right.
		return anonymouslyByGrant
	}
	return byGrant
}

// RevealsNamespaces reports whether a gate in tenant may learn, with no grant, whether a namespace exists.
func (m Mode) RevealsNamespaces(tenant string) bool {
	return !m.clearance(tenant, evaluator.Read{Kind: schema.GroupVersionKind{Kind: "Namespace"}, Name: "any"}, "").needsGrant
}

// Need returns the grant that a gate in tenant needs for a read of a resource in namespace, if it needs one.
func (m Mode) Need(tenant string, read evaluator.Read, resource, namespace string) (need Need, needed bool) {
	need.permission = permission{tenant: tenant, verb: "list", group: read.Kind.Group, resource: resource, namespace: namespace}
	if read.Name != "" {
		need.verb, need.name = "get", read.Name
	}
	return need, m.clearance(tenant, read, namespace).needsGrant
}

// NeedForToken is Need for the Secret of a tokenFrom. The token goes only to the hosts that the Secret names
// and never into rules, so it is cleared as the Secret's existence is.
func (m Mode) NeedForToken(tenant string, ref v1alpha1.SecretKeyRef) (need Need, needed bool) {
	return m.Need(tenant, evaluator.Read{Kind: secrets.WithVersion("v1"), Name: ref.Name}, "secrets", ref.Namespace)
}

// IsSensitive reports whether a read is of Secrets, or of more than the status of objects outside the tenant's namespace.
func IsSensitive(tenant string, read evaluator.Read, namespace string) bool {
	return read.Kind.GroupKind() == secrets || Guarded.clearance(tenant, read, namespace) == byGrant
}
