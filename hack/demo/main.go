// Command demo runs the controller on a throwaway control plane and promotes releases through two gates.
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

	say("Starting etcd and kube-apiserver on loopback, with the Gate CRDs.")
	cluster, err := testenv.Start(ctx, testenv.Options{CRDs: []string{filepath.Join(root, "manifests", "crds")}})
	if err != nil {
		return err
	}
	defer func() {
		say("Cleaning up.")
		err = errors.Join(err, cluster.Stop())
	}()

	say("Starting the controller.")
	log, err := os.Create(filepath.Join(cluster.Dir, "gate-controller.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	bin := filepath.Join(root, "bin")
	controller, err := testenv.StartProcess(testenv.Command{
		Path: filepath.Join(bin, "gate-controller"),
		Args: []string{
			"--kubeconfig", cluster.Kubeconfig, "--metrics-bind-address=0", "--health-probe-bind-address=0",
			"--external-allow=127.0.0.0/8", // for Prometheus and the receiver
		},
		Output: log,
	})
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, controller.Stop())
		if err != nil {
			fmt.Fprintf(os.Stderr, "\nThe controller's log:\n%s", controller.Logs())
		}
	}()

	// Nothing should go on waiting for a controller that has gone.
	live, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		<-controller.Done()
		cancel(errors.New("the controller ended early"))
	}()

	service := &standin.Service{Client: kubernetes.NewForConfigOrDie(cluster.Config), Exporter: exporter}
	go service.Run(live)
	if err := (&story{cluster: cluster, service: service, dir: dir, bin: bin}).tell(live); err != nil || !playground {
		return err
	}
	receiver := newReceiver(os.Stdout)
	defer receiver.Close()
	if err := addNotifier(live, cluster.Config, receiver.URL); err != nil {
		return err
	}
	printInvitation(cluster, bin, log.Name(), receiver.URL)
	<-live.Done()
	if ctx.Err() != nil {
		return nil // a signal is how a playground ends
	}
	return context.Cause(live)
}

func printInvitation(cluster *testenv.Cluster, bin, log, receiver string) {
	say("The playground is ready. Ctrl-C removes it. In another terminal:")
	fmt.Printf(`
export KUBECONFIG=%s
export PATH=%s:"$PATH"
kubectl get gates -A -o wide

# docs/start.md goes on from here, with a gate and a release of your own.

# There is no kubelet. Write the status of any other workload yourself, with kubectl patch --subresource=status.

# This terminal prints the notifications of all gates. Your own notifiers can send to %s too.

# The controller's log:
tail -f %s
`, quote(cluster.Kubeconfig), quote(bin+":"+cluster.Assets), receiver, quote(log))
}
