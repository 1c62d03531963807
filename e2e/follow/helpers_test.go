package follow

import (
	"fmt"
	"slices"
	"strings"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

const (
	always      = "when: [{dateRange: {from: \"2020-01-01\"}}]\n"
	setsVersion = "updates: [{object: {apiVersion: v1, kind: ConfigMap, name: app}, field: data.version, value: \"{{ .gate.spec.revision }}\"}]\n"
)

// follows takes more fields of the selector.
func follows(name string, fields ...string) string {
	selector := strings.Join(append(fields, "apiVersion: gate.sh/v1alpha1, kind: Gate, name: "+name), ", ")
	return "follow: {target: Earlier}\ntargets: [{name: Earlier, selector: {" + selector + "}, validators: [{passed: {}}]}]\n"
}

// app is the ConfigMap that setsVersion writes.
func app(s *Sandbox) *Applied {
	return s.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {version: none}}`)
}

func grant(s *Sandbox) {
	s.RunKubectl("create", "role", "writer", "--verb=get,patch", "--resource=configmaps,deployments.apps")
	s.RunKubectl("create", "rolebinding", "writer", "--role=writer", "--serviceaccount="+s.NS+":gate-writer")
	Eventually(s.T, func() error {
		_, err := s.TryKubectl("auth", "can-i", "patch", "configmaps", "--as=system:serviceaccount:"+s.NS+":gate-writer")
		return err
	})
}

func version(s *Sandbox) string {
	return s.RunKubectl("get", "configmap/app", "-o=jsonpath={.data.version}")
}

func waitVersion(s *Sandbox, want string) {
	s.T.Helper()
	Eventually(s.T, func() error {
		got := version(s)
		return Expect(got == want, "the version is %s, want %s", got, want)
	})
}

func isAppWrite(r testenv.Request) bool {
	return r.IsWrite() && strings.HasSuffix(r.Path, "/configmaps/app")
}

func pass(g Gate, revision string) {
	g.Sandbox.T.Helper()
	g.Patch("spec: {revision: " + revision + "}")
	g.WaitOpened()
}

// waitCondition waits for the reason of one of a gate's conditions, at a revision, and for its message to have each part.
func waitCondition(g Gate, revision, kind, reason string, parts ...string) Status {
	g.Sandbox.T.Helper()
	return g.WaitFor(fmt.Sprintf("%s at %q, %s with %q", kind, revision, reason, parts), func(s Status) bool {
		c := s.Condition(kind)
		return s.Revision == revision && c.Reason == reason && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(c.Message, part) })
	})
}

func waitOpenFor(g Gate, revision string) {
	g.Sandbox.T.Helper()
	g.WaitFor("an opening for "+revision, func(s Status) bool { return s.State == Opened && s.Revision == revision })
}

// revisions lists those that a gate has had.
func revisions(g Gate) (all []string) {
	for _, s := range g.Current().History() {
		if s.Status.Revision != "" {
			all = append(all, s.Status.Revision)
		}
	}
	return slices.Compact(all)
}
