// Command demo runs the controller on two throwaway control planes, and has releases move through them.
// It is started by "make demo" and "make playground", which build the controller first.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"

	"gate.sh/controller/hack/demo/standin"
	"gate.sh/controller/internal/testing/testenv"
)

func main() {
	stays := flag.Bool("playground", false, "keep the cluster running until SIGINT or SIGTERM")
	flag.Parse()

	// SIGPIPE is among them so that "make demo | head" cleans up too.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, *stays)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, stays bool) (err error) {
	root, err := testenv.Root()
	if err != nil {
		return err
	}

	dir, err := os.MkdirTemp("", "gate-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := standin.CopyFiles(root, dir); err != nil {
		return err
	}
	// First, since Prometheus takes some seconds to begin scraping.
	exporter, stopMetrics, err := startMetrics(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopMetrics()) }()

	say("Starting two clusters on loopback, each with etcd, kube-apiserver, the install and the controller.")
	var staging, production cluster
	defer func() {
		say("Cleaning up.")
		err = errors.Join(err, production.stop(err != nil), staging.stop(err != nil))
	}()
	var starting errgroup.Group
	starting.Go(func() error { return staging.start(ctx, root) })
	starting.Go(func() error { return production.start(ctx, root) })
	if err := starting.Wait(); err != nil {
		return err
	}
	kubeconfig, err := standin.UseClusters(dir, staging.Config, production.Config)
	if err != nil {
		return err
	}

	// Nothing should go on waiting for a controller that has gone.
	live, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-staging.controller.Done():
		case <-production.controller.Done():
		}
		cancel(errors.New("a controller ended early"))
	}()

	service := &standin.Service{Staging: kubernetes.NewForConfigOrDie(staging.Config), Production: kubernetes.NewForConfigOrDie(production.Config), Exporter: exporter}
	go service.Run(live)
	path := filepath.Join(root, "bin") + string(os.PathListSeparator) + production.Assets
	s := &story{
		dir: dir, hasMetrics: exporter != nil, awaitPolicies: func() { time.Sleep(time.Until(production.installed.Add(policyLead))) },
		env: []string{"KUBECONFIG=" + kubeconfig, "KUBECACHEDIR=" + filepath.Join(dir, "cache"), "PATH=" + path + string(os.PathListSeparator) + os.Getenv("PATH")},
	}
	if err := s.tell(live); err != nil || !stays {
		return err
	}
	err = (&playground{s, root, kubeconfig, path, &production}).run(live)
	if ctx.Err() != nil {
		return nil // a signal is how a playground ends
	}
	return cmp.Or(err, context.Cause(live))
}
