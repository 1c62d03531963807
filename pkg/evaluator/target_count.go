package evaluator

import (
	"slices"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/times"
	"gate.sh/controller/pkg/truth"
)

// Limits on work, in the units of value.Budget.
const (
	// maxObjectCost is for the rules on one object, and maxGateCost for those on all of a gate's.
	maxObjectCost = 1_000_000
	maxGateCost   = 50_000_000
	// slice is how much one evaluation does before it lets other gates have a turn.
	slice = 1_000_000
	// Judgements this cheap, of this few objects, are not worth the memory to remember.
	cheap = 1000
	few   = 4
)

// work counts what an evaluation has spent on its targets.
type work struct {
	// total counts remembered judgements too, so that a memo never changes a result.
	total int64
	fresh int64
	// rules is for the gate's own.
	rules int64
}

var notJudgedYet = judged(truth.Pending, v1alpha1.BlockerWaiting, "has not been evaluated yet")

type judgedObject struct {
	object *object.Object
	judgement
}

// count judges a target's objects, or as many as this evaluation has time for.
func (e *evaluation) count(target int, objects []*object.Object) (*tally, error) {
	if e.targets[target].takesAnyObject() {
		count := &tally{found: len(objects)}
		for _, o := range objects {
			count.add(o, valid, e.open)
		}
		return count, nil
	}
	known := e.recall(target, len(objects))
	if known == nil {
		return e.countAfresh(target, objects, nil)
	}
	if last := known.count(e.open).Load(); last != nil && slices.Equal(last.objects, objects) && e.work.total+last.cost <= maxGateCost {
		e.work.total += last.cost
		return last.tally, nil
	}
	known.prune(objects)
	before := e.work.total
	count, err := e.countAfresh(target, objects, known)
	if err == nil && !count.postponed && !count.ages && !e.targets[target].asksPassed && len(objects) > few {
		known.count(e.open).Store(&counted{slices.Clone(objects), count, e.work.total - before})
	}
	return count, err
}

func (e *evaluation) countAfresh(target int, objects []*object.Object, known *targetMemo) (*tally, error) {
	count := &tally{found: len(objects)}
	var evicted []judgedObject
	others := successors{}
	for _, o := range objects {
		r, ok := known.get(o)
		switch {
		case ok && r.holds(e.in.Now):
		case e.work.total > maxGateCost:
			return nil, value.ErrTooCostly
		case e.in.Memo != nil && e.work.fresh > slice:
			r, count.postponed = remembered{judgement: notJudgedYet}, true
		default:
			var effort int64
			r, effort = e.judgeAfresh(target, o)
			// Only remembered work counts towards the slice, so that each evaluation gets further than the last.
			if e.in.Memo != nil && (len(objects) > few || effort > cheap) {
				if known == nil {
					known = e.memoOf(target)
				}
				known.put(o, r)
				e.work.fresh += effort
			}
		}
		e.work.total += r.cost
		if r.lasts != nil {
			e.expireBy(r.lasts.Until)
			count.ages = true
			if e.countsAges() && !e.isPrivate(target) {
				r.until = times.Earliest(r.until, r.lasts.Until)
			}
		}
		r.judgement = e.weighPasses(r.judgement)
		if r.evicted {
			evicted = append(evicted, judgedObject{o, r.judgement})
			continue
		}
		others.add(r.succession)
		count.add(o, r.judgement, e.open)
	}
	for _, r := range evicted {
		switch {
		case others.replace(r.succession):
			count.found--
		case count.postponed:
			count.add(r.object, notJudgedYet, e.open) // its replacement may be among the rest
		default:
			count.add(r.object, r.judgement, e.open)
		}
	}
	if e.work.total > maxGateCost {
		return nil, value.ErrTooCostly
	}
	return count, nil
}

// judgeAfresh takes another gate's judgement, if that has just run the same rules on the object.
func (e *evaluation) judgeAfresh(target int, o *object.Object) (_ remembered, effort int64) {
	d := e.in.Shared.decode(o)
	effort = 50 + int64(d.size)/4
	key, shareable := e.rulesKey(target)
	if shareable {
		if r, ok := e.in.Shared.judgement(d, key); ok && r.holds(e.in.Now) {
			return r, effort + r.cost
		}
	}
	budget := value.Budget{Limit: maxObjectCost}
	j, lasts := e.judge(target, o, d, &budget)
	r := remembered{judgement: j, cost: budget.Spent}
	if lasts != (condition.Span{}) {
		r.lasts = new(lasts)
	}
	if e.in.Memo != nil {
		e.in.Memo.judged++
	}
	if shareable {
		e.in.Shared.storeJudgement(d, key, r)
	}
	return r, effort + r.cost
}
