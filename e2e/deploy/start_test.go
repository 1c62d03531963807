package deploy

import (
	"testing"

	. "gate.sh/controller/e2e/harness"
)

// The page's other blocks start the playground, and have the commands of the demo's own release.
func TestTheFirstGatesOfTheManual(t *testing.T) {
	s := Shared(t)
	blocks := CodeBlocks(t, "docs/start.md", "sh")[1:]
	run := func(block string, output ...string) {
		StartScript(s, Root, `kubectl() { command kubectl "$@" -n `+s.NS+"; }\n"+block, "KUBECONFIG="+s.Kubeconfig).Exits(0, output...)
	}
	run(blocks[0])
	ExistingGate(s, s.NS, "schema").WaitNotMet()
	ExistingGate(s, s.NS, "deploy").WaitNotMet()
	run(blocks[1], "Owner: #storage", "#storage  ConfigMap "+s.NS+"/schema: not found", "2 of 2 gates are not open")
	run(blocks[2], "deploy is open")
}
