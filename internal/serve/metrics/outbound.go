package metrics

import (
	"strconv"
	"time"
)

// Calls returns the function that records one external call. A status of zero means that there was no response.
func (m *Metrics) Calls() func(status int, took time.Duration) {
	counts := startAtZero(m.counters("gate_external_calls_total", "External calls, by outcome.", "outcome"), "2xx", "3xx", "4xx", "5xx", "error")
	times := m.histograms("gate_external_call_duration_seconds", "Time that an external call takes, with its wait for a turn but not its sleep.", callBuckets).WithLabelValues()
	return func(status int, took time.Duration) {
		outcome := "error"
		if status >= 200 && status < 600 {
			outcome = strconv.Itoa(status/100) + "xx"
		}
		counts.WithLabelValues(outcome).Inc()
		times.Observe(took.Seconds())
	}
}

// Queries returns the function that records one query. A source is a PrometheusSource that exists, so no
// tenant chooses a label.
func Queries[Outcome ~string](m *Metrics, outcomes []Outcome) func(source string, outcome Outcome, took time.Duration) {
	counts := m.counters("gate_promql_queries_total", "Queries, by PrometheusSource and outcome.", "source", "outcome")
	times := m.histograms("gate_promql_query_duration_seconds", "Time that a query takes, without its wait for a turn.", callBuckets, "source")
	return func(source string, outcome Outcome, took time.Duration) {
		for _, each := range outcomes {
			counts.WithLabelValues(source, string(each)) // at zero, so that a rate sees its first increase
		}
		counts.WithLabelValues(source, string(outcome)).Inc()
		times.WithLabelValues(source).Observe(took.Seconds())
	}
}
