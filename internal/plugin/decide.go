package plugin

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/internal/plugin/change"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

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
	decision := change.Decision{Decision: o.decision, Revision: string(o.revision), Comment: o.comment, Force: o.force}
	decided, err := c.changes(cmd).Decide(cmd.Context(), inspect.NewFinder(c.client, nil), key, decision)
	if _, hasFailed := errors.AsType[change.FailedError](err); hasFailed {
		return fmt.Errorf("%w; give --force to approve it anyway", err)
	} else if err != nil {
		return err
	}
	if o.output != "" {
		return printGates(cmd.OutOrStdout(), o.output, []*unstructured.Unstructured{decided.Approval}, "")
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), safeLine(decided.Outcome))
	return err
}
