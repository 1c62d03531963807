package plugin

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/internal/plugin/graph"
)

var graphFormats = map[string]func(inspect.Graph) string{"mermaid": graph.Mermaid, "dot": graph.DOT}

func newGraph(config *genericclioptions.ConfigFlags) *cobra.Command {
	var (
		selected selection
		output   string
	)
	cmd := &cobra.Command{
		Use:   "graph [NAME...]",
		Short: "Draw gates and the gates that they depend on",
		Example: `  kubectl gate graph -n shop
  kubectl gate graph release clustergate/freeze
  kubectl gate graph -A -o dot | dot -Tsvg > gates.svg`,
		ValidArgsFunction: completeGates(config),
		RunE: func(cmd *cobra.Command, names []string) error {
			format, ok := graphFormats[output]
			if !ok {
				return fmt.Errorf("--output must be mermaid or dot, not %q", output)
			}
			if len(names) > 0 && (selected.all || selected.labels != "") {
				return errors.New("give either names, or -A and -l, not both")
			}
			if _, err := labels.Parse(selected.labels); err != nil {
				return fmt.Errorf("--selector: %w", err)
			}
			c, err := connect(config)
			if err != nil {
				return err
			}
			finder := c.finder()
			roots, err := graphRoots(cmd, finder, c.namespace, names, selected)
			if err != nil {
				return err
			}
			if len(roots) == 0 {
				note(cmd.ErrOrStderr(), "no gates found")
			}
			g, err := inspect.BuildGraph(cmd.Context(), finder, roots)
			if err != nil {
				return err
			}
			_, err = io.WriteString(cmd.OutOrStdout(), format(g))
			return err
		},
	}
	addSelectionFlags(cmd, &selected)
	cmd.Flags().StringVarP(&output, "output", "o", "mermaid", "Output format: mermaid or dot")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"mermaid", "dot"}, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

// graphRoots reads the gates that the command line asks for.
func graphRoots(cmd *cobra.Command, f *inspect.Finder, namespace string, names []string, selected selection) ([]*inspect.Gate, error) {
	var queries []inspect.Query
	for _, name := range names {
		key, err := parseGate(name, namespace)
		if err != nil {
			return nil, err
		}
		queries = append(queries, inspect.QueryFor(key))
	}
	if selected.all {
		queries = []inspect.Query{{Labels: selected.labels}, {ClusterScoped: true, Labels: selected.labels}}
	} else if len(names) == 0 {
		queries = []inspect.Query{{Namespace: namespace, Labels: selected.labels}}
	}
	var roots []*inspect.Gate
	for _, q := range queries {
		gates, err := f.Find(cmd.Context(), q)
		if selected.all && q.ClusterScoped && apierrors.IsForbidden(err) {
			note(cmd.ErrOrStderr(), "you may not list ClusterGates, so only those that a Gate selects are drawn")
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, gates...)
	}
	return roots, nil
}
