package metrics

// RevisionWrites returns a function that records one attempt to set a gate's revision.
func (m *Metrics) RevisionWrites() func(error) {
	return m.writeCounter("gate_revision_writes_total", "Attempts to set a gate's revision, for follow or for whenFailed, by outcome.")
}

// UpdateWrites returns a function that records one attempt at one update.
func (m *Metrics) UpdateWrites() func(error) {
	return m.writeCounter("gate_update_writes_total", "Attempts to write one of a gate's updates, by outcome.")
}

// WatchRemoteClusters takes a function that says of each whether it answers.
func (m *Metrics) WatchRemoteClusters(answers func() map[string]bool) {
	ready := describe("gate_remote_cluster_ready", "Whether a RemoteCluster answers this replica: 1 or 0.", "name")
	m.Registry.MustRegister(atScrape(func(report report) {
		for name, isReady := range answers() {
			report(ready, oneIf(isReady), name)
		}
	}))
}
