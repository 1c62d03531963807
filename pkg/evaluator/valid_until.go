package evaluator

import (
	"time"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/times"
	"gate.sh/controller/pkg/truth"
)

// An opening ends by the clock with the first thing that it rests on. Where it is not sure that something matters,
// it counts: an early end costs a status write, and a late one lets a change past a guard.

// endBy notes a time, unless it is zero, at which the clock alone ends an opening.
func (v *Verdict) endBy(at time.Time) {
	if at.UTC().Year() <= lastYear {
		v.Status.ValidUntil = v1alpha1.NewTime(times.Earliest(v.Status.ValidUntil.Get(), at))
	}
}

// countsAges is false of a gate without guards, which would otherwise be written for each heartbeat that it reads.
func (p *Program) countsAges() bool { return p.hasGuards }

// ownRulesMayEnd reports whether the clock can end the gate's when or its or.
func (p *Program) ownRulesMayEnd() bool { return len(p.windows)+len(p.approvals) > 0 || p.countsAges() }

func (e *evaluation) endWithOwnRules(outcomes []condition.Outcome) {
	for i, o := range outcomes {
		if o.Reason != v1alpha1.BlockerApproval && !e.countsAges() {
			outcomes[i].Until = time.Time{}
		}
	}
	e.verdict.endBy(e.clause.TrueUntil(e.in.Now, outcomes, e.stepsPerWindow()))
}

// inheritedEndLasts is how long a selected gate's end counts once it has passed. By then that gate has been evaluated
// again. Gates that select each other would otherwise pass the old end round for ever.
const inheritedEndLasts = time.Minute

// endOfTarget is when the clock may change the result of a target whose objects have been counted.
func (e *evaluation) endOfTarget(t *target, count *tally) time.Time {
	end := count.validUntil
	if e.invert || t.quorum.capped {
		end = times.Earliest(end, count.notValidUntil)
	}
	if t.gates && !end.IsZero() {
		if dropped := end.Add(inheritedEndLasts); e.in.Now.Before(dropped) {
			e.expireBy(dropped)
		} else {
			end = time.Time{}
		}
	}
	for _, w := range t.windows {
		end = times.Earliest(end, statusTime(e.nextEdge(w)).Get())
	}
	return end
}

func (e *evaluation) endWithTargets() {
	var first, last time.Time
	for _, r := range e.results {
		first = times.Earliest(first, r.until)
		if e.anyOne && !e.invert && r.result == truth.True {
			if r.until.IsZero() {
				return
			}
			last = times.Latest(last, r.until)
		}
	}
	if e.anyOne && !e.invert {
		first = last
	}
	e.verdict.endBy(first)
}

// keepEnd is for a gate that stays open on its last results, whose ends are out of sight.
func (e *evaluation) keepEnd() {
	if v := &e.verdict; e.open && (v.Hold != NotHeld || v.Unfinished) {
		v.endBy(e.in.Previous.ValidUntil.Get())
	}
}

// nextChange is when the clock alone closes or opens a selected gate.
func (s *subject) nextChange() time.Time {
	status, _ := s.content["status"].(map[string]any)
	for _, field := range []string{"validUntil", "opensAt"} {
		if text, has := status[field].(string); has {
			at, _ := time.Parse(time.RFC3339, text) // the CRD has checked it
			return at
		}
	}
	return time.Time{}
}
