package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "gate.sh/controller/e2e/harness"
)

const (
	installNamespace = "gate-system"
	installName      = "gate-controller"
	installAccount   = "system:serviceaccount:" + installNamespace + ":" + installName
)

var installChart = filepath.Join(Root, "manifests", "chart")

// installation is a control plane for a test to install the product into.
type installation struct{ *Sandbox }

// emptyCluster has no gate CRDs. It aggregates ClusterRoles, as a real cluster does.
func emptyCluster(t *testing.T) installation {
	t.Helper()
	s := Dedicated(t, Heavy)
	s.RemoveCRDs()
	s.StartControllerManager("clusterrole-aggregation-controller")
	return installation{s}
}

// runHelm runs Helm in the product's namespace. Rendering needs no kubeconfig.
func runHelm(t *testing.T, kubeconfig string, args ...string) (string, error) {
	t.Helper()
	return Helm4.Run(t, kubeconfig, append(args, "--namespace="+installNamespace)...)
}

func (i installation) helm(args ...string) {
	i.T.Helper()
	if out, err := runHelm(i.T, i.Kubeconfig, args...); err != nil {
		i.T.Fatalf("helm %q: %v\n%s", args, err, out)
	}
}

// release installs or upgrades the chart, with these values in place of any earlier ones.
func (i installation) release(values string) {
	i.T.Helper()
	file := filepath.Join(i.T.TempDir(), "values.json")
	Must(i.T, os.WriteFile(file, i.JSON(values), 0o600))
	i.helm("upgrade", "--install", "--reset-values", installName, installChart, "--values="+file)
}

func (i installation) deployment() *appsv1.Deployment {
	i.T.Helper()
	deployment, err := i.Client.AppsV1().Deployments(installNamespace).Get(i.T.Context(), installName, metav1.GetOptions{})
	Must(i.T, err)
	return deployment
}

func (i installation) secret(name string) map[string][]byte {
	i.T.Helper()
	secret, err := i.Client.CoreV1().Secrets(installNamespace).Get(i.T.Context(), name, metav1.GetOptions{})
	Must(i.T, err)
	return secret.Data
}

// assertRestricted has Pod Security admit the Deployment's Pod, and refuse it once it is weakened.
func (i installation) assertRestricted() {
	i.T.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: installName}, Spec: i.deployment().Spec.Template.Spec}
	AssertEqual(i.T, "the user, which OpenShift must be left to pick", pod.Spec.SecurityContext.RunAsUser, nil)
	pods, dryRun := i.Client.CoreV1().Pods(installNamespace), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	_, err := pods.Create(i.T.Context(), pod, dryRun)
	Must(i.T, err)
	pod.Spec.Containers[0].SecurityContext = nil
	_, err = pods.Create(i.T.Context(), pod, dryRun)
	Must(i.T, Expect(err != nil && strings.Contains(err.Error(), `PodSecurity "restricted`), "a Pod without a security context: %v", err))
}

// installedPod is a controller that runs as the Deployment says.
type installedPod struct {
	*Controller
	// files stands for the root of the container's file system.
	files string
}

// runPod does the kubelet's part: it starts the binary with the Deployment's arguments, variables,
// volumes and service account. Only paths and ports move, to a temporary folder and to loopback.
func (i installation) runPod() installedPod {
	t := i.T
	t.Helper()
	spec := i.deployment().Spec.Template.Spec
	container := spec.Containers[0]
	pod := installedPod{files: t.TempDir()}
	i.mountVolumes(pod)

	args := []string{"--namespaces="} // or launch would add its own
	for _, arg := range container.Args {
		switch flag, value, _ := strings.Cut(arg, "="); flag {
		case "--metrics-bind-address", "--health-probe-bind-address": // launch picks these
		case "--webhook-bind-address":
			args = append(args, flag+"=127.0.0.1"+value)
		case "--webhook-cert-dir", "--webhook-token-file", "--metrics-cert-dir", "--readiness-rules":
			args = append(args, flag+"="+filepath.Join(pod.files, value))
		default:
			args = append(args, arg)
		}
	}
	var env []string
	for _, variable := range container.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	config, err := i.ServiceAccount(t.Context(), installNamespace, spec.ServiceAccountName)
	Must(t, err)
	kubeconfig, err := i.WriteKubeconfig(config)
	Must(t, err)
	pod.Controller = i.Launch(kubeconfig, env, args...)
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		Eventually(t, func() error {
			_, err := Get(pod.ProbeAddr, probe.HTTPGet.Path)
			return err
		})
	}
	return pod
}

// mountVolumes writes the present contents of the Pod's Secrets and ConfigMaps where it mounts them.
func (i installation) mountVolumes(pod installedPod) {
	i.T.Helper()
	spec := i.deployment().Spec.Template.Spec
	files := map[string]map[string][]byte{}
	for _, volume := range spec.Volumes {
		if volume.Secret != nil {
			files[volume.Name] = i.secret(volume.Secret.SecretName)
			continue
		}
		configMap, err := i.Client.CoreV1().ConfigMaps(installNamespace).Get(i.T.Context(), volume.ConfigMap.Name, metav1.GetOptions{})
		Must(i.T, err)
		files[volume.Name] = map[string][]byte{}
		for name, text := range configMap.Data {
			files[volume.Name][name] = []byte(text)
		}
	}
	for _, mount := range spec.Containers[0].VolumeMounts {
		dir := filepath.Join(pod.files, mount.MountPath)
		Must(i.T, os.MkdirAll(dir, 0o700))
		for name, data := range files[mount.Name] {
			Must(i.T, os.WriteFile(filepath.Join(dir, name), data, 0o600))
		}
	}
}

// waitAccess waits until a user's rights are as wanted. Each is "verb resource[.group][/subresource]".
func (i installation) waitAccess(user, namespace string, want map[string]bool) {
	i.T.Helper()
	for right, allowed := range want {
		verb, resource, _ := strings.Cut(right, " ")
		resource, subresource, _ := strings.Cut(resource, "/")
		resource, group, _ := strings.Cut(resource, ".")
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: namespace, Verb: verb, Group: group, Resource: resource, Subresource: subresource,
			},
		}}
		Eventually(i.T, func() error {
			answer, err := i.Client.AuthorizationV1().SubjectAccessReviews().Create(i.T.Context(), review, metav1.CreateOptions{})
			if err != nil {
				return err
			}
			return Expect(answer.Status.Allowed == allowed, "%s may %s in %q: %t, want %t", user, right, namespace, !allowed, allowed)
		})
	}
}

// assertServes drives a new Gate and a new ClusterGate open, and waits for their Events.
func (i installation) assertServes(name string) {
	i.T.Helper()
	target := i.Lamp(name, Dark)
	spec := On(`{apiVersion: v1, kind: ConfigMap, namespace: $NS, name: `+name+`}`, IsLit)
	gates := []Gate{i.Gate(name, spec), i.ClusterGate(name, spec)}
	for _, g := range gates {
		g.WaitNotMet()
	}
	target.Set(Lit)
	for _, g := range gates {
		g.WaitOpened()
		Eventually(i.T, func() error { return Expect(len(g.EventReasons()) > 0, "%s has no Event", g.GetName()) })
	}
}
