package controller

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/gate"
)

// Waiters act on the controller's own verdicts, rather than on a status that they find. No method may block.
type Waiters interface {
	Awaits(types.NamespacedName) bool
	// Awaited lists the gates that are, whether they exist or not.
	Awaited() []types.NamespacedName
	// Tell gives how a gate stands now, or nil if this replica cannot say.
	Tell(types.NamespacedName, *gate.Standing)
}

// nobody is the Waiters of a controller that has none.
type nobody struct{}

func (nobody) Awaits(types.NamespacedName) bool          { return false }
func (nobody) Awaited() []types.NamespacedName           { return nil }
func (nobody) Tell(types.NamespacedName, *gate.Standing) {}

// Ask has the Waiters told how a gate stands, if this replica owns it.
func (c *Controller) Ask(key types.NamespacedName) {
	for _, r := range c.served() {
		if g := r.lookup(key); g != nil {
			g.Ask()
		}
		r.add(key)
	}
}

// AskAll does so for every gate that is awaited.
func (c *Controller) AskAll() {
	for _, key := range c.Waiters.Awaited() {
		c.Ask(key)
	}
}

// tell passes on an outcome that is stored. Anything else withdraws what was told before.
func (r *runner) tell(g *gate.Gate, outcome *gate.Outcome, isStored bool) {
	if g.NeedsStanding() {
		r.Waiters.Tell(g.Key(), g.Standing(outcome, isStored))
	}
}

// tellMissing is for a gate that is not in the cache, which proves nothing unless that is connected.
func (r *runner) tellMissing(key types.NamespacedName, connected time.Time) {
	if connected.IsZero() {
		r.Waiters.Tell(key, nil)
	} else {
		r.Waiters.Tell(key, &gate.Standing{Fence: r.fence})
	}
}
