package metrics

// PodPatches returns the function that records how one patch of a Pod has ended.
func (m *Metrics) PodPatches() func(error) {
	return m.writeCounter("gate_pod_releases_total", "Patches that remove a Pod's scheduling gate, by outcome.")
}

// WatchPods reports the Pods in the cache, and by namespace those that wait.
func (m *Metrics) WatchPods(count func() (cached int, waiting map[string]int)) {
	cachedPods := describe("gate_unscheduled_pods", "Pods that have no node, of which --release-pods caches a little.")
	waitingPods := describe("gate_waiting_pods", "Pods that wait, once for each of their gates that this replica owns.", "namespace")
	m.Registry.MustRegister(atScrape(func(report report) {
		cached, waiting := count()
		report(cachedPods, cached)
		for namespace, n := range waiting {
			report(waitingPods, n, namespace)
		}
	}))
}
