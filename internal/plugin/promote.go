package plugin

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/util/retry"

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
	if o.latest {
		gate, err = o.promoteLatest(cmd, c, key)
	} else {
		gate, err = promote(cmd, c, key, v1alpha1.Revision(o.revision))
	}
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
	spec, err := request(cmd, c, revision)
	if err != nil {
		return nil, err
	}
	gate, err := patchSpec(cmd.Context(), c, key, spec, patchOptions{})
	if err == nil && inspect.Decode(found).Status.Follow != nil && inspect.Decode(found).Status.Follow.Latest != string(revision) {
		note(cmd.ErrOrStderr(), "this pauses its following, until you run promote with --latest")
	}
	if apierrors.IsForbidden(err) { // as when another pipeline has just set the same revision
		again, lookErr := patchSpec(cmd.Context(), c, key, map[string]any{}, patchOptions{dryRun: true})
		if lookErr == nil && inspect.Decode(again).Spec.Revision == revision {
			return again, nil
		}
	}
	return gate, err
}

// request gives the fields of the spec that ask for a revision in the caller's name.
func request(cmd *cobra.Command, c *cluster, revision v1alpha1.Revision) (map[string]any, error) {
	by, err := c.author(cmd, "request")
	spec := map[string]any{"revision": revision, "requestedBy": nil}
	if by != nil {
		spec["requestedBy"] = map[string]any{"username": by.Username, "revision": revision, "automatic": nil}
	}
	return spec, err
}

// promoteLatest says in an annotation that following is to go on, since the revision may be the newest already.
func (o *promoteOptions) promoteLatest(cmd *cobra.Command, c *cluster, key types.NamespacedName) (patched *unstructured.Unstructured, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		found, err := patchSpec(cmd.Context(), c, key, map[string]any{}, patchOptions{dryRun: true})
		if err != nil {
			return err
		}
		gate, spec := inspect.Decode(found), map[string]any{}
		if gate.Status.Follow == nil {
			return fmt.Errorf("%s follows nothing, or has not been evaluated yet: give a revision", inspect.Title(key))
		} else if o.revision.Set(gate.Status.Follow.Latest) != nil {
			return fmt.Errorf("%s has no revision to follow yet", inspect.Title(key))
		}
		if latest := v1alpha1.Revision(o.revision); latest != gate.Spec.Revision {
			gate.Generation++
			spec, err = request(cmd, c, latest)
		}
		if err == nil {
			resume := map[string]string{v1alpha1.ResumeAnnotation: v1alpha1.ResumeValue(string(gate.UID), gate.Generation)}
			patched, err = patchSpec(cmd.Context(), c, key, spec, patchOptions{resourceVersion: gate.ResourceVersion, annotations: resume})
		}
		return err
	})
	return patched, err
}
