package evaluator

import (
	"cmp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/truth"
)

// A gate's turn can come late, and its objects may have been bad in between. So a gate that is on its way to opening
// also judges each state that they have been in since its last turn.

const (
	// maxLookBackCost bounds that work, in the units of value.Budget. evaluationCost is for each state.
	maxLookBackCost = 10_000_000
	evaluationCost  = 1000
)

// Change is one that a watch has delivered. The gates that it wakes share it.
type Change struct {
	// Either may be nil.
	Before, After *object.Object

	mu      sync.Mutex
	matters map[rulesKey]bool
}

// TargetChange is a Change among the objects of one target.
type TargetChange struct {
	Target int
	*Change
}

// Changes are those since a gate's last evaluation.
type Changes struct {
	// List has the oldest first.
	List []TargetChange
	// Lost means that there were too many to keep.
	Lost bool
}

// Consolidates reports whether an opening takes more than one evaluation, so that Input.Changes count.
func (p *Program) Consolidates() bool { return p.pacing.Soak > 0 || p.pacing.Count > 1 }

func (p *Program) evaluateWithChanges(in Input) *Verdict {
	before := &in.Previous
	isUnderWay := before.State != v1alpha1.Opened && (before.Soak != nil || before.ConsecutiveValidEvaluations > 0)
	if !isUnderWay || len(in.Changes.List) == 0 && !in.Changes.Lost {
		return &p.evaluate(in).verdict
	}
	// A past state asks no query of its own.
	answers, ask := map[Query]Answer{}, in.Answer
	if ask != nil {
		in.Answer = func(q Query) Answer {
			answers[q] = ask(q)
			return answers[q]
		}
	}
	now := p.evaluate(in)
	if now.verdict.Result < truth.Pending || now.verdict.Imposed() || !now.verdict.SameRules() {
		return &now.verdict
	}
	in.Answer = func(q Query) Answer {
		if answer, asked := answers[q]; asked {
			return answer
		}
		return Answer{Problem: &Problem{Hold: Loading, Message: "it was not asked in time"}}
	}
	past := (&lookBack{evaluation: now, base: in, replaced: map[slot]*object.Object{}}).worst()
	if past == nil {
		return &now.verdict
	}
	// That is the verdict that the gate would have had in time. The present one follows at once.
	past.Effects, past.Discarded, past.Expires = Effects{}, false, in.Now
	return past
}

type slot struct {
	target int
	key    types.NamespacedName
}

// lookBack undoes the changes, one by one.
type lookBack struct {
	*evaluation
	base Input
	// replaced has the objects that were otherwise at the time, and nil for those that were not there.
	replaced map[slot]*object.Object
	cost     int64
	// last spares judging an object twice, as the Before of one change and the After of the one before.
	last       judgedObject
	lastTarget int
}

// worst returns the verdict on a past state that ends a soak, or else one that starts a grace period, or nil.
func (l *lookBack) worst() (tolerated *Verdict) {
	if l.base.Changes.Lost {
		return l.lost()
	}
	for _, c := range slices.Backward(l.base.Changes.List) {
		if c.Target >= len(l.targets) {
			continue
		}
		at, selection := slot{c.Target, cmp.Or(c.After, c.Before).Key()}, l.base.Selections[c.Target]
		before, after := l.selected(c.Target, c.Before), l.selected(c.Target, c.After)
		isPresent := len(l.replaced) == 0 && after != nil && slices.Contains(selection.Objects, after)
		if !isPresent && l.matters(c, before, after) {
			if selection.Problem != nil {
				return l.lost()
			}
			l.replaced[at] = after
			switch v := l.judgeState(); {
			case v.Result < truth.Pending:
				return v
			case v.Result == truth.Pending && v.Tolerating && !l.verdict.Tolerating:
				tolerated = v
			}
		}
		l.replaced[at] = before
		if l.cost > maxLookBackCost {
			return l.lost()
		}
	}
	return tolerated
}

func (l *lookBack) lost() *Verdict {
	l.verdict.conclude(blocked(truth.Unknown, wholeGate(v1alpha1.BlockerError, "its objects have changed faster than it could evaluate them, so it starts again")))
	l.verdict.By = nil
	return &l.verdict
}

// selected is nil for a version that the target leaves out.
func (l *lookBack) selected(target int, o *object.Object) *object.Object {
	if selector := l.reads[target].Selector; o == nil || selector != nil && !selector.Matches(o.Labels()) {
		return nil
	}
	return o
}

// matters reports whether a change can make a difference to the gate's result.
func (l *lookBack) matters(c TargetChange, before, after *object.Object) bool {
	t := &l.targets[c.Target]
	switch {
	case before == nil || after == nil:
		return before != after
	case t.exposed, t.isFollowed:
		return true
	case t.takesAnyObject():
		return false
	}
	key, shareable := l.rulesKey(c.Target)
	if !shareable {
		return !l.judgeVersion(c.Target, after).countsAs(l.judgeVersion(c.Target, before))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	matters, known := c.matters[key]
	if !known {
		matters = !l.judgeVersion(c.Target, after).countsAs(l.judgeVersion(c.Target, before))
		if c.matters == nil {
			c.matters = map[rulesKey]bool{}
		}
		c.matters[key] = matters
	}
	return matters
}

func (l *lookBack) judgeVersion(target int, o *object.Object) judgement {
	if l.last.object != o || l.lastTarget != target {
		r, effort := l.judgeAfresh(target, o)
		l.last, l.lastTarget, l.cost = judgedObject{o, r.judgement}, target, l.cost+effort
	}
	return l.last.judgement
}

func (j judgement) countsAs(other judgement) bool {
	return j.opening == other.opening && j.soaking == other.soaking && (j.failure == "") == (other.failure == "") &&
		j.succession == other.succession && slices.Equal(j.passes, other.passes)
}

func (l *lookBack) judgeState() *Verdict {
	in := l.base
	in.Selections = slices.Clone(in.Selections)
	for target := range l.targets {
		objects := slices.DeleteFunc(slices.Clone(in.Selections[target].Objects), func(o *object.Object) bool {
			_, replaced := l.replaced[slot{target, o.Key()}]
			return replaced
		})
		for at, o := range l.replaced {
			if at.target == target && o != nil {
				objects = append(objects, o)
			}
		}
		in.Selections[target].Objects = objects
		l.cost += int64(len(objects))
	}
	past := l.evaluate(in)
	l.cost += evaluationCost + past.work.fresh + past.work.rules
	return &past.verdict
}
