package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// The CRD's bounds on by.groups.
const maxGroups, maxGroupLength = 32, 256

// Decision is an approval or a rejection.
type Decision struct {
	Decision          v1alpha1.Decision
	Revision, Comment string
	// Force approves a revision that has failed, or rejects one that the gate does not list.
	Force bool
}

// Decided is what has been stored.
type Decided struct {
	Approval *unstructured.Unstructured
	// Outcome is a sentence.
	Outcome string
}

// FailedError says how the revision has failed, which takes Force to approve.
type FailedError string

func (e FailedError) Error() string { return string(e) }

// Decide creates a GateApproval in the caller's name. The finder must read the API server, and no cache.
func (c Client) Decide(ctx context.Context, finder *inspect.Finder, key types.NamespacedName, d Decision) (Decided, error) {
	if key.Namespace == "" {
		return Decided{}, errors.New("a ClusterGate takes no approvals: decide on the Gate that it selects")
	}
	gate, err := c.read(ctx, finder, key, d)
	if err != nil {
		return Decided{}, err
	}
	me, err := c.WhoAmI(ctx)
	if err != nil {
		return Decided{}, err
	}
	created, err := c.decide(ctx, finder, gate, me, d)
	if err != nil {
		return Decided{}, fmt.Errorf("%s: %w", inspect.Title(key), err)
	}
	if d.Decision == v1alpha1.Approved && inspect.HasApproved(&gate.Gate, me) {
		c.Note("you had approved this already, and count once")
	}
	if d.Decision == v1alpha1.Approved && inspect.IsOwnRequest(&gate.Gate, me) {
		c.Note("you requested this revision, so your approval does not count: it takes someone else's")
	}
	if len(gate.Status.Approvals) == 0 {
		c.Note("this counts only once the controller has found an approval condition in the gate's rules")
	}
	what := inspect.Title(key)
	if d.Revision != "" {
		what = "Revision " + d.Revision + " of " + what
	}
	return Decided{created, what + " is " + strings.ToLower(string(d.Decision)) + " by " + me.Username}, nil
}

// read leaves the gate's class alone for a rejection, which must not wait for anything else.
func (c Client) read(ctx context.Context, finder *inspect.Finder, key types.NamespacedName, d Decision) (*inspect.Gate, error) {
	if d.Decision == v1alpha1.Rejected {
		gate, err := inspect.Get(ctx, c.Dynamic, key)
		return &inspect.Gate{Gate: gate}, err
	}
	gates, err := finder.Find(ctx, inspect.QueryFor(key))
	if err != nil {
		return nil, err
	}
	return gates[0], nil
}

func (c Client) decide(ctx context.Context, finder *inspect.Finder, g *inspect.Gate, me v1alpha1.Approver, d Decision) (*unstructured.Unstructured, error) {
	if err := cmp.Or(c.Seen.Check(&g.Gate), d.check(&g.Gate, me)); err != nil {
		return nil, err
	}
	if d.Decision == v1alpha1.Approved {
		if err := c.review(ctx, finder, g, me, d.Force); err != nil {
			return nil, err
		}
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(d.approval(&g.Gate, me))
	if err != nil {
		return nil, err
	}
	created, err := c.Dynamic.Resource(v1alpha1.GroupVersion.WithResource(v1alpha1.GateApprovalResource)).Namespace(g.Namespace).
		Create(ctx, &unstructured.Unstructured{Object: content}, metav1.CreateOptions{FieldManager: FieldManager})
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot create resource") {
		err = fmt.Errorf("%w; an administrator can bind you to the role gate-approver", err)
	}
	return created, err
}

// review tells an approver what else blocks the gate, and refuses a revision that has failed.
func (c Client) review(ctx context.Context, finder *inspect.Finder, g *inspect.Gate, me v1alpha1.Approver, force bool) error {
	review, err := inspect.ReviewFor(ctx, finder, g, me)
	if err != nil {
		return err
	}
	for _, blocker := range review.Blockers {
		c.Note("it is also blocked by: " + blocker.String())
	}
	for _, unchecked := range review.Unchecked {
		c.Note(unchecked)
	}
	if len(review.Failures) > 0 && !force {
		return FailedError(strings.Join(review.Failures, "; "))
	}
	for _, failure := range review.Failures {
		c.Note(failure)
	}
	return nil
}

// check refuses a decision that would not count, or that is on something other than what its author has seen.
func (d Decision) check(g *v1alpha1.Gate, me v1alpha1.Approver) error {
	current, approves := string(g.Spec.Revision), d.Decision == v1alpha1.Approved
	hasPassed := v1alpha1.IndexOfRevision(slices.Concat(g.Status.PassedRevisions, g.Status.WithdrawnRevisions), d.Revision) >= 0
	// A rejection must not wait for a controller, or for a spec to be mended.
	unevaluated := !inspect.IsCurrent(g) || g.Status.ApprovalSubject == "" && (len(g.Status.Approvals) > 0 || inspect.HasNoRules(g))
	switch {
	case d.Revision == "" && current != "":
		return fmt.Errorf("has a revision: give --revision %s", current)
	case d.Revision != current && approves:
		return fmt.Errorf("its revision is %s, not %s: only the current one can be approved", cmp.Or(current, "not set"), d.Revision)
	case d.Revision != current && !hasPassed && !d.Force:
		return fmt.Errorf("its revision is %s, and it has not passed %s, or no longer lists it; give --force to reject it anyway", cmp.Or(current, "not set"), d.Revision)
	case unevaluated && approves:
		return fmt.Errorf("there is nothing to approve yet: %s", inspect.WhyNotOpen(g, g.CreationTimestamp.Time))
	case len(g.Status.Approvals) == 0 && !unevaluated:
		return errors.New("has no approval condition, so a decision would count for nothing; kubectl gate close keeps it closed")
	}
	return inspect.CheckEligible(g, me)
}

func (d Decision) approval(g *v1alpha1.Gate, me v1alpha1.Approver) *v1alpha1.GateApproval {
	// Those that the gate asks for come first. The others may count if its rules change.
	var asked, others []string
	for _, group := range me.Groups {
		if slices.ContainsFunc(g.Status.Approvals, func(a v1alpha1.ApprovalStatus) bool { return slices.Contains(a.Groups, group) }) {
			asked = append(asked, group)
		} else if len(group) <= maxGroupLength {
			others = append(others, group)
		}
	}
	groups := slices.Concat(asked, others)
	me.Groups = groups[:min(len(groups), maxGroups)]
	return &v1alpha1.GateApproval{
		TypeMeta: metav1.TypeMeta{APIVersion: g.APIVersion, Kind: v1alpha1.GateApprovalKind},
		ObjectMeta: metav1.ObjectMeta{
			GenerateName:    strings.TrimRight(g.Name[:min(len(g.Name), 57)], ".-") + "-",
			OwnerReferences: []metav1.OwnerReference{{APIVersion: g.APIVersion, Kind: g.Kind, Name: g.Name, UID: g.UID}},
		},
		Spec: v1alpha1.GateApprovalSpec{
			Gate: v1alpha1.GateRef{Name: g.Name, UID: string(g.UID)}, Subject: g.Status.ApprovalSubject,
			Revision: v1alpha1.Revision(d.Revision), Decision: d.Decision, By: me, Comment: d.Comment,
		},
	}
}
