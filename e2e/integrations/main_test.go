//go:build integrations

// Package integrations tests the recipes with the deploy tools themselves. Run it with make test-integrations.
package integrations

import (
	"testing"

	"gate.sh/controller/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
