package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/rules/people"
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
	finder := newGateFinder(c)
	gate, err := o.read(cmd.Context(), finder, key)
	if err != nil {
		return err
	}
	me, err := c.whoAmI(cmd.Context())
	if err != nil {
		return err
	}
	if err := o.check(&gate.Gate, me); err != nil {
		return fmt.Errorf("%s: %w", title(key), err)
	}
	if o.decision == v1alpha1.Approved {
		if err := o.review(cmd.Context(), cmd.ErrOrStderr(), finder, gate, me); err != nil {
			return fmt.Errorf("%s: %w", title(key), err)
		}
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o.approval(&gate.Gate, me))
	if err != nil {
		return err
	}
	created, err := c.client.Resource(v1alpha1.GroupVersion.WithResource(v1alpha1.GateApprovalResource)).Namespace(key.Namespace).
		Create(cmd.Context(), &unstructured.Unstructured{Object: content}, metav1.CreateOptions{FieldManager: fieldManager})
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot create resource") {
		return fmt.Errorf("%s: %w; an administrator can bind you to the role gate-approver", title(key), err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", title(key), err)
	}
	return o.print(cmd, key, &gate.Gate, me, created)
}

// read leaves the gate's class alone for a rejection, which must not wait for anything else.
func (o *decideOptions) read(ctx context.Context, finder *gateFinder, key types.NamespacedName) (*linkedGate, error) {
	if o.decision == v1alpha1.Rejected {
		gate, err := finder.cluster.get(ctx, key)
		return &linkedGate{Gate: gate}, err
	}
	gates, err := finder.fetch(ctx, queryFor(key))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", title(key), err)
	}
	return gates[0], nil
}

func (o *decideOptions) print(cmd *cobra.Command, key types.NamespacedName, gate *v1alpha1.Gate, me v1alpha1.Approver, created *unstructured.Unstructured) error {
	if o.decision == v1alpha1.Approved && slices.ContainsFunc(gate.Status.Approvals, func(a v1alpha1.ApprovalStatus) bool { return slices.ContainsFunc(a.ApprovedBy, isPerson(me)) }) {
		note(cmd.ErrOrStderr(), "you had approved this already, and count once")
	}
	if len(gate.Status.Approvals) == 0 {
		note(cmd.ErrOrStderr(), "this counts only once the controller has found an approval condition in the gate's rules")
	}
	if o.output != "" {
		return printGates(cmd.OutOrStdout(), o.output, []*unstructured.Unstructured{created}, "")
	}
	what := title(key)
	if o.revision != "" {
		what = "Revision " + string(o.revision) + " of " + what
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), line(what+" is "+strings.ToLower(string(o.decision))+" by "+me.Username))
	return err
}

// check refuses a decision that would not count, or that is on something other than what its author has seen.
func (o *decideOptions) check(g *v1alpha1.Gate, me v1alpha1.Approver) error {
	current, approves := string(g.Spec.Revision), o.decision == v1alpha1.Approved
	hasPassed := lists(slices.Concat(g.Status.PassedRevisions, g.Status.WithdrawnRevisions), string(o.revision))
	// A rejection must not wait for a controller, or for a spec to be mended.
	unjudged := !isCurrent(g) || g.Status.ApprovalSubject == "" && (len(g.Status.Approvals) > 0 || hasNoRules(g))
	switch {
	case o.revision == "" && current != "":
		return fmt.Errorf("has a revision: give --revision %s", current)
	case string(o.revision) != current && approves:
		return fmt.Errorf("its revision is %s, not %s: only the current one can be approved", cmp.Or(current, "not set"), o.revision)
	case string(o.revision) != current && !hasPassed && !o.force:
		return fmt.Errorf("its revision is %s, and it has not passed %s, or no longer lists it; give --force to reject it anyway", cmp.Or(current, "not set"), o.revision)
	case unjudged && approves:
		return fmt.Errorf("there is nothing to approve yet: %s", whyNotOpen(g, g.CreationTimestamp.Time))
	case len(g.Status.Approvals) == 0 && !unjudged:
		return errors.New("has no approval condition, so a decision would count for nothing; kubectl gate close keeps it closed")
	case len(g.Status.Approvals) == 0, slices.ContainsFunc(g.Status.Approvals, func(a v1alpha1.ApprovalStatus) bool { return eligibleFor(a).Has(me) }):
		return nil
	case strings.HasPrefix(me.Username, "system:serviceaccount:"):
		return fmt.Errorf("a service account counts only if users names it, and %s is not named", me.Username)
	}
	return fmt.Errorf("it takes a decision from %s, and %s is not eligible", eligibleFor(g.Status.Approvals[0]), me.Username)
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

func isPerson(me v1alpha1.Approver) func(username string) bool {
	return func(username string) bool { return people.Person(username) == people.Person(me.Username) }
}

func eligibleFor(a v1alpha1.ApprovalStatus) people.Eligible {
	return people.Eligible{Users: a.Users, Groups: a.Groups}
}

// describeApproval says who has decided, and what is still needed.
func describeApproval(a v1alpha1.ApprovalStatus) string {
	var parts []string
	if len(a.RejectedBy) > 0 {
		parts = append(parts, "rejected by "+strings.Join(a.RejectedBy, ", "))
	}
	if len(a.ApprovedBy) > 0 {
		parts = append(parts, "approved by "+strings.Join(a.ApprovedBy, ", "))
	}
	if more := int(a.Required) - len(a.ApprovedBy); more > 0 {
		parts = append(parts, fmt.Sprintf("needs %d more from %s", more, eligibleFor(a)))
	}
	return strings.Join(parts, "; ")
}

// approveCommand is "" unless approving could help. Names and revisions have nothing that a shell would act on.
func approveCommand(g *v1alpha1.Gate) string {
	wanting := func(a v1alpha1.ApprovalStatus) bool {
		return len(a.ApprovedBy) < int(a.Required) || len(a.RejectedBy) > 0
	}
	if !isCurrent(g) || g.Status.ApprovalSubject == "" || g.Status.State == v1alpha1.Opened || !slices.ContainsFunc(g.Status.Approvals, wanting) {
		return ""
	}
	command := "kubectl gate approve " + g.Name + " -n " + g.Namespace
	if g.Spec.Revision.Valid() {
		command += " --revision " + string(g.Spec.Revision)
	}
	return command
}
