//go:build integrations

package integrations

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

// fluxRefusal is how the policy flux-overrides names the way out.
const fluxRefusal = "use kubectl gate open, close, resume or except"

// gitGate is a gate whose manifest is in Git.
type gitGate struct {
	kustomizer
	ref, manifest string
}

// newGitGate creates the gate by hand, as a locked one has to be. Flux has not applied it yet.
func newGitGate(s *Sandbox, kind, name string, locked bool) gitGate {
	g := gitGate{newKustomizer(s, nil), strings.ToLower(kind) + "/" + name, fmt.Sprintf(`{apiVersion: gate.sh/v1alpha1, kind: %s,
		metadata: {name: %s, labels: {gate.sh/locked: "%t"}}, spec: {revision: v1, when: [{field: metadata.name, exists: true}]}}`, kind, name, locked)}
	s.Admin().Does("apply -f -", g.manifest)
	return g
}

// reconciled has Flux apply the gate, and returns what is left of its override.
func (g gitGate) reconciled() string {
	g.T.Helper()
	_, err := g.apply(g.manifest)
	Must(g.T, err)
	return g.override()
}

func (g gitGate) override() string {
	return g.RunKubectl("get", g.ref, "-o=jsonpath={.spec.override}")
}

// edit has one of the editors merge fields into the override, and returns what it has printed.
func (g gitGate) edit(editor, fields string) string {
	g.T.Helper()
	dir := g.T.TempDir()
	const merge = `kubectl patch --local -f "$1" --type=merge -p "$PATCH" -o yaml >merged && cp merged "$1"`
	Must(g.T, os.WriteFile(filepath.Join(dir, "merge"), []byte(merge), 0o600))
	script := StartScript(g.Sandbox, dir, editor, "KUBECONFIG="+g.Kubeconfig, "KUBE_EDITOR=sh merge", "TMPDIR="+dir,
		"NS="+g.NS, "GATE="+g.ref, `PATCH={"spec":{"override":{`+fields+`}}}`)
	_ = script.Wait() // a refusal is judged by its words
	return script.Logs()
}

const (
	kubectlPatch = `kubectl patch -n $NS $GATE --type=merge -p "$PATCH"`
	// With no resourceVersion, since the controller writes the status meanwhile.
	editedCopy = `kubectl get -n $NS $GATE -o yaml | grep -v resourceVersion >gate.yaml; sh merge gate.yaml; `
)

var editors = map[string]string{
	"edit":              `kubectl edit -n $NS $GATE`,
	"apply":             editedCopy + `kubectl apply -f gate.yaml`,
	"server-side apply": editedCopy + `kubectl apply --server-side --force-conflicts -f gate.yaml`,
}

// waitForOverridePolicy waits until the API server has loaded the policy, which takes a moment after the install.
func waitForOverridePolicy(s *Sandbox) {
	g := newGitGate(s, "Gate", "probe", false)
	g.reconciled()
	Eventually(s.T, func() error {
		out := g.edit(kubectlPatch+" --dry-run=server", `"state":"Closed"`)
		return Expect(strings.Contains(out, fluxRefusal), "want a refusal, got %s", out)
	})
}

func testFluxKeepsOverrides(s *Sandbox) {
	g := newGitGate(s, "Gate", "checkout", false)
	AssertEqual(s.T, "at first", g.reconciled(), "")
	AssertContains(s.T, g.edit(kubectlPatch, `"state":"Closed"`), fluxRefusal)
	s.RunKubectl("gate", "close", "checkout", "--reason=incident")
	AssertContains(s.T, g.reconciled(), Closed)
	s.RunKubectl("gate", "resume", "checkout")
	AssertEqual(s.T, "after kubectl gate resume", g.reconciled(), "")

	for _, block := range CodeBlocks(s.T, "docs/reference/gates.md", "sh") {
		if closing, lifting, isPatch := strings.Cut(block, "\nkubectl patch gate checkout"); isPatch {
			StartScript(s, s.T.TempDir(), strings.Replace(closing, "kubectl", "kubectl -n "+s.NS, 1), "KUBECONFIG="+s.Kubeconfig).Exits(0)
			AssertContains(s.T, g.reconciled(), Closed)
			StartScript(s, s.T.TempDir(), "kubectl -n "+s.NS+" patch gate checkout"+lifting, "KUBECONFIG="+s.Kubeconfig).Exits(0)
			AssertEqual(s.T, "after the manual's second kubectl patch", g.reconciled(), "")
			return
		}
	}
	s.T.Error("the manual has no kubectl patch of an override")
}

func testEditedOverrides(s *Sandbox) {
	for _, kind := range []string{"Gate", "ClusterGate"} {
		for _, locked := range []bool{false, true} {
			s.T.Run(fmt.Sprintf("%s with locked %t", kind, locked), func(t *testing.T) {
				own := s.Sandbox(t)
				editEachField(newGitGate(own, kind, own.NS, locked))
			})
		}
	}
}

func editEachField(g gitGate) {
	const later = `"until":"2999-01-01T00:00:00Z"`
	g.reconciled()
	for _, c := range []struct {
		command string
		edits   []string
	}{
		{"close --reason=incident", []string{`"reason":"outage"`, `"state":"Opened"`, later}},
		{"open --reason=hotfix --for=1h --revision=v1 --keep-previous", []string{
			later, `"until":null`, `"revision":"v2"`, `"revision":null`, `"state":"Closed"`, `"reason":"other"`, `"then":{"reason":"other"}`, `"then":null`,
		}},
	} {
		g.Admin().Does("gate " + c.command + " " + g.ref)
		written := g.override()
		isRefused := func(name, editor, fields string) {
			out := g.edit(editor, fields)
			AssertContains(g.T, out, fluxRefusal)
			AssertEqual(g.T, fmt.Sprintf("after %s, and then %s of %s", c.command, name, fields), g.reconciled(), written)
		}
		for _, fields := range c.edits {
			isRefused("patch", kubectlPatch, fields)
		}
		for name, editor := range editors {
			isRefused(name, editor, c.edits[0])
		}
	}

	g.T.Log("kubectl may change the rest of the gate, and a field manager of one's own may change the override")
	written := g.override()
	g.Admin().Does("apply -f -", g.manifest)
	g.Admin().Does(`patch ` + g.ref + ` --type=merge -p={"spec":{"revision":"v2","requestedBy":{"revision":"v2","username":"` + g.Admin().Does("auth whoami -o jsonpath={.status.userInfo.username}") + `"}}}`)
	AssertEqual(g.T, "after other changes", g.reconciled(), written)
	AssertContains(g.T, g.edit(kubectlPatch+" --field-manager=on-call", later), "patched")
	AssertContains(g.T, g.reconciled(), later, `"revision":"v1"`, `"then":{`)
}

// No policy has seen these edits, so Flux takes the override over. It must not take only the field that was edited.
func testAdoptedOverrides(s *Sandbox) {
	for name, fields := range map[string]string{"until": `"until":"2999-01-01T00:00:00Z"`, "revision": `"revision":"v2"`} {
		g := newGitGate(s, "Gate", name, false)
		s.Admin().Does("gate open --reason=hotfix --for=1h --revision=v1 " + g.ref)
		AssertContains(s.T, g.edit(kubectlPatch, fields), "patched")
		AssertEqual(s.T, "after an edit of "+name, g.reconciled(), "")
	}
}

// Flux puts back Git's override, and must not mix it with the one that it replaces.
func testOverrideInGit(s *Sandbox) {
	g := newGitGate(s, "Gate", "frozen", false)
	g.manifest = Replaced(s.T, g.manifest, "revision: v1", "override: {state: Closed}")
	inGit := g.reconciled()
	AssertContains(s.T, s.Admin().Does("gate open frozen --all-revisions --reason=hotfix --for=1h"), "Flux applies this gate's override from Git")
	AssertEqual(s.T, "the override", g.reconciled(), inGit)
}
