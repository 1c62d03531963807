//go:build browser

// Package console tests kubectl gate ui in headless Chromium. Run it with make test-console.
package console

import (
	"sync"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

func TestMain(m *testing.M) { Main(m) }

var policies sync.Once

// withPolicies is Shared, with approvals that count. The package has its control plane to itself.
func withPolicies(t *testing.T) *Sandbox {
	s := Shared(t)
	policies.Do(func() { s.RunKubectl("apply", "--server-side", "-f", PoliciesDir) })
	s.WaitForPolicies()
	return s
}
