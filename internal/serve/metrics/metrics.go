// Package metrics defines every Prometheus series that the controller exposes.
package metrics

import (
	"iter"
	"runtime"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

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

var requestBuckets = []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60}

// Metrics records what the controller does.
type Metrics struct {
	Registry *prometheus.Registry

	// perGate is nil unless each gate has series of its own.
	perGate iter.Seq[Gate]

	evaluations    *prometheus.CounterVec
	evaluationTime prometheus.Histogram
	judged         prometheus.Counter
	writeTime      prometheus.Histogram
	reactionTime   prometheus.Histogram
	writes         *prometheus.CounterVec
	transitions    *prometheus.CounterVec
	droppedEvents  prometheus.Counter
	shards         shardMetrics
	calls          *prometheus.CounterVec
	callTime       prometheus.Histogram
}

// New registers the series in a registry of their own.
func New() *Metrics {
	m := &Metrics{Registry: prometheus.NewRegistry()}
	m.Registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(m.Registry)
	m.evaluations = m.counters("gate_evaluations_total", "Evaluations, by result.", "result", "True", "False", "Unknown")
	m.evaluationTime = with.NewHistogram(prometheus.HistogramOpts{
		Name: "gate_evaluation_duration_seconds", Help: "Time that an evaluation takes, without its status write.",
		Buckets: prometheus.ExponentialBuckets(25e-6, 4, 10),
	})
	m.judged = with.NewCounter(prometheus.CounterOpts{Name: "gate_objects_judged_total", Help: "Objects that rules were run on, rather than remembered."})
	m.writes = m.counters("gate_status_writes_total", "Status writes, by outcome.", "outcome", string(WriteOK), string(WriteConflict), string(WriteError))
	m.writeTime = with.NewHistogram(prometheus.HistogramOpts{
		Name: "gate_status_write_duration_seconds", Help: "Time that a status write takes.", Buckets: requestBuckets,
	})
	m.reactionTime = with.NewHistogram(prometheus.HistogramOpts{
		Name: "gate_reaction_duration_seconds", Help: "Time from a target's event to the status that it causes being written.", Buckets: requestBuckets,
	})
	with.NewGauge(prometheus.GaugeOpts{
		Name: "gate_build_info", Help: "The build that is running. Always 1.",
		ConstLabels: prometheus.Labels{"version": version.Get(), "go_version": runtime.Version()},
	}).Set(1)
	m.transitions = m.counters("gate_transitions_total", "Times that a gate opened or closed, by new state.", "state", string(v1alpha1.Opened), string(v1alpha1.Closed))
	m.droppedEvents = with.NewCounter(prometheus.CounterOpts{Name: "gate_events_dropped_total", Help: "Kubernetes Events that were not delivered."})
	m.calls = m.counters("gate_external_calls_total", "External calls, by outcome.", "outcome", "2xx", "3xx", "4xx", "5xx", "error")
	m.callTime = with.NewHistogram(prometheus.HistogramOpts{
		Name: "gate_external_call_duration_seconds", Help: "Time that an external call takes, with its wait for a turn but not its sleep.",
		Buckets: []float64{.005, .025, .1, .25, 1, 2.5, 10, 30, 60},
	})
	m.registerShards()
	return m
}

// counters starts each series at zero, so that a rate sees its first increase.
func (m *Metrics) counters(name, help, label string, values ...string) *prometheus.CounterVec {
	vec := promauto.With(m.Registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	for _, value := range values {
		vec.WithLabelValues(value)
	}
	return vec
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

// Called records one external call. A status of zero means that there was no response.
func (m *Metrics) Called(status int, took time.Duration) {
	outcome := "error"
	if status >= 200 && status < 600 {
		outcome = strconv.Itoa(status/100) + "xx"
	}
	m.calls.WithLabelValues(outcome).Inc()
	m.callTime.Observe(took.Seconds())
}
