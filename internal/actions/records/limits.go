package records

import (
	"cmp"
	"slices"
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// isDecided reports whether a gate has opened for a record's revision, or someone has decided on it. Anyone who may
// set a revision can make any number of other records.
func isDecided(r *v1alpha1.GateRecord) bool { return r.Spec.Entry != nil || len(r.Spec.Decisions) > 0 }

func (l Limits) hasExpired(r *v1alpha1.GateRecord, now time.Time) bool {
	return l.Retention > 0 && now.Sub(r.Spec.LastActivity()) > l.Retention
}

// surplus takes a gate's records but for the current one, and returns those that are past the limits. The newest
// undecided ones get a fifth of the room, and any that the others leave.
func surplus(records []*v1alpha1.GateRecord, limits Limits, g *gateState) (extra []*v1alpha1.GateRecord) {
	// Events go by the second. Within one, the status has the order.
	newestFirst := revisionsIn(&g.GateStatus)
	place := func(r *v1alpha1.GateRecord) uint { return uint(slices.Index(newestFirst, string(r.Spec.Revision))) }
	slices.SortFunc(records, func(a, b *v1alpha1.GateRecord) int {
		return cmp.Or(b.Spec.LastActivity().Compare(a.Spec.LastActivity()), cmp.Compare(place(a), place(b)), b.Spec.UpdatedAt.Compare(a.Spec.UpdatedAt.Time), cmp.Compare(a.Name, b.Name))
	})
	var decided, undecided []*v1alpha1.GateRecord
	for _, r := range records {
		switch {
		case limits.hasExpired(r, g.seen):
			extra = append(extra, r)
		case isDecided(r):
			decided = append(decided, r)
		default:
			undecided = append(undecided, r)
		}
	}
	room := limits.PerGate - 1
	keptUndecided := min(len(undecided), max(room/5, room-len(decided)))
	keptDecided := min(len(decided), room-keptUndecided)
	return slices.Concat(extra, undecided[keptUndecided:], decided[keptDecided:])
}
