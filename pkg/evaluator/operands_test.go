package evaluator

import (
	"strings"
	"testing"
)

func TestBareBooleansAndLists(t *testing.T) {
	const pod = `spec: {up: "True", down: "False", word: "yes", text: "so True", paused: true, list: ["on"], count: 3, pair: "a,b", letter: a}`
	for condition, want := range map[string]string{
		`field: spec.up, notEquals: True`:                           "false",
		`field: spec.down, notEquals: False`:                        "false",
		`field: spec.word, notEquals: yes`:                          "false",
		`field: spec.up, operator: equals, value: on`:               "true",
		`field: spec.down, equals: True`:                            "false",
		`field: spec.up, equals: "true"`:                            "false",
		`field: spec.word, equals: "True"`:                          "false",
		`field: spec.paused, notEquals: "True"`:                     "false",
		`field: spec.up, notEquals: "{{ .gate.spec.params.want }}"`: "false",
		`field: spec.word, equals: "{{ .gate.spec.params.text }}"`:  "false",
		`field: spec.absent, default: False, notEquals: "False"`:    "false",
		`field: spec.up, notIn: True`:                               "false",
		`field: spec.list, notContains: on`:                         "false",
		`field: spec.text, notContains: True`:                       "false",
		`field: spec.text, notSuffix: True`:                         "false",
		`field: "{{ .spec.paused }}", notEquals: "True"`:            "false",
		`field: spec.word, notContains: yes`:                        "false",
		`field: spec.word, notPrefix: yes`:                          "false",
		`field: spec.up, prefix: true`:                              "true",
		`field: spec.text, prefix: true`:                            "false",

		`field: spec.absent, notIn: ",Pending"`:       "false",
		`field: spec.absent, in: " , Pending"`:        "true",
		`field: spec.absent, in: "Pending,"`:          "false",
		`field: spec.absent, in: '{{ "" }},b'`:        "false",
		`field: spec.absent, in: '{{ ",b" }}'`:        "true",
		`field: spec.absent, in: "a,,b"`:              "false",
		`field: spec.count, in: ",3", valueType: int`: "true",

		`field: spec.letter, in: [a, b]`:                              "true",
		`field: spec.letter, notIn: [a, b]`:                           "false",
		`field: spec.letter, operator: in, value: [b]`:                "false",
		`field: spec.letter, in: ["a,b"]`:                             "false",
		`field: spec.pair, in: ["a,b"]`:                               "true",
		`field: spec.up, notIn: [Unknown, True]`:                      "false",
		`field: spec.absent, notIn: [Pending, ""]`:                    "false",
		`field: spec.count, in: [2, 3.0], valueType: float`:           "true",
		`field: spec.pair, in: [x, "{{ .gate.spec.params.pair }}"]`:   "true",
		`field: spec.letter, in: [x, "{{ .gate.spec.params.pair }}"]`: "false",
		`field: spec.letter, in: []`:                                  "invalid",
		`field: spec.letter, in: [[a]]`:                               "invalid",
		`field: spec.letter, operator: equals, value: [a]`:            "invalid",
		`field: spec.letter, in: [` + strings.Repeat("a,", 257) + `]`: "invalid",
	} {
		t.Run(condition[:min(len(condition), 70)], func(t *testing.T) {
			wantOutcome(t, evaluateOn(whenOnPods(condition)+`, params: {want: True, text: "true", pair: "a,b"}`, pods(pod)), want)
		})
	}
	wantOutcome(t, evaluateOn(onPods(`{jsonPointer: {pointer: /spec/up, value: True}}, {atMost: {count: 0}}`), pods(pod)), "false")
}

func TestValuesShareAHashOnlyIfTheyMeanTheSame(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{`in: [a, "", 1]`, `in: ",a,1"`}:          true, // as a Go client writes it back
		{`equals: 1`, `equals: "1"`}:              true,
		{`equals: a, negate: false`, `equals: a`}: true,
		{`equals: true`, `equals: "true"`}:        false,
		{`in: [a, b]`, `in: ["a,b"]`}:             false,
		{`in: [a, "b,c"]`, `in: ["a,b", c]`}:      false,
		{`in: ["{{ .a }}"]`, `in: "{{ .a }}"`}:    false,
	} {
		if a, b := compile(whenOnPods("field: a, "+pair[0])), compile(whenOnPods("field: a, "+pair[1])); (a.Hash() == b.Hash()) != same {
			t.Errorf("%s have the hashes %s and %s", pair, a.Hash(), b.Hash())
		}
	}
}
