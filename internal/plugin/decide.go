package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// The CRD's bounds on by.groups.
const maxGroups, maxGroupLength = 32, 256

type decideOptions struct {
	config          *genericclioptions.ConfigFlags
	decision        v1alpha1.Decision
	revision        revisionFlag
	comment, output string
	force           bool
}

func newDecide(config *genericclioptions.ConfigFlags, verb string, decision v1alpha1.Decision) *cobra.Command {
	o := &decideOptions{config: config, decision: decision}
	cmd := &cobra.Command{
		Use:               verb + " NAME --revision REVISION [--comment TEXT]",
		Short:             "Approve a Gate's current revision, in your own name",
		Example:           "  kubectl gate " + verb + ` api -n shop --revision v2.1.0 --comment "checked the dashboards"`,
		Args:              oneGate,
		ValidArgsFunction: completeGates(config),
		RunE:              o.run,
	}
	force := "Approve a revision for which the gate, or one before it, has failed"
	if decision == v1alpha1.Rejected {
		cmd.Short = "Reject a Gate's current revision, or one that it has passed, in your own name"
		force = "Reject a revision that the gate does not list, such as one that it passed long ago"
	}
	cmd.Flags().BoolVar(&o.force, "force", false, force)
	cmd.Flags().Var(&o.revision, "revision", "The revision, if the gate has one")
	cmd.Flags().StringVar(&o.comment, "comment", "", "Why, for the record")
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "Print the GateApproval, as name, json or yaml")
	return cmd
}

func (o *decideOptions) run(cmd *cobra.Command, args []string) error {
	if err := checkGateFormat(o.output); err != nil {
		return err
	}
	c, key, err := connectFor(o.config, args[0])
	if err != nil {
		return err
	}
	if key.Namespace == "" {
		return errors.New("a ClusterGate takes no approvals: decide on the Gate that it selects")
	}
	finder := inspect.NewFinder(c.client)
	gate, err := o.read(cmd.Context(), c, finder, key)
	if err != nil {
		return err
	}
	me, err := c.whoAmI(cmd.Context())
	if err != nil {
		return err
	}
	if err := o.check(&gate.Gate, me); err != nil {
		return fmt.Errorf("%s: %w", inspect.Title(key), err)
	}
	if o.decision == v1alpha1.Approved {
		if err := o.review(cmd.Context(), cmd.ErrOrStderr(), finder, gate, me); err != nil {
			return fmt.Errorf("%s: %w", inspect.Title(key), err)
		}
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o.approval(&gate.Gate, me))
	if err != nil {
		return err
	}
	created, err := c.client.Resource(v1alpha1.GroupVersion.WithResource(v1alpha1.GateApprovalResource)).Namespace(key.Namespace).
		Create(cmd.Context(), &unstructured.Unstructured{Object: content}, metav1.CreateOptions{FieldManager: fieldManager})
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot create resource") {
		return fmt.Errorf("%s: %w; an administrator can bind you to the role gate-approver", inspect.Title(key), err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", inspect.Title(key), err)
	}
	return o.print(cmd, key, &gate.Gate, me, created)
}

// read leaves the gate's class alone for a rejection, which must not wait for anything else.
func (o *decideOptions) read(ctx context.Context, c *cluster, finder *inspect.Finder, key types.NamespacedName) (*inspect.Gate, error) {
	if o.decision == v1alpha1.Rejected {
		gate, err := c.get(ctx, key)
		return &inspect.Gate{Gate: gate}, err
	}
	gates, err := finder.Find(ctx, inspect.QueryFor(key))
	if err != nil {
		return nil, err
	}
	return gates[0], nil
}

// review tells an approver what else blocks the gate, and refuses a revision that has failed.
func (o *decideOptions) review(ctx context.Context, w io.Writer, finder *inspect.Finder, g *inspect.Gate, me v1alpha1.Approver) error {
	review, err := inspect.ReviewFor(ctx, finder, g, me)
	if err != nil {
		return err
	}
	for _, blocker := range review.Blockers {
		note(w, "it is also blocked by: %s", blocker)
	}
	for _, unchecked := range review.Unchecked {
		note(w, "%s", unchecked)
	}
	if len(review.Failures) > 0 && !o.force {
		return fmt.Errorf("%s; give --force to approve it anyway", strings.Join(review.Failures, "; "))
	}
	for _, failure := range review.Failures {
		note(w, "%s", failure)
	}
	return nil
}

func (o *decideOptions) print(cmd *cobra.Command, key types.NamespacedName, gate *v1alpha1.Gate, me v1alpha1.Approver, created *unstructured.Unstructured) error {
	if o.decision == v1alpha1.Approved && slices.ContainsFunc(gate.Status.Approvals, func(a v1alpha1.ApprovalStatus) bool { return slices.ContainsFunc(a.ApprovedBy, inspect.IsPerson(me)) }) {
		note(cmd.ErrOrStderr(), "you had approved this already, and count once")
	}
	if o.decision == v1alpha1.Approved && inspect.IsOwnRequest(gate, me) {
		note(cmd.ErrOrStderr(), "you requested this revision, so your approval does not count: it takes someone else's")
	}
	if len(gate.Status.Approvals) == 0 {
		note(cmd.ErrOrStderr(), "this counts only once the controller has found an approval condition in the gate's rules")
	}
	if o.output != "" {
		return printGates(cmd.OutOrStdout(), o.output, []*unstructured.Unstructured{created}, "")
	}
	what := inspect.Title(key)
	if o.revision != "" {
		what = "Revision " + string(o.revision) + " of " + what
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), safeLine(what+" is "+strings.ToLower(string(o.decision))+" by "+me.Username))
	return err
}

// check refuses a decision that would not count, or that is on something other than what its author has seen.
func (o *decideOptions) check(g *v1alpha1.Gate, me v1alpha1.Approver) error {
	current, approves := string(g.Spec.Revision), o.decision == v1alpha1.Approved
	hasPassed := v1alpha1.IndexOfRevision(slices.Concat(g.Status.PassedRevisions, g.Status.WithdrawnRevisions), string(o.revision)) >= 0
	// A rejection must not wait for a controller, or for a spec to be mended.
	unevaluated := !inspect.IsCurrent(g) || g.Status.ApprovalSubject == "" && (len(g.Status.Approvals) > 0 || inspect.HasNoRules(g))
	switch {
	case o.revision == "" && current != "":
		return fmt.Errorf("has a revision: give --revision %s", current)
	case string(o.revision) != current && approves:
		return fmt.Errorf("its revision is %s, not %s: only the current one can be approved", cmp.Or(current, "not set"), o.revision)
	case string(o.revision) != current && !hasPassed && !o.force:
		return fmt.Errorf("its revision is %s, and it has not passed %s, or no longer lists it; give --force to reject it anyway", cmp.Or(current, "not set"), o.revision)
	case unevaluated && approves:
		return fmt.Errorf("there is nothing to approve yet: %s", inspect.WhyNotOpen(g, g.CreationTimestamp.Time))
	case len(g.Status.Approvals) == 0 && !unevaluated:
		return errors.New("has no approval condition, so a decision would count for nothing; kubectl gate close keeps it closed")
	case len(g.Status.Approvals) == 0, slices.ContainsFunc(g.Status.Approvals, func(a v1alpha1.ApprovalStatus) bool { return inspect.EligibleFor(a).Has(me) }):
		return nil
	case strings.HasPrefix(me.Username, "system:serviceaccount:"):
		return fmt.Errorf("a service account counts only if users names it, and %s is not named", me.Username)
	}
	return fmt.Errorf("it takes a decision from %s, and %s is not eligible", inspect.EligibleFor(g.Status.Approvals[0]), me.Username)
}

func (o *decideOptions) approval(g *v1alpha1.Gate, me v1alpha1.Approver) *v1alpha1.GateApproval {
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
			Revision: v1alpha1.Revision(o.revision), Decision: o.decision, By: me, Comment: o.comment,
		},
	}
}
