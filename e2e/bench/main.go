// Command bench measures any controller of the gate.sh API from outside, on a real control plane,
// against what that control plane can do with no controller running.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	maxGates = 100_000
	// fullSize is the load at which idling, fairness and replicas are measured too.
	fullSize = 10_000
)

type options struct {
	controller, plugin, crds, policies, results, chart string
	// ours means that the controller has this project's flags and metrics, which some figures need.
	ours bool
	runs int
	// soak and endure are the lengths of the two long suites.
	soak, endure time.Duration
}

// namedSuites are all but those that are a number of gates.
var namedSuites = map[string]func(*bench){
	"pods": (*bench).pods, "writes": (*bench).writes, "hostile": (*bench).hostile,
	"shared-queries": (*bench).sharedQueries, "own-queries": (*bench).ownQueries, "soak": (*bench).soaks,
	"classes": (*bench).classes, "approvals": (*bench).approvals, "policies": (*bench).policedWrites,
	"guards": (*bench).guards, "release": (*bench).release, "records": (*bench).records, "notifications": (*bench).notifications, "follow": (*bench).follow, "console": (*bench).console,
	"fleet": (*bench).fleet, "shared-pods": (*bench).sharedPods, "plugin": (*bench).commands, "busy": (*bench).busyObjects,
	"endurance": (*bench).endurance,
}

func suiteNames() string { return strings.Join(slices.Sorted(maps.Keys(namedSuites)), ", ") }

func main() {
	log.SetFlags(log.Ltime)
	var o options
	flag.StringVar(&o.controller, "controller", "bin/gate-controller", "The controller's command line, split at spaces. It gets KUBECONFIG.")
	flag.StringVar(&o.plugin, "plugin", "bin/kubectl-gate", "The plugin's program.")
	flag.StringVar(&o.crds, "crds", "manifests/crds", "The folder of its CRDs.")
	flag.StringVar(&o.policies, "policies", "manifests/policies", "The folder of its admission policies.")
	flag.BoolVar(&o.ours, "ours", true, "Whether it has this project's flags and metrics. If not, the figures that need them are left out.")
	flag.StringVar(&o.results, "results", "", "A JSON file to merge the figures into.")
	flag.StringVar(&o.chart, "chart", "", "An SVG file to draw latency and memory in, from all the results.")
	flag.IntVar(&o.runs, "runs", 1, "How often to run each suite. Its figures are then medians.")
	flag.DurationVar(&o.soak, "soak", time.Hour, "How long the gates of the suite soak do.")
	flag.DurationVar(&o.endure, "endure", time.Hour, "How long releases flow in the suite endurance.")
	timeout := flag.Duration("timeout", 6*time.Hour, "When to give up.")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: bench [flags] SUITE...\nA suite is a number of gates, or one of", suiteNames())
		flag.PrintDefaults()
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithTimeout(ctx, *timeout)
	err := run(ctx, o, flag.Args())
	cancel()
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options, names []string) error {
	suites := maps.Clone(namedSuites)
	for _, name := range names {
		if n, err := strconv.Atoi(name); err == nil && n >= 500 && n <= maxGates {
			suites[name] = func(b *bench) { b.gates(n) }
		} else if suites[name] == nil {
			return fmt.Errorf("suite %q is not %s, or a number of gates from 500 to %d", name, suiteNames(), maxGates)
		}
	}
	if len(strings.Fields(o.controller)) == 0 {
		return errors.New("-controller is empty")
	}
	if o.runs < 1 {
		return errors.New("-runs is less than 1")
	}
	all, err := loadResults(o.results)
	if err != nil {
		return err
	}
	for _, name := range names {
		runs := make([]figures, o.runs)
		for i := range runs {
			fmt.Printf("\n== %s, run %d of %d\n", name, i+1, o.runs)
			runs[i], err = measure(ctx, o, suites[name])
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		medians, table := summarize(runs)
		all[name] = medians
		if o.runs > 1 {
			fmt.Printf("\n== %s, median and range\n%s", name, table)
		}
		if err := all.save(o.results); err != nil {
			return err
		}
	}
	if o.chart == "" {
		return nil
	}
	return os.WriteFile(o.chart, all.chart(), 0o644)
}
