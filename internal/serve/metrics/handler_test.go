package metrics

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/apimachinery/pkg/types"
)

// BenchmarkScrape has the figures in the comment on Handler.
func BenchmarkScrape(b *testing.B) {
	gates := make([]Gate, 50_000)
	for i := range gates {
		key := types.NamespacedName{Namespace: fmt.Sprint("team-", i/50), Name: fmt.Sprint("gate-", i)}
		gates[i] = Gate{Key: key, State: "Opened", Reason: "ConditionsMet", Since: time.Now()}
	}
	ours, plain := New(), New()
	ours.WatchGates(slices.Values(gates), true)
	plain.WatchGates(slices.Values(gates), false)
	state := describe("gate_state", "", "name", "namespace", "reason", "state")
	since := describe("gate_last_transition_timestamp_seconds", "", "name", "namespace")
	plain.Registry.MustRegister(atScrape(func(report report) {
		for _, g := range gates {
			report(state, 1, g.Key.Name, g.Key.Namespace, g.Reason, g.State)
			report(since, int(g.Since.Unix()), g.Key.Name, g.Key.Namespace)
		}
	}))
	for name, handler := range map[string]http.Handler{"ours": ours.Handler(), "promhttp": promhttp.HandlerFor(plain.Registry, promhttp.HandlerOpts{})} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				handler.ServeHTTP(&httptest.ResponseRecorder{}, httptest.NewRequest(http.MethodGet, "/metrics", nil))
			}
		})
	}
}
