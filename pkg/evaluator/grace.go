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

// grace is a compiled gracePeriod. A nil one excuses nothing.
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

// recallGracePeriods lets no time that was out of sight count towards a renewal.
func (e *evaluation) recallGracePeriods(last []v1alpha1.GracePeriod) {
	for _, state := range last {
		if state.TrueSince != nil && e.in.Resumed {
			state.TrueSince = v1alpha1.NewTime(e.in.Now)
		}
		e.verdict.GracePeriods = append(e.verdict.GracePeriods, state)
	}
}

// graceState is nil until the target or the call has been True under this spec.
func (e *evaluation) graceState(g *grace) *v1alpha1.GracePeriod {
	if g == nil {
		return nil
	}
	at := slices.IndexFunc(e.verdict.GracePeriods, func(s v1alpha1.GracePeriod) bool { return s.Of == g.of })
	if at < 0 {
		return nil
	}
	return &e.verdict.GracePeriods[at]
}

// holds notes that a target or a call is True.
func (e *evaluation) holds(g *grace) {
	switch state := e.graceState(g); {
	case g == nil:
	case state == nil:
		e.verdict.GracePeriods = append(e.verdict.GracePeriods, v1alpha1.GracePeriod{Of: g.of})
	case state.TrueSince != nil && !e.in.Now.Before(state.TrueSince.Add(g.lasts)):
		state.Until, state.TrueSince = nil, nil // renewed
	case state.Until != nil:
		if state.TrueSince == nil {
			state.TrueSince = v1alpha1.NewTime(e.in.Now)
		}
		e.expireBy(state.TrueSince.Add(g.lasts))
	}
}

// lapses notes that it is not, for a cause that may be final. If that is excused, it says so in words.
func (e *evaluation) lapses(g *grace, final bool) (excuse string) {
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
	e.verdict.Excused = true
	return " (in its grace period until " + state.Until.Format(time.RFC3339) + ")"
}

// graceIsOver is for a target or a call of which there is no news. It reports whether the last was a lapse that
// is no longer excused.
func (e *evaluation) graceIsOver(g *grace) bool {
	state := e.graceState(g)
	if state == nil || state.Until == nil || state.TrueSince != nil || !e.open && !e.soaking {
		return false
	}
	return e.lapses(g, false) == ""
}

func (e *evaluation) endGrace(state *v1alpha1.GracePeriod) {
	if state.TrueSince == nil && e.in.Now.Before(state.Until.Get()) {
		state.Until = v1alpha1.NewTime(e.in.Now)
	}
}

// excuse returns a target's part in the gate's result, and a remark if that is not the target's own result.
func (e *evaluation) excuse(t *target, r *targetResult) (part truth.Value, remark string) {
	switch reason := r.condition.Reason; {
	case r.result == truth.True && (r.unread == nil || reason == v1alpha1.ReasonLatched):
		e.holds(t.grace)
	case r.result == truth.Pending && e.graceIsOver(t.grace):
		return truth.Unknown, " (its grace period is over)"
	case r.result < truth.Pending:
		remark = e.lapses(t.grace, reason == v1alpha1.ReasonFailed || reason == v1alpha1.ReasonForbidden || reason == v1alpha1.ReasonOverBudget)
	}
	if remark == "" && (!r.merelyStale || !e.soaking) {
		return r.result, ""
	}
	r.excused, e.verdict.Excused = true, true
	return truth.Pending, remark
}
