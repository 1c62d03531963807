package evaluator

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/times"
	"gate.sh/controller/pkg/truth"
)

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
	// approvalOutcomes has one for each approval condition, and rejection is set if the revision is rejected.
	approvalOutcomes []condition.Outcome
	rejection        *blocker
	// required is True unless the class or the approvals cannot be read.
	required finding
	// faultySources names, by the path of its query, each source that has a problem.
	faultySources map[string]string
	// outcomes are those of the gate's when and or, if it has time windows and its calls have succeeded.
	outcomes []condition.Outcome
	// failed means that the gate's own failWhen holds. unchecked has those of its conditions that cannot be read.
	failed    bool
	unchecked []blocker
	passes    passes
	// env is what the gate's own rules have seen, or nil.
	env *condition.Env
}

// Evaluate judges a gate. It never panics: a fault of its own is an Unknown verdict.
func (p *Program) Evaluate(in Input) Verdict {
	v := p.evaluateWithChanges(in)
	v.Effects.Open = opens(&in.Previous, v)
	v.Effects.Release = in.Awaited && p.releases(in, v)
	return *v
}

// evaluate judges the objects as they are given.
func (p *Program) evaluate(in Input) *evaluation {
	e := p.begin(in)
	e.runRules()
	e.keepEnd()
	e.verifyOverrides()
	e.judgeEnforced()
	e.applyRollback()
	e.applyOverride()
	revisions := &e.verdict.Revisions
	revisions.Other = revisions.Other && !e.failed
	revisions.Failed = e.verdict.Stalled && p.unusable() == nil && !revisions.Other
	return e
}

// begin starts from what the gate remembers, since that outlives a mistake in its spec.
func (p *Program) begin(in Input) *evaluation {
	before := &in.Previous
	e := &evaluation{Program: p, in: in, required: finding{result: truth.True}}
	e.verdict = Verdict{
		Pacing: p.pacing, ClassName: p.className, Continuity: e.continuity(), Revisions: Revisions{Request: e.request(), WithdrawnEarlier: withdrawnEarlier(before)},
		Status: v1alpha1.GateStatus{
			SpecHash: p.hash, Revision: p.revision, Class: p.class, ApprovalSubject: e.approvalSubject(),
			OriginalUID: before.OriginalUID, RecordsUnread: e.leavesRecordsUnread(),
			Follow: before.Follow, WhenFailed: before.WhenFailed, Updates: before.Updates,
			Outputs: before.Outputs, LatchedTargets: before.LatchedTargets, ClassAllowsRollback: p.class != nil && p.rollback > 0 && p.guardsImages,
		},
	}
	if before.Revision == p.revision {
		e.verdict.Status.SeenPasses = before.SeenPasses
	}
	e.open = e.verdict.SameRules() && before.State == v1alpha1.Opened
	e.soaking = !e.open && p.pacing.Soak > 0 && before.Soak != nil
	return e
}

func (e *evaluation) runRules() {
	v := &e.verdict
	defer func() {
		if r := recover(); r != nil {
			// The panic's value could have anything that was read, so only its type is shown.
			v.conclude(blocked(truth.Unknown, wholeGate(v1alpha1.BlockerError, fmt.Sprintf("internal error (%T); please report it", r))))
		}
	}()
	if err := e.unusable(); err != nil {
		e.concludeUnusable(err)
		return
	}
	e.requireEvidence(e.in.ClassUnseen)
	e.judgeApprovals()
	if obstacle := e.judgeFollowed(); obstacle != nil {
		e.judgeWhenFailed()
		e.renderUpdates(nil)
		v.conclude(*obstacle)
		return
	}
	e.resume()
	e.findNextEdge()
	e.takeCensuses()
	v.Status.Outputs = e.keptOutputs()
	targets := e.judgeTargets()
	e.endWithTargets()
	e.rememberPasses()
	e.followWithdrawals()
	v.Revisions.IsWithdrawnUpstream = e.passes.withdrawn || e.passes.withdrawnEarlier
	failure := cmp.Or(e.rejection, e.judgeWhenFailed())
	v.Status.RollbackUntil = v1alpha1.NewTime(e.rollbackUntil())
	rules := e.judgeRules()
	e.renderUpdates(e.env)
	if e.callFailed && failure == nil {
		v.conclude(rules.and(targets))
		v.Reason = v1alpha1.ReasonExternalCallFailed
		return
	}
	all := e.applyFailWhen(targets.and(rules))
	if failure != nil {
		all = finding{result: truth.False, failures: []blocker{*failure}}.and(all)
	} else if e.required.result < all.result {
		all = all.and(e.required)
	}
	v.conclude(all)
	e.nameApprovers()
	if v.Reason == v1alpha1.ReasonGateConditionNotMet && targets.result.And(e.required.result) == truth.True {
		e.findOpening()
	}
}

// concludeUnusable is for a program that has no rules to run.
func (e *evaluation) concludeUnusable(err error) {
	v, b := &e.verdict, wholeGate(cmp.Or(e.reason, v1alpha1.BlockerInvalidSpec), err.Error())
	b.Object = e.culprit
	if b.Object != nil && b.Object.Kind == v1alpha1.GateClassKind {
		b.Path = "spec.className"
	}
	v.conclude(blocked(truth.Unknown, b))
	if IsUnknownReason(string(b.Reason)) {
		v.Reason = string(b.Reason)
	}
	v.Stalled = b.Reason == v1alpha1.BlockerInvalidSpec
	v.Status.RollbackUntil = v1alpha1.NewTime(e.rollbackUnderWay()) // for when the spec is usable again
	e.keepRejecters()
	e.findRejectedPassed()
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
	e.verdict.Expires = times.Earliest(e.verdict.Expires, at)
}

func (e *evaluation) continuity() Continuity {
	switch before := &e.in.Previous; {
	case IsImposed(before.OpenedCondition().Reason):
	case before.SpecHash == e.hash:
		return Continues
	case before.State == v1alpha1.Opened && (SameSpec(before.SpecHash, e.hash) || e.mayBeMigrated()):
		return StaysOpen
	}
	return StartsOver
}

// mayBeMigrated reports whether gate-operator may have decided the status for this very spec. It stores no hash and no
// generation, and knows neither soaks nor revisions nor classes.
func (e *evaluation) mayBeMigrated() bool {
	before := &e.in.Previous
	return before.SpecHash == "" && e.pacing.Soak == 0 && e.revision == "" && e.className == "" &&
		(before.ObservedGeneration < 1 || before.ObservedGeneration == e.generation())
}

func (e *evaluation) generation() int64 {
	return gjson.Get(e.in.Gate.JSON(), "metadata.generation").Int()
}
