package value

// Unknown stands in a rule's data for a value that could not be told. Whatever reads it is Unknown too.
type Unknown struct {
	Why string
	// Pending means that the value is on its way.
	Pending bool
	// Absent means that the evidence is in sight, and has no such value.
	Absent bool
}

func (u Unknown) Error() string { return u.Why }

// Truncated is the beginning of a longer text.
type Truncated string
