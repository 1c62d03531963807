package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"

	"gate.sh/controller/hack/demo/standin"
	"gate.sh/controller/internal/testing/testenv"
)

// queryRules matches the lists of queries in the guide's gates.
var queryRules = regexp.MustCompile(`(?m)^  (when|failWhen):\n(    .*\n)+`)

func withoutQueries(manifest string) string { return queryRules.ReplaceAllString(manifest, "") }

// startMetrics runs a Prometheus for the copy of the guide's files in dir. Where there is none to be had,
// it takes the queries out of that copy and returns no exporter.
func startMetrics(ctx context.Context, dir string) (_ *testenv.Exporter, stop func() error, _ error) {
	say("Starting Prometheus on loopback. The first run installs it.")
	path, err := testenv.Tool(ctx, "prometheus")
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	if err != nil {
		fmt.Print(err)
		say("No Prometheus could be installed, so the gates go without their metric, and judge only the rollout.")
		return nil, func() error { return nil }, standin.EditFiles(dir, withoutQueries)
	}
	exporter := testenv.StartExporter()
	prometheus, err := testenv.StartPrometheus(path, exporter.Scrape(), filepath.Join(dir, standin.Rules))
	if err != nil {
		exporter.Close()
		return nil, nil, err
	}
	stop = func() error {
		defer exporter.Close()
		return prometheus.Close()
	}
	if err := standin.UsePrometheus(dir, prometheus.URL()); err != nil {
		return nil, nil, errors.Join(err, stop())
	}
	return exporter, stop, nil
}
