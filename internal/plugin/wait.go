package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

type waitOptions struct {
	config *genericclioptions.ConfigFlags
	selection
	timeout time.Duration
	output  string
	// revision, if set, is what the gates must be open for.
	revision revisionFlag
	// promoted is a gate that has just been given it.
	promoted types.NamespacedName
}

func newWait(config *genericclioptions.ConfigFlags) *cobra.Command {
	o := &waitOptions{config: config}
	cmd := &cobra.Command{
		Use:   "wait (NAME... | -l SELECTOR | -A)",
		Short: "Wait until gates are open",
		Long: `Wait until all the gates are open at once, each for its current spec.

A gate that does not exist yet is waited for, and so is an API server that is away.
The exit code is 0 once they are open, 1 at the timeout, 2 for a usage or access error, and 3 if a gate is stalled
or, with --revision, has moved on to another.`,
		Example: `  kubectl gate wait release clustergate/freeze --timeout 30m
  kubectl gate wait api --revision v2.1.0
  kubectl gate wait -A -l wave=1`,
		ValidArgsFunction: completeGates(config),
		RunE:              o.run,
	}
	addSelectionFlags(cmd, &o.selection)
	cmd.Flags().Var(&o.revision, "revision", "Wait until the gates are open for this revision")
	cmd.Flags().Var((*durationFlag)(&o.timeout), "timeout", "How long to wait; 0 looks just once (default for ever)")
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "Print the open gates, as name, json or yaml")
	return cmd
}

func (o *waitOptions) run(cmd *cobra.Command, args []string) error {
	c, err := connect(o.config)
	if err != nil {
		return err
	}
	return o.await(cmd, c, args)
}

func (o *waitOptions) await(cmd *cobra.Command, c *cluster, args []string) error {
	followers, err := o.followers(c, args)
	if err := errors.Join(err, checkGateFormat(o.output)); err != nil {
		return err
	}
	var deadline <-chan time.Time
	limited := cmd.Flags().Changed("timeout") && o.timeout >= 0
	if limited && o.timeout > 0 {
		deadline = time.After(o.timeout)
	}

	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	updates := make(chan update)
	for _, f := range followers {
		running.Go(func() { f.follow(ctx, updates) })
	}

	display := &progress{w: cmd.ErrOrStderr(), terminal: isTerminal(cmd.ErrOrStderr())}
	state := newWaitState(followers, v1alpha1.Revision(o.revision))
	state.had[o.promoted] = true
	clock := time.NewTicker(inspect.OverdueAfter / 2)
	defer clock.Stop()
	for {
		select {
		case <-deadline:
			return display.fail(exitClosed, "timed out", state.sorted(phaseWaiting))
		case <-clock.C:
			state.rejudge(time.Now())
		case s := <-updates:
			if s.fatal != nil {
				display.clear()
				return s.fatal
			}
			state.see(s, time.Now())
		}
		if state.count(phaseWaiting) == 0 || state.count(phaseStalled) > 0 {
			state.rejudge(time.Now()) // the result must hold at this instant
		}
		switch {
		case state.count(phaseSuperseded) > 0:
			return display.fail(exitStalled, "superseded", state.sorted(phaseSuperseded))
		case state.count(phaseStalled) > 0:
			return display.fail(exitStalled, "stalled", state.sorted(phaseStalled))
		case state.count(phaseWaiting) == 0:
			display.clear()
			open := state.open()
			noteOtherGuards(cmd, c, open)
			return printGates(cmd.OutOrStdout(), o.output, open, strings.TrimSuffix("is open for revision "+string(o.revision), " for revision "))
		case !state.allHeard():
		case limited && o.timeout == 0:
			return display.fail(exitClosed, "not open", state.sorted(phaseWaiting))
		default:
			display.show(state)
		}
	}
}

// noteOtherGuards warns that the deployment which follows may be refused. A slow answer must not hold up a pipeline.
func noteOtherGuards(cmd *cobra.Command, c *cluster, open []*unstructured.Unstructured) {
	ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
	defer cancel()
	guarding := inspect.NewGuarding(c.client)
	for _, u := range open {
		if u.GetLabels()[v1alpha1.GuardingLabel] != "true" {
			continue
		}
		g := inspect.Decode(u)
		for _, other := range guarding.Others(ctx, &g, time.Now()) {
			note(cmd.ErrOrStderr(), "a workload of gate %s may still be refused: %s", g.Name, inspect.DescribeOtherGuard(other))
		}
	}
}

func (o *waitOptions) followers(c *cluster, args []string) ([]*follower, error) {
	switch selecting := o.all || o.labels != ""; {
	case selecting && len(args) > 0:
		return nil, errors.New("give names, or -l and -A, but not both")
	case selecting:
		if _, err := labels.Parse(o.labels); err != nil {
			return nil, fmt.Errorf("--selector: %w", err)
		}
		q := inspect.Query{Namespace: c.namespace}
		if o.all {
			q.Namespace = ""
		}
		return []*follower{{client: q.Client(c.client), labels: o.labels, title: strings.TrimSpace("Gates " + o.labels)}}, nil
	case len(args) == 0:
		return nil, errors.New("name a gate, or select some with -l or -A")
	}
	var followers []*follower
	for _, arg := range args {
		key, err := parseGate(arg, c.namespace)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(followers, func(f *follower) bool { return f.title == inspect.Title(key) }) {
			followers = append(followers, &follower{client: inspect.QueryFor(key).Client(c.client), name: key.Name, title: inspect.Title(key)})
		}
	}
	return followers, nil
}
