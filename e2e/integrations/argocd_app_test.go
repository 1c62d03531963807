//go:build integrations

package integrations

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "gate.sh/controller/e2e/harness"
)

const exampleRepository = "https://git.example.com/shop.git"

// repository is a Git repository on disk.
type repository struct {
	*Sandbox
	dir string
}

func newRepository(s *Sandbox) repository {
	r := repository{s, s.T.TempDir()}
	r.git("init", "--initial-branch=main")
	return r
}

func (r repository) url() string { return "file://" + r.dir }

func (r repository) git(args ...string) string {
	r.T.Helper()
	cmd := exec.CommandContext(r.T.Context(), "git", append([]string{"-C", r.dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	out, err := cmd.CombinedOutput()
	Must(r.T, Expect(err == nil, "git %q: %v\n%s", args, err, out))
	return strings.TrimSpace(string(out))
}

// commit replaces all that a folder holds, and returns the commit's hash.
func (r repository) commit(folder string, manifests ...string) string {
	r.T.Helper()
	Must(r.T, os.MkdirAll(filepath.Join(r.dir, folder), 0o700))
	Must(r.T, os.WriteFile(filepath.Join(r.dir, folder, "all.yaml"), []byte("# manifests\n"+r.Expand(strings.Join(manifests, "\n---\n"))), 0o600))
	r.git("add", ".")
	r.git("commit", "--message=change")
	return r.git("rev-parse", "HEAD")
}

// app is an Application, and the repository that it follows.
type app struct {
	repository
	stored *Applied
}

// newApp makes one that syncs by itself, from the folder deploy of a new repository. policy is more of its syncPolicy.
func newApp(s *Sandbox, name, policy string, manifests ...string) app {
	s.T.Helper()
	r := newRepository(s)
	r.commit("deploy", manifests...)
	return app{r, s.Apply(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s, namespace: argocd}, spec: {
		project: default, source: {repoURL: %q, path: deploy, targetRevision: main}, destination: {name: in-cluster, namespace: $NS},
		syncPolicy: {automated: {}, %s}}}`, name, r.url(), policy))}
}

// push commits, and tells Argo CD as a webhook would.
func (a app) push(manifests ...string) string {
	a.T.Helper()
	defer a.refresh()
	return a.commit(a.field("spec.source.path"), manifests...)
}

func (a app) read() gjson.Result {
	a.T.Helper()
	u, err := a.stored.Client.Get(a.T.Context(), a.stored.GetName(), metav1.GetOptions{})
	Must(a.T, err)
	text, err := u.MarshalJSON()
	Must(a.T, err)
	return gjson.ParseBytes(text)
}

func (a app) field(path string) string { return a.read().Get(path).String() }

// askToRefresh also writes the time, since a patch that changes nothing would not reach Argo CD.
func (a app) askToRefresh() {
	a.stored.Patch(fmt.Sprintf(`metadata: {annotations: {argocd.argoproj.io/refresh: normal, example.com/asked: "%d"}}`, time.Now().UnixNano()))
}

// refresh returns once Argo CD has compared the latest commit with the cluster.
func (a app) refresh() {
	a.T.Helper()
	head := a.git("rev-parse", "HEAD")
	Eventually(a.T, func() error {
		a.askToRefresh()
		a.waitAndAsk("the refresh", func(o gjson.Result) bool { return !o.Get(`metadata.annotations.argocd\.argoproj\.io/refresh`).Exists() })
		return Expect(a.field("status.sync.revision") == head, "Argo CD has not seen the commit: %s", a.field("status"))
	})
}

func (a app) waitFor(want string, ok func(gjson.Result) bool) {
	a.T.Helper()
	Eventually(a.T, func() error {
		o := a.read()
		return Expect(ok(o), "Application %s: want %s, have %s", a.stored.GetName(), want, o.Get("status.{sync.status,health.status,conditions,operationState.phase,operationState.message,operationState.syncResult}"))
	})
}

// waitAndAsk is waitFor, with a refresh now and then. Argo CD can miss the moment of a retry. It can also miss a
// refresh, when it puts the answer to its own patch into its cache over a newer copy. It then sleeps for minutes.
func (a app) waitAndAsk(want string, ok func(gjson.Result) bool) {
	a.T.Helper()
	asked := time.Now()
	a.waitFor(want, func(o gjson.Result) bool {
		if ok(o) {
			return true
		}
		if time.Since(asked) > 10*time.Second {
			a.askToRefresh()
			asked = time.Now()
		}
		return false
	})
}

// waitSync waits for the sync of the latest commit to be in a phase, with a message.
func (a app) waitSync(phase string, parts ...string) {
	a.T.Helper()
	head := a.git("rev-parse", "HEAD")
	a.waitAndAsk(fmt.Sprintf("the sync of %s %s with %q", head, phase, parts), func(o gjson.Result) bool {
		state := o.Get("status.operationState")
		return state.Get("phase").Str == phase && state.Get("syncResult.revision").Str == head &&
			!slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(state.Get("message").Str, part) })
	})
}

// waitsFor returns once the sync is held by a gate that the controller has judged, and Argo CD has looked again.
func (a app) waitsFor(gate string) Gate {
	a.T.Helper()
	held := " gate.sh/Gate/" + gate
	a.waitSync("Running", "waiting for", held)
	a.waitFor("its hook to be made anew", func(o gjson.Result) bool {
		return !strings.Contains(o.Get("status.operationState.message").Str, "deletion")
	})
	g := ExistingGate(a.Sandbox, a.NS, gate)
	g.WaitFor(Closed, func(s Status) bool { return s.State == Closed })
	a.refresh()
	a.waitSync("Running", "waiting for", held)
	return g
}

func (a app) waitStatus(sync, health string) {
	a.T.Helper()
	a.waitFor(sync+" and "+health, func(o gjson.Result) bool {
		return o.Get("status.sync.status").Str == sync && o.Get("status.health.status").Str == health
	})
}

// settings stands for all that a gate holds back. Argo CD takes it for healthy as soon as it exists.
func settings(version int) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {version: "%d"}}`, version)
}

// assertDeployed checks one field of an object in the Application's namespace, which is "" while that does not exist.
func (a app) assertDeployed(object, path, want string) {
	a.T.Helper()
	AssertEqual(a.T, object, a.RunKubectl("get", object, "--ignore-not-found", "-o=jsonpath={"+path+"}"), want)
}

func (a app) assertSettings(want string) {
	a.T.Helper()
	a.assertDeployed("configmap/settings", ".data.version", want)
}
