package gates

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

// These are ways in which a gate could open, or stay open, on what is not so.

func TestBareBooleansAndListsSurviveTheAPIServer(t *testing.T) {
	s := Shared(t)
	l := s.Lamp("a", "True")
	when := func(name, comparison string) Gate {
		return s.Gate(name, On(AllLamps, `{when: [{field: data.state, `+comparison+`}]}`))
	}
	gates := []Gate{when("bare", "notEquals: True"), when("list", `notIn: [yes, "a,b", 3]`), when("value", "operator: notIn, value: [on]")}
	for _, g := range gates {
		AssertEqual(t, g.GetName(), g.WaitFor("a verdict", func(Status) bool { return true }).Reason(), NotMet)
	}
	l.Set("a")
	for _, g := range gates {
		g.WaitOpened()
	}
	_, err := s.TryApply(s.GateManifest("Gate", "nested", On(AllLamps, `{when: [{field: data.state, in: [{a: b}]}]}`)))
	AssertContains(t, fmt.Sprint(err), "when[0].in[0]")
}

func TestAWindowThatEndsInTheYear10000KeepsNoGateOpen(t *testing.T) {
	s := Shared(t)
	l := s.Lamp("a", Lit)
	g := s.Gate("g", OnLamp("a"))
	g.WaitOpened()
	g.Patch(`spec: {when: [{dateRange: {until: "9999-12-31"}}]}`)
	g.WaitOpened()
	l.Delete()
	g.WaitNotMet()
}

func TestAGateWhoseStatusIsRefusedIsClosed(t *testing.T) {
	s := Shared(t)
	l := s.Lamp("a", Lit)
	g := s.Gate("g", On(`{apiVersion: v1, kind: ConfigMap, name: a}`)+`outputs: [{name: state, value: "{{ .targets.Target1.object.data.state }}"}]`)
	g.WaitOpened()
	s.Apply(`
		apiVersion: admissionregistration.k8s.io/v1
		kind: ValidatingAdmissionPolicy
		metadata: {name: $NS}
		spec:
		  matchConstraints:
		    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}
		    resourceRules: [{apiGroups: [gate.sh], apiVersions: ["*"], resources: [gates/status], operations: [UPDATE]}]
		  validations: [{expression: "object.status.?outputs.?state.orValue('') != 'dark'", reason: Forbidden}]`)
	binding := s.Apply(`
		apiVersion: admissionregistration.k8s.io/v1
		kind: ValidatingAdmissionPolicyBinding
		metadata: {name: $NS}
		spec: {policyName: $NS, validationActions: [Deny]}`)
	defer binding.Delete()
	Eventually(t, func() error {
		_, err := s.TryKubectl("patch", "gate", "g", "--subresource=status", "--dry-run=server", "--type=merge", "-p", `{"status":{"outputs":{"state":"dark"}}}`)
		return Expect(err != nil, "the policy does not apply yet")
	})

	l.Set(Dark)
	got := g.WaitReason(Unknown)
	AssertContains(t, got.Message(), "its status cannot be stored")
	AssertEqual(t, "outputs", got.Outputs, map[string]string{"state": Lit})
	l.Set(Lit)
	g.WaitOpened()
}

func TestAGateThatOutgrowsTheStoreIsClosed(t *testing.T) {
	s := Shared(t, Heavy)
	l := s.Lamp("a", Lit)
	var outputs []string
	for i := range 32 {
		outputs = append(outputs, fmt.Sprintf(`{name: o%d, value: "{{ .targets.Target1.object.data.state }}"}`, i))
	}
	// etcd takes 1.5 MiB, and the outputs can add 128 KiB.
	g := s.Gate("g", On(`{apiVersion: v1, kind: ConfigMap, name: a}`)+"outputs: ["+strings.Join(outputs, ", ")+"]\nparams: {padding: "+strings.Repeat("x", 1480<<10)+"}")
	g.WaitOpened()
	l.Set(strings.Repeat("x", 4000))
	AssertContains(t, g.WaitReason(Unknown).Message(), "too large")
}

func TestAGateIsNoEvidenceUntilItsSpecIsJudged(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	s.Start(proxy)
	s.Lamp("deployed", "v1")
	a := s.Gate("a", "params: {v: v1}\n"+On(AllLamps, `{when: [{field: data.state, equals: "{{ .gate.spec.params.v }}"}]}`))
	a.WaitOpened()
	const theGate = `{apiVersion: gate.sh/v1alpha1, kind: Gate, name: a}`
	onV2 := s.Gate("b", On(theGate, `{when: [{field: status.state, equals: Opened}, {field: spec.params.v, equals: v2}]}`))
	onV2.WaitNotMet()
	recorder := s.Gate("recorder", On(theGate)+`outputs: [{name: good, value: "{{ .targets.Target1.object.spec.params.v }}",
		when: [{field: targets.Target1.object.status.state, equals: Opened}]}]`)
	recorder.WaitOpened()

	lift := proxy.Fail(testenv.PathContains("/gates/a/status"), 503)
	a.Patch(`spec: {params: {v: v2}}`)
	AssertEqual(t, "state", onV2.WaitFor("another verdict", func(s Status) bool { return s.Reason() != NotMet }).State, Closed)
	onV2.WaitTarget("Target1", Waiting, "stale")
	lift()
	a.WaitNotMet()
	onV2.WaitNotMet()
	onV2.AssertStates(Closed)
	recorder.Patch(`spec: {evaluationPeriod: 2h}`)
	AssertEqual(t, "outputs", recorder.WaitOpened().Outputs, map[string]string{"good": "v1"})
	recorder.AssertNeverClosedAgain()
}

func TestAFieldOfANewerCRDIsNotIgnored(t *testing.T) {
	s := Dedicated(t)
	for _, place := range []string{"", "/properties/override"} {
		s.RunKubectl("patch", "crd", "gates.gate.sh", "--type=json", "-p",
			`[{"op":"add","path":"/spec/versions/0/schema/openAPIV3Schema/properties/spec`+place+`/properties/future","value":{"type":"string"}}]`)
	}
	s.Lamp("a", Lit)
	gates := map[string]Gate{}
	for name, c := range map[string]struct{ spec, field string }{
		"rule":     {OnLamp("a") + "future: x", "spec.future"},
		"override": {OnLamp("b") + "override: {state: Opened, future: x}", "spec.override.future"},
	} {
		u := s.GateManifest("Gate", name, c.spec)
		g := Gate{Applied: &Applied{Sandbox: s}}
		Eventually(t, func() (err error) {
			g.Unstructured, err = s.ClientFor(u).Create(t.Context(), u, metav1.CreateOptions{FieldValidation: "Strict"})
			return err
		})
		gates[c.field] = g
	}
	// Only now: for some seconds after a CRD changes, a watch from before leaves its new fields out.
	s.Start(s.Proxy())
	for field, g := range gates {
		got := g.WaitFor("a verdict", func(Status) bool { return true })
		AssertEqual(t, "reason", got.Reason(), InvalidSpec)
		AssertContains(t, got.Message(), field)
	}
}

func TestWaitDistrustsAVerdictThatHasRunOut(t *testing.T) {
	s := Isolated(t)
	// No controller runs here. These are the statuses that one would have left behind.
	leftOpen := func(name, spec, reason string, nextWindowChange time.Time) {
		stamp, err := json.Marshal(nextWindowChange.UTC())
		Must(t, err)
		s.Gate(name, spec).PatchStatus(`{state: Opened, observedGeneration: 1, nextWindowChange: ` + string(stamp) + `,
			conditions: [{type: Opened, status: "True", reason: ` + reason + `, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]}`)
	}
	past, future := time.Now().Add(-11*time.Second), time.Now().Add(time.Hour)
	overrideUntil := func(until time.Time) string {
		return OnLamp("a") + fmt.Sprintf("override: {state: Opened, until: %q}", until.UTC().Format(time.RFC3339))
	}
	leftOpen("window", OnLamp("a"), Met, past)
	leftOpen("override", overrideUntil(past), "Overridden", future)
	leftOpen("in-window", OnLamp("a"), Met, future)
	leftOpen("in-override", overrideUntil(future), "Overridden", past)

	s.StartPlugin(s.Kubeconfig, "wait", "in-window", "in-override", "--timeout=0").Exits(0)
	for name, why := range map[string]string{"window": "a time window started or ended at", "override": "its override ended at"} {
		s.StartPlugin(s.Kubeconfig, "wait", name, "--timeout=0").Exits(1, why, "is the controller running?")
		s.StartPlugin(s.Kubeconfig, "explain", name).Exits(0, "Out of date: "+why)
	}
}

func TestMessagesAreForThePersonWhoIsBlocked(t *testing.T) {
	s := Shared(t)
	s.Widget(`{conditions: [{type: Available, status: "True"}]}`)
	s.Gate("g", Targets(LampTarget("schema"), `{selector: `+TheWidget+`, validators: [{matchCondition: {type: Ready}}]}`)+
		`when: [{field: metadata.name, equals: "a; target Target1: b"}]`).WaitNotMet()
	parts := []string{`ConfigMap "schema" not found`, `condition Ready is absent: it has "Available"`, `equals "a; target Target1: b", found "g"`}
	s.StartPlugin(s.Kubeconfig, "explain", "g").Exits(0, parts...)
	s.StartPlugin(s.Kubeconfig, "wait", "g", "--timeout=0").Exits(1, parts...)

	for _, spec := range []string{OnLamp("a") + "evaluationPeriod: 1w", `when: [{cron: "@daily", duration: 5 minutes}]`} {
		_, err := s.TryApply(s.GateManifest("Gate", "bad", spec))
		AssertContains(t, fmt.Sprint(err), "must be a duration such as 90s")
		s.AssertEval([]string{s.GateText("bad", spec)}, []string{"--local"}, 2, "must be a duration such as 90s")
	}
}
