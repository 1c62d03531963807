package plugin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestEvalOfReleases(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/v1/query" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = fmt.Fprint(w, `{"status":"success","data":{"resultType":"scalar","result":[1,"0.5"]}}`)
	}))
	defer server.Close()
	gate := func(name, spec, status string) string {
		return "---\n{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: " + name + "}, spec: {" + spec + "}, status: {" + status + "}}\n"
	}
	source := func(spec string) string {
		return "---\n{apiVersion: gate.sh/v1alpha1, kind: PrometheusSource, metadata: {name: default}, spec: {" + spec + "}}\n"
	}
	const (
		never     = `when: [{field: metadata.name, exists: false}]`
		onStaging = `revision: v1, targets: [{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: "{{ .gate.metadata.name }}-staging"}, validators: [{passed: {}}]}]`
	)
	measured := gate("g", `revision: v1, consolidation: {for: 30m}, when: [{promql: {query: 'errors{v="{{ .gate.spec.revision }}"}'}, max: 0.1}]`, "")
	large := gate("g", `external: [{name: a, url: "http://a.test", maxBodyBytes: 9000}], when: [{field: external.a.json.ok, equals: true}]`, "")
	for name, c := range map[string]struct {
		stdin, args string
		code        int
		want        string
	}{
		"no query is made unasked":            {measured, "", 1, "give --prometheus URL, or --promql-result 'when[0]=VALUE'"},
		"a stand-in by place":                 {measured, "--promql-result spec.when[0]=0.1", 0, "Soak: the controller opens it only once this has held for 30m"},
		"a stand-in by query":                 {measured, `--promql-result errors{v="v1"}=0,0.2`, 1, "measured 0.2 (one of 2 series)"},
		"an empty stand-in":                   {measured, "--promql-result when[0]=", 1, "the answer is empty"},
		"NaN":                                 {measured, "--promql-result when[0]=NaN", 1, "the answer is NaN"},
		"a stand-in that nothing matches":     {measured, "--promql-result when[1]=0", 2, `no gate has asked "when[1]"`},
		"a stand-in without a value":          {measured, `--promql-result errors{v="v1"}`, 2, "is not a number"},
		"a real answer":                       {measured, "--prometheus " + server.URL, 1, "measured 0.5"},
		"a stand-in outranks it":              {measured, "--prometheus " + server.URL + " --promql-result when[0]=0", 0, "Revision: v1"},
		"a server that fails":                 {measured, "--prometheus " + server.URL + "/down", 1, "status 503"},
		"no URL":                              {measured, "--prometheus localhost:9090", 2, "--prometheus: must be an http or https URL"},
		"a source beside the gate":            {measured + source(`url: "http://p.test"`), "--promql-result when[0]=0", 0, "Opened"},
		"one that the CRD refuses":            {measured + source(`url: "http://p.test", header: {}`), "", 2, `unknown field "spec.header"`},
		"one that the controller does":        {measured + source(`url: "http://p.test", timeout: 1h`), "", 2, "(PrometheusSource default): spec.timeout"},
		"a larger body":                       {large, `--external-result a=200:{"ok":true,"a":"` + strings.Repeat("a", 8000) + `"}`, 0, "Opened"},
		"a revision that is a number":         {gate("g", `revision: 1.10, `+never, ""), "", 2, "spec.revision: must be text: put it in quotes"},
		"in an override too":                  {gate("g", `override: {state: Opened, revision: 2}, `+never, ""), "", 2, "spec.override.revision: must be text"},
		"an override's that is left empty":    {gate("g", `override: {state: Opened, revision: }, `+never, ""), "", 2, "spec.override.revision: is left empty"},
		"a guard's repository left empty":     {gate("g", `guards: [{kind: Deployment, name: a, repository: }], `+never, ""), "", 2, "spec.guards[0].repository: is left empty"},
		"passed left empty":                   {gate("g", strings.Replace(onStaging, "passed: {}", "passed: ", 1), ""), "", 2, "write passed: {}"},
		"what a gate of the input has passed": {gate("api", onStaging, "") + gate("api-staging", `revision: v2, `+never, `passedRevisions: [{revision: v1}]`), "", 1, "Gate default/api: Opened"},
		"a rollback": {gate("g", `revision: v1, allowRollback: {for: 1d}, `+never, `revision: v2, passedRevisions: [{revision: v2}, {revision: v1}]`),
			"--at 2026-06-05T12:00:00Z", 0, "Rollback: open for a rollback to v1 until 2026-06-06T12:00:00Z"},
	} {
		t.Run(name, func(t *testing.T) {
			code, out, errOut := run(t, c.stdin, "eval --local -f - "+c.args)
			if said := out + errOut; code != c.code || !strings.Contains(said, c.want) {
				t.Errorf("exit code %d, want %d with %q:\n%s", code, c.code, c.want, said)
			}
		})
	}
}
