package teams

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	. "gate.sh/controller/e2e/harness"
)

const byLamp = `
	parameters: [{name: lamp, type: string, default: lamp}]
	rules: {targets: [{selector: {apiVersion: v1, kind: ConfigMap, name: "{{ .gate.spec.params.lamp }}"}, validators: [` + IsLit + `]}]}`

func class(s *Sandbox, spec string) *Applied {
	return s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: $NS}, spec: ` + string(s.JSON(spec)) + `}`)
}

func classGate(s *Sandbox, name, spec string) Gate {
	return Gate{Applied: s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: ` + name + `}, spec: {className: $NS, ` + spec + `}}`)}
}

func waitReady(class *Applied, status metav1.ConditionStatus) (ready *metav1.Condition) {
	t := class.Sandbox.T
	t.Helper()
	Eventually(t, func() error {
		stored, err := class.Client.Get(t.Context(), class.GetName(), metav1.GetOptions{})
		Must(t, err)
		var decoded struct {
			Status struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}
		Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &decoded))
		ready = meta.FindStatusCondition(decoded.Status.Conditions, "Ready")
		return Expect(ready != nil && ready.Status == status && ready.ObservedGeneration == class.GetGeneration(), "the class has %v", decoded)
	})
	return ready
}

func TestTheLifeOfAClass(t *testing.T) {
	s := Shared(t)
	s.Lamp("lamp", Lit)
	s.Lamp("other", Lit)
	g, other := classGate(s, "g", ""), classGate(s, "other", "params: {lamp: other}")
	inverse := s.Gate("inverse", On(`{apiVersion: gate.sh/v1alpha1, kind: Gate, name: g}`, `{matchCondition: {type: Closed}}`))
	AssertStalled(t, g.WaitReason("ClassNotFound"), false)
	inverse.WaitTarget("Target1", Unknown, "ClassNotFound")

	c := class(s, byLamp)
	waitReady(c, metav1.ConditionTrue)
	g.WaitOpened()
	other.WaitOpened()
	AssertContains(t, classGate(s, "typo", "params: {lmap: x}").WaitReason(InvalidSpec).Message(), "spec.params.lmap: is not a parameter")
	_, err := s.TryApply(s.GateManifest("Gate", "both", "className: $NS\n"+OnLamp("lamp")))
	Must(t, Expect(err != nil, "a gate may have both a class and rules"))

	// The new rules read a kind that nothing watches yet, and would take an hour to open a closed gate.
	s.Widget(`{phase: Ready}`)
	c.Patch(`spec: {rules: {consolidation: {for: 1h}, targets: [{selector: ` + TheWidget + `}], when: [{field: spec.params.lamp, equals: lamp}]}}`)
	g.WaitFor("the edit", func(s Status) bool { return s.Class.Generation == 2 })
	g.AssertNeverClosedAgain()
	other.WaitNotMet()

	c.Patch(`spec: {rules: {when: [{field: metadata.name, regex: "("}]}}`)
	AssertContains(t, waitReady(c, metav1.ConditionFalse).Message, "spec.rules.when[0].regex")
	AssertContains(t, g.WaitReason(InvalidSpec).Message(), "GateClass "+s.NS+" is invalid: spec.rules.when[0].regex")
	valid, found := SharedController.Metric(t, "gate_class_valid", `name="`+s.NS+`"`)
	Must(t, Expect(found && valid == 0, "gate_class_valid = %v (present: %t)", valid, found))
	c.Delete()
	g.WaitReason("ClassNotFound")
}

func TestAClassLendsNoRights(t *testing.T) {
	s := Shared(t)
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: secret}, stringData: {a: b}}`)
	class(s, `rules: {targets: [{selector: {apiVersion: v1, kind: Secret, name: secret, namespace: $NS}, validators: [{when: [{field: data.a, exists: true}]}]}]}`)
	classGate(s, "g", "").WaitTarget("Target1", "Forbidden")
	Gate{Applied: s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: ClusterGate, metadata: {name: $NS}, spec: {className: $NS}}`)}.WaitOpened()
}

func TestARestartWritesNoGateOfAClass(t *testing.T) {
	s := Isolated(t)
	s.Lamp("lamp", Lit)
	class(s, byLamp)
	open, closed := classGate(s, "open", "revision: v1"), classGate(s, "closed", "params: {lamp: absent}")
	first := s.Start(s.Proxy())
	open.WaitOpened()
	closed.WaitNotMet()
	Must(t, first.ShutDown())

	proxy := s.Proxy()
	second := s.Start(proxy)
	second.WaitEvaluations(t, 2)
	second.WaitInformers(t, "", "ConfigMap", 1)
	s.Marker(OnLamp("lamp")).WaitOpened()
	s.Flush(second)
	for _, write := range proxy.Requests(IsStatusWrite) {
		Must(t, Expect(AboutMarkers(write), "the restart wrote %s", write.Path))
	}
}
