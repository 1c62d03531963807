package plugin

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic/fake"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/internal/testing/fixture"
)

func results(rules []inspect.Rule) string {
	var all []string
	for _, r := range rules {
		if inner := results(r.Rules); r.Result != "" {
			all = append(all, string(r.Result))
		} else if inner != "" {
			all = append(all, r.Text+" ("+inner+")")
		}
	}
	return strings.Join(all, " ")
}

// The tree calls a rule met only if the status shows that.
func TestTheResultsInATreeOfRules(t *testing.T) {
	const yes, no = `{field: metadata.name, exists: true}`, `{field: metadata.name, equals: other}`
	absent, present := onGate("name: absent"), onGate("name: open")
	for spec, want := range map[string]string{
		"when: [" + yes + "], " + targets(present):                                     "Met Met",
		"when: [" + yes + ", " + no + "], " + targets(present, absent):                 "Met NotMet NotBlocking NotMet",
		"or: [" + yes + ", " + no + "]":                                                "One of these (NotBlocking NotBlocking)",
		"operation: {operator: Or}, " + targets(present, absent):                       "One of these (Met NotMet)",
		"operation: {invert: true}, " + targets(present):                               "Not all of these (Met)",
		"when: [" + no + "], override: {state: Opened}":                                "NotChecked",
		"when: [{dayOfWeek: {weekend: true}}, {approval: {}}]":                         "NotMet NotMet",
		"when: [" + no + "], failWhen: [" + yes + ", " + no + "]":                      "NotMet It fails if any of these is true (Failed NotBlocking)",
		"when: [{promql: {query: up}, min: 1}]":                                        "Unknown",
		"when: [" + yes + "], follow: {target: Target1, field: a}, " + targets(absent): "Unknown NotChecked",
	} {
		gates, err := inspect.NewFinder(fakeCluster(t, gateDoc("g", spec)+gateDoc("open", "when: ["+yes+"]")), nil).Find(t.Context(), inspect.Query{Namespace: "shop", Name: "g"})
		if err != nil {
			t.Fatal(err)
		}
		fixture.Equal(t, spec, results(gates[0].Rules(friday)), want)
	}
}

func TestAGraphDrawsOnlyANeighbourhood(t *testing.T) {
	var documents string
	for i := range 30 {
		documents += gateDoc(fmt.Sprintf("chain%02d", i), targets(onGate(fmt.Sprintf("name: chain%02d", i-1))))
		documents += gateDoc(fmt.Sprintf("tangle%02d, labels: {in: tangle}", i), targets(onGate("labelSelector: {matchLabels: {in: tangle}}")))
	}
	finder := inspect.NewFinder(fakeCluster(t, documents), nil)
	all, err := finder.Find(t.Context(), inspect.Query{Namespace: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	for at, want := range map[int]string{0: "1 1 1 1", 15: "1 1 1 1 1", 30: "5+24 1"} {
		n, err := inspect.Neighbours(t.Context(), finder, all[at], all)
		if err != nil {
			t.Fatal(err)
		}
		var columns []string
		for _, c := range n.Columns {
			columns = append(columns, strings.TrimSuffix(fmt.Sprint(len(c.Neighbours), "+", c.More), "+0"))
		}
		fixture.Equal(t, "the columns of "+all[at].Name, strings.Join(columns, " "), want)
	}
}

func TestARuleWithNoResultIsNotMet(t *testing.T) {
	for name, c := range map[string]struct{ status, want string }{
		"as it was applied":      {`class: {name: c, generation: 2}, approvals: [{path: "spec.rules.when[0]", required: 1, approvedBy: [a]}]`, "Met Met"},
		"the class is new":       {`class: {name: c, generation: 1}`, "NotChecked NotChecked"},
		"its rules are unusable": {`class: {name: c, generation: 2}, approvals: [{path: "spec.rules.when[0]", required: 0}]`, "NotChecked NotChecked"},
	} {
		reason := map[bool]string{true: "InvalidSpec", false: "GateConditionMet"}[strings.Contains(name, "unusable")]
		var objects []runtime.Object
		for _, text := range []string{
			`kind: GateClass, metadata: {name: c, generation: 2}, spec: {rules: {when: [{approval: {}}, {field: metadata.name, exists: true}]}}`,
			`kind: Gate, metadata: {name: g, namespace: shop}, spec: {className: c}, status: {state: Opened, conditions: [{type: Opened, reason: ` + reason + `}], ` + c.status + `}`,
		} {
			u := &unstructured.Unstructured{}
			fixture.Equal(t, "the error", u.UnmarshalJSON(fixture.JSON(`{apiVersion: gate.sh/v1alpha1, `+text+`}`)), nil)
			objects = append(objects, u)
		}
		gates, err := inspect.NewFinder(fake.NewSimpleDynamicClient(runtime.NewScheme(), objects...), nil).Find(t.Context(), inspect.Query{Namespace: "shop", Name: "g"})
		if err != nil {
			t.Fatal(err)
		}
		fixture.Equal(t, name, results(gates[0].Rules(friday)), c.want)
	}
}
