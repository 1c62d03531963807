package evaluator

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/truth"
)

var unfinished = value.Unknown{Why: "not all objects have been evaluated yet", Pending: true, Reason: v1alpha1.BlockerWaiting}

type targetResult struct {
	result    truth.Value
	condition metav1.Condition
	// cause is for the target's blocker, unless it is met.
	cause objectCause

	// What the gate's own rules see. Unless unread is nil, it stands for all of it.
	found, valid int
	object       *object.Object
	unread       *value.Unknown
	// uncertain is like unread, for the number of valid objects. outdated is for a selected gate whose status is stale.
	uncertain, outdated *value.Unknown

	// merelyStale means that only some stale status or some reconcile keeps it from being True, and tolerated that the gate waits for it.
	merelyStale, tolerated bool
	// otherRevision means that it is not met, and its objects are at another revision than the gate's.
	otherRevision bool
	// until is when the clock may change the result, or zero.
	until time.Time
}

func (e *evaluation) judgeTargets() finding {
	v, all := &e.verdict, finding{result: truth.Of(!e.anyOne || len(e.targets) == 0)}
	e.results, v.Status.LatchedTargets = make([]targetResult, len(e.targets)), nil
	e.in.Memo.fit(e.Program)
	for i := range e.targets {
		r := e.judgeTarget(i)
		part, remark := e.tolerateTarget(&e.targets[i], &r)
		e.results[i], v.Revisions.Other = r, v.Revisions.Other || r.otherRevision
		v.Status.TargetConditions = append(v.Status.TargetConditions, r.condition)
		if e.anyOne {
			all.result = all.result.Or(part)
		} else {
			all.result = all.result.And(part)
		}
		switch {
		case r.condition.Reason == v1alpha1.ReasonFailed:
			r.cause.reason = v1alpha1.BlockerFailed
			all.failures = append(all.failures, e.targetBlocker(i, r.cause, ""))
		case e.invert && r.result == truth.True:
			all.blockers = append(all.blockers, e.targetBlocker(i, objectCause{reason: v1alpha1.BlockerInverted, why: "it is met, and the operation is inverted"}, ""))
		case !r.result.Known() || !e.invert && r.result == truth.False:
			all.blockers = append(all.blockers, e.targetBlocker(i, r.cause, remark))
		}
	}
	if e.invert && len(e.targets) > 0 {
		all.result = all.result.Not()
	}
	if e.invert || e.anyOne && len(all.failures) < len(e.targets) {
		all.blockers, all.failures = append(all.blockers, all.failures...), nil
	}
	if all.result == truth.True {
		all.blockers, v.Tolerating = nil, false
	}
	return all
}

func (e *evaluation) targetBlocker(i int, cause objectCause, remark string) blocker {
	if cause.object != nil {
		cause.why = value.Line(cause.why, maxObjectLine)
	}
	b := blockerAt(e.root.Child("targets").Index(i).String(), cause.reason, cause.why+remark)
	b.Name, b.Count, b.Object = e.targets[i].name, int32(cause.count), new(e.objectRef(i, cause.object))
	return b
}

// objectRef names one of a target's objects. If that is nil, or the gate may not know its name, it names what the target selects.
func (e *evaluation) objectRef(target int, o *object.Object) v1alpha1.ObjectRef {
	read, selection := &e.reads[target], &e.in.Selections[target]
	ref := v1alpha1.ObjectRef{
		Cluster: read.Cluster, APIVersion: read.Kind.GroupVersion().String(), Kind: read.Kind.Kind, Namespace: selection.Namespace, Name: value.Clip(read.Name, maxObjectLine),
	}
	if selection.Problem != nil {
		ref.Namespace = cmp.Or(ref.Namespace, read.Namespace)
	}
	if o != nil && (!selection.Anonymous || read.Name != "") {
		ref.Namespace, ref.Name = o.Namespace(), o.Name()
	}
	return ref
}

func (e *evaluation) judgeTarget(i int) targetResult {
	t, v := &e.targets[i], &e.verdict
	if t.latch == nil {
		r, _ := e.observe(i)
		return r
	}
	latch := map[string]string{t.name: e.latchHash(t.latch.present)}
	if e.in.Previous.LatchedTargets[t.name] != latch[t.name] {
		r, firm := e.observe(i)
		if firm && r.result == truth.True {
			v.Effects.Latches, r.until = merged(v.Effects.Latches, latch), time.Time{}
		}
		return r
	}
	var r targetResult
	if t.inspected {
		r, _ = e.observe(i)
	} else {
		e.in.Memo.forget(i)
	}
	v.Status.LatchedTargets = merged(v.Status.LatchedTargets, latch)
	r.result, r.condition, r.until = truth.True, latchedCondition(t.name, e.revision), time.Time{}
	return r
}

// observe judges a target's objects. The result is firm if it would stand for a closed gate too.
func (e *evaluation) observe(i int) (r targetResult, firm bool) {
	t, selection := &e.targets[i], e.in.Selections[i]
	if selection.Problem != nil {
		if selection.Problem.Hold == NotHeld {
			e.in.Memo.forget(i) // or it would keep the objects in memory
		}
		return e.unreadTarget(t, selection.Problem), false
	}
	objects := e.withoutSelf(e.reads[i], selection.Objects)
	count, err := e.count(i, objects)
	if err != nil {
		return e.unreadTarget(t, &Problem{Message: err.Error() + ": select fewer objects, or simplify the rules"}), false
	}
	if count.postponed {
		e.verdict.Unfinished, e.unsettled = true, e.unsettled || t.readsStatus
	}
	result := t.quorum.met(count)
	if result == truth.Pending {
		return e.undecidedTarget(t, "", unfinished), false
	}
	r = e.countedTarget(i, result, count)
	if t.exposed && len(objects) == 1 {
		r.object = objects[0]
	}
	if t.referenced && t.gates && count.lenient && e.open {
		// Its new spec beside its old status must not reach an output or a call, nor close an open gate.
		r.outdated = new(e.noteProblem(&Problem{Hold: Loading, Message: "a gate of target " + t.name + " has not been evaluated for its latest generation"}))
	}
	e.verdict.Pacing.Periodic = e.verdict.Pacing.Periodic || count.lenient
	return r, !count.lenient || !e.open
}

func (e *evaluation) countedTarget(i int, result truth.Value, count *tally) targetResult {
	t, failed := &e.targets[i], result != truth.True && count.failed.total > 0
	r := targetResult{result: result, found: count.found, valid: count.valid.total, until: e.endOfTarget(t, count)}
	if result != truth.True {
		r.cause = count.cause(t.quorum, e.reads[i], result)
	}
	reason := unknownReason(r.cause.reason)
	switch {
	case result == truth.True:
		reason = v1alpha1.ReasonConditionMet
	case failed:
		reason = v1alpha1.ReasonFailed
	case result == truth.False:
		reason = v1alpha1.ReasonConditionNotMet
	}
	r.condition = t.condition(result, reason, count.describe(t.quorum, e.reads[i], failed, func(o *object.Object) string { return e.objectRef(i, o).String() }))
	r.merelyStale = result != truth.True && !failed && t.quorum.waitsOnlyForStale(count)
	r.otherRevision = result != truth.True && count.otherRevision && !count.ownFailure
	if count.unknown+count.pending > 0 {
		r.uncertain = &value.Unknown{Why: "some objects of target " + t.name + " are Unknown", Pending: count.unknown == 0, Reason: count.undecided.reason}
	}
	return r
}

// unknownReason is that of a target that is Unknown.
func unknownReason(cause v1alpha1.BlockerReason) string {
	if cause.IsError() {
		return v1alpha1.ReasonEvaluationError
	}
	return v1alpha1.ReasonWaitingForEvidence
}

func (e *evaluation) withoutSelf(read Read, objects []*object.Object) []*object.Object {
	self := e.in.Gate.Key()
	if read.Cluster != "" || read.Kind.GroupKind() != v1alpha1.KindFor(self.Namespace).GroupKind() {
		return objects
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool { return o.Key() == self })
}

// unreadTarget is the result of a target whose objects could not be read.
func (e *evaluation) unreadTarget(t *target, problem *Problem) targetResult {
	last := meta.FindStatusCondition(e.in.Previous.TargetConditions, t.name)
	// A target that has gone stale stays so, and is no longer a hold: the gate's one clock is then
	// free to give the next held target its full time.
	if problem.Hold != NotHeld && e.in.Stale {
		problem = problem.expired()
	} else if problem.Hold != NotHeld && last != nil && last.Reason == v1alpha1.ReasonStale && e.in.Previous.SpecHash == e.hash {
		problem = &Problem{Reason: last.Reason, Message: last.Message}
	}
	return e.undecidedTarget(t, problem.Reason, e.noteProblem(problem))
}

// undecidedTarget is Unknown or Pending. For an open gate, a pending target keeps its last result.
func (e *evaluation) undecidedTarget(t *target, reason string, unknown value.Unknown) targetResult {
	r := targetResult{result: resultOf(unknown), cause: objectCause{reason: unknown.Reason, why: unknown.Why}}
	r.condition = t.condition(r.result, cmp.Or(reason, unknownReason(unknown.Reason)), unknown.Why)
	r.unread = &value.Unknown{Why: "target " + t.name + " is Unknown", Pending: unknown.Pending, Reason: unknown.Reason}
	if last := meta.FindStatusCondition(e.in.Previous.TargetConditions, t.name); unknown.Pending && e.open && last != nil {
		r.result, r.condition.Status, r.condition.Reason, r.condition.Message = truth.Unknown, last.Status, last.Reason, last.Message
		if last.Status != metav1.ConditionUnknown {
			r.result = truth.Of(last.Status == metav1.ConditionTrue)
		}
	}
	return r
}

func (t *target) condition(result truth.Value, reason, message string) metav1.Condition {
	return metav1.Condition{Type: t.name, Status: metav1.ConditionStatus(result.String()), Reason: reason, Message: message}
}

// data is targets.<Name>.
func (r *targetResult) data(t *target, shared *Shared) any {
	if !r.result.Known() {
		return value.Unknown{Why: "target " + t.name + " is Unknown", Pending: r.result == truth.Pending || r.tolerated, Reason: r.cause.reason}
	}
	data := map[string]any{"met": r.result == truth.True, "found": int64(r.found), "valid": int64(r.valid)}
	if r.outdated != nil && r.condition.Reason != v1alpha1.ReasonLatched {
		return *r.outdated
	}
	if unread := cmp.Or(r.unread, r.outdated); unread != nil {
		data["found"], data["valid"], data["object"] = *unread, *unread, *unread
		return data
	}
	if r.uncertain != nil {
		data["valid"] = *r.uncertain
	}
	if t.gates && r.uncertain != nil {
		data["object"] = *r.uncertain // a gate that is closed by an error is no evidence
	} else if r.object != nil {
		if d := shared.decode(r.object); d.err == nil {
			data["object"] = d.content
		} else {
			data["object"] = value.Unknown{Why: "the object of target " + t.name + " cannot be decoded"}
		}
	}
	return data
}
