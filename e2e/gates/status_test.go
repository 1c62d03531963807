package gates

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
)

func conditionStatuses(s Status) map[string]string {
	statuses := map[string]string{}
	for _, c := range s.Conditions {
		statuses[c.Type] = string(c.Status)
	}
	return statuses
}

func TestConditionsMirrorTheState(t *testing.T) {
	s := Shared(t)
	s.Lamp("a", Lit)
	b := s.Lamp("b", Dark)
	g := s.Gate("g", Targets(LampTarget("a"), `{name: Blocker, selector: {apiVersion: v1, kind: ConfigMap, name: b}, validators: [`+IsLit+`]}`, LampTarget("a")))

	before := g.WaitNotMet()
	AssertEqual(t, "conditions", conditionStatuses(before), map[string]string{"Opened": "False", "Ready": "False", "Closed": "True"})
	AssertContains(t, before.Message(), "Blocker")
	var summary []string
	for _, c := range before.TargetConditions {
		summary = append(summary, fmt.Sprintf("%s %s %s", c.Type, c.Status, c.Reason))
	}
	AssertEqual(t, "targets", summary, []string{"Target1 True ConditionMet", "Blocker False ConditionNotMet", "Target3 True ConditionMet"})

	time.Sleep(time.Second) // transition times are kept to the second
	b.Set(Lit)
	after := g.WaitOpened()
	AssertEqual(t, "conditions", conditionStatuses(after), map[string]string{"Opened": "True", "Ready": "True", "Closed": "False"})
	AssertEqual(t, "transition time of an unchanged target", after.Target("Target1").LastTransitionTime, before.Target("Target1").LastTransitionTime)
	if !after.Condition(Opened).LastTransitionTime.After(before.Condition(Opened).LastTransitionTime.Time) {
		t.Errorf("opening did not move lastTransitionTime:\n%s", after)
	}

	got := s.Gate("g", OnLamp("a")).WaitOpened()
	AssertEqual(t, "target conditions once two targets are removed", len(got.TargetConditions), 1)
}

func TestInvalidSpecStallsAGateUntilItIsFixed(t *testing.T) {
	s := Shared(t)
	s.Lamp("a", Lit)
	s.Gate("g", OnLamp("a")).WaitOpened()

	got := s.Gate("g", BadLabel).WaitReason(InvalidSpec)
	AssertEqual(t, "Stalled", got.Condition("Stalled").Status, "True")
	AssertContains(t, got.Message(), "targets[0].selector.labelSelector", "not a key")

	got = s.Gate("g", OnLamp("a")).WaitOpened()
	AssertEqual(t, "conditions", conditionStatuses(got), map[string]string{"Opened": "True", "Ready": "True", "Closed": "False"})
}

func TestThousandInvalidObjectsGetABoundedStatus(t *testing.T) {
	s := Shared(t, Heavy)
	s.CreateMany(1000, s.Parse(LampManifest("lamp", strings.Repeat("long ", 100))))
	got := s.Gate("g", On(AllLamps, IsLit)).WaitTarget("Target1", "ConditionNotMet", "1000 found", "and 990 more")

	message := got.Target("Target1").Message
	var listed, want []string
	for line := range strings.Lines(message) {
		if name, _, ok := strings.Cut(line, "]"); ok && strings.HasPrefix(name, "[") {
			listed = append(listed, name[1:])
		}
	}
	for i := range 10 {
		want = append(want, fmt.Sprintf("%s/lamp-%04d", s.NS, i))
	}
	AssertEqual(t, "listed objects", listed, want)
	if strings.Contains(message, strings.Repeat("long ", 99)) {
		t.Errorf("a found value is quoted whole:\n%s", message)
	}
}

func TestMessagesHoldNoSecret(t *testing.T) {
	s := Shared(t)
	const canary, encoded = "canary", "Y2FuYXJ5"
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: ` + canary + `}}`)
	s.Gate("exists", On(`{apiVersion: v1, kind: Secret, name: key}`)).WaitOpened()
	got := s.ClusterGate("reads", On(`{apiVersion: v1, kind: Secret, namespace: $NS, name: key}`, `{jsonPointer: {pointer: /data/key, value: other}}`)).WaitNotMet()
	if text := got.String(); strings.Contains(text, canary) || strings.Contains(text, encoded) {
		t.Errorf("the status gives the Secret away:\n%s", text)
	}
}

func TestTamperedStatusIsCorrected(t *testing.T) {
	s := Shared(t)
	g := s.Gate("g", OnLamp("missing"))
	g.WaitNotMet()
	g.PatchStatus(`{state: Opened}`)
	g.WaitFor("Closed again", func(s Status) bool { return s.State == Closed && len(g.Openings()) == 1 })
}

func TestOpeningAndClosingAreEvents(t *testing.T) {
	s := Shared(t)
	a := s.Lamp("a", Dark)
	g := s.Gate("g", OnLamp("a"))
	g.WaitNotMet()
	a.Set(Lit)
	g.WaitEvents(Opened)
	a.Set(Dark)
	g.WaitEvents(Closed, Opened)
}

func TestStalledEventsDoNotHoldUpStatus(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	lift := proxy.Stall(AboutEvents)
	defer lift()
	s.Start(proxy, "--workers=1")
	a := s.Lamp("a", Lit)
	g := s.Gate("g", OnLamp("a"))
	g.WaitOpened()
	WaitRequests(t, proxy, AboutEvents, 1)
	a.Set(Dark)
	g.WaitNotMet()
	AssertEqual(t, "Events", g.EventReasons(), nil)
}
