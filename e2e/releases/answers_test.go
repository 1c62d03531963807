package releases

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
)

const (
	always   = "when: [{dateRange: {from: \"2020-01-01\"}}]\n"
	soaksFor = "consolidation: {for: 2s}\n"
)

func failing(suffix, query, comparison string) string {
	return "failWhen: [" + promql(suffix, query, comparison) + "]\n"
}

// inFront is a source that passes each query on to a Prometheus, and lets edit change the response.
func inFront(s *Sandbox, suffix string, prometheus Prometheus, edit func(body []byte) (int, []byte)) {
	s.PrometheusSource(suffix, s.Endpoint(func(w http.ResponseWriter, r *http.Request) {
		page, _ := Get(prometheus.Addr, r.RequestURI) // a failure shows in the gate
		status, body := edit([]byte(page))
		w.WriteHeader(status)
		_, _ = io.Copy(w, bytes.NewReader(body))
	}).URL, everyNamespace)
}

func adding(member string) func([]byte) (int, []byte) {
	return func(body []byte) (int, []byte) { return http.StatusOK, slices.Concat([]byte("{"+member+","), body[1:]) }
}

func TestDoubtfulAnswersOpenNothing(t *testing.T) {
	s := Isolated(t, Heavy)
	_, prometheus := s.Exporting([]string{
		`error_ratio{pod="idle"} NaN`, `error_ratio{pod="bad"} 0.5`, `ok_total 5`, `all_total 0`, `restarts{pod="web-1"} 7`, `errors{version="v1.2.0"} 0`, `latency_seconds 0.2`,
	})
	s.PrometheusSource("", prometheus.URL(), everyNamespace)
	s.PrometheusSource("-unlent", prometheus.URL())
	inFront(s, "-403", prometheus, func([]byte) (int, []byte) { return http.StatusForbidden, nil })
	// Only Prometheus 3 gives infos, and these are its words.
	inFront(s, "-ignores", prometheus, adding(`"infos":["PromQL info: ignored histogram in max aggregation (1:5)"]`))
	inFront(s, "-advises", prometheus, adding(`"infos":["PromQL info: metric might not be a counter, name does not end in _total/_sum/_count/_bucket: \"a\" (1:6)"]`))
	s.Start(s.Proxy(), CallsToLoopback)

	const revision, byPods = "revision: v1.2.0\n", `restarts{pod=~"{{ .gate.spec.params.pods }}"}`
	cases := map[string]struct{ spec, reason, says string }{
		"nan-beside-a-failure": {always + soaksFor + failing("", "error_ratio", "min: 0.1"), Failed, `pod="bad"`},
		"nan-alone":            {always + soaksFor + failing("", `error_ratio{pod="idle"}`, "min: 0.1"), Met, ""},
		"infinity":             {asking("ok_total / all_total", "greaterThan: 0.99"), Unknown, "is +Inf"},
		"a-pattern":            {"params: {pods: web-.*}\n" + asking(byPods, "max: 0, default: 0"), Unknown, "is a pattern"},
		"single-quotes":        {revision + asking(`errors{version='{{ .gate.spec.revision }}'}`, "max: 1"), Met, ""},
		"backquotes":           {revision + asking("errors{version=~`{{ .gate.spec.revision }}`}", "max: 1"), Met, ""},
		"a-comment":            {revision + asking("# formerly faults{version=\"{{ .gate.spec.revision }}\"}\nerrors", "max: 1"), Met, ""},
		"ignored-samples":      {"when: [" + promql("-ignores", "max(latency_seconds)", "max: 1") + "]", Unknown, "is partial"},
		"advice":               {"when: [" + promql("-advises", "max(latency_seconds)", "max: 1") + "]", Met, ""},
		"a-misspelt-source":    {always + soaksFor + failing("-misspelt", "errors", "min: 1"), Unknown, "spec.failWhen[0] cannot be checked"},
		"a-source-not-lent":    {always + soaksFor + failing("-unlent", "errors", "min: 1"), Unknown, "leaves out the namespace"},
		"a-source-that-denies": {always + soaksFor + failing("-403", "errors", "min: 1"), Unknown, "status 403"},
		"no-soak":              {always + failing("-403", "errors", "min: 1"), Unknown, "status 403"},
		"an-empty-answer":      {always + soaksFor + failing("", "absent_metric", "min: 1"), Met, ""},
	}
	gates := map[string]Gate{}
	for name, c := range cases {
		gates[name] = s.Gate(name, c.spec)
	}
	s.Outlast(3 * time.Second)
	for name, c := range cases {
		if c.reason != Met {
			gates[name].AssertStates(Closed)
		}
	}
	for name, c := range cases {
		waitMessage(gates[name], c.reason, c.says)
	}
}

func TestABriefPartialAnswerHolds(t *testing.T) {
	s := Isolated(t)
	_, prometheus := s.Exporting([]string{`error_ratio 0`})
	var sick atomic.Bool
	whileSick := func(edit func([]byte) (int, []byte)) func([]byte) (int, []byte) {
		return func(body []byte) (int, []byte) {
			if sick.Load() {
				return edit(body)
			}
			return http.StatusOK, body
		}
	}
	inFront(s, "-warns", prometheus, whileSick(adding(`"warnings":["store-0 is unreachable"]`)))
	inFront(s, "-422", prometheus, whileSick(func([]byte) (int, []byte) {
		return http.StatusUnprocessableEntity, []byte(`{"status":"error","errorType":"execution","error":"store-0 is unreachable"}`)
	}))
	s.Start(s.Proxy(), CallsToLoopback)
	var open, late []Gate
	spec := func(suffix string) string { return "when: [" + promql(suffix, "error_ratio", "max: 0.01") + "]" }
	for _, suffix := range []string{"-warns", "-422"} {
		open = append(open, s.Gate("open"+suffix, spec(suffix)))
		open[len(open)-1].WaitOpened()
	}

	sick.Store(true)
	for i, suffix := range []string{"-warns", "-422"} {
		open[i].WaitFor("a hold, or a closing", func(s Status) bool { return s.HeldSince != "" || s.State == Closed })
		open[i].AssertNeverClosedAgain()
		late = append(late, s.Gate("late"+suffix, spec(suffix)))
		late[i].WaitReason(Unknown)
	}
	sick.Store(false)
	for i := range open {
		late[i].WaitOpened()
		open[i].AssertNeverClosedAgain()
	}
}

func TestADeadFeedVouchesForNoEmptyAnswer(t *testing.T) {
	s := Isolated(t)
	prometheus := FedPrometheus(t)
	s.PrometheusSource("", prometheus.URL(), everyNamespace)
	s.Start(s.Proxy(), CallsToLoopback)
	const errors = "sum(rate(errors_total[1m]))"
	for i, silence := range []time.Duration{3 * time.Minute, 55 * time.Second} {
		prometheus.Past(t, "up", silence+time.Minute, silence)
		prometheus.Past(t, "errors_total", silence+time.Minute, silence)
		name := strings.Repeat("a", i+1)
		for _, g := range []Gate{s.Gate(name, asking(errors, "max: 0, default: 0")), s.Gate(name+"-soak", always+soaksFor+failing("", errors, "min: 1"))} {
			g.WaitFor("a verdict", func(s Status) bool { return s.State == Opened || strings.Contains(s.Message(), "heartbeat") })
			g.AssertStates(Closed)
		}
	}
	prometheus.KeepUp(t)
	s.Gate("fed", asking(errors, "max: 0, default: 0")).WaitOpened()
}
