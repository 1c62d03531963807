package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
)

// operatorVersions has what matters of gate-operator's schema: any validator entry is accepted,
// and the status has no observedGeneration.
const operatorVersions = `
	spec:
	  versions:
	    - name: v1alpha1
	      served: true
	      storage: true
	      subresources: {status: {}}
	      schema:
	        openAPIV3Schema:
	          type: object
	          properties:
	            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
	            status:
	              type: object
	              properties:
	                state: {type: string}
	                consecutiveValidEvaluations: {type: integer}
	                conditions: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}
	                targetConditions: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}`

// operatorGate is a gate as gate-operator stores it, with an empty validator entry besides.
func operatorGate(kind, name, lampName, state string) string {
	isOpen, isClosed, reason, count := "True", "False", Met, 3
	if state == Closed {
		isOpen, isClosed, reason, count = "False", "True", NotMet, 0
	}
	const since = `message: stored, lastTransitionTime: "2025-01-01T00:00:00Z"`
	return fmt.Sprintf(`
		apiVersion: gate.sh/v1alpha1
		kind: %[1]s
		metadata: {name: %[2]s}
		spec:
		  targets:
		    - name: Target1
		      selector: {apiVersion: v1, kind: ConfigMap, namespace: $NS, name: %[3]s}
		      validators: [{atLeast: {count: 1}}, {}, %[4]s]
		  operation: {operator: And}
		  evaluationPeriod: 1m0s
		  consolidation: {count: 3, delay: 5s}
		status:
		  state: %[5]s
		  consecutiveValidEvaluations: %[6]d
		  conditions:
		    - {type: Opened, status: "%[7]s", reason: %[9]s, %[10]s}
		    - {type: Closed, status: "%[8]s", reason: %[9]s, %[10]s}
		  targetConditions:
		    - {type: Target1, status: "%[7]s", reason: ConditionMet, %[10]s}`,
		kind, name, lampName, IsLit, state, count, isOpen, isClosed, reason, since)
}

func TestGatesStoredByGateOperatorSurviveTheSwap(t *testing.T) {
	s := Dedicated(t)
	light := s.Lamp("lit", Lit)
	s.Lamp("dark", Dark)
	kinds := []string{"Gate", "ClusterGate"}
	var open, shut []Gate
	for _, kind := range kinds {
		s.RunKubectl("patch", "crd", strings.ToLower(kind)+"s.gate.sh", "--type=merge", "--field-manager=helm", "-p", string(s.JSON(operatorVersions)))
		store := func(name, lampName, state string) (g Gate) {
			Eventually(t, func() (err error) {
				g.Applied, err = s.TryApply(s.Parse(operatorGate(kind, name, lampName, state)))
				return err
			})
			return g
		}
		open = append(open, store("open", "lit", Opened))
		shut = append(shut, store("closed", "dark", Closed), store("outdated", "dark", Opened))
	}

	const swap = "kubectl apply --server-side --force-conflicts -f manifests/crds"
	page, err := os.ReadFile(filepath.Join(Root, "docs/operating/migrating.md"))
	Must(t, err)
	AssertContains(t, string(page), swap+"\n")
	s.RunKubectl(append(strings.Fields(swap)[1:5], CRDDir)...)

	attempt := 0
	for _, kind := range kinds {
		Eventually(t, func() error {
			attempt++
			_, err := s.TryApply(s.Parse(operatorGate(kind, fmt.Sprint("new-", attempt), "lit", Closed)))
			return Expect(err != nil && strings.Contains(err.Error(), "spec.targets[0].validators[1]"), "a new empty validator: %v, want it refused", err)
		})
	}

	// A watch that began under the old schema keeps it for some seconds, and would hide the new fields.
	for _, g := range open {
		Eventually(t, func() error {
			attempt++
			g.Patch(fmt.Sprintf(`metadata: {annotations: {attempt: "%d"}}`, attempt))
			var last Snapshot // of this very patch: an earlier one may have come through an earlier watch
			Eventually(t, func() error {
				if seen := s.Snapshots(g.GetUID()); len(seen) > 0 {
					last = seen[len(seen)-1]
				}
				return Expect(last.Metadata.ResourceVersion == g.GetResourceVersion(), "the test's watch has not seen the patch")
			})
			return Expect(last.Status.ObservedGeneration == -1, "the test's watch still has the old schema")
		})
	}

	s.Start(s.Proxy(), "--namespaces=")
	for _, g := range shut {
		g.WaitNotMet()
	}
	for _, g := range open {
		adopted := g.WaitOpened()
		AssertEqual(t, "open since", adopted.Condition(Opened).LastTransitionTime.UTC().Format(time.DateOnly), "2025-01-01")
		for _, version := range s.Snapshots(g.GetUID()) {
			if version.Status.State == Closed {
				t.Errorf("%s blinked:\n%s", g.GetKind(), version.Status)
			}
		}
	}
	light.Set(Dark)
	for _, g := range open {
		g.WaitNotMet()
	}
}
