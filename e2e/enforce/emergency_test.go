package enforce

import (
	"strings"

	. "gate.sh/controller/e2e/harness"
)

const mayRollBack = "allowRollback: {for: 1h}, "

func (n guarded) assertRuns(tag string) {
	n.T.Helper()
	AssertEqual(n.T, "the image", n.Does("get deployment/api -o jsonpath={..containers[0].image}"), repository+":"+tag)
}

func testPuttingBack(n guarded) {
	n.gate("Gate", "api", "revision: v1, "+always, ofRepository)
	n.Does("apply -f -", api("api=$R:v1"))
	n.gate("Gate", "api", "revision: v2, "+always, ofRepository)
	n.IsRefused("would not admit this workload again", "replace --force -f -", api("api=$R:v1"))
	n.assertRuns("v1")

	n.gate("Gate", "api", "revision: v2, "+mayRollBack+always, ofRepository)
	n.gate("Gate", "api", "revision: v3, "+mayRollBack+always, ofRepository)
	n.Does("replace --force -f -", api("api=$R:v1"))
	n.assertRuns("v1")
	n.IsRefused("must run that revision", "create -f -", workload("Deployment", "name: other", "api=$R:v0"))

	n.gate("Gate", "api", "revision: v4, "+always, ofRepository)
	n.Does("annotate deployment/api gate.sh/delete-for-good=true")
	n.Does("delete deployment/api")
}

func testRolloutUndo(n guarded) {
	for i, tag := range []string{"v1", "v2"} {
		n.gate("Gate", "api", "revision: "+tag+", "+mayRollBack+always, ofRepository)
		n.Does("apply -f -", api("api=$R:"+tag))
		n.waitRolledOut(i + 1)
	}
	n.gate("Gate", "api", "revision: v2, override: {state: Closed, reason: incident}, "+mayRollBack+always, ofRepository)
	n.IsRefused("closed by hand: incident", "rollout undo deployment/api")

	n.gate("Gate", "api", "revision: v3, "+mayRollBack+never, ofRepository)
	n.Does("rollout undo deployment/api")
	n.waitRolledOut(3)
	n.assertRuns("v1")
	n.IsRefused("is closed for revision v3", "rollout undo deployment/api") // which would go forward again
}

func testHelmRollback(n guarded) {
	chart := Chart(n.T, api("api=$R:{{ .Values.tag }}"))
	// The class is where a policy cannot see allowRollback.
	n.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: $NS}, spec: {rules: {` + mayRollBack + always + `}}}`)
	for helm, setUp := range map[Helm]struct{ rules, atomic string }{
		Helm3: {mayRollBack + always, "--atomic"},
		Helm4: {"className: " + n.NS, "--rollback-on-failure"},
	} {
		n := newGuarded(n.T, n.Plane)
		run := func(command, want string) {
			n.T.Helper()
			out, _ := helm.Run(n.T, n.Kubeconfig, append(strings.Fields(command), "--namespace="+n.NS)...)
			AssertContains(n.T, out, want)
		}
		for _, tag := range []string{"v1", "v2"} {
			n.gate("Gate", "api", "revision: "+tag+", "+setUp.rules, ofRepository)
			run("upgrade --install api "+chart+" --set=tag="+tag, "STATUS: deployed")
		}
		run("rollback api 1", "Rollback was a success")
		n.assertRuns("v1")
		run("upgrade api "+chart+" --set=tag=v2 --timeout=2s "+setUp.atomic, "UPGRADE FAILED") // no Pod gets ready here
		n.assertRuns("v1")
	}
}

func testRestarts(n guarded) {
	n.Does("apply -f -", api("api=$R:v1"))
	n.gate("Gate", "api", "revision: v2, "+never, ofRepository)
	const closed = "gate/api is closed"
	for _, key := range []string{"cattle.io/timestamp", "reloader.stakater.com/last-reloaded-from"} {
		n.IsRefused(closed, `patch deployment/api -p {"spec":{"template":{"metadata":{"annotations":{"`+key+`":"now","a":"b"}}}}}`)
		n.Does(`patch deployment/api -p {"spec":{"template":{"metadata":{"annotations":{"` + key + `":"now"}}}}}`)
	}
	n.IsRefused(closed, "set env deployment/api STAKATER_SETTINGS_CONFIGMAP=1 A=b")
	n.Does("set env deployment/api STAKATER_SETTINGS_CONFIGMAP=1")
	n.Does("set env deployment/api STAKATER_SETTINGS_CONFIGMAP=2 STAKATER_TLS_SECRET=1")
}

// freeze makes a closed ClusterGate that guards all Deployments, until the test ends.
func (n guarded) freeze() Gate {
	g := Gate{Applied: n.Apply(`{apiVersion: gate.sh/v1alpha1, kind: ClusterGate, metadata: {name: freeze, labels: {gate.sh/guarding: "true"}},
		spec: {guards: [{kind: Deployment}], ` + never + `}}`)}
	g.WaitNotMet()
	n.waitRefusal(workload("Deployment", "name: probe", "a=a"), "clustergate/freeze is closed")
	return g
}

func (n guarded) thaw(freeze Gate) {
	freeze.Delete()
	n.waitRefusal(workload("Deployment", "name: probe", "a=a"), "")
}

func testOtherGuardsAreNamed(n guarded) {
	n.gate("Gate", "api", "revision: v1, "+always, ofRepository)
	n.gate("Gate", "unrelated", "revision: v1, "+never, `{kind: Deployment, repository: registry.example.com/shop/other}`)
	defer n.thaw(n.freeze())
	for _, command := range []string{"gate explain api", "gate wait api"} {
		out := n.Does(command)
		AssertContains(n.T, out, "ClusterGate freeze", "each Deployment")
		AssertEqual(n.T, "names the unrelated gate: "+out, strings.Contains(out, "unrelated"), false)
	}
	n.Does("gate except clustergate/freeze --workload " + n.NS + " --for 1h --reason incident")
	AssertEqual(n.T, "wait under an exception", n.Does("gate wait api"), "Gate "+n.NS+"/api is open\n")
}

func testExceptions(n guarded) {
	other := newGuarded(n.T, n.Plane)
	freeze := n.freeze()
	defer n.thaw(freeze)
	const closed = "clustergate/freeze is closed"
	AssertContains(n.T, n.Does("gate except clustergate/freeze --workload "+n.NS+"/api --for 1h --reason outage"), "leaves "+n.NS+"/api alone until")
	n.waitRefusal(api("a=a"), "")
	Must(n.T, n.expect(workload("Deployment", "name: web", "a=a"), closed))
	Must(n.T, other.expect(api("a=a"), closed))
	AssertContains(n.T, n.Does("gate explain clustergate/freeze"), "Exception: "+n.NS+"/api", "outage")

	n.Does("gate except clustergate/freeze --workload " + other.NS + " --for 1h --reason migration")
	other.waitRefusal(workload("Deployment", "name: web", "a=a"), "")
	n.Does("gate except clustergate/freeze --workload " + n.NS + "/api --end")
	n.waitRefusal(api("a=a"), closed)
	Must(n.T, other.expect(api("a=a"), ""))
	freeze.Current().WaitNotMet()
	freeze.AssertStates(Closed)

	n.IsRefused("only a ClusterGate", "gate except api --workload shop --for 1h --reason outage")
	n.IsRefused("only a ClusterGate", "apply -f -", `{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: a},
		spec: {`+always+`, exceptions: [{namespace: a, until: "2999-01-01T00:00:00Z"}]}}`)
}
