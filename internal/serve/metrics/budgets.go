package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"gate.sh/controller/internal/evidence/budget"
)

// WatchBudgets reports how much of each budget the namespaces want, read at each scrape.
func (m *Metrics) WatchBudgets(budgets ...*budget.Budget) {
	limit := prometheus.NewDesc("gate_budget_limit", "What each namespace may use of a budget.", []string{"budget"}, nil)
	wanted := prometheus.NewDesc("gate_budget_wanted", "What a namespace's gates ask for. Above the limit, some are refused.", []string{"budget", "namespace"}, nil)
	m.Registry.MustRegister(atScrape(func(out chan<- prometheus.Metric) {
		for _, b := range budgets {
			out <- gauge(limit, float64(b.Limit), b.Name)
			for namespace, amount := range b.Wanted() {
				out <- gauge(wanted, float64(amount), b.Name, namespace)
			}
		}
	}))
}
