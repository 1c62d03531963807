//go:build flux

package flux

import (
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

// repository is a Git repository that is served on loopback.
type repository struct {
	t        *testing.T
	dir, url string
}

// files has the text of each path.
type files map[string]string

// ownConfig keeps the developer's hooks and signing keys out.
var ownConfig = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}

func newRepository(t *testing.T) repository {
	git, err := exec.LookPath("git")
	Must(t, err)
	dir := t.TempDir()
	server := httptest.NewServer(&cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Env: append([]string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}, ownConfig...),
	})
	t.Cleanup(server.Close)
	r := repository{t, dir, server.URL + "/.git"}
	r.git("init", "--initial-branch=main")
	return r
}

func (r repository) git(args ...string) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = r.dir, ownConfig
	out, err := cmd.CombinedOutput()
	Must(r.t, Expect(err == nil, "git %q: %v\n%s", args, err, out))
	return strings.TrimSpace(string(out))
}

// commit returns the revision, as Flux writes it.
func (r repository) commit(changes files) string {
	r.t.Helper()
	for path, text := range changes {
		path = filepath.Join(r.dir, path)
		Must(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
		// Without a comment in front, what starts with a brace is taken for JSON.
		Must(r.t, os.WriteFile(path, []byte("# manifest\n"+text), 0o600))
	}
	r.git("add", ".")
	r.git("commit", "--message=change")
	return "main@sha1:" + r.git("rev-parse", "HEAD")
}
