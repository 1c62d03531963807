package releases

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

// These stand in for Prometheus, to show what it receives and to do what it will not do on demand.

const zero = `{"status":"success","data":{"resultType":"scalar","result":[1,"0"]}`

var healthy = Answer(http.StatusOK, zero+"}")

func TestASourceSaysWhoIsAsking(t *testing.T) {
	s := Dedicated(t)
	other := s.Sandbox(t)
	server := s.Endpoint(healthy)
	s.PrometheusSource("", server.URL+"/prometheus", `namespaceSelector: {matchLabels: {metrics: "yes"}}`,
		`headers: {X-Scope-OrgID: "team-{{ .namespace }}"}`, `queryParams: {namespace: "{{ .namespace }}"}`)
	s.Start(s.Proxy(), "--namespaces=", CallsToLoopback)
	spec := s.Expand("revision: v1\nparams: {namespace: " + other.NS + "}\n" + asking("up&namespace="+other.NS+"#\r\nX-Scope-OrgID: root", "max: 0"))

	g, stranger := s.Gate("own", spec), other.Gate("stranger", spec)
	waitMessage(g, Unknown, "namespaceSelector leaves out")
	waitMessage(s.ClusterGate("wide", spec), Unknown, "a ClusterGate cannot use it")
	server.AssertCount(0)
	s.RunKubectl("label", "namespace", s.NS, "metrics=yes")
	g.WaitOpened()
	for _, request := range server.Wait(2) {
		sent, err := url.Parse(request.URI)
		Must(t, err)
		AssertEqual(t, "path", sent.Path, "/prometheus/api/v1/query")
		AssertEqual(t, "namespace", sent.Query()["namespace"], []string{s.NS})
		AssertEqual(t, "tenant", request.Header.Values("X-Scope-OrgID"), []string{"team-" + s.NS})
	}
	waitMessage(stranger, Unknown, "namespaceSelector leaves out")
	s.RunKubectl("label", "namespace", s.NS, "metrics-")
	waitMessage(g, Unknown, "namespaceSelector leaves out")

	_, err := s.TryApply(s.GateManifest("Gate", "choosy", `when: [{promql: {query: up, headers: {X-Scope-OrgID: root}}, max: 0}]`))
	AssertContains(t, fmt.Sprint(err), "promql.headers")
}

func TestASourceKeepsItsCredentials(t *testing.T) {
	s := Isolated(t)
	server, bundle := s.TLSEndpoint(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); r.Header.Get("Authorization") == "Bearer canary" || user == "reader" && password == "canary" {
			healthy(w, r)
		} else {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	for name, hosts := range map[string]string{"listed": "127.0.0.1", "unlisted": "prometheus.example"} {
		s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: ` + name + `, annotations: {gate.sh/allowed-hosts: ` + hosts + `}}, stringData: {token: canary, username: reader, password: canary}}`)
	}
	trusted := fmt.Sprintf("caBundle: %q", bundle)
	s.Start(s.Proxy(), CallsToLoopback)
	for name, c := range map[string]struct{ fields, reason, says string }{
		"token":     {trusted + `, tokenFrom: {secretKeyRef: {namespace: $NS, name: listed, key: token}}`, Met, ""},
		"basic":     {trusted + `, basicAuthFrom: {secretRef: {namespace: $NS, name: listed}}`, Met, ""},
		"unlisted":  {trusted + `, basicAuthFrom: {secretRef: {namespace: $NS, name: unlisted}}`, Unknown, "gate.sh/allowed-hosts"},
		"anonymous": {trusted, Unknown, "status 401"},
		"untrusted": {`timeout: 30s`, Unknown, "unknown authority"},
		"invalid":   {`headers: {Host: canary}`, Unknown, "is invalid: spec.headers[Host]"},
	} {
		s.PrometheusSource("-"+name, server.URL, everyNamespace, c.fields)
		g := s.Gate(name, "when: ["+promql("-"+name, "up", "max: 0")+"]")
		waitMessage(g, c.reason, c.says)
	}
	stored := s.RunKubectl("get", "gates", "-o", "yaml")
	AssertEqual(t, "a credential or an address in:\n"+stored, strings.Contains(stored, "canary") || strings.Contains(stored, "127.0.0.1"), false)
}

func TestTheAddressRulesApplyToASource(t *testing.T) {
	s := Shared(t)
	server := s.Endpoint(healthy)
	g := s.Gate("g", asking("up", "max: 0"))
	waitMessage(g, Unknown, "does not exist")
	source := s.PrometheusSource("", server.URL, everyNamespace)
	waitMessage(g, Unknown, "--external-allow")
	server.AssertCount(0)
	source.Delete()
	waitMessage(g, Unknown, "does not exist")
}

func TestFaultsOfASource(t *testing.T) {
	s := Isolated(t)
	s.Start(s.Proxy(), CallsToLoopback, "--stale-after=8s")
	endless := func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			_, _ = io.WriteString(w, strings.Repeat(" ", 64<<10))
		}
	}
	type fault struct {
		handler http.HandlerFunc
		held    bool
		says    string
	}
	cases := map[string]func(*Sandbox, string){}
	for title, c := range map[string]fault{
		"a partial result": {Answer(200, zero+`,"warnings":["a store is down"]}`), true, "is partial"},
		"a huge body":      {Answer(200, zero+strings.Repeat(" ", 2<<20)+"}"), false, "larger than 1 MiB"},
		"an endless body":  {endless, false, "larger than 4 MiB"},
		"a 429":            {Answer(429, ""), true, "status 429"},
		"a 503":            {Answer(503, zero+"}"), true, "status 503"},
		"no answer":        {s.AnswerOn(nil), true, "unavailable for too long"},
	} {
		cases[title] = func(s *Sandbox, name string) {
			var failing atomic.Bool
			server := s.Endpoint(func(w http.ResponseWriter, r *http.Request) {
				if failing.Load() {
					c.handler(w, r)
				} else {
					healthy(w, r)
				}
			})
			s.PrometheusSource(name, server.URL, everyNamespace)
			g := s.Gate(name, "when: ["+promql(name, "up", "max: 0")+"]")
			g.WaitOpened()
			failing.Store(true)
			waitMessage(g, Unknown, c.says)
			closed := g.WaitReason(Unknown)
			AssertEqual(s.T, "held first, by:\n"+closed.String(), strings.Contains(closed.Message(), "unavailable for too long"), c.held)
			failing.Store(false)
			g.WaitOpened()
		}
	}
	s.RunCases(cases)
}

func TestACallCanReadALargerBody(t *testing.T) {
	s := Isolated(t)
	s.Start(s.Proxy(), CallsToLoopback)
	server := s.Endpoint(Answer(200, `{"padding": "`+strings.Repeat("x", 500_000)+`", "ok": true}`))
	const ok = `when: [{field: external.a.json.ok, equals: true}]`
	waitMessage(s.Gate("small", Calling(server.Call("a", "/", "maxBodyBytes: 500000"))+ok), Unknown, "truncated")
	s.Gate("large", Calling(server.Call("a", "/", "maxBodyBytes: 1048576"))+ok).WaitOpened()
}
