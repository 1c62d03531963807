package metrics

import (
	"iter"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
)

// Gate is what the metrics tell of one gate.
type Gate struct {
	Key           types.NamespacedName
	State, Reason string
	Stalled       bool
	// Unapproved means closed, and short of approvals. Unenforced means locked, with no policy known to be in force.
	Unapproved, Unenforced bool
	// Since is zero for a gate without a status.
	Since time.Time
}

// WatchGates reports the gates that this replica owns. They are read at each scrape, so a gate's
// series go when it does, and cost nothing in between.
func (m *Metrics) WatchGates(owned iter.Seq[Gate], perGate bool) {
	if perGate {
		m.perGate = owned
	}
	gates := prometheus.NewDesc("gate_gates", "Gates that this replica owns.", []string{"namespace", "state", "reason"}, nil)
	stalled := prometheus.NewDesc("gate_stalled_gates", "Gates that this replica owns and that are stalled.", []string{"namespace"}, nil)
	unapproved := prometheus.NewDesc("gate_unapproved_gates", "Closed gates that this replica owns and that are short of approvals.", []string{"namespace"}, nil)
	unenforced := prometheus.NewDesc("gate_unenforced_gates", "Gates that this replica owns and whose condition Enforced is not True.", []string{"namespace"}, nil)
	m.Registry.MustRegister(atScrape(func(out chan<- prometheus.Metric) {
		counts, stalledCounts := map[[3]string]float64{}, map[string]float64{}
		unapprovedCounts, unenforcedCounts := map[string]float64{}, map[string]float64{}
		for g := range owned {
			if g.Unapproved {
				unapprovedCounts[g.Key.Namespace]++
			}
			if g.Unenforced {
				unenforcedCounts[g.Key.Namespace]++
			}
			counts[[3]string{g.Key.Namespace, g.State, g.Reason}]++
			stalledCounts[g.Key.Namespace] += 0
			if g.Stalled {
				stalledCounts[g.Key.Namespace]++
			}
		}
		for labels, n := range counts {
			out <- gauge(gates, n, labels[:]...)
		}
		for desc, byNamespace := range map[*prometheus.Desc]map[string]float64{stalled: stalledCounts, unapproved: unapprovedCounts, unenforced: unenforcedCounts} {
			for namespace, n := range byNamespace {
				out <- gauge(desc, n, namespace)
			}
		}
	}))
}

// WatchClasses reports, by name, whether each GateClass compiles.
func (m *Metrics) WatchClasses(valid iter.Seq2[string, bool]) {
	desc := prometheus.NewDesc("gate_class_valid", "Whether a GateClass compiles: 1 or 0.", []string{"name"}, nil)
	m.Registry.MustRegister(atScrape(func(out chan<- prometheus.Metric) {
		for name, compiles := range valid {
			out <- gauge(desc, map[bool]float64{true: 1}[compiles], name)
		}
	}))
}
