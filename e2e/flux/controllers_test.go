//go:build flux

package flux

import (
	"path/filepath"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

// startFlux runs the controllers with the accounts of a standard install, which policies.deployers lists.
func startFlux(s *Sandbox) {
	s.RunKubectl("create", "namespace", "flux-system")
	s.RunKubectl("create", "clusterrolebinding", "flux", "--clusterrole=cluster-admin", "--group=system:serviceaccounts:flux-system")
	storage, err := testenv.FreeAddr()
	Must(s.T, err)
	startController(s, "source-controller", "--storage-path="+s.T.TempDir(), "--storage-addr="+storage, "--storage-adv-addr="+storage)
	// The tests ask for each try themselves.
	startController(s, "kustomize-controller", "--requeue-dependency=1h")
}

func startController(s *Sandbox, name string, flags ...string) {
	t, program := s.T, Tool(s.T, name)
	Must(t, s.InstallCRDs(filepath.Join(filepath.Dir(program), "crds")))
	health, err := testenv.FreeAddr()
	Must(t, err)
	controller := s.StartWaiter(testenv.Command{
		Path: program, Args: append(flags, "--metrics-addr=0", "--health-addr="+health),
		Env: []string{"KUBECONFIG=" + s.Account("flux-system", name).OwnKubeconfig, "TMPDIR=" + t.TempDir()},
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the log of %s ends:\n%s", name, LastLines(controller.Logs(), 10))
		}
	})
	Eventually(t, func() error {
		_, err := Get(health, "/readyz")
		return err
	})
}
