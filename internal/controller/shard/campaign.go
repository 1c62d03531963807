package shard

import (
	"context"
	"slices"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"

	"gate.sh/controller/internal/serve/metrics"
)

// campaign wins a shard and serves it, until ctx ends or the term lapses. It goes on renewing while
// the shard drains, and releases the Lease last: client-go's ReleaseOnCancel waits for nothing.
func (e *Elector) campaign(ctx context.Context, index int, serve func(context.Context, *Term)) {
	l := &lock{Elector: e, name: e.shardName(index), term: &Term{layout: e.Layout, index: index}}
	won := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: l, LeaseDuration: e.LeaseDuration, RenewDeadline: e.RenewDeadline, RetryPeriod: e.RetryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: func(ctx context.Context) { won <- ctx }, OnStoppedLeading: func() {}},
	})
	if err != nil {
		e.Logger.Error("Cannot campaign", "shard", index, "error", err)
		<-ctx.Done()
		return
	}
	electing, stop := context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		elector.Run(electing)
	}()

	select {
	case leading := <-won:
		e.own(ctx, leading, l.term, serve)
	case <-ctx.Done():
	}
	stop()
	<-stopped
	if err := l.release(); err != nil {
		e.Logger.Debug("Releasing failed; the Lease will expire", "shard", index, "error", err)
	}
}

func (e *Elector) own(wanted, leading context.Context, term *Term, serve func(context.Context, *Term)) {
	ctx, cancel := context.WithCancel(leading)
	defer cancel()
	defer context.AfterFunc(wanted, cancel)()
	go func() {
		// The elector gives up later than this, counting from its last attempt, not its last success.
		defer cancel()
		for left := term.Left(); left > 0 && sleep(ctx, min(left, e.RetryPeriod)); {
			left = term.Left()
		}
	}()

	for !e.noOtherLayout(ctx) {
		if !sleep(ctx, e.tick()) {
			return
		}
	}
	e.Logger.Info("Acquired a shard", "shard", term.index)
	e.countHandover(term.index, metrics.Acquired)
	serve(ctx, term)
	if wanted.Err() != nil && term.Left() > 0 {
		e.Logger.Info("Released a shard", "shard", term.index)
		e.countHandover(term.index, metrics.Released)
	} else {
		e.Logger.Warn("Lost a shard: its Lease was not renewed in time", "shard", term.index)
		e.countHandover(term.index, metrics.Lost)
	}
}

// noOtherLayout reports whether no shard of another layout is held. Each side takes its Lease before it
// looks at the other's, so two layouts never both act, whatever their views of the members.
func (e *Elector) noOtherLayout(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, e.requestTimeout())
	defer cancel()
	asked := time.Now()
	list, err := e.client.List(ctx, metav1.ListOptions{LabelSelector: e.observer.selector.String()})
	return err == nil && !slices.ContainsFunc(list.Items, func(item coordinationv1.Lease) bool {
		l := e.observer.dated(&item, asked)
		return l.role() == roleShard && l.layout() != e.Layout.String() && !l.vacant(asked)
	})
}

// sleep reports whether ctx is still alive afterwards.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
