package notify

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "gate.sh/controller/e2e/harness"
)

func TestTheGuide(t *testing.T) {
	const page = "docs/guides/notifications.md"
	s := Dedicated(t)
	s.Install()
	s.StartInstalled(CallsToLoopback)
	s.WaitForPolicies()
	s.RunKubectl("create", "namespace", "shop")
	chat, program, scripts := s.Endpoint(takes), s.Endpoint(takes), CodeBlocks(t, page, "sh")
	run := func(script, url string, says ...string) {
		t.Helper()
		StartScript(s, t.TempDir(), script, "KUBECONFIG="+s.Kubeconfig, "URL="+url, "HOST=127.0.0.1").Exits(0, says...)
	}
	run(scripts[0], chat.URL, "has delivered the test")
	run(scripts[1], program.URL, "has delivered the test")
	run(scripts[2], "", "the last delivery worked")
	AssertContains(t, program.Wait(1)[0].Header.Get("Webhook-Signature"), "v1,")

	s.NS = "shop"
	s.Person("ann", "system:masters").Does("apply -f -", `{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: api, labels: {gate.sh/locked: "true"}},
		spec: {revision: v2.1.0, requestedBy: {username: ann, revision: v2.1.0}, when: [{approval: {count: 2, groups: [sre]}}]}}`)
	var lines []string
	for _, block := range gjson.Get(chat.Wait(2)[1].Body, "blocks.#.text.text").Array() {
		lines = append(lines, strings.Trim(block.Str, "`"))
	}
	AssertEqual(t, "the message", strings.Join(lines, "\n"), strings.TrimSpace(CodeBlocks(t, page, "text")[0]))
}
