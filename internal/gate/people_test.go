package gate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// people is the source, and its own binding, of all that others than the gate's author have a say in.
type people struct {
	class     fakeClass
	decisions []evaluator.Decision
	unseen    *evaluator.Problem // the decisions' problem
	// policy stands for both.
	policy  evaluator.Policy
	records evaluator.Records
}

func (p *people) Bind(evidence.Needs) evidence.Binding                     { return p }
func (p *people) Confirm(*evaluator.Input) bool                            { return true }
func (p *people) Follow(*evaluator.Verdict, time.Time, bool) evidence.Next { return evidence.Next{} }
func (p *people) Release()                                                 {}

func (p *people) Read(in *evaluator.Input, _ []evidence.Cause) {
	in.Locks, in.Approvals = p.policy, evaluator.Approvals{Policy: p.policy, Problem: p.unseen}
	in.Records = p.records
	if !evaluator.MayRestore(&in.Previous) {
		in.Records.Searching, in.Records.Past = false, nil
	}
	in.Approvals.Decisions = func(revision string) []evaluator.Decision {
		return slices.DeleteFunc(slices.Clone(p.decisions), func(d evaluator.Decision) bool { return string(d.Revision) != revision })
	}
	for _, d := range p.decisions {
		if d.Decision == v1alpha1.Rejected {
			in.Approvals.Contested = append(in.Approvals.Contested, string(d.Revision))
		}
	}
}

// notice wakes the gate for what a script has changed, and lets a minute pass.
func (w *world) notice() {
	w.see(w.target)
	w.pass(time.Minute)
}

// decide is for the gate's present subject. Everyone is in the group sre but for guest.
func (w *world) decide(decision v1alpha1.Decision, revision, name string) {
	by := v1alpha1.Approver{User: v1alpha1.User{Username: name}, Groups: map[bool][]string{true: {"sre"}}[name != "guest"]}
	w.decisions = append(w.decisions, evaluator.Decision{Created: w.now, GateApprovalSpec: v1alpha1.GateApprovalSpec{
		Subject: w.status.ApprovalSubject, Revision: v1alpha1.Revision(revision), Decision: decision, By: by,
	}})
}

func (w *world) approve(revision, name string) {
	w.decide(v1alpha1.Approved, revision, name)
	w.notice()
}
func (w *world) reject(revision, name string) {
	w.decide(v1alpha1.Rejected, revision, name)
	w.notice()
}

// history has the oldest entry first, with a ? after names that are not verified.
func (w *world) history() (entries []string) {
	for _, e := range slices.Backward(w.status.History) {
		by := strings.Join(e.By, ",") + map[bool]string{true: "?"}[len(e.By) > 0 && !e.Verified]
		entries = append(entries, strings.Join(strings.Fields(fmt.Sprint(e.Revision, " ", e.State, " ", e.Reason, " ", by)), " "))
	}
	return entries
}

const (
	approving  = `allowRollback: {for: 1h}, when: [{approval: {groups: [sre], expireAfter: 1d}}], `
	overridden = " Overridden"
)

func TestApprovals(t *testing.T) {
	for name, c := range map[string]struct {
		// The script starts at 2m0s, with v1 and then v2 approved by a.
		script func(*world)
		passed string
		turns  []string
	}{
		"an approval expires, at its very moment": {func(w *world) { w.pass(48 * time.Hour); w.says("that of a has expired") }, "v2 v1", []string{"24h1m0s" + notMet}},
		"also while it is out of sight": {func(w *world) {
			w.pass(24*time.Hour - 90*time.Second)
			w.unseen = failing.Problem
			w.notice()
		}, "v2 v1", []string{"24h0m35s" + open, "24h1m0s" + unknown}},
		"a restart writes nothing": {func(w *world) { w.unseen = loading.Problem; w.restart(dark); w.unseen = nil; w.notice() }, "v2 v1", nil},
		"a hold ends":              {func(w *world) { w.unseen = failing.Problem; w.notice(); w.pass(time.Hour) }, "v2 v1", []string{"2m5s" + open, "4m0s" + unknown}},
		"an edit voids it, and undoing that restores it": {func(w *world) {
			w.edit(approving + "revision: v2, params: {a: b}")
			w.says("is for another spec")
			w.edit(approving + "revision: v2")
		}, "v2 v1", []string{"2m0s" + notMet, "2m0s" + open}},
		"an override does not": {func(w *world) {
			w.edit(approving + `revision: v2, override: {state: Closed, until: "2026-06-05T13:00:00Z"}`)
			w.pass(time.Hour)
		},
			"v2 v1", []string{"2m0s Closed" + overridden, "1h0m0s" + open}},
		"without the policy nothing counts": {func(w *world) { w.policy.Missing = "it is gone"; w.notice(); w.says("it is gone") }, "v2 v1", []string{"2m0s" + unknown}},
		"an approval counts from 10s after the policy": {func(w *world) {
			w.policy.Since = w.now.Add(-9 * time.Second)
			w.approve("v2", "b")
			w.policy.Since = w.now.Add(-10 * time.Second)
			w.approve("v2", "b")
		}, "v2 v1", []string{"2m0s" + notMet, "3m0s" + open}},

		"one rejection fails it, and withdraws the revision": {func(w *world) { w.reject("v2", "b"); w.says("rejected by b"); w.pass(100 * time.Hour) }, "v1", []string{"2m0s" + failedGate}},
		"whatever the spec":                 {func(w *world) { w.reject("v2", "b"); w.edit(approving + "revision: v2, params: {a: b}") }, "v1", []string{"2m0s" + failedGate}},
		"and through a restart":             {func(w *world) { w.reject("v2", "b"); w.unseen = failing.Problem; w.restart(dark); w.pass(time.Hour) }, "v1", []string{"2m0s" + failedGate}},
		"but not from someone ineligible":   {func(w *world) { w.reject("v2", "guest") }, "v2 v1", nil},
		"only its author can take it back":  {func(w *world) { w.reject("v2", "b"); w.approve("v2", "c"); w.approve("v2", "b") }, "v2 v1", []string{"2m0s" + failedGate, "4m0s" + open}},
		"within one second it wins":         {func(w *world) { w.decide(v1alpha1.Rejected, "v2", "b"); w.approve("v2", "b") }, "v1", []string{"2m0s" + failedGate}},
		"it stands if the policy is newer":  {func(w *world) { w.reject("v2", "b"); w.policy.Since = w.now; w.approve("v2", "b") }, "v1", []string{"2m0s" + failedGate}},
		"a passed revision can be rejected": {func(w *world) { w.reject("v1", "b") }, "v2", []string{"2m0s" + open}},
		"which forbids the rollback":        {func(w *world) { w.decide(v1alpha1.Rejected, "v1", "b"); w.edit(approving + "revision: v1") }, "v2", []string{"2m0s" + failedGate}},
		"or ends it":                        {func(w *world) { w.edit(approving + "revision: v1"); w.reject("v1", "b") }, "v2", []string{"2m0s" + rollback, "2m0s" + failedGate}},
		"so none starts while rejections are out of sight": {func(w *world) {
			w.unseen = failing.Problem
			w.edit(approving + "revision: v1")
			w.pass(time.Minute)
			w.unseen = nil
			w.notice()
		}, "v2 v1", []string{"2m0s" + unknown, "3m0s" + rollback}},
		"but one under way is held": {func(w *world) { w.edit(approving + "revision: v1"); w.unseen = loading.Problem; w.restart(dark) }, "v2 v1", []string{"2m0s" + rollback}},
		"an override outranks it, and passes nothing": {func(w *world) { w.reject("v2", "b"); w.edit(approving + "revision: v2, override: {state: Opened}") },
			"v1", []string{"2m0s" + failedGate, "3m0s Opened" + overridden}},
		"another alternative does not open a gate whose rejections are out of sight": {func(w *world) {
			w.unseen = failing.Problem
			w.edit(`revision: v3, or: [{approval: {}}, {field: metadata.name, exists: true}]`)
		}, "v2 v1", []string{"2m0s" + unknown}},
	} {
		t.Run(name, func(t *testing.T) {
			w := play(t, approving+"revision: v1", func(w *world) {
				w.settle()
				w.approve("v1", "a")
				w.edit(approving + "revision: v2")
				w.approve("v2", "a")
				w.writes = nil
				c.script(w)
			})
			fixture.Equal(t, "turns", w.turns(), c.turns)
			fixture.Equal(t, "passed", w.passed(), c.passed)
		})
	}
}

func TestHistory(t *testing.T) {
	const (
		v1     = onLamp + "revision: v1, "
		freeze = `state: Closed, reason: freeze, by: {username: a}`
		hotfix = `override: {state: Opened, revision: v1, until: "2026-06-05T13:00:00Z", by: {username: b}, then: {` + freeze + `}}`
	)
	lock := func(w *world) { w.labels = `gate.sh/locked: "true"`; w.version++; w.settle() }
	for name, c := range map[string]struct {
		script func(*world)
		want   []string // after the first entry
	}{
		"a change of message is none": {func(w *world) { w.see(forbidden); w.pass(time.Minute); w.restart(dark) }, nil},
		"state and revision": {func(w *world) { w.see(lit); w.edit(onLamp + "revision: v2"); w.see(dark) },
			[]string{"v1" + open, "v2" + open, "v2" + notMet}},
		"a write that fails leaves none": {func(w *world) { w.failWrites = true; w.see(lit); w.failWrites = false; w.see(dark) }, nil},
		"a hotfix in front of a freeze": {func(w *world) {
			lock(w)
			w.edit(v1 + "override: {" + freeze + "}")
			w.edit(v1 + hotfix)
			w.pass(2 * time.Hour)
			w.edit(v1)
		},
			[]string{"v1 Closed Overridden a", "v1 Opened Overridden b", "v1 Closed Overridden a", "v1" + notMet}},
		"the same override by another": {func(w *world) {
			w.edit(v1 + "override: {" + freeze + "}")
			w.edit(v1 + "override: {state: Closed, reason: freeze, by: {username: b}}")
			w.restart(dark)
		}, []string{"v1 Closed Overridden a?", "v1 Closed Overridden b?"}},
		"then applies to another revision": {func(w *world) { lock(w); w.target = lit; w.edit(onLamp + "revision: v2, " + hotfix) }, []string{"v2 Closed Overridden a"}},
		"without the lock no name is verified, then or later": {func(w *world) { w.edit(v1 + hotfix); lock(w); w.restart(dark); w.pass(2 * time.Hour) },
			[]string{"v1 Opened Overridden b?", "v1 Closed Overridden a?"}},
		"nor without the policy": {func(w *world) { w.policy.Missing = "gone"; lock(w); w.edit(v1 + hotfix) }, []string{"v1 Opened Overridden b?"}},
		"which gets a moment to load": {func(w *world) {
			w.policy.Problem = loading.Problem
			lock(w)
			w.edit(v1 + hotfix)
			w.policy.Problem = nil
			w.notice()
		}, []string{"v1 Opened Overridden b"}},
		"but no more": {func(w *world) { w.policy.Problem = loading.Problem; lock(w); w.edit(v1 + hotfix); w.pass(time.Second) }, []string{"v1 Opened Overridden b?"}},
		"and as long after a class that was slow": {func(w *world) {
			w.class.problem, w.policy.Problem = loading.Problem, loading.Problem
			w.labels = `gate.sh/locked: "true"`
			w.edit("className: c, revision: v1, " + hotfix)
			w.pass(5 * time.Second)
			w.class.problem = nil
			w.setClass(onLamp, dark)
			w.policy.Problem = nil
			w.notice()
		}, []string{"v1 Opened Overridden b"}},
		"an override that is moved to another revision is not the one that was checked": {func(w *world) {
			lock(w)
			w.edit(v1 + hotfix)
			w.labels = ""
			w.edit(strings.ReplaceAll(v1+hotfix, "revision: v1", "revision: v2"))
		}, []string{"v1 Opened Overridden b", "v2 Opened Overridden b?"}},
		"a rejection has an entry of its own, and decides when the override ends": {func(w *world) {
			w.edit(`revision: v1, when: [{approval: {}}], override: {state: Opened, until: "2026-06-05T13:00:00Z", by: {username: b}}`)
			w.reject("v1", "a")
			w.pass(time.Hour)
		}, []string{"v1 Opened Overridden b?", "v1 Opened Overridden b?", "v1" + failedGate + " a"}},
		"a closing is no act of the approvers": {func(w *world) {
			w.edit(v1 + `when: [{approval: {}}], override: {state: Opened, until: "2026-06-05T13:00:00Z"}`)
			w.target, w.unconfirmed = lit, true
			w.approve("v1", "a")
			w.pass(time.Hour)
		}, []string{"v1 Opened Overridden", "v1" + waiting}},
		"approvers and rejecters": {func(w *world) {
			w.edit(`revision: v1, when: [{approval: {count: 2}}]`)
			w.reject("v1", "a")
			w.approve("v1", "b")
			w.approve("v1", "a")
		}, []string{"v1" + notMet, "v1" + failedGate + " a", "v1" + open + " b,a"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := play(t, v1, func(w *world) { w.settle(); c.script(w) })
			fixture.Equal(t, "history", w.history(), append([]string{"v1" + notMet}, c.want...))
		})
	}
}

func TestHistoryKeepsTenAndCausesNoWrite(t *testing.T) {
	play(t, onLamp, func(w *world) {
		for i := range 12 {
			w.edit(fmt.Sprintf("%s revision: v%d, override: {state: Closed}", onLamp, i))
		}
		fixture.Equal(t, "the oldest of ten", w.history()[len(w.history())-10:][0], "v2 Closed Overridden")
		fixture.Equal(t, "entries", len(w.history()), 10)
		w.status.History, w.writes = nil, nil // as an earlier release has stored it
		w.restart(dark)
		w.pass(time.Hour)
		fixture.Equal(t, "writes", w.writes, nil)
	})
}

func TestAnEntryWhoseWriteSeemedToFailIsReportedOnceItShows(t *testing.T) {
	play(t, onLamp, func(w *world) {
		w.settle()
		w.failWrites = true
		w.see(lit)
		written := w.last.Write
		w.gate.Unsure(w.last.Change(written).Entry)
		w.see(lit)
		fixture.Equal(t, "before", w.last.Late, nil)
		w.status, w.version = *written, w.version+1
		w.settle()
		fixture.Equal(t, "after", w.last.Late != nil && w.last.Late.Entry.State == v1alpha1.Opened && w.last.Late.OpensOrCloses(), true)
		w.see(lit)
		fixture.Equal(t, "again", w.last.Late, nil)
	})
}
