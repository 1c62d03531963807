//go:build browser

package console

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

func TestOnlyTheUsersOwnPagesAreServed(t *testing.T) {
	s := withPolicies(t)
	s.Gate("api", always).WaitOpened()
	l := start(s, s.Kubeconfig)
	send := func(method, address string, header http.Header) *http.Response {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(url.Values{"text": {"a"}}.Encode()))
		Must(t, err)
		request.Header, request.Host = header, header.Get("Host")
		response, err := http.DefaultTransport.RoundTrip(request)
		Must(t, err)
		Must(t, response.Body.Close())
		return response
	}
	login := send(http.MethodGet, l.address, http.Header{}) //nolint:bodyclose // send has closed it
	cookie := login.Cookies()[0]
	AssertEqual(t, "where the token leads", login.Header.Get("Location"), l.origin+"/")
	AssertEqual(t, "the cookie is hidden from scripts", cookie.HttpOnly, true)
	AssertContains(t, login.Header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self'; style-src 'self';", "frame-ancestors 'none'")

	own, closeIt := cookie.Name+"="+cookie.Value, "/gates/"+s.NS+"/api/close"
	for name, c := range map[string]struct {
		method, path string
		header       http.Header
		want         int
	}{
		"the user":               {"GET", "/", http.Header{"Cookie": {own}}, 200},
		"by a link in a chat":    {"GET", "/", http.Header{"Cookie": {own}, "Sec-Fetch-Site": {"cross-site"}, "Sec-Fetch-Mode": {"navigate"}, "Sec-Fetch-Dest": {"document"}}, 200},
		"no token":               {"GET", "/", http.Header{}, 401},
		"nor for a stream":       {"GET", "/", http.Header{"Accept": {"text/event-stream"}}, 401},
		"nor for an action":      {"POST", closeIt, http.Header{}, 401},
		"a wrong token":          {"GET", "/?token=WRONG", http.Header{}, 401},
		"an empty one":           {"GET", "/?token=", http.Header{"Cookie": {cookie.Name + "="}}, 401},
		"another host":           {"GET", "/", http.Header{"Cookie": {own}, "Host": {"console.test" + strings.TrimPrefix(l.origin, "http://127.0.0.1")}}, 421},
		"even with the token":    {"GET", "/?token=" + cookie.Value, http.Header{"Host": {"console.test"}}, 421},
		"a read by another site": {"GET", "/", http.Header{"Cookie": {own}, "Origin": {"http://console.test"}}, 403},
		"a frame":                {"GET", "/", http.Header{"Cookie": {own}, "Sec-Fetch-Site": {"same-site"}, "Sec-Fetch-Mode": {"navigate"}, "Sec-Fetch-Dest": {"iframe"}}, 403},
		"an action by another":   {"POST", closeIt, http.Header{"Cookie": {own}, "Origin": {"http://127.0.0.1:1"}}, 403},
		"one that saw no gate":   {"POST", "/gates/" + s.NS + "/api/resume", http.Header{"Cookie": {own}, "Origin": {l.origin}}, 409},
		"the templates":          {"GET", "/templates/layout.html", http.Header{"Cookie": {own}}, 404},
	} {
		AssertEqual(t, name, send(c.method, l.origin+c.path, c.header).StatusCode, c.want) //nolint:bodyclose // send has closed it
	}

	t.Log("another port of this machine is sent the cookie, and still cannot act")
	p := l.open(t)
	p.excuse("403", "404")
	seen := s.RunKubectl("get", "gate/api", "-o=jsonpath={.metadata.uid}")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, fmt.Sprintf(`<!doctype html><form method=post action=%q><input name=uid value=%s><input name=generation value=1>
			<input name=text value=a><input name=lasts value="1 hour"><button>`, l.origin+closeIt, seen))
	}))
	defer site.Close()
	p.visit(site.URL)
	p.activate("button")
	p.sees("body", "cross-origin request detected")
	AssertEqual(t, "the override", s.RunKubectl("get", "gate/api", "-o=jsonpath={.spec.override}"), "")
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `"'></textarea></title><img src=x id=planted onerror=alert(1)><script>alert(2)</script>`
	s := withPolicies(t)
	text := strconv.Quote(markup)
	s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: api, annotations: {gate.sh/owner: ` + text + `, gate.sh/description: "a\u202Eb\r\n\r\nevent: c"}},
		spec: {revision: v1, when: [{approval: {}}, {field: metadata.name, equals: ` + text + `}]}}`)
	s.Gate("frozen", "revision: v1\n"+always+"\noverride: {state: Closed, reason: "+text+", by: {username: "+text+"}}")
	p := start(s, s.Kubeconfig, "--as="+markup, "--as-group=system:masters").open(t)
	p.excuse("409")
	isText := func(selector string) {
		t.Helper()
		p.sees(selector, markup)
		AssertEqual(t, "planted elements", p.eval(`document.querySelectorAll("#planted, body script").length`), "0")
	}
	isText(".who")
	isText("tbody")
	p.visit("/blockers?q=" + url.QueryEscape(markup) + "&type=Override")
	isText("#causes")
	p.visit("/?state=" + url.QueryEscape(markup) + "&namespace=" + url.QueryEscape(markup))
	p.sees("#notices", "is not the name of a namespace")
	p.visit("/gates/" + s.NS + "/" + url.PathEscape(markup))
	isText("h1")
	p.visit("/gates/" + s.NS + "/api")
	isText("#rules")
	p.begin("a.approve")
	p.write(markup)
	ExistingGate(s, s.NS, "api").Patch("spec: {params: {a: b}}")
	p.sees("#summary", "a\uFFFDb event: c")
	ExistingGate(s, s.NS, "api").WaitFor("the edit", func(s Status) bool { return s.ObservedGeneration == 2 })
	p.activate("dialog button")
	p.sees("#refusal", "has been edited")
	AssertEqual(t, "the comment", p.eval(`document.querySelector("textarea").value`), markup)
	p.confirm(markup)
	isText("#timeline details[open] .found")
	p.check("markup")
}
