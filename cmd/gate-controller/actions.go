package main

import (
	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/actions/events"
	"gate.sh/controller/internal/actions/follow"
	"gate.sh/controller/internal/actions/notify"
	"gate.sh/controller/internal/actions/pods"
	"gate.sh/controller/internal/actions/records"
	"gate.sh/controller/internal/actions/strict"
	"gate.sh/controller/internal/actions/updates"
	"gate.sh/controller/internal/controller/shard"
	"gate.sh/controller/internal/evidence/calls"
	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/pkg/informers"
)

// newActions lists what follows a change of a gate.
func newActions(f *flags, opts actions.Options, sources sources, cache *informers.Cache) ([]actions.Action, error) {
	writer, err := updates.New(opts, f.controller.Config)
	if err != nil {
		return nil, err
	}
	recorder := events.New(opts)
	notifiers := notify.New(notify.Options{
		Options: opts, Cache: cache, Outbound: sources.notifications, IsInShard: shard.Contains,
		Reach: func(namespace string) outbound.Reach { return calls.Reach(f.tenancy.Mode, namespace) },
	})
	all := []actions.Action{recorder, strict.New(opts), notifiers, follow.New(opts), writer}
	if f.records.PerGate > 0 {
		all = append(all, records.New(opts, f.records, sources.records))
	}
	if f.releasePods {
		all = append(all, pods.New(opts, recorder.Record))
	}
	return all, nil
}
