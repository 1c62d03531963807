package evaluator

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/internal/rules/window"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/truth"
)

const (
	maxBlockers    = 5
	maxMessageLine = 2048
	edgeSteps      = 20_000
	// lastYear is the last that RFC 3339, and so a status, can have.
	lastYear = 9999
)

// Input is all that a verdict depends on.
type Input struct {
	Gate *object.Object
	// Previous is the status that the gate has had until now.
	Previous v1alpha1.GateStatus
	// Selections are for the program's Reads, one for one.
	Selections []Selection
	// Changes are those to the targets' objects, for a program that Consolidates.
	Changes Changes
	Now     time.Time
	// PausedUntil is when the process last went on after standing still, or zero.
	PausedUntil time.Time
	// Stale ends the patience with holds: they become plain Unknown.
	Stale bool
	// Resumed means that the time up to now was not all observed: there was a hold, or another owner.
	Resumed bool
	// Memo, if set, spares judging an unchanged object again, and lets a long evaluation be
	// Unfinished. It belongs to one gate.
	Memo *Memo
	// Shared is optional, and the same for all gates.
	Shared *Shared
	// Exchanges are the calls made so far for this evaluation, in order.
	Exchanges []Exchange
	// Unsent, if set, is the hold that keeps a call from being sent.
	Unsent *Problem
	// Answer, if set, gives what is known now in answer to a query.
	Answer func(Query) Answer
	// Approvals are the gate's, for a program that HasApprovals.
	Approvals Approvals
	// Locks is the policy that enforces them, for a program that IsLocked.
	Locks Policy
	// Guards is for a program that HasGuards.
	Guards Guards
	// ClassUnseen, if set, is the hold on the class, which may have changed since the program was made.
	ClassUnseen *Problem
	// Provisional leaves latches and outputs as they were, for evidence that has yet to be confirmed.
	Provisional bool
	// Explain asks for Verdict.Rules.
	Explain bool
}

// Verdict is the result of one evaluation, before consolidation.
type Verdict struct {
	Result truth.Value
	// Reason and Message are for the gate's conditions. The message is one line.
	Reason, Message string
	// Stalled means that waiting is unlikely to help.
	Stalled bool
	// Targets are for status.targetConditions, and lack only their times and generation.
	Targets []metav1.Condition
	// Hold is the gravest hold on the evidence.
	Hold Hold
	// SameRules means that the previous status was decided by this spec, so that its count goes on.
	SameRules bool
	// SameSpec means that it was at least decided for the gate's own spec, although its class may have changed.
	SameSpec bool
	// StaysOpen means that the gate is open by earlier rules of its class, or by another controller, and needs no more than a True to remain so.
	StaysOpen bool
	// Periodic means that a later evaluation may differ although no input has changed.
	Periodic bool
	// Unfinished means that some objects are pending because this evaluation has had its share of
	// time. That is no hold, and never goes stale. Evaluate again with the same Memo.
	Unfinished bool
	// Call is the next call to make. Evaluate again with its Exchange; until then the result is
	// Pending, unless the other rules decide against the gate.
	Call *Request
	// Discarded means that the exchanges were made for other requests, and must be dropped.
	Discarded bool
	// Override is the state that spec.override or a rollback imposes, if one does. Result follows it.
	Override v1alpha1.State
	// Revision and RollbackUntil are for the status fields of those names.
	Revision      string
	RollbackUntil time.Time
	// AllRevisions means that the override names no revision.
	AllRevisions bool
	// Failed means that the revision has failed: the gate is Stalled by valid rules, on evidence about that revision.
	Failed bool
	// OtherRevision means that the rules show the gate's objects to be at another revision.
	OtherRevision bool
	// WithdrawnEarlier are those of the gate's passed revisions that a gate before it has withdrawn.
	WithdrawnEarlier []string
	// Excused means that a target or a call counts as Pending, being in its grace period, or merely stale in a soak.
	Excused bool
	// These are for the status fields of those names.
	SeenPasses   []string
	GracePeriods []v1alpha1.GracePeriod
	Queries      []v1alpha1.QueryStatus
	// ClassName is the spec's. The rest are for the status fields of those names.
	ClassName         string
	Class             *v1alpha1.AppliedClass
	ApprovalSubject   string
	Approvals         []v1alpha1.ApprovalStatus
	VerifiedOverrides map[string]bool
	// Rejected are the revisions, among the gate's own and those that it has passed, whose rejections stand.
	Rejected []string
	// By names the people whom the result rests on, and Verified means that a policy has checked them.
	By       []string
	Verified bool
	// Enforced is the condition of that type, or nil.
	Enforced *metav1.Condition
	// Soak and Deadline are the spec's consolidation.for and deadline, or zero.
	Soak, Deadline time.Duration
	// Outputs and Latched are for status.outputs and status.latchedTargets.
	Outputs, Latched map[string]string
	// NextEdge is when a time condition next changes, if that is known.
	NextEdge time.Time
	// OpensAt is when time windows stop keeping the result from being True, if nothing else does.
	OpensAt time.Time
	// Expires is when the passing of time alone may change the verdict, or zero.
	Expires  time.Time
	Rules    []Rule
	SpecHash string
	Pacing   Pacing
}

// Rule is the result of one of the gate's own conditions or outputs.
type Rule struct {
	// Path is its place in the spec.
	Path   string
	Result truth.Value
	Detail string
}

// evaluation is the working state of one call of Evaluate.
type evaluation struct {
	*Program
	in      Input
	verdict Verdict
	// open means that the question is whether the gate stays open, not whether it opens.
	open bool
	// soaking means that the gate is closed, and has a soak to lose.
	soaking    bool
	results    []targetResult
	censuses   []censusResult
	work       work
	callFailed bool
	gateData   map[string]any // see gate
	gateHash   string         // of all of it but the status
	// unsettled means that objects are still being judged by the stored outputs, which must then stand still.
	unsettled bool
	// standings has one for each approval condition, and rejection is why the revision has failed, if it has.
	standings []standing
	rejection string
	// unseen is True unless the class or the approvals are out of sight.
	unseen finding
	// outcomes are those of the gate's when and or, if it has time windows and its calls have succeeded.
	outcomes []condition.Outcome
	// failed means that the gate's own failWhen holds. unchecked has those of its conditions that cannot be read.
	failed    bool
	unchecked []string
	passes    passes
}

// evaluate judges the objects as they are given.
func (p *Program) evaluate(in Input) (e *evaluation) {
	e = &evaluation{Program: p, in: in, verdict: Verdict{
		SpecHash: p.hash, Pacing: p.pacing, Periodic: p.periodic, Revision: p.revision, Soak: p.soak, Deadline: p.deadline,
		SameRules: p.decided(in.Previous), ClassName: p.className, Class: p.class, ApprovalSubject: p.subjectAfter(&in.Previous),
		// What the gate remembers outlives a mistake in its spec.
		Outputs: in.Previous.Outputs, Latched: in.Previous.LatchedTargets, WithdrawnEarlier: withdrawnEarlier(&in.Previous),
	}}
	if in.Previous.Revision == p.revision {
		e.verdict.SeenPasses = in.Previous.SeenPasses
	}
	e.open = e.verdict.SameRules && in.Previous.State == v1alpha1.Opened
	e.compareSpecs()
	e.soaking = !e.open && p.soak > 0 && in.Previous.Soak != nil
	defer func() {
		if r := recover(); r != nil {
			// The panic's value could have anything that was read, so only its type is shown.
			e.conclude(finding{result: truth.Unknown, blockers: []string{fmt.Sprintf("internal error (%T); please report it", r)}})
		}
		e.verifyOverrides()
		e.judgeEnforced()
		e.applyRollback()
		e.applyOverride()
		e.verdict.OtherRevision = e.verdict.OtherRevision && !e.failed
		e.verdict.Failed = e.verdict.Stalled && p.unusable() == nil && !e.verdict.OtherRevision
		if e.verdict.Override != "" {
			e.verdict.OpensAt = time.Time{}
		}
	}()
	if err := p.unusable(); err != nil {
		e.verdict.RollbackUntil = e.rollbackUnderWay() // for when the spec is usable again
		e.verdict.Result, e.verdict.Stalled = truth.Unknown, p.reason == ""
		e.verdict.Reason, e.verdict.Message = cmp.Or(p.reason, v1alpha1.ReasonInvalidSpec), value.Line(err.Error(), maxMessageLine)
		e.keepRejecters()
		e.findRejectedPassed()
		return
	}
	e.unseen.result = truth.True
	e.loseSight(in.ClassUnseen)
	e.judgeApprovals()
	e.resume()
	e.findNextEdge()
	e.takeCensuses()
	targets := e.judgeTargets()
	e.rememberPasses()
	e.followWithdrawals()
	e.verdict.RollbackUntil = e.rollbackUntil()
	rules := e.judgeRules()
	if e.callFailed && !e.isRejected() {
		e.conclude(rules.and(targets))
		e.verdict.Reason = v1alpha1.ReasonExternalCallFailed
		return
	}
	all := e.heedFailWhen(targets.and(rules))
	if e.isRejected() {
		all = finding{result: truth.False, failures: []string{e.rejection}}.and(all)
	} else if e.unseen.result < all.result {
		all = all.and(e.unseen)
	}
	e.conclude(all)
	e.nameApprovers()
	if e.verdict.Reason == v1alpha1.ReasonGateConditionNotMet && targets.result.And(e.unseen.result) == truth.True {
		e.findOpening()
	}
	return
}

// loseSight notes a problem, unless it is nil, that keeps the gate from opening whatever its rules say.
func (e *evaluation) loseSight(problem *Problem) {
	if problem != nil {
		result, _, message := e.noteProblem(problem)
		e.unseen = e.unseen.and(finding{result: result, blockers: []string{message}})
	}
}

func (p *Program) unusable() error {
	if p.templated != nil {
		return errNotRendered
	}
	return p.err
}

// resume takes over what the previous status has for this spec's grace periods and queries.
func (e *evaluation) resume() {
	var queries []v1alpha1.QueryStatus
	if before := &e.in.Previous; before.SpecHash == e.hash {
		e.recallGracePeriods(before.GracePeriods)
		queries = before.Queries
	}
	e.recallQueries(queries)
}

// expireBy notes a time, unless it is zero, at which the verdict may change.
func (e *evaluation) expireBy(at time.Time) {
	if v := &e.verdict; !at.IsZero() && (v.Expires.IsZero() || at.Before(v.Expires)) {
		v.Expires = at
	}
}

// decided reports whether a status was decided by this program's rules.
func (p *Program) decided(s v1alpha1.GateStatus) bool {
	return !imposed(&s) && s.SpecHash == p.hash
}

// imposed reports whether a status was decided by no rules at all.
func imposed(s *v1alpha1.GateStatus) bool {
	reason := reasonOf(s)
	return reason == v1alpha1.ReasonOverridden || reason == v1alpha1.ReasonRollback
}

func reasonOf(s *v1alpha1.GateStatus) string {
	if c := meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionOpened); c != nil {
		return c.Reason
	}
	return ""
}

// finding is a result with the reasons why it is not True.
type finding struct {
	result   truth.Value
	blockers []string
	// failures say why waiting is unlikely to help.
	failures []string
}

// and puts the blockers that decide the result first.
func (f finding) and(other finding) finding {
	if other.result < f.result {
		f, other = other, f
	}
	return finding{f.result, append(f.blockers, other.blockers...), append(f.failures, other.failures...)}
}

func (e *evaluation) judgeTargets() finding {
	all := finding{result: truth.Of(!e.anyOne || len(e.targets) == 0)}
	e.results, e.verdict.Latched = make([]targetResult, len(e.targets)), nil
	e.in.Memo.fit(e.Program)
	for i := range e.targets {
		r := e.judgeTarget(i)
		part, remark := e.excuse(&e.targets[i], &r)
		e.results[i], e.verdict.OtherRevision = r, e.verdict.OtherRevision || r.otherRevision
		e.verdict.Targets = append(e.verdict.Targets, r.condition)
		if e.anyOne {
			all.result = all.result.Or(part)
		} else {
			all.result = all.result.And(part)
		}
		if r.condition.Reason == v1alpha1.ReasonFailed {
			all.failures = append(all.failures, "target "+r.condition.Type+" has failed: "+r.summary)
		} else if name := r.condition.Type; e.invert && r.result == truth.True {
			all.blockers = append(all.blockers, "target "+name+" is met, and the operation is inverted")
		} else if !r.result.Known() || !e.invert && r.result == truth.False {
			all.blockers = append(all.blockers, "target "+name+": "+r.summary+remark)
		}
	}
	if e.invert && len(e.targets) > 0 {
		all.result = all.result.Not()
	}
	if e.invert || e.anyOne && len(all.failures) < len(e.targets) {
		all.blockers, all.failures = append(all.blockers, all.failures...), nil
	}
	if all.result == truth.True {
		all.blockers, e.verdict.Excused = nil, false
	}
	return all
}

func (e *evaluation) conclude(f finding) {
	v := &e.verdict
	v.Result = f.result
	v.Stalled, f.blockers = len(f.failures) > 0 && f.result != truth.True, append(f.failures, f.blockers...)
	switch {
	case f.result == truth.True:
		v.Reason, v.Message = v1alpha1.ReasonGateConditionMet, "all rules hold"
		return
	case f.result == truth.False && v.Stalled:
		v.Reason = v1alpha1.ReasonFailed
	case f.result == truth.False:
		v.Reason = v1alpha1.ReasonGateConditionNotMet
	default:
		v.Reason = v1alpha1.ReasonEvaluationError
	}
	var lines []string
	for _, blocker := range f.blockers[:min(len(f.blockers), maxBlockers)] {
		lines = append(lines, value.Line(blocker, maxMessageLine))
	}
	if more := len(f.blockers) - maxBlockers; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	v.Message = strings.Join(lines, "; ")
}

// findNextEdge shares a fixed number of search steps among the windows.
func (e *evaluation) findNextEdge() {
	var first window.Edge
	for _, w := range e.windows {
		if edge := w.Next(e.in.Now, max(edgeSteps/len(e.windows), 1)); edge.Before(first) {
			first = edge
		}
	}
	e.expireBy(first.At)
	if !first.Horizon && first.At.UTC().Year() <= lastYear {
		e.verdict.NextEdge = first.At
	}
}

// findOpening is for a gate whose targets are met.
func (e *evaluation) findOpening() {
	if e.outcomes == nil {
		return
	}
	if at := e.clause.TrueFrom(e.in.Now, e.outcomes); at.After(e.in.Now) && at.UTC().Year() <= lastYear {
		e.verdict.OpensAt = at
	}
}
