package readiness

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"gate.sh/controller/internal/rules/celrule"
	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

const (
	// maxCost is the budget for compiling one expression, and for judging one object.
	maxCost   = 1_000_000
	maxDetail = 200
)

// Rule says when the objects of some kinds are ready. It is safe for concurrent use.
type Rule struct {
	Group string
	Kinds []string
	// Message completes "expected ...".
	Message string

	ready, failed, allReported expression
	shown                      []fieldpath.Path
	allowStale                 bool
	conditionsUnder            fieldpath.Path
	compiled                   func() (programs, error)
}

type expression struct {
	text string
	line int
}

// programs are a rule's compiled expressions. All but ready may be nil.
type programs struct{ ready, failed, allReported *celrule.Rule }

func newRule() *Rule {
	r := &Rule{}
	r.compiled = sync.OnceValues(r.compile)
	return r
}

// fallback is the rule for kinds that the catalogue does not know.
var fallback = func() *Rule {
	r := newRule()
	r.Message, r.ready.text = "the condition Ready", "readyCondition()"
	return r
}()

func (r *Rule) compile() (p programs, _ error) {
	var errs [3]error
	p.ready, errs[0] = r.ready.compile("ready")
	p.failed, errs[1] = r.failed.compile("failed")
	p.allReported, errs[2] = r.allReported.compile("allReported")
	return p, cmp.Or(errs[:]...)
}

func (e expression) compile(key string) (*celrule.Rule, error) {
	if e.text == "" {
		return nil, nil
	}
	rule, err := dialect.Compile(e.text, &value.Budget{Limit: maxCost})
	if err != nil {
		return nil, fmt.Errorf("line %d: %s: in the expression: %w", e.line, key, err)
	}
	return rule, nil
}

// Exists reports whether the rule asks for no more than that.
func (r *Rule) Exists() bool { return r.ready.text == "true" && !r.CanFail() }

// CanFail reports whether the rule has a failed expression.
func (r *Rule) CanFail() bool { return r.failed.text != "" }

// Result is what a rule makes of an object.
type Result struct {
	Ready truth.Value
	// Failed means that waiting is unlikely to help.
	Failed bool
	// Why completes a sentence about the object, unless it is ready.
	Why string
	// Reason is for the blocker, unless it is ready.
	Reason v1alpha1.BlockerReason
	// MerelyStale means that all that is known against the object is that its status is for an older spec.
	MerelyStale bool
	// Rechecking is False unless all that is against the object is that its controller is reconciling a generation
	// that it has finished before. It is then True if the object has stayed ready, and Pending if it does not say.
	Rechecking truth.Value
}

// BeingDeleted completes a sentence about an object.
const BeingDeleted = "is being deleted"

// Judge says whether an object is ready. With private set, the result quotes nothing of the object.
func (r *Rule) Judge(o Object, private bool) Result {
	if o.Deleting() {
		return Result{Ready: truth.False, Reason: v1alpha1.BlockerNotReady, Why: BeingDeleted}
	}
	in := &inspection{rule: r, object: o, private: private, budget: value.Budget{Limit: maxCost}}
	result := in.judge()
	// Flux, for one, leaves status.observedGeneration behind while it reports trouble with the new spec.
	reportsOnThisSpec := result.Ready == truth.False && in.sawCurrent
	if observed, generation, ok := o.generations(); ok && observed != generation && !r.allowStale && !reportsOnThisSpec {
		return Result{Ready: truth.Unknown, Reason: v1alpha1.BlockerWaiting, MerelyStale: true, Why: "its status " + Stale}
	}
	if observed := o.section("status")["observedGeneration"]; r == fallback && observed != nil {
		if _, readable := number(observed); !readable {
			return Result{Ready: truth.Unknown, Reason: v1alpha1.BlockerError, Why: "its status.observedGeneration is not a number"}
		}
	}
	if result.Ready != truth.True && !result.Failed {
		result.Rechecking = in.rechecking()
	}
	return result
}

// rechecking is for an object that is not ready. Flux sets status.observedGeneration only when a reconcile ends.
func (in *inspection) rechecking() truth.Value {
	reconciling, ready := in.object.Condition("Reconciling"), in.object.Condition("Ready")
	observed, generation, reported := in.object.generations()
	switch {
	case !reported || observed != generation || reconciling.Status != "True" || reconciling.Stale || reconciling.Disagree:
	case ready.Stale || ready.Disagree || in.object.Condition("Synced").Status == "False":
	case ready.Status == "Unknown":
		return truth.Pending
	case ready.Status == "True" && in.passed:
		return truth.True
	}
	return truth.False
}

// AllReported reports whether each part that should have conditions, such as a route's parent, is there.
func (r *Rule) AllReported(o Object) bool {
	if r.allReported.text == "" {
		return true
	}
	p, err := r.compiled()
	if err != nil {
		return false
	}
	in := &inspection{rule: r, object: o, budget: value.Budget{Limit: maxCost}}
	all, err := in.isTrue(p.allReported)
	return all && err == nil
}

func (in *inspection) judge() Result {
	p, err := in.rule.compiled()
	if err != nil {
		return in.unknown(err)
	}
	failed, failedErr := in.hasFailed(p.failed)
	if failed {
		return Result{Ready: truth.False, Failed: true, Reason: v1alpha1.BlockerFailed, Why: "has failed" + in.found(": found ")}
	}
	in.startOver()
	switch ready, err := in.isReady(p.ready); {
	case err != nil:
		return in.unknown(err)
	case !ready:
		return Result{Ready: truth.False, Reason: v1alpha1.BlockerNotReady, Why: "is not ready: expected " + in.expected + in.found(", found ")}
	case failedErr != nil && !errors.Is(failedErr, errStale):
		return in.unknown(failedErr) // a failure of an older spec is none of this one
	}
	return Result{Ready: truth.True}
}

func (in *inspection) hasFailed(failed *celrule.Rule) (bool, error) {
	if c := in.object.Condition("Stalled"); c.Status == "True" && !c.Disagree && !c.Stale {
		in.noteCondition("Stalled", c)
		return true, nil
	}
	if failed == nil {
		return false, nil
	}
	return in.isTrue(failed)
}

// objections are the conditions by which any kind says that it has not reached its spec.
var objections = []struct{ kind, status string }{{"Stalled", "True"}, {"Reconciling", "True"}, {"Synced", "False"}}

func (in *inspection) isReady(ready *celrule.Rule) (bool, error) {
	in.expected = in.rule.Message
	passes, err := in.isTrue(ready)
	if err != nil || !passes {
		return false, err
	}
	in.passed = true
	for _, objection := range objections {
		switch c := in.object.Condition(objection.kind); {
		case c.Disagree:
			return false, value.Unknown{Why: Disagreement(objection.kind)}
		case c.Status == objection.status && c.Stale:
			return false, staleCondition(objection.kind)
		case c.Status == objection.status:
			in.startOver()
			in.noteCondition(objection.kind, c)
			in.expected = "no condition " + objection.kind + " that is " + objection.status
			return false, nil
		}
	}
	return true, nil
}

func (in *inspection) isTrue(rule *celrule.Rule) (bool, error) {
	return rule.IsTrue(map[string]any{"object": map[string]any(in.object), inspectionVariable: in}, &in.budget)
}

func (in *inspection) unknown(err error) Result {
	why := "its status cannot be read"
	if unknown, ok := errors.AsType[value.Unknown](err); ok {
		why = unknown.Why
	} else if !in.private {
		why += ": " + quote(err.Error())
	}
	return Result{Ready: truth.Unknown, Reason: celrule.Reason(err), MerelyStale: errors.Is(err, errStale), Why: why}
}
