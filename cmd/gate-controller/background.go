package main

import (
	"context"
	"sync"

	"k8s.io/client-go/dynamic"

	"gate.sh/controller/internal/controller"
	"gate.sh/controller/internal/evidence/approvals"
)

// startBackground starts the work that no step of a gate leads to. stop waits for it to end.
func startBackground(ctx context.Context, f *flags, client dynamic.Interface, sources sources, c *controller.Controller) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { c.Pauses.Run(ctx, c.RequestAllStates) })
	running.Go(func() { sources.classes.WriteStatuses(ctx, client, c.Logger) })
	running.Go(func() { sources.remotes.WriteStatuses(ctx, client, c.Owns) })
	if retention, _ := f.approvalRetention.Parse(); retention > 0 { // the flags are valid
		sweeper := &approvals.Sweeper{Client: client, Logger: c.Logger, Retention: retention, Namespaces: c.Namespaces, Owned: c.Owned}
		running.Go(func() { sweeper.Run(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}
