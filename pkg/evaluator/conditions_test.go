package evaluator

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

const samplePod = `metadata: {labels: {app.kubernetes.io/name: web, "a]b": odd}}, spec: {
  count: 3, zero: 0, minus: -2, ratio: 1.5, tiny: 0.0000001, most: 9223372036854775807, digits: "007",
  enabled: true, paused: false, flag: "true", mode: production, blank: "", nothing: null, none: [], bare: {},
  cpu: 500m, memory: 1Gi, version: v1.10.0, candidate: 2.0.0-rc.1, braces: "{{ .spec.mode }}", bad: "(",
  zones: [east, west], ports: [80, 443], config: {mode: fast}, grid: [[1, 2], [3, 4]],
  containers: [{name: app, image: "web:1", port: 80}, {name: log.io, image: "log:2", port: 81}]}`

// outcomeOf is true, false, unknown or invalid.
func outcomeOf(v Verdict) string {
	if v.Reason == v1alpha1.ReasonInvalidSpec {
		return "invalid"
	}
	return strings.ToLower(v.Result.String())
}

func wantOutcome(t *testing.T, v Verdict, want string) {
	t.Helper()
	if got := outcomeOf(v); got != want || strings.Contains(v.Message, "internal error") {
		t.Errorf("got %s (%s), want %s", got, v.Message, want)
	}
}

func wantWords(t *testing.T, message string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(message, word) {
			t.Errorf("%q is missing from %q", word, message)
		}
	}
}

func whenOnPods(condition string) string { return onPods("{when: [{" + condition + "}]}") }

func TestRecordedCases(t *testing.T) {
	data, err := os.ReadFile("testdata/cases.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Object json.RawMessage
		At     time.Time
		Cases  []struct {
			If   json.RawMessage
			At   time.Time
			Want v1alpha1.Scalar
		}
	}
	if err := yaml.UnmarshalStrict(data, &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("read %d cases: %v", len(file.Cases), err)
	}
	widget := Selection{Objects: []*object.Object{fixture.Object(string(file.Object))}}
	for _, c := range file.Cases {
		t.Run(string(c.If), func(t *testing.T) {
			spec := "targets: [{selector: {apiVersion: example.com/v1, kind: Widget}, validators: [{when: [" + string(c.If) + "]}]}]"
			wantOutcome(t, evaluate(spec, Input{Selections: []Selection{widget}, Now: cmp.Or(c.At, file.At)}), string(c.Want))
		})
	}
}

// fieldCases has, by topic, lines of an outcome and a condition on samplePod.
var fieldCases = map[string]string{
	"equality": `
		true    field: spec.mode, equals: production
		false   field: spec.mode, equals: Production
		true    field: spec.ratio, equals: 1.5
		true    field: spec.tiny, equals: "0.0000001"
		true    field: spec.most, equals: 9223372036854775807
		true    field: spec.enabled, equals: true
		false   field: spec.digits, equals: 7
		false   field: spec.mode, equals: ""
		true    field: spec.absent, equals: ""
		true    field: spec.nothing, equals: ""
		false   field: spec.absent, notEquals: ""
		true    field: spec.blank, operator: equals, value: ""
		unknown field: spec.config, equals: fast
		unknown field: spec.zones, notEquals: east`,
	"text": `
		true    field: spec.mode, contains: duct
		false   field: spec.absent, contains: a
		true    field: spec.absent, notContains: a
		true    field: spec.zones, contains: west
		true    field: spec.zones, notContains: wes
		true    field: spec.ports, contains: 443
		false   field: spec.ports, contains: 44
		false   field: spec.none, contains: a
		unknown field: spec.config, contains: mode
		unknown field: spec.config, notContains: mode
		true    field: spec.mode, prefix: prod
		false   field: spec.mode, prefix: tion
		true    field: spec.absent, notPrefix: a
		true    field: spec.mode, suffix: tion
		false   field: spec.mode, suffix: prod
		unknown field: spec.zones, notSuffix: a
		true    field: spec.mode, regex: "du.t"
		false   field: spec.mode, regex: "^duct"
		true    field: spec.absent, regex: "^$"
		unknown field: spec.zones, regex: east
		invalid field: spec.mode, regex: "(?=a)"
		true    field: spec.mode, in: " a , production "
		false   field: spec.mode, in: "prod,uction"
		true    field: spec.count, in: 3
		true    field: spec.absent, notIn: "a,b"
		unknown field: spec.zones, notIn: "a,b"`,
	"existence": `
		true    field: spec.zero, exists: true
		true    field: spec.paused, exists: true
		true    field: spec.config, operator: exists
		false   field: spec.absent, exists: true
		false   field: spec.nothing, exists: true
		false   field: spec.blank, exists: true
		false   field: spec.none, exists: true
		false   field: spec.bare, exists: true
		true    field: spec.absent, exists: false
		true    field: spec.mode, notExists: false
		false   field: spec.mode, operator: notExists`,
	"order": `
		true    field: spec.count, greaterThan: 2.5
		true    field: spec.minus, lessThan: -1
		true    field: spec.digits, max: 7
		true    field: spec.most, greaterThan: 9223372036854775806
		true    field: spec.ratio, between: "1.5, 1.5"
		true    field: spec.minus, between: "-3,-1"
		true    field: spec.count, notBetween: "4,9"
		unknown field: spec.absent, min: 0
		unknown field: spec.blank, max: 0
		unknown field: spec.enabled, max: 1
		unknown field: spec.zones, min: 0
		unknown field: spec.absent, notBetween: "1,2"
		invalid field: spec.count, min: many
		invalid field: spec.count, min: NaN
		invalid field: spec.count, between: "1"
		invalid field: spec.count, between: "1,2,3"
		invalid field: spec.count, notBetween: "2,1"`,
	"value types": `
		true    field: spec.digits, equals: 7, valueType: int
		true    field: spec.digits, in: "6, 7", valueType: int
		false   field: spec.most, equals: 9223372036854775806, valueType: int
		unknown field: spec.ratio, equals: 1, valueType: int
		unknown field: spec.absent, notEquals: 1, valueType: int
		unknown field: spec.mode, notIn: "1,2", valueType: int
		invalid field: spec.count, equals: 1.5, valueType: int
		invalid field: spec.count, in: "1,x", valueType: int
		true    field: spec.ratio, equals: "1.50", valueType: float
		false   field: spec.ratio, equals: "1.50", valueType: string
		true    field: spec.count, equals: "3.0", valueType: float
		unknown field: spec.mode, notEquals: 1, valueType: float
		true    field: spec.flag, equals: true, valueType: bool
		true    field: spec.paused, notEquals: true, valueType: bool
		unknown field: spec.absent, equals: false, valueType: bool
		invalid field: spec.flag, equals: maybe, valueType: bool
		true    field: spec.cpu, equals: 0.5, valueType: quantity
		true    field: spec.memory, greaterThan: 1G, valueType: quantity
		true    field: spec.memory, between: "512Mi,1024Mi", valueType: quantity
		unknown field: spec.mode, min: 1, valueType: quantity
		invalid field: spec.memory, min: 1GB, valueType: quantity
		invalid field: spec.memory, between: "1Gi,1G", valueType: quantity
		true    field: spec.version, equals: 1.10.0, valueType: semver
		true    field: spec.version, between: "v1.9.0,1.11.0", valueType: semver
		true    field: spec.candidate, lessThan: 2.0.0, valueType: semver
		unknown field: spec.mode, notEquals: 1.0.0, valueType: semver
		invalid field: spec.version, min: latest, valueType: semver
		invalid field: spec.count, equals: 3, valueType: decimal`,
	"defaults": `
		true    field: spec.absent, equals: a, default: a
		false   field: spec.mode, equals: a, default: a
		false   field: spec.zero, equals: 5, default: 5
		false   field: spec.blank, equals: a, default: a
		true    field: spec.absent, equals: false, default: false, valueType: bool
		true    field: spec.absent.deeper, max: 1Gi, default: 1Mi, valueType: quantity`,
	"paths": `
		true    field: 'spec.containers[1].image', equals: "log:2"
		true    field: 'spec.grid[1][0]', equals: 3
		true    field: 'spec.containers[name=app].image', equals: "web:1"
		true    field: 'spec.containers[name=log.io].port', equals: 81
		true    field: 'spec.containers[port=81].name', equals: log.io
		true    field: 'metadata.labels["app.kubernetes.io/name"]', equals: web
		true    field: 'metadata.labels["a]b"]', equals: odd
		false   field: 'spec.containers[2]', exists: true
		false   field: 'spec.containers[name=db]', exists: true
		false   field: spec.mode.deeper, exists: true
		true    field: gate.metadata.name, equals: release
		invalid field: 'spec..mode', exists: true
		invalid field: 'spec.', exists: true
		invalid field: 'spec.zones[', exists: true
		invalid field: 'spec.zones[]', exists: true
		invalid field: 'spec.zones[-1]', exists: true
		invalid field: 'spec["mode]', exists: true`,
	"templates": `
		true    field: "{{ .spec.mode | upper }}", equals: PRODUCTION
		true    field: "{{ .gate.metadata.namespace }}", equals: "{{ .metadata.namespace }}"
		true    field: spec.count, between: "{{ .spec.zero }},{{ .spec.count }}"
		true    field: spec.mode, regex: "^{{ .spec.mode }}$"
		false   field: spec.mode, equals: "{{ .spec.braces }}"
		false   field: "{{ .spec.braces }}", equals: production
		unknown field: "{{ .spec.absent }}", notEquals: a
		unknown field: spec.mode, notEquals: "{{ .spec.absent }}"
		unknown field: spec.mode, regex: "{{ .spec.bad }}"
		unknown field: spec.count, min: "{{ .spec.mode }}"
		unknown field: spec.count, notBetween: "{{ .spec.count }},0"
		invalid field: spec.mode, equals: "{{ .spec.mode"
		invalid field: spec.mode, equals: '{{ env "HOME" }}'`,
	"shape": `
		invalid negate: false
		invalid field: spec.mode
		invalid equals: a
		invalid field: spec.mode, operator: like, value: a
		invalid field: spec.mode, operator: equals
		invalid field: spec.mode, equals: a, prefix: b
		invalid field: spec.mode, equals: a, value: b
		invalid field: spec.mode, operator: typeOf, value: text
		invalid field: spec.mode, exists: true, cron: "@daily"`,
}

func TestFieldConditions(t *testing.T) {
	for topic, lines := range fieldCases {
		for line := range strings.Lines(strings.TrimSpace(lines)) {
			want, condition, _ := strings.Cut(strings.TrimSpace(line), " ")
			condition = strings.TrimSpace(condition)
			t.Run(topic+"/"+condition, func(t *testing.T) {
				wantOutcome(t, evaluateOn(whenOnPods(condition), pods(samplePod)), want)
			})
		}
	}
}

var operatorCases = []struct{ operators, shorthands, field, holds, fails string }{
	{"equals eq", "equals", "mode", "production", "prod"},
	{"notEquals", "notEquals", "mode", "prod", "production"},
	{"contains", "contains", "mode", "duct", "tape"},
	{"notContains", "notContains", "mode", "tape", "duct"},
	{"prefix", "prefix", "mode", "prod", "duct"},
	{"notPrefix", "notPrefix", "mode", "duct", "prod"},
	{"suffix", "suffix", "mode", "tion", "duct"},
	{"notSuffix", "notSuffix", "mode", "duct", "tion"},
	{"regex", "regex", "mode", "o.u", "o..u"},
	{"in", "in", "mode", "a,production", "a,b"},
	{"notIn", "notIn", "mode", "a,b", "a,production"},
	{"gt", "greaterThan", "count", "2", "3"},
	{"lt", "lessThan", "count", "4", "3"},
	{"gte", "min greaterThanOrEqual", "count", "3", "4"},
	{"lte", "max lessThanOrEqual", "count", "3", "2"},
	{"between", "between", "count", "3,4", "4,5"},
	{"notBetween", "notBetween", "count", "4,5", "2,3"},
	{"typeOf", "", "count", "number", "string"},
}

func TestEverySpellingOfAnOperator(t *testing.T) {
	for _, c := range operatorCases {
		spellings := strings.Fields(c.shorthands)
		for _, operator := range strings.Fields(c.operators) {
			spellings = append(spellings, "operator: "+operator+", value")
		}
		for _, spelling := range spellings {
			t.Run(spelling, func(t *testing.T) {
				for want, operand := range map[string]string{"true": c.holds, "false": c.fails} {
					wantOutcome(t, evaluateOn(whenOnPods("field: spec."+c.field+", "+spelling+": '"+operand+"'"), pods(samplePod)), want)
				}
			})
		}
	}
}

func TestAFieldHasExactlyOneType(t *testing.T) {
	for name, itsType := range map[string]string{
		"bare": "Map", "none": "List", "digits": "String", "blank": "String", "count": "Number", "ratio": "Number",
		"paused": "Bool", "nothing": "Null", "absent": "Null",
	} {
		for _, asked := range []string{"Map", "List", "String", "Number", "Bool", "Null"} {
			want := map[bool]string{true: "true", false: "false"}[asked == itsType]
			t.Run(name+" as "+asked, func(t *testing.T) {
				for _, operator := range []string{"type" + asked, "typeOf, value: '" + strings.ToLower(asked) + "'"} {
					wantOutcome(t, evaluateOn(whenOnPods("field: spec."+name+", operator: "+operator), pods(samplePod)), want)
				}
			})
		}
	}
}

func TestListsOfConditions(t *testing.T) {
	expand := strings.NewReplacer("T", "{field: metadata.name, exists: true}", "F", "{field: metadata.name, exists: false}", "U", "{field: metadata.name, min: 1}")
	for lists, want := range map[string]string{
		"when: [T, T]": "true", "when: [T, F]": "false", "when: [T, U]": "unknown", "when: [U, F]": "false",
		"or: [F, T]": "true", "or: [F, F]": "false", "or: [F, U]": "unknown", "or: [U, T]": "true",
		"anyOf: [F, T]": "true", "anyOf: [F]": "false", "when: [T], or: []": "true", "when: [], or: [T]": "true",
		"when: [T], or: [F]": "false", "when: [F], or: [T]": "false", "when: [U], or: [F]": "false",
		"when: [" + strings.Repeat("T,", 32) + "]": "true", "when: [" + strings.Repeat("T,", 33) + "]": "invalid",
	} {
		t.Run(lists, func(t *testing.T) {
			wantOutcome(t, evaluateOn(expand.Replace(lists)), want)
			wantOutcome(t, evaluateOn(onPods("{"+expand.Replace(lists)+"}"), pods(up)), want)
		})
	}
}

func TestAMessageSaysWhatBlocks(t *testing.T) {
	for name, c := range map[string]struct {
		spec  string
		words []string
	}{
		"in a validator":    {whenOnPods(`field: spec.mode, equals: staging`), []string{"spec.mode", "staging", "production", "p0"}},
		"an absent field":   {whenOnPods(`field: spec.other, min: 17`), []string{"spec.other", "found no value"}},
		"a rendered value":  {whenOnPods(`field: spec.mode, equals: "{{ .spec.config.mode }}"`), []string{"spec.mode", "fast", "production"}},
		"a missing key":     {whenOnPods(`field: spec.mode, equals: "{{ .spec.typo }}"`), []string{"typo"}},
		"on the gate":       {`params: {stage: beta}, when: [{time: {after: "09:00"}}, {field: spec.params.stage, equals: final}]`, []string{"when[1]", "spec.params.stage", "final", "beta"}},
		"every alternative": {`or: [{field: metadata.name, equals: first}, {field: metadata.name, prefix: second}]`, []string{"first", "second", "release"}},
		"a window":          {`when: [{time: {after: "22:15"}, timeZone: Europe/Paris}]`, []string{"when[0]", "22:15", "Europe/Paris"}},
		"an expression":     {onPods(`{cel: "object.spec.count > 5"}`), []string{"object.spec.count > 5"}},
		"a bad regex":       {whenOnPods(`field: a, regex: "("`), []string{"spec.targets[0].validators[0].when[0]", "missing closing )"}},
		"a bad zone":        {`or: [{cron: "@daily", timeZone: Mars/Olympus}]`, []string{"spec.or[0].timeZone", "Mars/Olympus"}},
		"a bad cron line":   {`when: [{cron: "61 * * * *"}]`, []string{"spec.when[0].cron", "61"}},
		"a bad template":    {`when: [{cron: "@daily"}], outputs: [{name: a, value: "{{ nope }}"}]`, []string{"spec.outputs[0].value", "nope"}},
		"a bad expression":  {onPods(`{cel: "thing.a"}`), []string{"spec.targets[0].validators[0].cel", "thing"}},
		"an unknown root":   {`when: [{field: version, exists: true}]`, []string{"spec.when[0].field", "spec.params", "status.outputs"}},
	} {
		t.Run(name, func(t *testing.T) {
			wantWords(t, evaluateOnAll(c.spec, Input{}, pods(samplePod)).Message, c.words...)
		})
	}
}

// evaluateOnAll answers every read of the spec alike.
func evaluateOnAll(spec string, in Input, answer Selection) Verdict {
	for range compile(spec).Reads("shop") {
		in.Selections = append(in.Selections, answer)
	}
	return evaluate(spec, in)
}

func TestNoMessageHoldsASecretsValue(t *testing.T) {
	secret := pods(`apiVersion: v1, kind: Secret, metadata: {annotations: {copy: aHVudGVyMg==}}, data: {key: aHVudGVyMg==}`)
	const target = "targets: [{name: S, selector: {apiVersion: v1, kind: Secret, name: p0}"
	specs := []string{
		target + `, validators: [{cel: "object.data[object.data.key] == 'a'"}]}]`,
		target + `, validators: [{cel: "timestamp(object.data.key) > timestamp(0)"}]}]`,
		target + `, validators: [{jsonPointer: {pointer: /data/key, value: a}}]}]`,
		target + `, validators: [{atLeast: {count: 2}}], failWhen: [{field: data.key, notEquals: a}]}]`,
		target + `}], when: [{field: targets.S.met, equals: false}], failWhen: [{field: targets.S.object.data.key, notEquals: a}]`,
		target + `}], when: [{field: metadata.name, equals: '{{ dig "S" "object" "data" "key" "" .targets }}'}]`,
		target + `}], when: [{field: '{{ toJson . }}', equals: a}]`,
		target + `}], outputs: [{name: a, value: '{{ add .targets.S.object.data.key 1 }}'}], when: [{field: status.outputs.a, equals: a}]`,
	}
	for _, condition := range []string{
		`field: ROOTdata.key, equals: a`,
		`field: ROOTdata.key, notEquals: a, negate: true`,
		`field: ROOTdata.key, min: 1`,
		`field: ROOTdata.key, min: 1.0.0, valueType: semver`,
		`field: ROOTdata, equals: a`,
		`field: ROOTmetadata.annotations.copy, equals: a`,
		`field: "{{ .ROOTdata.key | b64dec }}", equals: a`,
		`field: "{{ add .ROOTdata.key 1 }}", equals: a`,
		`field: "{{ index .ROOTdata .ROOTdata.key }}", equals: a`,
		`field: metadata.name, equals: "{{ .ROOTdata.key }}"`,
		`field: metadata.name, regex: "({{ .ROOTdata.key }}"`,
	} {
		specs = append(specs,
			target+", validators: [{when: [{"+strings.ReplaceAll(condition, "ROOT", "")+"}]}]}]",
			target+"}], when: [{"+strings.ReplaceAll(condition, "ROOT", "targets.S.object.")+"}]")
	}
	for _, spec := range specs {
		t.Run(strings.TrimPrefix(spec, target), func(t *testing.T) {
			v := evaluateOn(spec, secret)
			if got := outcomeOf(v); got != "false" && got != "unknown" {
				t.Fatalf("got %s (%s), want a gate that is blocked", got, v.Message)
			}
			if all := v.Message + "\n" + v.Status.TargetConditions[0].Message; strings.Contains(all, "aHVudGVy") || strings.Contains(all, "hunter2") {
				t.Errorf("the value is in %q", all)
			}
		})
	}
}
