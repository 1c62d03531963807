package delivery

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"gate.sh/controller/internal/testing/testenv"
)

// kind is the name of a resource.
type kind string

const (
	gates       kind = "gates"
	approvals   kind = "gateapprovals"
	records     kind = "gaterecords"
	checks      kind = "configmaps"
	deployments kind = "deployments"
	pods        kind = "pods"
)

// The reasons for which a gate is open.
const byRules, byOverride, byRollback = "GateConditionMet", "Overridden", "Rollback"

// version is one stored state of an object.
type version struct {
	kind kind
	// key is the stage's, and name the object's own.
	key  key
	name string
	// seen orders the versions of one cluster as etcd does.
	seen    time.Time
	deleted bool
	// revision is what the object has, approves, records, passes or runs. It is empty for a rejection and for a Pod that waits.
	revision string

	failed string   // for checks
	events []string // for a record
	gate   *gateState
}

type gateState struct {
	uid                  string
	generation, observed int64
	override             *override
	// judged is status.revision. opening is empty while the gate is closed.
	judged, opening, message string
	// passed has only the revisions that passed by the rules.
	passed          []string
	subject, latest string
	paused, asks    bool
}

type override struct {
	State    string `json:"state"`
	Revision string `json:"revision"`
}

func (o *override) opens(revision string) bool {
	return o != nil && o.State == "Opened" && (o.Revision == "" || o.Revision == revision)
}

func (v version) String() string {
	text := fmt.Sprintf("%s %s %s/%s %s", v.seen.Format("15:04:05.000"), v.kind, v.key.namespace, v.name, v.revision)
	switch g := v.gate; {
	case v.deleted:
		text += " deleted"
	case g != nil:
		text += fmt.Sprintf(" generation=%d observed=%d override=%v judged=%s opening=%q latest=%s paused=%t passed=%v %q",
			g.generation, g.observed, g.override, g.judged, g.opening, g.latest, g.paused, g.passed[:min(len(g.passed), 4)], g.message)
	case v.kind == checks:
		text += " failed=" + v.failed
	case v.kind == records:
		text += fmt.Sprint(" ", v.events)
	}
	return text
}

// decode reports false for an object that is of no stage.
func decode(stored testenv.Stored) (v version, ok bool, err error) {
	parts := strings.Split(strings.TrimPrefix(strings.TrimPrefix(stored.Key, "/registry/"), "gate.sh/"), "/")
	if len(parts) != 3 || !slices.Contains([]string{"staging", "canary", "production"}, parts[1]) {
		return v, false, nil
	}
	v = version{kind: kind(parts[0]), key: key{parts[1], parts[2]}, name: parts[2], deleted: len(stored.Value) == 0}
	switch {
	case v.deleted:
		return v, v.kind == records, nil
	case v.kind == gates:
		return v, true, v.decodeGate(stored.Value)
	case v.kind == approvals, v.kind == records:
		return v, true, v.decodeAbout(stored.Value)
	case v.kind == checks, v.kind == deployments, v.kind == pods:
		return v, true, v.decodeBuiltIn(stored.Value)
	}
	return v, false, nil
}

func (v *version) decodeBuiltIn(value []byte) error {
	object, _, err := scheme.Codecs.UniversalDeserializer().Decode(value, nil, nil)
	switch o := object.(type) {
	case *corev1.ConfigMap:
		v.revision, v.failed = o.Data["passed"], o.Data["failed"]
	case *appsv1.Deployment:
		_, v.revision, _ = strings.Cut(o.Spec.Template.Spec.Containers[0].Image, ":")
	case *corev1.Pod:
		v.key.name = o.Labels["app"]
		if len(o.Spec.SchedulingGates) == 0 {
			v.revision = o.Annotations["gate.sh/revision"]
		}
	}
	return err
}

// decodeAbout reads an approval or a record.
func (v *version) decodeAbout(value []byte) error {
	var o struct {
		Spec struct {
			Gate               struct{ Name string }
			Revision, Decision string
			Events             []struct{ Type string }
		}
	}
	err := json.Unmarshal(value, &o)
	v.key.name = o.Spec.Gate.Name
	if o.Spec.Decision != "Rejected" {
		v.revision = o.Spec.Revision
	}
	for _, event := range o.Spec.Events {
		v.events = append(v.events, event.Type)
	}
	return err
}

func (v *version) decodeGate(value []byte) error {
	var o struct {
		Metadata struct {
			UID        string
			Generation int64
		}
		Spec struct {
			Revision string
			Override *override
		}
		Status struct {
			State, Revision, ApprovalSubject string
			ObservedGeneration               int64
			Conditions                       []metav1.Condition
			Approvals                        []struct{ ApprovedBy, RejectedBy []json.RawMessage }
			Follow                           struct {
				Latest string
				Paused bool
			}
			PassedRevisions []struct {
				Revision   string
				Overridden bool
			}
		}
	}
	if err := json.Unmarshal(value, &o); err != nil {
		return err
	}
	status := o.Status
	g := &gateState{
		uid: o.Metadata.UID, generation: o.Metadata.Generation, observed: status.ObservedGeneration, override: o.Spec.Override,
		judged: status.Revision, subject: status.ApprovalSubject, latest: status.Follow.Latest, paused: status.Follow.Paused,
		asks: len(status.Approvals) > 0 && len(status.Approvals[0].ApprovedBy)+len(status.Approvals[0].RejectedBy) == 0,
	}
	for _, c := range status.Conditions {
		if c.Type == "Opened" {
			g.message = c.Message
			if status.State == "Opened" {
				g.opening = c.Reason
			}
		}
	}
	for _, entry := range status.PassedRevisions {
		if !entry.Overridden {
			g.passed = append(g.passed, entry.Revision)
		}
	}
	v.revision, v.gate = o.Spec.Revision, g
	return nil
}
