package install

import (
	"cmp"
	"encoding/json"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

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

// withoutWording leaves out what CHANGELOG.md says is new, and the hashes, which may be replaced.
func withoutWording(s v1alpha1.GateStatus) v1alpha1.GateStatus {
	for _, conditions := range [][]metav1.Condition{s.Conditions, s.TargetConditions} {
		for i := range conditions {
			conditions[i].Message = ""
		}
	}
	for name := range s.LatchedTargets {
		s.LatchedTargets[name] = ""
	}
	s.Blockers, s.ValidUntil, s.SpecHash = nil, nil, ""
	return s
}

// timedOverride names the gate that gains validUntil even while its target is loading. It may take a second write,
// and its target is Unknown between the two.
const timedOverride = "forced-open"

func TestGatesStoredByTheFirstReleaseKeepTheirStatus(t *testing.T) {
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
	c := s.Start(proxy, "--namespaces=", "--stale-after=20s")
	t.Log("markers wait for the same watches, and outlast the damping of a rewording")
	for _, selector := range []string{`{apiVersion: v1, kind: ConfigMap, namespace: stored, name: lit}`, `{apiVersion: gate.sh/v1alpha1, kind: Gate, namespace: stored, name: open}`} {
		s.Marker(On(selector, `{ready: {}}`)).WaitOpened()
	}
	s.Marker(On(`{apiVersion: example.com/v1, kind: Absent}`)).WaitReason(Unknown)
	s.Outlast(0)
	s.Flush(c)
	upgraded := map[string]v1alpha1.GateStatus{}
	for _, g := range gates {
		g.WaitFor("blockers, if it is closed", func(s Status) bool { return (s.State == Closed) == (len(s.Blockers) > 0) })
		g.WaitFor("the end of any hold", func(s Status) bool { return s.HeldSince == "" })
		upgraded[g.GetName()] = storedStatus(g)
		got, want := withoutWording(storedStatus(g)), withoutWording(statusOf(t, g.Unstructured))
		if g.GetName() == timedOverride {
			got.TargetConditions[0].LastTransitionTime = want.TargetConditions[0].LastTransitionTime
		}
		AssertEqual(t, "gate "+g.GetName(), got, want)
		end := map[string]string{timedOverride: "2999-01-01T00:00:00Z", "window": "2999-01-01T23:00:00Z"}[g.GetName()]
		AssertEqual(t, "validUntil of "+g.GetName(), Instant(upgraded[g.GetName()].ValidUntil.Get()), cmp.Or(end, Instant(time.Time{})))
	}
	var written []string
	for _, r := range proxy.Requests(func(r testenv.Request) bool { return IsStatusWrite(r) && !AboutMarkers(r) }) {
		written = append(written, path.Base(path.Dir(r.Path)))
	}
	if i := slices.Index(written, timedOverride); i >= 0 {
		written = slices.Delete(written, i, i+1)
	}
	slices.Sort(written)
	AssertEqual(t, "gates written, each once at most", written, slices.Compact(slices.Clone(written)))

	t.Log("they are served all the same")
	Lamp{Applied: stored["lit"]}.Set(Dark)
	for _, name := range []string{"open", "counting", "counted", "outputs", "chained", "wide"} {
		g := Gate{Applied: stored[name]}
		g.WaitNotMet()
		AssertEqual(t, "specHash of "+name, storedStatus(g).SpecHash, upgraded[name].SpecHash)
	}
	Gate{Applied: stored["latched"]}.AssertNeverClosedAgain()
}
