package metrics

import "github.com/prometheus/client_golang/prometheus"

// PodPatches returns the function that records how one patch of a Pod has ended.
func (m *Metrics) PodPatches() func(error) {
	patches := m.counters("gate_pod_releases_total", "Patches that remove a Pod's scheduling gate, by outcome.", "outcome", string(WriteOK), string(WriteError))
	return func(err error) {
		outcome := WriteOK
		if err != nil {
			outcome = WriteError
		}
		patches.WithLabelValues(string(outcome)).Inc()
	}
}

// WatchPods reports the Pods in the cache, and by namespace those that wait, read at each scrape.
func (m *Metrics) WatchPods(count func() (cached int, waiting map[string]int)) {
	cachedPods := prometheus.NewDesc("gate_unscheduled_pods", "Pods that have no node, of which --release-pods caches a little.", nil, nil)
	waitingPods := prometheus.NewDesc("gate_waiting_pods", "Pods that wait, once for each of their gates that this replica owns.", []string{"namespace"}, nil)
	m.Registry.MustRegister(atScrape(func(out chan<- prometheus.Metric) {
		cached, waiting := count()
		out <- gauge(cachedPods, float64(cached))
		for namespace, n := range waiting {
			out <- gauge(waitingPods, float64(n), namespace)
		}
	}))
}
