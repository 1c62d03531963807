package dryrun

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/access"
	"gate.sh/controller/internal/evidence/calls"
	"gate.sh/controller/internal/gate"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/queue"
)

// evaluate runs the controller's own step, until no source is at work for it. With cutOff set, it does so
// without the other gates of the run.
func (n *node) evaluate(send sender, answer func(evaluator.Query) evaluator.Answer, now time.Time, cutOff bool) {
	woken := queue.NewSignal()
	g := gate.New(n.stored.Key(), &gate.Options{
		Sources: []evidence.Source{
			fetchedSource{n, cutOff, answer},
			&calls.Source{Send: send, Tenancy: access.Open},
		},
		Compile:    func([]byte) *evaluator.Program { return n.Gate.Program },
		StaleAfter: time.Minute,
		Enqueue:    func(types.NamespacedName) { woken.Notify() },
		Fence:      func() error { return nil },
		DryRun:     true,
	})
	defer g.Release()
	g.Observe(n.stored)
	n.Calls = nil
	connected := time.Unix(0, 0)
	outcome := g.Step(now, connected)
	for outcome.UnderWay {
		<-woken
		outcome = g.Step(now, connected)
	}
	n.Verdict, n.Status = outcome.Why.Verdict, *cmp.Or(outcome.Write, outcome.Previous())
	n.Status.History = n.Gate.Previous.History // nothing has happened
}

// fetchedSource is the source, and its own binding, for the objects that have been fetched for one gate, for
// what the run's other gates show now, and for the answers to queries.
type fetchedSource struct {
	*node
	cutOff bool
	answer func(evaluator.Query) evaluator.Answer
}

func (t fetchedSource) Bind(evidence.Needs) evidence.Binding { return t }

func (t fetchedSource) Read(in *evaluator.Input, _ []evidence.Cause) {
	in.Answer, in.Approvals, in.Records, in.Locks, in.Guards = t.answer, t.Gate.Approvals, t.Gate.Records, t.Gate.Locks, t.Gate.Guards
	for i, f := range t.fetched {
		in.Selections[i] = t.selection(f)
	}
}

func (t fetchedSource) selection(f fetched) evaluator.Selection {
	if t.cutOff && (len(f.gates) > 0 || f.census != nil && f.census.ofGates) {
		return unread(v1alpha1.ReasonEvaluationError, "the selected gates are part of a cycle that never settles")
	}
	if f.census != nil {
		return f.census.selection()
	}
	if other := f.inspected; other != nil && other.isUndecided() && other.inspects(t.node, map[*node]bool{}) {
		// Unlike a validator, a condition on targets.<Name>.object would take its "Closed" for a fact.
		return unread(v1alpha1.ReasonEvaluationError, other.Gate.Title()+" is undecided, and depends on this gate")
	}
	selection := evaluator.Selection{Namespace: f.Namespace, Problem: f.Problem, Objects: slices.Clone(f.Objects)}
	for _, other := range f.gates {
		selection.Objects = append(selection.Objects, other.shown)
	}
	return selection
}

// Nothing is cached in a dry run, so there is nothing to confirm, follow or release.

func (fetchedSource) Confirm(*evaluator.Input) bool { return true }
func (fetchedSource) Follow(*evaluator.Verdict, time.Time, bool) evidence.Next {
	return evidence.Next{}
}
func (fetchedSource) Release() {}
