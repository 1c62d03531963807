package evaluator

import (
	"slices"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

// checkFailWhen runs the gate's own failWhen, and returns the failure if there is one.
func (e *evaluation) checkFailWhen(env *condition.Env) []blocker {
	failed, outcomes := e.failWhen.Any(env)
	if failed == truth.True {
		e.failed = true
		return []blocker{blockerAt(outcomes[0].Path, v1alpha1.BlockerFailed, outcomes[0].Detail())}
	}
	for _, o := range outcomes {
		if !o.Result.Known() && !o.Absent {
			e.unchecked = append(e.unchecked, e.conditionBlocker(o))
		}
	}
	return nil
}

// applyFailWhen lets the gate's own failWhen end a grace period, and stop an opening although the other rules hold.
// It does the latter where it is a safety check: beside a soak, or with a query.
func (e *evaluation) applyFailWhen(f finding) finding {
	isCheck := e.pacing.Soak > 0 || slices.ContainsFunc(e.queries, func(q condition.Query) bool { return q.InFailWhen })
	stops := isCheck && !e.open && e.verdict.Continuity != StaysOpen
	switch {
	case e.failed && (f.result == truth.Pending && e.verdict.Tolerating || f.result >= truth.Pending && stops):
		f.result = truth.False
		for i := range e.verdict.Status.GracePeriods {
			e.endGrace(&e.verdict.Status.GracePeriods[i])
		}
	case stops && e.unchecked != nil:
		// Nothing speaks against the gate, so its soak stands still.
		f.result, f.blockers, e.outcomes = f.result.And(truth.Pending), append(f.blockers, e.unchecked...), nil
	}
	return f
}
