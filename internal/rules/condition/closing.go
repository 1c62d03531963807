package condition

import (
	"slices"
	"time"

	"gate.sh/controller/pkg/times"
	"gate.sh/controller/pkg/truth"
)

// TrueUntil is when the clock alone stops the clause from being True, given the outcomes of its last check. It is
// zero if no such time is near. A window takes so many steps at most to find its edge.
func (c Clause) TrueUntil(now time.Time, outcomes []Outcome, steps int) (end time.Time) {
	for i := range c.all {
		until, _ := c.all[i].trueUntil(now, outcomes, steps)
		end = times.Earliest(end, until)
	}
	if len(c.any) == 0 {
		return end
	}
	// One alternative may take over from another.
	at := now
	for range maxLeaps {
		latest := at
		for i := range c.any {
			switch until, holds := c.any[i].trueUntil(at, outcomes, steps); {
			case holds && until.IsZero():
				return end
			case holds:
				latest = times.Latest(latest, until)
			}
		}
		if latest.Equal(at) {
			break
		}
		at, steps = latest, leapSteps
	}
	return times.Earliest(end, at)
}

// trueUntil takes a condition that is Pending for one that holds, as an open gate does.
func (c *compiled) trueUntil(at time.Time, outcomes []Outcome, steps int) (until time.Time, holds bool) {
	t, isWindow := c.test.(*timeTest)
	if !isWindow {
		i := slices.IndexFunc(outcomes, func(o Outcome) bool { return o.Path == c.path && o.Result >= truth.Pending })
		if i < 0 {
			return until, false
		}
		until = outcomes[i].Until
		return until, until.IsZero() || at.Before(until)
	}
	if t.window.Active(at) == c.negate {
		return until, false
	}
	if edge := t.window.Next(at, steps); !edge.Horizon {
		until = edge.At
	}
	return until, true
}
