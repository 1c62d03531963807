package tenancy

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

var aboutReviews = testenv.PathContains("/subjectaccessreviews")

// neighbours gives a test two namespaces, and a controller that serves both.
func neighbours(t *testing.T, flags ...string) (s, other *Sandbox, proxy *testenv.Proxy, c *Controller) {
	t.Helper()
	s = Isolated(t)
	other, proxy = s.Sandbox(t), s.Proxy()
	return s, other, proxy, s.Start(proxy, append(flags, "--namespaces="+s.NS+","+other.NS)...)
}

// paste runs commands from a message as an administrator would: in a shell, unchanged.
func paste(s *Sandbox, commands string) {
	s.T.Helper()
	shell := exec.CommandContext(s.T.Context(), "sh", "-c", commands)
	shell.Env = append(s.Kubectl(s.T.Context()).Env, "PATH="+s.Assets+string(os.PathListSeparator)+os.Getenv("PATH"))
	if out, err := shell.CombinedOutput(); err != nil {
		s.T.Fatalf("%s: %v\n%s", commands, err, out)
	}
}

func TestTenancyOfferedCommandsGrantAndDeletingRevokes(t *testing.T) {
	s, other, _, c := neighbours(t, "--grant-refresh=1s")
	furnish(other)
	other.Lamp("b", Lit)
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: key}, data: {key: dmFsdWU=}}`)
	byName := s.Gate("by-name", On(named("ConfigMap", other.NS, "a"), IsLit))
	byLabel := s.Gate("by-label", On(`{apiVersion: v1, kind: ConfigMap, namespace: `+other.NS+`, labelSelector: {matchLabels: {app: lamp}}}`, IsLit))
	gates := []Gate{
		byName, byLabel,
		s.Gate("custom", On(`{apiVersion: e2e.example/v1, kind: Widget, name: widget, namespace: `+other.NS+`}`, `{cel: "object.spec.size == 1"}`)),
		s.Gate("secret", On(named("Secret", s.NS, "key"), `{when: [{field: data.key, exists: true}]}`)),
		s.Gate("cluster-scoped", On(named("Namespace", s.NS, other.NS), `{when: [{field: metadata.uid, exists: true}]}`)),
	}
	sibling := s.Gate("sibling", On(named("ConfigMap", other.NS, "b"), IsLit))

	for _, g := range gates {
		paste(s, waitRefused(g))
		g.WaitOpened()
	}
	// Neither a grant of another name nor one of list is a grant to get this object.
	waitRefused(sibling)
	sibling.AssertStates(Closed)

	bindings := s.RunKubectl("get", "clusterrolebindings", "-o", `jsonpath={range .items[*]}{.metadata.name} {.subjects[0].namespace}{"\n"}{end}`)
	for line := range strings.Lines(bindings) {
		if name, ours := strings.CutSuffix(line, " "+s.NS+"\n"); ours {
			s.RunKubectl("delete", "clusterrolebinding", name)
		}
	}
	s.RunKubectl("delete", "rolebindings", "--all")
	other.RunKubectl("delete", "rolebindings", "--all")
	for _, g := range gates {
		waitRefused(g)
		g.AssertStates(Closed, Opened, Closed)
	}
	c.WaitInformers(t, "", "Secret", 0)
	c.WaitInformers(t, "", "ConfigMap", 0)
}

func TestTenancyGetDoesNotGrantList(t *testing.T) {
	s, other, _, _ := neighbours(t, "--grant-refresh=1s")
	grantEverything(s, "get")
	other.Lamp("a", Lit)
	s.Gate("by-name", On(named("ConfigMap", other.NS, "a"), IsLit)).WaitOpened()
	all := s.Gate("all", On(`{apiVersion: v1, kind: ConfigMap, namespace: `+other.NS+`}`, IsLit))
	AssertContains(t, waitRefused(all), "list")
	all.AssertStates(Closed)
}

func TestTenancyRefusalReadsNothingAndTellsNothing(t *testing.T) {
	s, other, proxy, c := neighbours(t, "--grant-refresh=1s")
	spec := Targets(`{selector: `+named("Secret", other.NS, "key")+`}`, `{selector: `+named("ConfigMap", other.NS, "a")+`, validators: [`+IsLit+`]}`)
	messages := func(name string) []string {
		g := s.Gate(name, spec)
		g.WaitTarget("Target1", "Forbidden", "run: ")
		got := g.WaitTarget("Target2", "Forbidden", "run: ")
		g.Delete()
		return []string{got.Target("Target1").Message, got.Target("Target2").Message}
	}
	absent := messages("g")
	furnish(other)
	AssertEqual(t, "messages once the objects exist", messages("g"), absent)

	AssertEqual(t, "requests for Secrets", proxy.Requests(testenv.PathContains("/secrets")), nil)
	AssertEqual(t, "requests for ConfigMaps", proxy.Requests(AboutConfigMaps), nil)
	c.WaitInformers(t, "", "Secret", 0)
	c.WaitInformers(t, "", "ConfigMap", 0)
}

func TestTenancyWaitingForASecretReadsOnlyMetadata(t *testing.T) {
	s, other, proxy, _ := neighbours(t, "--grant-refresh=1s")
	grantEverything(s, "get, list")
	gates := []Gate{
		s.Gate("own", On(named("Secret", s.NS, "key"))),
		s.Gate("granted", On(named("Secret", other.NS, "key"))),
		s.Gate("count", On(`{apiVersion: v1, kind: Secret}`, `{atLeast: {count: 1}}`)+`when: [{field: targets.Target1.found, min: 1}]`),
	}
	for _, g := range gates {
		g.WaitNotMet()
	}
	furnish(s)
	furnish(other)
	for _, g := range gates {
		g.WaitOpened()
	}
	for _, r := range WaitRequests(t, proxy, testenv.PathContains("/secrets"), 2) {
		AssertContains(t, r.Accept, "as=PartialObjectMetadata")
	}
}

func TestTenancyGatesShareReviews(t *testing.T) {
	const refresh = 20 * time.Second
	s, other, proxy, _ := neighbours(t, "--grant-refresh="+refresh.String())
	s.Lamp("a", Lit)
	other.Lamp("a", Lit)
	s.Gate("own", OnLamp("a")).WaitOpened()
	AssertEqual(t, "reviews for a read that needs no grant", proxy.Requests(aboutReviews), nil)

	grantEverything(s, "get")
	start := time.Now()
	for _, o := range s.CreateMany(30, s.GateManifest("Gate", "g", On(named("ConfigMap", other.NS, "a"), IsLit))) {
		Gate{Applied: o}.WaitOpened()
	}
	if got, most := len(proxy.Requests(aboutReviews)), 2+int(time.Since(start)/refresh); got == 0 || got > most {
		t.Errorf("30 gates with one question made %d reviews, want 1 to %d", got, most)
	}
}

func TestTenancyAsksNoMoreAboutAYesOfRBAC(t *testing.T) {
	s, other, proxy, _ := neighbours(t, "--grant-refresh=1s")
	other.Lamp("a", Lit)
	g := s.Gate("g", On(named("ConfigMap", other.NS, "a"), IsLit))
	paste(s, waitRefused(g))
	g.WaitOpened()
	// The reviews of a refused gate go on, and so tell that refreshes have come and gone.
	waitRefused(s.Gate("refused", On(`{apiVersion: v1, kind: Secret, namespace: `+other.NS+`}`)))
	refreshes := func(n int) { WaitRequests(t, proxy, aboutReviews, len(proxy.Requests(aboutReviews))+n) }
	refreshes(8)

	lift := proxy.Fail(aboutReviews, http.StatusInternalServerError)
	refreshes(8)
	lift()
	for _, version := range g.History() {
		AssertEqual(t, "held since", version.Status.HeldSince, "")
	}
	other.RunKubectl("delete", "roles", "--all")
	waitRefused(g)
	g.AssertStates(Closed, Opened, Closed)
}

func TestTenancyFailingReviewHolds(t *testing.T) {
	s, other, proxy, _ := neighbours(t, "--grant-refresh=1s", "--stale-after=8s")
	defer proxy.Fail(testenv.PathContains("/rbac.authorization.k8s.io/"), http.StatusForbidden)() // or a yes would stand
	grantEverything(s, "get")
	other.Lamp("a", Lit)
	other.Lamp("b", Lit)
	before := s.Gate("before", On(named("ConfigMap", other.NS, "a"), IsLit))
	before.WaitOpened()

	lift := proxy.Fail(aboutReviews, http.StatusInternalServerError)
	before.WaitHeld() // until a review fails, the last answer serves new gates too
	during := s.Gate("during", On(named("ConfigMap", other.NS, "b"), IsLit))
	before.WaitTarget("Target1", "Stale")
	during.WaitTarget("Target1", "Stale")
	during.AssertStates(Closed)
	heldOpen := false
	for _, version := range before.History() {
		heldOpen = heldOpen || version.Status.State == Opened && version.Status.HeldSince != ""
	}
	AssertEqual(t, "the open gate was held before it went stale", heldOpen, true)

	lift()
	before.WaitOpened()
	during.WaitOpened()
}

func TestTenancyBoundsTheReadsOfANamespace(t *testing.T) {
	s, other, proxy, _ := neighbours(t, "--reads-per-namespace=2")
	furnish(s)
	furnish(other)
	s.Gate("lamp", OnLamp("a")).WaitOpened()
	widget := s.Gate("second", On(TheWidget)) // gates of one second come in the order of their names
	widget.WaitOpened()

	third := s.Gate("third", On(named("Secret", s.NS, "key"))+`consolidation: {delay: 1s}`)
	third.WaitTarget("Target1", "Forbidden", "--reads-per-namespace")
	for i := range 5 {
		s.Gate(fmt.Sprint("unserved-", i), On(fmt.Sprintf(`{apiVersion: unserved%d.example/v1, kind: Thing}`, i))).WaitTarget("Target1", "Forbidden")
	}
	AssertEqual(t, "requests for Secrets", proxy.Requests(testenv.PathContains("/secrets")), nil)
	AssertEqual(t, "discovery past the bound", proxy.Requests(testenv.PathContains("/apis/unserved")), nil)

	s.Gate("same-read", On(AllLamps, IsLit)).WaitOpened()
	other.Gate("neighbour", On(named("Secret", other.NS, "key"))).WaitOpened()

	for i := range 5 {
		s.RunKubectl("delete", "gate", fmt.Sprint("unserved-", i), "--wait=false")
	}
	widget.Delete()
	third.WaitOpened()
}

func TestTenancyStrictNeedsAGrantForAToken(t *testing.T) {
	s, _, proxy, _ := neighbours(t, "--tenancy=strict", "--grant-refresh=1s", allowLoopback)
	endpoint := listen(t)
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: key, annotations: {gate.sh/allowed-hosts: 127.0.0.1}}, stringData: {key: sesame}}`)
	g := s.Gate("g", `external: [{name: probe, url: "`+endpoint.URL+`/ok", tokenFrom: {secretKeyRef: {name: key, key: key}}}]
		consolidation: {delay: 1s}`)
	commands := waitRefused(g)
	AssertEqual(t, "a call was sent", endpoint.hasHeard("/"), false)
	AssertEqual(t, "requests for Secrets", proxy.Requests(testenv.PathContains("/secrets")), nil)

	paste(s, commands)
	g.WaitOpened()
	AssertEqual(t, "the token was sent", endpoint.hasHeard("Bearer sesame"), true)
}
