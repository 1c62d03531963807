package main

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/client-go/dynamic"

	"gate.sh/controller/internal/actions/pods"
	"gate.sh/controller/internal/controller"
	"gate.sh/controller/internal/evidence/approvals"
	"gate.sh/controller/internal/evidence/classes"
)

// startChores starts the work that is about no gate's status. stop waits for them to end.
func startChores(ctx context.Context, f *flags, gateClasses *classes.Source, releaser *pods.Releaser, c *controller.Controller) (stop func(), _ error) {
	client, err := dynamic.NewForConfig(c.Config)
	if err != nil {
		return nil, fmt.Errorf("creating the API client: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { c.Pauses.Run(ctx, c.AskAll) })
	running.Go(func() { gateClasses.WriteStatuses(ctx, client, c.Logger) })
	if retention, _ := f.approvalRetention.Parse(); retention > 0 { // the flags are valid
		sweeper := &approvals.Sweeper{Client: client, Logger: c.Logger, Retention: retention, Namespaces: c.Namespaces, Owned: c.Owned}
		running.Go(func() { sweeper.Run(ctx) })
	}
	if releaser != nil {
		running.Go(func() { releasePods(ctx, releaser, c) })
	}
	return func() {
		cancel()
		running.Wait()
	}, nil
}
