package plugin

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

type promoteOptions struct {
	waitOptions
	wait, latest bool
}

func newPromote(config *genericclioptions.ConfigFlags) *cobra.Command {
	o := &promoteOptions{waitOptions: waitOptions{config: config}}
	cmd := &cobra.Command{
		Use:   "promote NAME (REVISION | --latest) [--wait]",
		Short: "Ask a gate about a revision",
		Long: `Set a gate's revision, and with --wait, wait until it is open for that one.

On a gate that follows a target, another revision pauses the following. --latest sets the newest, and ends the pause.

With --wait the exit code is that of wait: 3 if the gate has failed for the revision, or has moved on to another.`,
		Example: "  kubectl gate promote api v2.1.0 -n shop --wait --timeout 1h",
		Args: func(_ *cobra.Command, args []string) error {
			if o.latest && len(args) != 1 || !o.latest && len(args) != 2 {
				return fmt.Errorf("promote takes a gate, as NAME or clustergate/NAME, and a revision or --latest, and got %d argument(s)", len(args))
			}
			return nil
		},
		ValidArgsFunction: completeFirstGate(config),
		RunE:              o.run,
	}
	cmd.Flags().BoolVar(&o.latest, "latest", false, "Set the newest revision that the gate can follow, and have it follow again")
	cmd.Flags().BoolVar(&o.wait, "wait", false, "Wait until the gate is open for the revision")
	cmd.Flags().Var((*durationFlag)(&o.timeout), "timeout", "How long to wait; 0 looks just once (default for ever)")
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "Print the gate, as name, json or yaml")
	return cmd
}

func (o *promoteOptions) run(cmd *cobra.Command, args []string) error {
	err := checkGateFormat(o.output)
	if !o.latest {
		err = errors.Join(err, o.revision.Set(args[1]))
	}
	if err != nil {
		return err
	}
	if cmd.Flags().Changed("timeout") && !o.wait {
		return errors.New("--timeout needs --wait")
	}
	c, key, err := connectFor(o.config, args[0])
	if err != nil {
		return err
	}
	var gate *unstructured.Unstructured
	var pauses bool
	if o.latest {
		gate, err = c.changes(cmd).PromoteLatest(cmd.Context(), key, "")
	} else {
		gate, pauses, err = c.changes(cmd).Promote(cmd.Context(), key, v1alpha1.Revision(o.revision))
	}
	if err != nil {
		return err
	} else if pauses {
		note(cmd.ErrOrStderr(), "this pauses its following, until you run promote with --latest")
	}
	o.revision = revisionFlag(inspect.Decode(gate).Spec.Revision)
	if !o.wait {
		return printGates(cmd.OutOrStdout(), o.output, []*unstructured.Unstructured{gate}, "is asked about revision "+string(o.revision))
	}
	o.promoted = key
	return o.await(cmd, c, args[:1])
}
