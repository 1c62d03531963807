package notify

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

// switchable is a receiver that is down until it is told otherwise.
type switchable struct {
	// all has each attempt, and taken those that have worked.
	all, taken *Endpoint
	isUp       atomic.Bool
}

func newSwitchable(s *Sandbox) *switchable {
	r := &switchable{taken: s.Endpoint(takes)}
	r.all = s.Endpoint(func(w http.ResponseWriter, request *http.Request) {
		if r.isUp.Load() {
			r.taken.Config.Handler.ServeHTTP(w, request)
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	return r
}

func TestEveryEventArrivesThroughAnOutageACrashAndAHandover(t *testing.T) {
	const gates, outage = 12, 2 * time.Minute
	s := Isolated(t, Heavy)
	start := func() *Controller {
		return s.Start(s.Proxy(), CallsToLoopback, "--leader-elect", "--leader-election-namespace="+s.NS)
	}
	first, receiver := start(), newSwitchable(s)
	chatSecret(s, receiver.all.URL, "127.0.0.1")
	n := newNotifier(s, "program", fromChat, signed).waitReady("Configured")
	began := time.Now()
	var all []Gate
	for i := range gates {
		all = append(all, s.Gate(fmt.Sprint("api-", i), "revision: v1\n"+always))
	}
	release := func(revision string) {
		for _, g := range all {
			g.Patch("spec: {revision: " + revision + "}")
		}
		for _, g := range all {
			g.WaitOpened()
		}
	}
	release("v1")
	release("v2")
	n.waitReady("DeliveryFailed", "503 Service Unavailable")
	n.waitFor("a cursor", func(s notifierStatus) bool { return len(s.Cursors) > 0 })

	Must(t, first.Crash())
	second := start()
	release("v3")
	third := start()
	release("v4")
	Must(t, second.ShutDown())
	release("v5")
	s.Outlast(max(time.Second, outage/2-time.Since(began)))
	s.Outlast(max(time.Second, outage-time.Since(began)))
	receiver.isUp.Store(true)

	receiver.taken.Wait(5 * gates)
	waitMetric(t, third, 0, "gate_notifications_waiting")
	verify(t, receiver.all.Received())
	attempts, ids, revisions := parse(t, receiver.all.Received()), map[string]string{}, map[string][]string{}
	for _, e := range attempts {
		if id, ok := ids[e.String()]; ok && id != e.ID {
			t.Errorf("%s has come with the IDs %s and %s", e, id, e.ID)
		}
		ids[e.String()] = e.ID
	}
	for _, e := range attempts[len(attempts)-len(receiver.taken.Received()):] {
		revisions[e.Data.Name] = append(revisions[e.Data.Name], e.Data.Revision)
	}
	for _, g := range all {
		AssertEqual(t, "the passes of "+g.GetName(), revisions[g.GetName()], []string{"v1", "v2", "v3", "v4", "v5"})
	}
	AssertEqual(t, "lost events", n.waitReady("Delivered").waitFor("any", func(notifierStatus) bool { return true }).LostEvents, 0)
}

func TestARestartRepeatsNothingOldAndAnIdleNotifierCostsNothing(t *testing.T) {
	s := Isolated(t)
	c, receiver := s.Start(s.Proxy(), CallsToLoopback), s.Endpoint(takes)
	n := newNotifier(s, "program", to(receiver)).waitReady("Configured")
	g := s.Gate("api", "revision: v1\n"+always)
	waitEvents(t, receiver, "api passed v1")
	passed := g.WaitOpened().PassedRevisions[0].Time
	n.waitFor("a cursor past the event", func(s notifierStatus) bool { return s.Cursors["1-by-name-0"] > passed })
	Must(t, c.ShutDown())

	proxy := s.Proxy()
	s.Start(proxy, CallsToLoopback)
	s.Outlast(12 * time.Second) // both of a new owner's readings of the histories
	AssertEqual(t, "writes", proxy.Requests(func(r testenv.Request) bool { return r.IsWrite() && strings.Contains(r.Path, "notifiers") }), nil)
	g.Patch("spec: {revision: v2}")
	waitEvents(t, receiver, "api passed v1", "api passed v2")
}

func TestEventsThatAreLostAreCounted(t *testing.T) {
	s := Isolated(t)
	c, receiver := s.Start(s.Proxy(), CallsToLoopback), newSwitchable(s)
	n := newNotifier(s, "program", to(receiver.all)).waitReady("Configured")
	s.Outlast(time.Second) // in which a notifier starts
	g := s.Gate("api", "revision: v1\n"+always)
	var kept []string
	for i := 1; i <= 12; i++ {
		g.Patch(fmt.Sprintf("spec: {revision: v%d}", i))
		g.WaitOpened()
		kept = append(kept, fmt.Sprint("api passed v", i))
	}
	Must(t, c.Crash())
	receiver.isUp.Store(true)
	before := len(receiver.all.Received())
	c = s.Start(s.Proxy(), CallsToLoopback)
	AssertEqual(t, "what the history still had", describe(parse(t, receiver.all.Wait(before + 10)[before:])), kept[2:])
	n.waitFor("a loss", func(s notifierStatus) bool { return s.LostEvents > 0 })
	waitMetric(t, c, 1, "gate_notifications_lost_total")
}

func TestRetryAfterIsObeyed(t *testing.T) {
	s := Isolated(t)
	s.Start(s.Proxy(), CallsToLoopback)
	var hasRefused atomic.Bool
	receiver := s.Endpoint(func(w http.ResponseWriter, _ *http.Request) {
		if !hasRefused.Swap(true) {
			w.Header().Set("Retry-After", "5")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	newNotifier(s, "chat", to(receiver), "format: Slack").waitReady("Configured")
	s.Gate("api", "revision: v1\n"+always)
	if attempts := receiver.Wait(2); attempts[1].At.Sub(attempts[0].At) < 5*time.Second {
		t.Errorf("the attempts came at %v and %v", attempts[0].At, attempts[1].At)
	}
}

func TestWhatIsWrongIsSaid(t *testing.T) {
	const path = "/services/T000/very-secret-path"
	s := Isolated(t)
	c := s.Start(s.Proxy(), CallsToLoopback, "--log-level=debug")
	echo := s.Endpoint(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "moved" {
			http.Redirect(w, r, path+"?other", http.StatusTemporaryRedirect)
		} else {
			http.Error(w, "there is no "+r.URL.String(), http.StatusNotFound)
		}
	})
	untrusted, _ := s.TLSEndpoint(takes)
	gone := s.Endpoint(takes)
	gone.Close()

	bad := newNotifier(s, "selector", to(echo), `gateSelector: {matchExpressions: [{key: a, operator: Near}]}`).waitReady(InvalidSpec, "spec.gateSelector", "Near")
	s.StartPlugin(s.Kubeconfig, "notify", "selector", "-n", s.NS, "--test").Exits(1, "spec.gateSelector")
	bad.Delete()
	newNotifier(s, "foreign", "urlFrom: {secretKeyRef: {namespace: default, name: chat, key: url}}").waitReady(InvalidSpec, "spec.urlFrom.secretKeyRef.namespace", "its own namespace").Delete()
	s.StartPlugin(s.Kubeconfig, "notify", "absent", "-n", s.NS, "--test").Exits(2, "not found")

	n := newNotifier(s, "chat", fromChat).waitReady("SecretUnusable", "spec.urlFrom", "does not exist")
	waitMetric(t, c, 1, "gate_notifier_failing", `name="chat"`)
	said := ""
	for _, step := range []struct{ url, hosts, reason, message string }{
		{echo.URL + path, "hooks.example", "SecretUnusable", "gate.sh/allowed-hosts"},
		{"ftp://127.0.0.1" + path, "127.0.0.1", "SecretUnusable", "not an http or https URL"},
		{echo.URL + path, "127.0.0.1", "DeliveryFailed", "404 Not Found; check that the URL"},
		{echo.URL + path + "?moved", "127.0.0.1", "DeliveryFailed", "redirects are not followed"},
		{untrusted.URL + path, "127.0.0.1", "DeliveryFailed", "certificate"},
		{gone.URL + path, "127.0.0.1", "DeliveryFailed", "refused"},
	} {
		chatSecret(s, step.url, step.hosts)
		test := s.StartPlugin(s.Kubeconfig, "notify", "chat", "-n", s.NS, "--test")
		test.Exits(1, step.message)
		n.waitReady(step.reason, step.message)
		said += s.RunKubectl("get", "gatenotifiers,events", "-o", "yaml") + test.Logs()
	}
	metrics, err := Get(c.MetricsAddr, "/metrics")
	Must(t, err)
	secrets := []string{"very-secret-path", signingKey, echo.Listener.Addr().String(), untrusted.Listener.Addr().String(), gone.Listener.Addr().String()}
	if at := slices.IndexFunc(secrets, func(secret string) bool { return strings.Contains(said+c.Logs()+metrics, secret) }); at >= 0 {
		t.Errorf("%s is shown in:\n%s\n%s", secrets[at], said, c.Logs())
	}

	t.Log("what has waited meanwhile arrives once the Secret is mended")
	s.Gate("api", "revision: v1\n"+always).WaitOpened()
	receiver := s.Endpoint(takes)
	chatSecret(s, receiver.URL, "127.0.0.1")
	waitEvents(t, receiver, "api passed v1")
	n.waitReady("Delivered")
	waitMetric(t, c, 0, "gate_notifier_failing", `name="chat"`)
}

func TestAnAddressThatIsNotAllowedGetsNothing(t *testing.T) {
	s := Shared(t)
	receiver := s.Endpoint(takes)
	newNotifier(s, "program", to(receiver)).waitReady("AddressRefused", "--external-allow")
	s.Gate("api", "revision: v1\n"+always).WaitOpened()
	s.StartPlugin(s.Kubeconfig, "notify", "program", "-n", s.NS, "--test").Exits(1, "--external-allow")
	receiver.AssertCount(0)
}
