package main

import (
	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/actions/events"
	"gate.sh/controller/internal/actions/pods"
	"gate.sh/controller/internal/actions/strict"
)

// newActions lists what follows a change of a gate.
func newActions(f *flags, opts actions.Options) []actions.Action {
	recorder := events.New(opts)
	all := []actions.Action{recorder, strict.New(opts)}
	if f.releasePods {
		all = append(all, pods.New(opts, recorder.Record))
	}
	return all
}
