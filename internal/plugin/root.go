// Package plugin has the commands of kubectl-gate.
package plugin

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"gate.sh/controller/internal/version"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// Run runs a command line, and returns its exit code.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	root := newRoot()
	root.SetArgs(append([]string{}, args...)) // given nil, cobra reads os.Args
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	return report(streams.ErrOut, root.ExecuteContext(ctx))
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-gate",
		Short:         "Work with Gates and ClusterGates",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl gate"},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	config := genericclioptions.NewConfigFlags(true)
	config.AddFlags(root.PersistentFlags())
	root.AddCommand(newWait(config), newOverride(config, "open", v1alpha1.Opened), newOverride(config, "close", v1alpha1.Closed), newOverride(config, "resume", ""))
	root.AddCommand(newDecide(config, "approve", v1alpha1.Approved), newDecide(config, "reject", v1alpha1.Rejected), newExcept(config), newHistory(config), newRecords(config), newNotify(config))
	root.AddCommand(newPromote(config), newEval(config), newExplain(config), newBlockers(config), newReleases(config), newUI(config), newGraph(config), newGrants(config), newVersion())
	return root
}

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the plugin's version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "kubectl-gate", version.Get())
			return err
		},
	}
}
