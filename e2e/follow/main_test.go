// Package follow tests releases that move by themselves: follow, updates and RemoteClusters.
package follow

import (
	"testing"

	"gate.sh/controller/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
