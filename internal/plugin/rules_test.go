package plugin

import (
	"fmt"
	"strings"
	"testing"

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
