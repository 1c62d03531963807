//go:build integrations

package integrations

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/rest"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

// startArgo runs Argo CD's application controller and repo server, with Redis, until the test ends. They deploy
// with the account that a real install has, and are set up as the manual says.
func startArgo(s *Sandbox) {
	t := s.T
	interfaces, err := net.Interfaces()
	Must(t, err)
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }) {
		t.Fatal("Argo CD would serve its metrics beyond loopback: run make test-integrations, which gives it a network of its own")
	}
	s.StandIn("argoproj.io/v1alpha1", "Application", "applications")
	s.StandIn("argoproj.io/v1alpha1", "AppProject", "appprojects")
	s.StartControllerManager("garbage-collector-controller") // which finishes the deletion of hooks
	s.RunKubectl("create", "namespace", "argocd")
	s.RunKubectl("create", "clusterrolebinding", "argocd", "--clusterrole=cluster-admin", "--serviceaccount=argocd:argocd-application-controller")
	account, err := s.ServiceAccount(t.Context(), "argocd", "argocd-application-controller")
	Must(t, err)
	const partOf = `namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}`
	s.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, ` + partOf + `}, data: {cluster.inClusterEnabled: "false"}}`)
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret, ` + partOf + `}, stringData: {server.secretkey: test}}`)
	s.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: cluster, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster}},
		stringData: {name: in-cluster, server: %q, config: %q}}`, strings.TrimSuffix(account.Host, "/"), clusterConfig(account)))
	s.Apply(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default, namespace: argocd},
		spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], clusterResourceWhitelist: [{group: "*", kind: "*"}]}}`)
	StartScript(s, Root, CodeBlocks(t, "docs/guides/argocd.md", "sh")[0], "KUBECONFIG="+s.Kubeconfig).Exits(0)

	// The network is this run's own, so these ports are free.
	home, helmDir := t.TempDir(), t.TempDir()
	Must(t, os.Symlink(Tool(t, string(Helm3)), filepath.Join(helmDir, "helm")))
	start := func(name, program string, args ...string) {
		p, err := testenv.StartProcess(testenv.Command{Path: Tool(t, program), Args: args, Env: []string{
			"ARGOCD_BINARY_NAME=" + name, "ARGOCD_GPG_ENABLED=false", "HOME=" + home, "TMPDIR=" + home, "KUBECONFIG=" + s.Kubeconfig,
			"PATH=" + helmDir + string(os.PathListSeparator) + os.Getenv("PATH"),
			"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(home, "ask.sock"),
			// For this long after a wave, Argo CD gives its cache time to see what it has applied. The default is for a quiet machine.
			"ARGOCD_SYNC_WAVE_DELAY=4",
		}})
		Must(t, err)
		t.Cleanup(func() {
			Must(t, p.Kill())
			if t.Failed() {
				t.Logf("the log of %s ends:\n%s", name, LastLines(p.Logs(), 15))
			}
			// The repo server takes all rights to its checkouts away.
			Must(t, filepath.WalkDir(home, func(path string, entry os.DirEntry, err error) error {
				if err == nil && entry.IsDir() {
					err = os.Chmod(path, 0o700)
				}
				return err
			}))
		})
	}
	const redis = "--redis=127.0.0.1:6379"
	start("redis", "redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", home)
	start("argocd-repo-server", "argocd", redis, "--disable-tls", "--address=127.0.0.1", "--metrics-address=127.0.0.1", "--loglevel=warn")
	Eventually(t, func() error {
		_, err := Get("127.0.0.1:8084", "/healthz")
		return err
	})
	start("argocd-application-controller", "argocd", redis, "--repo-server=127.0.0.1:8081", "--repo-server-plaintext", "--namespace=argocd", "--loglevel=warn")
}

func clusterConfig(account *rest.Config) []byte {
	type tls struct {
		CAData []byte `json:"caData"`
	}
	text, _ := json.Marshal(struct { // which cannot fail
		BearerToken string `json:"bearerToken"`
		TLS         tls    `json:"tlsClientConfig"`
	}{account.BearerToken, tls{account.CAData}})
	return text
}
