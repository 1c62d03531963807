//go:build integrations

package integrations

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

const secondRelease = "97c4b0f"

// startRelease installs a released commit, and runs its controller.
func startRelease(s *Sandbox, commit string) *testenv.Process {
	cache, err := os.UserCacheDir()
	Must(s.T, err)
	dir := filepath.Join(cache, "gate-controller", "release-"+commit) // the same each time, or the build cache would be of no use
	Must(s.T, os.MkdirAll(dir, 0o755))
	setUp := StartScript(s, Root, fmt.Sprintf(`git archive %s | tar -x -C %q
		cd %[2]q
		go build -o bin/ ./cmd/gate-controller
		kubectl apply --server-side --force-conflicts -k manifests`, commit, dir), "KUBECONFIG="+s.Kubeconfig)
	<-setUp.Done() // a build may take longer than any wait
	setUp.Exits(0)
	controller, err := testenv.StartProcess(testenv.Command{
		Path: filepath.Join(dir, "bin", "gate-controller"), Args: []string{"--metrics-bind-address=0", "--health-probe-bind-address=0", CallsToLoopback},
		Env: []string{"KUBECONFIG=" + s.Account("gate-system", "gate-controller").OwnKubeconfig},
	})
	Must(s.T, err)
	s.T.Cleanup(func() { _ = controller.Kill() })
	return controller
}

func TestGatesOfTheSecondReleaseStayOpenThroughAnUpgrade(t *testing.T) {
	s := Dedicated(t, Heavy)
	other := s.Sandbox(t)
	old := startRelease(s, secondRelease)
	_, prometheus := s.Exporting([]string{`errors{version="v1"} 0`})
	s.PrometheusSource("", prometheus.URL(), "namespaceSelector: {}")
	lamp, once := s.Lamp("a", Lit), s.Lamp("once", Lit)
	other.Lamp("a", Lit)
	other.Widget(`{phase: Running, conditions: [{type: Ready, status: "True"}]}`)
	widget := `{apiVersion: e2e.example/v1, kind: Widget, name: widget, namespace: ` + other.NS + `}`
	const running = `{jsonPointer: {pointer: /status/phase, value: Running}}`
	// A gate with a bare boolean gets new hashes.
	const always = `{field: metadata.name, notEquals: true}`
	query := func(text, comparison string) string {
		return `[{promql: {source: $NS, interval: 1s, query: '` + text + `'}, ` + comparison + "}]\n"
	}
	s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: elsewhere}, spec: {parameters: [{name: where, type: string}], rules: {targets: [
		{selector: {apiVersion: v1, kind: ConfigMap, namespace: "{{ .gate.spec.params.where }}", labelSelector: {matchLabels: {app: lamp}}}}]}}}`)

	open := map[string]Gate{"of-a-class": {Applied: s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: of-a-class},
		spec: {className: elsewhere, revision: v1, params: {where: ` + other.NS + `}}}`)}}
	for name, spec := range map[string]string{
		"a-field-elsewhere":      On(widget, running) + "consolidation: {for: 1s}",
		"a-selection-elsewhere":  On(`{apiVersion: v1, kind: ConfigMap, namespace: ` + other.NS + `, labelSelector: {matchLabels: {app: lamp}}}`),
		"none-elsewhere":         On(`{apiVersion: v1, kind: Pod, namespace: `+other.NS+`}`, `{atMost: {count: 0}}`),
		"a-cluster-scoped-field": On(`{apiVersion: v1, kind: Namespace, name: `+other.NS+`}`, `{jsonPointer: {pointer: /status/phase, value: Active}}`),
		"ready-elsewhere":        On(widget, `{ready: {}}`),
		"counted":                OnLamp("a") + "consolidation: {count: 2, delay: 1s}",
		"latched":                Targets(`{latch: true, selector: {apiVersion: v1, kind: ConfigMap, name: once}}`),
		"latched-and-rehashed":   Targets(`{latch: true, selector: {apiVersion: v1, kind: ConfigMap, name: once}, validators: [{when: [` + always + `]}]}`),
		"approved-and-rehashed":  "revision: v1\nconsolidation: {for: 1s}\nwhen: [{approval: {count: 2}}, " + always + "]",
		"called":                 Calling(s.Endpoint(Answer(http.StatusOK, "")).Call("health", "/")),
		"measured":               "revision: v1\nconsolidation: {for: 1s}\nwhen: " + query(`errors{version=~"{{ .gate.spec.revision }}"}`, "max: 0") + "failWhen: " + query("absent_metric", "min: 1"),
		"no-alert":               "when: " + query("ALERTS", "notExists: true"),
		"after-staging":          "revision: v1\nallowRollback: {for: 1h}\n" + On(`{apiVersion: gate.sh/v1alpha1, kind: Gate, name: measured}`, `{passed: {}}`),
		"approved":               "revision: v1\nwhen: [{approval: {count: 2}}]",
		"overridden":             "revision: v1\noverride: {state: Opened}\n" + OnLamp("missing"),
		"rolled-back":            "revision: v1\nallowRollback: {for: 1h}\n" + OnLamp("once"),
	} {
		open[name] = s.Gate(name, spec)
	}
	isOpen := func(s Status) bool { return s.State == Opened }
	s.WaitForPolicies()
	open["approved"].WaitNotMet()
	open["approved-and-rehashed"].WaitNotMet()
	for _, name := range []string{"sre-1", "sre-2"} {
		s.RunKubectl("create", "rolebinding", name, "--clusterrole=gate-approver", "--user="+name)
		approver := s.Person(name)
		approver.WaitUntilAllowed("create", "gateapprovals")
		approver.Does("gate approve approved --revision v1")
		approver.Does("gate approve approved-and-rehashed --revision v1")
	}
	for _, revision := range []string{"v2", "v1"} {
		open["rolled-back"].WaitFor("an opening", isOpen)
		open["rolled-back"].Patch("spec: {revision: " + revision + "}")
	}
	soaking := s.Gate("soaking", OnLamp("a")+"consolidation: {for: 3m}\nwhen: ["+always+"]")
	soaking.WaitFor("a saved soak", func(s Status) bool { return s.Soak.Observed == "10s" })
	for _, g := range open {
		g.WaitFor("an opening", isOpen)
	}
	once.Delete()
	before := map[string]Status{}
	for name, g := range open {
		before[name] = g.Current().WaitFor("an opening", isOpen)
	}

	StartScript(s, Root, "kubectl gate grants -A | kubectl apply -f -", "KUBECONFIG="+s.Kubeconfig).Exits(0)
	Must(t, old.Stop())
	seen := len(soaking.Current().History())
	s.Install()
	c := s.StartInstalled(CallsToLoopback)
	s.Outlast(16 * time.Second) // a hold shows by then
	s.Flush(c)

	for name, g := range open {
		after := g.Current().WaitFor("a verdict with nothing held", func(s Status) bool { return s.HeldSince == "" })
		g.AssertNeverClosedAgain()
		AssertEqual(t, "passed revisions of "+name, after.PassedRevisions, before[name].PassedRevisions)
		AssertEqual(t, "approval subject of "+name, after.ApprovalSubject, before[name].ApprovalSubject)
		AssertEqual(t, "history of "+name, after.History, before[name].History)
	}
	for _, version := range soaking.History()[seen:] {
		AssertEqual(t, "the soak has started again", version.Status.Soak.Observed == "0s" || version.Status.Soak.Observed == "", false)
	}
	lamp.Set(Dark)
	open["counted"].WaitNotMet()
}
