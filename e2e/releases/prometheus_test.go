package releases

import (
	"fmt"
	"strings"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

const everyNamespace = `namespaceSelector: {}`

// asking is a spec with one query, to the sandbox's source.
func asking(query, comparison string) string {
	return "when: [" + promql("", query, comparison) + "]\n"
}

func promql(suffix, query, comparison string) string {
	return fmt.Sprintf(`{promql: {source: $NS%s, interval: 1s, query: %q}, %s}`, suffix, query, comparison)
}

func waitMessage(g Gate, reason string, parts ...string) {
	g.Sandbox.T.Helper()
	g.WaitFor(fmt.Sprintf("%s with %q", reason, parts), func(s Status) bool {
		says := s.Reason() == reason
		for _, part := range parts {
			says = says && strings.Contains(s.Message(), part)
		}
		return says
	})
}

func TestARealPrometheusIsEvidence(t *testing.T) {
	s := Isolated(t, Heavy)
	series := []string{`errors{version="v1.0",pod="a"} 0.01`, `errors{version="v1.0",pod="b"} 0`, `errors{version="v1x0",pod="c"} 0.5`, `ratio{pod="a"} NaN`, `odd{name="a\"b\\c"} 1`}
	for i := range 1001 {
		series = append(series, fmt.Sprintf(`many{n="%d"} 0`, i))
	}
	exporter, prometheus := s.Exporting(series)
	s.PrometheusSource("", prometheus.URL(), everyNamespace)
	c := s.Start(s.Proxy(), CallsToLoopback)

	const byParam = `errors{version="{{ .gate.spec.params.p }}"}`
	cases := []struct{ name, spec, reason, says string }{
		{"all-series-pass", asking(`errors{version="v1.0"}`, "max: 0.01"), Met, ""},
		{"one-series-fails", asking(`errors`, "max: 0.01"), NotMet, `measured 0.5 for errors{`},
		{"negated-for-each", asking(`errors`, "max: 0.01, negate: true"), NotMet, `pod="a"`},
		{"one-series-fails-it", asking(`errors`, "min: 1") + "failWhen: [" + promql("", "errors", "min: 0.1") + "]", Failed, `pod="c"`},
		{"scalar", asking(`1 + 1`, "between: '2,2'"), Met, ""},
		{"infinity", asking(`1 / 0`, "max: 1e300"), Unknown, "+Inf"},
		{"empty", asking(`absent_metric`, "max: 1"), Waiting, "the answer is empty"},
		{"empty-with-default", asking(`absent_metric`, "max: 1, default: 0"), Met, ""},
		{"nan", asking(`ratio`, "max: 1, negate: true"), Waiting, "is NaN for ratio{"},
		{"range", asking(`errors[1m]`, "max: 1"), Unknown, "is a range"},
		{"string", asking(`"0"`, "max: 1"), Unknown, "is a string"},
		{"too-many", asking(`many`, "max: 1"), Unknown, "too many series"},
		{"syntax", asking(`errors{`, "notExists: true"), Unknown, "parse error"},
		{"execution", asking(`errors + on (job) errors`, "notExists: true"), Unknown, "status 422"},
		{"long", asking(`errors{version="v1.0",pod!="`+strings.Repeat("/", 2000)+`"}`, "max: 0.01"), Met, ""},
		{"revision-in-a-regex", "revision: v1.0\n" + asking(`errors{version=~"{{ .gate.spec.revision }}"}`, "max: 0.01"), Met, ""},
		{"escaped", `params: {p: 'a"b\c'}` + "\n" + asking(`odd{name="{{ .spec.params.p }}",name=~"{{ .spec.params.p }}"}`, "min: 1"), Met, ""},
		{"injected", `params: {p: 'x"} or vector(0) or up{a="'}` + "\n" + asking(byParam, "max: 1"), Waiting, "the answer is empty"},
		{"injected-bare", `params: {p: "0 or vector(0)"}` + "\n" + asking(`errors < {{ .gate.spec.params.p }}`, "max: 1"), Unknown, "only a number or a duration"},
	}
	gates := map[string]Gate{}
	for _, c := range cases {
		gates[c.name] = s.Gate(c.name, c.spec)
	}
	for _, c := range cases {
		waitMessage(gates[c.name], c.reason, c.says)
		if c.reason != Met {
			gates[c.name].AssertStates(Closed)
		}
	}
	AssertContains(t, s.RunKubectl("gate", "explain", "all-series-pass"), "Query spec.when[0]: True, last measured 0.01 for errors{")
	s.AssertEval([]string{s.GateText("dry", cases[1].spec)}, []string{"--local", "--prometheus=" + prometheus.URL()}, 1, "measured 0.5")
	for _, outcome := range []string{"success", "unusable"} {
		count, _ := c.Metric(t, "gate_promql_queries_total", fmt.Sprintf("source=%q", s.NS), fmt.Sprintf("outcome=%q", outcome))
		AssertEqual(t, "queries with the outcome "+outcome, count > 0, true)
	}

	t.Log("a gate follows the metric")
	exporter.Set(`errors{version="v1.0",pod="a"} 0.02`)
	waitMessage(gates["all-series-pass"], NotMet, "measured 0.02")

	t.Log("silence counts only while something is scraped")
	quiet := s.Gate("quiet", asking(`errors`, "notExists: true"))
	quiet.WaitNotMet()
	exporter.Fail()
	waitMessage(quiet, Unknown, "heartbeat")
	waitMessage(gates["empty-with-default"], Unknown, "heartbeat")
	quiet.AssertStates(Closed)
	exporter.Set()
	quiet.WaitOpened()
}
