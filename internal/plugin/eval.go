package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/inspect/dryrun"
	"gate.sh/controller/internal/inspect/manifest"
	"gate.sh/controller/internal/inspect/warnings"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

type evalOptions struct {
	config         *genericclioptions.ConfigFlags
	input          manifest.Input
	calls          callOptions
	queries        queryOptions
	local, strict  bool
	at, output     string
	readinessRules string
}

func newEval(config *genericclioptions.ConfigFlags) *cobra.Command {
	o := &evalOptions{config: config}
	cmd := &cobra.Command{
		Use:   "eval -f FILE",
		Short: "Check gates and evaluate them once, changing nothing",
		Long: `Check gates as the API server would, and evaluate them once, leaving consolidation aside.

Targets are read from the cluster with your own rights, or with --local from the given files.
Classes and approvals in the files count either way.
External calls are made only with --external, and queries only with --prometheus.
The exit code is 0 if every gate is open, 1 if some are closed, and 2 if the input is invalid
or, with --strict, has warnings.`,
		Example: `  kubectl gate eval -f gate.yaml
  kubectl gate eval --local -f gate.yaml -f objects.yaml --at 2026-06-05T12:00:00Z
  kubectl get deployments -o yaml | kubectl gate eval --local -f gate.yaml -f - -o json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q: put -f before each file", args[0])
			}
			return nil
		},
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringSliceVarP(&o.input.Paths, "filename", "f", nil, "A file or folder of YAML or JSON, or - for standard input; may be repeated")
	flags.BoolVarP(&o.input.Recursive, "recursive", "R", false, "Read the folders inside a folder too")
	flags.BoolVar(&o.local, "local", false, "Use no cluster: targets are the objects in the files")
	flags.BoolVar(&o.strict, "strict", false, "Exit with 2 if there are warnings")
	flags.StringVar(&o.readinessRules, "readiness-rules", "", "A file of readiness rules, as the controller's flag of this name takes")
	flags.StringVar(&o.at, "at", "", "The time to evaluate at, in RFC 3339 (default now)")
	flags.StringVarP(&o.output, "output", "o", "", "Print the gates with their status, as json or yaml")
	o.calls.addFlags(flags)
	o.queries.addFlags(flags)
	return cmd
}

func (o *evalOptions) run(cmd *cobra.Command, _ []string) error {
	ctx, errOut := cmd.Context(), cmd.ErrOrStderr()
	o.input.Stdin = cmd.InOrStdin()
	if checkStructuredFormat(o.output) != nil {
		return fmt.Errorf("--output: %q is neither json nor yaml", o.output)
	}
	if len(o.input.Paths) == 0 {
		return errors.New("no input: give -f with a file, a folder or -")
	}
	now, err := o.now()
	if err != nil {
		return err
	}
	gates, world, err := o.load(ctx, errOut, now)
	if err != nil {
		return err
	}
	warned := warn(ctx, errOut, gates, world)
	results, err := o.evaluate(ctx, gates, world, now)
	if err != nil {
		return err
	}
	if err := printResults(cmd.OutOrStdout(), o.output, results); err != nil {
		return err
	}
	if o.strict && warned > 0 {
		return fmt.Errorf("--strict: there are %d warning(s)", warned)
	}
	if slices.ContainsFunc(results, func(r dryrun.Result) bool { return r.Status.State != v1alpha1.Opened }) {
		return exitClosed
	}
	return nil
}

func (o *evalOptions) evaluate(ctx context.Context, gates []manifest.Gate, world dryrun.World, now time.Time) ([]dryrun.Result, error) {
	client, err := o.calls.client(world)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	calls, err := o.calls.open(client)
	if err != nil {
		return nil, err
	}
	answers, err := o.queries.open(ctx, client.Do)
	if err != nil {
		return nil, err
	}
	calls.Answer = answers.answer
	results, err := dryrun.Evaluate(ctx, gates, world, calls, now)
	if err != nil {
		return nil, err
	}
	return results, answers.unused()
}

// warn prints the gates' warnings, and returns their number.
func warn(ctx context.Context, w io.Writer, gates []manifest.Gate, world warnings.World) (count int) {
	for _, gate := range gates {
		for _, text := range slices.Concat(gate.Warnings, warnings.For(ctx, gate.Program, gate.GetNamespace(), world)) {
			fmt.Fprintln(w, "warning:", safeLine(gate.Wrap(errors.New(text)).Error()))
			count++
		}
	}
	return count
}

func (o *evalOptions) now() (time.Time, error) {
	if o.at == "" {
		return time.Now(), nil
	}
	at, err := time.Parse(time.RFC3339, o.at)
	if err != nil {
		return at, fmt.Errorf("--at: %q is not an RFC 3339 time, such as 2026-06-05T12:00:00Z or 2026-06-05T14:00:00+02:00", o.at)
	}
	return at, nil
}
