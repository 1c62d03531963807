package webhook

import (
	"context"
	"strings"
	"testing"

	"gate.sh/controller/internal/inspect/warnings"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

func TestValidate(t *testing.T) {
	gate := func(name, spec string) string {
		return "{metadata: {namespace: shop, name: " + name + "}, spec: {" + spec + "}}"
	}
	unique := func(host string) string {
		return "params: {host: " + host + "}, when: [{field: spec.params.host, operator: unique}]"
	}
	const invalid = `when: [{field: metadata.name, regex: "("}]`
	peers := func(context.Context, string, evaluator.Read) []*object.Object {
		return []*object.Object{fixture.Object(gate("other", unique("taken"))), fixture.Object(gate("new", unique("mine")))}
	}
	for name, c := range map[string]struct{ old, spec, want string }{
		"an invalid spec is refused":            {"", invalid, "spec.when[0].regex"},
		"an invalid gate can be overridden":     {invalid, invalid + ", override: {state: Opened}", ""},
		"a duplicate is refused":                {"", unique("taken"), "shop/other has too"},
		"a gate does not duplicate itself":      {"", unique("mine"), ""},
		"an absent value is the controller's":   {"", unique("null"), ""},
		"an existing duplicate can be edited":   {unique("taken"), unique("taken") + ", evaluationPeriod: 5s", ""},
		"an edit cannot take another's value":   {unique("mine"), unique("taken"), "has too"},
		"a negated condition wants a duplicate": {"", strings.Replace(unique("taken"), "unique", "unique, negate: true", 1), ""},
	} {
		var old *object.Object
		if c.old != "" {
			old = fixture.Object(gate("new", c.old))
		}
		_, err := newJudge(t, peers).gate(fixture.Object(gate("new", c.spec)), old)
		if (err != nil) != (c.want != "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

var classes = map[string]string{
	"hosts":  `{parameters: [{name: host, type: string}], rules: {when: [{field: spec.params.host, operator: unique}]}}`,
	"broken": `{rules: {when: [{field: metadata.name, regex: "("}]}}`,
}

func newJudge(t *testing.T, peers Peers) *judge {
	class := func(name string) (*object.Object, *evaluator.Class) {
		if classes[name] == "" {
			return nil, nil
		}
		o := fixture.Object("{metadata: {name: " + name + "}, spec: " + classes[name] + "}")
		return o, evaluator.Compiler{}.CompileClass([]byte(o.JSON()))
	}
	world := func(string) warnings.World { return unknownWorld{} }
	return &judge{Cluster: Cluster{peers, world, class}, ctx: t.Context(), turns: make(chan struct{}, 1)}
}

func TestClassesAndLocks(t *testing.T) {
	const (
		plain, locked = "{metadata: {namespace: shop, name: g}, spec: {", `{metadata: {namespace: shop, name: g, labels: {gate.sh/locked: "true"}}, spec: {`
		readsLabel    = "when: [{field: metadata.labels.ok, exists: true}]}}"
	)
	j := newJudge(t, func(context.Context, string, evaluator.Read) []*object.Object {
		return []*object.Object{fixture.Object("{metadata: {namespace: shop, name: other}, spec: {params: {host: taken}}}")}
	})
	class := func(name string) string { return "{metadata: {name: c}, spec: " + classes[name] + "}" }
	for name, c := range map[string]struct {
		validate                    func(next, old *object.Object) ([]string, error)
		old, next, refusal, warning string
	}{
		"a gate of a class":                     {j.gate, "", plain + "className: hosts, params: {host: mine}}}", "", ""},
		"a missing parameter":                   {j.gate, "", plain + "className: hosts}}", "spec.params.host: is required", ""},
		"a duplicate by the class's rule":       {j.gate, "", plain + "className: hosts, params: {host: taken}}}", "spec.rules.when[0]", ""},
		"a class that may be applied next":      {j.gate, "", plain + "className: later}}", "", "GateClass later does not exist"},
		"a gate is not refused for its class":   {j.gate, "", plain + "className: broken}}", "", "GateClass broken is invalid"},
		"locking a gate that reads its labels":  {j.gate, plain + readsLabel, locked + readsLabel, "own labels or annotations", ""},
		"an invalid class":                      {j.class, "", class("broken"), "spec.rules.when[0].regex", ""},
		"an invalid class can still be touched": {j.class, class("broken"), class("broken"), "", ""},
	} {
		var old *object.Object
		if c.old != "" {
			old = fixture.Object(c.old)
		}
		warned, err := c.validate(fixture.Object(c.next), old)
		if (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, c.refusal)
		}
		if (len(warned) > 0) != (c.warning != "") || !strings.Contains(strings.Join(warned, ""), c.warning) {
			t.Errorf("%s: warned %q, want %q", name, warned, c.warning)
		}
	}
}
