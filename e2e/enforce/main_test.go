// Package enforce tests gates that stop things: guards at the API server, and Pods that wait.
package enforce

import (
	"testing"

	"gate.sh/controller/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
