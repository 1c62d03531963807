package evaluator

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAMemoResumesAndThenJudgesOnlyWhatChanged(t *testing.T) {
	const count = 100
	items := fmt.Sprintf("spec: {items: [%s]}", strings.Repeat("1,", 30))
	spec := onPods(`{cel: "object.spec.items.all(a, object.spec.items.all(b, a == b))"}`)
	program, memo := compile(spec), &Memo{}
	in := Input{Gate: gateWith(spec), Now: noon, Selections: []Selection{pods(slices.Repeat([]string{items}, count)...)}}
	resumed := in
	resumed.Memo = memo

	v := program.Evaluate(resumed)
	if !v.Unfinished {
		t.Fatalf("one evaluation judged all %d objects: %s", memo.Judged(), v.Message)
	}
	for v.Unfinished {
		before := memo.Judged()
		if v.Result.Known() {
			t.Fatalf("the result is %v after %d of %d objects", v.Result, before, count)
		}
		v = program.Evaluate(resumed)
		if memo.Judged() == before {
			t.Fatalf("stuck at %d objects", before)
		}
	}
	check := func(v Verdict, outcome string, judged int) {
		t.Helper()
		wantOutcome(t, v, outcome)
		if diff := cmp.Diff(program.Evaluate(in), v); diff != "" || memo.Judged() != judged {
			t.Errorf("%d judgements, want %d; verdict (-without memo +with):\n%s", memo.Judged(), judged, diff)
		}
	}
	check(v, "true", count)

	in.Selections[0].Objects[0] = pods("spec: {items: [1, 2]}").Objects[0]
	check(program.Evaluate(resumed), "false", count+1)
}

func TestAnOutputThatCountsLetsTheJudgingEnd(t *testing.T) {
	const count = 60
	items := fmt.Sprintf("spec: {items: [%s]}", strings.Repeat("1,", 30))
	selection := pods(slices.Repeat([]string{items}, count)...)
	for reads, rounds := range map[string]int{
		"gate.spec.params.a == 1": 1, `gate[\"spec\"].params.a == 1 && gate.?metadata.hasValue()`: 1,
		"has(gate.status.outputs)": 2, "size(gate) > 0": 2,
	} {
		spec := onPods(`{cel: "`+reads+` && object.spec.items.all(a, object.spec.items.all(b, a == b))"}`) +
			`, params: {a: 1}, outputs: [{name: runs, value: '{{ add (dig "runs" 0 .status.outputs) 1 }}'}]`
		program, in := compile(spec), Input{Gate: gateWith(spec), Now: noon, Selections: []Selection{selection}, Memo: &Memo{}}
		for finished, evaluations := 0, 0; finished < 2; evaluations++ {
			v := program.Evaluate(in)
			v.Apply()
			in.Previous.Outputs = v.Status.Outputs
			if evaluations > count || v.Hold != NotHeld {
				t.Fatalf("%s: evaluation %d has the hold %d: %s", reads, evaluations, v.Hold, v.Message)
			}
			if !v.Unfinished {
				wantOutcome(t, v, "true")
				finished++
			}
		}
		if got := in.Memo.Judged(); got != rounds*count {
			t.Errorf("%s: %d judgements, want %d", reads, got, rounds*count)
		}
	}
}

func TestAMemoLetsGoOfObjectsThatAreRefusedOrReplaced(t *testing.T) {
	spec := onPods(`{when: [{field: spec, exists: true}]}`)
	program, in := compile(spec), Input{Gate: gateWith(spec), Now: noon, Memo: &Memo{}}
	see := func(s Selection) {
		in.Selections = []Selection{s}
		program.Evaluate(in)
	}
	small := pods(slices.Repeat([]string{"spec: {}"}, 20)...)
	large := pods(fmt.Sprintf("spec: {items: %q}", fmt.Sprint(rand.New(rand.NewPCG(1, 1)).Perm(2000)))).Objects[0]
	see(Selection{Objects: append(slices.Clone(small.Objects), large)})
	see(small)
	if _, kept := in.Memo.targets[0].objects[large]; kept {
		t.Error("a large object that has gone is remembered")
	}
	see(Selection{Problem: &Problem{Reason: "OverBudget"}})
	if in.Memo.targets[0] != nil {
		t.Error("refused objects are remembered")
	}
}
