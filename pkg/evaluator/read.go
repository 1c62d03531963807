package evaluator

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

// Depth is how much of an object the rules look at.
type Depth uint8

// The depths, from the least to the most.
const (
	// Existence needs only names and labels.
	Existence Depth = iota
	// Readiness asks whether an object is ready or has a condition, or what a gate has decided.
	Readiness
	// Status may look at any field of the status.
	Status
	// Content may look at anything.
	Content
)

// Read is a set of objects that a program needs.
type Read struct {
	// Cluster names a RemoteCluster, or is "".
	Cluster string
	Kind    schema.GroupVersionKind
	// Namespace is as the spec gives it; see In.
	Namespace string
	// Name narrows the set to one object.
	Name string
	// Selector narrows it by labels, unless it is nil.
	Selector labels.Selector
	// Field is set if the rules need only a Census of this field.
	Field string
	Depth Depth
	// AbsenceOpens means that finding no object counts towards opening the gate.
	AbsenceOpens bool

	everywhere bool
	path       fieldpath.Path // of Field
}

func (r Read) secret() bool { return r.Kind.GroupKind() == schema.GroupKind{Kind: "Secret"} }

// In returns the namespace to read ("" for all) for a gate in gateNamespace, given whether the kind
// is namespaced, or else the problem to report.
func (r Read) In(gateNamespace string, namespaced bool) (string, *Problem) {
	switch {
	case !namespaced, r.everywhere:
		return "", nil
	case r.Namespace != "":
		return r.Namespace, nil
	case gateNamespace == "" && r.Name != "":
		return "", &Problem{Reason: v1alpha1.ReasonEvaluationError, Message: "a ClusterGate that selects a " + r.Kind.Kind + " by name needs selector.namespace"}
	}
	return gateNamespace, nil
}

// Selection is the evidence for a Read.
type Selection struct {
	// Objects may be in any order. They are ignored if there is a problem.
	Objects []*object.Object
	// Census may stand in for the objects of a Read with a Field.
	Census  *Census
	Problem *Problem
	// Namespace is where the objects were looked for, if that is known and is a single one.
	Namespace string
	// Anonymous keeps found values out of messages, and names that the spec does not give.
	Anonymous bool
}
