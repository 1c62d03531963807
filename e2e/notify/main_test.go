// Package notify tests what GateNotifiers and ClusterGateNotifiers send, to receivers on loopback.
package notify

import (
	"testing"

	"gate.sh/controller/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
