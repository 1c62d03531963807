package plugin

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

type historyOptions struct {
	config   *genericclioptions.ConfigFlags
	revision revisionFlag
	output   string
}

func newHistory(config *genericclioptions.ConfigFlags) *cobra.Command {
	o := &historyOptions{config: config}
	cmd := &cobra.Command{
		Use:   "history NAME [--revision REVISION]",
		Short: "Show a gate's last 10 changes, or all that has happened to one revision",
		Example: `  kubectl gate history api -n shop
  kubectl gate history api -n shop --revision v2.1.0`,
		Args:              oneGate,
		ValidArgsFunction: completeGates(config),
		RunE:              o.run,
	}
	cmd.Flags().Var(&o.revision, "revision", "Show this revision's record, which outlives the gate")
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "Output format: json or yaml")
	return cmd
}

func (o *historyOptions) run(cmd *cobra.Command, args []string) error {
	if err := checkStructuredFormat(o.output); err != nil {
		return err
	}
	c, key, err := connectFor(o.config, args[0])
	if err != nil {
		return err
	}
	if o.revision != "" {
		return o.showRevision(cmd, c, key)
	}
	gate, err := inspect.Get(cmd.Context(), c.client, key)
	if err != nil {
		return err
	}
	history := append([]v1alpha1.HistoryEntry{}, gate.Status.History...)
	switch {
	case o.output != "":
		return printStructured(cmd.OutOrStdout(), o.output, history)
	case len(history) == 0:
		note(cmd.ErrOrStderr(), "%s has no history yet", inspect.Title(key))
		return nil
	}
	return printHistory(cmd.OutOrStdout(), history)
}

// showRevision finds several records if gates of that name have had different rules.
func (o *historyOptions) showRevision(cmd *cobra.Command, c *cluster, key types.NamespacedName) error {
	if key.Namespace == "" {
		return errNoClusterRecords
	}
	found, err := c.records(cmd.Context(), inspect.RecordQuery{Namespace: key.Namespace, Gate: key.Name, Revision: string(o.revision)})
	switch {
	case err != nil:
		return err
	case len(found) == 0:
		return fmt.Errorf("%s has no record of revision %s; kubectl gate records %s -n %s lists those that it has", inspect.Title(key), o.revision, key.Name, key.Namespace)
	case o.output != "":
		return printStructured(cmd.OutOrStdout(), o.output, asList(found))
	}
	for i := range found {
		if i > 0 {
			fmt.Fprint(cmd.OutOrStdout(), "\nAn earlier gate of this name had the revision too.\n\n")
		}
		if err := printStory(cmd.OutOrStdout(), &found[i]); err != nil {
			return err
		}
	}
	return nil
}

func printHistory(w io.Writer, history []v1alpha1.HistoryEntry) error {
	rows := [][]string{{"TIME", "STATE", "REVISION", "REASON", "BY", "MESSAGE"}}
	for _, e := range history {
		at := e.Time.UTC().Format(time.RFC3339)
		for _, r := range e.Rejections {
			if r.Revision != e.Revision || e.Reason != v1alpha1.ReasonFailed { // or the entry's own row says it
				rows = append(rows, []string{at, string(e.State), r.Revision, string(v1alpha1.Rejected), markUnverified(r.By, r.Verified), r.Comment})
			}
		}
		by := markUnverified(strings.Join(e.By, ","), e.Verified)
		if request := e.Request; by == "" && request != nil && request.By != "" && !request.Automatic {
			by = markUnverified(request.By+" (requester)", request.Verified)
		}
		rows = append(rows, []string{at, string(e.State), e.Revision, e.Reason, by, e.Message})
	}
	return printTable(w, rows)
}
