package harness

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

const (
	Opened = "Opened"
	Closed = "Closed"

	Met           = "GateConditionMet"
	NotMet        = "GateConditionNotMet"
	Consolidating = "NotEnoughConsecutiveValidEvaluations"
	Waiting       = "WaitingForEvidence"
	Unknown       = "EvaluationError"
	Failed        = "Failed"
	InvalidSpec   = "InvalidSpec"
	Rollback      = "Rollback"
	Overridden    = "Overridden"
)

// Snapshot is one version of a gate, as a watcher saw it. It spells the status out, and does not
// import the API's types, so that a renamed field fails a test.
type Snapshot struct {
	Seen     time.Time `json:"-"`
	Metadata struct {
		Generation      int64  `json:"generation"`
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Status Status `json:"status"`
}

type Status struct {
	State              string            `json:"state,omitempty"`
	ObservedGeneration int64             `json:"observedGeneration"`
	Count              int               `json:"consecutiveValidEvaluations"`
	HeldSince          string            `json:"heldSince,omitempty"`
	NextWindowChange   string            `json:"nextWindowChange,omitempty"`
	Outputs            map[string]string `json:"outputs,omitempty"`
	Revision           string            `json:"revision,omitempty"`
	PassedRevisions    []PassedRevision  `json:"passedRevisions,omitempty"`
	Soak               struct {
		Observed    string `json:"observed,omitempty"`
		ExpectedEnd string `json:"expectedEnd,omitempty"`
	} `json:"soak,omitzero"`
	Class struct {
		Name       string `json:"name,omitempty"`
		Generation int64  `json:"generation,omitempty"`
	} `json:"class,omitzero"`
	Follow struct {
		Latest string `json:"latest,omitempty"`
	} `json:"follow,omitzero"`
	Blockers         []Blocker          `json:"blockers,omitempty"`
	ApprovalSubject  string             `json:"approvalSubject,omitempty"`
	History          []HistoryEntry     `json:"history,omitempty"`
	Conditions       []metav1.Condition `json:"conditions,omitempty"`
	TargetConditions []metav1.Condition `json:"targetConditions,omitempty"`
}

type Blocker struct {
	Path   string            `json:"path"`
	Reason string            `json:"reason"`
	Object map[string]string `json:"object,omitempty"`
	Until  string            `json:"until,omitempty"`
}

type HistoryEntry struct {
	State    string   `json:"state"`
	Reason   string   `json:"reason"`
	Revision string   `json:"revision,omitempty"`
	By       []string `json:"by,omitempty"`
	Verified bool     `json:"verified,omitempty"`
}

type PassedRevision struct {
	Revision   string `json:"revision"`
	Time       string `json:"time"`
	Overridden bool   `json:"overridden,omitempty"`
}

// Passed lists the passed revisions, with a ! after one that is overridden.
func (s Status) Passed() (revisions []string) {
	for _, r := range s.PassedRevisions {
		if r.Overridden {
			r.Revision += "!"
		}
		revisions = append(revisions, r.Revision)
	}
	return revisions
}

func find(conditions []metav1.Condition, name string) metav1.Condition {
	if c := meta.FindStatusCondition(conditions, name); c != nil {
		return *c
	}
	return metav1.Condition{}
}

func (s Status) Condition(name string) metav1.Condition { return find(s.Conditions, name) }
func (s Status) Target(name string) metav1.Condition    { return find(s.TargetConditions, name) }
func (s Status) Reason() string                         { return s.Condition(Opened).Reason }
func (s Status) Message() string                        { return s.Condition(Opened).Message }

func (s Status) String() string {
	text, err := yaml.Marshal(s)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// Gate is a Gate or a ClusterGate that a test created.
type Gate struct{ *Applied }

// Gate creates or updates a Gate. Unless the spec says otherwise its timers are set to an hour,
// so that only an event can make a test pass.
func (s *Sandbox) Gate(name, spec string) Gate {
	s.T.Helper()
	o, err := s.TryApply(s.GateManifest("Gate", name, spec))
	Must(s.T, err)
	return Gate{o}
}

// ClusterGate is like gate, for a ClusterGate whose name starts with the sandbox's.
func (s *Sandbox) ClusterGate(name, spec string) Gate {
	s.T.Helper()
	o, err := s.TryApply(s.GateManifest("ClusterGate", s.NS+"-"+name, spec))
	Must(s.T, err)
	return Gate{o}
}

func (s *Sandbox) GateManifest(kind, name, spec string) *unstructured.Unstructured {
	s.T.Helper()
	fields := map[string]any{"evaluationPeriod": "1h", "consolidation": map[string]any{"delay": "1h"}}
	Must(s.T, utiljson.Unmarshal(s.JSON(spec), &fields))
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": gateVersion.String(), "kind": kind, "metadata": map[string]any{"name": name}, "spec": fields,
	}}
}

// History is every version of the gate that has a verdict.
func (g Gate) History() []Snapshot {
	return slices.DeleteFunc(g.Sandbox.Snapshots(g.GetUID()), func(s Snapshot) bool { return s.Status.ObservedGeneration < 1 })
}

// WaitFor waits until the verdict on the gate's latest spec satisfies ok, and returns it.
func (g Gate) WaitFor(want string, ok func(Status) bool) Status {
	g.Sandbox.T.Helper()
	var last Status
	Eventually(g.Sandbox.T, func() error {
		if history := g.History(); len(history) > 0 {
			last = history[len(history)-1].Status
		}
		return Expect(last.ObservedGeneration >= g.GetGeneration() && ok(last),
			"gate %s/%s at generation %d: want %s, have\n%s", g.GetNamespace(), g.GetName(), g.GetGeneration(), want, last)
	})
	return last
}

// WaitReason waits for a reason, and the state that goes with it.
func (g Gate) WaitReason(reason string) Status {
	g.Sandbox.T.Helper()
	state := Closed
	if reason == Met || reason == Rollback {
		state = Opened
	}
	return g.WaitFor(state+" by "+reason, func(s Status) bool { return s.State == state && s.Reason() == reason })
}

func (g Gate) WaitOpened() Status {
	g.Sandbox.T.Helper()
	return g.WaitReason(Met)
}

// WaitNotMet waits until the gate is closed on evidence, not for want of it.
func (g Gate) WaitNotMet() Status {
	g.Sandbox.T.Helper()
	return g.WaitReason(NotMet)
}

// WaitTarget waits for a target's reason, and for its message to hold every part.
func (g Gate) WaitTarget(name, reason string, parts ...string) Status {
	g.Sandbox.T.Helper()
	return g.WaitFor(fmt.Sprintf("target %s with %s %q", name, reason, parts), func(s Status) bool {
		target := s.Target(name)
		return target.Reason == reason && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(target.Message, part) })
	})
}

func (g Gate) WaitHeld() Status {
	g.Sandbox.T.Helper()
	return g.WaitFor("heldSince", func(s Status) bool { return s.HeldSince != "" })
}

// States lists the states that the gate has passed through.
func (g Gate) States() []string {
	var states []string
	for _, s := range g.History() {
		states = append(states, s.Status.State)
	}
	return slices.Compact(states)
}

func (g Gate) AssertStates(want ...string) {
	g.Sandbox.T.Helper()
	AssertEqual(g.Sandbox.T, "states of gate "+g.GetName(), g.States(), want)
}

// AssertNeverClosedAgain checks that once the gate had opened, it stayed open.
func (g Gate) AssertNeverClosedAgain() {
	g.Sandbox.T.Helper()
	if states := g.States(); len(states) == 0 || slices.Index(states, Opened) != len(states)-1 {
		g.Sandbox.T.Errorf("gate %s went through %v, want it to open and stay open", g.GetName(), states)
	}
}

// Openings lists when the watcher saw the gate open.
func (g Gate) Openings() []time.Time {
	var times []time.Time
	previous := Closed
	for _, s := range g.History() {
		if s.Status.State == Opened && previous != Opened {
			times = append(times, s.Seen)
		}
		previous = s.Status.State
	}
	return times
}

// EventReasons lists the reasons of the gate's Kubernetes Events, sorted.
func (g Gate) EventReasons() []string {
	t := g.Sandbox.T
	t.Helper()
	events, err := g.Sandbox.Client.CoreV1().Events(g.GetNamespace()).
		List(t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.uid=" + string(g.GetUID())})
	Must(t, err)
	var reasons []string
	for _, event := range events.Items {
		reasons = append(reasons, event.Reason)
	}
	slices.Sort(reasons)
	return reasons
}

func (g Gate) WaitEvents(want ...string) {
	g.Sandbox.T.Helper()
	Eventually(g.Sandbox.T, func() error {
		got := g.EventReasons()
		return Expect(slices.Equal(got, want), "gate %s has the Events %v, want %v", g.GetName(), got, want)
	})
}

func AssertStalled(t *testing.T, s Status, want bool) {
	t.Helper()
	if got := s.Condition("Stalled").Status == "True"; got != want {
		t.Errorf("stalled = %t, want %t:\n%s", got, want, s)
	}
}

func (g Gate) WaitOutputs(want map[string]string) Status {
	g.Sandbox.T.Helper()
	return g.WaitFor(fmt.Sprint("the outputs ", want), func(s Status) bool { return maps.Equal(s.Outputs, want) })
}

// AssertNotBefore checks that the gate was not seen in a state before the given time.
func (g Gate) AssertNotBefore(state string, edge time.Time) {
	g.Sandbox.T.Helper()
	for _, s := range g.History() {
		if s.Status.State == state && s.Seen.Before(edge) {
			g.Sandbox.T.Errorf("gate %s was %s %s too early", g.GetName(), state, edge.Sub(s.Seen))
		}
	}
}
