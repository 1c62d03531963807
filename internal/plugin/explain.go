package plugin

import (
	"io"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/internal/inspect/dryrun"
)

func newExplain(config *genericclioptions.ConfigFlags) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "explain NAME",
		Short: "Show what keeps a gate closed, through the gates that it depends on",
		Example: `  kubectl gate explain release -n shop
  kubectl gate explain clustergate/freeze -o json`,
		Args:              oneGate,
		ValidArgsFunction: completeFirstGate(config),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkStructuredFormat(output); err != nil {
				return err
			}
			c, key, err := connectFor(config, args[0])
			if err != nil {
				return err
			}
			policies, err := dryrun.NewCluster(c.config)
			if err != nil {
				return err
			}
			finder := c.finder()
			gates, err := finder.Find(cmd.Context(), inspect.QueryFor(key))
			if err != nil {
				return err
			}
			tree, err := inspect.Explain(cmd.Context(), finder, policies, gates[0], time.Now(), output != "")
			if err != nil {
				return err
			}
			tree.WaitingPods, err = inspect.WaitingPods(cmd.Context(), c.client, key)
			if err != nil {
				note(cmd.ErrOrStderr(), "the Pods that wait could not be counted: %v", err)
			}
			tree.OtherGuards = inspect.NewGuarding(c.client).Others(cmd.Context(), &gates[0].Gate, time.Now())
			w := cmd.OutOrStdout()
			if output != "" {
				return printStructured(w, output, tree)
			}
			_, err = io.WriteString(w, gateOutline(tree, paletteFor(w)).String())
			return err
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "Output format: json or yaml")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json", "yaml"}, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}
