package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/http/pprof"

	"gate.sh/controller/internal/controller"
	"gate.sh/controller/internal/controller/shard"
	"gate.sh/controller/internal/serve"
	"gate.sh/controller/internal/serve/webhook"
)

// listen starts the HTTP endpoints. elector is nil for a controller that runs alone.
func listen(ctx context.Context, f *flags, servers *serve.Group, c *controller.Controller, sources sources, elector *shard.Elector) (err error) {
	metrics := c.Metrics.Handler()
	var metricsTLS, webhookTLS *tls.Config
	if f.metricsSecure {
		metricsTLS, err = serve.TLS(f.metricsCertDir)
		if err != nil {
			return fmt.Errorf("--metrics-cert-dir: %w", err)
		}
		metrics, err = serve.RequireAccess(c.Config, "/metrics", metrics)
		if err != nil {
			return err
		}
	}
	if serve.Enabled(f.webhookAddress) {
		webhookTLS, err = serve.TLS(f.webhookCertDir)
		if err != nil {
			return fmt.Errorf("--webhook-cert-dir: %w", err)
		}
	}
	token, err := webhook.TokenFile(f.webhookToken)
	if err != nil {
		return fmt.Errorf("--webhook-token-file: %w", err)
	}
	world, err := webhook.ClusterWorld(c.Config, sources.checkpoint.Mode)
	if err != nil {
		return err
	}
	metricsMux, profiles := http.NewServeMux(), http.NewServeMux()
	metricsMux.Handle("GET /metrics", metrics)
	profiles.HandleFunc("/debug/pprof/", pprof.Index)
	profiles.HandleFunc("/debug/pprof/profile", pprof.Profile)
	profiles.HandleFunc("/debug/pprof/trace", pprof.Trace)
	probes := serve.Probes(func() error {
		select {
		case <-c.Loaded():
		default:
			return errors.New("gates are not loaded yet")
		}
		if elector != nil {
			return cmp.Or(ctx.Err(), elector.Ready())
		}
		return ctx.Err()
	})

	for _, e := range []struct {
		flag, address string
		handler       http.Handler
		tls           *tls.Config
	}{
		{"--metrics-bind-address", f.metricsAddress, metricsMux, metricsTLS},
		{"--webhook-bind-address", f.webhookAddress, webhook.Handler(token, webhook.Cluster{Peers: webhook.CachedPeers(c.Gates, sources.checkpoint), World: world, Class: sources.classes.Get}), webhookTLS},
		{"--pprof-bind-address", f.pprofAddress, profiles, nil},
		{"--health-probe-bind-address", f.probeAddress, probes, nil},
	} {
		if err := servers.Listen(e.address, e.handler, e.tls); err != nil {
			return fmt.Errorf("%s: %w", e.flag, err)
		}
	}
	return nil
}
