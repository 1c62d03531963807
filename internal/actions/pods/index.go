package pods

import (
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/gate"
)

// awaitedGate is a gate, and the Pods that wait for it.
type awaitedGate struct {
	pods map[types.NamespacedName]*waitingPod
	// state is nil unless this replica has confirmed one.
	state *gateState
}

// gateState is a confirmed state, and when a read from the API server last agreed with it.
type gateState struct {
	*gate.ConfirmedState

	mu      sync.Mutex
	checked time.Time
}

// waitingPod is one Pod's wait for one gate. Only the worker that has the Pod changes it.
type waitingPod struct {
	// since is when the Pod was first seen.
	since           time.Time
	lastEventReason string
	// released is set until the cache shows as much.
	released bool
}

// put takes a version of a Pod, or nil for one that has gone or got a node.
func (r *Releaser) put(c actions.Controller, name cache.ObjectName, pod *corev1.Pod) {
	key, gates := name.AsNamespacedName(), gatesOf(pod)
	var newlyAwaited []types.NamespacedName
	r.mu.Lock()
	before := r.pods[key]
	for _, gate := range gatesOf(before) {
		if g := r.gates[gate]; g != nil && (!slices.Contains(gates, gate) || before.UID != pod.UID) {
			delete(g.pods, key)
			if len(g.pods) == 0 {
				delete(r.gates, gate)
			}
		}
	}
	for _, gate := range gates {
		if r.gates[gate] == nil {
			r.gates[gate] = &awaitedGate{pods: map[types.NamespacedName]*waitingPod{}}
			newlyAwaited = append(newlyAwaited, gate)
		}
		if g := r.gates[gate]; g.pods[key] == nil {
			g.pods[key] = &waitingPod{since: time.Now()}
		}
	}
	if pod == nil {
		delete(r.pods, key)
	} else {
		r.pods[key] = pod
	}
	r.mu.Unlock()

	for _, gate := range newlyAwaited {
		c.RequestState(gate)
	}
	if len(gates) > 0 {
		r.queue.Add(key)
	}
}

// lookup returns a state only if there is one, and this very Pod still waits for the gate.
func (r *Releaser) lookup(pod *corev1.Pod, gate types.NamespacedName) (*waitingPod, *gateState) {
	key := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
	r.mu.RLock()
	defer r.mu.RUnlock()
	g := r.gates[gate]
	if g == nil || g.pods[key] == nil || r.pods[key].UID != pod.UID {
		return nil, nil
	}
	return g.pods[key], g.state
}

// Awaits reports whether a Pod waits for the gate.
func (r *Releaser) Awaits(gate types.NamespacedName) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.gates[gate] != nil
}

// Awaited lists the gates that Pods wait for.
func (r *Releaser) Awaited() []types.NamespacedName {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Collect(maps.Keys(r.gates))
}

// Handle goes by the confirmed state alone. A status that says Opened releases nothing.
func (r *Releaser) Handle(t actions.Transition) { r.SetState(t.Key, t.Confirmed) }

// SetState queues the gate's Pods, unless it was closed, and still lets none go.
func (r *Releaser) SetState(key types.NamespacedName, state *gate.ConfirmedState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	g := r.gates[key]
	if g == nil {
		return
	}
	if state == nil {
		g.state = nil
		return
	}
	wasClosed := g.state != nil && !g.state.Open && g.state.Fence() == nil && len(state.Revisions) == 0
	g.state = &gateState{ConfirmedState: state}
	if state.Open || !wasClosed {
		for pod := range g.pods {
			r.queue.Add(pod)
		}
	}
}

// count gives the Pods in the cache and, by their namespace, those that wait for each gate that this replica owns.
func (r *Releaser) count(c actions.Controller) (cached int, waiting map[string]int) {
	owned := slices.DeleteFunc(r.Awaited(), func(gate types.NamespacedName) bool {
		_, ok := c.Owned(gate)
		return !ok
	})
	waiting = map[string]int{}
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, gate := range owned {
		if g := r.gates[gate]; g != nil {
			for pod := range g.pods {
				waiting[pod.Namespace]++
			}
		}
	}
	return len(r.pods), waiting
}
