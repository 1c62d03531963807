package inspect

import (
	"fmt"
	"slices"
	"strings"

	"gate.sh/controller/internal/rules/people"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// IsPerson returns a test for whether a name is one of the approver's.
func IsPerson(me v1alpha1.Approver) func(username string) bool {
	return func(username string) bool { return people.Person(username) == people.Person(me.Username) }
}

// EligibleFor says who may decide on a condition.
func EligibleFor(a v1alpha1.ApprovalStatus) people.Eligible {
	return people.Eligible{Users: a.Users, Groups: a.Groups}
}

// DescribeApproval says who has decided, and what is still needed.
func DescribeApproval(a v1alpha1.ApprovalStatus) string {
	var parts []string
	if len(a.RejectedBy) > 0 {
		parts = append(parts, "rejected by "+strings.Join(a.RejectedBy, ", "))
	}
	if len(a.ApprovedBy) > 0 {
		parts = append(parts, "approved by "+strings.Join(a.ApprovedBy, ", "))
	}
	if more := int(a.Required) - len(a.ApprovedBy); more > 0 {
		parts = append(parts, fmt.Sprintf("needs %d more from %s", more, EligibleFor(a)))
	}
	return strings.Join(parts, "; ")
}

// approveCommand is "" unless approving could help. Names and revisions have nothing that a shell would act on.
func approveCommand(g *v1alpha1.Gate) string {
	wanting := func(a v1alpha1.ApprovalStatus) bool {
		return len(a.ApprovedBy) < int(a.Required) || len(a.RejectedBy) > 0
	}
	if !IsCurrent(g) || g.Status.ApprovalSubject == "" || g.Status.State == v1alpha1.Opened || !slices.ContainsFunc(g.Status.Approvals, wanting) {
		return ""
	}
	command := "kubectl gate approve " + g.Name + " -n " + g.Namespace
	if g.Spec.Revision.Valid() {
		command += " --revision " + string(g.Spec.Revision)
	}
	return command
}

// NeedsApproval reports whether an approval could help the gate.
func NeedsApproval(g *v1alpha1.Gate) bool { return approveCommand(g) != "" }

// HasApproved reports whether someone's approval counts already.
func HasApproved(g *v1alpha1.Gate, me v1alpha1.Approver) bool {
	return slices.ContainsFunc(g.Status.Approvals, func(a v1alpha1.ApprovalStatus) bool { return slices.ContainsFunc(a.ApprovedBy, IsPerson(me)) })
}

// CheckEligible says why none of a gate's approval conditions takes someone's decision, if so.
func CheckEligible(g *v1alpha1.Gate, me v1alpha1.Approver) error {
	switch {
	case len(g.Status.Approvals) == 0, slices.ContainsFunc(g.Status.Approvals, func(a v1alpha1.ApprovalStatus) bool { return EligibleFor(a).Has(me) }):
		return nil
	case strings.HasPrefix(me.Username, "system:serviceaccount:"):
		return fmt.Errorf("a service account counts only if users names it, and %s is not named", me.Username)
	}
	return fmt.Errorf("it takes a decision from %s, and %s is not eligible", EligibleFor(g.Status.Approvals[0]), me.Username)
}

// WaitsFor reports whether someone's approval would bring a gate nearer to opening.
func WaitsFor(g *v1alpha1.Gate, me v1alpha1.Approver) bool {
	return NeedsApproval(g) && !IsOwnRequest(g, me) && slices.ContainsFunc(g.Status.Approvals, func(a v1alpha1.ApprovalStatus) bool {
		return len(a.RejectedBy) == 0 && len(a.ApprovedBy) < int(a.Required) && EligibleFor(a).Has(me) && !slices.ContainsFunc(a.ApprovedBy, IsPerson(me))
	})
}

// IsOwnRequest reports whether someone's approval counts for nothing, since they have requested the gate's revision.
func IsOwnRequest(g *v1alpha1.Gate, me v1alpha1.Approver) bool {
	allowsSelf := func(a v1alpha1.ApprovalStatus) bool { return a.AllowSelf && EligibleFor(a).Has(me) }
	return IsPerson(me)(g.Spec.Requester()) && !slices.ContainsFunc(g.Status.Approvals, allowsSelf)
}
