package plugin

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

type promoteOptions struct {
	waitOptions
	wait bool
}

func newPromote(config *genericclioptions.ConfigFlags) *cobra.Command {
	o := &promoteOptions{waitOptions: waitOptions{config: config}}
	cmd := &cobra.Command{
		Use:   "promote NAME REVISION [--wait]",
		Short: "Ask a gate about a revision",
		Long: `Set a gate's revision, and with --wait, wait until it is open for that one.

With --wait the exit code is that of wait: 3 if the gate has failed for the revision, or has moved on to another.`,
		Example: "  kubectl gate promote api v2.1.0 -n shop --wait --timeout 1h",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("promote takes a gate, as NAME or clustergate/NAME, and a revision, and got %d argument(s)", len(args))
			}
			return nil
		},
		ValidArgsFunction: completeFirstGate(config),
		RunE:              o.run,
	}
	cmd.Flags().BoolVar(&o.wait, "wait", false, "Wait until the gate is open for the revision")
	cmd.Flags().Var((*durationFlag)(&o.timeout), "timeout", "How long to wait; 0 looks just once (default for ever)")
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "Print the gate, as name, json or yaml")
	return cmd
}

func (o *promoteOptions) run(cmd *cobra.Command, args []string) error {
	if err := errors.Join(checkGateFormat(o.output), o.revision.Set(args[1])); err != nil {
		return err
	}
	if cmd.Flags().Changed("timeout") && !o.wait {
		return errors.New("--timeout needs --wait")
	}
	c, key, err := connectFor(o.config, args[0])
	if err != nil {
		return err
	}
	gate, err := promote(cmd, c, key, v1alpha1.Revision(o.revision))
	switch {
	case err != nil:
		return err
	case !o.wait:
		return printGates(cmd.OutOrStdout(), o.output, []*unstructured.Unstructured{gate}, "is asked about revision "+string(o.revision))
	}
	o.promoted = key
	return o.await(cmd, c, args[:1])
}

// promote names the caller, unless the gate has the revision already: whoever asked first stays the requester.
func promote(cmd *cobra.Command, c *cluster, key types.NamespacedName, revision v1alpha1.Revision) (*unstructured.Unstructured, error) {
	// It looks through a dry run, so that the right to patch is all that it takes.
	found, err := patchSpec(cmd.Context(), c, key, map[string]any{}, patchOptions{dryRun: true})
	if err != nil || inspect.Decode(found).Spec.Revision == revision {
		return found, err
	}
	by, err := c.author(cmd, "request")
	if err != nil {
		return nil, err
	}
	var requester *v1alpha1.Requester
	if by != nil {
		requester = &v1alpha1.Requester{User: *by, Revision: revision}
	}
	gate, err := patchSpec(cmd.Context(), c, key, map[string]any{"revision": revision, "requestedBy": requester}, patchOptions{})
	if apierrors.IsForbidden(err) { // as when another pipeline has just set the same revision
		again, lookErr := patchSpec(cmd.Context(), c, key, map[string]any{}, patchOptions{dryRun: true})
		if lookErr == nil && inspect.Decode(again).Spec.Revision == revision {
			return again, nil
		}
	}
	return gate, err
}
