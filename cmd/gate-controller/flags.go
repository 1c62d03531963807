package main

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/leaderelection"

	"gate.sh/controller/internal/actions/records"
	"gate.sh/controller/internal/controller"
	"gate.sh/controller/internal/controller/shard"
	"gate.sh/controller/internal/evidence/access"
	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/internal/evidence/promql"
	"gate.sh/controller/internal/serve"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

type flags struct {
	controller     controller.Options
	tenancy        access.Options
	calls          outbound.Options
	election       shard.Options
	elect          bool
	releasePods    bool
	kubeconfig     string
	readinessRules string
	metricsAddress string
	metricsSecure  bool
	metricsCertDir string
	webhookAddress string
	webhookCertDir string
	webhookToken   string
	pprofAddress   string
	probeAddress   string
	logLevel       slog.Level
	logFormat      string
	version        bool

	gateBytes, gatesBytes, objectsBytes size
	queryConcurrency                    int
	approvalRetention, recordRetention  v1alpha1.Duration
	records                             records.Limits
}

func parseFlags(args []string) (*flags, error) {
	f := &flags{gateBytes: 32 << 20, gatesBytes: 128 << 20, objectsBytes: 256 << 20}
	set := pflag.NewFlagSet("gate-controller", pflag.ContinueOnError)
	set.SortFlags = false
	set.StringVar(&f.kubeconfig, "kubeconfig", "", "Path to a kubeconfig. Default: $KUBECONFIG, ~/.kube/config, then the Pod's service account.")
	set.StringSliceVar(&f.controller.Namespaces, "namespaces", nil, "Look only at Gates and targets in these namespaces, and at no ClusterGate. Default: all.")
	set.IntVar(&f.controller.Workers, "workers", 16, "How many gates may be evaluated and written at once.")
	set.DurationVar(&f.controller.StaleAfter, "stale-after", 2*time.Minute, "How long an open gate stays open while a target is out of sight.")
	set.StringVar(&f.readinessRules, "readiness-rules", "", "File of rules that add to, or replace, those by which ready judges each kind.")
	tenancy, calls := &f.tenancy, &f.calls
	set.StringVar((*string)(&tenancy.Mode), "tenancy", string(access.Guarded), "What a Gate may read and call without a grant: guarded, strict or open.")
	set.DurationVar(&tenancy.Refresh, "grant-refresh", 20*time.Second, "How often a grant is checked again, unless RBAC gives it and can be watched.")
	set.IntVar(&tenancy.ReadsPerNamespace, "reads-per-namespace", access.DefaultReadsPerNamespace, "How many different kinds, namespaces, unique fields and objects that need a grant by name the Gates of one namespace may read.")
	set.Var(&f.gateBytes, "gate-bytes", "How much memory one Gate's spec and compiled rules may take.")
	set.Var(&f.gatesBytes, "gate-bytes-per-namespace", "How much those of one namespace's Gates may take together.")
	set.Var(&f.objectsBytes, "object-bytes-per-namespace", "How much memory the objects that one namespace's Gates select may take.")
	set.Var(&calls.Allow, "external-allow", "Hosts, *.suffixes and CIDRs that any gate may call.")
	set.Var(&calls.TokenEnv, "external-token-env", "NAME=host[,host][@namespace,...] lets $NAME be a token in calls to those hosts. Repeatable.")
	set.IntVar(&calls.Concurrency, "external-concurrency", outbound.DefaultConcurrency, "How many calls may be in flight.")
	set.IntVar(&calls.PerNamespace, "external-concurrency-per-namespace", outbound.DefaultPerNamespace, "How many calls of one namespace may be in flight.")
	set.IntVar(&f.queryConcurrency, "promql-concurrency", promql.DefaultConcurrency, "How many queries each PrometheusSource may have in flight. One namespace gets half.")
	set.StringVar((*string)(&f.approvalRetention), "approval-retention", "90d", "How long a GateApproval is kept that bears on no current or passed revision, or 0 for ever.")
	set.IntVar(&f.records.PerGate, "records-per-gate", 50, "How many GateRecords each Gate keeps, or 0 to write none.")
	set.IntVar(&f.records.OfDeletedGates, "records-of-deleted-gates", 5000, "How many GateRecords of deleted gates each namespace keeps.")
	set.StringVar((*string)(&f.recordRetention), "record-retention", "400d", "How long a GateRecord is kept after its last event, or 0 for ever. That of a current revision stays.")
	set.BoolVar(&f.releasePods, "release-pods", false, "Remove the scheduling gates gate.sh/NAME and clustergate.gate.sh/NAME from Pods, each when its gate is open.")
	election := &f.election
	set.BoolVar(&f.elect, "leader-elect", false, "Share the gates with other replicas, through Leases.")
	set.StringVar(&election.Namespace, "leader-election-namespace", "", "Namespace of the Leases. Default: the Pod's, or the kubeconfig context's.")
	set.StringVar(&election.ID, "leader-election-id", "gate-controller", "Start of the Leases' names. Replicas with the same one share the gates.")
	set.DurationVar(&election.LeaseDuration, "leader-election-lease-duration", 8*time.Second, "How long after its last renewal a Lease passes on, in whole seconds.")
	set.DurationVar(&election.RenewDeadline, "leader-election-renew-deadline", 6*time.Second, "How long after its last renewal a holder stops acting.")
	set.DurationVar(&election.RetryPeriod, "leader-election-retry-period", time.Second, "How often Leases are renewed.")
	set.IntVar(&election.Layout.Shards, "shards", 6, "How many shards the gates are divided into. Replicas beyond this number stand by.")
	set.StringVar((*string)(&election.Layout.By), "shard-by", string(shard.ByName), "What decides a gate's shard: name (with its namespace) or namespace.")
	set.StringVar(&f.metricsAddress, "metrics-bind-address", ":8080", "Address of /metrics, or 0 for none.")
	set.BoolVar(&f.metricsSecure, "metrics-secure", false, "Serve /metrics over TLS, to Kubernetes users who may get that URL.")
	set.StringVar(&f.metricsCertDir, "metrics-cert-dir", "", "Folder with tls.crt and tls.key for --metrics-secure. Default: a self-signed certificate.")
	set.BoolVar(&f.controller.PerGateMetrics, "metrics-per-gate", true, "Report two series for each gate.")
	set.StringVar(&f.webhookAddress, "webhook-bind-address", "0", "Address of the validating webhook, or 0 for none.")
	set.StringVar(&f.webhookCertDir, "webhook-cert-dir", "", "Folder with the webhook's tls.crt and tls.key.")
	set.StringVar(&f.webhookToken, "webhook-token-file", "", "File with the secret that ends the webhook's path, /validate/SECRET. Without it, the webhook tells nothing of the cluster.")
	set.StringVar(&f.pprofAddress, "pprof-bind-address", "0", "Address of /debug/pprof, which has no authentication, or 0 for none.")
	set.StringVar(&f.probeAddress, "health-probe-bind-address", ":8081", "Address of /healthz and /readyz, or 0 for none.")
	set.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "One of debug, info, warn, error.")
	set.StringVar(&f.logFormat, "log-format", "json", "One of json, text.")
	set.BoolVar(&f.version, "version", false, "Print the version and exit.")
	if err := set.Parse(args); err != nil {
		return nil, err
	}
	if set.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q", set.Arg(0))
	}
	fillLeaseTimings(set)
	return f, errors.Join(f.validate(), f.validateRecords(), f.validateElection(), f.loadReadinessRules())
}

// fillLeaseTimings does what the chart's values promise: if only some timings are set, the others are 15s, 10s and 2s.
func fillLeaseTimings(set *pflag.FlagSet) {
	others := map[string]string{"leader-election-lease-duration": "15s", "leader-election-renew-deadline": "10s", "leader-election-retry-period": "2s"}
	all := len(others)
	maps.DeleteFunc(others, func(name, _ string) bool { return set.Changed(name) })
	if len(others) < all {
		for name, timing := range others {
			_ = set.Set(name, timing) // it is a duration
		}
	}
}

func (f *flags) loadReadinessRules() (err error) {
	f.controller.Compiler, err = evaluator.LoadCompiler(f.readinessRules)
	if err != nil {
		return fmt.Errorf("--readiness-rules: %w", err)
	}
	return nil
}

func (f *flags) validate() error {
	c := &f.controller
	for _, namespace := range c.Namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return fmt.Errorf("--namespaces: %q is not the name of a namespace", namespace)
		}
	}
	switch retention, err := f.approvalRetention.Parse(); {
	case err != nil || retention != 0 && retention < time.Second:
		return fmt.Errorf("--approval-retention is %q, and must be 0, or a duration of at least 1s, such as 90d", f.approvalRetention)
	case c.Workers < 1 || c.Workers > 1024:
		return fmt.Errorf("--workers is %d, and must be from 1 to 1024", c.Workers)
	case c.StaleAfter < time.Second:
		return fmt.Errorf("--stale-after is %s, and must be at least 1s", c.StaleAfter)
	case f.tenancy.Mode != access.Guarded && f.tenancy.Mode != access.Strict && f.tenancy.Mode != access.Open:
		return fmt.Errorf("--tenancy is %q, and must be guarded, strict or open", f.tenancy.Mode)
	case f.tenancy.Refresh < time.Second || f.tenancy.Refresh > 45*time.Second:
		return fmt.Errorf("--grant-refresh is %s, and must be from 1s to 45s", f.tenancy.Refresh)
	case f.tenancy.ReadsPerNamespace < 1:
		return fmt.Errorf("--reads-per-namespace is %d, and must be at least 1", f.tenancy.ReadsPerNamespace)
	case f.calls.PerNamespace < 1 || f.calls.PerNamespace > f.calls.Concurrency:
		return fmt.Errorf("--external-concurrency-per-namespace is %d, and must be from 1 to --external-concurrency (%d)", f.calls.PerNamespace, f.calls.Concurrency)
	case f.queryConcurrency < 1 || f.queryConcurrency > 1024:
		return fmt.Errorf("--promql-concurrency is %d, and must be from 1 to 1024", f.queryConcurrency)
	case serve.Enabled(f.webhookAddress) && f.webhookCertDir == "":
		return errors.New("--webhook-bind-address needs --webhook-cert-dir")
	case f.webhookToken != "" && !serve.Enabled(f.webhookAddress):
		return errors.New("--webhook-token-file needs --webhook-bind-address")
	case f.metricsCertDir != "" && !f.metricsSecure:
		return errors.New("--metrics-cert-dir needs --metrics-secure")
	case f.logFormat != "json" && f.logFormat != "text":
		return fmt.Errorf("--log-format is %q, and must be json or text", f.logFormat)
	}
	return nil
}

func (f *flags) validateRecords() (err error) {
	limits := &f.records
	limits.Retention, err = f.recordRetention.Parse()
	switch {
	case err != nil || limits.Retention != 0 && limits.Retention < time.Second:
		return fmt.Errorf("--record-retention is %q, and must be 0, or a duration of at least 1s, such as 400d", f.recordRetention)
	case limits.PerGate < 0 || limits.PerGate > 1000:
		return fmt.Errorf("--records-per-gate is %d, and must be from 0 to 1000", limits.PerGate)
	case limits.OfDeletedGates < 0:
		return fmt.Errorf("--records-of-deleted-gates is %d, and must not be negative", limits.OfDeletedGates)
	}
	return nil
}

func (f *flags) validateElection() error {
	switch e := &f.election; {
	case e.Layout.Shards < 1 || e.Layout.Shards > 256:
		return fmt.Errorf("--shards is %d, and must be from 1 to 256", e.Layout.Shards)
	case e.Layout.By != shard.ByName && e.Layout.By != shard.ByNamespace:
		return fmt.Errorf("--shard-by is %q, and must be name or namespace", e.Layout.By)
	case e.Namespace != "" && len(validation.IsDNS1123Label(e.Namespace)) > 0:
		return fmt.Errorf("--leader-election-namespace: %q is not the name of a namespace", e.Namespace)
	case len(validation.IsDNS1123Label(e.ID)) > 0:
		return fmt.Errorf("--leader-election-id is %q, and must be up to 63 lower-case letters, digits and '-'", e.ID)
	case e.RetryPeriod < 10*time.Millisecond:
		return fmt.Errorf("--leader-election-retry-period is %s, and must be at least 10ms", e.RetryPeriod)
	case float64(e.RenewDeadline) <= leaderelection.JitterFactor*float64(e.RetryPeriod):
		return fmt.Errorf("--leader-election-renew-deadline is %s, and must be above %v times the retry period (%s)", e.RenewDeadline, leaderelection.JitterFactor, e.RetryPeriod)
	case e.LeaseDuration <= e.RenewDeadline || e.LeaseDuration%time.Second != 0:
		return fmt.Errorf("--leader-election-lease-duration is %s, and must be whole seconds, above the renew deadline (%s)", e.LeaseDuration, e.RenewDeadline)
	}
	return nil
}
