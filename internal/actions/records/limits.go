package records

import (
	"cmp"
	"slices"
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// worth is higher for a record that is harder to make in a loop.
type worth uint8

const (
	// Whoever may set a revision can make any number of these, and of the next sort if they may reject too.
	undecided worth = iota
	decided
	opened
)

func worthOf(r *v1alpha1.GateRecord) worth {
	switch {
	case r.Spec.Entry != nil:
		return opened
	case len(r.Spec.Decisions) > 0:
		return decided
	}
	return undecided
}

func (l Limits) hasExpired(r *v1alpha1.GateRecord, now time.Time) bool {
	return l.Retention > 0 && now.Sub(r.Spec.LastActivity()) > l.Retention
}

// surplus takes a gate's records but for the current one, and returns those that are past the limits. The revisions that
// never opened get a fifth of the room, and the undecided ones half of that. Each sort also gets what the others leave.
func surplus(records []*v1alpha1.GateRecord, limits Limits, g *gateState) (extra []*v1alpha1.GateRecord) {
	// Events go by the second. Within one, the status has the order.
	newestFirst := revisionsIn(&g.GateStatus)
	place := func(r *v1alpha1.GateRecord) uint { return uint(slices.Index(newestFirst, string(r.Spec.Revision))) }
	slices.SortFunc(records, func(a, b *v1alpha1.GateRecord) int {
		return cmp.Or(b.Spec.LastActivity().Compare(a.Spec.LastActivity()), cmp.Compare(place(a), place(b)), b.Spec.UpdatedAt.Compare(a.Spec.UpdatedAt.Time), cmp.Compare(a.Name, b.Name))
	})
	var sorts [opened + 1][]*v1alpha1.GateRecord
	for _, r := range records {
		if limits.hasExpired(r, g.seen) {
			extra = append(extra, r)
		} else {
			sorts[worthOf(r)] = append(sorts[worthOf(r)], r)
		}
	}
	keptOpened, rest := divide(limits.PerGate-1, 5, len(sorts[opened]), len(sorts[decided])+len(sorts[undecided]))
	keptDecided, keptUndecided := divide(rest, 2, len(sorts[decided]), len(sorts[undecided]))
	return slices.Concat(extra, sorts[undecided][keptUndecided:], sorts[decided][keptDecided:], sorts[opened][keptOpened:])
}

// divide gives one part in so many of the room to the lesser sort, and the rest to the better one.
func divide(room, parts, better, lesser int) (keptBetter, keptLesser int) {
	keptLesser = min(lesser, max(room/parts, room-better))
	return min(better, room-keptLesser), keptLesser
}
