//go:build browser

package console

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"k8s.io/client-go/tools/clientcmd"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

const (
	always        = "when: [{field: metadata.name, exists: true}]"
	needsApproval = "when: [{approval: {}}]"
)

func TestAnEmptyScreenSaysWhatToDo(t *testing.T) {
	s := withPolicies(t)
	p := start(s, s.Kubeconfig).open(t)
	for path, says := range map[string]string{"/blockers": "create a gate", "/approvals": "A release appears here when", "/gates/" + s.NS + "/api": "If it is created, it appears here", "/": "Create one with"} {
		p.visit(path)
		p.sees("main", says)
		p.check("empty" + strings.ReplaceAll(strings.ReplaceAll(path, s.NS, ""), "/", "-"))
	}
	p.visit("/gates/" + s.NS + "/api")
	s.Gate("api", "revision: v1\n"+always)
	p.sees("#summary", "api v1 Opened")
}

func TestALiveUpdateKeepsTheFocusAndTheComment(t *testing.T) {
	s := withPolicies(t)
	s.Gate("b", "revision: v1\n"+needsApproval)
	moving := s.Gate("c", "revision: v1\n"+always)
	p := start(s, s.Kubeconfig).open(t)
	p.reach(cell(s.NS, "c"))
	p.eval("window.focused = document.activeElement; 0")
	s.Gate("a", "revision: v1\n"+always)
	moving.Patch("spec: {revision: v2}")
	p.seesExactly("tbody th", "a b c")
	p.sees(cell(s.NS, "c"), "v2 Opened")
	moving.Patch("metadata: {labels: {app.kubernetes.io/name: c, gate.sh/stage: " + s.NS + "}}")
	ExistingGate(s, s.NS, "a").Delete()
	p.seesExactly("tbody th", "b c")
	AssertEqual(t, "the focus has stayed", p.eval("window.focused === document.activeElement"), "true")

	p.visit("/approvals")
	p.begin("a.approve")
	p.write("half a comm")
	s.Gate("d", "revision: v1\n"+needsApproval)
	p.seesExactly("#mine h3 a", "b d")
	p.write("ent")
	p.press(input.Escape)
	p.begin(`[data-key$="/b"] a.approve`)
	AssertEqual(t, "the comment", p.eval("document.activeElement.value"), "half a comment")
}

func TestAnActionFromAnOutdatedPageIsRefused(t *testing.T) {
	s := withPolicies(t)
	g := s.Gate("api", "revision: v1\n"+needsApproval)
	p := start(s, s.Kubeconfig).open(t)
	p.excuse("409")
	p.visit("/gates/" + s.NS + "/api")
	refused := func(says ...string) {
		t.Helper()
		p.activate("dialog button")
		p.sees("#refusal", says...)
		AssertEqual(t, "the refusal has the focus", p.hasFocus("#refusal"), true)
	}
	p.begin("a.approve", "Approve v1")
	p.write("for the first")
	g.Patch("spec: {revision: v2}")
	p.sees("#summary", "v2 Needs approval")
	refused("the revision is now v2, and was v1")
	p.sees("dialog", "Approve v2")
	p.check("refused")
	AssertEqual(t, "the comment", p.eval(`document.querySelector("textarea").value`), "for the first")
	g.Patch("spec: {params: {a: b}}")
	refused("the gate's spec has been edited")
	AssertEqual(t, "approvals", s.RunKubectl("get", "gateapprovals", "-o=name"), "")
	p.press(input.Escape)

	p.waitFor("the edit", `document.querySelector("a.open[href*='generation=3']")`)
	p.begin("a.open")
	p.write("a fix")
	s.Admin().Does("gate close api --reason incident")
	refused("the override is now Closed", "incident")
	p.press(input.Escape)
	p.sees("#summary", "by hand: incident")
	p.begin("a.promote", "stays closed until that ends")
	p.write("v3")
	g.Delete()
	s.Gate("api", "revision: v2\n"+needsApproval)
	refused("deleted and made anew")
	AssertEqual(t, "the revision and the override", s.RunKubectl("get", "gate/api", "-o=jsonpath={.spec.revision}{.spec.override}"), "v2")
}

func TestAPageSaysWhenItIsOutOfDate(t *testing.T) {
	s := withPolicies(t)
	g := s.Gate("api", "revision: v1\n"+needsApproval)
	proxy := s.Proxy()
	kubeconfig, err := s.WriteKubeconfig(proxy.Config)
	Must(t, err)
	p := start(s, kubeconfig).open(t)
	revision := 1
	recovers := func() {
		t.Helper()
		revision++
		g.Patch(fmt.Sprint("spec: {revision: v", revision, "}"))
		p.sees("#summary", fmt.Sprint("v", revision, " Needs approval"))
		p.sees("#timeline details[open]", fmt.Sprint("v", revision))
		p.seesExactly("#link, #notices", "Live")
	}
	p.visit("/gates/" + s.NS + "/api")
	recovers()

	t.Log("open pages make no request")
	before := len(proxy.Requests(testenv.AnyRequest))
	recovers()
	for _, path := range []string{"/", "/blockers", "/approvals", "/gates/" + s.NS + "/api"} {
		p.visit(path)
		p.sees("main", "api")
	}
	recovers()
	for _, r := range proxy.Requests(testenv.AnyRequest)[before:] {
		AssertEqual(t, r.String()+" keeps a watch alive", r.IsWatch() || IsProbe(r), true)
	}

	t.Log("the API server goes away")
	Must(t, proxy.Cut())
	p.sees("#page", "Out of date", "The cluster cannot be reached", "What you see is out of date", "api v4")
	p.check("lost")
	Must(t, proxy.Restore())
	recovers()

	t.Log("the credentials expire")
	lift := proxy.Fail(testenv.AnyRequest, http.StatusUnauthorized)
	proxy.ExpireWatches(testenv.AnyRequest)
	p.sees("#page", "Out of date", "does not accept your credentials", "Log in again")
	p.excuse("409")
	p.begin("a.approve", "What you see is out of date")
	p.activate("dialog button")
	p.sees("#refusal", "does not accept your credentials")
	p.press(input.Escape)
	lift()
	recovers()

	t.Log("the console stands still, and then ends")
	p.excuse("net::ERR_")
	Must(t, p.Signal(syscall.SIGSTOP))
	p.sees("body", "Out of date", "the console stopped answering")
	Must(t, p.Signal(syscall.SIGCONT))
	recovers()
	Must(t, p.Stop())
	p.sees("body", "Out of date", "the console stopped answering")
}

// The other cluster is this one again, under the name of a second context.
func TestTheGatesOfAnotherCluster(t *testing.T) {
	s := withPolicies(t)
	there := s.Sandbox(t)
	earlier := there.Gate("api", "revision: v1\n"+always)
	for name, cluster := range map[string]string{"api": "other", "web": "unknown"} {
		s.Gate(name, "revision: v1\n"+On(`{cluster: `+cluster+`, apiVersion: gate.sh/v1alpha1, kind: Gate, name: api, namespace: `+there.NS+`}`, "{passed: {}}"))
	}
	config, err := clientcmd.LoadFromFile(s.Kubeconfig)
	Must(t, err)
	config.Contexts["other"] = config.Contexts[config.CurrentContext]
	kubeconfig := filepath.Join(t.TempDir(), "config")
	Must(t, clientcmd.WriteToFile(*config, kubeconfig))
	p := start(s, kubeconfig).open(t)
	p.sees("main", "other:"+there.NS, "in cluster unknown: your kubeconfig has no context")
	p.activate(`.cell[href$="?cluster=other"]`)
	earlier.Patch("spec: {revision: v2}")
	p.sees("#summary", "in the cluster other", "v2 Opened", "with --context other")
	p.seesExactly("a[data-action]", "")
}
