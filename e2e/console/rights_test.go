//go:build browser

package console

import (
	"net/http"
	"strings"
	"testing"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

func TestAUserIsToldWhatTheyLack(t *testing.T) {
	s := withPolicies(t)
	other := s.Sandbox(t)
	s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: $NS}, spec: {rules: {` + needsApproval + `}}}`)
	s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: api}, spec: {revision: v1, className: $NS}}`)
	s.Gate("named", "revision: v1\nwhen: [{approval: {groups: [sre]}}]")
	s.Gate("later", "revision: v1\n"+On(`{apiVersion: gate.sh/v1alpha1, kind: Gate, name: earlier, namespace: `+other.NS+`}`, "{passed: {}}"))
	other.Gate("earlier", "revision: v0\n"+always)
	reader := s.Person("reader")
	grant := func(name, resource string, verbs ...string) {
		s.RunKubectl("create", "role", name, "--verb="+strings.Join(verbs, ","), "--resource="+resource)
		s.RunKubectl("create", "rolebinding", name, "--role="+name, "--user=reader")
		reader.WaitUntilAllowed(verbs[0], resource)
	}
	p := start(s, reader.OwnKubeconfig, "-A").open(t)
	p.sees("#notices", "You may not read the Gates of "+s.NS, "list and watch")
	p.check("forbidden")

	grant("read", "gates", "list", "watch")
	reloadUntil := func(path, selector, part string) {
		t.Helper()
		Eventually(t, func() error {
			p.visit(path)
			return Expect(p.eval(textOf(selector)+".includes(`"+part+"`)") == "true", "%q is missing from %s", part, p.eval(textOf("body")))
		})
	}
	reloadUntil("/", "tbody", "api")
	p.sees("main", "You may not list the Gates of all namespaces, so this shows only "+s.NS, "Not shown: Gate "+other.NS+"/earlier: forbidden")
	p.visit("/blockers")
	p.sees("#causes", "needs 1 more", "you may not read this branch")
	p.visit("/gates/" + s.NS + "/api")
	p.sees("main", "You may not read the class", "You may not read the records", "You may not change this gate", "bind you to the role gate-approver", "expected 1 approval")
	p.seesExactly("a[data-action]", "")
	p.check("reader")
	p.visit("/gates/" + other.NS + "/earlier")
	p.sees("#notices", "You may not read the Gates of "+other.NS)
	p.visit("/approvals")
	p.sees("#mine", "api", "bind you to the role gate-approver")
	p.sees("#others", "named", "it takes a decision from the group sre, and reader is not eligible")

	grant("approve", "gateapprovals", "create")
	reloadUntil("/approvals", "#mine a.approve", "Approve")
}

func TestAUserWhoseNameIsNotKnown(t *testing.T) {
	s := withPolicies(t)
	s.Gate("api", "revision: v1\nor: [{approval: {count: 2}}, {approval: {count: 3}}]")
	proxy := s.Proxy()
	kubeconfig, err := s.WriteKubeconfig(proxy.Config)
	Must(t, err)
	lift := proxy.Fail(testenv.PathContains("selfsubjectreviews"), http.StatusInternalServerError)
	p := start(s, kubeconfig).open(t)
	p.visit("/approvals")
	p.sees("main", "has not said who you are", "All that wait api")
	lift()
	p.sees("#mine", "api", "0 of 2 approvals")
}

func TestAClusterWithoutTheCRDs(t *testing.T) {
	s := Dedicated(t)
	s.RemoveCRDs()
	p := start(s, s.Kubeconfig, "-A").open(t)
	for _, path := range []string{"/clustergates/a", "/gates/default/a", "/approvals", "/blockers", "/"} {
		p.visit(path)
		p.sees("#notices", "The Gate CRDs are not installed")
	}
	p.check("no-crds")
	Must(t, s.InstallCRDs(CRDDir))
	s.Gate("api", "revision: v1\n"+always)
	p.sees("tbody", "api v1 Waiting", "the controller has not evaluated")
}
