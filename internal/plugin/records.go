package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/evidence/records"
	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

var errNoClusterRecords = errors.New("a ClusterGate has no records, since those live in a gate's namespace")

type recordsOptions struct {
	config *genericclioptions.ConfigFlags
	all    bool
	since  time.Duration
	output string
}

func newRecords(config *genericclioptions.ConfigFlags) *cobra.Command {
	o := &recordsOptions{config: config}
	cmd := &cobra.Command{
		Use:   "records [NAME] [-A] [--since DURATION]",
		Short: "List what has become of each revision, also of gates that have been deleted",
		Example: `  kubectl gate records api -n shop
  kubectl gate records -A --since 90d -o csv > releases.csv`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFirstGate(config),
		RunE:              o.run,
	}
	cmd.Flags().BoolVarP(&o.all, "all-namespaces", "A", false, "List the records of all namespaces")
	cmd.Flags().Var((*durationFlag)(&o.since), "since", "List only records with an event in this much time, such as 90d")
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "Output format: json, yaml or csv")
	return cmd
}

func (o *recordsOptions) run(cmd *cobra.Command, args []string) error {
	if !slices.Contains([]string{"", "json", "yaml", "csv"}, o.output) {
		return fmt.Errorf("--output must be json, yaml or csv, not %q", o.output)
	}
	c, err := connect(o.config)
	if err != nil {
		return err
	}
	query, err := o.query(c, args, cmd.Flags().Changed("since"))
	if err != nil {
		return err
	}
	found, err := c.records(cmd.Context(), query)
	switch w := cmd.OutOrStdout(); {
	case err != nil:
		return err
	case o.output == "csv":
		return printRecordsCSV(w, found)
	case o.output != "":
		return printStructured(w, o.output, asList(found))
	case len(found) == 0:
		note(cmd.ErrOrStderr(), "no records found in %s; only a Gate with a revision has any", cmp.Or(query.Namespace, "any namespace"))
		return nil
	default:
		return printRecords(w, found, o.all)
	}
}

func (o *recordsOptions) query(c *cluster, args []string, hasSince bool) (q inspect.RecordQuery, _ error) {
	if !o.all {
		q.Namespace = c.namespace
	}
	if hasSince && o.since <= 0 {
		return q, fmt.Errorf("--since is %s, and must be above 0", o.since)
	} else if hasSince {
		q.Since = time.Now().Add(-o.since)
	}
	if len(args) == 0 {
		return q, nil
	}
	key, err := parseGate(args[0], c.namespace)
	if err == nil && key.Namespace == "" {
		err = errNoClusterRecords
	}
	q.Gate = key.Name
	return q, err
}

func (c *cluster) records(ctx context.Context, query inspect.RecordQuery) ([]v1alpha1.GateRecord, error) {
	client, err := records.NewClient(c.config)
	if err != nil {
		return nil, err
	}
	return inspect.Records(ctx, client, query)
}

func printRecords(w io.Writer, all []v1alpha1.GateRecord, withNamespace bool) error {
	rows := [][]string{{"NAMESPACE", "GATE", "REVISION", "OUTCOME", "REQUESTED", "PASSED", "REQUESTED BY", "APPROVED BY"}}
	for _, record := range all {
		r := &record.Spec
		rows = append(rows, []string{
			record.Namespace, r.Gate.Name, string(r.Revision), string(r.Outcome), instant(r.RequestedAt), instant(r.PassedAt),
			markUnverified(r.RequestedBy, r.RequesterVerified), strings.Join(approversOf(r), ","),
		})
	}
	for i := range rows {
		if !withNamespace {
			rows[i] = rows[i][1:]
		}
	}
	return printTable(w, rows)
}

func approversOf(r *v1alpha1.GateRecordSpec) (names []string) {
	for _, approval := range inspect.ApprovalsOf(r) {
		names = append(names, approval.By)
	}
	return names
}

// instant is "" for nil.
func instant(t *v1alpha1.Time) string {
	if t == nil {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// markUnverified puts the mark in front, where no name can hide it.
func markUnverified(names string, verified bool) string {
	if names == "" || verified {
		return names
	}
	return "(unverified) " + names
}

// printTable shows an empty cell as a dash.
func printTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(safeLine(cell), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}
