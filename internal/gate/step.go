package gate

import (
	"slices"
	"time"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/status"
	"gate.sh/controller/pkg/truth"
)

// shortWait is how long a source may put its work off, and a soak still count the time.
const shortWait = time.Second

// Step evaluates the gate as it was last observed. It returns nil if nothing has woken it. connected is
// since when the API server has been in reach, or zero while it is not.
func (g *Gate) Step(now, connected time.Time) *Outcome {
	o := g.begin(now, connected)
	if o == nil {
		return nil
	}
	in, ready := g.gatherEvidence(o)
	if !ready {
		return o
	}
	verdict := g.evaluate(in, o)
	confirmed := g.confirm(&in, verdict, o)
	if confirmed {
		verdict.Apply()
	}
	if confirmed || g.writesUnconfirmed(&in, verdict, o) {
		g.decideStatus(verdict, o)
		g.confirmTasks(&in, verdict, o)
	}
	g.follow(verdict, confirmed, o)
	return o
}

// begin takes the causes that have woken the gate. It returns nil if there are none.
func (g *Gate) begin(now, connected time.Time) *Outcome {
	if g.heldOffline && !connected.IsZero() {
		g.Note(evidence.Cause{What: "the API server is back"})
	}
	if g.asked.Load() && !g.hasCachedState() {
		g.Note(evidence.Cause{What: "something has begun to wait for it"})
	}
	woke, waited := g.inbox.drain(now)
	if len(woke) == 0 {
		return nil
	}
	g.asked.Store(false)
	o := &Outcome{Why: Why{Woke: woke}, gate: g.decode()}
	g.identify(o.gate.json)
	o.statusIn = status.Input{
		Stored: *o.gate.status.DeepCopy(), Generation: g.generation, Now: now,
		StaleAfter: g.opts.StaleAfter, Connected: connected, Waited: waited, PausedUntil: g.opts.pausedUntil(), Reports: g.reports(),
	}
	o.Late = g.resolveUnsure(o.Previous())
	return o
}

// gatherEvidence compiles the spec if it is new, and has each source fill in its part of the evaluator's input.
// It is false if the gate cannot be evaluated yet.
func (g *Gate) gatherEvidence(o *Outcome) (in evaluator.Input, ready bool) {
	if g.waitsForBudgets(o) {
		return in, o.skip("it was past a budget, and the other gates claim theirs first")
	}
	if g.waitsForClass(o) {
		return in, o.skip("its class cannot be read")
	}
	program := g.admit(o.gate)
	if program == nil && !g.object.Whole() {
		return in, o.skip("the cache is fetching the whole gate")
	} else if program == nil {
		o.wakeBy(o.statusIn.Now.Add(roomRetry))
		return in, o.skip("the gates that it displaces have yet to let go")
	}
	o.statusIn.Migrated = program.Migrate(o.Previous(), g.generation)

	replaced := g.bind(program)
	in = g.newInput(o.statusIn)
	for b := range g.eachBinding {
		b.Read(&in, o.Why.Woke)
	}
	release(replaced) // only now, so that an edit restarts no watch that both specs need
	if g.waitsForPolicies(o, &in) {
		return in, o.skip("the admission policies are loading")
	}
	if g.waitsForRecords(o, &in) {
		return in, o.skip("its records are being searched for a past")
	}
	o.statusIn.Past = in.Records.Past
	in.Records.Past.ApplyTo(&in.Previous)
	return in, true
}

// unread stands for each selection of objects until a source fills it in. An empty one would say that nothing matched.
var unread = []evaluator.Selection{{Problem: &evaluator.Problem{Message: "no source has read it"}}}

// newInput returns the evaluator's input, but for the evidence.
func (g *Gate) newInput(statusIn status.Input) evaluator.Input {
	memo := &g.memo
	if g.opts.DryRun {
		g.tracker, memo = status.Tracker{}, nil // each step stands alone
	}
	in := g.tracker.Prepare(g.program, statusIn)
	in.Gate, in.Selections, in.Memo, in.Explain = g.object, slices.Repeat(unread, g.selections), memo, g.opts.DryRun
	in.Shared, in.Awaited = g.opts.Shared, g.NeedsState()
	if g.class != nil && g.class.compiled != nil {
		in.ClassUnseen = g.class.problem
	}
	return in
}

func (g *Gate) evaluate(in evaluator.Input, o *Outcome) *evaluator.Verdict {
	before := g.memo.Judged()
	o.Why.Verdict = g.program.Evaluate(in)
	o.Why.Judged, o.Why.selections = g.memo.Judged()-before, in.Selections
	v := &o.Why.Verdict
	if g.opts.DryRun {
		v.Pacing.Count, v.Pacing.Soak = 1, 0 // no consolidation
	}
	o.Loading = v.Hold == evaluator.Loading
	g.heldOffline = v.Hold != evaluator.NotHeld && o.statusIn.Connected.IsZero()
	return v
}

func (g *Gate) decideStatus(v *evaluator.Verdict, o *Outcome) {
	next := g.tracker.Next(o.statusIn, v)
	o.Write, o.Why.Decision, o.tasks = next.Write, next.Why, next.Tasks
	o.wakeBy(next.Wake)
	if o.Write == nil {
		g.cacheDecoded(o)
		return
	}
	closes := o.Previous().State == v1alpha1.Opened && o.Write.State != v1alpha1.Opened
	o.Heavy = g.ownBytes+entryBytes*(len(o.Write.TargetConditions)+len(o.Write.Blockers)) > wholeUpTo
	o.RestsOnMetadata = g.program.ReadsLabels() && v.Effects.Any() && !closes
}

// follow lets each source start the work that the verdict asks for.
func (g *Gate) follow(v *evaluator.Verdict, confirmed bool, o *Outcome) {
	now := o.statusIn.Now
	for b := range g.eachBinding {
		next := b.Follow(v, now, !confirmed)
		o.wakeBy(next.Wake)
		o.UnderWay = o.UnderWay || next.UnderWay
		if v.Result == truth.Pending && !next.UnderWay && next.Wake.Sub(now) > shortWait {
			g.tracker.Unobserved() // as when a server has asked not to be called
		}
	}
}
