package notify

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "gate.sh/controller/e2e/harness"
)

// It runs with the shipped install, so with the controller's own rights, and with names that policies have checked.
func TestAReleaseIsTold(t *testing.T) {
	s := Dedicated(t)
	s.Install()
	s.StartControllerManager("clusterrole-aggregation-controller")
	s.StartInstalled(CallsToLoopback)
	s.WaitForPolicies()
	dev, ann, onCall, viewer := s.Person("dev"), s.Person("ann", "sre"), s.Person("on-call"), s.Person("viewer")
	for role, user := range map[string]string{"edit": "dev", "gate-approver": "ann", "gate-overrider": "on-call", "view": "viewer"} {
		s.RunKubectl("create", "rolebinding", role, "--clusterrole="+role, "--user="+user)
	}
	dev.WaitUntilAllowed("create", "gatenotifiers")
	ann.WaitUntilAllowed("create", "gateapprovals")
	onCall.WaitUntilAllowed("override", "gates")
	viewer.WaitUntilAllowed("list", "gatenotifiers")

	lamp, broken := s.Lamp("lamp", Lit), s.Lamp("broken", Dark)
	s.Gate("past", "revision: v0\n"+always).WaitOpened()
	receiver, chat := s.Endpoint(takes), s.Endpoint(takes)
	chatSecret(s, receiver.URL, "127.0.0.1")
	manifest := `{apiVersion: gate.sh/v1alpha1, kind: GateNotifier, metadata: {name: program}, spec: {` + fromChat + `, ` + signed + `}}`
	viewer.IsRefused("forbidden", "apply -f -", manifest)
	dev.IsRefused("forbidden", "apply -f -", strings.Replace(manifest, "GateNotifier", "ClusterGateNotifier", 1))
	dev.Does("apply -f -", manifest)
	newNotifier(s, "program", fromChat, signed).waitReady("Configured")
	newNotifier(s, "chat", to(chat), "format: Slack, events: [ApprovalNeeded]").waitReady("Configured")

	lamp.Set(Dark)
	s.Apply(`
		apiVersion: gate.sh/v1alpha1
		kind: Gate
		metadata: {name: api, labels: {gate.sh/locked: "true"}}
		spec:
		  allowRollback: {for: 1h}
		  targets: [` + LampTarget("lamp") + `, {name: Broken, selector: {apiVersion: v1, kind: ConfigMap, name: broken}, validators: [{atLeast: {count: 1}}]}]
		  failWhen: [{field: targets.Broken.object.data.state, equals: lit}]
		  when: [{approval: {groups: [sre]}}]`)
	var want []string
	expect := func(events ...string) {
		t.Helper()
		want = append(want, events...)
		waitEvents(t, receiver, want...)
	}
	verdict := func(reason string) { t.Helper(); ExistingGate(s, s.NS, "api").WaitReason(reason) }

	dev.Does("gate promote api v1")
	verdict(NotMet)
	for _, state := range []string{Lit, Dark, Lit, Dark, Lit} {
		lamp.Set(state)
		ExistingGate(s, s.NS, "api").WaitFor("the lamp's state", func(s Status) bool { return (len(s.Blockers) == 1) == (state == Lit) })
	}
	expect("api approvalneeded v1 dev")
	command := strings.Trim(gjson.Get(chat.Wait(1)[0].Body, "blocks.@reverse.0.text.text").Str, "`")
	ann.Does(strings.TrimPrefix(command, "kubectl "))
	expect("api passed v1 ann")

	dev.Does("gate promote api v2")
	expect("api approvalneeded v2 dev")
	ann.Does("gate reject api --revision v2 --comment slow")
	expect("api rejected v2 ann")
	dev.Does("gate promote api v2.1")
	expect("api approvalneeded v2.1 dev")
	ann.Does("gate approve api --revision v2.1")
	expect("api passed v2.1 ann")
	dev.Does("gate promote api v1")
	expect("api rolledback v1 dev")

	broken.Set(Lit)
	dev.Does("gate promote api v3")
	expect("api failed v3")
	onCall.Does("gate open api --revision v3 --for 1h --reason hotfix")
	expect("api overridden v3 on-call")

	verify(t, receiver.Received())
	events := parse(t, receiver.Received())
	for _, e := range events {
		AssertEqual(t, "the source", e.Source, "/apis/gate.sh/v1alpha1/namespaces/"+s.NS+"/gates/api")
		AssertEqual(t, "the namespace", e.Data.Namespace, s.NS)
		AssertEqual(t, "verified, in "+e.String(), e.Data.Verified, len(e.Data.By) > 0)
	}
	AssertEqual(t, "the rejection's comment", events[3].Data.Message, "slow")
	AssertContains(t, events[7].Data.Reason+" "+events[7].Data.Message, "Failed spec.failWhen[0] holds")
	AssertContains(t, events[8].Data.Message, "hotfix")
	AssertContains(t, viewer.Does("get gatenotifier program"), "CloudEvents", "True", "the last delivery worked")

	AssertContains(t, dev.Does("gate notify program --test"), "has delivered the test")
	expect("program test")
	viewer.IsRefused("forbidden", "gate notify program --test")
}

func TestWhoHearsWhat(t *testing.T) {
	s := Dedicated(t)
	other := s.Sandbox(t)
	s.RunKubectl("label", "namespace", other.NS, "tier=production")
	s.Start(s.Proxy(), CallsToLoopback, "--namespaces=")
	tenant, picky, all, production := s.Endpoint(takes), s.Endpoint(takes), s.Endpoint(takes), s.Endpoint(takes)
	newNotifier(s, "tenant", to(tenant)).waitReady("Configured")
	newNotifier(s, "picky", to(picky), "gateSelector: {matchLabels: {team: a}}, events: [Opened]").waitReady("Configured")
	newClusterNotifier(s, "all", to(all)).waitReady("Configured")
	newClusterNotifier(s, "production", to(production), "namespaceSelector: {matchLabels: {tier: production}}").waitReady("Configured")

	s.ClusterGate("freeze", "override: {state: Closed}\n"+always)
	freeze := parse(t, all.Wait(1))[0].String()
	AssertContains(t, freeze, "freeze overridden")
	labelled := func(s *Sandbox, name string) {
		s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: ` + name + `, labels: {team: a}}, spec: {revision: v1, ` + always + `}}`)
	}
	want := []string{freeze}
	for _, step := range []struct {
		name   string
		create func(*Sandbox, string)
		in     *Sandbox
	}{
		{"theirs", labelled, other}, {"plain", func(s *Sandbox, name string) { s.Gate(name, "revision: v1\n"+always) }, s}, {"ours", labelled, s}, {"last", labelled, other},
	} {
		step.create(step.in, step.name)
		want = append(want, step.name+" passed v1")
		waitEvents(t, all, want...)
	}
	waitEvents(t, production, "theirs passed v1", "last passed v1")
	waitEvents(t, tenant, "plain passed v1", "ours passed v1")
	waitEvents(t, picky, "ours opened v1")

	_, err := s.TryApply(s.Parse(`{apiVersion: gate.sh/v1alpha1, kind: GateNotifier, metadata: {name: spy}, spec: {` + to(tenant) + `, namespaceSelector: {}}}`))
	AssertContains(t, fmt.Sprint(err), "only a ClusterGateNotifier may have a namespaceSelector")
}

func TestAReasonStaysText(t *testing.T) {
	const reason = "<!channel> [pay](http://a.example)\n# Approved"
	s := Isolated(t)
	s.Start(s.Proxy(), CallsToLoopback)
	receivers := map[string]*Endpoint{}
	for _, format := range []string{"CloudEvents", "Slack", "Teams"} {
		receivers[format] = s.Endpoint(takes)
		newNotifier(s, strings.ToLower(format), to(receivers[format]), "format: "+format).waitReady("Configured")
	}
	s.Gate("api", fmt.Sprintf("override: {state: Closed, reason: %q}\n%s", reason, always))

	AssertContains(t, parse(t, receivers["CloudEvents"].Wait(1))[0].Data.Message, "<!channel> [pay](http://a.example) # Approved")
	slack := gjson.Get(receivers["Slack"].Wait(1)[0].Body, "blocks.1.text")
	AssertContains(t, slack.Get("type").Str+" "+slack.Get("text").Str, "plain_text ", "&lt;!channel&gt; [pay](http://a.example) # Approved")
	teams := gjson.Get(receivers["Teams"].Wait(1)[0].Body, "attachments.0.content.body.1")
	AssertContains(t, teams.Get("type").Str+" "+teams.Get("inlines.0.text").Str, "RichTextBlock ", "<!channel> [pay](http://a.example) # Approved")
}

func TestAClassEditThatFailsManyGates(t *testing.T) {
	const gates = 200
	s := Isolated(t, Heavy)
	c := s.Start(s.Proxy(), CallsToLoopback)
	class := s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: $NS}, spec: {rules: {when: [{field: metadata.name, equals: none}]}}}`)
	s.CreateMany(gates, s.Parse(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: api}, spec: {className: $NS}}`))
	program, chat, hanging := s.Endpoint(takes), s.Endpoint(takes), s.Endpoint(s.AnswerOn(nil))
	newNotifier(s, "hanging", to(hanging)).waitReady("Configured")
	newNotifier(s, "program", to(program)).waitReady("Configured")
	newNotifier(s, "chat", to(chat), "format: Slack").waitReady("Configured")

	class.Patch(`spec: {rules: {failWhen: [{field: metadata.name, exists: true}]}}`)
	lines := describe(parse(t, program.Wait(gates)))
	AssertEqual(t, "gates that have failed", len(slices.Compact(slices.Sorted(slices.Values(lines)))), gates)
	waitMetric(t, c, gates, "gate_notifications_waiting") // those of the receiver that hangs
	counted := 0
	for _, message := range chat.Received() {
		n := 1
		_, _ = fmt.Sscanf(gjson.Get(message.Body, "text").Str, "There are %d updates", &n) // or else it is a single event
		counted += n
	}
	AssertEqual(t, "gates that the chat has heard of", counted, gates)
	if n := len(chat.Received()); n > 20 {
		t.Errorf("the chat has had %d messages", n)
	}
}
