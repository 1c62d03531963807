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
	// Paused means that following is. Stuck names the condition that says why the controller cannot move the release on.
	Paused bool
	Stuck  string
	// Excepted has the namespace of each exception that has not ended.
	Excepted []string
	// Since is zero for a gate without a status.
	Since time.Time
}

// WatchGates reports the gates that this replica owns. They are read at each scrape, so a gate's
// series go when it does, and cost nothing in between.
func (m *Metrics) WatchGates(owned iter.Seq[Gate], perGate bool) {
	if perGate {
		m.perGate = owned
	}
	gates := describe("gate_gates", "Gates that this replica owns.", "namespace", "state", "reason")
	stalled := describe("gate_stalled_gates", "Gates that this replica owns and that are stalled.", "namespace")
	unapproved := describe("gate_unapproved_gates", "Closed gates that this replica owns and that are short of approvals.", "namespace")
	unenforced := describe("gate_unenforced_gates", "Gates that this replica owns and whose condition Enforced is not True.", "namespace")
	releases := describe("gate_waiting_releases", "Closed gates that this replica owns and that have a revision, by what comes first among their blockers.", "namespace", "blocker")
	soaking := describe("gate_soaking_gates", "Gates that this replica owns and that have begun a soak, by whether its clock runs.", "namespace", "clock")
	exceptions := describe("gate_exceptions", "Exceptions that have not ended, of the ClusterGates that this replica owns, by the namespace that they are for.", "namespace")
	paused := describe("gate_paused_gates", "Gates that this replica owns and whose following is paused.", "namespace")
	stuck := describe("gate_stuck_gates", "Gates that this replica owns and for which it cannot write an update, set the revision, or roll back.", "namespace", "condition")
	m.Registry.MustRegister(atScrape(func(report report) {
		type series struct {
			desc   *prometheus.Desc
			labels [3]string
			n      int // of labels
		}
		counts := map[series]int{}
		for g := range owned {
			countIf := func(condition bool, desc *prometheus.Desc, labels ...string) {
				s := series{desc, [3]string{g.Key.Namespace}, 1 + len(labels)}
				copy(s.labels[1:], labels)
				if condition || desc == stalled { // which has a zero for each namespace
					counts[s] += oneIf(condition)
				}
			}
			countIf(true, gates, g.State, g.Reason)
			countIf(g.Stalled, stalled)
			countIf(g.Unapproved, unapproved)
			countIf(g.Unenforced, unenforced)
			countIf(g.Blocker != "", releases, g.Blocker)
			countIf(g.SoakClock != "", soaking, g.SoakClock)
			countIf(g.Paused, paused)
			countIf(g.Stuck != "", stuck, g.Stuck)
			for _, namespace := range g.Excepted {
				counts[series{exceptions, [3]string{namespace}, 1}]++
			}
		}
		for s, n := range counts {
			report(s.desc, n, s.labels[:s.n]...)
		}
	}))
}
