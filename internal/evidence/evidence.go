// Package evidence is the contract between a gate and what it may know. Each package below it is one kind of
// evidence, with a Source. docs/contributing/architecture.md says how to add one.
package evidence

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/pkg/evaluator"
)

// Source is one kind of evidence, for all gates. It checks for itself what a gate may know, so that no
// path goes round the check.
type Source interface {
	// Bind is called once for each version of a gate's spec. It returns nil if that needs nothing of this kind.
	Bind(Needs) Binding
}

// Needs are what a source is told about a gate.
type Needs struct {
	Gate    Gate
	Program *evaluator.Program
	// Previous is this source's binding for the spec before, or nil. It is released after the new one's first
	// Read, so that an edit restarts nothing that both need.
	Previous Binding
	// OwnedSince is when this replica took the gate over. Until then, another may have seen more than it has.
	OwnedSince time.Time
	// Fence fails once this replica may no longer act on the gate. Ask it just before any effect.
	Fence func() error
}

// Gate is who evidence is for. It is comparable, and any goroutine may use it.
type Gate interface {
	// Key has no namespace for a ClusterGate.
	Key() types.NamespacedName
	// Created is its creationTimestamp, by which budgets are divided. It does not change while anything is bound.
	Created() time.Time
	// Wake has the gate evaluated. It does not block.
	Wake(Cause)
}

// Cause says why a gate is to be evaluated.
type Cause struct {
	// What is for the debug log.
	What string
	// ChangedAt is set if an object has changed, to time the gate's reaction.
	ChangedAt time.Time
	// Bulk means that thousands of gates may be woken at once, and that other work should not queue behind them.
	Bulk bool
}

// Binding is one gate's use of a source. A step calls its methods in this order, never two at once,
// and none may wait on the network.
type Binding interface {
	// Read puts what is known now into the input. What is not known goes in as a problem, never as nothing.
	// The binding wakes the gate when it would read something else.
	Read(in *evaluator.Input, woke []Cause)
	// Confirm is called only if the verdict asks for what cannot be taken back: an opening, a latch, a call, a
	// new output or a Pod's release. It reports whether what was read is sure enough for that. If not, the binding wakes the
	// gate once it has made sure.
	Confirm(in *evaluator.Input) bool
	// Follow is told the step's verdict, and starts any work that it asks for, unless it awaits confirmation.
	Follow(v *evaluator.Verdict, now time.Time, unconfirmed bool) Next
	// Release ends the binding, and returns once nothing more is done for it.
	Release()
}

// Next is what a binding expects after a verdict.
type Next struct {
	// Wake is when it wants the gate evaluated again, or zero.
	Wake time.Time
	// UnderWay means that it has work going on, whose end will wake the gate.
	UnderWay bool
}

// Classes is where gates get the rules that they do not have themselves. A gate needs those before it can bind.
type Classes interface {
	// Follow wakes the gate whenever the class would read otherwise.
	Follow(gate Gate, name string) Class
}

// Class is one gate's use of a GateClass. Its methods are called as a Binding's are.
type Class interface {
	// Read gives the class, or nil if there is none. Beside a hold, that is only what was last seen.
	Read() (*evaluator.Class, *evaluator.Problem)
	Confirm(in *evaluator.Input, ownedSince time.Time) bool
	Release()
}

// HandoverLag is how long a new owner may take to judge its gates afresh.
const HandoverLag = 10 * time.Second

// InDoubtUntil is the last time at which this replica's caches may have been behind, or zero: when it took over a gate
// whose last owner may have seen more, or when it went on after a pause.
func InDoubtUntil(in *evaluator.Input, ownedSince time.Time) time.Time {
	if in.Previous.State == "" || in.PausedUntil.After(ownedSince) {
		return in.PausedUntil
	}
	return ownedSince
}

// Held is an error that says nothing of the evidence: the API server did not give what it takes to get that.
// Its text is fit for status.
type Held string

func (h Held) Error() string { return string(h) }
