package deploy

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/hack/demo/standin"
	"gate.sh/controller/internal/testing/testenv"
)

// askingRecipe applies the documents of an example, which asks the sandbox's source every second, and returns the last.
func askingRecipe(s *Sandbox, name string, pairs ...string) (last *Applied) {
	text := strings.ReplaceAll(Replaced(s.T, RecipeText(s.T, name), pairs...), "interval: 30s", "")
	for document := range strings.SplitSeq(text, "\n---\n") {
		last = s.Apply(regexp.MustCompile(`(?m)^( +)query:`).ReplaceAllString(document, "${1}source: $$NS\n${1}interval: 1s\n$0"))
	}
	return last
}

// waitVerdict waits for a message, and fails if the gate opens instead.
func waitVerdict(g Gate, part string) {
	g.Sandbox.T.Helper()
	g.WaitFor(fmt.Sprintf("%q", part), func(s Status) bool { return s.State == Opened || strings.Contains(s.Message(), part) })
	g.AssertStates(Closed)
}

func TestTheAlertRecipeOutlastsARestartOfPrometheus(t *testing.T) {
	for name, past := range map[string]func(s *Sandbox, p Prometheus, alert string){
		"the alert is pending again": func(s *Sandbox, p Prometheus, alert string) {
			p.Past(s.T, "up", 20*time.Minute, time.Minute)
			p.Past(s.T, alert+",alertstate=pending", 6*time.Minute, 0)
		},
		"no rule has run yet": func(s *Sandbox, p Prometheus, _ string) { p.Past(s.T, "up", 20*time.Minute, 6*time.Minute) },
	} {
		t.Run(name, func(t *testing.T) {
			s := Isolated(t)
			prometheus, alert := FedPrometheus(t), "ALERTS,alertname=DiskFull,severity=critical,namespace="+s.NS
			prometheus.Past(t, alert+",alertstate=firing", 20*time.Minute, 6*time.Minute)
			past(s, prometheus, alert)
			prometheus.KeepUp(t)
			s.PrometheusSource("", prometheus.URL(), "namespaceSelector: {}")
			s.Start(s.Proxy(), CallsToLoopback)
			waitVerdict(Gate{Applied: askingRecipe(s, "no-alert-firing")}, "DiskFull")
		})
	}
}

func TestTheAlertRecipeNeedsALiveSource(t *testing.T) {
	s := Isolated(t)
	prometheus := FedPrometheus(t)
	prometheus.Past(t, "up", 20*time.Minute, 3*time.Minute)
	// These are over, or about the same service and version elsewhere.
	prometheus.Past(t, "ALERTS,alertstate=firing,severity=critical,namespace="+s.NS, 20*time.Minute, 10*time.Minute)
	prometheus.Past(t, "ALERTS,alertstate=firing,severity=critical,namespace=other,app=api,version=v1.0.0", 20*time.Minute, 0)
	s.PrometheusSource("", prometheus.URL(), "namespaceSelector: {}")
	s.Start(s.Proxy(), CallsToLoopback)
	g := Gate{Applied: askingRecipe(s, "no-alert-firing")}
	waitVerdict(g, "heartbeat")
	prometheus.Past(t, "up", 150*time.Second, 15*time.Second)
	prometheus.KeepUp(t)
	g.WaitOpened()
}

func deployed(s *Sandbox, app string) {
	s.Apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {selector: {matchLabels: {app: %[1]s}},
		template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: api, image: "%[1]s:v1.0.0"}]}}}}`, app))
}

func TestTheStagingClassJudgesEachServiceByItsOwnSeries(t *testing.T) {
	s := Isolated(t)
	ratio := func(namespace, app string, value float64) string {
		return fmt.Sprintf(`errors:ratio5m{namespace=%q, app=%q, version="v1.0.0"} %v`, namespace, app, value)
	}
	exporter, prometheus := s.Exporting([]string{ratio(s.NS, "cart", 0), ratio("other", "web", 0)})
	s.PrometheusSource("", prometheus.URL(), "namespaceSelector: {}")
	s.Start(s.Proxy(), CallsToLoopback)
	s.PlayRollouts(s.NS)
	askingRecipe(s, "teams/classes", "{name: staging}", "{name: $NS}", "{name: production}", "{name: $NS-production}", "for: 30m", "for: 1s")
	gate := func(name, app string) Gate {
		deployed(s, app)
		return Gate{Applied: s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: ` + name + `}, spec: {className: $NS, revision: v1.0.0, params: {app: ` + app + `}}}`)}
	}
	web, cart := gate("web", "web"), gate("cart", "cart")
	cart.WaitOpened()
	waitVerdict(web, "the answer is empty")

	exporter.Set(ratio(s.NS, "cart", 0.5), ratio(s.NS, "web", 0), ratio("other", "web", 0.5))
	cart.WaitReason(Failed)
	web.WaitOpened()

	exporter.Fail()
	prometheus.WaitValues(t, "errors:ratio5m")
	waitVerdict(gate("late", "web"), "heartbeat")
}

func TestTheStagingGateJudgesItsOwnService(t *testing.T) {
	s := Isolated(t, Heavy)
	dir, exporter := t.TempDir(), testenv.StartExporter()
	t.Cleanup(exporter.Close)
	Must(t, standin.CopyFiles(Root, dir))
	prometheus := StartPrometheus(t, exporter.Scrape(), filepath.Join(dir, standin.Rules))
	s.PrometheusSource("", prometheus.URL(), "namespaceSelector: {}")
	s.Start(s.Proxy(), CallsToLoopback)
	s.PlayRollouts(s.NS)
	deployed(s, "api")
	// serve counts requests until a condition is met. Each is for an app and a code.
	count := 0
	serve := func(until func() error, requests ...string) {
		Eventually(t, func() error {
			var series []string
			count++
			for _, labels := range requests {
				series = append(series, fmt.Sprintf(`http_requests_total{namespace=%q, version="v1.0.0", %s} %d`, s.NS, labels, count))
			}
			exporter.Set(series...)
			return until()
		})
	}
	measures := func(query string) func() error {
		return func() error {
			values, _ := prometheus.Values(query) // an error gives none
			return Expect(len(values) > 0, "%s is empty", query)
		}
	}
	gate := func(name string) Gate {
		return Gate{Applied: askingRecipe(s, "promote/verified", "api-verified", name, "example.com/api", "api", "for: 30m", "for: 1s")}
	}

	serve(measures(`rate(http_requests_total{app="cart"}[5s]) > 0`), `app="cart", code="200"`)
	g := gate("api")
	waitVerdict(g, "the answer is empty")
	serve(func() error { return Expect(len(g.Openings()) > 0, "the gate has not opened") }, `app="api", code="200"`, `app="cart", code="500"`)

	exporter.Fail()
	prometheus.WaitValues(t, "api:error_ratio >= 0")
	waitVerdict(gate("late"), "heartbeat")
}
