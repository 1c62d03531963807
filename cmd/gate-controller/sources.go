package main

import (
	"log/slog"
	"math"

	"k8s.io/client-go/rest"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/access"
	"gate.sh/controller/internal/evidence/approvals"
	"gate.sh/controller/internal/evidence/budget"
	"gate.sh/controller/internal/evidence/calls"
	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/internal/evidence/classes"
	"gate.sh/controller/internal/evidence/cluster"
	"gate.sh/controller/internal/evidence/policies"
	"gate.sh/controller/internal/evidence/promql"
	"gate.sh/controller/internal/evidence/records"
	"gate.sh/controller/internal/evidence/remote"
	"gate.sh/controller/internal/evidence/unique"
	"gate.sh/controller/internal/serve/metrics"
	"gate.sh/controller/pkg/informers"
)

// sources are the kinds of evidence, and the checkpoint that they share.
type sources struct {
	all        []evidence.Source
	classes    *classes.Source
	records    *records.Source
	remotes    *remote.Clusters
	checkpoint *access.Checkpoint
	// notifications is under the same rules as the client for calls, and has slots of its own.
	notifications *outbound.Client
	budgets       []*budget.Budget
	close         func()
}

// One namespace may take so much for the rendered requests of its chains under way, and for its distinct queries with their answers.
const callBytes, queryBytes = 32 << 20, 32 << 20

func newSources(f *flags, cache *informers.Cache, config *rest.Config, m *metrics.Metrics, log *slog.Logger) (sources, error) {
	recordClient, err := records.NewClient(config)
	if err != nil {
		return sources{}, err
	}
	checkpoint := access.New(f.tenancy, config, log)
	objectBudget := budget.New("object_bytes", int(f.objectsBytes), "selected objects", "--object-bytes-per-namespace="+f.objectsBytes.String())
	callBudget := budget.New("call_bytes", callBytes, "requests under way", budget.Bytes(callBytes))
	f.calls.Secret, f.calls.Service = checkpoint.Secret, checkpoint.Service
	caller, notifications := outbound.New(f.calls), outbound.New(f.calls)
	// A client of their own, so that queries and calls never wait for each other. Each PrometheusSource has its own bound.
	asker := outbound.New(outbound.Options{Allow: f.calls.Allow, Secret: promql.CacheSecrets(checkpoint.Secret), Concurrency: math.MaxInt32, PerNamespace: math.MaxInt32})
	remoteCache := cacheOptions(f, nil, log)
	remoteCache.WidenAfter = widenAfter
	remotes := remote.New(remote.Options{Local: cache, Cache: remoteCache, Outbound: asker, UserAgent: config.UserAgent})
	m.WatchRemoteClusters(remotes.Readiness)
	objects := cluster.New(cluster.Options{Cache: cache, Checkpoint: checkpoint, Budget: objectBudget, Namespaces: f.controller.Namespaces, Remotes: remotes})
	censuses := unique.New(objects)
	queryBudget := budget.New("query_bytes", queryBytes, "queries and their answers", budget.Bytes(queryBytes))
	queries := promql.New(promql.Options{Objects: objects, Send: asker.Do, Concurrency: f.queryConcurrency, Budget: queryBudget, Ended: metrics.Queries(m, promql.Outcomes)})
	admission := policies.New(cache)
	gateRecords := records.New(recordClient, admission, log)
	gateClasses := classes.New(cache, f.controller.Compiler)
	m.WatchClasses(gateClasses.Validity)
	return sources{
		classes: gateClasses,
		records: gateRecords,
		remotes: remotes,
		all: []evidence.Source{
			objects,
			censuses,
			&calls.Source{Send: caller.Do, Tenancy: f.tenancy.Mode, StaleAfter: f.controller.StaleAfter, Budget: callBudget, Ended: m.Calls()},
			queries,
			admission,
			approvals.New(cache, admission),
			gateRecords,
		},
		checkpoint:    checkpoint,
		notifications: notifications,
		budgets:       []*budget.Budget{checkpoint.Quota, objectBudget, callBudget, queryBudget},
		close: func() {
			gateRecords.Close()
			queries.Close()
			remotes.Close()
			asker.Close()
			caller.Close()
			notifications.Close()
			checkpoint.Close()
			censuses.Close()
		},
	}, nil
}
