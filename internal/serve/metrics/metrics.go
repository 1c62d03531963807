// Package metrics defines every Prometheus series that the controller exposes.
package metrics

import (
	"iter"
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"gate.sh/controller/internal/version"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

// WriteOutcome is how a status write ended.
type WriteOutcome string

// The outcomes of a status write.
const (
	WriteOK       WriteOutcome = "success"
	WriteConflict WriteOutcome = "conflict"
	WriteError    WriteOutcome = "error"
)

var (
	evaluationBuckets = prometheus.ExponentialBuckets(25e-6, 4, 10)
	queueBuckets      = prometheus.ExponentialBuckets(25e-6, 4, 12)
	requestBuckets    = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60}
	callBuckets       = []float64{.005, .025, .1, .25, 1, 2.5, 10, 30, 60}
)

// Metrics records what the controller does.
type Metrics struct {
	Registry *prometheus.Registry

	// perGate is nil unless each gate has series of its own.
	perGate iter.Seq[Gate]

	evaluations, writes, transitions        *prometheus.CounterVec
	judged, droppedEvents                   prometheus.Counter
	evaluationTime, writeTime, reactionTime prometheus.Observer
}

// New registers the series in a registry of their own.
func New() *Metrics {
	m := &Metrics{Registry: prometheus.NewRegistry()}
	m.Registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.gauges("gate_build_info", "The build that is running. Always 1.", "version", "go_version").WithLabelValues(version.Get(), runtime.Version()).Set(1)
	m.evaluations = startAtZero(m.counters("gate_evaluations_total", "Evaluations, by result.", "result"), "True", "False", "Unknown")
	m.writes = startAtZero(m.counters("gate_status_writes_total", "Status writes, by outcome.", "outcome"), WriteOK, WriteConflict, WriteError)
	m.transitions = startAtZero(m.counters("gate_transitions_total", "Times that a gate opened or closed, by new state.", "state"), v1alpha1.Opened, v1alpha1.Closed)
	m.judged = m.counters("gate_objects_judged_total", "Objects that rules were run on, rather than remembered.").WithLabelValues()
	m.droppedEvents = m.counters("gate_events_dropped_total", "Kubernetes Events that were not delivered.").WithLabelValues()
	m.evaluationTime = m.histograms("gate_evaluation_duration_seconds", "Time that an evaluation takes, without its status write.", evaluationBuckets).WithLabelValues()
	m.writeTime = m.histograms("gate_status_write_duration_seconds", "Time that a status write takes.", requestBuckets).WithLabelValues()
	m.reactionTime = m.histograms("gate_reaction_duration_seconds", "Time from a target's event to the status that it causes being written.", requestBuckets).WithLabelValues()
	return m
}

// Evaluated records one evaluation.
func (m *Metrics) Evaluated(result truth.Value, judged int, took time.Duration) {
	m.judged.Add(float64(judged))
	m.evaluations.WithLabelValues(result.String()).Inc()
	m.evaluationTime.Observe(took.Seconds())
}

// Wrote records one status write.
func (m *Metrics) Wrote(outcome WriteOutcome, took time.Duration) {
	m.writes.WithLabelValues(string(outcome)).Inc()
	m.writeTime.Observe(took.Seconds())
}

// Reacted records how long after a target's event a status was written.
func (m *Metrics) Reacted(took time.Duration) { m.reactionTime.Observe(took.Seconds()) }

// Transitioned records that a gate opened or closed.
func (m *Metrics) Transitioned(to v1alpha1.State) { m.transitions.WithLabelValues(string(to)).Inc() }

// EventDropped records a lost Event.
func (m *Metrics) EventDropped() { m.droppedEvents.Inc() }
