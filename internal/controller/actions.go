package controller

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/gate"
	"gate.sh/controller/pkg/object"
)

func (c *Controller) startActions() {
	ctx, cancel := context.WithCancel(context.Background())
	c.stopActions = cancel
	for _, action := range c.Actions {
		if w, ok := action.(actions.Waiter); ok {
			c.waiters = append(c.waiters, w)
		}
		c.runningActions.Go(func() { action.Run(ctx, c) })
	}
}

// publish is for a status that is stored.
func (r *runner) publish(g *gate.Gate, change gate.Change, confirmed *gate.ConfirmedState) {
	t := actions.Transition{Key: g.Key(), UID: g.UID(), Gate: g.Object(), Change: change, Rules: g.RulesOf(change.After), Confirmed: confirmed, Shard: r.shard}
	if e := t.Entry; e != nil {
		r.Logger.Info("History", "namespace", t.Key.Namespace, "name", t.Key.Name, "uid", t.UID, "at", e.Time.UTC(),
			"state", e.State, "reason", e.Reason, "message", e.Message, "revision", e.Revision, "by", e.By, "verified", e.Verified)
	}
	if t.OpensOrCloses() {
		r.Metrics.Transitioned(t.After.State)
	}
	for _, action := range r.Actions {
		action.Handle(t)
	}
}

// publishTasks is for an outcome whose status is stored.
func (r *runner) publishTasks(g *gate.Gate, outcome *gate.Outcome, storedAt time.Time) {
	if tasks, areNews := g.Tasks(outcome, storedAt); areNews {
		r.setTasks(g.Key(), tasks)
	}
}

func (c *Controller) setTasks(key types.NamespacedName, tasks *gate.Tasks) {
	for _, action := range c.Actions {
		if handler, ok := action.(actions.TaskHandler); ok {
			handler.SetTasks(key, tasks)
		}
	}
}

func (c *Controller) publishShard(shard *actions.Shard) {
	for _, action := range c.Actions {
		if handler, ok := action.(actions.ShardHandler); ok {
			handler.HandleShard(shard)
		}
	}
}

func (c *Controller) publishDeletion(last *object.Object) {
	for _, action := range c.Actions {
		if handler, ok := action.(actions.DeletionHandler); ok {
			handler.HandleDeletion(last)
		}
	}
}

// GatesIn implements actions.Controller.
func (c *Controller) GatesIn(namespace string) []*object.Object {
	return slices.DeleteFunc(c.gates.list(), func(o *object.Object) bool { return o.Namespace() != namespace })
}

// CachedGates implements actions.Controller.
func (c *Controller) CachedGates() (_ []*object.Object, isComplete bool) {
	isComplete = c.gates.isComplete()
	return c.gates.list(), isComplete
}

// Busy implements actions.Controller.
func (c *Controller) Busy() bool { return len(c.workers) > 0 }

// RequestState implements actions.Controller.
func (c *Controller) RequestState(key types.NamespacedName) {
	if r := c.runnerOf(key); r != nil {
		if g := r.lookup(key); g != nil {
			g.RequestState()
		}
		r.queue.Add(key)
	}
}

// RequestAllStates does so for every gate that is awaited, and has those with tasks evaluated. It is for the end of a pause,
// which voids both.
func (c *Controller) RequestAllStates() {
	for _, action := range c.Actions {
		if handler, ok := action.(actions.TaskHandler); ok {
			handler.WakeGates()
		}
	}
	for _, key := range c.waiters.awaited() {
		c.RequestState(key)
	}
}

// waiters are the actions that need confirmed states.
type waiters []actions.Waiter

func (all waiters) await(key types.NamespacedName) bool {
	return slices.ContainsFunc(all, func(w actions.Waiter) bool { return w.Awaits(key) })
}

func (all waiters) awaited() (keys []types.NamespacedName) {
	for _, w := range all {
		keys = append(keys, w.Awaited()...)
	}
	return keys
}

func (all waiters) setState(key types.NamespacedName, state *gate.ConfirmedState) {
	for _, w := range all {
		w.SetState(key, state)
	}
}
