package records

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "gate.sh/controller/e2e/harness"
)

const always = `when: [{dateRange: {from: "2020-01-01"}}]`

// record spells the fields out, so that a renamed one fails a test.
type record struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Gate                           struct{ Name, UID string }
		Revision, Outcome, RequestedBy string
		RequestedAt, PassedAt          string
		Evidence                       struct{ Targets []struct{ Result string } }
		Events                         []struct{ Type, By, Message string }
	}
}

func (r record) story() (events []string) {
	for _, event := range r.Spec.Events {
		events = append(events, strings.TrimSpace(event.Type+" "+event.By))
	}
	return events
}

func recordsIn(s *Sandbox) []record {
	s.T.Helper()
	var list struct{ Items []record }
	body, err := s.Client.Discovery().RESTClient().Get().AbsPath("/apis/gate.sh/v1alpha1/namespaces", s.NS, "gaterecords").DoRaw(s.T.Context())
	Must(s.T, err)
	Must(s.T, json.Unmarshal(body, &list))
	return list.Items
}

// waitRecords waits until the namespace has just these, each written "gate revision outcome".
func waitRecords(s *Sandbox, want ...string) {
	s.T.Helper()
	slices.Sort(want)
	Eventually(s.T, func() error {
		var got []string
		for _, r := range recordsIn(s) {
			got = append(got, r.Spec.Gate.Name+" "+r.Spec.Revision+" "+r.Spec.Outcome)
		}
		slices.Sort(got)
		return Expect(slices.Equal(got, want), "the records are %q, want %q", got, want)
	})
}

// waitStory waits for a record's events, each written "type" or "type by".
func waitStory(s *Sandbox, gate, revision string, want ...string) (found record) {
	s.T.Helper()
	Eventually(s.T, func() error {
		for _, r := range recordsIn(s) {
			if r.Spec.Gate.Name == gate && r.Spec.Revision == revision {
				found = r
			}
		}
		return Expect(slices.Equal(found.story(), want), "the events of %s at %s are %q, want %q", revision, gate, found.story(), want)
	})
	return found
}

func waitMetric(t *testing.T, c *Controller, want float64, name string, labels ...string) {
	t.Helper()
	Eventually(t, func() error {
		got, _ := c.Metric(t, name, labels...)
		return Expect(got == want, "%s%v is %v, want %v", name, labels, got, want)
	})
}

// team is a namespace of a cluster with the shipped install. The approvers may edit too.
type team struct {
	*Sandbox
	ann, bob, cy, dev, onCall Person
}

func install(s *Sandbox, controllers ...string) *Controller {
	s.Install()
	s.StartControllerManager(append(controllers, "clusterrole-aggregation-controller", "serviceaccount-controller", "garbage-collector-controller")...)
	return s.StartInstalled(CallsToLoopback)
}

func newTeam(s *Sandbox) team {
	m := team{s, s.Person("ann", "sre", "shop"), s.Person("bob", "sre", "shop"), s.Person("cy", "sre", "shop"), s.Person("dev", "shop"), s.Person("on-call", "on-call")}
	for role, group := range map[string]string{"edit": "shop", "gate-approver": "sre", "gate-overrider": "on-call"} {
		s.RunKubectl("create", "rolebinding", role, "--clusterrole="+role, "--group="+group)
	}
	m.dev.WaitUntilAllowed("patch", "gates")
	m.dev.WaitUntilAllowed("list", "gaterecords")
	m.ann.WaitUntilAllowed("create", "gateapprovals")
	m.onCall.WaitUntilAllowed("override", "gates")
	return m
}

// account is a service account with every right, as deploy and backup tools have.
func (m team) account(namespace, name string) Person {
	_, _ = m.TryKubectl("create", "namespace", namespace) // unless another test has
	p := m.Account(namespace, name)
	m.RunKubectl("create", "clusterrolebinding", MarkerName(), "--clusterrole=cluster-admin", "--user="+p.Name)
	p.WaitUntilAllowed("configure", "gates")
	return p
}

func lockedGate(name, spec string) string {
	return `{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: ` + name + `, labels: {gate.sh/locked: "true"}}, spec: {` + spec + `}}`
}

// says waits for a verdict on the gate as it is now, whoever has changed it.
func says(s *Sandbox, name, state string, parts ...string) Status {
	s.T.Helper()
	return ExistingGate(s, s.NS, name).WaitFor(fmt.Sprintf("%s with %q", state, parts), func(status Status) bool {
		return status.State == state && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(status.Message(), part) })
	})
}

// release has dev promote a revision, and ann approve it.
func (m team) release(gate, revision string) {
	m.T.Helper()
	m.dev.Does("gate promote " + gate + " " + revision)
	says(m.Sandbox, gate, Closed, "found none")
	m.ann.Does("gate approve " + gate + " --revision " + revision)
	says(m.Sandbox, gate, Opened)
}
