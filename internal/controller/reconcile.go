package controller

import (
	"context"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// reconcile brings one gate's status up to date. It waits on nothing but the write.
func (r *runner) reconcile(ctx context.Context, key types.NamespacedName) error {
	if err := r.fence(); err != nil {
		return err
	}
	cached, connected := r.gates.get(key)
	if cached == nil {
		r.forget(key)
		r.batcher.finish(key)
		r.tellMissing(key, connected)
		return nil
	}
	r.Pauses.LastEnd() // notices a pause that has just ended, so that its end is before now
	g, now := r.remember(key), time.Now()
	g.Observe(cached)
	outcome := g.Step(now, connected)
	if outcome == nil || !outcome.Loading {
		r.batcher.finish(key)
	}
	computed := func() { r.queue.Computed(key, time.Since(now)) }
	if outcome != nil && outcome.Heavy {
		defer computed() // so that a namespace cannot fill the API server's processors either
	} else {
		computed()
	}
	if outcome == nil { // as for the echo of our own write
		if standing, asked := g.Reminder(); asked {
			r.Waiters.Tell(key, standing)
		}
		return nil
	}
	r.logEntry(g, outcome.Late)
	if !outcome.Skipped {
		r.Metrics.Evaluated(outcome.Why.Verdict.Result, outcome.Why.Judged, time.Since(now))
	}
	if r.Logger.Enabled(ctx, slog.LevelDebug) {
		r.Logger.Debug("Evaluated", "gate", key.String(), "why", &outcome.Why)
	}

	r.queue.WakeAt(key, outcome.Wake)
	r.tell(g, outcome, outcome.Write == nil) // so that nobody is let go during a write, which may be a closing
	if outcome.Write == nil {
		return nil
	}
	if r.Pauses.LastEnd().After(now) {
		return errOutdated
	}
	return r.store(ctx, g, outcome)
}
