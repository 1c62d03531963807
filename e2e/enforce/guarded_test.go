package enforce

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "gate.sh/controller/e2e/harness"
)

const (
	repository = "registry.example.com/shop/api"
	digest     = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

	always = `when: [{field: metadata.name, exists: true}]`
	never  = `when: [{field: metadata.name, exists: false}]`
)

// guarded is a namespace that has opted in to guards.
type guarded struct{ Person }

func newGuarded(t *testing.T, plane *Plane) guarded {
	s := plane.Sandbox(t)
	s.RunKubectl("label", "namespace", s.NS, "gate.sh/guards=enforced")
	return guarded{s.Admin()}
}

// workload is a manifest. Each container is name=image, with a + before an init container's, and $R for the repository.
func workload(kind, metadata string, containers ...string) string {
	lists := map[bool][]string{}
	for _, c := range containers {
		c, isInit := strings.CutPrefix(c, "+")
		name, image, _ := strings.Cut(c, "=")
		lists[isInit] = append(lists[isInit], fmt.Sprintf("{name: %s, image: %q}", name, strings.ReplaceAll(image, "$R", repository)))
	}
	pod := fmt.Sprintf("containers: [%s], initContainers: [%s]", strings.Join(lists[false], ", "), strings.Join(lists[true], ", "))
	const labels = "metadata: {labels: {app: a}}"
	version, spec := "apps/v1", "selector: {matchLabels: {app: a}}, template: {"+labels+", spec: {"+pod+"}}"
	switch job := "template: {spec: {restartPolicy: Never, " + pod + "}}"; kind {
	case "Job":
		version, spec = "batch/v1", job
	case "CronJob":
		version, spec = "batch/v1", `schedule: "0 0 1 1 *", jobTemplate: {spec: {`+job+`}}`
	case "Pod":
		version, spec = "v1", pod
	case "ReplicationController":
		version, spec = "v1", "template: {"+labels+", spec: {"+pod+"}}"
	case "Rollout":
		version = "argoproj.io/v1alpha1"
	}
	return `{apiVersion: ` + version + `, kind: ` + kind + `, metadata: {` + metadata + `}, spec: {` + spec + `}}`
}

func api(containers ...string) string { return workload("Deployment", "name: api", containers...) }

// gate creates or edits one, and returns once the API server goes by its verdict. It gets a guard of its own for that.
func (n guarded) gate(kind, name, spec string, guards ...string) Gate {
	n.T.Helper()
	guards = append(guards, `{kind: DaemonSet, name: probe-`+name+`, repository: probe}`)
	g := Gate{Applied: n.Apply(`{apiVersion: gate.sh/v1alpha1, kind: ` + kind + `, metadata: {name: ` + name + `, labels: {gate.sh/guarding: "true"}},
		spec: {` + spec + `, guards: [` + strings.ReplaceAll(strings.Join(guards, ", "), "$R", repository) + `]}}`)}
	n.settle(g)
	return g
}

// settle waits for the controller's verdict on a gate's present spec, and then for the API server to go by it.
func (n guarded) settle(g Gate) {
	n.T.Helper()
	s := g.WaitFor("a verdict", func(Status) bool { return true })
	want := map[string]string{Opened: " is open", Closed: " is closed"}[s.State]
	if s.Revision != "" {
		want += " for revision " + s.Revision
	}
	if s.State == Closed {
		want += ": " + s.Message()[:min(len(s.Message()), 100)]
	}
	n.waitRefusal(workload("DaemonSet", "name: probe-"+g.GetName(), "a=a"), g.GetName()+want)
}

// dryRun applies a manifest on the server's side, and returns the refusal or "".
func (n guarded) dryRun(manifest string) string {
	n.T.Helper()
	u := n.Parse(manifest)
	if _, err := n.ClientFor(u).Apply(n.T.Context(), u.GetName(), u, metav1.ApplyOptions{FieldManager: "e2e", Force: true, DryRun: []string{metav1.DryRunAll}}); err != nil {
		return err.Error()
	}
	return ""
}

func (n guarded) expect(manifest, refusal string) error {
	got := n.dryRun(manifest)
	return Expect((got == "") == (refusal == "") && strings.Contains(got, strings.ReplaceAll(refusal, "$R", repository)), "%s\nwant the refusal %q, got %q", manifest, refusal, got)
}

func (n guarded) waitRefusal(manifest, refusal string) {
	n.T.Helper()
	Eventually(n.T, func() error { return n.expect(manifest, refusal) })
}

// waitRolledOut waits until the Deployment api has a ReplicaSet for its nth template.
func (n guarded) waitRolledOut(nth int) {
	n.T.Helper()
	n.RunKubectl("wait", "deployment/api", fmt.Sprint(`--for=jsonpath={.metadata.annotations.deployment\.kubernetes\.io/revision}=`, nth), "--timeout=1m")
}

func waitEnforced(g Gate, status, reason string, parts ...string) {
	g.Sandbox.T.Helper()
	g.WaitFor(fmt.Sprintf("Enforced=%s by %s with %q", status, reason, parts), func(s Status) bool {
		c := s.Condition("Enforced")
		return string(c.Status) == status && c.Reason == reason && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(c.Message, part) })
	})
}
