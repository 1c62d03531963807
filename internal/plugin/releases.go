package plugin

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/inspect"
)

type releasesOptions struct {
	config *genericclioptions.ConfigFlags
	selection
	output string
}

func newReleases(config *genericclioptions.ConfigFlags) *cobra.Command {
	o := &releasesOptions{config: config}
	cmd := &cobra.Command{
		Use:     "releases [-A] [-l SELECTOR]",
		Short:   "Show the revision and the state of each service in each stage",
		Example: "  kubectl gate releases -A",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q: choose gates with -n, -A or -l", args[0])
			}
			return nil
		},
		RunE: o.run,
	}
	addSelectionFlags(cmd, &o.selection)
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "Output format: json or yaml")
	return cmd
}

func (o *releasesOptions) run(cmd *cobra.Command, _ []string) error {
	if err := checkStructuredFormat(o.output); err != nil {
		return err
	}
	if _, err := labels.Parse(o.labels); err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	c, err := connect(o.config)
	if err != nil {
		return err
	}
	q, finder := inspect.Query{Namespace: c.namespace, Labels: o.labels}, c.finder()
	if o.all {
		q.Namespace = ""
	}
	gates, err := finder.Find(cmd.Context(), q)
	if err != nil {
		return err
	}
	releases, err := inspect.FindReleases(cmd.Context(), finder, gates, time.Now())
	switch {
	case err != nil:
		return err
	case o.output != "":
		return printStructured(cmd.OutOrStdout(), o.output, releases)
	case len(releases.Services) == 0:
		note(cmd.ErrOrStderr(), "none of the %s has or follows a revision", q)
		return nil
	}
	for _, unread := range releases.Unread {
		note(cmd.ErrOrStderr(), "%s", unread)
	}
	return printReleases(cmd.OutOrStdout(), releases)
}

func printReleases(w io.Writer, r *inspect.Releases) error {
	for i, table := range r.Tables() {
		rows := [][]string{append([]string{"SERVICE"}, table.Stages...)}
		for _, service := range table.Services {
			rows = append(rows, releaseRow(service, table.Stages))
		}
		if i > 0 {
			fmt.Fprintln(w)
		}
		if err := printTable(w, rows); err != nil {
			return err
		}
	}
	return nil
}

func releaseRow(service inspect.Service, stages []string) []string {
	cells := map[string][]string{}
	for _, g := range service.Gates {
		text := cmp.Or(g.Revision, "-") + " " + string(g.State)
		if g.Paused {
			text += " (paused)"
		}
		cells[g.Stage] = append(cells[g.Stage], text)
	}
	row := []string{service.Name}
	for _, stage := range stages {
		row = append(row, strings.Join(cells[stage], ", "))
	}
	return row
}
