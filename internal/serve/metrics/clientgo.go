package metrics

import (
	"context"
	"net/url"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	clientmetrics "k8s.io/client-go/tools/metrics"
	"k8s.io/client-go/util/workqueue"
)

// WatchClientGo reports client-go's queues and requests under their usual names. client-go keeps
// its hooks in globals, so this works once in a process, and must come before any queue is made.
func (m *Metrics) WatchClientGo() {
	workqueue.SetProvider(queues{m})
	r := requests{
		results: m.counters("rest_client_requests_total", "Requests to the API server.", "code", "method", "host"),
		times:   m.histograms("rest_client_request_duration_seconds", "Time that a request to the API server takes.", requestBuckets, "verb", "host"),
	}
	clientmetrics.Register(clientmetrics.RegisterOpts{RequestResult: r, RequestLatency: r})
}

type queues struct{ *Metrics }

func (q queues) NewDepthMetric(name string) workqueue.GaugeMetric {
	return q.gauges("workqueue_depth", "Keys that are waiting.", "name").WithLabelValues(name)
}

func (q queues) NewAddsMetric(name string) workqueue.CounterMetric {
	return q.counters("workqueue_adds_total", "Keys added.", "name").WithLabelValues(name)
}

func (q queues) NewRetriesMetric(name string) workqueue.CounterMetric {
	return q.counters("workqueue_retries_total", "Keys added again after a failure.", "name").WithLabelValues(name)
}

func (q queues) NewLatencyMetric(name string) workqueue.HistogramMetric {
	return q.histograms("workqueue_queue_duration_seconds", "Time that a key waits.", queueBuckets, "name").WithLabelValues(name)
}

func (q queues) NewWorkDurationMetric(name string) workqueue.HistogramMetric {
	return q.histograms("workqueue_work_duration_seconds", "Time that work on a key takes.", queueBuckets, "name").WithLabelValues(name)
}

func (q queues) NewUnfinishedWorkSecondsMetric(name string) workqueue.SettableGaugeMetric {
	return q.gauges("workqueue_unfinished_work_seconds", "Total age of the work under way.", "name").WithLabelValues(name)
}

func (q queues) NewLongestRunningProcessorSecondsMetric(name string) workqueue.SettableGaugeMetric {
	return q.gauges("workqueue_longest_running_processor_seconds", "Age of the oldest work under way.", "name").WithLabelValues(name)
}

type requests struct {
	results *prometheus.CounterVec
	times   *prometheus.HistogramVec
}

func (r requests) Increment(_ context.Context, code, method, host string) {
	r.results.WithLabelValues(code, method, host).Inc()
}

func (r requests) Observe(_ context.Context, verb string, u url.URL, took time.Duration) {
	r.times.WithLabelValues(verb, u.Host).Observe(took.Seconds())
}
