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
	// Blocker is empty unless the gate is closed for a revision, and SoakClock unless it has begun a soak.
	Blocker, SoakClock string
	// Since is zero for a gate without a status.
	Since time.Time
}

// WatchGates reports the gates that this replica owns. They are read at each scrape, so a gate's
// series go when it does, and cost nothing in between.
func (m *Metrics) WatchGates(owned iter.Seq[Gate], perGate bool) {
	if perGate {
		m.perGate = owned
	}
	desc := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, append([]string{"namespace"}, labels...), nil)
	}
	gates := desc("gate_gates", "Gates that this replica owns.", "state", "reason")
	stalled := desc("gate_stalled_gates", "Gates that this replica owns and that are stalled.")
	unapproved := desc("gate_unapproved_gates", "Closed gates that this replica owns and that are short of approvals.")
	unenforced := desc("gate_unenforced_gates", "Gates that this replica owns and whose condition Enforced is not True.")
	releases := desc("gate_waiting_releases", "Closed gates that this replica owns and that have a revision, by what comes first among their blockers.", "blocker")
	soaking := desc("gate_soaking_gates", "Gates that this replica owns and that have begun a soak, by whether its clock runs.", "clock")
	m.Registry.MustRegister(atScrape(func(out chan<- prometheus.Metric) {
		type series struct {
			desc   *prometheus.Desc
			labels [3]string
			n      int // of labels
		}
		counts := map[series]float64{}
		for g := range owned {
			add := func(n float64, desc *prometheus.Desc, labels ...string) {
				s := series{desc, [3]string{g.Key.Namespace}, 1 + len(labels)}
				copy(s.labels[1:], labels)
				counts[s] += n
			}
			add(1, gates, g.State, g.Reason)
			add(map[bool]float64{true: 1}[g.Stalled], stalled)
			if g.Unapproved {
				add(1, unapproved)
			}
			if g.Unenforced {
				add(1, unenforced)
			}
			if g.Blocker != "" {
				add(1, releases, g.Blocker)
			}
			if g.SoakClock != "" {
				add(1, soaking, g.SoakClock)
			}
		}
		for s, n := range counts {
			out <- gauge(s.desc, n, s.labels[:s.n]...)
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
