package value

import "gate.sh/controller/pkg/apis/gate/v1alpha1"

// Unknown stands in a rule's data for a value that could not be told. Whatever reads it is Unknown too.
type Unknown struct {
	Why string
	// Pending means that the value is on its way.
	Pending bool
	// Absent means that the evidence is in sight, and has no such value.
	Absent bool
	// Reason is for the blocker of a rule that reads the value. It is Error if it is empty, unless the value is Absent.
	Reason v1alpha1.BlockerReason
}

func (u Unknown) Error() string { return u.Why }

// Truncated is the beginning of a longer text.
type Truncated string
