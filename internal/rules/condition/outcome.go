package condition

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"gate.sh/controller/internal/rules/template"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/internal/rules/window"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

// Outcome is the result of one condition.
type Outcome struct {
	Path   string
	Result truth.Value
	// Reason is for the blocker that the condition is, unless it is True.
	Reason v1alpha1.BlockerReason
	// Expected and Found are the parts of its message. Either may be empty.
	Expected, Found string
	// Window is set for a time window. Until is when the age of a field or of an approval turns the result.
	Window window.Window
	Until  time.Time
	// Absent means that the evidence was read, and has no such value.
	Absent bool
	// OtherRevision means that a field was compared with the gate's revision, and does not match.
	OtherRevision bool
}

// Detail says what was expected and what was found.
func (o Outcome) Detail() string {
	switch {
	case o.Expected == "":
		return o.Found
	case o.Found == "":
		return "expected " + o.Expected
	}
	return "expected " + o.Expected + ", " + o.Found
}

func (o Outcome) String() string { return o.Path + ": " + o.Detail() }

// Unknown passes on an outcome that is neither True nor False.
func (o Outcome) Unknown() value.Unknown {
	return value.Unknown{Why: o.String(), Pending: o.Result == truth.Pending, Reason: o.Reason}
}

func (o Outcome) negated() Outcome {
	o.Result = o.Result.Not()
	switch {
	case o.Window == nil:
		o.Expected = "not (" + o.Expected + ")"
	case o.Result == truth.False:
		o.Found += ", which the rule excludes"
	}
	return o
}

func decided(isTrue bool, expected, found string) Outcome {
	return Outcome{Result: truth.Of(isTrue), Reason: v1alpha1.BlockerCondition, Expected: expected, Found: found}
}

// undecided is for a test that could not get its values.
func undecided(err error, expected string) Outcome {
	return Outcome{Result: Failure(err), Reason: Reason(err), Expected: expected, Found: "but " + err.Error()}
}

// unusable is for a value that the test cannot compare. One that is absent may yet come.
func (t *fieldTest) unusable(err error, absent bool, expected, found string) Outcome {
	o := Outcome{Result: truth.Unknown, Reason: v1alpha1.BlockerError, Expected: expected, Found: found + ", which " + err.Error(), Absent: absent}
	if absent {
		o.Found = found
	}
	if absent && !t.inSpec {
		o.Reason = v1alpha1.BlockerWaiting
	}
	return o
}

// Failure is the result, Unknown or Pending, that an error makes of a rule.
func Failure(err error) truth.Value {
	if unknown, _ := errors.AsType[value.Unknown](err); unknown.Pending {
		return truth.Pending
	}
	return truth.Unknown
}

// Reason is that of the blocker that an error makes of a rule.
func Reason(err error) v1alpha1.BlockerReason {
	if errors.As(err, new(specError)) {
		return v1alpha1.BlockerError
	}
	if isAbsence(err) || errors.Is(err, template.ErrNoElement) {
		return v1alpha1.BlockerWaiting
	}
	unknown, _ := errors.AsType[value.Unknown](err)
	return cmp.Or(unknown.Reason, v1alpha1.BlockerError)
}

func isAbsence(err error) bool {
	unknown, _ := errors.AsType[value.Unknown](err)
	return unknown.Absent || errors.Is(err, template.ErrMissing)
}

// graver chooses between two errors, which may be nil. A lasting fault outweighs a value that is on its way.
func graver(first, second error) error {
	switch {
	case first == nil || second == nil:
		return cmp.Or(first, second)
	case Failure(second) < Failure(first), Failure(second) == Failure(first) && !Reason(first).IsError() && Reason(second).IsError():
		return second
	}
	return first
}

// Gravest picks the blocker that stands for a clause's result: the first, unless an error leaves the result open.
func Gravest(result truth.Value, blockers []Outcome) Outcome {
	at := slices.IndexFunc(blockers, func(o Outcome) bool { return o.Result == result && o.Reason.IsError() })
	return blockers[max(at, 0)]
}
