package evaluator

import (
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

// Input is all that a verdict depends on.
type Input struct {
	Gate *object.Object
	// Previous is the status that the gate has had until now.
	Previous v1alpha1.GateStatus
	// Selections are for the program's Reads, one for one.
	Selections []Selection
	// Changes are those to the targets' objects, for a program that Consolidates.
	Changes Changes
	Now     time.Time
	// PausedUntil is when the process last went on after standing still, or zero.
	PausedUntil time.Time
	// Stale means that holds have lasted too long, and become plain Unknown.
	Stale bool
	// Resumed means that the time up to now was not all observed: there was a hold, or another owner.
	Resumed bool
	// Memo, if set, spares judging an unchanged object again, and lets a long evaluation be
	// Unfinished. It belongs to one gate.
	Memo *Memo
	// Shared is optional, and the same for all gates.
	Shared *Shared
	// Exchanges are the calls made so far for this evaluation, in order.
	Exchanges []Exchange
	// Unsent is set while a hold keeps a call from being sent.
	Unsent *Unsent
	// Answer, if set, gives what is known now in answer to a query.
	Answer func(Query) Answer
	// Approvals are the gate's, for a program that HasApprovals.
	Approvals Approvals
	// Records are for a Gate with a revision.
	Records Records
	// Locks is the policy that enforces them, for a program that IsLocked.
	Locks Policy
	// Guards is for a program that HasGuards.
	Guards Guards
	// ClassUnseen, if set, is the hold on the class, which may have changed since the program was made.
	ClassUnseen *Problem
	// Awaited asks for Effects.Release, for a gate that something waits for.
	Awaited bool
	// IsMoving tells a source that it is asked to confirm only a move to another revision, which opens nothing.
	IsMoving bool
	// Explain asks for Verdict.Rules.
	Explain bool
}

// Unsent is a hold on a call. Its message completes a sentence about the call.
type Unsent struct {
	Call string
	Problem
}
