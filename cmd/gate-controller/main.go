// Command gate-controller opens and closes Gates and ClusterGates.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/actions/notify"
	"gate.sh/controller/internal/controller"
	"gate.sh/controller/internal/controller/retryafter"
	"gate.sh/controller/internal/controller/shard"
	"gate.sh/controller/internal/evidence/approvals"
	"gate.sh/controller/internal/evidence/budget"
	"gate.sh/controller/internal/gate"
	"gate.sh/controller/internal/serve"
	"gate.sh/controller/internal/serve/metrics"
	"gate.sh/controller/internal/text/escape"
	"gate.sh/controller/internal/version"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

func main() {
	f, err := parseFlags(os.Args[1:])
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return
	case err != nil:
		fmt.Fprintln(os.Stderr, "gate-controller:", err)
		os.Exit(2)
	case f.version:
		fmt.Println("gate-controller", version.Get())
		return
	}
	if !serve.Enabled(f.pprofAddress) {
		runtime.MemProfileRate = 0
	}
	log := newLogger(f)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := run(ctx, f, log); err != nil {
		log.Error("Cannot run", "error", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, f *flags, log *slog.Logger) error {
	config, namespace, err := restConfig(f.kubeconfig)
	if err != nil {
		return err
	}
	// Leases take no pause: one that lapsed would cost the API server far more than its renewals.
	leaseConfig := rest.CopyConfig(config)
	config.Wrap(new(retryafter.Pauses).Wrap)
	m := metrics.New()
	m.WatchClientGo()
	client, clientErr := kubernetes.NewForConfig(config)
	dynamicClient, dynamicErr := dynamic.NewForConfig(config)
	if err := errors.Join(clientErr, dynamicErr); err != nil {
		return fmt.Errorf("creating the API client: %w", err)
	}
	cache, err := informers.New(cacheOptions(f, config, log))
	if err != nil {
		return err
	}
	defer cache.Close()
	m.WatchCache(cache.Stats)
	sources, err := newSources(f, cache, config, m, log)
	if err != nil {
		return err
	}
	defer sources.close()
	f.controller.Config, f.controller.Logger, f.controller.Metrics = config, log, m
	f.controller.Cache, f.controller.Sources, f.controller.Classes = cache, sources.all, sources.classes
	f.controller.BytesPerGate, f.controller.Pauses = int(f.gateBytes), &controller.PauseDetector{}
	f.controller.Budget = budget.New("gate_bytes", int(f.gatesBytes), "specs and compiled rules", "--gate-bytes-per-namespace="+f.gatesBytes.String())
	m.WatchBudgets(append(sources.budgets, f.controller.Budget)...)
	f.controller.Actions, err = newActions(f, actions.Options{
		Client: client, Dynamic: dynamicClient, Logger: log, Metrics: m, Namespaces: f.controller.Namespaces, Workers: f.controller.Workers,
	}, sources, cache)
	if err != nil {
		return err
	}
	c, err := controller.New(f.controller)
	if err != nil {
		return err
	}
	defer c.Close()
	if os.Getenv("GOGC") == "" {
		paceCollector(c.Unstarted)
	}
	stopBackground := startBackground(ctx, f, dynamicClient, sources, c)
	defer stopBackground()
	var elector *shard.Elector
	if f.elect {
		e := f.election
		e.Config, e.Logger, e.Metrics, e.Namespace = leaseConfig, log, m, cmp.Or(e.Namespace, namespace)
		elector, err = shard.New(e)
		if err != nil {
			return err
		}
	}

	servers := &serve.Group{Logger: log}
	defer servers.Close()
	if err := listen(ctx, f, servers, c, sources, elector); err != nil {
		return err
	}

	log.Info("Started", "version", version.Get())
	defer log.Info("Stopped")
	if elector == nil {
		countHandover := m.Shards(1)
		countHandover(0, metrics.Acquired)
		c.Serve(ctx, shard.Alone())
		return nil
	}
	// A replica takes no shard before it can serve it.
	select {
	case <-c.Loaded():
		return elector.Run(ctx, func(ctx context.Context, term *shard.Term) { c.Serve(ctx, term) })
	case <-ctx.Done():
		return nil
	}
}

// widenAfter is how many namespaces of one kind get a watch each.
const widenAfter = 16

func cacheOptions(f *flags, config *rest.Config, log *slog.Logger) informers.Options {
	// With the default --stale-after this is the longest silence, which the API server's own bookmarks break.
	options := informers.Options{Config: config, Logger: log, Silence: f.controller.StaleAfter / 8 * 5, Outline: outline}
	// The budget decides who is refused. This bounds memory until it has, and leaves room for claims that lag.
	options.BytesPerOwner = int(f.objectsBytes) / 8 * 9
	if len(f.controller.Namespaces) == 0 {
		options.WidenAfter = widenAfter
	}
	return options
}

func outline(kind schema.GroupVersionKind, o *object.Object) *object.Object {
	switch {
	case v1alpha1.IsGate(kind.GroupKind()):
		return gate.Outline(o)
	case kind == approvals.Resource.Kind:
		return approvals.Outline(o)
	case v1alpha1.IsNotifier(kind.GroupKind()):
		return notify.Outline(o)
	}
	return o.Outline("")
}

// restConfig also returns the namespace of the Pod, or of the kubeconfig's context.
func restConfig(kubeconfig string) (*rest.Config, string, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster to talk to: pass --kubeconfig, set KUBECONFIG, or run in a Pod")
	} else if err != nil {
		return nil, "", fmt.Errorf("loading the kubeconfig: %w", err)
	}
	config.UserAgent = "gate-controller/" + version.Get()
	// The workers bound the requests under way, and the API server's own fairness does the rest.
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	namespace, _, err := loader.Namespace()
	return config, namespace, err
}

func newLogger(f *flags) *slog.Logger {
	var handler slog.Handler = slog.NewJSONHandler(escape.JSONWriter{To: os.Stderr}, &slog.HandlerOptions{Level: f.logLevel})
	if f.logFormat == "text" {
		handler = slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: f.logLevel, ReplaceAttr: escape.TextAttr})
	}
	log := slog.New(handler)
	klog.SetSlogLogger(log)
	return log
}
