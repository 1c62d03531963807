//go:build browser

package console

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/hack/demo/standin"
)

type shop struct {
	*Sandbox
	*tab
}

// The parts share one cluster, and those that change it come last.
func TestTheShop(t *testing.T) {
	s := Dedicated(t, Heavy)
	s.Install()
	s.StartInstalled()
	Must(t, (&standin.Shop{Kubectl: func(ctx context.Context, stdin string, args ...string) error {
		cmd := s.Kubectl(ctx, args...)
		cmd.Stdin, cmd.Env = strings.NewReader(stdin), append(cmd.Environ(), "PATH="+BinDir)
		out, err := cmd.CombinedOutput()
		return Expect(err == nil, "kubectl %s: %v\n%s", args, err, out)
	}}).SetUp(t.Context(), s.WaitForPolicies))
	console := start(s, s.Person("sre-1", "sre").OwnKubeconfig, "-A")
	for _, part := range []struct {
		name string
		run  func(shop)
	}{
		{"screenshots", shop.screenshots}, {"releases", shop.releases}, {"blockers", shop.blockers}, {"a gate", shop.gate},
		{"approvals", shop.approvals}, {"revisions", shop.revisions}, {"overrides", shop.overrides},
	} {
		t.Run(part.name, func(t *testing.T) { part.run(shop{&Sandbox{Plane: s.Plane, T: t, NS: "production"}, console.open(t)}) })
	}
}

func cell(stage, service string) string { return `.cell[href="/gates/` + stage + "/" + service + `"]` }

func (s shop) field(gate, path string) string {
	return s.RunKubectl("get", gate, "-o=jsonpath={"+path+"}")
}

// screenshots makes the manual's pictures, if it is told where.
func (s shop) screenshots() {
	s.sees("#chips", "Failed 1", "Stuck 1", "Needs approval 2", "Rolled back 1", "Overridden 1", "Closed 2", "Soaking", "Waiting 2")
	s.useTheme("light")
	s.capture(os.Getenv("SCREENSHOTS"), "releases")
	for name, path := range map[string]string{"approvals": "/approvals", "gate": "/gates/production/billing"} {
		s.visit(path)
		s.sees("main", "Staging", "Met")
		s.resize(1280, 600)
		s.capture(os.Getenv("SCREENSHOTS"), name)
	}
}

func (s shop) releases() {
	AssertEqual(s.T, "the address", s.eval("location.href"), s.origin+"/")
	s.seesExactly("thead th", "Service dev staging production")
	s.sees(cell("production", "checkout"), "v4.7.0 Needs approval", "1 of 2 approvals")
	s.sees(cell("production", "billing"), "v1.9.0 Closed", "outside its time window · opens in")
	s.sees(cell("production", "shipping"), "v2.2.0 Rolled back Paused")
	s.sees(cell("staging", "catalog"), "v2.31.0 Soaking", "ends in")
	s.sees(cell("staging", "reviews"), "v1.4.0 Failed")
	s.sees("#others", "freeze Opened")
	AssertContains(s.T, s.eval(`document.querySelector(".cell time").title`), "20", ":")
	s.check("releases")

	s.T.Log("the search and the filters are in the address")
	s.press(input.Slash)
	s.write("#payments")
	s.seesExactly("tbody th", "checkout payments")
	AssertEqual(s.T, "the search has the focus", s.hasFocus("[name=q]"), true)
	s.write(" v7")
	s.seesExactly("tbody th", "payments")
	s.visit(s.eval("location.href"))
	s.seesExactly("tbody th", "payments")
	s.visit("/?q=nothing")
	s.activate(".empty a")
	s.activate("#chip-Failed")
	s.seesExactly("tbody th", "reviews")
	AssertEqual(s.T, "the filter", s.eval("location.search"), "?state=Failed")
	s.visit("/?namespace=staging")
	s.seesExactly("thead th", "Service dev staging")

	s.T.Log("the theme can be chosen, and stays")
	background := "getComputedStyle(document.body).backgroundColor"
	light := s.eval(background)
	s.activate("#theme")
	s.visit("/")
	AssertEqual(s.T, "it is still light", s.eval(background) == light, false)
}

func (s shop) blockers() {
	s.activate(`nav a[href="/blockers"]`)
	s.sees("#causes li:first-child", "3 gates", "ConfigMap dev/feature-store", "not found", "#data")
	s.sees("#causes", "needs 1 more from the group sre", "ConfigMap staging/reviews-tests")
	s.sees("#stuck a", "1 stuck gate")
	s.check("blockers")
	s.activate("#chip-Window")
	s.seesExactly("#causes .gates a", "production/billing")
	s.activate("#causes a")
	s.sees("h1", "billing v1.9.0")
}

func (s shop) gate() {
	s.visit("/gates/production/billing")
	s.sees("#summary", "Closed", "Last opened for v1.8.2", "#finance")
	s.sees("#rules", "Staging Gate staging/billing Met has passed this revision", "It is a time from", "Not met")
	s.sees("#week", "Today", ":00–")
	s.waitFor("seven days", `document.querySelectorAll("#week th").length === 7 && document.querySelector("#week rect")`)
	s.seesExactly("#graph .name", "billing billing freeze billing")
	s.check("gate")
	s.activate(`#graph a[href="/clustergates/freeze"]`)
	s.sees("#graph", "and 7 more")
	s.sees("#timeline", "Opened")
	s.check("clustergate")

	s.visit("/gates/staging/catalog")
	s.sees("#soak", "Soaked for", "of 20 min")
	s.check("soak")
	s.visit("/gates/production/notifications-email-and-push-delivery")
	s.sees("#summary", "Stuck", "to grant it, run: kubectl create")
	s.check("long")
	s.visit("/gates/production/checkout")
	s.sees("#timeline details[open]", "v4.7.0 Waiting", "Approved by sre-3", "the dashboards look good", "Requested by the controller")
	s.activate("#timeline details:not([open]) summary")
	s.sees("#timeline", "Evidence at its opening", "Approved by sre-2: the dashboards look good")
	s.check("records")
}

func (s shop) approvals() {
	const checkout, payments = `[data-key="Gate production/checkout"] `, `[data-key="Gate production/payments"] `
	s.sees("nav", "Approvals 2")
	s.activate(`nav a[href="/approvals"]`)
	s.sees("#mine "+checkout, "v4.7.0", "Asked by ci, at dev/checkout", "Runs now v4.6.0", "1 of 2 approvals", "sre-3", "Staging Gate staging/checkout Met")
	s.check("approvals")
	s.begin(checkout+"a.approve", "Approve v4.7.0", "That can deploy at once")
	s.write("looks good")
	s.check("approve")
	s.confirm("Revision v4.7.0 of Gate production/checkout is approved by sre-1")
	s.seesExactly("#mine h3 a", "payments")
	s.Admin().Does("gate wait checkout --revision v4.7.0")
	AssertContains(s.T, s.field("gateapprovals", ".items[?(@.spec.revision=='v4.7.0')].spec['by.username','comment']"), "sre-1", "looks good")

	s.begin(payments+"a.reject", "Reject v7.3.0", "whoever else approves")
	s.write("not today")
	s.confirm("is rejected by sre-1")
	s.sees("main", "Nothing waits for you")
	s.sees("#others", "payments", "Failed", "You have rejected this")

	s.T.Log("a second person must say that they approve what has failed")
	second := start(s.Sandbox, s.Person("sre-2", "sre").OwnKubeconfig).open(s.T)
	second.visit("/approvals")
	second.begin("a.approve", "rejected by sre-1")
	second.activate("dialog button")
	AssertEqual(s.T, "the browser asks for the box", second.hasFocus("[name=force]"), true)
	second.press(input.Space)
	second.confirm("is approved by sre-2")
}

func (s shop) revisions() {
	s.visit("/gates/production/accounts")
	s.begin("a.rollback", "opens for this revision for 1d", "stops following", "v3.11.0")
	s.check("rollback")
	s.confirm("is asked about revision v3.11.0", "its following is paused")
	s.sees("#summary", "v3.11.0", "Rolled back Paused", "Asked by sre-1")
	s.Admin().Does("gate wait accounts --revision v3.11.0")
	AssertEqual(s.T, "the image", s.field("deployment/accounts", ".spec..image"), "example.com/accounts:v3.11.0")
	s.begin("a.follow", "v3.12.0, which is the newest")
	s.confirm("follows again")
	s.sees("#summary", "v3.12.0 Opened")

	s.visit("/gates/dev/accounts")
	s.begin("a.promote", "in place of v3.12.0")
	s.excuse("409")
	s.write("not a revision")
	s.press(input.Enter)
	s.sees("#refusal", `"not a revision" is not a revision`)
	s.reach("dialog [name=revision]") // which selects its text
	s.write("v3.13.0")
	s.confirm("is asked about revision v3.13.0")
	AssertEqual(s.T, "the focus is back", s.hasFocus("a.promote"), true)
	s.visit("/")
	s.sees(cell("production", "accounts"), "v3.13.0 Opened")
}

func (s shop) overrides() {
	s.visit("/gates/production/billing")
	s.begin("a.close", "All that waits for it stops")
	s.write("an incident")
	s.confirm("is overridden: Closed until it is resumed")
	s.sees("#summary", "by hand: an incident")
	s.begin("a.open", "opens for v1.9.0 alone", "applies again when your opening ends")
	s.write("a fix")
	s.check("open")
	s.confirm("Opened for revision v1.9.0", "and then Closed by sre-1")
	s.sees("#summary", "Overridden", "by hand: a fix · ends in 60 min")
	s.begin("a.resume", "Only the opening ends")
	s.confirm("Closed by sre-1")
	s.sees("#summary .state", "Closed")
	s.begin("a.resume", "the gate's rules decide again")
	s.confirm("follows its rules")
	AssertEqual(s.T, "the override", s.field("gate/billing", ".spec.override"), "")

	s.visit("/clustergates/freeze")
	s.begin("a.close")
	s.write("a freeze")
	s.confirm("ClusterGate freeze is overridden")
	s.visit("/blockers")
	s.sees("#causes li:first-child", "Override on ClusterGate freeze", "a freeze", "#platform")
}
