package plugin

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/internal/rules/value"
)

// maxCell keeps a row within a few lines of a terminal.
const maxCell = 240

type blockersOptions struct {
	config *genericclioptions.ConfigFlags
	selection
	output string
	watch  bool
}

func newBlockers(config *genericclioptions.ConfigFlags) *cobra.Command {
	o := &blockersOptions{config: config}
	cmd := &cobra.Command{
		Use:   "blockers [-A] [-l SELECTOR]",
		Short: "Show the root causes that keep gates closed, most gates first",
		Example: `  kubectl gate blockers -A
  kubectl gate blockers -n shop -l wave=1 --watch`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q: choose gates with -n, -A or -l, or use explain for one", args[0])
			}
			return nil
		},
		RunE: o.run,
	}
	addSelectionFlags(cmd, &o.selection)
	cmd.Flag("all-namespaces").Usage += ", and the ClusterGates"
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "Output format: json or yaml")
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "Print them again whenever they change")
	return cmd
}

func (o *blockersOptions) run(cmd *cobra.Command, _ []string) error {
	if err := checkStructuredFormat(o.output); err != nil {
		return err
	}
	selector, err := labels.Parse(o.labels)
	if err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	c, err := connect(o.config)
	if err != nil {
		return err
	}
	namespace := c.namespace
	if o.all {
		namespace = ""
	}
	s, err := inspect.NewSurvey(c.config, c.finder, namespace, selector, func(text string) { note(cmd.ErrOrStderr(), "%s", text) })
	if err != nil {
		return err
	}
	defer s.Close()
	out, shown := cmd.OutOrStdout(), ""
	show := func(ctx context.Context) error {
		found, err := s.Trace(ctx, time.Now())
		if err != nil {
			return err
		}
		var text strings.Builder
		if err := printReport(&text, found, namespace, o.output); err != nil || text.String() == shown {
			return err
		}
		_, err = io.WriteString(out, o.separator(out, shown == "")+text.String())
		shown = text.String()
		return err
	}
	if o.watch {
		return s.Watch(cmd.Context(), show)
	}
	if err := s.List(cmd.Context()); err != nil {
		return err
	}
	return show(cmd.Context())
}

func (o *blockersOptions) separator(out io.Writer, first bool) string {
	const clearScreen = "\x1b[H\x1b[2J"
	switch {
	case o.watch && o.output == "" && isTerminal(out):
		return clearScreen
	case first || o.output == "json":
		return ""
	case o.output == "yaml":
		return "---\n"
	}
	return "\nAt " + time.Now().UTC().Format(time.RFC3339) + ":\n"
}

func printReport(w io.Writer, r *inspect.Report, namespace, format string) error {
	if format != "" {
		return printStructured(w, format, r)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if len(r.Blockers) > 0 {
		fmt.Fprintln(table, "GATES\tNAMESPACES\tSINCE\tOWNER\tCAUSE")
	}
	for _, b := range r.Blockers {
		since := "-"
		if !b.Since.IsZero() {
			since = b.Since.UTC().Format(time.RFC3339)
		}
		owner := cmp.Or(value.Clip(inspect.ListSome(b.Owners, 2), 60), "-")
		fmt.Fprintf(table, "%d\t%d\t%s\t%s\t%s\n", b.Gates, b.Namespaces, since, safeLine(owner), safeLine(describeCause(b)+describePlace(b)))
	}
	scope := ""
	if namespace != "" {
		scope = " in the namespace " + namespace + "; -A looks at all"
	}
	fmt.Fprintf(table, "%d of %d gates are not open%s.\n", r.Closed, r.Gates, scope)
	return table.Flush()
}

func describeCause(b *inspect.RootCause) string {
	text := b.Detail
	if !strings.Contains(text, b.Subject+" ") {
		text = b.Subject + ": " + text
	}
	text = value.Clip(text, maxCell)
	if !b.Until.IsZero() {
		text += "; until " + b.Until.UTC().Format(time.RFC3339)
	}
	if b.ApproveWith != "" {
		text += "; to approve, run: " + b.ApproveWith
	}
	return text
}

// describePlace names a gate that the cause blocks directly, unless its subject does, and says what that is for.
func describePlace(b *inspect.RootCause) (text string) {
	if !strings.Contains(b.Subject, b.Nearest[0]) {
		text = "; at " + b.Nearest[0]
		if len(b.Nearest) > 1 {
			text += " and others"
		}
	}
	if b.Description != "" {
		text += "; the gate is for: " + b.Description
	}
	return text
}
