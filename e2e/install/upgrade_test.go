package install

import (
	"encoding/json"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// reworded are the gates that wait for a missing object, which their messages now name. CHANGELOG.md says so.
var reworded = []string{"missing", "outputs"}

func statusOf(t *testing.T, gate *unstructured.Unstructured) v1alpha1.GateStatus {
	t.Helper()
	text, err := gate.MarshalJSON()
	Must(t, err)
	var typed v1alpha1.Gate
	Must(t, json.Unmarshal(text, &typed))
	return typed.Status
}

func storedStatus(g Gate) v1alpha1.GateStatus {
	t := g.Sandbox.T
	t.Helper()
	now, err := g.Client.Get(t.Context(), g.GetName(), metav1.GetOptions{})
	Must(t, err)
	return statusOf(t, now)
}

func withoutMessages(s v1alpha1.GateStatus) v1alpha1.GateStatus {
	for _, conditions := range [][]metav1.Condition{s.Conditions, s.TargetConditions} {
		for i := range conditions {
			conditions[i].Message = ""
		}
	}
	return s
}

func TestGatesStoredByTheFirstReleaseAreNotWritten(t *testing.T) {
	s := Dedicated(t)
	text, err := os.ReadFile("testdata/stored-1de814f.yaml")
	Must(t, err)
	stored := map[string]*Applied{}
	var gates []Gate
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		o := s.Apply(document)
		stored[o.GetName()] = o
		if strings.HasSuffix(o.GetKind(), "Gate") {
			AssertEqual(t, "the spec of "+o.GetName()+" under today's CRDs", o.Object["spec"], s.Parse(document).Object["spec"])
			AssertEqual(t, "its status", o.Object["status"], s.Parse(document).Object["status"])
			gates = append(gates, Gate{Applied: o})
		}
	}
	AssertEqual(t, "number of gates", len(gates), 19)

	proxy := s.Proxy()
	c := s.Start(proxy, "--namespaces=")
	t.Log("markers wait for the same watches, and outlast the damping of a rewording")
	for _, selector := range []string{`{apiVersion: v1, kind: ConfigMap, namespace: stored, name: lit}`, `{apiVersion: gate.sh/v1alpha1, kind: Gate, namespace: stored, name: open}`} {
		s.Marker(On(selector, `{ready: {}}`)).WaitOpened()
	}
	s.Marker(On(`{apiVersion: example.com/v1, kind: Absent}`)).WaitReason(Unknown)
	s.Outlast(0)
	s.Flush(c)
	for _, name := range reworded {
		Gate{Applied: stored[name]}.WaitFor("a message that names the object", func(s Status) bool { return strings.Contains(s.String(), "not found") })
	}
	for _, g := range gates {
		if !slices.Contains(reworded, g.GetName()) {
			AssertEqual(t, "gate "+g.GetName(), storedStatus(g), statusOf(t, g.Unstructured))
		} else {
			AssertEqual(t, "gate "+g.GetName()+", but for its messages", withoutMessages(storedStatus(g)), withoutMessages(statusOf(t, g.Unstructured)))
		}
	}
	var written []string
	for _, r := range proxy.Requests(func(r testenv.Request) bool { return IsStatusWrite(r) && !AboutMarkers(r) }) {
		written = append(written, path.Base(path.Dir(r.Path)))
	}
	AssertEqual(t, "gates written", slices.Sorted(slices.Values(written)), reworded)

	t.Log("they are served all the same, under the hashes that they had")
	Lamp{Applied: stored["lit"]}.Set(Dark)
	for _, name := range []string{"open", "counting", "counted", "outputs", "chained", "wide"} {
		g := Gate{Applied: stored[name]}
		g.WaitNotMet()
		AssertEqual(t, "specHash of "+name, storedStatus(g).SpecHash, statusOf(t, g.Unstructured).SpecHash)
	}
	Gate{Applied: stored["latched"]}.AssertNeverClosedAgain()
}
