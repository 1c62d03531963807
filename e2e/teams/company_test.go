package teams

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
)

// company is a cluster with the shipped install, whose controller has only the rights that that gives it.
type company struct {
	*Sandbox
	controller *Controller
	// platform is a cluster administrator. The others have what a test binds their groups to.
	platform, dev, sre1, sre2, onCall Person
}

func newCompany(t *testing.T, flags ...string) *company {
	s := Dedicated(t, Heavy)
	s.Install()
	s.StartControllerManager("clusterrole-aggregation-controller", "serviceaccount-controller", "namespace-controller", "garbage-collector-controller", "validatingadmissionpolicy-status-controller")
	c := &company{Sandbox: s}
	c.platform, c.dev, c.onCall = c.Person("platform", "platform"), c.Person("dev", "shop"), c.Person("on-call", "on-call")
	c.sre1, c.sre2 = c.Person("sre-1", "sre"), c.Person("sre-2", "sre")
	s.RunKubectl("create", "clusterrolebinding", "platform", "--clusterrole=cluster-admin", "--group=platform")
	c.controller = s.StartInstalled(flags...)
	Eventually(t, func() error {
		rules := s.RunKubectl("get", "clusterrole", "edit", "-o", "jsonpath={.rules}")
		return Expect(strings.Contains(rules, "gateclasses") && strings.Contains(rules, "deletecollection"), "edit is not aggregated yet: %s", rules)
	})
	c.WaitForPolicies()
	return c
}

// team gives a subtest a namespace, with the roles bound as the guide does.
func (c *company) team(t *testing.T) *company {
	own := *c
	own.Sandbox = c.Plane.Sandbox(t)
	for _, p := range []*Person{&own.platform, &own.dev, &own.sre1, &own.sre2, &own.onCall} {
		p.Sandbox = own.Sandbox
	}
	own.bind("edit", "--group=shop")
	own.bind("gate-approver", "--group=sre")
	own.bind("gate-overrider", "--group=on-call")
	own.dev.WaitUntilAllowed("patch", "gates")
	own.sre1.WaitUntilAllowed("create", "gateapprovals")
	own.onCall.WaitUntilAllowed("override", "gates")
	return &own
}

func (c *company) bind(role, subject string) {
	c.RunKubectl("create", "rolebinding", MarkerName(), "--clusterrole="+role, subject)
}

// run has subtests share the company. They run one at a time, so that none waits for room that its parent holds.
func (c *company) run(cases map[string]func(*company)) {
	for name, test := range cases {
		c.T.Run(name, func(t *testing.T) { test(c.team(t)) })
	}
}

// lockedGate is the manifest of one.
func lockedGate(name, spec string) string {
	return `{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: ` + name + `, labels: {gate.sh/locked: "true"}}, spec: {` + spec + `}}`
}

// current waits for a verdict on the gate as it is now, whoever has changed it.
func (c *company) current(name string) Gate { return ExistingGate(c.Sandbox, c.NS, name) }

func says(g Gate, state string, parts ...string) Status {
	g.Sandbox.T.Helper()
	return g.WaitFor(fmt.Sprintf("%s with %q", state, parts), func(s Status) bool {
		return s.State == state && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(s.Message(), part) })
	})
}

// nextSecond makes what is created next later by its timestamp.
func nextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }
