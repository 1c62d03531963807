package evaluator

import (
	"cmp"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/readiness"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

type matchCondition struct {
	kind       string
	status     condition.Operand
	allowStale bool
	// rule knows where objects of the kind keep their conditions.
	rule *readiness.Rule
}

func newMatchCondition(m *v1alpha1.MatchCondition, bare bool, rule *readiness.Rule) *matchCondition {
	status := condition.Operand{Text: readiness.ConditionStatus(cmp.Or(string(m.Status), "True")), Boolean: bare}
	return &matchCondition{m.Type, status, m.AllowStale, rule}
}

func (m *matchCondition) judge(s *subject) judgement {
	if s.content.Deleting() {
		return judged(truth.False, v1alpha1.BlockerNotReady, readiness.BeingDeleted)
	}
	c, j := m.rule.Condition(s.content, m.kind), valid
	switch {
	case c.Disagree:
		return judged(truth.Unknown, v1alpha1.BlockerError, readiness.Disagreement(m.kind))
	case c.Present && !m.rule.AllReported(s.content):
		return judged(truth.Unknown, v1alpha1.BlockerWaiting, "condition "+m.kind+" has not been reported by all that its spec names")
	case !c.Present && s.env.Private:
		j = judged(truth.False, v1alpha1.BlockerNotReady, "condition "+m.kind+" is absent")
	case !c.Present:
		j = judged(truth.False, v1alpha1.BlockerNotReady, "condition "+m.kind+" is absent: "+m.rule.ConditionTypes(s.content))
	case !m.status.Is(c.Status):
		j = judged(truth.False, v1alpha1.BlockerNotReady, "condition "+m.kind+" is not "+m.status.Text)
	}
	if c.Stale && !m.allowStale {
		j.markStale("condition " + m.kind)
	}
	return j
}

// asksIfPodIsReady reports whether, on a Pod, it asks much what ready does.
func (m *matchCondition) asksIfPodIsReady() bool {
	return (m.kind == "Ready" || m.kind == "ContainersReady") && m.status.Text == "True"
}
