package main

import (
	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/actions/events"
	"gate.sh/controller/internal/actions/pods"
	"gate.sh/controller/internal/actions/records"
	"gate.sh/controller/internal/actions/strict"
)

// newActions lists what follows a change of a gate.
func newActions(f *flags, opts actions.Options, sources sources) []actions.Action {
	recorder := events.New(opts)
	all := []actions.Action{recorder, strict.New(opts)}
	if f.records.PerGate > 0 {
		all = append(all, records.New(opts, f.records, sources.records))
	}
	if f.releasePods {
		all = append(all, pods.New(opts, recorder.Record))
	}
	return all
}
