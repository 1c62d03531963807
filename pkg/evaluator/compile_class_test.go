package evaluator

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/truth"
)

const anyRules = `rules: {when: [{field: metadata.name, exists: true}]}`

func compileClass(spec string) *Class {
	return Compiler{}.CompileClass(fixture.JSON(`{metadata: {name: c, generation: 3}, spec: {` + spec + `}}`))
}

func ofClass(class *Class, spec string) *Program {
	return Compile(fixture.JSON(`{className: c, `+spec+`}`)).WithClass(class, nil).For(types.NamespacedName{Namespace: "shop", Name: "g"})
}

func wantError(t *testing.T, what string, err error, want string) {
	t.Helper()
	if (err != nil) != (want != "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("%s: got %v, want %q", what, err, want)
	}
}

func TestAnInvalidClassNamesItsField(t *testing.T) {
	parameter := func(fields string) string { return anyRules + `, parameters: [{name: a, ` + fields + `}]` }
	for spec, want := range map[string]string{
		`rules: {}`: "spec.rules: a gate needs",
		`rules: {revision: v1, when: [{approval: {}}]}`:                      "spec.rules.revision: is not a field",
		`rules: {when: [{field: metadata.name, regex: "("}]}`:                "spec.rules.when[0].regex:",
		parameter(`type: string, default: 1.10`):                             "spec.parameters[0].default: must be a string: put it in quotes",
		parameter(`type: integer, enum: [1, "2"]`):                           "spec.parameters[0].enum[1]: must be an integer",
		parameter(`type: string, enum: [b], default: c`):                     `default: "c" is not one of "b"`,
		parameter(`type: string, pattern: "a)|(b"`):                          "spec.parameters[0].pattern:",
		parameter(`type: boolean, pattern: t`):                               "goes only with the type string",
		parameter(`type: string}, {name: a, type: string`):                   "spec.parameters[1].name: duplicate",
		parameter(`type: string, default: "", enum: ["", b], pattern: "b?"`): "",
	} {
		wantError(t, spec, compileClass(spec).Err(), want)
	}
}

func TestAGateOfAClass(t *testing.T) {
	class := compileClass(anyRules + `, parameters: [{name: app, type: string, pattern: "[a-z]+"}, {name: size, type: integer, default: 2, enum: [1, 2]}, {name: fast, type: boolean, default: false}]`)
	const ok, defaults = `params: {app: api}, `, `operation: {operator: And}, consolidation: {count: 1, delay: 10s}, evaluationPeriod: 1m`
	for spec, want := range map[string]string{
		ok + defaults:                                      "",
		ok + `targets: []`:                                 "",
		`params: {app: a, size: 1, fast: true}`:            "",
		`params: {app: a, size: null}`:                     "",
		``:                                                 "spec.params.app: is required by GateClass c",
		`params: [a]`:                                      "spec.params: must be a map",
		`params: {app: a, sise: 1}`:                        "spec.params.sise: is not a parameter of GateClass c, which has app, size, fast",
		`params: {app: 1.10}`:                              "spec.params.app: must be a string: put it in quotes",
		`params: {app: [a]}`:                               "spec.params.app: must be a string",
		`params: {app: "api v2"}`:                          "does not match the pattern",
		`params: {app: a, size: "1"}`:                      "spec.params.size: must be an integer",
		`params: {app: a, size: 1.5}`:                      "spec.params.size: must be an integer",
		`params: {app: a, size: 3}`:                        "spec.params.size: 3 is not one of 1, 2",
		`params: {app: a, fast: "true"}`:                   "spec.params.fast: must be true or false",
		ok + `consolidation: {for: 1s}`:                    "spec.consolidation: does not go with className",
		ok + `operation: {invert: true}`:                   "spec.operation: does not go with className",
		ok + `allowRollback: {for: 1h}`:                    "spec.allowRollback: does not go with className",
		ok + `when: [{approval: {}}]`:                      "spec.when: does not go with className",
		`params: {app: ` + strings.Repeat("a", 1025) + `}`: "the limit is 1024",
	} {
		wantError(t, spec, ofClass(class, spec).Err(), want)
	}
}

func TestTheRulesOfAClassSeeEachGate(t *testing.T) {
	class := compileClass(`parameters: [{name: app, type: string, default: api}], rules: {consolidation: {count: 3},
		targets: [{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: "{{ .gate.spec.params.app }}"}, validators: [{passed: {className: staging}}]}],
		when: [{field: gate.spec.params.app, equals: api}]}`)
	staging := fixture.Object(`{metadata: {namespace: shop, name: api}, status: {passedRevisions: [{revision: v1, className: staging}, {revision: v2, className: easy}]}}`)
	for spec, want := range map[string]truth.Value{
		`revision: v1, consolidation: {count: 1, delay: 10s}`: truth.True,
		`revision: v2`:                     truth.False,
		`revision: v1, params: {app: web}`: truth.False,
	} {
		p := ofClass(class, spec)
		in := Input{Gate: fixture.Object(`{metadata: {namespace: shop, name: g}, spec: {` + spec + `}}`), Selections: []Selection{{}}}
		in.Selections[0].Objects = append(in.Selections[0].Objects, staging)
		v := p.Evaluate(in)
		fixture.Equal(t, spec+": "+v.Message, v.Result, want)
		fixture.Equal(t, "the class's count", v.Pacing.Count, 3)
		fixture.Equal(t, "name", p.Reads("shop")[0].Name, map[bool]string{false: "api", true: "web"}[strings.Contains(spec, "web")])
	}
	wantError(t, "no revision", ofClass(class, "").Err(), "spec.revision: is required by spec.rules.targets[0].validators[0].passed")
}

func TestWhatALockedGateMayRead(t *testing.T) {
	cel := func(expression string) string { return onPods(`{cel: '` + expression + `'}`) }
	for spec, allowed := range map[string]bool{
		`when: [{field: metadata.name, equals: "{{ .gate.spec.revision }}"}]`: true,
		whenOnPods(`field: metadata.labels.a, exists: true`):                  true,
		cel(`gate.metadata.name == gate["spec"].revision`):                    true,
		cel(`gate.?metadata[?"namespace"].hasValue()`):                        true,

		`when: [{field: metadata.labels.a, exists: true}]`:                              false,
		`failWhen: [{field: gate.metadata.annotations.a, exists: true}], ` + onPods(""): false,
		`when: [{field: metadata.labels.a, operator: unique}]`:                          false,
		`when: [{field: "{{ $m := .metadata }}{{ $m.labels.a }}", equals: b}]`:          false,
		`when: [{field: "{{ index . .spec.params.key }}", equals: b}]`:                  false,
		`external: [{name: a, url: "http://a.test/{{ .metadata.labels.a }}"}]`:          false,
		`outputs: [{name: a, value: "{{ .metadata.labels.a }}"}], ` + onPods(""):        false,
		whenOnPods(`field: gate.metadata.labels.a, exists: true`):                       false,
		cel(`has(gate.metadata.labels.a)`):                                              false,
		cel(`gate.metadata["annot" + "ations"].a == "b"`):                               false,
		cel(`[gate].all(g, g.metadata.labels.a == "b")`):                                false,
	} {
		p := Compile(fixture.JSON("{" + spec + "}"))
		wantError(t, spec, p.Err(), "")
		wantError(t, spec, p.Locked().Err(), map[bool]string{false: "own labels or annotations"}[allowed])
	}
}
