package evaluator

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/internal/rules/window"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/truth"
)

const (
	holdExpired = "out of sight for too long: "
	unfinished  = "not all objects have been judged yet"
)

// target is a compiled Target. Its Read has the same index in the program.
type target struct {
	name     string
	checks   []check
	quorum   quorum
	failWhen condition.List
	// latch has the hash to store once the target is met. It is nil if the target does not latch.
	latch *hashes
	grace *grace
	// gates means that the objects are gates and the target has validators, so errors must carry over.
	gates bool
	// allowStale means that a selected gate counts although its status is not for its generation.
	allowStale   bool
	skipsRemains bool
	asksPassed   bool

	// What a judgement depends on, besides its object.
	sum                    rulesSum
	readsRevision          bool
	readsGate, readsStatus bool // the second is about gate.status
	windows                []window.Window
	censuses               []int

	// The gate's own rules read the target (referenced), more of it than met (inspected), and even its object (exposed).
	referenced, inspected, exposed bool
}

type targetResult struct {
	result    truth.Value
	condition metav1.Condition
	// summary is the message in one line.
	summary string

	// What the gate's own rules see. Unless unread is nil, it stands for all of it.
	found, valid int
	certainty    truth.Value // True if every object's validity is known
	object       *object.Object
	unread       *value.Unknown
	// outdated is like unread, for a selected gate whose status is stale.
	outdated *value.Unknown
	// merelyStale means that only some stale status or some reconcile keeps it from being True, and excused that the gate waits for it.
	merelyStale, excused bool
	// otherRevision means that it is not met, and its objects are at another revision than the gate's.
	otherRevision bool
}

func (c *compilation) compileTargets(at *field.Path) error {
	if err := atMost(at, len(c.spec.Targets), maxTargets); err != nil {
		return err
	}
	for i := range c.spec.Targets {
		declared, at := &c.spec.Targets[i], at.Index(i)
		t := target{name: cmp.Or(declared.Name, fmt.Sprintf("Target%d", i+1))}
		if len(validation.IsQualifiedName(t.name)) > 0 {
			return invalid(at.Child("name"), "%s is not a valid condition type: use up to 63 letters, digits, '-', '_' or '.'", value.Quote(t.name))
		}
		if first := c.targetIndex(t.name); first >= 0 {
			return invalid(at.Child("name"), "duplicate name %q: %s has it too", t.name, c.root.Child("targets").Index(first))
		}
		read, err := c.compileSelector(i, &declared.Selector, at.Child("selector"))
		if err != nil {
			return err
		}
		t.grace, err = c.compileGrace("target "+t.name, declared.GracePeriod, at.Child("gracePeriod"))
		if err != nil {
			return err
		}
		if declared.Latch {
			with := []any{c.spec.Params}
			if c.revision != "" {
				with = append(with, c.revision)
			}
			t.latch = new(identify(declared, c.writtenTarget(i)).hashWith(with...))
		}
		c.targets, c.reads = append(c.targets, t), append(c.reads, read)
	}
	// Rules come second, since they may add reads of their own.
	for i := range c.targets {
		c.targets[i].sum = sumRules(c.reads[i], c.writtenTarget(i))
		if err := c.compileValidators(i, at.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (c *compilation) writtenTarget(i int) gjson.Result {
	return gjson.GetBytes(c.rulesJSON, "targets."+strconv.Itoa(i))
}

func (p *Program) targetIndex(name string) int {
	return slices.IndexFunc(p.targets, func(t target) bool { return t.name == name })
}

func (e *evaluation) judgeTarget(i int) targetResult {
	t := &e.targets[i]
	var latch string
	if t.latch != nil {
		latch = e.latchHash(t.latch.present)
	}
	latched := latch != "" && e.in.Previous.LatchedTargets[t.name] == latch
	var r targetResult
	var firm bool
	if !latched || t.inspected {
		r, firm = e.observe(i)
	} else {
		e.in.Memo.forget(i)
	}
	if latched || latch != "" && firm && r.result == truth.True && !e.in.Provisional {
		if e.verdict.Latched == nil {
			e.verdict.Latched = map[string]string{}
		}
		e.verdict.Latched[t.name] = latch
		// Said from the first, so that a later evaluation finds nothing to rewrite.
		message := "was met, and is latched until the target or spec.params changes"
		if e.revision != "" {
			message = "was met, and is latched until the target, spec.params or spec.revision changes"
		}
		said := t.result(truth.True, v1alpha1.ReasonLatched, message)
		r.result, r.condition, r.summary = said.result, said.condition, said.summary
	}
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
		return e.unreadTarget(t, &Problem{Reason: v1alpha1.ReasonEvaluationError, Message: err.Error() + ": select fewer objects, or simplify the rules"}), false
	}
	result, reason := t.quorum.met(count), v1alpha1.ReasonEvaluationError
	if count.postponed {
		e.verdict.Unfinished, e.unsettled = true, e.unsettled || t.readsStatus
	}
	switch {
	case result == truth.Pending:
		return e.undecidedTarget(t, truth.Pending, reason, unfinished), false
	case result == truth.True:
		reason = v1alpha1.ReasonConditionMet
	case count.failed.total > 0:
		reason = v1alpha1.ReasonFailed
	case result == truth.False:
		reason = v1alpha1.ReasonConditionNotMet
	}
	r = t.result(result, reason, "")
	r.condition.Message, r.summary = count.describe(t.quorum, e.reads[i], selection.Anonymous, reason == v1alpha1.ReasonFailed)
	r.merelyStale = result != truth.True && reason != v1alpha1.ReasonFailed && t.quorum.waitsOnlyForStale(count)
	r.otherRevision = result != truth.True && count.otherRevision && !count.ownFailure
	r.found, r.valid, r.certainty = count.found, count.valid.total, truth.True
	if count.unknown > 0 {
		r.certainty = truth.Unknown
	} else if count.pending > 0 {
		r.certainty = truth.Pending
	}
	if t.exposed && len(objects) == 1 {
		r.object = objects[0]
	}
	if t.referenced && t.gates && count.lenient && e.open {
		// Its new spec beside its old status must not reach an output or a call, nor close an open gate.
		result, _, message := e.noteProblem(&Problem{Hold: Loading, Message: "a gate of target " + t.name + " has not been judged for its latest generation"})
		r.outdated = &value.Unknown{Why: message, Pending: result == truth.Pending}
	}
	e.verdict.Periodic = e.verdict.Periodic || count.lenient
	return r, !count.lenient || !e.open
}

func (e *evaluation) withoutSelf(read Read, objects []*object.Object) []*object.Object {
	self := e.in.Gate.Key()
	if read.Kind.GroupKind() != v1alpha1.KindFor(self.Namespace).GroupKind() {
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
		problem = &Problem{Reason: v1alpha1.ReasonStale, Message: holdExpired + problem.Message}
	} else if problem.Hold != NotHeld && last != nil && last.Reason == v1alpha1.ReasonStale && e.in.Previous.SpecHash == e.hash {
		problem = &Problem{Reason: last.Reason, Message: last.Message}
	}
	result, reason, message := e.noteProblem(problem)
	return e.undecidedTarget(t, result, reason, message)
}

// undecidedTarget is Unknown or Pending. For an open gate, a pending target keeps its last result.
func (e *evaluation) undecidedTarget(t *target, result truth.Value, reason, message string) targetResult {
	last := meta.FindStatusCondition(e.in.Previous.TargetConditions, t.name)
	r := t.result(result, reason, message)
	r.unread = &value.Unknown{Why: "target " + t.name + " is Unknown", Pending: result == truth.Pending}
	if result == truth.Pending && e.open && last != nil {
		r.result, r.condition.Status, r.condition.Reason, r.condition.Message = truth.Unknown, last.Status, last.Reason, last.Message
		if last.Status != metav1.ConditionUnknown {
			r.result = truth.Of(last.Status == metav1.ConditionTrue)
		}
	}
	return r
}

// noteProblem notes a problem in the verdict, and returns what it makes of a rule that depends on it.
func (e *evaluation) noteProblem(problem *Problem) (result truth.Value, reason, message string) {
	e.verdict.Hold = max(e.verdict.Hold, problem.Hold)
	message = value.Line(problem.Message, maxMessageLine)
	switch {
	case problem.Hold == NotHeld:
		return truth.Unknown, problem.Reason, message
	case e.in.Stale:
		return truth.Unknown, v1alpha1.ReasonStale, holdExpired + message
	}
	return truth.Pending, v1alpha1.ReasonEvaluationError, message
}

func (t *target) result(result truth.Value, reason, message string) targetResult {
	return targetResult{
		result:    result,
		summary:   message,
		condition: metav1.Condition{Type: t.name, Status: metav1.ConditionStatus(result.String()), Reason: reason, Message: message},
	}
}
