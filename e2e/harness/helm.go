package harness

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"gate.sh/controller/internal/testing/testenv"
)

// Helm is the name that Tool knows one major version by.
type Helm string

const (
	Helm3 Helm = "helm3"
	Helm4 Helm = "helm"
)

// Command prepares Helm, with a home of its own. Rendering needs no kubeconfig.
func (h Helm) Command(t *testing.T, kubeconfig string, args ...string) testenv.Command {
	t.Helper()
	home := t.TempDir()
	return testenv.Command{Path: Tool(t, string(h)), Args: args, Env: []string{
		"KUBECONFIG=" + kubeconfig, "KUBECACHEDIR=" + home, "HELM_CACHE_HOME=" + home, "HELM_CONFIG_HOME=" + home, "HELM_DATA_HOME=" + home,
	}}
}

func (h Helm) Run(t *testing.T, kubeconfig string, args ...string) (string, error) {
	t.Helper()
	command := h.Command(t, kubeconfig, args...)
	ctx, cancel := context.WithTimeout(t.Context(), 3*Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, command.Path, command.Args...)
	cmd.Env = append(os.Environ(), command.Env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Chart makes one with these templates, and returns its folder.
func Chart(t *testing.T, templates ...string) string {
	t.Helper()
	dir := t.TempDir()
	text := "# Helm would take what starts with a brace for JSON.\n" + leadingTabs.ReplaceAllString(strings.Join(templates, "\n---\n# Likewise.\n"), "")
	Must(t, os.CopyFS(dir, fstest.MapFS{
		"Chart.yaml":         {Data: []byte("{apiVersion: v2, name: test, version: 1.0.0}")},
		"templates/all.yaml": {Data: []byte(text)},
	}))
	return dir
}
