package metrics

import "strconv"

// HandoverEvent is a change in who owns a shard.
type HandoverEvent string

// The events of a handover.
const (
	Acquired HandoverEvent = "acquired"
	Released HandoverEvent = "released"
	Lost     HandoverEvent = "lost"
)

// Shards records how many there are, none of them owned yet. It returns the function that records a handover.
func (m *Metrics) Shards(n int) func(index int, event HandoverEvent) {
	m.gauges("gate_shards", "Shards that gates are divided into.").WithLabelValues().Set(float64(n))
	owned := m.gauges("gate_shard_owned", "Whether this replica serves the shard.", "shard")
	for index := range n {
		owned.WithLabelValues(strconv.Itoa(index)).Set(0)
	}
	handovers := startAtZero(m.counters("gate_shard_handovers_total", "Shards acquired, released and lost.", "event"), Acquired, Released, Lost)
	return func(index int, event HandoverEvent) {
		handovers.WithLabelValues(string(event)).Inc()
		owned.WithLabelValues(strconv.Itoa(index)).Set(float64(oneIf(event == Acquired)))
	}
}
