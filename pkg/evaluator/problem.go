package evaluator

import (
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

const holdExpired = "unavailable for too long: "

// Hold says why evidence is missing for now.
type Hold uint8

// The holds, from the mildest.
const (
	NotHeld Hold = iota
	// Loading is the ordinary wait for a first list.
	Loading
	// Failing means that requests for the evidence fail.
	Failing
)

// Problem says why there is no evidence.
type Problem struct {
	// Reason is the target's reason in status. A hold needs none.
	Reason  string
	Message string
	Hold    Hold
	// OverBudget means that a budget has refused the evidence.
	OverBudget bool
	// OfSource means that the fault is in a query's source, and not in the query.
	OfSource bool
}

func (p *Problem) blockerReason() v1alpha1.BlockerReason {
	switch {
	case p.OverBudget:
		return v1alpha1.BlockerOverBudget
	case p.Hold == Loading:
		return v1alpha1.BlockerWaiting
	case p.Hold == Failing, p.Reason == v1alpha1.ReasonStale:
		return v1alpha1.BlockerUnreachable
	case p.Reason == v1alpha1.ReasonForbidden, p.Reason == v1alpha1.ReasonKindNotFound:
		return v1alpha1.BlockerReason(p.Reason)
	}
	return v1alpha1.BlockerError
}

// expired is what a hold becomes when it has lasted too long.
func (p *Problem) expired() *Problem {
	return &Problem{Reason: v1alpha1.ReasonStale, Message: holdExpired + p.Message}
}

// noteProblem notes a problem's hold in the verdict, and returns what a rule sees in place of the evidence.
func (e *evaluation) noteProblem(problem *Problem) value.Unknown {
	e.verdict.Hold = max(e.verdict.Hold, problem.Hold)
	if problem.Hold != NotHeld && e.in.Stale {
		problem = problem.expired()
	}
	return value.Unknown{Why: value.Line(problem.Message, maxMessageLine), Pending: problem.Hold != NotHeld, Reason: problem.blockerReason()}
}

func resultOf(u value.Unknown) truth.Value {
	if u.Pending {
		return truth.Pending
	}
	return truth.Unknown
}

// requireEvidence notes a problem, unless it is nil, that keeps the gate from opening whatever its rules say.
func (e *evaluation) requireEvidence(problem *Problem) {
	if problem != nil {
		unknown := e.noteProblem(problem)
		e.required = e.required.and(blocked(resultOf(unknown), wholeGate(unknown.Reason, unknown.Why)))
	}
}
