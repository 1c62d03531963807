package evaluator

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/object"
)

// outcome is a verdict in a few words.
func outcome(v Verdict) string {
	return fmt.Sprint(v.Result, " ", v.Reason, ": ", v.Message)
}

func expect(t *testing.T, name string, v Verdict, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(outcome(v), part) {
			t.Errorf("%s: %q is missing from %s", name, part, outcome(v))
		}
	}
}

func TestPassed(t *testing.T) {
	const (
		list   = `passedRevisions: [{revision: v3, overridden: true}, {revision: v2, className: staging}, {revision: v1}]`
		failed = `revision: v4, conditions: [{type: Opened, status: "False", reason: Failed}, {type: Stalled, status: "True", reason: Failed}]`
	)
	for name, c := range map[string]struct{ revision, validator, status, want string }{
		"the gate's own revision":         {"v2", `{passed: {}}`, list, "True"},
		"left empty":                      {"v2", `{passed: }`, list, "True"},
		"one that is not listed":          {"v9", `{passed: {}}`, list, `False GateConditionNotMet: target Target1: [shop/staging] has not passed revision "v9"`},
		"one that only starts alike":      {"v", `{passed: {}}`, list, "False"},
		"no list":                         {"v2", `{passed: {}}`, ``, "False"},
		"an overridden one":               {"v3", `{passed: {}}`, list, "opened for it by hand"},
		"the right class":                 {"v2", `{passed: {className: staging}}`, list, "True"},
		"no class":                        {"v1", `{passed: {className: staging}}`, list, `under the class "staging"`},
		"a given revision":                {"v9", `{passed: {revision: v1}}`, list, "True"},
		"a template":                      {"v2-eu", `{passed: {revision: '{{ trimSuffix "-eu" .gate.spec.revision }}'}}`, list, "True"},
		"a template that gives nothing":   {"v2", `{passed: {revision: '{{ "" }}'}}`, list, "Unknown"},
		"whatever the gate's generation":  {"v2", `{passed: {}}`, list + `, observedGeneration: 1`, "True"},
		"and its reason":                  {"v2", `{passed: {}}`, list + `, conditions: [{type: Opened, reason: EvaluationError}]`, "True"},
		"but other validators mind those": {"v2", `{passed: {}, ready: {}}`, list + `, observedGeneration: 1`, "Unknown"},
		"a failure for this revision":     {"v4", `{passed: {}}`, failed, `False Failed: target Target1 has failed: [shop/staging] has failed for revision "v4"`},
		"a failure for another":           {"v5", `{passed: {}}`, failed, "False GateConditionNotMet"},
		"a failure of an older spec":      {"v4", `{passed: {}}`, failed + `, observedGeneration: 1`, "False GateConditionNotMet"},
		"an invalid gate has not failed":  {"v4", `{passed: {}}`, strings.ReplaceAll(failed, "Failed", "InvalidSpec"), "False GateConditionNotMet"},
		"an error behind a deadline is no evidence": {"v4", `{matchCondition: {type: Closed}}`,
			`conditions: [{type: Opened, reason: DeadlineExceeded}, {type: Closed, status: "True", reason: EvaluationError}]`, "Unknown"},
	} {
		if !strings.Contains(c.status, "observedGeneration") {
			c.status = "observedGeneration: 2, " + c.status
		}
		staging := fixture.Object(`{metadata: {namespace: shop, name: staging, generation: 2}, status: {` + c.status + `}}`)
		v := evaluateOn(`revision: `+c.revision+`, targets: [{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: staging}, validators: [`+c.validator+`]}]`,
			Selection{Objects: []*object.Object{staging}})
		expect(t, name, v, c.want)
		fixture.Equal(t, name+": failed", v.Revisions.Failed, strings.HasPrefix(c.want, "False Failed"))
	}
}

func TestPassedIsReadinessUnlessItsTemplateReadsTheGate(t *testing.T) {
	for revision, want := range map[string]Depth{"v1": Readiness, "{{ .gate.spec.revision }}": Readiness, "{{ .spec.params.secret }}": Content, "{{ toJson . }}": Content} {
		p := compile(`revision: v1, targets: [{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate}, validators: [{passed: {revision: "` + revision + `"}}]}]`)
		fixture.Equal(t, revision, p.Reads("shop")[0].Depth, want)
	}
}

func TestTemplatedSelectors(t *testing.T) {
	for selector, want := range map[string]string{
		`name: "{{ .gate.metadata.name }}", namespace: "{{ .gate.metadata.namespace }}-staging"`:                                                                 "shop-staging/api <nil>",
		`name: "{{ .spec.params.app }}-{{ .spec.revision }}"`:                                                                                                    "/cart-v1.2 <nil>",
		`labelSelector: {matchLabels: {v: "{{ .gate.spec.revision }}"}, matchExpressions: [{key: a, operator: In, values: [x, "{{ .gate.spec.params.app }}"]}]}`: "/ a in (cart,x),v=v1.2",
		`name: "{{ .gate.spec.params.empty }}"`:                                                                                                                  "selector.name: its template gives nothing",
		`namespace: "{{ .gate.spec.params.empty }}"`:                                                                                                             "selector.namespace: its template gives nothing",
		`labelSelector: {matchLabels: {v: "{{ .spec.params.empty }}"}}`:                                                                                          "matchLabels[v]: its template gives nothing",
		`labelSelector: {matchLabels: {v: "{{ .spec.params.sly }}"}}`:                                                                                            `matchLabels[v]: its template gives "a,b!=c"`,
		`name: "{{ .gate.spec.params.sly }}"`:                                                                                                                    `selector.name: its template gives "a,b!=c"`,
		`namespace: "{{ .gate.spec.revision }}"`:                                                                                                                 `selector.namespace: its template gives "v1.2"`,
		`name: "{{ .gate.spec.params.absent }}"`:                                                                                                                 `there is no key "absent"`,
		`name: "{{ .gate.metadata.labels.app }}"`:                                                                                                                "a selector sees only",
		`name: "{{ toJson .gate }}"`:                                                                                                                             "a selector sees only",
		`name: "{{ .gate.metadata.name"`:                                                                                                                         "selector.name: template line",
		`name: "{{ .metadata.name }}", labelSelector: {matchLabels: {a: b}}`:                                                                                     "exclude each other",
	} {
		p := compile(`revision: v1.2, params: {app: cart, empty: "", sly: "a,b!=c"}, targets: [{selector: {apiVersion: v1, kind: Pod, ` + selector + `}}]`).
			For(types.NamespacedName{Namespace: "shop", Name: "api"})
		got := fmt.Sprint(p.Err())
		if p.Err() == nil {
			read := p.Reads("shop")[0]
			got = fmt.Sprint(read.Namespace, "/", read.Name, " ", read.Selector)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", selector, got, want)
		}
	}
}

func TestATemplatedProgramServesEachGateAndNoneUnrendered(t *testing.T) {
	const spec = `targets: [{selector: {apiVersion: v1, kind: Pod, namespace: "{{ .metadata.name }}"}, validators: [{atMost: {count: 0}}, {when: [{field: spec.nodeName, operator: unique, scope: Namespace}]}]}]`
	p := compile(spec)
	for _, name := range []string{"a", "b"} {
		reads := p.For(types.NamespacedName{Name: name}).Reads("")
		fixture.Equal(t, "the namespaces of the target and of its census", []string{reads[0].Namespace, reads[1].Namespace}, []string{name, name})
	}
	expect(t, "unrendered", evaluateOn(spec, pods(), pods()), "Unknown InvalidSpec")
}

func TestGateLeadsToTheGateEverywhere(t *testing.T) {
	v := evaluateOn(`revision: v1, outputs: [{name: a, value: "{{ .gate.spec.revision }}"}], when: [{field: gate.status.outputs.a, equals: "{{ .spec.revision }}"}, {field: gate.metadata.name, equals: release}]`)
	expect(t, "named", v, "True")
	v = evaluateOn(`outputs: [{name: a, value: '{{ hasKey . "gate" }}'}], when: [{field: metadata.name, exists: true}]`)
	fixture.Equal(t, "the data of a spec that does not name it", v.Status.Outputs["a"], "false")
}

func TestAges(t *testing.T) {
	for _, c := range []struct {
		condition, time, want string
		changes               time.Duration
	}{
		{`olderThan: 1h`, `"2026-06-05T11:00:00Z"`, "True", 0},
		{`newerThan: 1h`, `"2026-06-05T11:00:00Z"`, "False", 0},
		{`olderThan: 1h`, `"2026-06-05T11:00:00.5Z"`, "False", time.Second / 2},
		{`operator: newerThan, value: 1d`, `"2026-06-05T13:00:00+02:00"`, "True", 23 * time.Hour},
		{`newerThan: "{{ .gate.spec.params.age }}"`, `"2026-06-05T11:00:00Z"`, "True", time.Hour},
		{`olderThan: "{{ .gate.metadata.name }}"`, `"2026-06-05T11:00:00Z"`, "is not a duration", 0},
		{`olderThan: 1h`, `null`, "Unknown", 0},
		{`olderThan: 1h, negate: true`, `yesterday`, "is not an RFC 3339 time", 0},
		{`olderThan: 1h`, `1780000000`, "Unknown", 0},
		{`olderThan: 1h`, `"0001-01-01T00:00:00Z"`, "Unknown", 0},
		{`olderThan: 1h, default: "2020-01-01T00:00:00Z"`, `null`, "True", 0},
	} {
		v := evaluateOn(`params: {age: 2h}, `+onPods(`{when: [{field: status.at, `+c.condition+`}]}`), pods(`status: {at: `+c.time+`}`))
		expect(t, c.condition+" of "+c.time, v, c.want)
		if want := noon.Add(c.changes); c.changes == 0 != v.Expires.IsZero() || c.changes != 0 && !v.Expires.Equal(want) {
			t.Errorf("%s of %s: expires at %s, want after %s", c.condition, c.time, v.Expires, c.changes)
		}
	}
}

func TestAMemoFollowsAges(t *testing.T) {
	spec := onPods(`{when: [{field: status.at, newerThan: 1h}]}, {atLeast: {count: 1}}`)
	var bodies []string
	for minute := range 10 {
		bodies = append(bodies, fmt.Sprintf(`status: {at: "2026-06-05T12:%02d:00Z"}`, minute))
	}
	p, in := compile(spec), Input{Gate: gateWith(spec), Selections: []Selection{pods(bodies...)}, Memo: &Memo{}}
	for _, c := range []struct {
		minutes, judged, expires int
		want                     string
	}{{30, 10, 60, "True"}, {45, 10, 60, "True"}, {62, 13, 63, "True"}, {70, 20, 0, "False"}, {68, 21, 69, "True"}} {
		in.Now = noon.Add(time.Duration(c.minutes) * time.Minute)
		v := p.Evaluate(in)
		fixture.Equal(t, fmt.Sprint("at minute ", c.minutes), fmt.Sprint(v.Result, in.Memo.Judged(), max(0, int(v.Expires.Sub(noon).Minutes()))), fmt.Sprint(c.want, " ", c.judged, c.expires))
	}
}

func TestInvalidReleaseFieldsAreNamed(t *testing.T) {
	const (
		always = `when: [{field: metadata.name, exists: true}], `
		gates  = `targets: [{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate}, validators: [%s]}]`
	)
	for spec, want := range map[string]string{
		always + `revision: 1.10`:                         "spec.revision: must be text: put it in quotes",
		always + `revision: "-rf"`:                        `spec.revision: "-rf" is not a revision`,
		always + `revision: 'a"} or up{b="'`:              "is not a revision",
		always + `revision: ` + strings.Repeat("a", 256):  "is not a revision",
		always + `allowRollback: {for: 0s}`:               "spec.allowRollback.for: must be at least 1s",
		always + `deadline: 1w`:                           "spec.deadline:",
		always + `deadline: 999999d`:                      "spec.deadline:",
		always + `consolidation: {for: -1h}`:              "spec.consolidation.for:",
		fmt.Sprintf(gates, `{passed: {}}`):                "validators[0].passed: needs a revision",
		fmt.Sprintf(gates, `{passed: {revision: "a b"}}`): `passed.revision: "a b" is not a revision`,
		`revision: a, ` + onPods(`{passed: {}}`):          "passed: goes only with a selector of Gates",
		`operation: {invert: true}, targets: [{gracePeriod: 1m, selector: {apiVersion: v1, kind: Pod}}]`: "spec.targets[0].gracePeriod: cannot be combined",
		`external: [{name: a, url: "http://a.test", maxBodyBytes: 1048577}]`:                             "spec.external[0].maxBodyBytes: must be from 1 to 1048576",
		`when: [{field: metadata.creationTimestamp, olderThan: soon}]`:                                   `spec.when[0].olderThan: "soon" is not a duration`,
		`when: [{field: metadata.creationTimestamp, olderThan: 1h, valueType: int}]`:                     "spec.when[0].valueType:",
		`when: [{field: gate.targets.A.met, equals: true}]`:                                              "can never exist",
	} {
		if err := compile(spec).Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", spec, err, want)
		}
	}
}
