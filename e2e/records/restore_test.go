package records

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	. "gate.sh/controller/e2e/harness"
)

// restoreOrder is Velero's: a fixed list, and then the other resources by the alphabet.
var restoreOrder = []string{
	"namespaces", "rolebindings", "configmaps", "pods", "replicasets.apps",
	"cronjobs.batch", "deployments.apps", "gateapprovals.gate.sh", "gateclasses.gate.sh", "gaterecords.gate.sh", "gates.gate.sh", "statefulsets.apps",
}

func backUp(s *Sandbox) (objects []unstructured.Unstructured) {
	for _, resource := range restoreOrder {
		args := []string{"get", resource, "-o=json", "--show-managed-fields"}
		if resource == "namespaces" {
			args = append(args, "--field-selector=metadata.name="+s.NS)
		}
		var list unstructured.UnstructuredList
		Must(s.T, list.UnmarshalJSON([]byte(s.RunKubectl(args...))))
		Must(s.T, Expect(len(list.Items) > 0, "there are no %s to back up", resource))
		objects = append(objects, list.Items...)
	}
	return objects
}

// restore creates each object without its status and its identity, and then puts its managedFields back, as Velero does.
func restore(velero Person, objects []unstructured.Unstructured) {
	for _, u := range objects {
		for _, field := range []string{"generateName", "uid", "resourceVersion", "generation", "creationTimestamp", "ownerReferences"} {
			unstructured.RemoveNestedField(u.Object, "metadata", field)
		}
		delete(u.Object, "status")
		for _, label := range []string{"velero.io/backup-name", "velero.io/restore-name"} {
			Must(velero.T, unstructured.SetNestedField(u.Object, "nightly", "metadata", "labels", label))
		}
		manifest, err := u.MarshalJSON()
		Must(velero.T, err)
		name := strings.TrimSpace(velero.Does("create -o name -f -", string(manifest)))
		if patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{"managedFields": u.GetManagedFields()}}); u.GetKind() != "Namespace" {
			out, err := velero.Try("", "patch", name, "--type=merge", "-p", string(patch))
			Must(velero.T, Expect(err == nil, "patch %s: %v\n%s", name, err, out))
		}
	}
}

func workload(kind, name, revision string) string {
	pod := fmt.Sprintf(`{metadata: {labels: {app: %[1]s}}, spec: {restartPolicy: Always, containers: [{name: a, image: "registry.example.com/%[1]s:%[2]s"}]}}`, name, revision)
	version, spec := "apps/v1", `selector: {matchLabels: {app: `+name+`}}, template: `+pod
	if kind == "CronJob" {
		version, spec = "batch/v1", `schedule: "0 0 1 1 *", jobTemplate: {spec: {template: `+strings.Replace(pod, "Always", "Never", 1)+`}}`
	}
	return `{apiVersion: ` + version + `, kind: ` + kind + `, metadata: {name: ` + name + `}, spec: {` + spec + `}}`
}

func guardingGate(name, spec string) string {
	return strings.Replace(lockedGate(name, spec+`, guards: [{repository: registry.example.com/`+name+`}]`), "labels: {", `labels: {gate.sh/guarding: "true", `, 1)
}

// deploy waits until the API server has learnt that the gate is open.
func (m team) deploy(kind, name, revision string) {
	m.T.Helper()
	Eventually(m.T, func() error {
		out, err := m.dev.Try(workload(kind, name, revision), "apply", "-f", "-")
		return Expect(err == nil, "%s", out)
	})
}

func TestRestoreIntoAFreshCluster(t *testing.T) {
	old := Dedicated(t, Heavy, Heavy)
	fresh := old.OtherCluster()
	oldController := install(old, "deployment-controller", "replicaset-controller")
	controller := install(fresh, "deployment-controller", "replicaset-controller")
	old.WaitForPolicies()

	m := newTeam(old)
	m.RunKubectl("label", "namespace", m.NS, "gate.sh/guards=strict")
	m.Lamp("lamp", Lit)
	m.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: production}, spec: {rules: {allowRollback: {for: 1h},
		targets: [{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: staging}, validators: [{passed: {}}]}], when: [{approval: {groups: [sre], expireAfter: 1d}}]}}}`)
	m.Apply(lockedGate("staging", always))
	for _, revision := range []string{"v1", "v2", "v3", "v4"} {
		m.dev.Does("gate promote staging " + revision)
		says(old, "staging", Opened)
	}
	for _, name := range []string{"api", "db", "report", "hotfixed", "waiting"} {
		m.Apply(guardingGate(name, `className: production`))
		m.release(name, "v1")
	}
	m.deploy("Deployment", "api", "v1")
	m.release("api", "v2")
	m.deploy("Deployment", "api", "v2")
	m.deploy("StatefulSet", "db", "v1")
	m.dev.Does("gate promote db v2") // so the gate is closed, and would refuse what runs
	says(old, "db", Closed)
	m.deploy("CronJob", "report", "v1")
	m.release("report", "v2")
	m.dev.Does("gate promote report v1")
	says(old, "report", Opened, "rollback")
	m.dev.Does("gate promote hotfixed v9")
	m.onCall.Does("gate open hotfixed --revision v9 --reason=incident")
	m.release("waiting", "v2")
	m.bob.Does("gate reject waiting --revision v2")
	says(old, "waiting", Closed, "rejected by bob")
	before := map[string]Status{}
	for name, state := range map[string]string{"staging": Opened, "api": Opened, "db": Closed, "report": Opened, "hotfixed": Opened, "waiting": Closed} {
		before[name] = says(old, name, state)
	}
	waitStory(old, "waiting", "v2", "Requested dev", "Approved ann", "Passed", "Rejected bob")
	waitMetric(t, oldController, 0, "gate_record_backlog")
	backup, recorded := backUp(old), len(recordsIn(old))

	fresh.WaitForPolicies()
	velero := team{Sandbox: fresh}.account("velero", "velero")
	fresh.NS = old.NS
	restore(velero, backup)

	for name, want := range before {
		got := ExistingGate(fresh, fresh.NS, name).WaitFor(want.String(), func(s Status) bool { return s.State == want.State && strings.HasPrefix(s.Message(), want.Message()) })
		AssertEqual(t, "the passed revisions of "+name, got.PassedRevisions, want.PassedRevisions)
		if want.State == Closed {
			ExistingGate(fresh, fresh.NS, name).AssertStates(Closed)
		}
	}
	waitStory(fresh, "api", "v2", "Requested dev", "Approved ann", "Passed", "Restored")
	waitMetric(t, controller, 0, "gate_record_backlog")
	AssertEqual(t, "the number of records", len(recordsIn(fresh)), recorded)

	t.Log("the namespace is guarded again, and the approvals outlast a restart")
	m = team{Sandbox: fresh, dev: fresh.Person("dev", "shop")}
	m.deploy("Deployment", "api", "v1")
	m.dev.IsRefused("must run that revision", "apply -f -", workload("Deployment", "api", "v3"))
	Must(t, controller.Crash())
	fresh.StartInstalled().WaitEvaluations(t, len(before))
	fresh.RunKubectl("gate", "promote", "staging", "v5")
	says(fresh, "staging", Opened)
	api := ExistingGate(fresh, fresh.NS, "api")
	api.WaitOpened()
	api.AssertNeverClosedAgain()

	t.Log("a gate that is made anew with other rules inherits nothing")
	fresh.RunKubectl("delete", "gate", "staging")
	fresh.Apply(lockedGate("staging", `revision: v5, when: [{approval: {}}]`))
	AssertEqual(t, "passed", says(fresh, "staging", Closed).Passed(), nil)
	says(fresh, "api", Closed, "has not passed")
	AssertEqual(t, "whether the old records stay", slices.ContainsFunc(recordsIn(fresh), func(r record) bool { return r.Spec.Gate.Name == "staging" && r.Spec.Revision == "v1" }), true)
}

// testRebuild runs the manual's commands, for one namespace in place of all.
func testRebuild(m team) {
	page, err := os.ReadFile(filepath.Join(Root, "docs", "operating", "restore.md"))
	Must(m.T, err)
	dir := m.T.TempDir()
	run := func(start string) Waiter {
		script := strings.Join(regexp.MustCompile(`(?m)^ *`+start+`.*$`).FindAllString(string(page), -1), "\n")
		return StartScript(m.Sandbox, dir, strings.ReplaceAll(script, " -A ", " -n "+m.NS+" "), "KUBECONFIG="+m.Kubeconfig)
	}
	const rules = `targets: [{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: staging}, validators: [{passed: {}}]}], when: [{approval: {}}]`
	applyGit := func() {
		m.Apply(lockedGate("staging", `revision: v2, `+always))
		for _, name := range []string{"api", "web"} {
			m.Apply(strings.Replace(lockedGate(name, `revision: v1, `+rules), "labels: {", "labels: {tier: production, ", 1))
		}
	}
	loseAll := func() { m.RunKubectl("delete", "gates,gaterecords", "--all") }
	m.Apply(lockedGate("staging", `revision: v1, `+always))
	says(m.Sandbox, "staging", Opened)
	m.dev.Does("gate promote staging v2")
	applyGit()
	for _, name := range []string{"api", "web"} {
		says(m.Sandbox, name, Closed, "found none")
		m.ann.Does("gate approve " + name + " --revision v1")
	}
	waitRecords(m.Sandbox, "staging v1 Passed", "staging v2 Passed", "api v1 Passed", "web v1 Passed")
	run("kubectl gate records").Exits(0)

	loseAll()
	run("kubectl create").Exits(0)
	applyGit()
	says(m.Sandbox, "api", Opened, "all rules hold")
	waitStory(m.Sandbox, "web", "v1", "Requested", "Approved ann", "Passed", "Restored")
	waitStory(m.Sandbox, "api", "v1", "Requested", "Approved ann", "Passed", "Restored")
	waitStory(m.Sandbox, "staging", "v2", "Requested dev", "Passed", "Restored")

	loseAll()
	applyGit()
	says(m.Sandbox, "api", Closed, "has not passed")
	run("kubectl gate open").Exits(0, "/web is overridden: Opened for revision v1")
	says(m.Sandbox, "api", Opened, "rebuilding the cluster")
}
