package evaluator

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

func drawOne(t *rapid.T, label string, choices ...string) string {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func TestNegateSwapsTrueAndFalseAndKeepsUnknown(t *testing.T) {
	opposite := map[string]string{"true": "false", "false": "true", "unknown": "unknown", "invalid": "invalid"}
	seen := map[string]bool{}
	pod := pods(samplePod)
	fixture.Check(t, func(t *rapid.T) {
		c := rapid.SampledFrom(operatorCases).Draw(t, "operator")
		comparison := fmt.Sprintf("field: spec.%s, operator: %s, value: '%s'%s",
			drawOne(t, "field", c.field, "absent", "nothing", "zones", "config", "ratio", "version"), strings.Fields(c.operators)[0],
			drawOne(t, "value", c.holds, c.fails, "{{ .spec.count }}", "{{ .spec.absent }}"),
			drawOne(t, "more", "", ", default: 3", ", valueType: int", ", valueType: quantity"))
		window := drawOne(t, "window", `time: {after: "21:00", before: "05:00"}`, `dayOfWeek: {weekend: true}`,
			`cron: "0 */2 * * *", duration: 1h`, `dateRange: {until: "2026-06-08"}`)
		in := Input{Selections: []Selection{pod}, Now: noon.Add(time.Duration(rapid.IntRange(0, 200).Draw(t, "hours")) * time.Hour)}
		for _, condition := range []string{comparison, window} {
			plain, negated := outcomeOf(evaluate(whenOnPods(condition), in)), outcomeOf(evaluate(whenOnPods(condition+", negate: true"), in))
			if negated != opposite[plain] {
				t.Fatalf("{%s} is %s, and %s when negated", condition, plain, negated)
			}
			seen[plain] = true
		}
	})
	if !seen["true"] || !seen["false"] || !seen["unknown"] {
		t.Errorf("only these outcomes were drawn: %v", seen)
	}
}

func TestAMemoNeverChangesTheVerdict(t *testing.T) {
	validators := []string{
		isReady, `{ready: {}}`, `{atLeast: {count: 2}}`,
		`{when: [{field: spec.v, equals: a}]}`,
		`{when: [{field: spec.v, equals: "{{ .gate.metadata.labels.v }}"}]}`,
		`{when: [{field: gate.metadata.labels.v, equals: a}]}`,
		`{when: [{field: '{{ dig "gate" "metadata" "labels" "v" "" . }}', equals: a}]}`,
		`{when: [{field: gate.status.state, equals: Closed}]}`,
		`{when: [{field: gate.status.outputs.last, equals: a}]}`,
		`{or: [{time: {after: "13:00", before: "15:00"}}, {field: spec.v, equals: b}]}`,
		`{when: [{field: spec.v, operator: unique}]}`,
		`{cel: "object.spec.v == gate.metadata.labels.v"}`,
	}
	drawSpec := func(t *rapid.T) string {
		return fmt.Sprintf(`targets: [{selector: {apiVersion: v1, kind: Pod}, validators: [%s], failWhen: [%s]}], outputs: [{name: last, value: "{{ .metadata.labels.v }}"}]`,
			strings.Join(rapid.SliceOfN(rapid.SampledFrom(validators), 1, 2).Draw(t, "validators"), ", "),
			drawOne(t, "failWhen", "", `{field: spec.v, equals: c}`, `{time: {after: "14:00"}}`, `{field: gate.metadata.labels.v, equals: b}`))
	}
	pod := func(t *rapid.T, name string) *object.Object {
		body := "{apiVersion: v1, kind: Pod, metadata: {namespace: shop, generation: 2, name: %s}, spec: {v: %s}, status: {phase: Running, observedGeneration: %s, conditions: [{type: Ready, status: '%s'}]}}"
		return fixture.Object(fmt.Sprintf(body, name, drawOne(t, "v", "a", "a", "b", "c", name), drawOne(t, "observed", "2", "1"), drawOne(t, "ready", "True", "False")))
	}
	names := strings.Split("pqrstuv", "") // more than few, or the memo would keep none of them
	var evaluations, recalls int
	fixture.Check(t, func(t *rapid.T) {
		spec, label, now, memo := drawSpec(t), "a", noon, &Memo{}
		program, objects := compile(spec), map[string]*object.Object{}
		for _, name := range names {
			objects[name] = pod(t, name)
		}
		var previous v1alpha1.GateStatus
		var gate *object.Object
		for range 25 {
			var problem *Problem
			switch drawOne(t, "change", "put", "put", "put", "label", "time", "state", "delete", "problem", "spec") {
			case "put":
				name := drawOne(t, "name", names...)
				objects[name] = pod(t, name)
			case "delete":
				delete(objects, drawOne(t, "name", names...))
			case "label":
				label, gate = drawOne(t, "label", "a", "b"), nil
			case "time":
				now = noon.Add(time.Duration(rapid.IntRange(0, 8).Draw(t, "half hours")) * 30 * time.Minute)
			case "state":
				previous.State = v1alpha1.State(drawOne(t, "state", "Opened", "Closed"))
			case "problem":
				problem = rapid.SampledFrom([]*Problem{loading.Problem, forbidden.Problem}).Draw(t, "problem")
			case "spec":
				spec, gate = drawSpec(t), nil
				program = compile(spec)
			}
			if program.Err() != nil {
				t.Fatal(program.Err())
			}
			if gate == nil {
				gate = fixture.Object("{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {namespace: shop, name: release, labels: {v: " + label + "}}, spec: {" + spec + "}}")
			}
			in := Input{Gate: gate, Previous: previous, Now: now}
			for range program.Reads("shop") {
				in.Selections = append(in.Selections, Selection{Objects: slices.SortedFunc(maps.Values(objects), object.Compare), Problem: problem})
			}
			want := program.Evaluate(in)
			in.Memo = memo
			before := memo.Judged()
			got := program.Evaluate(in)
			for got.Unfinished {
				got = program.Evaluate(in)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("verdict (-afresh +remembered):\n%s", diff)
			}
			want.Apply()
			previous.SpecHash, previous.TargetConditions, previous.Outputs = want.Status.SpecHash, want.Status.TargetConditions, want.Status.Outputs
			evaluations++
			if judged := memo.Judged() - before; judged > 0 && judged < len(objects) {
				recalls++
			}
		}
	})
	if recalls < evaluations/10 {
		t.Errorf("only %d of %d evaluations mixed new judgements with remembered ones", recalls, evaluations)
	}
}
