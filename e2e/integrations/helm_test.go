//go:build integrations

package integrations

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "gate.sh/controller/e2e/harness"
)

const firstRelease = "1de814f"

// helmUser has a cluster with nothing of the product in it, and a checkout of each of two releases.
type helmUser struct {
	*Sandbox
	helm Helm
	old  string
}

// run runs commands from the manual in a checkout.
func (u helmUser) run(checkout, script string) Waiter {
	u.T.Helper()
	if u.helm == Helm3 {
		script = strings.ReplaceAll(script, " --force-conflicts", "") // as the manual says
	}
	command := u.helm.Command(u.T, u.Kubeconfig)
	return StartScript(u.Sandbox, checkout, `PATH="$HELM_DIR:$PATH"`+"\n"+script, append(command.Env, "HELM_DIR="+filepath.Dir(command.Path), "REGISTRY=registry.example.com")...)
}

func helmBlock(t *testing.T, page string) string {
	t.Helper()
	for _, block := range CodeBlocks(t, page, "sh") {
		if strings.Contains(block, "helm upgrade") {
			return block
		}
	}
	t.Fatalf("%s has no helm upgrade", page)
	return ""
}

func (u helmUser) inspect(args ...string) string {
	u.T.Helper()
	return (&Sandbox{Plane: u.Plane, T: u.T, NS: "gate-system"}).RunKubectl(args...)
}

func (u helmUser) assertCurrent() {
	u.T.Helper()
	AssertContains(u.T, u.inspect("get", "crd", "gates.gate.sh", "-o=jsonpath={..spec.properties.guards.type}"), "array")
	AssertContains(u.T, u.inspect("get", "validatingadmissionpolicybindings"), "gate-controller-guards")
	AssertEqual(u.T, "the image, and a fixed user", u.inspect("get", "deployment/gate-controller", "-o=jsonpath={.spec..image}{.spec..runAsUser}"), "registry.example.com/gate-controller:dev")
}

func (u helmUser) reset() {
	u.run(Root, "helm uninstall gate-controller --namespace gate-system --ignore-not-found").Exits(0)
	u.RemoveCRDs()
}

func TestHelmUpgradesFromTheFirstRelease(t *testing.T) {
	t.Parallel()
	install, upgrade := helmBlock(t, "docs/operating/install.md"), helmBlock(t, "docs/operating/upgrading.md")
	for _, helm := range []Helm{Helm3, Helm4} {
		t.Run(string(helm), func(t *testing.T) {
			u := helmUser{Dedicated(t, Heavy), helm, t.TempDir()}
			u.run(Root, "git archive "+firstRelease+` manifests | tar -x -C "`+u.old+`"`).Exits(0)
			u.reset()

			t.Log("after kubectl scale")
			u.run(u.old, strings.ReplaceAll(install, " --force-conflicts", "")).Exits(0)
			g := u.Gate("kept", `when: [{field: metadata.name, exists: true}]`)
			u.inspect("scale", "deployment/gate-controller", "--replicas=3")
			if helm == Helm4 {
				u.run(Root, Replaced(t, upgrade, " --force-conflicts", "")).Exits(1, "conflict", ".spec.replicas")
			}
			u.run(Root, upgrade).Exits(0)
			u.assertCurrent()
			AssertEqual(t, "the gate", u.RunKubectl("get", "gate/kept", "-o=jsonpath={.metadata.uid}"), string(g.GetUID()))

			t.Log("a further upgrade leaves the bindings as they were made, or no approval would count")
			u.run(Root, upgrade+"helm upgrade gate-controller manifests/chart --namespace gate-system --reuse-values --set controller.releasePods=true").Exits(0)
			AssertEqual(t, "their generations", strings.Trim(u.inspect("get", "validatingadmissionpolicybindings", "-o=jsonpath={..generation}"), "1 "), "")
			AssertContains(t, u.inspect("auth", "can-i", "--list", "--as=system:serviceaccount:gate-system:gate-controller"), "pods")

			for _, apply := range []string{"kubectl apply --server-side", "kubectl apply"} {
				t.Log("over CRDs from " + apply)
				u.reset()
				u.run(u.old, apply+" -f manifests/crds").Exits(0)
				u.run(Root, install).Exits(1, "cannot be imported")
				u.run(Root, Replaced(t, install, "--install", "--install --take-ownership")).Exits(0)
				u.assertCurrent()
			}
		})
	}
}

func TestTheChartsServiceMonitor(t *testing.T) {
	u := helmUser{Sandbox: Dedicated(t), helm: Helm4}
	u.reset()
	u.StandIn("monitoring.coreos.com/v1", "ServiceMonitor", "servicemonitors")
	u.StandIn("monitoring.coreos.com/v1", "PrometheusRule", "prometheusrules")
	release := func(values string) {
		u.run(Root, strings.Replace(helmBlock(t, "docs/operating/install.md"), "--install", "--install --set "+values, 1)).Exits(0)
	}
	// scraped lists the ServiceMonitors that select the Service.
	scraped := func() (by []string) {
		for name := range strings.FieldsSeq(u.inspect("get", "servicemonitors", "-o=jsonpath={..metadata.name}")) {
			var selector metav1.LabelSelector
			Must(t, json.Unmarshal([]byte(u.inspect("get", "servicemonitor", name, "-o=jsonpath={.spec.selector}")), &selector))
			if u.inspect("get", "services", "-o=name", "--selector="+metav1.FormatLabelSelector(&selector)) != "" {
				by = append(by, name)
			}
		}
		return by
	}
	release("metrics.secure=false")
	u.run(Root, "kubectl apply -k manifests/monitoring").Exits(0)
	AssertEqual(t, "the monitors", scraped(), []string{"gate-controller"})
	release("metrics.secure=true,metrics.serviceMonitor.enabled=true")
	u.run(Root, "kubectl apply -k manifests/monitoring").Exits(0)
	AssertEqual(t, "the monitors", scraped(), []string{"gate-controller-metrics"})

	endpoint := u.inspect("get", "servicemonitor/gate-controller-metrics", "-o=jsonpath={.spec.endpoints[0]}")
	AssertEqual(t, "a file in "+endpoint, strings.Contains(endpoint, "File"), false)
	secret := gjson.Get(endpoint, "authorization.credentials.name").Str
	account := u.inspect("get", "secret", secret, `-o=jsonpath={.metadata.annotations.kubernetes\.io/service-account\.name}`)
	u.inspect("get", "serviceaccount", account)
	AssertContains(t, u.inspect("auth", "can-i", "--list", "--as=system:serviceaccount:gate-system:"+account), "/metrics")
}
