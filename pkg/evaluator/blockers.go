package evaluator

import (
	"slices"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

const maxMessageLine = 2048

type blocker struct {
	v1alpha1.Blocker
	// expected, if set, is the message without what was found. It stands in for blockers that the gate's message
	// leaves out, or each change of their values would cause a write.
	expected string
}

// finding is a result with the reasons why it is not True.
type finding struct {
	result   truth.Value
	blockers []blocker
	// failures are the blockers for which waiting is unlikely to help.
	failures []blocker
}

func blocked(result truth.Value, by blocker) finding {
	return finding{result: result, blockers: []blocker{by}}
}

// and puts the blockers that decide the result first.
func (f finding) and(other finding) finding {
	if other.result < f.result {
		f, other = other, f
	}
	return finding{f.result, append(f.blockers, other.blockers...), append(f.failures, other.failures...)}
}

func blockerAt(path string, reason v1alpha1.BlockerReason, message string) blocker {
	return blocker{Blocker: v1alpha1.Blocker{Path: path, Reason: reason, Message: message}}
}

// wholeGate is for a blocker that no single rule causes.
func wholeGate(reason v1alpha1.BlockerReason, message string) blocker {
	return blockerAt("spec", reason, message)
}

// conditionBlocker is for one of the gate's own conditions.
func (e *evaluation) conditionBlocker(o condition.Outcome) blocker {
	b := blockerAt(o.Path, o.Reason, o.Detail())
	if o.Result != truth.True {
		b.Until = v1alpha1.NewTime(o.Until)
	}
	if o.Window != nil {
		b.Until = statusTime(e.nextEdge(o.Window))
	} else if o.Expected != "" {
		b.expected = "expected " + o.Expected
	}
	if source := e.faultySources[o.Path]; source != "" {
		b.Object = clusterObject(v1alpha1.PrometheusSourceKind, source)
	}
	return b
}

func clusterObject(kind, name string) *v1alpha1.ObjectRef {
	return &v1alpha1.ObjectRef{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind, Name: name}
}

// conclude sets the result and the blockers, and makes the reason and the message from those.
func (v *Verdict) conclude(f finding) {
	v.Result, v.Stalled, v.Status.Blockers = f.result, len(f.failures) > 0 && f.result != truth.True, nil
	if f.result == truth.True {
		v.Reason, v.Message = v1alpha1.ReasonGateConditionMet, "all rules hold"
		return
	}
	var errs, others []blocker
	for _, b := range f.blockers {
		if f.result != truth.False && b.Reason.IsError() {
			errs = append(errs, b)
		} else {
			others = append(others, b)
		}
	}
	for i, b := range slices.Concat(f.failures, errs, others) {
		if i >= v1alpha1.ShownBlockers && b.expected != "" {
			b.Message, b.Until = b.expected, nil
		}
		b.Message = value.Line(b.Message, maxMessageLine)
		v.Status.Blockers = append(v.Status.Blockers, b.Blocker)
	}
	v.Message = v1alpha1.DescribeBlockers(v.Status.Blockers)
	switch {
	case f.result == truth.False && v.Stalled:
		v.Reason = v1alpha1.ReasonFailed
	case f.result == truth.False:
		v.Reason = v1alpha1.ReasonGateConditionNotMet
	case v.Stalled || len(errs) > 0:
		v.Reason = v1alpha1.ReasonEvaluationError
	default:
		v.Reason = v1alpha1.ReasonWaitingForEvidence
	}
}
