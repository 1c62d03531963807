package enforce

import (
	"slices"
	"strings"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

var builtInKinds = []string{"Deployment", "StatefulSet", "DaemonSet", "CronJob", "Job", "ReplicaSet", "ReplicationController", "Pod"}

const unguarded = "no locked gate of this namespace guards"

// tenant is someone with the role admin in a strict namespace.
type tenant struct {
	guarded
	platform guarded
}

func newTenant(s *Sandbox) tenant {
	platform, own := guarded{s.Admin()}, s.Person("tenant")
	platform.Does("create rolebinding admin --clusterrole=admin --user=tenant")
	platform.Does("create role debug --verb=patch --resource=pods/ephemeralcontainers")
	platform.Does("create rolebinding debug --role=debug --user=tenant")
	own.WaitUntilAllowed("create", "gates")
	own.WaitUntilAllowed("create", "pods")
	return tenant{guarded{own}, platform}
}

func (n tenant) makeStrict() {
	n.platform.Does("annotate namespace " + n.NS + " gate.sh/unguarded-images=busybox,registry.example.com/base/*")
	n.platform.Does("label namespace " + n.NS + " gate.sh/guards=strict")
	n.waitRefusal(workload("Pod", "name: probe", "a=probe"), unguarded)
}

func lockedGate(name, spec string) string {
	return `{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: ` + name + `, labels: {gate.sh/locked: "true", gate.sh/guarding: "true"}},
		spec: {` + strings.ReplaceAll(spec, "$R", repository) + `}}`
}

// Only v1 ever passes these rules.
const onlyV1 = "when: [{field: spec.revision, equals: v1}]"

func (n tenant) waitForPods(prefixes ...string) {
	n.T.Helper()
	Eventually(n.T, func() error {
		names := strings.Fields(n.Does("get pods -o jsonpath={.items[*].metadata.name}"))
		missing := slices.DeleteFunc(slices.Clone(prefixes), func(prefix string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, prefix) })
		})
		return Expect(len(missing) == 0, "no Pods for %v among %v", missing, names)
	})
}

func TestStrictNamespaces(t *testing.T) {
	s := Dedicated(t, Heavy)
	s.Install()
	s.StartControllerManager("clusterrole-aggregation-controller", "serviceaccount-controller", "namespace-controller", "garbage-collector-controller",
		"deployment-controller", "replicaset-controller", "replicationcontroller-controller", "statefulset-controller", "daemonset-controller", "job-controller", "cronjob-controller")
	s.Apply(`{apiVersion: v1, kind: Node, metadata: {name: node}}`).Patch(`spec: {taints: null}`)
	s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: production}, spec: {rules: {` + onlyV1 + `}}}`)
	c := s.StartInstalled()
	part := func(name string, run func(tenant)) { t.Run(name, func(t *testing.T) { run(newTenant(s.Sandbox(t))) }) }
	part("no way to an unreleased image", testUnreleasedImages)
	part("admitted workloads go on while the gate is closed", testAdmittedWorkloads)
	part("teams create their own gates", testOwnGates)
	part("the controller may do no more", testListingRights)
	part("a gate that is deleted while the controller is down", func(n tenant) {
		n.ownGate()
		Must(n.T, c.ShutDown())
		n.Does("delete gate/api --wait=false")
		n.waitRefusal(api("a=$R:v2"), "it is being deleted")
		n.IsRefused("changing its finalizers", `patch gate/api --type=merge -p {"metadata":{"finalizers":null}}`)

		n.T.Log("an administrator can force it, and the next controller tidies up")
		n.platform.Does(`patch gate/api --type=merge -p {"metadata":{"finalizers":null}}`)
		s.StartInstalled()
		n.waitRefusal(api("a=$R:v2"), unguarded)
	})
}

func testUnreleasedImages(n tenant) {
	n.Does("create -f -", workload("Deployment", "name: api, labels: {app: api}", "a=$R:v2"))
	n.waitRolledOut(1)
	old := strings.TrimSpace(n.Does("get replicasets -o name"))
	n.Does("set image deployment/api a=" + repository + ":v1")
	n.Does("scale deployment/api --replicas=0")
	n.RunKubectl("wait", old, "--for=jsonpath={.spec.replicas}=0", "--timeout=1m")
	n.makeStrict()
	// The guard names less than the namespace makes it cover.
	g := Gate{Applied: n.Apply(lockedGate("api", "revision: v1, "+onlyV1+", guards: [{kind: Deployment, matchLabels: {app: api}, repository: $R}]"))}
	g.WaitOpened()
	waitEnforced(g, "True", "PolicyInForce")
	n.waitRefusal(workload("Pod", "name: probe", "a=$R:v1"), "")

	for _, kind := range builtInKinds {
		for image, refusal := range map[string]string{
			"$R:v1": "", "busybox:1": "", "registry.example.com/base/go:1": "",
			"$R:v2": "gate/api ", "registry.example.com/shop/copy:v2": unguarded,
		} {
			if err := n.expect(workload(kind, "name: new", "a="+image), refusal); err != nil {
				n.T.Error(err)
			}
		}
	}

	n.Does("run once --image=" + repository + ":v1")
	n.IsRefused("has not passed", "run twice --image="+repository+":v2")
	n.IsRefused("must run that revision", "create job once --image="+repository+":v2")
	n.IsRefused("has not passed", "set image pod/once once="+repository+":v2")
	n.IsRefused("has not passed", "debug once --profile=general --image="+repository+":v2")
	n.IsRefused(unguarded, "debug once --profile=general --image=alpine")
	n.Does("debug once --profile=general --image=busybox")

	n.IsRefused("from zero", "scale "+old+" --replicas=1")
	n.IsRefused("has not passed", "patch "+old+` -p {"spec":{"replicas":1}}`)

	n.Does("label deployment/api app-")
	n.IsRefused("must run that revision", "set image deployment/api a="+repository+":v2")
	n.IsRefused("must run that revision", "rollout undo deployment/api")
	n.IsRefused("the gate is locked", "label gate/api gate.sh/locked-")
	n.IsRefused("forbidden", "label namespace "+n.NS+" gate.sh/guards-")

	const ownGuard = "revision: v2, " + always + ", guards: [{repository: registry.example.com/shop/copy}]"
	n.IsRefused("creating it takes the RBAC verb configure", "create -f -", lockedGate("own", ownGuard))
	n.Does("create -f -", Replaced(n.T, lockedGate("own", ownGuard), `gate.sh/locked: "true", `, ""))
	ExistingGate(n.Sandbox, n.NS, "own").WaitOpened()
	n.IsRefused(unguarded, "create deployment copy --image=registry.example.com/shop/copy:v2")
	n.IsRefused("deleting it takes the RBAC verb configure", "delete gate/api")

	n.T.Log("without a policy for strict namespaces, the gate says so")
	n.platform.Does("delete validatingadmissionpolicybinding gate-controller-strict-images")
	waitEnforced(g, "False", "PolicyMissing", "gate.sh/policy=strict-images")
	n.platform.Does("apply --server-side --force-conflicts -f " + PoliciesDir)
	waitEnforced(g, "True", "PolicyInForce")
}

func testAdmittedWorkloads(n tenant) {
	n.Does("create deployment legacy --image=legacy")
	n.makeStrict()
	// Nothing passes by the rules, so the controllers get by only because of who they are.
	g := Gate{Applied: n.Apply(lockedGate("api", "revision: v1, override: {state: Opened, by: {username: admin}}, "+never+", guards: [{repository: $R}]"))}
	n.waitRefusal(api("a=$R:v1"), "")
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet", "CronJob", "Job"} {
		n.Does("create -f -", workload(kind, "name: "+strings.ToLower(kind), "a=$R:v1"))
	}
	n.platform.Does("gate close api --reason incident")
	n.waitRefusal(workload("Pod", "name: probe", "a=$R:v1"), "closed by hand")

	n.Does(`patch cronjob/cronjob -p {"spec":{"schedule":"@every\u00201s"}}`)
	n.Does("rollout restart deployment/deployment deployment/legacy")
	n.Does("scale deployment/legacy --replicas=2")
	n.RunKubectl("wait", "deployment/deployment", `--for=jsonpath={.metadata.annotations.deployment\.kubernetes\.io/revision}=2`, "--timeout=1m")
	n.Does("delete pods --all --wait=false")
	n.waitForPods("legacy-", "deployment-", "statefulset-", "daemonset-", "cronjob-", "job-")
	n.Does(`patch cronjob/cronjob -p {"spec":{"suspend":true}}`)
	n.IsRefused("could not be created again", "delete deployment/legacy")

	n.T.Log("the namespace can still be deleted")
	n.platform.Does("delete namespace " + n.NS + " --wait=false")
	g.WaitGone()
}

const ofTheClass = "className: production, revision: v1, guards: [{repository: $R}]"

// ownGate has the tenant create a locked gate, which opens for v1.
func (n tenant) ownGate() {
	n.makeStrict()
	n.platform.Does("label namespace " + n.NS + " class.gate.sh/production=allowed")
	Eventually(n.T, func() error {
		_, err := n.Try(lockedGate("api", ofTheClass), "create", "-f", "-")
		return err
	})
	n.waitRefusal(api("a=$R:v1"), "")
}

func testOwnGates(n tenant) {
	const needsConfigure = "takes the RBAC verb configure"
	n.IsRefused(needsConfigure, "create -f -", lockedGate("api", ofTheClass))
	n.ownGate()
	Must(n.T, n.expect(api("a=$R:v2"), "must run that revision"))
	for _, manifest := range []string{
		lockedGate("b", "className: other"),
		lockedGate("b", always),
		lockedGate("b", "className: production, guards: [{repository: $R, anyDigest: true}]"),
		lockedGate("b", "className: production, override: {state: Opened, by: {username: tenant}}"),
		lockedGate("b, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: a, uid: a}]", "className: production"),
	} {
		n.IsRefused(needsConfigure, "create -f -", manifest)
	}
	n.IsRefused(needsConfigure, `patch gate/api --type=merge -p {"spec":{"className":"other"}}`)
	n.platform.Does("create -f - --as=system:serviceaccount:flux-system:kustomize-controller --as-group=system:masters", lockedGate("by-flux", "className: production"))

	n.Does("create -f -", lockedGate("jobs", "className: production, revision: v1, guards: [{kind: Job}]"))
	n.IsRefused(needsConfigure, "delete gate/jobs") // nothing would be refused afterwards

	n.T.Log("deleting the gate is no way round a closing, and frees no image")
	n.platform.Does("gate close api --reason incident")
	n.IsRefused(needsConfigure, "delete gate/api")
	n.platform.Does("gate resume api")
	n.Does("delete gate/api")
	Must(n.T, n.expect(api("a=$R:v2"), unguarded))

	n.T.Log("outside a strict namespace, deleting it would")
	n.Does("create -f -", lockedGate("api", ofTheClass))
	n.waitRefusal(api("a=$R:v1"), "")
	n.platform.Does("label namespace " + n.NS + " --overwrite gate.sh/guards=enforced")
	Eventually(n.T, func() error {
		left := n.Does("get gate/api -o jsonpath={.metadata.finalizers}") + n.platform.Does("get namespace "+n.NS+" -o jsonpath={.metadata.annotations}")
		return Expect(!strings.Contains(left, "gate.sh/guarded-images") && !strings.Contains(left, "guarded.gate.sh"), "left behind: %s", left)
	})
	n.IsRefused(needsConfigure, "delete gate/api")
}

func testListingRights(n tenant) {
	n.Gate("api", always)
	as := " --as=system:serviceaccount:gate-system:gate-controller --as-group=system:masters"
	const refusal = "the gate controller may change nothing"
	for _, command := range []string{
		"label namespace " + n.NS + " gate.sh/guards=enforced",
		"annotate namespace " + n.NS + " gate.sh/unguarded-images=a",
		"label gate/api a=b",
		`patch gate/api --type=merge -p {"spec":{"revision":"v2"}}`,
		`patch gate/api --type=merge -p {"metadata":{"finalizers":["example.com/a"]}}`,
	} {
		n.platform.IsRefused(refusal, command+as)
	}
}
