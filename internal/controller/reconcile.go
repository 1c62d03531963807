package controller

import (
	"context"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/gate"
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
		r.waiters.setState(key, r.missing(connected))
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
		if state, requested := g.CachedState(); requested {
			r.waiters.setState(key, state)
		}
		return nil
	}
	if change, ok := g.Unreported(outcome); ok {
		r.publish(g, change, nil)
	}
	if !outcome.Skipped {
		r.Metrics.Evaluated(outcome.Why.Verdict.Result, outcome.Why.Judged, time.Since(now))
	}
	if r.Logger.Enabled(ctx, slog.LevelDebug) {
		r.Logger.Debug("Evaluated", "gate", key.String(), "why", &outcome.Why)
	}

	r.queue.WakeAt(key, outcome.Wake)
	if g.NeedsState() {
		r.waiters.setState(key, g.ConfirmedState(outcome, outcome.Write == nil)) // none during a write, which may be a closing
	}
	if outcome.Write == nil {
		r.publishTasks(g, outcome, time.Time{})
		return nil
	}
	g.SuspendTasks()
	if r.Pauses.LastEnd().After(now) {
		return errOutdated
	}
	if err := r.fence(); err != nil { // the verdict may rest on a call that the fence has refused
		return err
	}
	return r.store(ctx, g, outcome)
}

// missing is the state of a gate that is not in the cache, which proves nothing unless that is connected.
func (r *runner) missing(connected time.Time) *gate.ConfirmedState {
	if connected.IsZero() {
		return nil
	}
	return &gate.ConfirmedState{Fence: r.shared.Fence}
}
