package enforce

import (
	"strings"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

// The parts share one cluster, and run in turn: the later ones disturb all of it.
func TestGuards(t *testing.T) {
	s := Dedicated(t, Heavy)
	s.Install()
	s.StartControllerManager("namespace-controller", "deployment-controller", "garbage-collector-controller", "validatingadmissionpolicy-status-controller")
	c := s.StartInstalled()
	for _, part := range []struct {
		name string
		run  func(guarded)
	}{
		{"what each guard covers", testCovering},
		{"images must be the revision", testImages},
		{"Docker Hub's spellings", testDockerHub},
		{"mirrors", testMirrors},
		{"init containers and image volumes", testPlacesOfAnImage},
		{"a tag with its digest", testDigests},
		{"a guard for every kind", testEveryKind},
		{"what was deleted can be put back", testPuttingBack},
		{"rollout undo", testRolloutUndo},
		{"helm rollback", testHelmRollback},
		{"restarts", testRestarts},
		{"exceptions", testExceptions},
		{"the plugin names other gates that guard the workload", testOtherGuardsAreNamed},
		{"kubectl", testKubectl},
		{"helm", testHelm},
		{"guards are no rule", testNoRule},
		{"labels", testLabels},
		{"a namespace can be deleted", testNamespaceDeletion},
		{"the change freeze", testFreeze},
		{"a ClusterGate's refusal quotes no evidence", testClusterRefusal},
		{"the policies have no type errors", testTypeChecks},
		{"faults", func(n guarded) { testFaults(n, c) }},
	} {
		t.Run(part.name, func(t *testing.T) { part.run(newGuarded(t, s.Plane)) })
	}
}

// change is a workload before and after, and what a refusal must say.
type change struct{ before, after, refusal string }

// judge has each change tried against a gate with one guard. Those with a past must differ in their names.
func (n guarded) judge(spec, guard string, changes ...change) {
	n.T.Helper()
	n = newGuarded(n.T, n.Plane)
	for _, c := range changes {
		if c.before != "" {
			n.Apply(c.before)
		}
	}
	n.gate("Gate", "g", spec, guard)
	for _, c := range changes {
		if err := n.expect(c.after, c.refusal); err != nil {
			n.T.Errorf("%s with %s, after %s\n%v", guard, spec, c.before, err)
		}
	}
}

func testCovering(n guarded) {
	const closed = "gate/g is closed: spec.when[0]"
	kinds := []string{"Deployment", "StatefulSet", "DaemonSet", "CronJob"}
	for _, guardedKind := range kinds {
		var changes []change
		for _, kind := range kinds {
			refusal := map[bool]string{true: closed}[kind == guardedKind]
			changes = append(changes,
				change{"", workload(kind, "name: new", "a=a"), refusal},
				change{workload(kind, "name: old", "a=a"), workload(kind, "name: old", "a=b"), refusal},
				change{"", workload(kind, "name: old, labels: {a: b}, annotations: {a: b}, finalizers: [example.com/a]", "a=a"), ""})
		}
		n.judge(never, "{kind: "+guardedKind+"}", changes...)
	}
	deployment := func(metadata string, containers ...string) string {
		return workload("Deployment", metadata, containers...)
	}
	n.judge(never, `{kind: Deployment, name: api}`,
		change{"", api("a=a"), closed},
		change{"", deployment("name: api-2", "a=a"), ""})
	const both = "labels: {tier: web, team: shop}"
	n.judge(never, `{kind: Deployment, matchLabels: {tier: web, team: shop}}`,
		change{"", deployment("name: a, "+both, "a=a"), closed},
		change{"", deployment("name: a, labels: {tier: web}", "a=a"), ""},
		change{"", deployment("name: a", "a=a"), ""},
		change{deployment("name: leaves, "+both, "a=a"), deployment("name: leaves", "a=b"), closed},
		change{deployment("name: joins", "a=a"), deployment("name: joins, "+both, "a=b"), closed})
	n.judge("revision: v2, "+never, `{kind: Deployment, repository: $R}`,
		change{"", api("a=$R:v2"), "gate/g is closed for revision v2: "},
		change{"", api("a=$R"), "is closed"},
		change{"", api("a=$R@" + digest), "is closed"},
		change{"", api("a=a", "+b=$R:v1"), "is closed"},
		change{"", api("a=$R-worker:v1", "b=$R/tool:v1"), ""},
		change{deployment("name: leaves", "a=$R:v1"), deployment("name: leaves", "a=other"), "is closed"})
	n.judge("revision: v2, "+never, `{kind: Deployment, repository: registry}`,
		change{"", api("a=registry:2"), "is closed"},
		change{"", api("a=registry:5000/other:2"), ""})
	n.judge(always, `{kind: Deployment}`, change{api("a=a"), api("a=b"), ""}, change{"", deployment("name: new", "a=a"), ""})
	n.judge(never+`, override: {state: Closed, reason: "one\ntwo `+strings.Repeat("🚧", 1000)+`"}`, `{kind: Deployment}`, change{"", api("a=a"), "one two 🚧"})
}

func testImages(n guarded) {
	const guard = `{kind: Deployment, name: api, repository: $R}`
	wrong := func(container, image string) string {
		return "container " + container + " must run that revision, not " + image
	}
	n.judge("revision: v2, "+always, guard,
		change{api("api=$R:v1", "proxy=proxy"), api("api=$R:v2", "proxy=proxy:2"), ""},
		change{"", api("api=$R:v2", "worker=$R:v2", "+migrate=$R:v2", "+other=other"), ""},
		change{"", api("api=$R:v3"), "gate/g is open for revision v2, but " + wrong("api", "$R:v3")},
		change{"", api("api=$R:v1", "proxy=proxy:2"), wrong("api", "$R:v1")},
		change{"", api("api=$R"), wrong("api", "$R")},
		change{"", api("api=$R:xv2"), wrong("api", "$R:xv2")},
		change{"", api("api=$R:v2@" + digest), wrong("api", "$R:v2@")},
		change{"", api("api=$R:v2", "worker=$R:v3"), wrong("worker", "$R:v3")},
		change{"", api("api=$R:v2", "+migrate=$R:v3"), wrong("migrate", "$R:v3")},
		change{"", api("api=other:v2"), "container api must go on using $R"},
		change{"", api("api=other", "decoy=$R:v2"), "container api must go on using $R"},
		change{"", api("renamed=other", "decoy=$R:v2"), "container api must go on using $R"})
	n.judge("revision: v2, "+always, guard,
		change{"", api("api=$R:v2"), ""},
		change{"", api("api=other"), "a container must use $R"},
		change{"", api("api=other", "+assets=$R:v2"), ""})
	n.judge(`revision: "`+digest+`", `+always, guard,
		change{"", api("api=$R@" + digest), ""},
		change{"", api("api=$R:any@" + digest), ""},
		change{"", api("api=$R:v2"), "must run"})
	n.judge(`revision: "v2@`+digest+`", `+always, guard,
		change{"", api("api=$R:v2@" + digest), ""},
		change{"", api("api=$R:v3@" + digest), "must run"},
		change{"", api("api=$R@" + digest), "must run"})
	n.judge(always, guard, change{"", api("api=$R:v2"), "gate/g is open, but it has no revision"})
	n.judge("revision: v2, "+always, `{kind: CronJob, repository: $R}`,
		change{workload("CronJob", "name: a", "a=$R:v1"), workload("CronJob", "name: a", "a=$R:v2"), ""},
		change{"", workload("CronJob", "name: a", "a=$R:v3"), wrong("a", "$R:v3")})
}

func testKubectl(n guarded) {
	const guard, closed = `{kind: Deployment, repository: $R}`, "gate/api is closed for revision v3"
	setImage := "set image deployment/api api=" + repository
	n.Does("apply -f -", api("api=$R:v1"))
	n.waitRolledOut(1)
	n.gate("Gate", "api", "revision: v2, "+always, guard)
	n.IsRefused("must run that revision", setImage+":v3")
	n.Does(setImage + ":v2")
	n.waitRolledOut(2)
	n.IsRefused("must run that revision, not "+repository+":v1", "rollout undo deployment/api")

	n.gate("Gate", "api", "revision: v3, "+never, guard)
	n.IsRefused(closed, setImage+":v3")
	n.IsRefused(closed, "set env deployment/api A=b")
	n.IsRefused(closed, "rollout undo deployment/api")
	n.IsRefused(closed, "apply -f -", api("api=$R:v3"))
	n.IsRefused(closed, "apply --server-side --force-conflicts -f -", api("api=$R:v3"))
	n.IsRefused(closed, "replace -f -", api("api=$R:v3"))
	n.IsRefused(closed, "create -f -", workload("Deployment", "generateName: api-", "api=$R:v3"))
	for _, metadata := range []string{`{"annotations":{"a":"b"}}`, `{"labels":{"a":"b"}}`, `{"finalizers":["example.com/a"]}`} {
		n.IsRefused(closed, `patch deployment/api -p {"spec":{"template":{"metadata":`+metadata+`}}}`)
	}
	n.IsRefused(closed, "delete deployment/api")
	n.IsRefused(closed, "delete --raw /apis/apps/v1/namespaces/"+n.NS+"/deployments")

	n.Does("apply -f -", api("api=$R:v2"))
	n.Does("apply --server-side --force-conflicts -f -", api("api=$R:v2"))
	n.Does("scale deployment/api --replicas=3")
	n.Does(`patch deployment/api -p {"spec":{"replicas":2}}`)
	n.Does("annotate deployment/api a=b")
	n.Does("rollout restart deployment/api")
	n.waitRolledOut(3)

	n.T.Log("several gates must all agree")
	n.gate("Gate", "api", "revision: v1, "+always, guard)
	n.gate("Gate", "second", never, `{kind: Deployment, name: api}`)
	n.IsRefused("gate/second is closed", "rollout undo deployment/api --to-revision=1")
	n.gate("Gate", "second", always, `{kind: Deployment, name: api}`)
	n.Does("rollout undo deployment/api --to-revision=1")
	AssertContains(n.T, n.Does("gate explain api"), "Guards: each Deployment that uses "+repository)
	n.Does("delete deployment/api --cascade=foreground")
}

func testHelm(n guarded) {
	chart := Chart(n.T, api("api=$R:{{ .Values.tag }}"))
	for _, helm := range []Helm{Helm3, Helm4} {
		n := newGuarded(n.T, n.Plane)
		upgrade := func(tag, want string) {
			n.T.Helper()
			out, _ := helm.Run(n.T, n.Kubeconfig, "upgrade", "--install", "api", chart, "--namespace="+n.NS, "--set=tag="+tag)
			AssertContains(n.T, out, want)
		}
		upgrade("v1", "STATUS: deployed")
		n.gate("Gate", "api", "revision: v2, "+never, `{kind: Deployment, repository: $R}`)
		upgrade("v1", "STATUS: deployed")
		upgrade("v2", "gate/api is closed for revision v2")
		n.gate("Gate", "api", "revision: v2, "+always, `{kind: Deployment, repository: $R}`)
		upgrade("v3", "must run that revision")
		upgrade("v2", "STATUS: deployed")
		AssertEqual(n.T, "the image", n.Does("get deployment/api -o jsonpath={..image}"), repository+":v2")
	}
}

func testNoRule(n guarded) {
	const labelled = `{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: bad, labels: {gate.sh/guarding: "true"}}, spec: {`
	for spec, why := range map[string]string{
		`guards: [{kind: Deployment}]`:                                          "a gate needs at least one target",
		always + `, guards: [{kind: Pod}]`:                                      "spec.guards[0].kind",
		always + `, guards: [{name: a}]`:                                        "a kind or a repository",
		always + `, guards: [{kind: Job, anyDigest: true}]`:                     "need a repository",
		always + `, guards: [{repository: a, mirrors: ["b:v1"]}]`:               "with no tag or digest",
		always + `, guards: [{kind: Deployment, name: a, matchLabels: {a: b}}]`: "name or matchLabels, never both",
		always + `, guards: [{kind: Deployment, repository: "shop/api:v1"}]`:    "with no tag or digest",
		always + `, guards: [{kind: Deployment, repository: "api:5000"}]`:       "with no tag or digest",
	} {
		n.IsRefused(why, "apply -f -", labelled+spec+"}}")
		n.AssertEval([]string{labelled + spec + "}}"}, []string{"--local"}, 2, why)
	}
	bad := n.gate("Gate", "bad", always, `{kind: Deployment, matchLabels: {"not a key": a}}`)
	AssertContains(n.T, bad.WaitReason(InvalidSpec).Message(), "spec.guards[0].matchLabels")

	n.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: $NS}, spec: {rules: {` + always + `, consolidation: {for: 1s}}}}`)
	g := n.gate("Gate", "classy", "className: $NS")
	g.WaitOpened()
	g = n.gate("Gate", "classy", "className: $NS", `{kind: CronJob}`)
	g.AssertNeverClosedAgain()

	n.T.Log("a gate that is being deleted is not open")
	g.Patch(`metadata: {finalizers: [example.com/keep]}`)
	g.Delete()
	n.waitRefusal(workload("CronJob", "name: a", "a=a"), "gate/classy is closed: it is being deleted")
	g.Patch(`metadata: {finalizers: null}`)
	n.waitRefusal(workload("CronJob", "name: a", "a=a"), "")
}

func testLabels(n guarded) {
	const needsLabel = `spec.guards needs the label gate.sh/guarding: "true"`
	unlabelled := `{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: g}, spec: {` + never + `, guards: [{kind: Deployment}]}}`
	n.IsRefused(needsLabel, "apply -f -", unlabelled)
	n.AssertEval([]string{unlabelled}, []string{"--local"}, 1, "Not enforced: the guards stop nobody: the gate lacks the label")
	g := n.gate("Gate", "g", never, `{kind: Deployment}`)
	waitEnforced(g, "True", "PolicyInForce", "the guards")
	n.IsRefused(needsLabel, "label gate/g gate.sh/guarding-")
	Must(n.T, newGuarded(n.T, n.Plane).expect(api("a=a"), ""))

	n.Does("label namespace " + n.NS + " gate.sh/guards-")
	lacks := "namespace " + n.NS + " lacks the label gate.sh/guards=enforced"
	waitEnforced(g, "False", "LabelMissing", lacks)
	n.waitRefusal(api("a=a"), "")
	AssertContains(n.T, n.Does("gate explain g"), "Not enforced: ", lacks)
	n.AssertEval([]string{n.Does("get gate/g -o yaml")}, nil, 1, lacks)

	// So many labels that the controller caches no outline of them.
	var many []string
	for range 100 {
		many = append(many, MarkerName()+"=a")
	}
	n.Does("label namespace " + n.NS + " gate.sh/guards=enforced " + strings.Join(many, " "))
	waitEnforced(g, "True", "PolicyInForce")
}

func testNamespaceDeletion(n guarded) {
	n.Apply(api("a=a"))
	g := n.gate("Gate", "g", never, `{kind: Deployment}`)
	g.Patch(`metadata: {finalizers: [example.com/keep]}`) // so that it outlasts the workload
	n.Does("delete namespace " + n.NS + " --wait=false")
	n.RunKubectl("wait", "deployment/api", "--for=delete", "--timeout=100s")
}

func testFreeze(n guarded) {
	n.Apply(api("a=a"))
	freeze := Gate{Applied: n.Apply(RecipeText(n.T, "guards/change-freeze"))}
	defer freeze.Delete()
	waitEnforced(freeze, "True", "PolicyInForce")
	n.Does("gate close clustergate/change-freeze --reason incident")
	for _, in := range []guarded{n, newGuarded(n.T, n.Plane)} {
		for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet", "CronJob"} {
			in.waitRefusal(workload(kind, "name: api", "a=b"), "clustergate/change-freeze is closed: closed by hand")
		}
	}
	Must(n.T, guarded{n.Plane.Sandbox(n.T).Admin()}.expect(api("a=b"), ""))
	n.Does("gate open clustergate/change-freeze --reason hotfix --for 1h")
	n.waitRefusal(api("a=b"), "")
}

func testClusterRefusal(n guarded) {
	n.Lamp("a", "xq7config")
	g := Gate{Applied: n.Apply(`{apiVersion: gate.sh/v1alpha1, kind: ClusterGate, metadata: {name: $NS, labels: {gate.sh/guarding: "true"}},
		spec: {guards: [{kind: Deployment}], targets: [{selector: {apiVersion: v1, kind: ConfigMap, namespace: $NS, name: a}, validators: [` + IsLit + `]}]}}`)}
	defer g.Delete()
	AssertContains(n.T, g.WaitNotMet().Message(), "xq7config")
	refusalEnds := func(want string) {
		n.T.Helper()
		Eventually(n.T, func() error {
			got := n.dryRun(api("a=a"))
			Must(n.T, Expect(!strings.Contains(got, "xq7config"), "the refusal quotes evidence: %s", got))
			return Expect(strings.HasSuffix(got, "clustergate/"+n.NS+" is closed: "+want), "want %q at the end of %q", want, got)
		})
	}
	refusalEnds("for the cause, run kubectl gate explain clustergate/" + n.NS)
	g.Patch(`spec: {override: {state: Closed, reason: "incident\n42", until: "2999-01-01T00:00:00Z"}}`)
	refusalEnds("closed by hand until 2999-01-01T00:00:00Z: incident 42")
	g.Patch(`spec: {override: null, targets: null, when: [{dateRange: {from: "2099-01-01"}}]}`)
	refusalEnds("it opens at 2099-01-01T00:00:00Z")
}

func testTypeChecks(n guarded) {
	Eventually(n.T, func() error {
		return Expect(n.Does("get validatingadmissionpolicies -o jsonpath={.items[*].status.observedGeneration}") ==
			n.Does("get validatingadmissionpolicies -o jsonpath={.items[*].metadata.generation}"), "not all policies have been checked")
	})
	AssertEqual(n.T, "warnings", n.Does("get validatingadmissionpolicies -o jsonpath={.items[*].status.typeChecking.expressionWarnings}"), "")
}

func testFaults(n guarded, c *Controller) {
	t := n.T
	outside := guarded{n.Plane.Sandbox(t).Admin()}
	n.Apply(api("a=a"))
	closed := n.gate("Gate", "closed", never, `{kind: Deployment}`)
	open := n.gate("Gate", "open", always, `{kind: StatefulSet}`)
	database := workload("StatefulSet", "name: database", "a=a")

	t.Log("without a policy, the gates say so")
	n.Does("delete validatingadmissionpolicybinding gate-controller-guards gate-controller-guarding")
	waitEnforced(closed, "False", "PolicyMissing", "gate.sh/policy=guards")
	unlabelled := `{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: unlabelled}, spec: {` + never + `, guards: [{kind: CronJob}]}}`
	n.waitRefusal(unlabelled, "")
	late := Gate{Applied: n.Apply(unlabelled)}
	n.Does("apply -f " + PoliciesDir)
	waitEnforced(closed, "True", "PolicyInForce")
	waitEnforced(late, "False", "LabelMissing", "gate.sh/guarding=true")
	n.waitRefusal(strings.Replace(unlabelled, "CronJob", "DaemonSet", 1), "needs the label")
	n.Does("gate promote unlabelled v1")
	unenforced, _ := c.Metric(t, "gate_unenforced_gates", `namespace="`+n.NS+`"`)
	AssertEqual(t, "gate_unenforced_gates", unenforced, 1)
	n.settle(closed)

	t.Log("without a controller the last verdicts stand, and a restarted API server lets nothing slip")
	Must(t, c.ShutDown())
	Must(t, n.RestartAPIServer(t.Context()))
	Must(t, outside.expect(api("a=b"), ""))
	n.Does("scale deployment/api --replicas=2")
	Eventually(t, func() error {
		refusal := n.dryRun(api("a=b"))
		Must(t, Expect(refusal != "", "a change has passed a closed gate"))
		return Expect(strings.Contains(refusal, "gate/closed is closed"), "the refusal is %s", refusal)
	})
	n.waitRefusal(database, "")
	open.Patch(`spec: {revision: v2}`)
	n.waitRefusal(database, "gate/open is closed for revision v2: the controller has not evaluated its present spec yet")

	t.Log("the plugin does not take a status at its word once the policies have gone")
	AssertEqual(t, "explain finds fault with the guards", strings.Contains(n.Does("gate explain closed"), "Not enforced"), false)
	n.Does("label namespace " + n.NS + " gate.sh/guards-")
	AssertContains(t, n.Does("gate explain closed"), "Not enforced: the guards stop nobody: namespace "+n.NS+" lacks the label")
	n.Does("delete -f " + PoliciesDir)
	waitEnforced(closed, "True", "PolicyInForce")
	AssertContains(t, n.Does("gate explain closed"), "Not enforced: the guards stop nobody: no ValidatingAdmissionPolicy")
	AssertContains(t, n.Does("gate explain closed -o json"), `"notEnforced": "the guards stop nobody`)
	viewer := n.Sandbox.Person("viewer")
	n.Does("create rolebinding viewer --clusterrole=gate-controller-view --user=viewer")
	viewer.WaitUntilAllowed("get", "gates")
	AssertContains(t, viewer.Does("gate explain closed"), "Enforcement not checked: you may not read")
}
