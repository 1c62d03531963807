package controller

import (
	"context"
	"sync"
	"time"
)

// The process looks at the clock each clockCheck. If two looks are minPause apart, it has stood still.
const clockCheck, minPause = 250 * time.Millisecond, time.Second

// PauseDetector notices that the process has stood still, as after SIGSTOP or in a frozen virtual machine. Timers then
// run before the events that came meanwhile. A nil one notices nothing.
type PauseDetector struct {
	mu          sync.Mutex
	seen, ended time.Time
}

// Run keeps looking until ctx ends, and calls resumed after each pause.
func (p *PauseDetector) Run(ctx context.Context, resumed func()) {
	ticker := time.NewTicker(clockCheck)
	defer ticker.Stop()
	for reported := p.LastEnd(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if ended := p.LastEnd(); ended != reported {
			reported = ended
			resumed()
		}
	}
}

// LastEnd is when the last pause ended, or zero. It looks for itself, since its caller may well run before Run does.
func (p *PauseDetector) LastEnd() time.Time {
	if p == nil {
		return time.Time{}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	// The monotonic clock stands still with a machine that is suspended.
	if !p.seen.IsZero() && max(now.Sub(p.seen), now.Round(0).Sub(p.seen.Round(0))) >= minPause {
		p.ended = now
	}
	p.seen = now
	return p.ended
}
