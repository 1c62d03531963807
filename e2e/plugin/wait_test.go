package plugin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

func TestWaitNeedsAllGatesOpenAtOnce(t *testing.T) {
	s := Shared(t)
	a := s.Lamp("a", Lit)
	first := s.Gate("first", OnLamp("a"))
	first.WaitOpened()
	global := s.ClusterGate("global", `when: [{field: metadata.labels.go, exists: true}]`)
	w := s.StartPlugin(s.Kubeconfig, "wait", "first", "later", "clustergate/"+global.GetName(), "-o", "name")
	w.Says("later: not found")

	a.Set(Dark)
	w.Says(`found "dark"`)
	global.Patch(`metadata: {labels: {go: "1"}}`)
	s.Gate("later", `when: [{field: metadata.name, exists: true}]`).WaitOpened()
	global.WaitOpened()
	AssertEqual(t, "ended while the first was closed", w.Ended(), false)
	a.Set(Lit)
	w.Exits(0, "gate.gate.sh/first\n", "clustergate.gate.sh/"+global.GetName())
}

func TestWaitExitCodes(t *testing.T) {
	s := Shared(t)
	s.Gate("closed", OnLamp("absent")).WaitNotMet()
	s.Gate("broken", `when: [{field: metadata.name, regex: "(\e[31m"}]`).WaitReason("InvalidSpec")
	open := s.Gate("open", `when: [{field: metadata.name, exists: true}]`)
	open.Patch(`metadata: {labels: {wave: $NS}}`)
	open.WaitOpened()
	for _, c := range []struct {
		args string
		code int
		says string
	}{
		{"wait open --timeout=0 -o json", 0, `"state": "Opened"`},
		{"wait -A -l wave=" + s.NS, 0, "/open is open"},
		{"wait open closed --timeout=0", 1, `ConfigMap "absent" not found`},
		{"wait -l wave=none --timeout=1s", 1, "timed out"},
		{"wait", 2, "name a gate"},
		{"wait pod/x", 2, "clustergate/NAME"},
		{"wait open --timeout=soon", 2, "--timeout"},
		{"wait open --context=none", 2, "none"},
		{"wait open --as=nobody", 2, "forbidden"},
		{"wait closed broken", 3, "spec.when[0].regex"},
	} {
		s.StartPlugin(s.Kubeconfig, strings.Fields(c.args)...).Exits(c.code, c.says)
	}
}

func TestWaitNeedsRightsOnItsGateAlone(t *testing.T) {
	s := Shared(t)
	for name, verbs := range map[string]string{"watcher": "list, watch", "poller": "get"} {
		s.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: ` + name + `},
			rules: [{apiGroups: [gate.sh], resources: [gates], resourceNames: [` + name + `], verbs: [` + verbs + `]}]}`)
		s.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: ` + name + `},
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ` + name + `}, subjects: [{kind: User, name: ` + name + `}]}`)
		Eventually(t, func() error {
			_, err := s.TryKubectl("auth", "can-i", strings.Split(verbs, ",")[0], "gates.gate.sh/"+name, "--as="+name)
			return err
		})
		w := s.StartPlugin(s.Kubeconfig, "wait", name, "--as="+name)
		w.Says("not found")
		s.Gate(name, `when: [{field: metadata.name, exists: true}]`)
		w.Exits(0)
	}
}

func TestWaitOutlastsAMissingCRDARestartAndAnOldVerdict(t *testing.T) {
	s := Dedicated(t)
	s.RunKubectl("delete", "crd", "gates.gate.sh")
	w := s.StartPlugin(s.Kubeconfig, "wait", "g")
	w.Says("not installed")
	Must(t, s.InstallCRDs(CRDDir))

	g := s.Gate("g", OnLamp("a"))
	g.Patch(`spec: {evaluationPeriod: 2h}`)
	g.PatchStatus(`{state: Opened, observedGeneration: 1}`)
	w.Says("has not evaluated generation 2")
	Must(t, s.RestartAPIServer(t.Context()))
	AssertEqual(t, "ended early", w.Ended(), false)
	g.PatchStatus(`{observedGeneration: 2}`)
	w.Exits(0)
}

func TestOpenCloseAndResume(t *testing.T) {
	s := Shared(t)
	g := s.Gate("g", OnLamp("absent"))
	run := func(args ...string) Waiter { return s.StartPlugin(s.Kubeconfig, args...) }
	overridden := func(state, message string) Status {
		return g.WaitFor(message, func(s Status) bool { return s.State == state && strings.Contains(s.Message(), message) })
	}
	run("open", "g", "--reason", `say "hi" {{ .x }}`, "--for", "2h").Exits(0, "Opened until 20")
	AssertContains(t, overridden(Opened, `say "hi" {{ .x }}`).Message(), "until")
	run("close", "gate/g", "--reason=incident").Exits(0, "until it is resumed")
	AssertEqual(t, "message", overridden(Closed, "incident").Message(), "closed by hand: incident")
	run("resume", "g").Exits(0, "follows its rules")
	overridden(Closed, "not found")

	run("open", "g").Exits(2, "--reason")
	run("close", "g", "--reason=x", "--for=-1h").Exits(2, "--for")
	run("resume", "clustergate/absent").Exits(2, "not found")
}

func TestKubectlCompletesGateNames(t *testing.T) {
	s := Shared(t)
	s.Gate("release", OnLamp("a"))
	dir := t.TempDir()
	Must(t, os.Symlink(filepath.Join(BinDir, "kubectl-gate"), filepath.Join(dir, "kubectl_complete-gate")))
	cmd := s.Kubectl(t.Context(), "__complete", "gate", "wait", "-n", s.NS, "rel")
	cmd.Env = append(cmd.Env, "PATH="+dir+string(os.PathListSeparator)+BinDir)
	out, err := cmd.Output()
	Must(t, err)
	AssertContains(t, string(out), "release\n")
}
