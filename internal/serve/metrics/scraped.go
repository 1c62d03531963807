package metrics

import (
	"iter"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"gate.sh/controller/internal/evidence/budget"
	"gate.sh/controller/pkg/informers"
)

// atScrape is a collector of gauges that are read at each scrape. They come and go, so it describes none beforehand.
type atScrape func(report)

type report func(desc *prometheus.Desc, value int, labels ...string)

func (atScrape) Describe(chan<- *prometheus.Desc) {}

func (f atScrape) Collect(out chan<- prometheus.Metric) {
	f(func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	})
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// WatchCache reports a cache's figures.
func (m *Metrics) WatchCache(stats func() map[schema.GroupKind]informers.Stats) {
	watches := describe("gate_informers", "Watches that are running.", "group", "kind")
	unhealthy := describe("gate_informers_unhealthy", "Watches that are interrupted or forbidden.", "group", "kind")
	objects := describe("gate_cached_objects", "Objects in the cache.", "group", "kind")
	m.Registry.MustRegister(atScrape(func(report report) {
		for kind, s := range stats() {
			report(watches, s.Watches, kind.Group, kind.Kind)
			report(unhealthy, s.Unhealthy, kind.Group, kind.Kind)
			report(objects, s.Objects, kind.Group, kind.Kind)
		}
	}))
}

// WatchBudgets reports how much of each budget the namespaces want.
func (m *Metrics) WatchBudgets(budgets ...*budget.Budget) {
	limit := describe("gate_budget_limit", "What each namespace may use of a budget.", "budget")
	wanted := describe("gate_budget_wanted", "What a namespace's gates ask for. Above the limit, some are refused.", "budget", "namespace")
	m.Registry.MustRegister(atScrape(func(report report) {
		for _, b := range budgets {
			report(limit, b.Limit, b.Name)
			for namespace, amount := range b.Wanted() {
				report(wanted, amount, b.Name, namespace)
			}
		}
	}))
}

// WatchClasses reports, by name, whether each GateClass compiles.
func (m *Metrics) WatchClasses(valid iter.Seq2[string, bool]) {
	desc := describe("gate_class_valid", "Whether a GateClass compiles: 1 or 0.", "name")
	m.Registry.MustRegister(atScrape(func(report report) {
		for name, compiles := range valid {
			report(desc, oneIf(compiles), name)
		}
	}))
}
