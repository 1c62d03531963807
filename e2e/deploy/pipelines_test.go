package deploy

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// stepCommand is what a pipeline example runs. Its Pod, if it has one, must pass admission.
func stepCommand(s *Sandbox, example string) []string {
	s.T.Helper()
	for _, manifest := range yamlDocuments(s.T, RecipeText(s.T, "pipelines/"+example)) {
		var workload struct {
			Spec struct{ Template *corev1.PodTemplateSpec }
		}
		Must(s.T, yaml.Unmarshal([]byte(manifest), &workload))
		if workload.Spec.Template == nil {
			continue
		}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "step"}, Spec: workload.Spec.Template.Spec}
		AssertEqual(s.T, "a fixed user, which OpenShift refuses", strings.Contains(manifest, "runAsUser"), false)
		_, err := s.Client.CoreV1().Pods(s.NS).Create(s.T.Context(), pod, metav1.CreateOptions{})
		Must(s.T, err)
		AssertEqual(s.T, "the Pod's account", pod.Spec.ServiceAccountName, stepAccounts[example])
		command := append(pod.Spec.InitContainers, pod.Spec.Containers...)[0].Command
		return append([]string{filepath.Join(BinDir, command[0])}, command[1:]...)
	}
	return []string{filepath.Join(Root, "examples", "pipelines", example+".sh")}
}

var stepAccounts = map[string]string{"helm-hook": "wait-hook", "init-container": "shop", "ci-step": "ci"}

func TestPipelineExamplesWaitWithTheirOwnAccounts(t *testing.T) {
	t.Parallel()
	for example, account := range stepAccounts {
		t.Run(example, func(t *testing.T) {
			s := Shared(t)
			s.Apply(`{apiVersion: v1, kind: Namespace, metadata: {name: $NS, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
			s.RunKubectl("apply", "-f", filepath.Join(Root, "examples", "pipelines", example+".yaml"))
			command := stepCommand(s, example)
			kubeconfig := s.Account(s.NS, account).OwnKubeconfig
			s.RunKubectl("config", "set-context", "--current", "--kubeconfig="+kubeconfig)

			light := s.Lamp("lamp", Dark)
			g := s.Gate("release", OnLamp("lamp"))
			g.WaitNotMet()
			Eventually(t, func() error {
				_, err := s.TryKubectl("get", "gate", "release", "--kubeconfig="+kubeconfig)
				return err
			})
			refusal, _ := s.TryKubectl("get", "gates", "--kubeconfig="+kubeconfig)
			AssertContains(t, refusal, "Forbidden")

			ctx, cancel := context.WithTimeout(t.Context(), Patience)
			defer cancel()
			step := func() *exec.Cmd {
				cmd := exec.CommandContext(ctx, command[0], command[1:]...)
				path := strings.Join([]string{BinDir, s.Assets, os.Getenv("PATH")}, string(os.PathListSeparator))
				cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+t.TempDir(), "PATH="+path)
				cmd.WaitDelay = time.Second
				return cmd
			}
			started := step()
			waiting := s.StartWaiter(testenv.Command{Path: started.Path, Args: started.Args[1:], Env: started.Env})
			waiting.Says(`found "dark"`)
			light.Set("dim")
			waiting.Says(`found "dim"`) // so it has gone on waiting
			light.Set(Lit)
			waiting.Exits(0)

			light.Set(Dark)
			g.Patch(`spec: {failWhen: [{field: metadata.name, equals: release}]}`)
			g.WaitReason("Failed")
			stalled := step()
			output, err := stalled.CombinedOutput()
			if stalled.ProcessState.ExitCode() != 3 {
				t.Errorf("the step on a stalled gate: %v, want exit code 3\n%s", err, output)
			}
		})
	}
}

func TestPlainKubectlWaitIgnoresTheVerdictOnAnOlderSpec(t *testing.T) {
	s := Isolated(t)
	s.Lamp("lamp", Lit)
	g := s.Gate("release", OnLamp("lamp"))
	wait := func(flags ...string) (string, error) {
		return s.TryKubectl(append([]string{"wait", "gate/release"}, flags...)...)
	}
	c := s.Start(s.Proxy())
	s.RunKubectl("wait", "gate/release", "--for=condition=Opened", "--timeout=1m")
	Must(t, c.ShutDown())

	g.Patch(`spec: {params: {version: "2"}}`)
	out, _ := wait("--for=condition=Opened", "--timeout=2s")
	AssertContains(t, out, "timed out")
	// The state alone says nothing of the generation.
	out, _ = wait("--for=jsonpath={.status.state}=Opened", "--timeout=1m")
	AssertContains(t, out, "condition met")
	out, _ = s.TryKubectl("wait", "gate/absent", "--for=condition=Opened", "--timeout=1m")
	AssertContains(t, out, "NotFound")

	s.Start(s.Proxy())
	s.RunKubectl("wait", "gate/release", "--for=condition=Opened", "--timeout=1m")
}
