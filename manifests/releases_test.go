package manifests

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/status"
)

// service is a gate with the real evaluator behind it, its workload, and a model of what the gate has allowed.
type service struct {
	now            time.Time
	controllerRuns bool
	gate           v1alpha1.Gate
	tracker        status.Tracker
	// workload is nil while there is none. runs is its revision.
	workload    map[string]any
	runs        string
	deployments int
	// openedFor has the revisions that the rules, a rollback or an override have opened the gate for.
	openedFor map[string]bool
}

var revisions = rapid.SampledFrom([]string{"v1", "v2", "v3", "bad"})

// newService has rules that hold from 9:00 to 17:00, for every revision but one.
func newService(t *rapid.T) *service {
	s := &service{now: noon, controllerRuns: true, openedFor: map[string]bool{}}
	spec := parse(`{revision: v1, guards: [{repository: $R}], when: [{field: spec.revision, notEquals: bad}, {time: {after: "09:00", before: "17:00"}}]}`)
	if rapid.Bool().Draw(t, "allowRollback") {
		spec = with(spec, "allowRollback: {for: 1h}")
	}
	must(0, json.Unmarshal(must(json.Marshal(spec)), &s.gate.Spec))
	s.gate.Namespace, s.gate.Name, s.gate.Generation = "shop", "api", 1
	return s
}

// settle lets the controller catch up, if it runs.
func (s *service) settle(t *rapid.T) {
	if s.controllerRuns {
		program := evaluator.Compile(must(json.Marshal(s.gate.Spec)))
		if program.Err() != nil {
			t.Fatal(program.Err())
		}
		in := status.Input{Stored: s.gate.Status, Generation: s.gate.Generation, Now: s.now, Connected: noon, StaleAfter: time.Minute}
		input := s.tracker.Prepare(program, in)
		input.Gate = must(object.Parse(must(json.Marshal(s.gate))))
		verdict := program.Evaluate(input)
		if step := s.tracker.Next(in, &verdict); step.Write != nil {
			s.gate.Status = *step.Write
			s.tracker.Written(s.now)
		}
	}
	if s.isOpen() {
		s.openedFor[string(s.gate.Spec.Revision)] = true
	}
}

func (s *service) overrideInForce() v1alpha1.State {
	o := s.gate.Spec.Override
	if o == nil || o.Until != nil && !s.now.Before(o.Until.Time) || o.State == v1alpha1.Opened && o.Revision != "" && o.Revision != s.gate.Spec.Revision {
		return ""
	}
	return o.State
}

// isOpen is the model: what is true now, whatever the status says of its own end.
func (s *service) isOpen() bool {
	if state := s.overrideInForce(); state != "" {
		return state == v1alpha1.Opened
	}
	stored := &s.gate.Status
	if stored.ObservedGeneration != s.gate.Generation || stored.State != v1alpha1.Opened {
		return false
	}
	switch stored.OpenedCondition().Reason {
	case v1alpha1.ReasonOverridden:
		return false
	case v1alpha1.ReasonRollback:
		return s.now.Before(stored.RollbackUntil.Time)
	}
	return s.now.Before(stored.NextWindowChange.Time)
}

func (s *service) admits(t *rapid.T, before, after map[string]any) bool {
	return guards().refusal(t, request{gate: parse(string(must(json.Marshal(s.gate)))), before: before, after: after}) == ""
}

// deploy stands for a release and for a rollback by another tool alike.
func (s *service) deploy(t *rapid.T, revision string) {
	s.deployments++ // so that each changes the template, even at the same revision
	next := writtenAt(workloadWith("Deployment", fmt.Sprintf(`{spec: {containers: [{name: a, image: "$R:%s", args: [n%d]}]}}`, revision, s.deployments)), s.now)
	if rapid.IntRange(0, 9).Draw(t, "strips managedFields") == 0 {
		next = with(next, "metadata: {managedFields: null}")
	} else if s.isOpen() && revision == string(s.gate.Spec.Revision) && !s.admits(t, s.workload, next) {
		t.Fatalf("%s is refused, although the gate is open for it", revision)
	}
	if !s.admits(t, s.workload, next) {
		return
	}
	isCurrent := s.isOpen() && revision == string(s.gate.Spec.Revision)
	mayGoBack := s.gate.Spec.AllowRollback != nil && s.overrideInForce() != v1alpha1.Closed
	if !s.openedFor[revision] || !isCurrent && !mayGoBack {
		t.Fatalf("%s is admitted. The gate has opened for %v, and is %s", revision, s.openedFor, must(json.Marshal(s.gate)))
	}
	s.workload, s.runs = next, revision
}

func (s *service) delete(t *rapid.T) {
	if s.workload == nil || !s.admits(t, s.workload, nil) {
		return
	}
	// The one limit, which the manual states: no deletion tells that a window has ended while no controller ran.
	missedTheWindow := !s.controllerRuns && s.gate.Status.OpenedCondition().Reason == v1alpha1.ReasonGateConditionMet && !s.now.Before(s.gate.Status.NextWindowChange.Time)
	if !s.admits(t, nil, writtenAt(s.workload, s.now)) && !missedTheWindow {
		t.Fatalf("the deletion of %s cannot be undone. The gate is %s", s.runs, must(json.Marshal(s.gate)))
	}
	s.workload, s.runs = nil, ""
}

func (s *service) override(t *rapid.T) {
	o := &v1alpha1.Override{State: rapid.SampledFrom([]v1alpha1.State{v1alpha1.Opened, v1alpha1.Closed}).Draw(t, "state")}
	if rapid.Bool().Draw(t, "ends") {
		o.Until = v1alpha1.NewTime(s.now.Add(time.Hour))
	}
	if rapid.Bool().Draw(t, "names a revision") {
		o.Revision = v1alpha1.Revision(revisions.Draw(t, "revision"))
	}
	s.gate.Spec.Override = o
	s.gate.Generation++
}

func TestOnlyWhatTheGateHasOpenedForEverRuns(t *testing.T) {
	seen := map[string]int{}
	fixture.Check(t, func(t *rapid.T) {
		s := newService(t)
		count := func(step func(*rapid.T)) func(*rapid.T) {
			return func(t *rapid.T) {
				before := s.runs
				step(t)
				if before != s.runs {
					seen[fmt.Sprintf("deleted: %t, at the gate's revision: %t", s.runs == "", s.runs == string(s.gate.Spec.Revision))]++
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"": s.settle,
			"promote": func(t *rapid.T) {
				s.gate.Spec.Revision = v1alpha1.Revision(revisions.Draw(t, "revision"))
				s.gate.Generation++
				s.now = s.now.Add(2 * time.Second) // longer than damping puts a write off
			},
			"override": s.override,
			"resume":   func(*rapid.T) { s.gate.Spec.Override, s.gate.Generation = nil, s.gate.Generation+1 },
			"wait": func(t *rapid.T) {
				s.now = s.now.Add(rapid.SampledFrom([]time.Duration{time.Minute, time.Hour, 5 * time.Hour, 19 * time.Hour}).Draw(t, "for"))
			},
			"sleep through the night with no controller": func(*rapid.T) { s.controllerRuns, s.now = false, s.now.Add(11*time.Hour) },
			"stop or start the controller":               func(*rapid.T) { s.controllerRuns, s.tracker = !s.controllerRuns, status.Tracker{} },
			"release":                                    count(func(t *rapid.T) { s.deploy(t, string(s.gate.Spec.Revision)) }),
			"roll back":                                  count(func(t *rapid.T) { s.deploy(t, revisions.Draw(t, "revision")) }),
			"delete":                                     count(s.delete),
		})
	})
	if len(seen) < 3 {
		t.Errorf("the sequences lack a release, a rollback or a deletion: %v", seen)
	}
}
