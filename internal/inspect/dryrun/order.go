package dryrun

import (
	"context"
	"slices"
	"time"

	"gate.sh/controller/pkg/evaluator"
)

// settle evaluates gates until none has news for another. That is one pass, unless there are cycles, or unique
// reads their status.
func settle(ctx context.Context, nodes []*node, calls Calls, now time.Time) error {
	order := dependenciesFirst(nodes)
	// In this many passes news has reached every gate, so one that still changes is going in circles.
	limit := 2*len(nodes) + 2
	for slices.ContainsFunc(order, func(n *node) bool { return n.dirty }) {
		for _, n := range order {
			if !n.dirty {
				continue
			}
			n.dirty = false
			n.evaluations++
			n.evaluate(n.sender(ctx, calls), calls.Answer, now, n.evaluations > limit)
			if err := n.show(n.Status); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func dependenciesFirst(nodes []*node) (order []*node) {
	seen := map[*node]bool{}
	var visit func(*node)
	visit = func(n *node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, a := range n.fetched {
			for _, other := range a.gates {
				visit(other)
			}
		}
		order = append(order, n)
	}
	for _, n := range nodes {
		visit(n)
	}
	return order
}

// waitsFor reports whether a chain of undecided targets leads from n to goal.
func (n *node) waitsFor(goal *node, seen map[*node]bool) bool {
	if seen[n] || n.Verdict.Result.Known() {
		return false
	}
	seen[n] = true
	// The targets' reads come first, in their order.
	for i, target := range n.Verdict.Status.TargetConditions {
		if evaluator.IsUnknownReason(target.Reason) &&
			slices.ContainsFunc(n.fetched[i].gates, func(other *node) bool { return other == goal || other.waitsFor(goal, seen) }) {
			return true
		}
	}
	return false
}

func (n *node) isUndecided() bool { return n.evaluations == 0 || !n.Verdict.Result.Known() }

// inspects reports whether a chain of inspected gates leads from n to goal.
func (n *node) inspects(goal *node, seen map[*node]bool) bool {
	if seen[n] {
		return false
	}
	seen[n] = true
	return slices.ContainsFunc(n.fetched, func(a fetched) bool {
		return a.inspected != nil && (a.inspected == goal || a.inspected.inspects(goal, seen))
	})
}
