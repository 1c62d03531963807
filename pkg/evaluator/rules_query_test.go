package evaluator

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"gate.sh/controller/internal/testing/fixture"
)

func answering(values ...float64) Input {
	var answer Answer
	for i, v := range values {
		answer.Samples = append(answer.Samples, Sample{Series: fmt.Sprintf(`{pod="p%d"}`, i), Value: v})
	}
	return Input{Answer: func(Query) Answer { return answer }}
}

func TestQueries(t *testing.T) {
	for _, c := range []struct {
		comparison     string
		values         []float64
		when, failWhen string
		message        string
	}{
		{`max: 0.01`, []float64{0.01, 0}, "True", "True", ""},
		{`lessThan: 0.01`, []float64{0.01}, "False", "False", `expected errors lessThan "0.01", measured 0.01 for {pod="p0"}`},
		{`max: 0.01`, []float64{0, 0.5, 0}, "False", "True", `measured 0.5 for {pod="p1"} (one of 3 series)`},
		{`max: 0.01, negate: true`, []float64{0, 0.5}, "False", "True", `expected errors not (max "0.01"), measured 0 for {pod="p0"}`},
		{`max: 0.01, negate: true`, []float64{1, 2}, "True", "True", ""},
		{`between: "1,2"`, []float64{1, 2}, "True", "True", ""},
		{`notBetween: "1,2"`, []float64{0, 1.5, 3}, "False", "True", "1.5"},
		{`operator: gte, value: "{{ .spec.params.least }}"`, []float64{1e21}, "True", "True", ""},
		{`max: 1e300`, []float64{math.Inf(1)}, "Unknown", "Unknown", "is +Inf for"},
		{`greaterThan: 0.99`, []float64{1, math.Inf(1)}, "Unknown", "True", "is +Inf for"},
		{`max: 0`, []float64{math.Inf(-1)}, "Unknown", "True", "is -Inf for"},
		{`min: 1, negate: true`, []float64{math.NaN()}, "Unknown", "Unknown", "is NaN for"},
		{`min: 1`, []float64{math.NaN(), 2}, "Unknown", "True", "is NaN for"},
		{`min: 1`, []float64{math.NaN(), 0}, "False", "Unknown", "measured 0"},
		{`exists: true`, []float64{math.Inf(1)}, "Unknown", "True", "is +Inf for"},
		{`exists: true`, []float64{math.NaN(), 1}, "True", "True", ""},
		{`notExists: true`, []float64{math.NaN()}, "False", "False", "measured NaN"},
		{`max: 1`, nil, "Unknown", "Unknown", "the answer is empty"},
		{`max: 1, negate: true`, nil, "Unknown", "Unknown", "the answer is empty"},
		{`max: 1, default: 0`, nil, "True", "True", ""},
		{`max: 1, default: 2`, nil, "False", "False", `no series, so the default "2"`},
		{`notExists: true`, nil, "True", "True", ""},
		{`notExists: true`, []float64{0}, "False", "False", `measured 0 for {pod="p0"}`},
		{`exists: true`, nil, "False", "False", "measured no series"},
		{`exists: true, negate: true`, nil, "True", "True", ""},
	} {
		condition := `[{promql: {query: errors}, ` + c.comparison + `}]`
		v := evaluate(`params: {least: 5}, when: `+condition, answering(c.values...))
		failing := evaluate(`params: {least: 5}, when: [`+alwaysHolds+`], failWhen: `+condition, answering(c.values...))
		name := fmt.Sprint(c.comparison, " of ", c.values)
		fixture.Equal(t, name, []string{v.Result.String(), v.Status.Queries[0].Result, failing.Status.Queries[0].Result}, []string{c.when, c.when, c.failWhen})
		expect(t, name, v, c.message)
	}
}

func TestAQueryIsRenderedWithItsDefaults(t *testing.T) {
	var asked []Query
	in := Input{Answer: func(q Query) Answer { asked = append(asked, q); return Answer{} }}
	v := evaluate(`revision: v1.2+a, params: {sly: "1) or (up"}, or: [{promql: {query: 'a{v=~"{{ .gate.spec.revision }}"}'}, max: 1},
		{promql: {query: b, source: mimir, interval: 1m}, notExists: true}, {promql: {query: "(c > {{ .spec.params.sly }})"}, max: 1}]`, in)
	fixture.Equal(t, "queries", asked, []Query{
		{Path: "spec.or[0]", Source: "default", Text: `a{v=~"v1\\.2\\+a"}`, Interval: 30 * time.Second},
		{Path: "spec.or[1]", Source: "mimir", Text: "b", Interval: time.Minute, JudgesEmpty: true},
	})
	if !strings.Contains(v.Status.Queries[2].Problem, "outside a string") {
		t.Errorf("the third query: %+v", v.Status.Queries[2])
	}
}

func TestAQueryWithoutASourceIsUnknown(t *testing.T) {
	expect(t, "no source", evaluateOn(`when: [{promql: {query: a}, notExists: true}]`), "Unknown")
}

func TestAQueryOnASecretStaysOutOfStatus(t *testing.T) {
	const spec = `targets: [{name: S, selector: {apiVersion: v1, kind: Secret, name: s}}], when: [{promql: {query: 'a{b="{{ .targets.S.object.data.k }}"}'}, max: 0}]`
	for _, answer := range []Answer{{Samples: []Sample{{Series: `{b="canary"}`, Value: 1}}}, {Problem: &Problem{Message: "cannot parse canary"}}} {
		v := evaluate(spec, Input{Selections: []Selection{pods(`data: {k: canary}`)}, Answer: func(Query) Answer { return answer }})
		if said := fmt.Sprint(v.Message, v.Status.Queries); strings.Contains(said, "canary") || !strings.Contains(said, "may be secret") {
			t.Errorf("status says: %s", said)
		}
	}
}

func TestInvalidQueriesAreNamed(t *testing.T) {
	const query = `{promql: {query: a}, max: 1}`
	for spec, want := range map[string]string{
		`when: [{promql: {query: a}, equals: 1}]`:                                                                         "spec.when[0]: equals does not go with promql",
		`when: [{promql: {query: a}}]`:                                                                                    "spec.when[0]: needs an operator",
		`when: [{promql: {query: a}, field: b, max: 1}]`:                                                                  "needs exactly one of",
		`when: [{promql: {query: a}, max: 1%}]`:                                                                           `spec.when[0].max: "1%" is not a number`,
		`when: [{promql: {query: a}, max: 1, default: none}]`:                                                             "spec.when[0].default:",
		`when: [{promql: {query: a}, exists: true, default: 1}]`:                                                          "spec.when[0].default:",
		`when: [{promql: {query: ""}, max: 1}]`:                                                                           "promql.query: is required",
		`when: [{promql: {query: a, interval: 10ms}, max: 1}]`:                                                            "promql.interval:",
		`when: [{promql: {query: a, source: "../x"}, max: 1}]`:                                                            "promql.source:",
		`when: [{promql: {query: a, headers: {a: b}}, max: 1}]`:                                                           "promql.headers: is not a field",
		onPods(`{when: [` + query + `]}`):                                                                                 "validators[0].when[0].promql: goes only in the gate's own",
		`when: [` + query + `], outputs: [{name: a, value: b, when: [` + query + `]}]`:                                    "outputs[0].when[0].promql: goes only",
		`when: [` + strings.Repeat(query+",", 17) + `]`:                                                                   "spec.when[16].promql: a gate may have 16",
		`external: [{name: a, url: "http://a.test"}], when: [{promql: {query: 'a{b="{{ .external.a.body }}"}'}, max: 1}]`: "may not read a call's body",
	} {
		if err := compile(spec).Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", spec, err, want)
		}
	}
}
