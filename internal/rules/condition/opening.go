package condition

import (
	"slices"
	"time"

	"gate.sh/controller/pkg/truth"
)

// The search for an opening takes so many leaps at most, and a window so many steps for each.
const maxLeaps, leapSteps = 16, 1000

// TrueFrom is when time windows stop keeping the clause from being True, given the outcomes of its last check. It is
// zero if another condition keeps it so too, or if no such time is near.
func (c Clause) TrueFrom(now time.Time, outcomes []Outcome) time.Time {
	at := now
	for range maxLeaps {
		next, possible := c.leap(at, outcomes)
		if !possible {
			break
		} else if next.Equal(at) {
			return at
		}
		at = next
	}
	return time.Time{}
}

// leap returns the first time from at on at which the clause could be True.
func (c Clause) leap(at time.Time, outcomes []Outcome) (next time.Time, possible bool) {
	next = at
	for i := range c.all {
		from, possible := c.all[i].trueFrom(at, outcomes)
		if !possible {
			return at, false
		} else if from.After(next) {
			next = from
		}
	}
	var alternatives []time.Time
	for i := range c.any {
		if from, possible := c.any[i].trueFrom(next, outcomes); possible {
			alternatives = append(alternatives, from)
		}
	}
	if len(alternatives) == 0 {
		return next, len(c.any) == 0
	}
	return slices.MinFunc(alternatives, time.Time.Compare), true
}

func (c *compiled) trueFrom(at time.Time, outcomes []Outcome) (from time.Time, possible bool) {
	t, isWindow := c.test.(*timeTest)
	if !isWindow {
		return at, slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Path == c.path && o.Result == truth.True })
	}
	if t.window.Active(at) != c.negate {
		return at, true
	}
	edge := t.window.Next(at, leapSteps)
	return edge.At, !edge.At.IsZero() && !edge.Horizon
}
