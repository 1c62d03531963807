package gate

import (
	"fmt"
	"log/slog"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/evaluator"
)

// Why is the account of one step.
type Why struct {
	Woke    []evidence.Cause
	Verdict evaluator.Verdict
	// Judged is how many objects the rules were run on, rather than remembered.
	Judged int
	// Decision says why the step writes, or why not.
	Decision string

	selections []evaluator.Selection
}

// LogValue implements slog.LogValuer. It quotes no more of an object than the gate's status does.
func (w *Why) LogValue() slog.Value {
	var woke, saw []string
	for _, cause := range w.Woke {
		woke = append(woke, cause.What)
	}
	for i, target := range w.Verdict.Status.TargetConditions {
		saw = append(saw, fmt.Sprintf("%s is %s (%s): %s", target.Type, target.Status, target.Reason, describe(w.selections[i])))
	}
	return slog.GroupValue(
		slog.Any("woke", woke), slog.Any("saw", saw),
		slog.String("result", w.Verdict.Result.String()), slog.String("reason", w.Verdict.Reason), slog.String("message", w.Verdict.Message),
		slog.String("decision", w.Decision),
	)
}

func describe(s evaluator.Selection) string {
	switch {
	case s.Problem != nil:
		return s.Problem.Message
	case len(s.Objects) == 1:
		return "1 object, at version " + s.Objects[0].ResourceVersion()
	}
	return fmt.Sprintf("%d objects", len(s.Objects))
}
