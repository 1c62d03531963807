package controller

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"gate.sh/controller/internal/testing/fixture"
)

func TestAPauseIsNoticedByWhoeverLooksFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p PauseDetector
		var told atomic.Int32
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go p.Run(ctx, func() { told.Add(1) })
		fixture.Pass(time.Minute)
		fixture.Equal(t, "a pause while it runs", p.LastEnd(), time.Time{})

		p.mu.Lock()
		p.seen = p.seen.Add(-minPause) // as if nothing had run since
		p.mu.Unlock()
		ended := time.Now()
		fixture.Equal(t, "the end of the pause", p.LastEnd(), ended)
		fixture.Pass(time.Minute)
		fixture.Equal(t, "a minute later", p.LastEnd(), ended)
		fixture.Equal(t, "times told", told.Load(), 1)
	})
}
