package deploy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	lua "github.com/yuin/gopher-lua"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	. "gate.sh/controller/e2e/harness"
)

var argoManifests = filepath.Join(Root, "manifests", "argocd")

func argoScript(t *testing.T) string {
	t.Helper()
	script, err := os.ReadFile(filepath.Join(argoManifests, "health.lua"))
	Must(t, err)
	return string(script)
}

// argoHealth runs the script in Argo CD's interpreter. It opens no library, which is stricter than Argo CD.
func argoHealth(t *testing.T, u *unstructured.Unstructured) (health, message string) {
	t.Helper()
	vm := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer vm.Close()
	vm.SetGlobal("obj", toLua(vm, u.Object))
	Must(t, vm.DoString(argoScript(t)))
	result := vm.CheckTable(-1)
	return lua.LVAsString(result.RawGetString("status")), lua.LVAsString(result.RawGetString("message"))
}

func toLua(vm *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case []any:
		table := vm.NewTable()
		for _, item := range value {
			table.Append(toLua(vm, item))
		}
		return table
	case map[string]any:
		table := vm.NewTable()
		for key, item := range value {
			table.RawSetString(key, toLua(vm, item))
		}
		return table
	default:
		return lua.LNil
	}
}

func waitArgoHealth(g Gate, want string) {
	t := g.Sandbox.T
	t.Helper()
	Eventually(t, func() error {
		stored, err := g.Client.Get(t.Context(), g.GetName(), metav1.GetOptions{})
		Must(t, err)
		health, message := argoHealth(t, stored)
		return Expect(health == want, "gate %s is %s (%s), want %s", g.GetName(), health, message, want)
	})
}

// argoApplication creates an Application with no status, which Argo CD writes with no subresource.
func argoApplication(s *Sandbox, name string) *Applied {
	s.T.Helper()
	standIn(s, "applications")
	return s.Apply(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: ` + name + `}}`)
}

func argoStatus(health, sync, revision string) string {
	return fmt.Sprintf(`status: {health: {status: %s}, sync: {status: %s, revision: %q}}`, health, sync, revision)
}

func TestArgoHealthReadsGates(t *testing.T) {
	t.Parallel()
	want := map[stageOutcome]string{toolWaits: "Progressing", toolProceeds: "Healthy", toolFails: "Degraded"}
	for _, kind := range []string{"Gate", "ClusterGate"} {
		t.Run(kind, func(t *testing.T) {
			stages := gateStages(Shared(t), kind)
			bare := stages[0].stored.DeepCopy()
			delete(bare.Object, "status")
			for _, stage := range append(stages, gateStage{name: "without even the default status", stored: bare, outcome: toolWaits}) {
				health, message := argoHealth(t, stage.stored)
				AssertEqual(t, stage.name, health, want[stage.outcome])
				if stage.message == "" {
					stage.message = "Waiting for the gate controller"
				}
				AssertContains(t, message, stage.message)
			}
		})
	}
}

func TestArgoHealthOutsideAWindow(t *testing.T) {
	const day, night = `[{dateRange: {from: "2000-01-01"}}]`, `[{dateRange: {from: "2099-01-01"}}]`
	s := Shared(t)
	light := s.Lamp("a", Lit)
	g := s.Gate("g", OnLamp("a")+"revision: v1\nwhen: "+night)
	assertHealth := func(when, want string) {
		t.Helper()
		stored, err := g.Client.Get(t.Context(), g.GetName(), metav1.GetOptions{})
		Must(t, err)
		health, _ := argoHealth(t, stored)
		AssertEqual(t, when, health, want)
	}
	edit := func(spec, reason string) {
		t.Helper()
		g.Patch("spec: {" + spec + "}")
		g.WaitReason(reason)
	}
	g.WaitNotMet()
	assertHealth("before its first opening", "Progressing")
	edit("when: "+day, Met)
	edit("when: "+night, NotMet)
	assertHealth("deployed, and outside the window", "Healthy")

	light.Set(Dark)
	g.WaitTarget("Target1", "ConditionNotMet")
	assertHealth("with a bad target too", "Progressing")
	light.Set(Lit)
	waitArgoHealth(g, "Healthy")
	edit("override: {state: Closed, reason: incident}", Overridden)
	assertHealth("closed by hand", "Progressing")

	edit("override: null, revision: v2", NotMet)
	assertHealth("a new revision", "Progressing")
	edit("when: "+day, Met)
	edit("revision: v1, when: "+night, NotMet)
	assertHealth("back at a revision that passed earlier", "Progressing")
}

func TestArgoPatchAddsTheScriptAndKeepsOtherSettings(t *testing.T) {
	s := Shared(t)
	s.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {admin.enabled: "false"}}`)
	s.RunKubectl("patch", "configmap", "argocd-cm", "--patch-file", filepath.Join(argoManifests, "argocd-cm-patch.yaml"))
	settings, err := s.Client.CoreV1().ConfigMaps(s.NS).Get(t.Context(), "argocd-cm", metav1.GetOptions{})
	Must(t, err)
	AssertEqual(t, "argocd-cm", settings.Data, map[string]string{
		"admin.enabled": "false",
		"resource.customizations.health.gate.sh_Gate":        argoScript(t),
		"resource.customizations.health.gate.sh_ClusterGate": argoScript(t),
	})
}

func TestArgoSyncWavesRecipe(t *testing.T) {
	s := Shared(t)
	g := Gate{Applied: toolRecipe(s, "argocd/sync-waves")[0]}
	g.WaitNotMet()
	waitArgoHealth(g, "Progressing")
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: database}}`)
	waitArgoHealth(g, "Healthy")
}

func TestArgoPreSyncGateRecipe(t *testing.T) {
	s := Shared(t)
	maintenance := s.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: maintenance}}`)
	g := recipe(s, "argocd/presync-gate")
	g.WaitNotMet()
	maintenance.Delete()
	waitArgoHealth(g, "Healthy")
}

func TestArgoPreSyncJobRecipe(t *testing.T) {
	s := Shared(t)
	toolRecipe(s, "argocd/presync-job")
	job, err := s.Client.BatchV1().Jobs(s.NS).Get(t.Context(), "wait-for-release", metav1.GetOptions{})
	Must(t, err)
	pod := job.Spec.Template.Spec
	kubeconfig := s.Account(s.NS, pod.ServiceAccountName).OwnKubeconfig
	// There is no kubelet, so the test runs the Job's command itself, with the Job's identity.
	waitExitCode := func(want int, flags ...string) {
		t.Helper()
		container := pod.Containers[0]
		Eventually(t, func() error {
			cmd := exec.CommandContext(t.Context(), filepath.Join(BinDir, container.Command[0]), container.Args...)
			cmd.Args = append(append(cmd.Args, "--namespace="+s.NS), flags...)
			cmd.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + t.TempDir()}
			out, err := cmd.CombinedOutput()
			return Expect(cmd.ProcessState.ExitCode() == want, "want exit code %d, have %v\n%s", want, err, out)
		})
	}

	light := s.Lamp("lamp", Dark)
	g := s.Gate("release", OnLamp("lamp"))
	g.WaitNotMet()
	waitExitCode(1, "--timeout=1s")
	light.Set(Lit)
	g.WaitOpened()
	waitExitCode(0, "--timeout=10s")
}

func TestArgoAppOfAppsRecipe(t *testing.T) {
	s := Shared(t)
	database := argoApplication(s, "database")
	g := Gate{Applied: toolRecipe(s, "argocd/app-of-apps")[0]}
	g.WaitNotMet()
	database.Patch(argoStatus("Healthy", "Synced", "a"))
	waitArgoHealth(g, "Healthy")
	database.Patch(argoStatus("Healthy", "OutOfSync", "b"))
	waitArgoHealth(g, "Progressing")
}

func TestArgoSharedComponentRecipe(t *testing.T) {
	s := Shared(t)
	argo := s.Sandbox(t)
	ingress := argoApplication(argo, s.NS)
	objects := toolRecipe(s, "argocd/shared-component", "namespace: argocd", "namespace: "+argo.NS, "name: ingress", "name: "+s.NS)
	facade, tenant := Gate{Applied: objects[0]}, Gate{Applied: objects[1]}
	tenant.WaitNotMet()
	ingress.Patch(argoStatus("Healthy", "Synced", "a"))
	waitArgoHealth(tenant, "Healthy")
	ingress.Patch(argoStatus("Healthy", "OutOfSync", "b"))
	waitArgoHealth(tenant, "Progressing")
	ingress.Patch(argoStatus("Degraded", "Synced", "b"))
	waitArgoHealth(facade, "Degraded")
	waitArgoHealth(tenant, "Progressing")
	ingress.Patch(argoStatus("Degraded", "OutOfSync", "a")) // the revert is not yet applied
	waitArgoHealth(facade, "Progressing")
	ingress.Patch(argoStatus("Healthy", "Synced", "a"))
	waitArgoHealth(tenant, "Healthy")
}

func TestArgoRevisionRecipe(t *testing.T) {
	const wanted = "4f2a9c1e7b3d5a6089c2e1f4a7b0d3c6e9f21a58"
	s := Shared(t)
	argo := s.Sandbox(t)
	backend := argoApplication(argo, "backend")
	g := Gate{Applied: toolRecipe(s, "argocd/application-revision", "namespace: argocd", "namespace: "+argo.NS, "delay: 5s", "delay: 1s")[0]}
	g.WaitTarget("Backend", "Forbidden")
	toolRecipe(s, "argocd/application-revision-grant", "namespace: argocd", "namespace: "+argo.NS, "namespace: shop", "namespace: "+s.NS)
	for _, short := range []string{
		argoStatus("Healthy", "Synced", "older"),
		argoStatus("Healthy", "OutOfSync", wanted),
		argoStatus("Progressing", "Synced", wanted),
	} {
		backend.Patch(argoStatus("Healthy", "Synced", wanted))
		g.WaitOpened()
		backend.Patch(short)
		g.WaitNotMet()
	}
}
