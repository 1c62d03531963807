package dryrun

import (
	"errors"
	"os"
	"testing"
	"time"

	"gate.sh/controller/internal/inspect/manifest"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// A release that did not recognise the hashes of a stored gate would start it again as a closed one, without its latches.
// The specs pass through the CRD's defaults, as stored ones do, since a new default changes a hash too.
func TestTheHashesOfReleasedGatesAreStable(t *testing.T) {
	text, readErr := os.ReadFile("testdata/released.yaml")
	documents, parseErr := manifest.Parse("released.yaml", text)
	scopes := manifest.Scopes(documents)
	placeErr := scopes.Place(documents, "default")
	gates, gateErr := manifest.Gates(t.Context(), documents, evaluator.Compiler{})
	var released []v1alpha1.GateStatus
	for i := range gates {
		gates[i].Program.Migrate(&gates[i].Previous, gates[i].Previous.ObservedGeneration)
		released = append(released, hashes(gates[i].Previous))
		gates[i].Previous = v1alpha1.GateStatus{}
	}
	files, filesErr := NewFiles(documents, scopes)
	results, err := Evaluate(t.Context(), gates, files, Calls{}, time.Now())
	if err := errors.Join(readErr, parseErr, placeErr, gateErr, filesErr, err); err != nil || len(results) != 4 {
		t.Fatalf("%d results: %v", len(results), err)
	}
	for i, r := range results {
		fixture.Equal(t, r.Gate.GetName(), hashes(r.Status), released[i])
	}
}

func hashes(s v1alpha1.GateStatus) v1alpha1.GateStatus {
	return v1alpha1.GateStatus{SpecHash: s.SpecHash, LatchedTargets: s.LatchedTargets}
}
