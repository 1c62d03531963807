package notify

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "gate.sh/controller/e2e/harness"
)

const (
	always    = `when: [{dateRange: {from: "2020-01-01"}}]`
	allEvents = "events: [ApprovalNeeded, Passed, Failed, Rejected, Overridden, RolledBack, Opened, Closed]"
	fromChat  = "urlFrom: {secretKeyRef: {name: chat, key: url}}"
	signed    = "signingKeyFrom: {secretKeyRef: {name: chat, key: key}}"
)

var (
	signingKey = "whsec_" + base64.StdEncoding.EncodeToString([]byte("a key that is only for these tests"))
	takes      = Answer(http.StatusOK, "ok")
)

// notifier is a GateNotifier or a ClusterGateNotifier that a test has made.
type notifier struct{ *Applied }

// notifierStatus spells the fields out, so that a renamed one fails a test.
type notifierStatus struct {
	ObservedGeneration int64
	Conditions         []metav1.Condition
	LostEvents         int
	Cursors            map[string]string
}

func newNotifier(s *Sandbox, name string, fields ...string) notifier {
	return notifier{s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateNotifier, metadata: {name: ` + name + `}, spec: {` + strings.Join(fields, ", ") + `}}`)}
}

func newClusterNotifier(s *Sandbox, name string, fields ...string) notifier {
	return notifier{s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: ClusterGateNotifier, metadata: {name: ` + name + `}, spec: {` + strings.Join(fields, ", ") + `}}`)}
}

func to(e *Endpoint) string { return fmt.Sprintf("url: %q", e.URL) }

func chatSecret(s *Sandbox, url, hosts string) *Applied {
	return s.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: chat, annotations: {gate.sh/allowed-hosts: %q}}, stringData: {url: %q, key: %q}}`, hosts, url, signingKey))
}

func (n notifier) waitFor(want string, ok func(notifierStatus) bool) (status notifierStatus) {
	t := n.Sandbox.T
	t.Helper()
	Eventually(t, func() error {
		stored, err := n.Client.Get(t.Context(), n.GetName(), metav1.GetOptions{})
		Must(t, err)
		text, err := json.Marshal(stored.Object["status"])
		Must(t, err)
		status = notifierStatus{}
		Must(t, json.Unmarshal(text, &status))
		return Expect(status.ObservedGeneration == stored.GetGeneration() && ok(status), "%s has the status %s, want %s", n.GetName(), text, want)
	})
	return status
}

// waitReady waits for the reason of the condition Ready, and for its message to have each part.
func (n notifier) waitReady(reason string, parts ...string) notifier {
	n.Sandbox.T.Helper()
	n.waitFor(fmt.Sprintf("%s with %q", reason, parts), func(s notifierStatus) bool {
		ready := cmp.Or(meta.FindStatusCondition(s.Conditions, "Ready"), &metav1.Condition{})
		lacks := func(part string) bool { return !strings.Contains(ready.Message, part) }
		return ready.Reason == reason && (ready.Status == "True") == (reason == "Configured" || reason == "Delivered") && !slices.ContainsFunc(parts, lacks)
	})
	return n
}

// cloudEvent is a request as the CloudEvents SDK has read it.
type cloudEvent struct {
	ID, Type, Source string
	Data             struct {
		Namespace, Name, Revision, Reason, Message string
		By                                         []string
		Verified                                   bool
	}
}

func (e cloudEvent) String() string {
	return strings.Join(strings.Fields(fmt.Sprint(e.Data.Name, " ", strings.TrimPrefix(e.Type, "sh.gate."), " ", e.Data.Revision, " ", strings.Join(e.Data.By, ","))), " ")
}

func parse(t *testing.T, arrivals []Arrival) (events []cloudEvent) {
	t.Helper()
	for _, a := range arrivals {
		request, err := http.NewRequestWithContext(t.Context(), a.Method, a.URI, strings.NewReader(a.Body))
		Must(t, err)
		request.Header = a.Header
		read, err := cehttp.NewEventFromHTTPRequest(request)
		Must(t, err)
		Must(t, read.Validate())
		e := cloudEvent{ID: read.ID(), Type: read.Type(), Source: read.Source()}
		Must(t, read.DataAs(&e.Data))
		events = append(events, e)
	}
	return events
}

func verify(t *testing.T, arrivals []Arrival) {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(signingKey)
	Must(t, err)
	for _, a := range arrivals {
		Must(t, verifier.Verify([]byte(a.Body), a.Header))
	}
}

func describe(events []cloudEvent) (lines []string) {
	for _, e := range events {
		lines = append(lines, e.String())
	}
	return lines
}

// waitEvents waits until the endpoint has had just these, each written "gate type revision by".
func waitEvents(t *testing.T, e *Endpoint, want ...string) []cloudEvent {
	t.Helper()
	events := parse(t, e.Wait(len(want)))
	AssertEqual(t, "events", describe(events), want)
	return events
}

func waitMetric(t *testing.T, c *Controller, want float64, name string, labels ...string) {
	t.Helper()
	Eventually(t, func() error {
		got, found := c.Metric(t, name, labels...)
		return Expect(found && got == want, "%s%v is %v, want %v", name, labels, got, want)
	})
}
