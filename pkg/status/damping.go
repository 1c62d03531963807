package status

import (
	"time"

	"gate.sh/controller/pkg/times"
)

const (
	// dampingInterval paces reopenings and amendments, and is the first pause between rewordings.
	dampingInterval = time.Second
	// driftInterval paces writes in which only a query's value has moved, and is the longest pause between rewordings.
	driftInterval = time.Minute
)

// damping keeps a gate that changes all the time from being written all the time.
type damping struct {
	// reopenAt is when the next reopening is in step, and wordedAt when the last amendment or rewording was written.
	reopenAt, wordedAt time.Time
	// pause is the least time from wordedAt to the next rewording.
	pause time.Duration
	// measuredAt is when the values of queries were last written, if there are any.
	measuredAt *time.Time
	writing    change
}

// pace counts the write at hand.
func (d *damping) pace(now time.Time) {
	if d.measuredAt != nil {
		*d.measuredAt = now
	}
	switch d.writing {
	case reopening:
		d.reopenAt, d.pause = times.Latest(d.reopenAt, now).Add(dampingInterval), 0
	case urgent:
		d.pause = 0 // people look at a gate that has just moved
	case amending:
		d.wordedAt = now
	case rewording:
		if now.Sub(d.allowed()) >= driftInterval {
			d.pause = 0
		}
		d.wordedAt, d.pause = now, min(max(2*d.pause, dampingInterval), driftInterval)
	}
}

// allowed is the earliest time for the write at hand.
func (d *damping) allowed() time.Time {
	switch d.writing {
	case reopening:
		// One reopening may come early, so that only a gate that keeps flapping is slowed.
		return d.reopenAt.Add(-dampingInterval)
	case amending:
		return d.wordedAt.Add(dampingInterval)
	case rewording:
		return d.wordedAt.Add(max(d.pause, dampingInterval))
	case drifting:
		return d.measuredAt.Add(driftInterval)
	}
	return time.Time{}
}
