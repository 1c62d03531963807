// Command demo runs the controller on two throwaway control planes, and has releases move through them.
// It is started by "make demo" and "make playground", which build the controller first.
package main

import (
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
	playground := flag.Bool("playground", false, "keep the cluster running until SIGINT or SIGTERM")
	flag.Parse()

	// SIGPIPE is among them so that "make demo | head" cleans up too.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, *playground)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, playground bool) (err error) {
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
	if err := s.tell(live); err != nil || !playground {
		return err
	}
	receiver := newReceiver(os.Stdout)
	defer receiver.Close()
	if err := addNotifier(live, production.Config, receiver.URL); err != nil {
		return err
	}
	printInvitation(kubeconfig, path, production.log.Name(), receiver.URL)
	<-live.Done()
	if ctx.Err() != nil {
		return nil // a signal is how a playground ends
	}
	return context.Cause(live)
}

func printInvitation(kubeconfig, path, log, receiver string) {
	say("The playground is ready. Ctrl-C removes it. In another terminal:")
	fmt.Printf(`
export KUBECONFIG=%s
export PATH=%s:"$PATH"
kubectl gate releases -A

# docs/start.md goes on from here, with a gate and a release of your own.

# There is no kubelet. Write the status of any other workload yourself, with kubectl patch --subresource=status.

# This terminal prints the notifications of all gates. Your own notifiers can send to %s too.

# The log of production's controller:
tail -f %s
`, quote(kubeconfig), quote(path), receiver, quote(log))
}
