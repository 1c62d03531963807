package plugin

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

func newHistory(config *genericclioptions.ConfigFlags) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:               "history NAME",
		Short:             "Show a gate's last 10 changes, and who was behind them",
		Example:           "  kubectl gate history api -n shop",
		Args:              oneGate,
		ValidArgsFunction: completeGates(config),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkStructuredFormat(output); err != nil {
				return err
			}
			c, key, err := connectFor(config, args[0])
			if err != nil {
				return err
			}
			gate, err := c.get(cmd.Context(), key)
			if err != nil {
				return err
			}
			history := append([]v1alpha1.HistoryEntry{}, gate.Status.History...)
			switch {
			case output != "":
				return printStructured(cmd.OutOrStdout(), output, history)
			case len(history) == 0:
				note(cmd.ErrOrStderr(), "%s has no history yet", inspect.Title(key))
				return nil
			}
			return printHistory(cmd.OutOrStdout(), history)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "Output format: json or yaml")
	return cmd
}

func printHistory(w io.Writer, history []v1alpha1.HistoryEntry) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TIME\tSTATE\tREVISION\tREASON\tBY\tMESSAGE")
	for _, e := range history {
		by := strings.Join(e.By, ",")
		if by != "" && !e.Verified {
			by = "(unverified) " + by // in front, where no name can hide it
		}
		cells := []string{e.Time.UTC().Format(time.RFC3339), string(e.State), e.Revision, e.Reason, by, e.Message}
		for i := range cells {
			cells[i] = cmp.Or(safeLine(cells[i]), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}
