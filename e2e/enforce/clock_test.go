package enforce

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
)

// stopBeforeTheEnd has the controller open two gates until a moment from now, one by a window and one by hand. It stops
// the controller before that moment, and returns after it. On a busy machine it tries again with a later one.
func stopBeforeTheEnd(s *Sandbox, c *Controller, window, hand Gate) time.Time {
	for lead := 3 * time.Second; ; lead *= 2 {
		end := time.Now().Add(lead).Truncate(time.Second)
		window.Patch(fmt.Sprintf("spec: {when: [{dateRange: {until: %q}}]}", Instant(end)))
		hand.Patch(fmt.Sprintf("spec: {override: {state: Opened, until: %q}}", Instant(end)))
		for _, g := range []Gate{window, hand} {
			g.WaitFor("a verdict", func(Status) bool { return true })
		}
		Must(s.T, c.ShutDown())
		if time.Now().Before(end) {
			time.Sleep(time.Until(end))
			return end
		}
		c = s.StartInstalled()
	}
}

func TestGuardsWithoutAController(t *testing.T) {
	s := Dedicated(t, Heavy)
	s.Install()
	c := s.StartInstalled()
	window, hand, endless := newGuarded(t, s.Plane), newGuarded(t, s.Plane), newGuarded(t, s.Plane)
	for _, n := range []guarded{window, hand, endless} {
		n.Does("create -f -", api("api=$R:v1"))
	}
	window.Does("create -f -", workload("DaemonSet", "name: agent", "agent=agent", "+setup=setup"))
	endless.gate("Gate", "api", "revision: v2, "+always, ofRepository)
	byHand := hand.gate("Gate", "api", "revision: v2, "+never, ofRepository)
	byWindow := window.gate("Gate", "api", `revision: v2, when: [{dateRange: {until: "2999-01-01"}}]`, ofRepository, `{kind: DaemonSet, name: agent}`)
	Must(t, window.expect(api("api=$R:v2"), ""))
	window.Does("set env daemonset/agent A=b")
	window.Does("delete daemonset/agent --dry-run=server")
	end := stopBeforeTheEnd(s, c, byWindow, byHand)

	setImage := "set image deployment/api api=" + repository + ":v2 --dry-run=server"
	const ended = "gate/api is closed for revision v2: its opening ended at "
	t.Log("a verdict that has run out admits nothing, and one with no end stands")
	for _, n := range []guarded{window, hand} {
		Eventually(t, func() error {
			out, _ := n.Try("", strings.Fields(setImage)...)
			return Expect(strings.Contains(out, ended+Instant(end)), "set image says %s", out)
		})
		n.IsRefused(ended, "create -f -", workload("Deployment", "name: new", "api=$R:v2"))
	}
	endless.Does(setImage)
	AssertEqual(t, "validUntil", window.Does("get gate/api -o jsonpath={.status.validUntil}"), Instant(end))

	t.Log("a client that backdates or strips managedFields gains nothing")
	backdated := `[{"manager":"a","operation":"Update","apiVersion":"apps/v1","time":"2001-01-01T00:00:00Z","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{"f:selector":{}}}}]`
	for _, fields := range []string{backdated, `[{}]`} {
		forged := `--type=json -p [{"op":"add","path":"/metadata/managedFields","value":` + fields + `},`
		window.IsRefused("gate/api ", "patch deployment/api "+forged+`{"op":"add","path":"/spec/template/spec/containers/0/image","value":"`+repository+`:v2"}]`)
		// The API server gives no time to a request that only removes.
		window.IsRefused("carries no time", "patch daemonset/agent "+forged+`{"op":"remove","path":"/spec/template/spec/initContainers"}]`)
	}
	window.Does(`patch deployment/api --type=merge -p {"metadata":{"managedFields":[{}]}}`)
	window.IsRefused("carries no time", setImage)
	window.IsRefused(ended, "create -f -", workload("Deployment", `name: new, creationTimestamp: "2001-01-01T00:00:00Z"`, "api=$R:v2"))

	t.Log("overrides work")
	hand.Does("gate open api --revision v2 --for 1h --reason hotfix")
	hand.waitRefusal(api("api=$R:v2"), "")
	hand.Does(setImage)
	Must(t, hand.expect(api("api=$R:v3"), "must run that revision"))
	hand.Does("gate open api --revision v2 --for 2s --reason hotfix")
	hand.waitRefusal(api("api=$R:v2"), ended)
	endless.Does("gate close api --reason incident")
	endless.waitRefusal(api("api=$R:v2"), "gate/api is closed for revision v2: closed by hand: incident")

	t.Log("so do the runbook's commands, and exceptions")
	StartScript(s, t.TempDir(), Replaced(t, CodeBlocks(t, "docs/operating/controller-down.md", "sh")[0], "-n shop", "-n "+hand.NS), "KUBECONFIG="+s.Kubeconfig).Exits(0)
	hand.waitRefusal(api("api=$R:v2.0.1"), "")
	s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: ClusterGate, metadata: {name: freeze, labels: {gate.sh/guarding: "true"}}, spec: {guards: [{kind: Deployment}], ` + never + `}}`)
	hand.waitRefusal(api("api=$R:v2.0.1"), "clustergate/freeze is closed")
	hand.Does("gate except clustergate/freeze --workload " + hand.NS + "/api --for 1h --reason outage")
	hand.waitRefusal(api("api=$R:v2.0.1"), "")
	hand.Does("gate except clustergate/freeze --workload " + hand.NS + "/api --for 2s --reason outage")
	hand.waitRefusal(api("api=$R:v2.0.1"), "clustergate/freeze is closed")
}
