package metrics

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
)

// register returns the collector that is registered for c's series, which may be an earlier one.
func register[C prometheus.Collector](m *Metrics, c C) C {
	err := m.Registry.Register(c)
	if already, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		return already.ExistingCollector.(C)
	} else if err != nil {
		panic(err)
	}
	return c
}

func (m *Metrics) gauges(name, help string, labels ...string) *prometheus.GaugeVec {
	return register(m, prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels))
}

func (m *Metrics) counters(name, help string, labels ...string) *prometheus.CounterVec {
	return register(m, prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels))
}

func (m *Metrics) histograms(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
	return register(m, prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels))
}

// startAtZero lets a rate see the first increase of each value of a counter's one label.
func startAtZero[Value ~string](counters *prometheus.CounterVec, values ...Value) *prometheus.CounterVec {
	for _, value := range values {
		counters.WithLabelValues(string(value))
	}
	return counters
}

// writeCounter counts writes by their errors.
func (m *Metrics) writeCounter(name, help string) func(error) {
	writes := startAtZero(m.counters(name, help, "outcome"), WriteOK, WriteError)
	return func(err error) {
		outcome := WriteOK
		if err != nil {
			outcome = WriteError
		}
		writes.WithLabelValues(string(outcome)).Inc()
	}
}
