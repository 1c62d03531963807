package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

func renderChart(t *testing.T, values ...string) (string, error) {
	t.Helper()
	args := []string{"template", installName, installChart, "--set=crds.install=false", "--kube-version=1.31.0"}
	for _, value := range values {
		args = append(args, "--set="+value)
	}
	return runHelm(t, os.DevNull, args...)
}

func TestTheManualAndTheChartCoverEveryFlag(t *testing.T) {
	t.Parallel()
	flags := func(pattern, text string) (names []string) {
		for _, match := range regexp.MustCompile(`(?m)^`+pattern+`(--[a-z-]+)`).FindAllStringSubmatch(text, -1) {
			names = append(names, match[1])
		}
		slices.Sort(names)
		return names
	}
	help, err := exec.CommandContext(t.Context(), filepath.Join(BinDir, "gate-controller"), "--help").CombinedOutput()
	Must(t, err)
	want := flags(` +`, string(help))

	page, err := os.ReadFile(filepath.Join(Root, "docs/reference/controller.md"))
	Must(t, err)
	AssertEqual(t, "flags in docs/reference/controller.md", flags("[|] `", string(page)), want)

	out, err := renderChart(t, "webhook.enabled=true", "metrics.secure=true", "metrics.existingSecret=tls", "metrics.serviceMonitor.enabled=true",
		"controller.readinessRules=# none", "controller.kubeconfig=/kubeconfig", "controller.namespaces={a,b}", "controller.externalAllow={example.com}",
		"controller.externalTokenEnv={TOKEN=example.com}", "controller.pprofBindAddress=127.0.0.1:6060", "resources.limits.memory=1.5Gi",
		"controller.leaderElectionLeaseDuration=15s", "controller.leaderElectionRenewDeadline=10s", "controller.leaderElectionRetryPeriod=2s")
	Must(t, Expect(err == nil, "helm template: %v\n%s", err, out))
	AssertEqual(t, "flags in the chart", flags(` +- "`, out), slices.DeleteFunc(want, func(flag string) bool { return flag == "--version" }))
	AssertContains(t, out, `"--namespaces=a,b"`, "value: 1382MiB", "honorLabels: true", "scheme: https", "path: /validate")
}

func TestInstallRefusesBadValues(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]string{
		"controller.worker=3":                           "worker",
		"controller.tenancy=loose":                      "tenancy",
		"controller.staleAfter=2d":                      "staleAfter",
		"controller.leaderElect=false":                  "replicas above 1",
		"resources.limits.memory=lots":                  "resources.limits.memory",
		"metrics.existingSecret=tls":                    "metrics.secure",
		"webhook.enabled=true,webhook.existingSecret=x": "webhook.caBundle",
	} {
		out, err := renderChart(t, value)
		Must(t, Expect(err != nil, "the chart took %s", value))
		AssertContains(t, out, want)
	}
}

func TestTheChartRefusesAnOldKubernetes(t *testing.T) {
	t.Parallel()
	for _, helm := range []Helm{Helm3, Helm4} {
		for version, want := range map[string]string{"1.30.14": "kubeVersion", "v1.31.4-eks-2d5f260": "kind: Deployment"} {
			out, _ := helm.Run(t, os.DevNull, "template", installChart, "--set=crds.install=false", "--kube-version="+version)
			AssertContains(t, out, want)
		}
	}
}
