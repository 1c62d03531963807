package main

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"gate.sh/controller/internal/actions/pods"
	"gate.sh/controller/internal/controller"
)

// newReleaser makes it the Waiters of the controller that is to be made from opts.
func newReleaser(opts *controller.Options) (*pods.Releaser, error) {
	client, clientErr := kubernetes.NewForConfig(opts.Config)
	gates, gatesErr := dynamic.NewForConfig(opts.Config)
	if err := errors.Join(clientErr, gatesErr); err != nil {
		return nil, fmt.Errorf("creating the API client: %w", err)
	}
	releaser := pods.New(pods.Options{Client: client, Gates: gates, Logger: opts.Logger, Namespaces: opts.Namespaces, Workers: opts.Workers, Patched: opts.Metrics.PodPatches()})
	opts.Waiters = releaser
	return releaser, nil
}

func releasePods(ctx context.Context, releaser *pods.Releaser, c *controller.Controller) {
	c.Metrics.WatchPods(releaser.Cached, func() map[string]int {
		return releaser.Waiting(func(gate types.NamespacedName) bool {
			_, owned := c.Owned(gate)
			return owned
		})
	})
	releaser.Run(ctx, c)
}
