package cluster

import (
	"fmt"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/budget"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
)

// few is how many objects a gate may remember its judgement of without being charged for that.
const few = 4

// judgementBytes is about what that takes for each object, unless gates share it.
const judgementBytes = 256

// usage is one read's part of the cache, and of its namespace's budget for objects.
type usage struct {
	view *informers.View
	// pin is nil while the selection is refused.
	pin *informers.Pin
	// Gates with equal selections claim one item, under key.
	key       string
	selection budget.Claim
	// memo is nil unless the gate is charged for what it remembers.
	memo *budget.Claim
}

// watch moves a read to the view of a query, and claims its objects. It returns the problem if they are refused.
func (s *Source) watch(u *usage, gate evidence.Gate, read evaluator.Read, cache *informers.Cache, query informers.Query) *evaluator.Problem {
	selection := informers.Selection{Name: read.Name, Selector: read.Selector}
	if u.view == nil || !u.view.Serves(cache, query) {
		view := cache.View(query)
		s.unwatch(u)
		u.view, u.key = view, fmt.Sprint(indexKind(read.Cluster, query.Resource.Kind).GroupVersion(), " ", query.Resource.Plural, " ", query.MetadataOnly, " ", query.Namespace, " ", selection)
	}
	var size int
	if u.pin != nil {
		size = u.pin.Size()
	} else {
		size = u.view.Size(selection)
	}
	if !s.Budget.Claim(&u.selection, gate, u.key, size) {
		u.unpin()
		s.releaseMemo(u)
		return s.overBudget()
	}
	if u.pin == nil {
		u.pin = u.view.Pin(gate.Key().Namespace, selection)
	}
	return nil
}

// remember claims what the gate at hand needs to remember its judgement of a target's objects.
func (s *Source) remember(u *usage, gate evidence.Gate, target, objects int) *evaluator.Problem {
	if objects <= few {
		s.releaseMemo(u)
		return nil
	}
	if u.memo == nil {
		u.memo = &budget.Claim{}
	}
	if !s.Budget.Claim(u.memo, gate, fmt.Sprint("~", gate.Key().Name, " ", target), objects*judgementBytes) {
		return s.overBudget()
	}
	return nil
}

func (s *Source) releaseMemo(u *usage) {
	if u.memo != nil {
		s.Budget.Release(u.memo)
		u.memo = nil
	}
}

func (s *Source) overBudget() *evaluator.Problem {
	return &evaluator.Problem{Reason: v1alpha1.ReasonOverBudget, Message: s.Budget.Refusal, OverBudget: true}
}

func (u *usage) unpin() {
	if u.pin != nil {
		u.pin.Release()
		u.pin = nil
	}
}

func (s *Source) unwatch(u *usage) {
	u.unpin()
	s.Budget.Release(&u.selection)
	s.releaseMemo(u)
	if u.view != nil {
		u.view.Release()
		u.view = nil
	}
}
