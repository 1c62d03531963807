package evaluator

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"gate.sh/controller/internal/testing/fixture"
)

func TestEqualRulesJudgeAnObjectOnce(t *testing.T) {
	for _, count := range []int{1, 500} {
		shared, selection, judged := &Shared{}, pods(slices.Repeat([]string{"spec: {a: 1}"}, count)...), 0
		memos := make([]Memo, 20)
		all := func() {
			for i := range memos {
				spec := onPods(`{when: [{field: spec.a, equals: 1}]}`) + fmt.Sprintf(", revision: v%d", i)
				before := memos[i].Judged()
				wantOutcome(t, evaluate(spec, Input{Selections: []Selection{selection}, Memo: &memos[i], Shared: shared}), "true")
				judged += memos[i].Judged() - before
			}
		}
		all()
		selection.Objects[0] = pods("spec: {a: 1, b: 2}").Objects[0]
		all()
		if judged != count+1 {
			t.Errorf("%d objects, of which one changed, were judged %d times", count, judged)
		}
	}
}

func TestAnObjectIsDecodedOnceAndSoonForgotten(t *testing.T) {
	shared, many := &Shared{}, pods(slices.Repeat([]string{"spec: {}"}, 1000)...).Objects
	first := shared.decode(many[0])
	if shared.decode(many[1]) == first || shared.decode(many[0]) != first {
		t.Error("an object is not told from another, or was decoded again")
	}
	for _, o := range many[2:] {
		shared.decode(o)
	}
	if shared.decode(many[0]) == first {
		t.Error("it is still kept after 1,000 others")
	}
}

func TestASharedMemoGoesWithItsLastGate(t *testing.T) {
	shared, memo := &Shared{}, &Memo{}
	evaluate(onPods("{ready: {}}"), Input{Selections: []Selection{pods(slices.Repeat([]string{"spec: {}"}, 5)...)}, Memo: memo, Shared: shared})
	kept := func() int {
		runtime.GC()
		shared.memos.mu.Lock()
		defer shared.memos.mu.Unlock()
		return len(shared.memos.values)
	}
	if kept() != 1 {
		t.Fatal("a memo in use is not shared")
	}
	runtime.KeepAlive(memo)
	for deadline := time.Now().Add(time.Minute); kept() > 0; runtime.Gosched() {
		if time.Now().After(deadline) {
			t.Fatal("it is kept with no gate")
		}
	}
}

// The rules differ in just one of the things that a judgement depends on.
func TestSharingChangesNoVerdict(t *testing.T) {
	validators := []string{
		`validators: [{jsonPointer: {pointer: /spec/flag, value: true}}]`, `validators: [{jsonPointer: {pointer: /spec/flag, value: "true"}}]`,
		`validators: [{ready: {}}]`, `validators: [{ready: {}}], failWhen: [{field: spec.flag, equals: "on"}]`, `validators: [{passed: {}}]`, `validators: [{matchCondition: {type: Up}}]`,
		`validators: [{when: [{field: spec.flag, equals: "{{ .gate.metadata.name }}"}]}]`, `validators: [{cel: "object.spec.flag == gate.metadata.name"}]`,
		`validators: [{when: [{time: {before: "12:30"}}]}]`, `validators: [{when: [{field: spec.at, olderThan: 30m}]}]`,
	}
	kinds := []string{"apiVersion: v1, kind: Pod", "apiVersion: v1, kind: Secret", "apiVersion: gate.sh/v1alpha1, kind: Gate"}
	var bodies []string
	for _, flag := range []string{"true", `"True"`, `"on"`, "a", "b", "false"} {
		bodies = append(bodies, `metadata: {generation: 2}, spec: {flag: `+flag+`, at: "2026-06-05T12:00:00Z"},
			status: {passedRevisions: [{revision: v1}], conditions: [{type: Up, status: "True", observedGeneration: 1}]}`)
	}
	objects := pods(bodies...).Objects
	fixture.Check(t, func(t *rapid.T) {
		shared := &Shared{}
		var running sync.WaitGroup
		defer running.Wait()
		some := rapid.SliceOfN(rapid.SampledFrom(validators), 1, 2).Draw(t, "rules")
		for range 20 {
			spec := fmt.Sprintf("targets: [{selector: {%s}, %s}], revision: v%d", rapid.SampledFrom(kinds).Draw(t, "kind"), rapid.SampledFrom(some).Draw(t, "validators"), rapid.IntRange(1, 2).Draw(t, "revision"))
			in := Input{
				Gate:       fixture.Object(fmt.Sprintf("{metadata: {namespace: shop, name: %s}, spec: {%s}}", rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name"), spec)),
				Now:        noon.Add(time.Duration(rapid.IntRange(0, 1).Draw(t, "hour")) * time.Hour),
				Selections: []Selection{{Objects: objects[:rapid.SampledFrom([]int{1, 6}).Draw(t, "objects")], Anonymous: rapid.Bool().Draw(t, "anonymous")}},
			}
			program := compile(spec)
			if rapid.Bool().Draw(t, "open") {
				in.Previous = openAfter(program.Evaluate(in))
			}
			alone := program.Evaluate(in)
			in.Memo, in.Shared = &Memo{}, shared
			running.Go(func() {
				if diff := cmp.Diff(alone, program.Evaluate(in)); diff != "" {
					t.Errorf("%s (-alone +shared):\n%s", spec, diff)
				}
			})
		}
	})
}
