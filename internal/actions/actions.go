// Package actions is the contract between the controller and what follows a change of a gate. Each action is a
// package below this one, with its own queue and retries, so that it never delays a verdict.
package actions

import (
	"context"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"gate.sh/controller/internal/gate"
	"gate.sh/controller/internal/serve/metrics"
	"gate.sh/controller/pkg/object"
)

// Transition is a status that has been stored. All actions share it, so none may change it.
// It refers to the whole step, so an action queues only the parts that it needs.
type Transition struct {
	Key types.NamespacedName
	UID types.UID
	// Gate is the version that has the status. Of a large gate that is past its budget, it is an outline.
	Gate *object.Object
	gate.Change
	Rules gate.Rules
	// Confirmed is nil unless a Waiter awaits the gate, and may act on this status.
	Confirmed *gate.ConfirmedState
	// Shard has the gate. An action checks its Fence before each write.
	*Shard
}

// Shard is one unbroken ownership of some of the gates.
type Shard struct {
	// ID is the same for every owner, and names the way in which the gates are divided too.
	ID  string
	Has func(types.NamespacedName) bool
	// Fence fails for good once this replica may no longer act on the gates.
	Fence func() error
}

// Action subscribes to transitions.
type Action interface {
	// Run works until ctx ends. Handle may be called before it.
	Run(context.Context, Controller)
	// Handle must not block. It gets each gate's transitions in order, and those of different gates concurrently.
	Handle(Transition)
}

// Waiter is an action that a stored status is not enough for: it needs this replica's own confirmed verdict.
// Confirming is costly, so it is done only for the gates that are awaited. No method may block.
type Waiter interface {
	Action
	Awaits(types.NamespacedName) bool
	// Awaited lists those gates, whether they exist or not.
	Awaited() []types.NamespacedName
	// SetState replaces a gate's confirmed state between transitions. Nil withdraws it.
	SetState(types.NamespacedName, *gate.ConfirmedState)
}

// ShardHandler is an action that keeps something for each shard.
type ShardHandler interface {
	Action
	// HandleShard must not block. It comes before the shard's first transition.
	HandleShard(*Shard)
}

// DeletionHandler is an action that keeps something of gates that have gone.
type DeletionHandler interface {
	Action
	// HandleDeletion must not block. It gets the last version of each gate that any replica owned, but misses those
	// that are deleted while the watch is down.
	HandleDeletion(*object.Object)
}

// Controller is what an action may ask of it.
type Controller interface {
	// Owned returns the cached gate, or nil if there is none. It is false unless this replica may act on the gate.
	Owned(types.NamespacedName) (*object.Object, bool)
	// GatesIn returns the cached Gates of a namespace, whoever owns them.
	GatesIn(namespace string) []*object.Object
	// CachedGates returns all gates, whoever owns them. They are not complete while a watch is loading or interrupted.
	CachedGates() (_ []*object.Object, isComplete bool)
	// RequestState has the Waiters given a gate's confirmed state, if this replica owns the gate.
	RequestState(types.NamespacedName)
	// Busy reports whether a gate is being evaluated or written.
	Busy() bool
}

// An action waits for the controller to be idle: it looks each idlePoll, for MaxIdleWait at most.
const idlePoll, MaxIdleWait = 10 * time.Millisecond, 100 * time.Millisecond

// AwaitIdle lets the writes that a transition leads to go first, as along a chain of gates. It takes the transition's time.
func AwaitIdle(c Controller, since time.Time) {
	for time.Since(since) < idlePoll || time.Since(since) < MaxIdleWait && c.Busy() {
		time.Sleep(idlePoll)
	}
}

// Options are what every action is made from.
type Options struct {
	Client  kubernetes.Interface
	Dynamic dynamic.Interface
	Logger  *slog.Logger
	Metrics *metrics.Metrics
	// Namespaces limits an action to them, unless it is empty.
	Namespaces []string
	// Workers bounds an action's requests under way.
	Workers int
}
