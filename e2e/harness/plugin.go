package harness

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gate.sh/controller/internal/testing/testenv"
)

// Waiter is a command that runs in the background.
type Waiter struct {
	*testenv.Process
	t *testing.T
}

func (s *Sandbox) StartPlugin(kubeconfig string, args ...string) Waiter {
	s.T.Helper()
	return s.StartWaiter(testenv.Command{
		Path: filepath.Join(s.Assets, "kubectl"), Args: append(append([]string{"gate"}, args...), "-n", s.NS),
		Env: []string{"KUBECONFIG=" + kubeconfig, "PATH=" + waitersDir() + string(os.PathListSeparator) + os.Getenv("PATH")},
	})
}

func (s *Sandbox) StartWaiter(command testenv.Command) Waiter {
	s.T.Helper()
	p, err := testenv.StartProcess(command)
	Must(s.T, err)
	s.T.Cleanup(func() { _ = p.Kill() })
	return Waiter{p, s.T}
}

func (w Waiter) Says(part string) {
	w.t.Helper()
	Eventually(w.t, func() error { return Expect(strings.Contains(w.Logs(), part), "want %q in:\n%s", part, w.Logs()) })
}

func (w Waiter) Ended() bool {
	select {
	case <-w.Done():
		return true
	default:
		return false
	}
}

func (w Waiter) Exits(want int, parts ...string) {
	w.t.Helper()
	Eventually(w.t, func() error { return Expect(w.Ended(), "still running:\n%s", w.Logs()) })
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](w.Wait()); ok {
		code = exit.ExitCode()
	}
	AssertEqual(w.t, "exit code after\n"+w.Logs(), code, want)
	AssertContains(w.t, w.Logs(), parts...)
	AssertEqual(w.t, "escape sequences in a log", strings.Contains(w.Logs(), "\x1b"), false)
}

// Eval runs "kubectl gate eval" on manifests, and returns its output and exit code.
func (s *Sandbox) Eval(manifests []string, flags ...string) (string, int) {
	s.T.Helper()
	file := filepath.Join(s.T.TempDir(), "input.yaml")
	Must(s.T, os.WriteFile(file, []byte(s.Expand(strings.Join(manifests, "\n---\n"))), 0o600))
	out, err := s.TryKubectl(append([]string{"gate", "eval", "-f", file}, flags...)...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return out, exit.ExitCode()
	}
	Must(s.T, err)
	return out, 0
}

func (s *Sandbox) AssertEval(manifests []string, flags []string, wantCode int, parts ...string) {
	s.T.Helper()
	out, code := s.Eval(manifests, flags...)
	AssertEqual(s.T, "exit code after\n"+out, code, wantCode)
	AssertContains(s.T, out, parts...)
}

func (s *Sandbox) GateText(name, spec string) string {
	s.T.Helper()
	text, err := s.GateManifest("Gate", name, spec).MarshalJSON()
	Must(s.T, err)
	return string(text)
}
