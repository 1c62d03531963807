package gates

import (
	"strings"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

// verdict is a spec, and the reason that a gate with it must come to.
type verdict struct{ name, spec, reason string }

// assertVerdicts makes a gate for each case. One that should be closed must never have opened.
func assertVerdicts(s *Sandbox, cases []verdict) {
	s.T.Helper()
	gates := make([]Gate, len(cases))
	for i, tc := range cases {
		gates[i] = s.Gate(strings.ReplaceAll(tc.name, " ", "-"), tc.spec)
	}
	for i, tc := range cases {
		if gates[i].WaitReason(tc.reason).State == Closed {
			gates[i].AssertStates(Closed)
		}
	}
}

func TestGateOpensWhenADeploymentIsAvailable(t *testing.T) {
	s := Shared(t)
	api := s.Apply(`
		apiVersion: apps/v1
		kind: Deployment
		metadata: {name: api}
		spec:
		  selector: {matchLabels: {app: api}}
		  template:
		    metadata: {labels: {app: api}}
		    spec: {containers: [{name: api, image: api}]}`)
	g := s.Gate("g", `
		targets:
		  - name: Api
		    selector: {apiVersion: apps/v1, kind: Deployment, name: api}
		    validators: [{matchCondition: {type: Available}}]`)
	g.WaitTarget("Api", "ConditionNotMet", "["+s.NS+"/api]", "Available", "0 valid, 1 needed")
	api.PatchStatus(`{observedGeneration: 1, conditions: [{type: Available, status: "True"}]}`)
	g.WaitOpened()
	api.PatchStatus(`{conditions: [{type: Available, status: "False"}]}`)
	g.WaitNotMet()
}

func TestMatchCondition(t *testing.T) {
	s := Shared(t)
	s.Widget(`{conditions: [{type: Up, status: "True"}, {type: Down, status: "False"}, {type: "odd type/x", status: "True"}]}`)
	assertVerdicts(s, []verdict{
		{"status defaults to true", On(TheWidget, `{matchCondition: {type: Up}}`), Met},
		{"a false condition is not met", On(TheWidget, `{matchCondition: {type: Down}}`), NotMet},
		{"false can be asked for", On(TheWidget, `{matchCondition: {type: Down, status: "False"}}`), Met},
		{"an unquoted true works", On(TheWidget, `{matchCondition: {type: Up, status: True}}`), Met},
		{"an unquoted false works", On(TheWidget, `{matchCondition: {type: Down, status: False}}`), Met},
		{"an absent condition is not false", On(TheWidget, `{matchCondition: {type: Gone, status: "False"}}`), NotMet},
		{"any spelling of a type works", On(TheWidget, `{matchCondition: {type: "odd type/x"}}`), Met},
		{"entries are anded", On(TheWidget, `{matchCondition: {type: Up}}`, `{matchCondition: {type: Down}}`), NotMet},
		{"so are the parts of one entry", On(TheWidget, `{matchCondition: {type: Up}, jsonPointer: {pointer: /spec/size, value: "2"}}`), NotMet},
	})
}

func TestJSONPointer(t *testing.T) {
	s := Shared(t)
	s.Widget(`{count: 3, big: 9007199254740993, done: true, "a/b~c": found, list: [x, z], map: {k: v}}`)
	pointer := func(path, value string) string {
		return On(TheWidget, `{jsonPointer: {pointer: "/status/`+path+`", value: "`+value+`"}}`)
	}
	assertVerdicts(s, []verdict{
		{"a number matches its text", pointer("count", "3"), Met},
		{"another number does not", pointer("count", "4"), NotMet},
		{"a large integer is exact", pointer("big", "9007199254740993"), Met},
		{"its neighbour does not match", pointer("big", "9007199254740992"), NotMet},
		{"a boolean matches its text", pointer("done", "true"), Met},
		{"escapes are read", pointer("a~1b~0c", "found"), Met},
		{"lists are indexed", pointer("list/1", "z"), Met},
		{"an index past the end is absent", pointer("list/2", "z"), NotMet},
		{"absent is not the empty string", pointer("missing", ""), NotMet},
	})
}

func TestThresholds(t *testing.T) {
	s := Shared(t)
	s.Lamp("a", Lit)
	s.Lamp("b", Lit)
	s.Lamp("c", Dark)
	const nothing = `{apiVersion: v1, kind: ConfigMap, labelSelector: {matchLabels: {app: none}}}`
	assertVerdicts(s, []verdict{
		{"no validator needs one object", On(AllLamps), Met},
		{"no validator and no object", On(nothing), NotMet},
		{"a validator alone needs all", On(AllLamps, IsLit), NotMet},
		{"all of none is not enough", On(nothing, IsLit), NotMet},
		{"count reached", On(AllLamps, IsLit, `{atLeast: {count: 2}}`), Met},
		{"count missed", On(AllLamps, IsLit, `{atLeast: {count: 3}}`), NotMet},
		{"count alone counts what is found", On(AllLamps, `{atLeast: {count: 3}}`), Met},
		{"percent reached", On(AllLamps, IsLit, `{atLeast: {percent: 66}}`), Met},
		{"percent missed", On(AllLamps, IsLit, `{atLeast: {percent: 67}}`), NotMet},
		{"percent of none still needs one", On(nothing, `{atLeast: {percent: 50}}`), NotMet},
		{"the largest minimum wins", On(AllLamps, IsLit, `{atLeast: {count: 3}}`, `{atLeast: {count: 1}}`), NotMet},
		{"an empty minimum is ignored", On(AllLamps, IsLit, `{atLeast: {count: 0}}`), NotMet},
		{"cap respected", On(AllLamps, IsLit, `{atMost: {count: 2}}`), Met},
		{"cap exceeded", On(AllLamps, IsLit, `{atMost: {count: 1}}`), NotMet},
		{"a cap removes the minimum", On(nothing, IsLit, `{atMost: {count: 1}}`), Met},
		{"unless one is given", On(nothing, `{atMost: {count: 1}, atLeast: {count: 1}}`), NotMet},
	})
}

func TestNinetyPercentOfTwoNeedsTwo(t *testing.T) {
	s := Shared(t)
	b := s.Lamp("b", Dark)
	s.Lamp("a", Lit)
	g := s.Gate("g", On(AllLamps, IsLit, `{atLeast: {percent: 90}}`))
	g.WaitTarget("Target1", "ConditionNotMet", "1 valid, 2 needed")
	g.AssertStates(Closed)
	b.Set(Lit)
	g.WaitOpened()
}

func TestAtMostZeroWaitsForAbsence(t *testing.T) {
	s := Shared(t)
	a := s.Lamp("a", Lit)
	g := s.Gate("g", On(AllLamps, `{atMost: {count: 0}}`))
	g.WaitNotMet()
	// Above all, a cache that was still loading must not have passed for absence.
	g.AssertStates(Closed)
	a.Delete()
	g.WaitOpened()
}

func TestStaleCondition(t *testing.T) {
	t.Parallel()
	for name, statusAt := range map[string]func(generation string) string{
		"generation in the condition": func(n string) string {
			return `{observedGeneration: 99, conditions: [{type: Up, status: "True", observedGeneration: ` + n + `}]}`
		},
		"generation in the status": func(n string) string {
			return `{observedGeneration: ` + n + `, conditions: [{type: Up, status: "True"}]}`
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := Shared(t)
			spec := On(TheWidget, `{matchCondition: {type: Up}}`)
			w := s.Widget(statusAt("1"))
			early := s.Gate("early", spec)
			early.WaitOpened()
			w.Patch(`spec: {size: 2}`)
			// Once this opens, the controller has seen the new generation.
			s.Gate("witness", On(TheWidget, `{jsonPointer: {pointer: /spec/size, value: "2"}}`)).WaitOpened()

			late := s.Gate("late", spec)
			late.WaitReason(Waiting)
			s.Gate("lenient", On(TheWidget, `{matchCondition: {type: Up, allowStale: true}}`)).WaitOpened()

			w.PatchStatus(statusAt("2"))
			late.WaitOpened()
			late.AssertStates(Closed, Opened)
			early.AssertNeverClosedAgain()
		})
	}
}

func TestObjectBeingDeletedIsFoundButNotValid(t *testing.T) {
	s := Shared(t)
	w := s.Widget(`{conditions: [{type: Up, status: "True"}]}`)
	w.Patch(`metadata: {finalizers: [e2e.example/keep]}`)
	g := s.Gate("g", On(TheWidget, `{matchCondition: {type: Up}}`))
	g.WaitOpened()
	w.Delete()
	AssertContains(t, g.WaitNotMet().Target("Target1").Message, "1 found, 0 valid")
}

func TestOperationHasThreeValues(t *testing.T) {
	s := Shared(t)
	s.Lamp("lit", Lit)
	s.Lamp("dark", Dark)
	yes, no := LampTarget("lit"), LampTarget("dark")
	const or, nand, nor = `operation: {operator: Or}`, `operation: {invert: true}`, `operation: {operator: Or, invert: true}`
	assertVerdicts(s, []verdict{
		{"true and true", Targets(yes, yes), Met},
		{"true and false", Targets(yes, no), NotMet},
		{"true and unknown", Targets(yes, Misspelt), Unknown},
		{"false and unknown", Targets(no, Misspelt), NotMet},
		{"false or true", Targets(no, yes) + or, Met},
		{"false or false", Targets(no, no) + or, NotMet},
		{"unknown or true", Targets(Misspelt, yes) + or, Met},
		{"false or unknown", Targets(no, Misspelt) + or, Unknown},
		{"not true", Targets(yes) + nand, NotMet},
		{"not false", Targets(no) + nand, Met},
		{"true nand unknown", Targets(yes, Misspelt) + nand, Unknown},
		{"false nand unknown", Targets(no, Misspelt) + nand, Met},
		{"false nor unknown", Targets(no, Misspelt) + nor, Unknown},
		{"true nor unknown", Targets(yes, Misspelt) + nor, NotMet},
	})
}

func TestInvertedGateOnAMisspeltKindStaysClosed(t *testing.T) {
	s := Shared(t)
	g := s.Gate("g", Targets(Misspelt)+`operation: {invert: true}`)
	got := g.WaitTarget("Target1", "KindNotFound", "Deploymint")
	AssertEqual(t, "target status", got.Target("Target1").Status, "Unknown")
	AssertEqual(t, "reason", got.Reason(), Unknown)
	g.AssertStates(Closed)
}

func TestErrorInASelectedGateIsNotEvidence(t *testing.T) {
	s := Shared(t)
	s.Gate("broken", Targets(Misspelt)).WaitReason(Unknown)
	const broken = `{apiVersion: gate.sh/v1alpha1, kind: Gate, name: broken}`
	assertVerdicts(s, []verdict{
		{"waiting for it to close", On(broken, `{matchCondition: {type: Closed}}`), Unknown},
		{"reading its state", On(broken, `{jsonPointer: {pointer: /status/state, value: Closed}}`), Unknown},
		{"inverting it", On(broken, `{matchCondition: {type: Opened}}`) + `operation: {invert: true}`, Unknown},
		{"capping it", On(broken, `{matchCondition: {type: Opened}, atMost: {count: 0}}`), Unknown},
	})
}
