package promql

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/evaluator"
)

func success(resultType, result, more string) string {
	return fmt.Sprintf(`{"status":"success","data":{"resultType":%q,"result":%s}%s}`, resultType, result, more)
}

func vector(values ...string) string {
	var all []string
	for i, v := range values {
		all = append(all, fmt.Sprintf(`{"metric":{"n":"%d"},"value":[1,%q]}`, len(values)-i, v))
	}
	return success("vector", "["+strings.Join(all, ",")+"]", "")
}

func compileSpec(t *testing.T, spec string) (*endpoint, error) {
	t.Helper()
	e := &endpoint{name: "p"}
	return e, e.decode(string(fixture.JSON("{" + spec + "}")))
}

func TestAnswers(t *testing.T) {
	ok := func(body string) evaluator.Response { return evaluator.Response{Status: 200, Body: body} }
	for name, c := range map[string]struct {
		response evaluator.Response
		outcome  Outcome
		want     string
	}{
		"series are sorted":  {ok(vector("0.5", "+Inf")), Answered, `[{{n="1"} +Inf false} {{n="2"} 0.5 false}]`},
		"a scalar":           {ok(success("scalar", `[1,"3"]`, "")), Answered, "[{ 3 false}]"},
		"empty":              {ok(vector()), Answered, "[]"},
		"an info":            {ok(success("vector", "[]", `,"warnings":["PromQL info: x"],"infos":["y"]`)), Answered, "[]"},
		"advice":             {ok(success("vector", "[]", `,"infos":["PromQL info: metric might not be a counter, name does not end in _total/_sum/_count/_bucket: \"ignored\" (1:6)"]`)), Answered, "[]"},
		"NaN among others":   {ok(vector("0", "NaN")), Answered, `[{{n="1"} NaN false} {{n="2"} 0 false}]`},
		"a scalar NaN":       {ok(success("scalar", `[1,"NaN"]`, "")), Answered, "NaN"},
		"ignored samples":    {ok(success("vector", "[]", `,"infos":["PromQL info: ignored histogram in max aggregation (1:5)"]`)), Unusable, "is partial"},
		"among the warnings": {ok(success("vector", "[]", `,"warnings":["PromQL info: incompatible sample types encountered for binary operator \">\": histogram > float"]`)), Unusable, "is partial"},
		"infos left out":     {ok(success("vector", "[]", `,"infos":["3 more info annotations omitted"]`)), Unusable, "is partial"},
		"a range":            {ok(success("matrix", "[]", "")), Unusable, "is a range"},
		"a string":           {ok(success("string", `[1,"0"]`, "")), Unusable, "is a string"},
		"a histogram":        {ok(success("vector", `[{"metric":{},"histogram":[1,{}]}]`, "")), Answered, "[{ 0 true}]"},
		"no value":           {ok(success("vector", `[{"metric":{}}]`, "")), Unusable, "is malformed"},
		"too many series":    {ok(vector(strings.Split(strings.Repeat("0,", maxSeries)+"0", ",")...)), Unusable, "too many series"},
		"a huge body":        {evaluator.Response{Status: 200, Truncated: true}, Unusable, "larger than 1 MiB"},
		"a store's warning":  {ok(success("vector", "[]", `,"warnings":["PromQL info: x","store canary is down"]`)), Refused, "is partial"},
		"PromQL's warning":   {ok(success("vector", "[]", `,"warnings":["PromQL warning: a mix"]`)), Unusable, "a mix"},
		"marked partial":     {ok(success("vector", "[]", `,"isPartial":true`)), Refused, "is partial"},
		"no result":          {ok(`{"status":"success","data":{"resultType":"vector"}}`), Refused, "does not answer as Prometheus does"},
		"a login page":       {ok("<html>canary"), Refused, "does not answer as Prometheus does"},
		"a redirect":         {evaluator.Response{Status: 200, Body: vector(), Redirected: true}, Refused, "redirects"},
		"a syntax error":     {evaluator.Response{Status: 400, Body: `{"status":"error","errorType":"bad_data","error":"1:3: parse\nerror"}`}, Unusable, "1:3: parse error"},
		"a 422":              {evaluator.Response{Status: 422, Body: `{"status":"error","errorType":"execution","error":"canary"}`}, Unusable, "status 422"},
		"a 401":              {evaluator.Response{Status: 401, Body: "canary"}, Refused, "status 401"},
		"a refused address":  {evaluator.Response{Error: "not allowed", Refused: true}, Refused, "not allowed"},
		"a 429":              {evaluator.Response{Status: 429}, Failed, "status 429"},
		"a 503":              {evaluator.Response{Status: 503, Body: vector("0")}, Failed, "status 503"},
		"a timeout":          {evaluator.Response{Error: "timed out"}, Failed, "timed out"},
	} {
		e, _ := compileSpec(t, `url: "http://p.test"`)
		r := e.ask(t.Context(), func(context.Context, outbound.Caller, *evaluator.Request) outbound.Result {
			return outbound.Result{Response: c.response}
		}, "", "q")
		got, held := fmt.Sprint(r.Samples), false
		if r.Problem != nil {
			got, held = r.Problem.Message, r.Problem.Hold != evaluator.NotHeld
		}
		if r.outcome != c.outcome || held != (c.outcome == Failed || c.want == "is partial" || c.want == "a mix" || c.response.Status == 422) || (r.Problem == nil) != (c.outcome == Answered) || !strings.Contains(got, c.want) || strings.Contains(got, "canary") {
			t.Errorf("%s: got %s (held: %t): %s", name, r.outcome, held, got)
		}
	}
}

func TestRequests(t *testing.T) {
	e, err := compileSpec(t, `url: "https://p.test/prom/?a=b", headers: {x-scope-orgid: "t-{{ .namespace }}"}, queryParams: {namespace: "{{ .namespace }}"}`)
	if err != nil {
		t.Fatal(err)
	}
	r, _ := e.request("shop", "up&namespace=other#")
	fixture.Equal(t, "short", []string{r.Method, r.URL.String(), r.Headers["X-Scope-Orgid"]},
		[]string{"GET", "https://p.test/prom/api/v1/query?a=b&namespace=shop&query=up%26namespace%3Dother%23", "t-shop"})
	long := strings.Repeat("x", longestURL)
	r, _ = e.request("shop", long+"&namespace=other")
	fixture.Equal(t, "long", []string{r.Method, r.URL.RawQuery, r.Body, r.Headers["X-Scope-Orgid"]},
		[]string{"POST", "a=b&namespace=shop", "query=" + long + "%26namespace%3Dother", "t-shop"})

	e, _ = compileSpec(t, `url: "https://p.test", headers: {a: '{{ if eq .namespace "x" }}x{{ end }}'}`)
	if _, err := e.request("shop", "up"); err == nil {
		t.Error("an empty tenant is sent")
	}
}

func TestInvalidSourcesAreNamed(t *testing.T) {
	const url = `url: "http://p.test", `
	for spec, want := range map[string]string{
		`url: "http://a:canary@p.test"`:                    "spec.url",
		url + `timeout: 2m`:                                "spec.timeout",
		url + `caBundle: canary`:                           "spec.caBundle",
		url + `headers: {Host: canary}`:                    "spec.headers[Host]: is set by the controller",
		url + `headers: {a: b, A: c}`:                      "is given twice",
		url + `headers: {a: "canary{{ .gate.name }}"}`:     "spec.headers[a]: is not a template over .namespace",
		url + `queryParams: {query: up}`:                   "spec.queryParams[query]",
		url + `namespaceSelector: {matchLabels: {"": ""}}`: "spec.namespaceSelector",
		url + `tenant: a`:                                  "tenant",
		url + `headers: {Authorization: canary}, basicAuthFrom: {secretRef: {namespace: a, name: b}}`: "cannot be combined",
	} {
		if _, err := compileSpec(t, spec); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%s: got %v, want %s", spec, err, want)
		}
	}
}
