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

// Outcome is what a step has decided.
type Outcome struct {
	// Write is the status to store, or nil.
	Write *v1alpha1.GateStatus
	// Wake is when to step again if nothing happens first, or zero. It replaces any earlier time.
	Wake time.Time
	// UnderWay means that a source is at work, and will wake the gate.
	UnderWay bool
	// Heavy means that the gate or its status is so large that the write is much work for the API server.
	Heavy bool
	// RestsOnMetadata means that Write opens, latches or sets an output by the gate's own labels or annotations, and closes nothing.
	RestsOnMetadata bool
	// Late is a change that has turned out to be stored, although its write seemed to fail.
	Late *Change
	// Skipped means that there is no verdict.
	Skipped bool
	// Loading means that the gate waits for a first list.
	Loading bool
	Why     Why

	statusIn status.Input
	// sure means that the verdict is enough to release what waits for the gate.
	sure bool
}

// Step evaluates the gate as it was last observed. It returns nil if nothing has woken it. connected is
// since when the API server has been in reach, or zero while it is not.
//
// Each kind of evidence is an evidence.Source, and takes part through its evidence.Binding for this gate.
// That fills in a field of evaluator.Input of its own, and says there too how healthy its evidence is.
func (g *Gate) Step(now, connected time.Time) *Outcome {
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
	u := g.unpack()
	g.identify(u.json)
	statusIn := status.Input{Stored: *u.status.DeepCopy(), Generation: g.generation, Now: now, StaleAfter: g.opts.StaleAfter, Connected: connected, Waited: waited, PausedUntil: g.opts.pausedUntil()}
	o := &Outcome{statusIn: statusIn, Why: Why{Woke: woke}, Late: g.resolveUnsure(&statusIn.Stored)}
	o.Wake = g.waitsForItsTurn(&statusIn.Stored, now)
	if !o.Wake.IsZero() {
		return o.skip("it was past a budget, and the other gates claim theirs first")
	}
	if g.awaitsClass(o) {
		return o.skip("its class is out of sight")
	}
	program := g.admit(u)
	if program == nil && !g.object.Whole() {
		return o.skip("the cache is fetching the whole gate")
	} else if program == nil {
		o.Wake = now.Add(roomRetry)
		return o.skip("the gates that it displaces have yet to let go")
	}
	replaced := g.bind(program)

	in := g.prepare(statusIn)
	for b := range g.eachBinding {
		b.Read(&in, woke)
	}
	release(replaced) // only now, so that an edit restarts no watch that both specs need
	if g.awaitsPolicies(o, &in) {
		return o.skip("the admission policies are loading")
	}

	o.Why.selections = in.Selections
	verdict := g.evaluate(in, &o.Why)
	o.Loading = verdict.Hold == evaluator.Loading
	g.heldOffline = verdict.Hold != evaluator.NotHeld && connected.IsZero()
	releases := g.releases(in, o)
	unconfirmed := (releases || commits(&in, verdict)) && !g.confirm(&in)
	o.sure = releases && !unconfirmed || verdict.Reason == v1alpha1.ReasonOverridden && verdict.Override == v1alpha1.Opened
	overstays := g.overstays(&statusIn, unconfirmed && opens(&in, verdict))
	if overstays || unconfirmed && cannotWait(&statusIn.Stored, &in, verdict) {
		in.Provisional = true
		verdict = g.evaluate(in, &o.Why) // which may get further with the objects, and so open after all
	}
	if overstays && opens(&in, verdict) {
		withhold(verdict)
	}
	o.Why.Decision = "no write: the evidence is being confirmed"
	if !unconfirmed || in.Provisional && !opens(&in, verdict) {
		next := g.tracker.Next(statusIn, verdict)
		o.Write, o.Wake, o.Why.Decision = next.Write, earliest(o.Wake, next.Wake), next.Why
	}
	o.Heavy = o.Write != nil && g.ownBytes+targetBytes*len(o.Write.TargetConditions) > wholeUpTo
	o.RestsOnMetadata = o.Write != nil && g.program.ReadsLabels() && commits(&in, verdict) && (o.Write.State == v1alpha1.Opened || statusIn.Stored.State != v1alpha1.Opened)
	if unconfirmed {
		o.Wake, o.UnderWay = earliest(o.Wake, now.Add(confirmRetry)), true
	}
	for b := range g.eachBinding {
		followed := b.Follow(verdict, now, unconfirmed) // which starts any request that the verdict asks for
		o.Wake, o.UnderWay = earliest(o.Wake, followed.Wake), o.UnderWay || followed.UnderWay
		if verdict.Result == truth.Pending && !followed.UnderWay && followed.Wake.Sub(now) > shortWait {
			g.tracker.Unobserved() // as when a server has asked not to be called
		}
	}
	g.keep(u, o, now)
	return o
}

func (o *Outcome) skip(why string) *Outcome {
	o.Skipped, o.Why.Decision = true, "no evaluation: "+why
	return o
}

// unread stands for each selection of objects until a source fills it in. An empty one would say that nothing matched.
var unread = []evaluator.Selection{{Problem: &evaluator.Problem{Reason: v1alpha1.ReasonEvaluationError, Message: "no source has read it"}}}

// prepare returns the evaluator's input, but for the evidence.
func (g *Gate) prepare(statusIn status.Input) evaluator.Input {
	memo := &g.memo
	if g.opts.DryRun {
		g.tracker, memo = status.Tracker{}, nil // each step stands alone
	}
	in := g.tracker.Prepare(g.program, statusIn)
	in.Gate, in.Selections, in.Memo, in.Explain = g.object, slices.Repeat(unread, g.selections), memo, g.opts.DryRun
	in.Shared = g.opts.Shared
	if g.class != nil && g.class.compiled != nil {
		in.ClassUnseen = g.class.problem
	}
	return in
}

func (g *Gate) evaluate(in evaluator.Input, why *Why) *evaluator.Verdict {
	before := g.memo.Judged()
	why.Verdict = g.program.Evaluate(in)
	why.Judged += g.memo.Judged() - before
	if g.opts.DryRun {
		why.Verdict.Pacing.Count, why.Verdict.Soak = 1, 0 // no consolidation
	}
	return &why.Verdict
}

// Previous is the status that the step found stored.
func (o *Outcome) Previous() *v1alpha1.GateStatus { return &o.statusIn.Stored }

// ChangedAt is when the first of the changes came that the step reacts to, or zero.
func (o *Outcome) ChangedAt() (at time.Time) {
	for _, cause := range o.Why.Woke {
		at = earliest(at, cause.ChangedAt)
	}
	return at
}

// earliest takes the zero time for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
