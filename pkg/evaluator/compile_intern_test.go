package evaluator

import (
	"strings"
	"testing"
)

func TestProgramsShareRulesOnlyIfThoseAreEqual(t *testing.T) {
	const spec = `revision: v1, params: {a: 1}, deadline: 1h, when: [{field: spec.params.a, min: 1}],
		targets: [{name: T, gracePeriod: 1m, selector: {apiVersion: v1, kind: Pod, namespace: shop, name: a}, validators: [{jsonPointer: {pointer: /a, value: true}}]}]`
	for _, c := range []struct {
		extra, from, to string
		shared          bool
	}{
		{"", "name: a", "name: b", true}, {"", "shop", "bank", true}, {"", "v1,", "v2,", true}, {"", "{a: 1}", "{a: 2}", true},
		{"", ", name: a", "", false}, {"", "Pod", "Secret", false}, {"", "name: T", "name: U", false}, {"", "1m", "2m", false},
		{"", "1h", "2h", false}, {"", "min: 1", "min: 2", false}, {"", "value: true", `value: "true"`, false},
		{"latch: true, ", "name: a", "name: b", false}, {"failWhen: [{field: a, operator: unique}], ", "shop", "bank", false},
	} {
		first := strings.Replace(spec, "gracePeriod", c.extra+"gracePeriod", 1)
		a, b := compile(first), compile(strings.Replace(first, c.from, c.to, 1))
		if a.Err() != nil || b.Err() != nil || (a.rules == b.rules) != c.shared {
			t.Errorf("%+v: errors %v and %v, shared %t", c, a.Err(), b.Err(), a.rules == b.rules)
		}
	}
}
