package gate

import (
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/status"
	"gate.sh/controller/pkg/times"
)

// Outcome is what a step has decided.
type Outcome struct {
	// Write is the status to store, or nil.
	Write *v1alpha1.GateStatus
	// Wake is when to step again if nothing happens first, or zero. It replaces any earlier time.
	Wake time.Time
	// UnderWay means that a source is at work, and will wake the gate.
	UnderWay bool
	// Heavy means that the gate or its status is so large that the write is much work for the API server.
	Heavy bool
	// RestsOnMetadata means that Write opens, latches or sets an output by the gate's own labels or annotations, and closes nothing.
	RestsOnMetadata bool
	// Late is a change that has turned out to be stored, although its write seemed to fail.
	Late *Change
	// Skipped means that there is no verdict.
	Skipped bool
	// Loading means that the gate waits for a first list.
	Loading bool
	Why     Why

	gate     *decoded
	statusIn status.Input
	tasks    status.Tasks
	// sure means that the verdict is enough to release what waits for the gate.
	sure bool
}

// skip returns false.
func (o *Outcome) skip(why string) bool {
	o.Skipped, o.Why.Decision = true, "no evaluation: "+why
	return false
}

func (o *Outcome) wakeBy(at time.Time) { o.Wake = times.Earliest(o.Wake, at) }

// Previous is the status that the step found stored.
func (o *Outcome) Previous() *v1alpha1.GateStatus { return &o.statusIn.Stored }

// ChangedAt is when the first of the changes came that the step reacts to, or zero.
func (o *Outcome) ChangedAt() (at time.Time) {
	for _, cause := range o.Why.Woke {
		at = times.Earliest(at, cause.ChangedAt)
	}
	return at
}
