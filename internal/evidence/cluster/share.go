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

// share is one read's part of the cache, and of its namespace's budget for objects.
type share struct {
	view *informers.View
	// pin is nil while the selection is refused.
	pin *informers.Pin
	// Gates with equal selections claim one item, under key.
	key       string
	selection budget.Claim
	// memo is nil unless the gate is charged for what it remembers.
	memo *budget.Claim
}

// watch moves a share to the view of a query, and claims its objects. It returns the problem if they are refused.
func (s *Source) watch(sh *share, gate evidence.Gate, read evaluator.Read, query informers.Query) *evaluator.Problem {
	selection := informers.Selection{Name: read.Name, Selector: read.Selector}
	if sh.view == nil || sh.view.Query() != query {
		view := s.Cache.View(query)
		s.unwatch(sh)
		sh.view, sh.key = view, fmt.Sprint(query.Resource.Kind.GroupVersion(), " ", query.Resource.Plural, " ", query.MetadataOnly, " ", query.Namespace, " ", selection)
	}
	var size int
	if sh.pin != nil {
		size = sh.pin.Size()
	} else {
		size = sh.view.Size(selection)
	}
	if !s.Budget.Claim(&sh.selection, gate, sh.key, size) {
		sh.unpin()
		s.releaseMemo(sh)
		return s.overBudget()
	}
	if sh.pin == nil {
		sh.pin = sh.view.Pin(gate.Key().Namespace, selection)
	}
	return nil
}

// remember claims what the gate at hand needs to remember its judgement of a target's objects.
func (s *Source) remember(sh *share, gate evidence.Gate, target, objects int) *evaluator.Problem {
	if objects <= few {
		s.releaseMemo(sh)
		return nil
	}
	if sh.memo == nil {
		sh.memo = &budget.Claim{}
	}
	if !s.Budget.Claim(sh.memo, gate, fmt.Sprint("~", gate.Key().Name, " ", target), objects*judgementBytes) {
		return s.overBudget()
	}
	return nil
}

func (s *Source) releaseMemo(sh *share) {
	if sh.memo != nil {
		s.Budget.Release(sh.memo)
		sh.memo = nil
	}
}

func (s *Source) overBudget() *evaluator.Problem {
	return &evaluator.Problem{Reason: v1alpha1.ReasonOverBudget, Message: s.Budget.Refusal, OverBudget: true}
}

func (sh *share) unpin() {
	if sh.pin != nil {
		sh.pin.Release()
		sh.pin = nil
	}
}

func (s *Source) unwatch(sh *share) {
	sh.unpin()
	s.Budget.Release(&sh.selection)
	s.releaseMemo(sh)
	if sh.view != nil {
		sh.view.Release()
		sh.view = nil
	}
}
