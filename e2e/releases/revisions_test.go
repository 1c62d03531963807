package releases

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
)

// promote sets the revision in a way that lets the test wait for the verdict on it.
func promote(g Gate, revision string) { g.Patch(`spec: {revision: ` + revision + `}`) }

func TestARevisionTravelsBetweenNamespaces(t *testing.T) {
	s := Shared(t)
	elsewhere := s.Sandbox(t)
	lamp := elsewhere.Lamp("v1", Lit)
	staging := elsewhere.Gate("api", `
		revision: v1
		targets: [{selector: {apiVersion: v1, kind: ConfigMap, name: "{{ .gate.spec.revision }}"}, validators: [`+IsLit+`], failWhen: [{field: data.state, equals: broken}]}]`)
	production := s.Gate("api", fmt.Sprintf(`
		revision: v2
		params: {staging: %s}
		allowRollback: {for: 1d}
		targets:
		  - selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: "{{ .gate.metadata.name }}", namespace: "{{ .gate.spec.params.staging }}"}
		    validators: [{passed: {}}]`, elsewhere.NS))
	staging.WaitOpened()
	AssertContains(t, production.WaitNotMet().Message(), `has not passed revision "v2"`)
	promote(production, "v1")
	AssertEqual(t, "revision", production.WaitOpened().Revision, "v1")
	AssertContains(t, s.RunKubectl("get", "gates"), "REVISION", " v1 ")

	t.Log("staging moves on, and still vouches for what it has passed")
	promote(staging, "v2")
	staging.WaitNotMet()
	lamp.Delete()
	second := elsewhere.Lamp("v2", Lit)
	AssertEqual(t, "passed", staging.WaitOpened().Passed(), []string{"v2", "v1"})
	production.Current().AssertNeverClosedAgain()
	promote(production, "v2")
	production.WaitOpened()

	t.Log("a failure takes the revision back")
	second.Set("broken")
	AssertEqual(t, "passed", staging.WaitReason(Failed).Passed(), []string{"v1"})
	production.WaitReason(Failed)

	t.Log("a rollback needs nothing of staging")
	staging.Delete()
	s.StartPlugin(s.Kubeconfig, "promote", "api", "v1", "--wait").Exits(0, "is open for revision v1")
	AssertEqual(t, "passed", production.WaitReason(Rollback).Passed(), []string{"v1"})
	AssertContains(t, s.RunKubectl("gate", "explain", "api"), "Opened (Rollback) for revision v1", "Rollback: open until", "Passed: v1")
	for _, version := range production.History() {
		AssertEqual(t, "a status without its revision", version.Status.Revision == "", false)
	}
}

func TestAccessIsJudgedOnTheRenderedSelector(t *testing.T) {
	s := Shared(t)
	other := s.Sandbox(t)
	other.Lamp("lamp", Lit)
	g := s.Gate("sly", "params: {from: "+other.NS+"}\n"+On(`{apiVersion: v1, kind: ConfigMap, name: lamp, namespace: "{{ .gate.spec.params.from }}"}`, IsLit))
	g.WaitTarget("Target1", "Forbidden", other.NS)
	g.Patch(`spec: {params: {from: ""}}`)
	AssertContains(t, g.WaitReason(InvalidSpec).Message(), "spec.targets[0].selector.namespace: its template gives nothing")
}

func TestTheSchemaRefusesWhatIsNoRevision(t *testing.T) {
	s := Shared(t)
	for _, revision := range []string{`1.10`, `7`, `""`, `"a b"`, `"-x"`, strings.Repeat("a", 256)} {
		_, err := s.TryApply(s.GateManifest("Gate", "refused", OnLamp("a")+"revision: "+revision))
		AssertContains(t, fmt.Sprint(err), "spec.revision")
	}
}

func TestWaitingForARevision(t *testing.T) {
	s := Shared(t)
	s.Lamp("v1", Lit)
	s.Lamp("v3", "broken")
	g := s.Gate("api", `
		revision: v1
		targets: [{selector: {apiVersion: v1, kind: ConfigMap, name: "{{ .gate.spec.revision }}"}, validators: [`+IsLit+`], failWhen: [{field: data.state, equals: broken}]}]`)
	g.WaitOpened()
	plugin := func(args string) Waiter { return s.StartPlugin(s.Kubeconfig, strings.Fields(args)...) }
	early, later := plugin("wait api --revision v2"), plugin("wait api --revision v4 --timeout 1d")
	early.Says("its revision is v1, not yet v2")
	later.Says("its revision is v1, not yet v4")
	promoting := plugin("promote api v2 --wait")
	early.Says(`revision v2: target Target1: ConfigMap "v2" not found`)
	promoting.Says("revision v2: ")
	plugin("promote api v3 --wait").Exits(3, "stalled", "revision v3: target Target1 has failed")
	early.Exits(3, "has moved on from revision v2 to v3")
	promoting.Exits(3, "superseded")
	later.Says("its revision is v3, not yet v4")
	s.Lamp("v4", Lit)
	plugin("promote api v4").Exits(0, "is asked about revision v4")
	later.Exits(0, "is open for revision v4")

	plugin("wait api --revision=").Exits(2, "is not a revision")
	plugin("promote api").Exits(2, "a revision")
	plugin("promote api v5 --timeout 1s").Exits(2, "--timeout needs --wait")
	plugin("promote absent v5").Exits(2, "not found")
}

func TestAHotfixDoesNotWaveTheNextVersionThrough(t *testing.T) {
	s := Shared(t)
	g := s.Gate("api", OnLamp("absent")+"revision: v1")
	g.WaitNotMet()
	open := func(args ...string) Waiter {
		return s.StartPlugin(s.Kubeconfig, append([]string{"open", "api", "--reason=hotfix"}, args...)...)
	}
	overridden := func(s Status) bool { return s.State == Opened && s.Reason() == "Overridden" }
	open().Exits(2, "give --revision v1", "--all-revisions")
	open("--revision=v2", "--all-revisions").Exits(2)
	open("--revision=v2", "--for=1d").Exits(0, "for revision v2", "waits until the gate's revision is v2")
	promote(g, "v2")
	g.WaitFor("the override", overridden)
	promote(g, "v3")
	AssertEqual(t, "passed", g.WaitNotMet().Passed(), []string{"v2!"})
	s.Gate("next", "revision: v2\n"+On(`{apiVersion: gate.sh/v1alpha1, kind: Gate, name: api}`, `{passed: {}}`)).WaitTarget("Target1", "ConditionNotMet", "by hand")
	open("--all-revisions").Exits(0)
	AssertEqual(t, "passed", g.WaitFor("the override", overridden).Passed(), []string{"v3!", "v2!"})
}

func TestASoakCountsNoTimeWithoutAController(t *testing.T) {
	s := Isolated(t)
	s.Lamp("lamp", Lit)
	first := s.Start(s.Proxy())
	g := s.Gate("api", OnLamp("lamp")+"revision: v1\nconsolidation: {for: 6s}")
	slow := s.Gate("slow", OnLamp("lamp")+"revision: v1\nconsolidation: {for: 1d}\ndeadline: 2d")
	slow.WaitReason(Consolidating)
	g.WaitFor("a start", func(s Status) bool { return s.Soak.Observed != "" || s.State == Opened })
	Must(t, first.Crash())
	saved := g.Current().WaitFor("any status", func(Status) bool { return true })
	observed, _ := time.ParseDuration(saved.Soak.Observed)

	AssertContains(t, s.RunKubectl("gate", "explain", "slow"), "for revision v1", "Soak: 0s of 1d, expected to end at 20", "Deadline: 20")
	s.StartPlugin(s.Kubeconfig, "wait", "slow", "--timeout=0").Exits(1, "revision v1: all rules hold; the soak is at 0s of 24h, and should end at 20")
	time.Sleep(6*time.Second - observed) // which is all that the soak lacks, and must not count
	restarted := time.Now()
	s.Start(s.Proxy())
	AssertEqual(t, "passed", g.WaitOpened().Passed(), []string{"v1"})
	if saved.State == Closed { // as it is unless this test was kept waiting for all of the soak
		// A write that was under way may have saved one more second.
		g.AssertNotBefore(Opened, restarted.Add(5*time.Second-observed))
	}
}

func TestClocksWakeAGate(t *testing.T) {
	s := Shared(t)
	lamp := s.Lamp("lamp", Lit)
	graceful := s.Gate("graceful", Targets(`{selector: {apiVersion: v1, kind: ConfigMap, name: lamp}, validators: [`+IsLit+`], gracePeriod: 2s}`))
	graceful.WaitOpened()
	lapsed := time.Now()
	lamp.Set(Dark)
	late := s.Gate("late", OnLamp("lamp")+"deadline: 1s")
	aged := s.Gate("aged", On(`{apiVersion: v1, kind: ConfigMap, name: lamp}`, `{when: [{field: metadata.creationTimestamp, olderThan: 4s}]}`))

	closed := graceful.WaitNotMet()
	history := graceful.History()
	AssertEqual(t, "closed within its grace period:\n"+closed.String(), history[len(history)-1].Seen.Before(lapsed.Add(2*time.Second)), false)
	AssertStalled(t, late.WaitReason("DeadlineExceeded"), true)
	s.StartPlugin(s.Kubeconfig, "wait", "late").Exits(3, "has not opened within its deadline of 1s")
	s.Gate("next", On(`{apiVersion: gate.sh/v1alpha1, kind: Gate, name: late}`, `{ready: {}}`)).WaitReason(Failed)
	aged.WaitOpened()
	aged.AssertNotBefore(Opened, lamp.GetCreationTimestamp().Add(4*time.Second))
	lamp.Set(Lit)
	late.WaitOpened()
}
