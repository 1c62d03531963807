package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
)

// Notifier is what a scrape reports of one.
type Notifier struct {
	Key     types.NamespacedName
	Waiting int
	// IsOwned is true on one replica.
	IsOwned, IsFailing bool
}

// Notifications are the series about notifiers.
type Notifications struct {
	requests *prometheus.CounterVec
	lost     prometheus.Counter
}

// Notifications takes a function that measures all notifiers.
func (m *Metrics) Notifications(measure func() []Notifier) *Notifications {
	waiting := describe("gate_notifications_waiting", "Events that wait to be delivered, once for each notifier.")
	failing := describe("gate_notifier_failing", "1 while a notifier that this replica owns is not Ready, else 0.", "namespace", "name")
	m.Registry.MustRegister(atScrape(func(report report) {
		total := 0
		for _, n := range measure() {
			total += n.Waiting
			if n.IsOwned {
				report(failing, oneIf(n.IsFailing), n.Key.Namespace, n.Key.Name)
			}
		}
		report(waiting, total)
	}))
	return &Notifications{
		requests: startAtZero(m.counters("gate_notifications_total", "Requests to receivers, by outcome.", "outcome"), WriteOK, WriteError),
		lost:     m.counters("gate_notifications_lost_total", "Events that were given up, once for each notifier.").WithLabelValues(),
	}
}

// Sent records how one request has ended.
func (n *Notifications) Sent(worked bool) {
	outcome := WriteError
	if worked {
		outcome = WriteOK
	}
	n.requests.WithLabelValues(string(outcome)).Inc()
}

// Lost counts events.
func (n *Notifications) Lost(events int) { n.lost.Add(float64(events)) }
