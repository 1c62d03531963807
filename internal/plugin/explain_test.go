package plugin

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

func TestSplitBlockers(t *testing.T) {
	want := []string{
		`target A has failed: [a] has failed: found status.message "x; call b failed"`,
		`target B: the controller itself may not list Pods; an administrator can add it`,
		`spec.when[0]: expected a equals "x\"; spec.when[1]: y", found it absent`,
		`call c failed: status 503`,
		`target C is met, and the operation is inverted`,
		`spec.failWhen[0] holds: expected a "cut short...`,
		`and 2 more`,
	}
	if diff := cmp.Diff(want, splitBlockers(strings.Join(want, "; "))); diff != "" {
		t.Error(diff)
	}
}

func TestAVerdictIsTrustedForTenSecondsPastItsEnd(t *testing.T) {
	end := time.Date(2026, 6, 5, 12, 0, 0, 0, time.UTC)
	open := &v1alpha1.Gate{Status: v1alpha1.GateStatus{State: v1alpha1.Opened, NextWindowChange: v1alpha1.NewTime(end)}}
	stalled := open.DeepCopy()
	stalled.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionStalled, Status: metav1.ConditionTrue}}
	for after, want := range map[time.Duration]bool{-time.Hour: true, 10 * time.Second: true, 10*time.Second + 1: false} {
		if now := end.Add(after); isOpen(open, now) != want || isStalled(stalled, now) != want {
			t.Errorf("%s after its end, want trusted = %t", after, want)
		}
	}
}

func TestAnExplanationGrowsWithTheGates(t *testing.T) {
	const n = 60
	var tangle, chain string
	for i := range n {
		tangle += gateDoc(fmt.Sprintf("g%02d", i), targets(onGate("labelSelector: {}")))
		chain += gateDoc(fmt.Sprintf("g%02d", i), targets(onGate(fmt.Sprintf("name: g%02d", i+1))))
	}
	for documents, want := range map[string]string{tangle: "and 50 more gates", chain: "Gate shop/g20: Closed (GateConditionNotMet) [too deep"} {
		s := surveyOf(t, documents, "", "")
		var all []*linkedGate
		for i := range n {
			g, _ := s.closed(t.Context(), s.gates["shop"][fmt.Sprintf("g%02d", i)], friday)
			all, s.finder.found[queryFor(g.key())] = append(all, g), foundGates{gates: []*linkedGate{g}}
		}
		s.finder.found[gateQuery{namespace: "shop"}] = foundGates{gates: all}
		tree, err := (&explainer{finder: s.finder, now: friday, seen: map[string]mark{}}).explain(t.Context(), all[0])
		if text := tree.outline(false).String(); err != nil || !strings.Contains(text, want) || strings.Count(text, "\n") > 5*n {
			t.Errorf("want %q in at most %d lines, got %v:\n%s", want, 5*n, err, text)
		}
		tree, _ = (&explainer{finder: s.finder, now: friday, seen: map[string]mark{}, everyGate: true}).explain(t.Context(), all[0])
		if text := tree.outline(false).String(); documents == tangle && (strings.Count(text, "target Target1") != n || strings.Count(text, "\n") > 30*n) {
			t.Errorf("want each gate expanded once, in at most %d lines, got:\n%s", 30*n, text)
		}
	}
}
