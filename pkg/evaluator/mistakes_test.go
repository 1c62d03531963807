package evaluator

import (
	"fmt"
	"strings"
	"testing"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/object"
)

func TestATemplateIsNeverTakenForText(t *testing.T) {
	const key = "{{ .gate.spec.params.key }}"
	inField := func(text, comparison string) string {
		return onPods(`{when: [{field: '` + text + `', ` + comparison + `}]}`)
	}
	for spec, want := range map[string]string{
		inField("data."+key, "exists: true"):                         "validators[0].when[0].field: looks like a path",
		inField("data."+key, "notEquals: failed"):                    "field: looks like a path",
		inField(".spec."+key+".name", "notIn: a"):                    "field: looks like a path",
		inField(`metadata.labels["`+key+`"]`, "notEquals: a"):        "field: looks like a path",
		inField("webhooks[name="+key+"].path", "notEquals: a"):       "field: looks like a path",
		inField("parameters."+key, "notEquals: a"):                   "field: looks like a path",
		inField(key+".signed", "exists: true"):                       "field: always has text",
		`when: [{field: 'spec.params.` + key + `', notEquals: a}]`:   "spec.when[0].field: looks like a path",
		`when: [{approval: {groups: [sre, '` + key + `-owners']}}]`:  "spec.when[0].approval.groups[1]: is not a template",
		`when: [{approval: {users: ['` + key + `']}}]`:               "spec.when[0].approval.users[0]: is not a template",
		inField("data.a", "notEquals: a, default: '"+key+"'"):        "when[0].default: is not a template",
		onPods(`{jsonPointer: {pointer: '/` + key + `', value: a}}`): "jsonPointer.pointer: is not a template",
		onPods(`{jsonPointer: {pointer: /a, value: '` + key + `'}}`): "jsonPointer.value: is not a template",
		onPods(`{matchCondition: {type: '` + key + `'}}`):            "matchCondition.type: is not a template",
		onPods(`{matchCondition: {type: a, status: '` + key + `'}}`): "matchCondition.status: is not a template",
		onPods(`{cel: "object.spec.image != '` + key + `'"}`):        "cel: is not a template",
		`revision: v1, targets: [{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate}, validators: [{passed: {className: '` + key + `'}}]}]`: "passed.className: is not a template",
		`when: [` + alwaysHolds + `], guards: [{kind: Deployment, name: '` + key + `'}]`:                                                      "spec.guards[0].name: is not a template",

		inField("data.a", "notEquals: a, default: '{{ .data.b }}'"): "when[0].default: is not a template",

		inField(key+".eu", "in: [prod.eu]"):                                               "",
		inField("api."+key, "equals: api.prod"):                                           "",
		inField("v{{ .spec.version }}", "equals: v1"):                                     "",
		inField("{{ .spec.major }}.{{ .spec.minor }}.0", "min: 1.0.0, valueType: semver"): "",
		inField("api.{{ .metadata.namespace }}.svc", "equals: a"):                         "",
		inField("example.com/api:"+key, "equals: '{{ .spec.image }}'"):                    "",
		inField(`{{ dig "data" .gate.spec.params.key "" . }}`, "exists: true"):            "",
		inField(`{{ if .spec.paused }}yes{{ end }}`, "exists: true"):                      "",
		onPods(`{jsonPointer: {pointer: /data/alert, value: '{{ $labels.a }}'}}`):         "",
	} {
		if err := compile("params: {key: signed}, " + spec).Err(); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
}

func TestATemplateThatPrintsAPathOpensNothing(t *testing.T) {
	const params = `revision: v1, params: {key: signed, path: data.signed, own: extra.type, root: extra, host: status.example.com, file: extra.json}, `
	seen := Selection{Objects: []*object.Object{fixture.Object(`{metadata: {name: a}, extra: {type: v1}, status: {}}`)}}
	for test, want := range map[string]string{
		`field: '{{ .gate.spec.params.path }}', exists: true`:                          "Unknown",
		`field: '{{ printf "data.%s" .gate.spec.params.key }}', exists: true`:          "Unknown",
		`field: '{{ printf "data.%s" .gate.spec.revision }}', exists: true`:            "Unknown",
		`field: '{{ .gate.spec.params.own }}', exists: true`:                           "Unknown",
		`field: '{{ .gate.spec.params.own }}', notEquals: '{{ .gate.spec.revision }}'`: "Unknown",
		`field: '{{ .gate.spec.params.own }}', equals: v1, negate: true`:               "Unknown",
		`field: '{{ .gate.spec.params.root }}.type', notEquals: v1`:                    "Unknown",
		`field: '{{ printf "extra.%s" .gate.spec.revision }}', notIn: a`:               "Unknown",
		`field: '{{ .gate.spec.params.host }}', suffix: .example.com`:                  "True",
		`field: '{{ .gate.spec.params.host }}', notEquals: example.com`:                "True",
		`field: '{{ .gate.spec.params.file }}', suffix: .json`:                         "True",
	} {
		v := evaluateOn(params+onPods(`{when: [{`+test+`}]}`), seen)
		fixture.Equal(t, test, v.Result.String(), want)
		if want == "Unknown" {
			expect(t, test, v, "looks like a path")
		}
	}
}

func TestCronsOfOtherSchedulersAreRefusedInWords(t *testing.T) {
	for schedule, want := range map[string]string{
		"0 0 L * *":       `the day of month "L": the last day is not supported`,
		"0 0 L-2 * *":     "the last day is not supported",
		"0 0 * * 5L":      `the day of week "5L": the last day is not supported`,
		"0 0 1,15W * *":   `"15W": the nearest weekday is not supported`,
		"0 0 * * FRI#2":   "the nth weekday of a month is not supported",
		"H * * * *":       "a hashed or random value is not supported",
		"0~30 * * * *":    "a hashed or random value is not supported",
		"0 0 -1 * *":      `the day of month "-1": write`,
		"0 25 * * *":      `the hour "25": write`,
		"0 22-2 * * *":    `the hour "22-2": write`,
		"0 0 * * Freitag": `the day of week "Freitag": write`,
		"0 0 0 * * ?":     "seconds and years are not supported",
		"@reboot":         "is not supported: the names are",
	} {
		if got := fmt.Sprint(compile(`when: [{cron: "` + schedule + `"}]`).Err()); !strings.Contains(got, want) || strings.Contains(got, "strconv") {
			t.Errorf("%s: got %s, want %s", schedule, got, want)
		}
	}
}

func TestACanaryThatNothingTiesToTheRevisionGetsAWarning(t *testing.T) {
	const canary = `{selector: {apiVersion: flagger.app/v1beta1, kind: Canary, name: web}, validators: [{ready: {}}]}`
	const primary = `{selector: {apiVersion: apps/v1, kind: Deployment, name: web-primary}, validators: [%s]}`
	for spec, want := range map[string]bool{
		`revision: v2, targets: [` + canary + `]`: true,
		`revision: v2, targets: [` + canary + `, ` + strings.Replace(fmt.Sprintf(primary, `{cel: object.spec.v == gate.spec.revision}`), "-primary", "", 1) + `]`:                     true,
		`revision: v2, targets: [{name: C, selector: {apiVersion: flagger.app/v1beta1, kind: Canary, name: web}}], when: [{field: targets.C.object.status.phase, equals: Succeeded}]`: true,
		`targets: [` + canary + `]`: false,
		`revision: v2, targets: [` + canary + `, ` + fmt.Sprintf(primary, `{ready: {}}`) + `]`:                                                    true,
		`revision: v2, targets: [` + canary + `, ` + fmt.Sprintf(primary, `{when: [{field: spec.v, equals: "{{ .gate.spec.revision }}"}]}`) + `]`: false,
		`revision: v2, targets: [` + canary + `, ` + fmt.Sprintf(primary, `{cel: object.spec.v == gate.spec.revision}`) + `]`:                     false,
	} {
		fixture.Equal(t, spec, strings.Contains(fmt.Sprint(compile(spec).Warnings()), "spec.targets[0]: a Canary"), want)
	}
}
