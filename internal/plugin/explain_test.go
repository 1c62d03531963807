package plugin

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

func TestAVerdictIsTrustedForTenSecondsPastItsEnd(t *testing.T) {
	end := time.Date(2026, 6, 5, 12, 0, 0, 0, time.UTC)
	open := &v1alpha1.Gate{Status: v1alpha1.GateStatus{State: v1alpha1.Opened, NextWindowChange: v1alpha1.NewTime(end)}}
	stalled := open.DeepCopy()
	stalled.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionStalled, Status: metav1.ConditionTrue}}
	for after, want := range map[time.Duration]bool{-time.Hour: true, 10 * time.Second: true, 10*time.Second + 1: false} {
		if now := end.Add(after); inspect.IsOpen(open, now) != want || inspect.IsStalled(stalled, now) != want {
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
		client := fakeCluster(t, documents)
		explain := func(everyGate bool) string {
			finder := inspect.NewFinder(client, nil)
			first, err := finder.Find(t.Context(), inspect.Query{Namespace: "shop", Name: "g00"})
			if err != nil {
				t.Fatal(err)
			}
			tree, err := inspect.Explain(t.Context(), finder, nil, first[0], friday, everyGate)
			if err != nil {
				t.Fatal(err)
			}
			return gateOutline(tree, false).String()
		}
		if text := explain(false); !strings.Contains(text, want) || strings.Count(text, "\n") > 5*n {
			t.Errorf("want %q in at most %d lines, got:\n%s", want, 5*n, text)
		}
		if text := explain(true); documents == tangle && (strings.Count(text, "target Target1") != n || strings.Count(text, "\n") > 30*n) {
			t.Errorf("want each gate expanded once, in at most %d lines, got:\n%s", 30*n, text)
		}
	}
}
