package v1alpha1

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxBlockers is the length of status.blockers. A gate's message has the first ShownBlockers.
const (
	MaxBlockers   = 32
	ShownBlockers = 5
)

// Blocker is one rule that keeps a gate closed.
type Blocker struct {
	// Path is the rule's place in the spec, such as spec.targets[0].
	// +required
	Path string `json:"path"`
	// Name is that of the target or the call.
	// +optional
	Name string `json:"name,omitempty"`
	// Reason is one word, such as Missing, NotReady, Window, Approval, Soak or Forbidden.
	// +required
	Reason BlockerReason `json:"reason"`
	// Message says for people what is wrong.
	// +optional
	Message string `json:"message,omitempty"`
	// Object is what blocks, as far as the gate may know that.
	// +optional
	Object *ObjectRef `json:"object,omitempty"`
	// Count is how many of a target's objects block. Object and Message are then about the first.
	// +optional
	Count int32 `json:"count,omitempty"`
	// Host is where a failed call went, unless that may be secret.
	// +optional
	Host string `json:"host,omitempty"`
	// Until is when the blocker ends by the clock, if that is known.
	// +optional
	Until *Time `json:"until,omitempty"`
}

// ObjectRef names an object or, without a name, some objects of a kind.
type ObjectRef struct {
	// Cluster is the name of a RemoteCluster, if the object is there.
	// +optional
	Cluster string `json:"cluster,omitempty"`
	// +required
	APIVersion string `json:"apiVersion"`
	// +required
	Kind string `json:"kind"`
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// +optional
	Name string `json:"name,omitempty"`
}

// BlockerReason is the sort of a blocker. The manual's page on gates says what each means.
type BlockerReason string

// The reasons for evidence against a gate.
const (
	BlockerMissing   BlockerReason = "Missing"
	BlockerNotReady  BlockerReason = "NotReady"
	BlockerNotPassed BlockerReason = "NotPassed"
	BlockerTooFew    BlockerReason = "TooFew"
	BlockerTooMany   BlockerReason = "TooMany"
	BlockerInverted  BlockerReason = "Inverted"
	BlockerCondition BlockerReason = "Condition"
	BlockerQuery     BlockerReason = "Query"
	BlockerFailed    BlockerReason = "Failed"
	BlockerRejected  BlockerReason = "Rejected"
	BlockerDeadline  BlockerReason = "Deadline"
	BlockerOverride  BlockerReason = "Override"
)

// The reasons for waiting.
const (
	BlockerWaiting       BlockerReason = "Waiting"
	BlockerWindow        BlockerReason = "Window"
	BlockerApproval      BlockerReason = "Approval"
	BlockerSoak          BlockerReason = "Soak"
	BlockerConsolidation BlockerReason = "Consolidation"
)

// The reasons for what a person must repair.
const (
	BlockerError         BlockerReason = "Error"
	BlockerCall          BlockerReason = "Call"
	BlockerUnreachable   BlockerReason = "Unreachable"
	BlockerForbidden     BlockerReason = "Forbidden"
	BlockerKindNotFound  BlockerReason = "KindNotFound"
	BlockerOverBudget    BlockerReason = "OverBudget"
	BlockerInvalidSpec   BlockerReason = "InvalidSpec"
	BlockerClassNotFound BlockerReason = "ClassNotFound"
)

// IsError reports whether a person must repair something.
func (r BlockerReason) IsError() bool {
	return slices.Contains([]BlockerReason{
		BlockerError, BlockerCall, BlockerUnreachable, BlockerForbidden, BlockerKindNotFound, BlockerOverBudget, BlockerInvalidSpec, BlockerClassNotFound,
	}, r)
}

// Rule returns the list that the blocker's rule is in, such as "targets" or "when", and its index there. The list
// is empty for a blocker that is about the whole gate.
func (b Blocker) Rule() (list string, index int) {
	list, position, _ := strings.Cut(b.Path[strings.LastIndex(b.Path, ".")+1:], "[")
	index, err := strconv.Atoi(strings.TrimSuffix(position, "]"))
	if err != nil || index < 0 {
		return "", 0
	}
	return list, index
}

// String is the blocker's part of the gate's message.
func (b Blocker) String() string {
	switch list, _ := b.Rule(); {
	case list == "", b.Reason == BlockerRejected:
		return b.Message
	case list == "targets" && b.Reason == BlockerFailed:
		return "target " + b.Name + " has failed: " + b.AboutObjects()
	case list == "targets":
		return "target " + b.Name + ": " + b.AboutObjects()
	case list == "external" && b.Host != "":
		return "call " + b.Name + " to " + b.Host + " " + b.Message
	case list == "external":
		return "call " + b.Name + " " + b.Message
	case list == "failWhen" && b.Reason == BlockerFailed:
		return b.Path + " holds: " + b.Message
	case list == "failWhen":
		return b.Path + " cannot be checked: " + b.Message
	}
	return b.Path + ": " + b.Message
}

// AboutObjects is the message of a target's blocker, with the object that it is about.
func (b Blocker) AboutObjects() string {
	if b.Count == 0 || b.Object == nil {
		return b.Message
	}
	text := "[" + b.Object.String() + "] " + b.Message
	if b.Count > 1 {
		text += fmt.Sprintf(" (and %d more)", b.Count-1)
	}
	return text
}

// String is the namespace and the name, or the kind if there is no name, and any cluster.
func (o ObjectRef) String() string {
	text := cmp.Or(o.Name, o.Kind)
	if o.Name != "" && o.Namespace != "" {
		text = o.Namespace + "/" + o.Name
	}
	if o.Cluster != "" {
		text += " in cluster " + o.Cluster
	}
	return text
}

// DescribeBlockers makes a gate's message.
func DescribeBlockers(all []Blocker) string {
	var parts []string
	for _, b := range all[:min(len(all), ShownBlockers)] {
		parts = append(parts, b.String())
	}
	if more := len(all) - ShownBlockers; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, "; ")
}
