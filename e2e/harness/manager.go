package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"gate.sh/controller/internal/testing/testenv"
)

// StartControllerManager runs some controllers of a real kube-controller-manager until the test ends, each with
// the rights of its own service account. It is for a Dedicated sandbox.
func (s *Sandbox) StartControllerManager(controllers ...string) {
	s.T.Helper()
	s.startComponent("kube-controller-manager", "--controllers="+strings.Join(controllers, ","), "--use-service-account-credentials")
}

// StartScheduler runs a real kube-scheduler likewise.
func (s *Sandbox) StartScheduler() {
	s.T.Helper()
	s.startComponent("kube-scheduler")
}

func (s *Sandbox) startComponent(program string, flags ...string) {
	t := s.T
	t.Helper()
	path := filepath.Join(s.Assets, program)
	if _, err := os.Stat(path); err != nil {
		// A plain envtest bundle lacks it.
		cmd := exec.CommandContext(t.Context(), filepath.Join(Root, "hack", "assets.sh"))
		cmd.Env = append(os.Environ(), "KUBEBUILDER_ASSETS=")
		dir, err := cmd.Output()
		Must(t, err)
		path = filepath.Join(strings.TrimSpace(string(dir)), program)
	}
	component, err := testenv.StartProcess(testenv.Command{Path: path, Args: append(flags,
		"--kubeconfig="+s.Kubeconfig, "--leader-elect=false", "--bind-address=127.0.0.1", "--secure-port=0")})
	Must(t, err)
	t.Cleanup(func() { Must(t, component.Kill()) })
}
