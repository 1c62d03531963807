package gate

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/status"
)

// events are those of the history, oldest first, without Opened and Closed unless they are asked for.
func (w *world) events(withStates bool) string {
	var events []string
	for _, entry := range slices.Backward(w.status.History) {
		for _, event := range entry.Events {
			if event == v1alpha1.EventRejected {
				for _, r := range entry.Rejections {
					events = append(events, fmt.Sprint("Rejected ", r.Revision, " by ", r.By))
				}
			} else if withStates || !event.IsOfState() {
				events = append(events, strings.TrimSpace(fmt.Sprint(event, " ", entry.Revision)))
			}
		}
	}
	return strings.Join(events, ", ")
}

// rejectInAConflict has the write of the verdict fail, so that only the withdrawal is stored.
func (w *world) rejectInAConflict(revision, name string) {
	w.failWrites = true
	w.decide(v1alpha1.Rejected, revision, name)
	w.see(w.target)
	patch, err := jsonpatch.DecodePatch(status.PatchRejections(w.stored(), w.last.Previous(), &w.last.Why.Verdict, w.now))
	if err != nil {
		w.t.Fatal(err)
	}
	patched, err := patch.Apply([]byte(w.stored().JSON()))
	if err != nil {
		w.t.Fatal(err)
	}
	var gate v1alpha1.Gate
	if err := json.Unmarshal(patched, &gate); err != nil {
		w.t.Fatal(err)
	}
	w.status, w.version, w.failWrites = gate.Status, w.version+1, false
	w.notice()
}

func TestWhenApproversAreAsked(t *testing.T) {
	const (
		approval = `{approval: {groups: [sre]}}`
		evenings = `{time: {after: "18:00"}}`
		v1       = onLamp + "revision: v1, when: [" + approval + "], "
		asked    = "ApprovalNeeded v1"
	)
	flap := func(w *world) {
		for range 3 {
			w.see(lit)
			w.see(dark)
		}
		w.restart(lit)
	}
	for name, c := range map[string]struct {
		spec   string
		script func(*world)
		want   string
	}{
		"not while a target is in the way": {v1, func(w *world) { w.pass(time.Hour) }, ""},
		"nor while it is unknown":          {v1, func(w *world) { w.see(forbidden); w.pass(time.Hour) }, ""},
		"once it is met":                   {v1, func(w *world) { w.see(lit) }, asked},
		"and no more though it flaps":      {v1, flap, asked},
		"once for each revision": {v1, func(w *world) {
			w.see(lit)
			w.edit(strings.Replace(v1, "revision: v1", "revision: v2", 1))
			w.edit(v1)
		}, asked + ", ApprovalNeeded v2"},
		"not for a revision that is approved already": {v1, func(w *world) { w.approve("v1", "a"); w.see(lit) }, "Passed v1"},
		"not while another condition is in the way":   {onLamp + "revision: v1, when: [{field: spec.revision, equals: v2}, " + approval + "]", flap, ""},
		"though a window is closed":                   {onLamp + "revision: v1, when: [" + evenings + ", " + approval + "]", flap, asked},
		"not for a window alone":                      {onLamp + "revision: v1, when: [" + evenings + "]", flap, ""},
		"for one of two ways through":                 {onLamp + "revision: v1, or: [{field: spec.revision, equals: v2}, " + approval + "]", flap, asked},
		"not if no way is left":                       {v1 + "or: [{field: spec.revision, equals: v2}, {field: spec.revision, equals: v3}]", flap, ""},
		"not while it is closed by hand":              {v1 + "override: {state: Closed}", flap, "Overridden v1"},
		"not after a rejection":                       {v1, func(w *world) { w.reject("v1", "a"); flap(w) }, "Rejected v1 by a"},
		"not for a revision that has failed":          {v1 + "failWhen: [{field: spec.revision, equals: v1}]", flap, "Failed v1"},
		"once for a gate without a revision":          {onLamp + "when: [" + approval + "]", flap, "ApprovalNeeded"},
		"before a soak, which needs the approval":     {v1 + "consolidation: {for: 1h}", func(w *world) { w.see(lit) }, asked},
	} {
		t.Run(name, func(t *testing.T) {
			w := play(t, c.spec, func(w *world) { w.settle(); c.script(w) })
			fixture.Equal(t, "events", w.events(false), c.want)
			fixture.Equal(t, "the spec is invalid", w.status.OpenedCondition().Reason == v1alpha1.ReasonInvalidSpec, false)
		})
	}
}

func TestEvents(t *testing.T) {
	at := func(revision string) string { return onLamp + approving + "revision: " + revision + ", " }
	const passed = "ApprovalNeeded v1, Opened v1, Passed v1"
	for name, c := range map[string]struct {
		// The script starts once v1 has passed.
		script func(*world)
		want   string
	}{
		"a restart tells nothing":       {func(w *world) { w.restart(lit); w.pass(time.Hour) }, ""},
		"a second opening is no pass":   {func(w *world) { w.see(dark); w.see(lit) }, "Closed v1, Opened v1"},
		"an invalid spec is no failure": {func(w *world) { w.edit(at("v1") + "deadline: soon") }, "Closed v1"},
		"a rollback":                    {func(w *world) { w.edit(at("v2")); w.approve("v2", "a"); w.see(dark); w.edit(at("v1")); w.restart(dark) }, "Closed v2, ApprovalNeeded v2, Opened v2, Passed v2, Closed v2, Opened v1, RolledBack v1"},
		"an override is no pass":        {func(w *world) { w.edit(at("v2") + "override: {state: Opened}"); w.restart(lit) }, "Overridden v2"},
		"and is told for each revision": {func(w *world) {
			w.edit(at("v2") + "override: {state: Opened}")
			w.edit(at("v3") + "override: {state: Opened}")
		}, "Overridden v2, Overridden v3"},
		"a freeze is told once": {func(w *world) {
			w.edit(at("v1") + "override: {state: Closed}")
			w.edit(at("v2") + "override: {state: Closed}")
		}, "Closed v1, Overridden v1"},
		"a rejection is no failure":            {func(w *world) { w.reject("v1", "b"); w.restart(lit) }, "Closed v1, Rejected v1 by b"},
		"a second rejection is told too":       {func(w *world) { w.reject("v1", "b"); w.reject("v1", "c") }, "Closed v1, Rejected v1 by b, Rejected v1 by c"},
		"as is one that was taken back":        {func(w *world) { w.reject("v1", "b"); w.approve("v1", "b"); w.reject("v1", "b") }, "Closed v1, Rejected v1 by b, Opened v1, Passed v1, Closed v1, Rejected v1 by b"},
		"and one of an earlier revision":       {func(w *world) { w.edit(at("v2")); w.reject("v1", "b"); w.restart(lit) }, "Closed v2, ApprovalNeeded v2, Rejected v1 by b"},
		"also when the write conflicts":        {func(w *world) { w.edit(at("v2")); w.rejectInAConflict("v1", "b") }, "Closed v2, ApprovalNeeded v2, Rejected v1 by b"},
		"and then only once":                   {func(w *world) { w.rejectInAConflict("v1", "b") }, "Rejected v1 by b, Closed v1"},
		"and one that comes with its revision": {func(w *world) { w.decide(v1alpha1.Rejected, "v2", "b"); w.edit(at("v2")) }, "Closed v2, Rejected v2 by b"},
		"a deadline":                           {func(w *world) { w.edit(at("v2") + "deadline: 1h"); w.pass(2 * time.Hour); w.restart(lit) }, "Closed v2, ApprovalNeeded v2, Failed v2"},
		"a failure that comes and goes": {func(w *world) {
			w.edit(at("v2") + "failWhen: [{field: targets.Lamp.met, equals: false}]")
			for range 3 {
				w.see(dark)
				w.see(lit)
			}
		}, "Closed v2, ApprovalNeeded v2, Failed v2"},
	} {
		t.Run(name, func(t *testing.T) {
			w := play(t, at("v1"), func(w *world) { w.see(lit); w.approve("v1", "a"); c.script(w) })
			fixture.Equal(t, "events", w.events(true), strings.TrimSuffix(passed+", "+c.want, ", "))
		})
	}
}

func TestTheFailureOfOneVersionIsNotToldOfTheNext(t *testing.T) {
	const spec = `targets: [{selector: {apiVersion: v1, kind: ConfigMap, name: lamp}, failWhen: [{field: data.state, suffix: broken}],
		validators: [{when: [{field: data.state, prefix: "{{ .gate.spec.revision }}"}, {field: data.state, suffix: lit}]}]}], revision: `
	play(t, spec+"v2", func(w *world) {
		w.see(lamp("v2-broken"))
		w.edit(spec + "v3")
		fixture.Equal(t, "events before v3 runs", w.events(false), "Failed v2")
		fixture.Equal(t, "which have failed", []bool{w.status.TellsOfFailure("v2"), w.status.TellsOfFailure("v3")}, []bool{true, false})
		w.see(lamp("v3-broken"))
		w.pass(time.Minute)
		fixture.Equal(t, "events", w.events(false), "Failed v2, Failed v3")
	})
}

func TestARestoreHidesNoOverride(t *testing.T) {
	play(t, onLamp+"revision: v1, override: {state: Opened}", func(w *world) {
		w.records.Past = &evaluator.Past{OriginalUID: "earlier", Revision: "v1"}
		w.settle()
		fixture.Equal(t, "events", w.events(false), "Overridden v1")
	})
}

func TestTheHistorySaysWhatItHasDropped(t *testing.T) {
	play(t, onLamp+"revision: v1", func(w *world) {
		w.see(lit)
		for range 5 {
			w.pass(time.Minute)
			w.see(dark)
			w.see(lit)
		}
		fixture.Equal(t, "the newest number", w.status.History[0].Number, 11)
		fixture.Equal(t, "the dropped pass", w.status.DroppedEvents.Other.Get(), noon)
		w.see(dark)
		fixture.Equal(t, "the dropped closing", w.status.DroppedEvents.State.Get(), noon.Add(time.Minute))
	})
}
