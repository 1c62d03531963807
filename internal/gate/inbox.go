package gate

import (
	"slices"
	"sync"
	"time"

	"gate.sh/controller/internal/evidence"
)

// maxCauses bounds what is kept for one step, however many events come before it.
const maxCauses = 4

// inbox has the causes for the next step. Any goroutine fills it, and Step drains it.
type inbox struct {
	mu sync.Mutex
	// pending is nil while there are none, as for most gates.
	*pending
}

type pending struct {
	causes []evidence.Cause
	since  time.Time // of the first
}

// Wake implements evidence.Gate.
func (g *Gate) Wake(cause evidence.Cause) {
	g.Note(cause)
	if cause.Bulk && g.opts.EnqueueBulk != nil {
		g.opts.EnqueueBulk(g.key)
	} else {
		g.opts.Enqueue(g.key)
	}
}

// Note makes the next step evaluate, for a caller that sees to it that there is one.
func (g *Gate) Note(cause evidence.Cause) {
	in := &g.inbox
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.pending == nil {
		in.pending = &pending{}
		if g.opts.Now != nil {
			in.since = g.opts.Now()
		}
	}
	if len(in.causes) < maxCauses && !slices.ContainsFunc(in.causes, func(c evidence.Cause) bool { return c.What == cause.What }) {
		in.causes = append(in.causes, cause)
	}
}

func (in *inbox) drain(now time.Time) (causes []evidence.Cause, waited time.Duration) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.pending == nil {
		return nil, 0
	}
	if !in.since.IsZero() {
		waited = max(0, now.Sub(in.since))
	}
	causes, in.pending = in.causes, nil
	return causes, waited
}
