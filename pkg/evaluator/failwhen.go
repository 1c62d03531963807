package evaluator

import (
	"slices"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/pkg/truth"
)

// checkFailWhen runs the gate's own failWhen, and returns the failure if there is one.
func (e *evaluation) checkFailWhen(env *condition.Env) []string {
	failed, outcomes := e.failWhen.Any(env)
	if failed == truth.True {
		e.failed = true
		return []string{outcomes[0].Path + " holds: " + outcomes[0].Detail}
	}
	for _, o := range outcomes {
		if !o.Result.Known() && !o.Absent {
			e.unchecked = append(e.unchecked, o.Path+" cannot be checked: "+o.Detail)
		}
	}
	return nil
}

// heedFailWhen lets the gate's own failWhen end a grace period, and stop an opening although the other rules hold.
// It does the latter where it is a safety check: beside a soak, or with a query.
func (e *evaluation) heedFailWhen(f finding) finding {
	isCheck := e.soak > 0 || slices.ContainsFunc(e.queries, func(q condition.Query) bool { return q.InFailWhen })
	stops := isCheck && !e.open && !e.verdict.StaysOpen
	switch {
	case e.failed && (f.result == truth.Pending && e.verdict.Excused || f.result >= truth.Pending && stops):
		f.result = truth.False
		for i := range e.verdict.GracePeriods {
			e.endGrace(&e.verdict.GracePeriods[i])
		}
	case stops && e.unchecked != nil:
		// Nothing speaks against the gate, so its soak stands still.
		f.result, f.blockers, e.outcomes = f.result.And(truth.Pending), append(f.blockers, e.unchecked...), nil
	}
	return f
}
