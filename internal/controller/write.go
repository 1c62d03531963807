package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/gate"
	"gate.sh/controller/internal/serve/metrics"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/status"
)

const (
	component    = "gate-controller"
	writeTimeout = 10 * time.Second
	// longestPause is how long a gate whose write is put off goes without an evaluation.
	longestPause = 10 * time.Second
)

// errOutdated is the ordinary failure of a write to a gate that has changed or gone since.
var errOutdated = errors.New("the gate has changed")

// store writes an outcome's status or, if that can never be stored, a minimal closed one.
func (r *runner) store(ctx context.Context, g *gate.Gate, outcome *gate.Outcome) error {
	err := r.write(ctx, g, outcome, outcome.Write)
	if err == nil {
		g.Written(time.Now())
		r.publishTasks(g, outcome, time.Now())
		r.publish(g, outcome.Change(outcome.Write), g.ConfirmedState(outcome, true))
		return nil
	}
	if cause := whyUnstorable(err); cause != "" {
		r.logging.Do(func() {
			r.Logger.Error("A status cannot be stored; closing the gate", "gate", g.Key().String(), "error", err)
		})
		err = r.storeMinimal(ctx, g, outcome, cause)
	}
	if err != nil {
		g.Note(evidence.Cause{What: retrying, ChangedAt: outcome.ChangedAt()}) // the retry still reacts to that change
	}
	if seconds, told := apierrors.SuggestsClientDelay(err); told && apierrors.IsTooManyRequests(err) {
		r.logging.Do(func() { r.Logger.Warn("The API server has asked for a pause in writes", "seconds", seconds) })
		r.queue.WakeAt(g.Key(), time.Now().Add(min(time.Duration(seconds)*time.Second, longestPause))) // in place of the backoff
		return nil
	}
	return err
}

func (r *runner) storeMinimal(ctx context.Context, g *gate.Gate, outcome *gate.Outcome, cause string) error {
	refusal := g.Refused(outcome, cause)
	r.queue.WakeAt(g.Key(), refusal.Wake)
	for _, minimal := range refusal.Writes {
		err := r.write(ctx, g, outcome, minimal)
		if err == nil {
			r.publish(g, outcome.Change(minimal), nil)
		}
		if whyUnstorable(err) == "" {
			return err
		}
	}
	return nil
}

func (r *runner) write(ctx context.Context, g *gate.Gate, outcome *gate.Outcome, next *v1alpha1.GateStatus) error {
	began := time.Now()
	response, err := r.replaceStatus(ctx, g, outcome, next)
	switch {
	case actions.IsOutdated(err):
		r.Metrics.Wrote(metrics.WriteConflict, time.Since(began))
		// Or whoever keeps editing the spec would keep a rejected revision among the passed ones.
		if patch := status.PatchRejections(g.Object(), outcome.Previous(), &outcome.Why.Verdict, time.Now()); patch != nil {
			_, _ = r.patch(ctx, g.Object(), patch) // the next verdict tries again
		}
		return errOutdated
	case err != nil:
		r.Metrics.Wrote(metrics.WriteError, time.Since(began))
		g.Unsure(outcome.Change(next).Entry)
		return fmt.Errorf("writing status: %w", err)
	}
	r.Metrics.Wrote(metrics.WriteOK, time.Since(began))
	if at := outcome.ChangedAt(); !at.IsZero() {
		r.Metrics.Reacted(time.Since(at))
	}
	g.Stored(response)
	return nil
}
