//go:build flux

// Package flux tests examples/flux under Flux's own controllers. Run it with make test-flux.
package flux

import (
	"testing"

	. "gate.sh/controller/e2e/harness"
)

func TestMain(m *testing.M) { Main(m) }

func TestRecipe(t *testing.T) {
	s := Dedicated(t, Heavy)
	s.Install()
	s.StartInstalled()
	startFlux(s)
	for name, run := range map[string]func(*shop){
		"an edit does not prolong an opening":            testEditedOpening,
		"a gate sets the version":                        testUpdates,
		"an edit does not lift a closing":                testEditedClosing,
		"the application waits for the platform":         testPlatformAtTheCommit,
		"a reconcile of the same commit closes nothing":  testIdleReconcile,
		"a gate that closes after the check stops Flux":  testClosedAfterTheCheck,
		"a closed ClusterGate fails the check at once":   testClosedClusterGate,
		"force deletes a workload that it cannot create": testForceAndWorkloads,
		"force deletes a gate unless it is locked":       testForceAndGates,
		"only its owner takes a field off a locked gate": testRemovingALockedField,
	} {
		t.Run(name, func(t *testing.T) { run(newShop(s.Sandbox(t))) })
	}
}
