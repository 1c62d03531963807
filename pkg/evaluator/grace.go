package evaluator

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

// A target or a call in its grace period counts as Pending, which opens no gate and closes none. The gate's
// other rules still see a target as it is.

// grace is a compiled gracePeriod. A nil one tolerates nothing.
type grace struct {
	of    string
	lasts time.Duration
}

func (c *compilation) compileGrace(of string, written v1alpha1.Duration, at *field.Path) (*grace, error) {
	lasts, err := duration(written, 0, at)
	switch {
	case err != nil || lasts == 0:
		return nil, err
	case c.invert:
		return nil, invalid(at, "cannot be combined with operation.invert")
	}
	return &grace{of, lasts}, nil
}

// recallGracePeriods lets no time that was not observed count towards a renewal.
func (e *evaluation) recallGracePeriods(last []v1alpha1.GracePeriod) {
	for _, state := range last {
		if state.TrueSince != nil && e.in.Resumed {
			state.TrueSince = v1alpha1.NewTime(e.in.Now)
		}
		e.verdict.Status.GracePeriods = append(e.verdict.Status.GracePeriods, state)
	}
}

// graceState is nil until the target or the call has been True under this spec.
func (e *evaluation) graceState(g *grace) *v1alpha1.GracePeriod {
	if g == nil {
		return nil
	}
	at := slices.IndexFunc(e.verdict.Status.GracePeriods, func(s v1alpha1.GracePeriod) bool { return s.Of == g.of })
	if at < 0 {
		return nil
	}
	return &e.verdict.Status.GracePeriods[at]
}

// noteTrue notes that a target or a call is True.
func (e *evaluation) noteTrue(g *grace) {
	switch state := e.graceState(g); {
	case g == nil:
	case state == nil:
		e.verdict.Status.GracePeriods = append(e.verdict.Status.GracePeriods, v1alpha1.GracePeriod{Of: g.of})
	case state.TrueSince != nil && !e.in.Now.Before(state.TrueSince.Add(g.lasts)):
		state.Until, state.TrueSince = nil, nil // renewed
	case state.Until != nil:
		if state.TrueSince == nil {
			state.TrueSince = v1alpha1.NewTime(e.in.Now)
		}
		e.expireBy(state.TrueSince.Add(g.lasts))
	}
}

// noteNotTrue notes that it is not, for a cause that may be final. If that is tolerated, it returns a remark that says so.
func (e *evaluation) noteNotTrue(g *grace, final bool) (remark string) {
	state := e.graceState(g)
	if state == nil {
		return ""
	}
	state.TrueSince = nil
	if state.Until == nil {
		state.Until = v1alpha1.NewTime(e.in.Now.Add(g.lasts))
	}
	if final {
		e.endGrace(state)
	}
	if !e.in.Now.Before(state.Until.Time) || !e.open && !e.soaking {
		return ""
	}
	e.expireBy(state.Until.Time)
	e.verdict.Tolerating = true
	return " (in its grace period until " + state.Until.Format(time.RFC3339) + ")"
}

// graceIsOver is for a target or a call of which there is no news. It reports whether the last was a lapse that
// is no longer tolerated.
func (e *evaluation) graceIsOver(g *grace) bool {
	state := e.graceState(g)
	if state == nil || state.Until == nil || state.TrueSince != nil || !e.open && !e.soaking {
		return false
	}
	return e.noteNotTrue(g, false) == ""
}

func (e *evaluation) endGrace(state *v1alpha1.GracePeriod) {
	if state.TrueSince == nil && e.in.Now.Before(state.Until.Get()) {
		state.Until = v1alpha1.NewTime(e.in.Now)
	}
}

// tolerateTarget returns a target's part in the gate's result, and a remark if that is not the target's own result.
func (e *evaluation) tolerateTarget(t *target, r *targetResult) (part truth.Value, remark string) {
	switch reason := r.condition.Reason; {
	case r.result == truth.True && (r.unread == nil || reason == v1alpha1.ReasonLatched):
		e.noteTrue(t.grace)
	case r.result == truth.Pending && e.graceIsOver(t.grace):
		return truth.Unknown, " (its grace period is over)"
	case r.result < truth.Pending:
		remark = e.noteNotTrue(t.grace, reason == v1alpha1.ReasonFailed || reason == v1alpha1.ReasonForbidden || reason == v1alpha1.ReasonOverBudget)
	}
	if remark == "" && (!r.merelyStale || !e.soaking) {
		return r.result, ""
	}
	r.tolerated, e.verdict.Tolerating = true, true
	return truth.Pending, remark
}
