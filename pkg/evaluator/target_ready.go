package evaluator

import (
	"gate.sh/controller/internal/rules/readiness"
	"gate.sh/controller/pkg/truth"
)

// ready judges an object by the catalogue's rule for its kind.
type ready struct{ rule *readiness.Rule }

func (r ready) judge(s *subject) judgement {
	result := r.rule.Judge(s.content, s.env.Private)
	j := judged(result.Ready, result.Reason, result.Why)
	if result.MerelyStale || result.Rechecking != truth.False {
		j.soaking = truth.Pending
	}
	if result.Rechecking == truth.True {
		j.staying = truth.True
	}
	if result.Failed {
		j.failure = result.Why
	}
	return j
}
