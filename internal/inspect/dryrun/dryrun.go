// Package dryrun evaluates a set of gates once, against files or a cluster, and writes nothing.
package dryrun

import (
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/inspect/manifest"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

// Result is what became of one gate.
type Result struct {
	Gate    manifest.Gate
	Verdict evaluator.Verdict
	Status  v1alpha1.GateStatus
	// Calls are the external calls that the verdict asked for, in order.
	Calls []Call
	// InCycle means that the gate is undecided, and waits for itself through other undecided gates.
	InCycle bool
}

// Object is the gate with its new status.
func (r Result) Object() map[string]any { return withStatus(r.Gate, r.Status) }

func withStatus(gate manifest.Gate, s v1alpha1.GateStatus) map[string]any {
	content := maps.Clone(gate.Object)
	content["status"] = s
	return content
}

// node is a gate in the course of a run.
type node struct {
	Result
	// stored is the gate with its previous status, and shown is the gate as others see it now.
	stored, shown *object.Object
	fetched       []fetched
	dependents    []*node
	places        []place
	dirty         bool
	evaluations   int
	// made has the calls of all its evaluations.
	made []Call
}

// fetched is what the world has for a read, and the run's own gates that it selects besides.
type fetched struct {
	evaluator.Selection
	gates []*node
	// inspected is the gate whose fields the rules can read, since they select it by name.
	inspected *node
	// census stands in for all else, in a read for unique.
	census *census
}

// run is the gates that are evaluated together, and the world around them.
type run struct {
	world    World
	nodes    []*node
	byKey    map[types.NamespacedName]*node
	censuses map[censusKey]*census
}

var clusterGateKind = v1alpha1.KindFor("")

// Evaluate judges the gates at one instant, leaving consolidation aside. They replace the world's
// gates of the same name, and see each other's new status. Results are in the order of gates.
func Evaluate(ctx context.Context, gates []manifest.Gate, world World, calls Calls, now time.Time) ([]Result, error) {
	if err := calls.check(gates); err != nil {
		return nil, err
	}
	nodes := make([]*node, len(gates))
	r := &run{world, nodes, map[types.NamespacedName]*node{}, map[censusKey]*census{}}
	for i, gate := range gates {
		n := &node{Result: Result{Gate: gate}, dirty: true}
		var err error
		n.stored, err = compact(withStatus(gate, withoutCount(gate.Previous)))
		if err != nil {
			return nil, gate.Wrap(err)
		}
		if err := n.show(undecided(gate, now)); err != nil {
			return nil, err
		}
		nodes[i], r.byKey[n.stored.Key()] = n, n
	}
	for _, n := range nodes {
		for _, read := range n.Gate.Program.Reads(n.stored.Namespace()) {
			if read.Cluster != "" {
				n.fetched = append(n.fetched, fetched{Selection: unread(v1alpha1.ReasonEvaluationError, "eval reads no other cluster: see kubectl gate explain")})
				continue
			}
			a, err := r.resolve(ctx, n, read)
			if err != nil {
				return nil, err
			}
			n.fetched = append(n.fetched, a)
		}
	}
	if err := settle(ctx, nodes, calls, now); err != nil {
		return nil, err
	}
	results := make([]Result, len(nodes))
	for i, n := range nodes {
		n.InCycle = n.waitsFor(n, map[*node]bool{})
		results[i] = n.Result
	}
	return results, nil
}

// withoutCount drops a count or a soak in progress, which would make the gate wait, and the last values of
// queries, whose replacement would be put off.
func withoutCount(s v1alpha1.GateStatus) v1alpha1.GateStatus {
	if s.State != v1alpha1.Opened {
		s.ConsecutiveValidEvaluations, s.LastCountedTime, s.Soak = 0, nil, nil
	}
	s.Queries = nil
	return s
}

// undecided is the status of a gate that has not been judged yet. Validators read it as Unknown, so
// that the gates of a cycle are no evidence for each other, whatever status they came with. Only what it has
// passed or withdrawn holds whatever its state.
func undecided(gate manifest.Gate, now time.Time) v1alpha1.GateStatus {
	s := v1alpha1.GateStatus{State: v1alpha1.Closed, ObservedGeneration: gate.GetGeneration(), PassedRevisions: gate.Previous.PassedRevisions, WithdrawnRevisions: gate.Previous.WithdrawnRevisions}
	for _, name := range []string{v1alpha1.ConditionOpened, v1alpha1.ConditionClosed, v1alpha1.ConditionReady} {
		s.Conditions = append(s.Conditions, metav1.Condition{
			Type: name, Status: metav1.ConditionUnknown, Reason: v1alpha1.ReasonEvaluationError, LastTransitionTime: metav1.NewTime(now),
		})
	}
	return s
}

func (r *run) resolve(ctx context.Context, n *node, read evaluator.Read) (a fetched, err error) {
	if read.Field != "" {
		a.census, err = r.census(ctx, n, read)
		return a, err
	}
	a, err = r.fetch(ctx, n, read)
	a.gates = slices.DeleteFunc(a.gates, func(other *node) bool { return other == n })
	for _, other := range a.gates {
		other.dependents = append(other.dependents, n)
	}
	if read.Name != "" && len(a.gates) > 0 && read.Depth != evaluator.Existence {
		a.inspected = a.gates[0]
	}
	return a, err
}

// fetch takes the run's own gates in the place of the world's.
func (r *run) fetch(ctx context.Context, n *node, read evaluator.Read) (a fetched, err error) {
	if !readsGates(read) {
		a.Selection, err = r.world.Select(ctx, read, n.Gate.GetNamespace())
		return a, err
	}
	namespace, problem := read.In(n.Gate.GetNamespace(), read.Kind != clusterGateKind)
	if problem != nil {
		a.Problem = problem
		return a, nil
	}
	if named := r.byKey[types.NamespacedName{Namespace: namespace, Name: read.Name}]; named != nil {
		a.Namespace, a.gates = namespace, []*node{named}
		return a, nil
	}
	if read.Name == "" {
		for _, other := range r.nodes {
			if (other.stored.Namespace() == "") == (read.Kind == clusterGateKind) && selects(read, namespace, other.stored) {
				a.gates = append(a.gates, other)
			}
		}
	}
	a.Selection, err = selectOwn(ctx, r.world, read, n.Gate.GetNamespace())
	a.Objects = slices.DeleteFunc(slices.Clone(a.Objects), func(o *object.Object) bool { return r.byKey[o.Key()] != nil })
	return a, err
}

// show lets the other gates see a status. Those that select this one are judged again if it is news.
func (n *node) show(s v1alpha1.GateStatus) error {
	shown, err := compact(withStatus(n.Gate, s))
	if err != nil {
		return n.Gate.Wrap(err)
	}
	if n.shown == nil || !shown.Same(n.shown) {
		n.shown = shown
		for _, dependent := range n.dependents {
			dependent.dirty = true
		}
		for _, p := range n.places {
			p.update(n)
		}
	}
	return nil
}
