// Package records tests what is remembered of releases: GateRecords, who requested a revision, and restores.
package records

import (
	"testing"

	"gate.sh/controller/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
