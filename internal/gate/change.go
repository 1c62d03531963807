package gate

import (
	"slices"
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

// Change is from one stored status of a gate to the next.
type Change struct {
	// Before is nil if After was found stored: after a restart or a handover, or once someone else has written it.
	// Any number of changes may then have been missed. After is empty for a new gate.
	Before, After *v1alpha1.GateStatus
	// Entry is what the change has added to the history, or nil.
	Entry *v1alpha1.HistoryEntry
}

// OpensOrCloses is false for a status that was found, and for a first one that is closed.
func (c Change) OpensOrCloses() bool {
	return c.Before != nil && (c.Before.State == v1alpha1.Opened) != (c.After.State == v1alpha1.Opened)
}

// Change is what writing a status for this outcome does.
func (o *Outcome) Change(written *v1alpha1.GateStatus) Change {
	c := Change{Before: o.Previous(), After: written}
	if len(written.History) > 0 && !slices.EqualFunc(written.History, c.Before.History, sameEntry) {
		c.Entry = &written.History[0]
	}
	return c
}

// Unreported returns, once, the status that a step has found stored, unless that came from a write known to have succeeded.
func (g *Gate) Unreported(o *Outcome) (_ Change, ok bool) {
	switch {
	case o.Late != nil:
		g.reported = true
		return *o.Late, true
	case g.reported || o.Skipped: // the step may have had only an outline
		return Change{}, false
	}
	g.reported = true
	return Change{After: o.Previous()}, true
}

// unsureWrite keeps the gate as it was cached. A decoded status would be costly while all writes fail.
type unsureWrite struct {
	before *object.Object
	entry  v1alpha1.HistoryEntry
}

// Unsure notes the entry, if there is one, of a write that has failed in a way that may still have stored it.
func (g *Gate) Unsure(entry *v1alpha1.HistoryEntry) {
	// Had an earlier one been stored, this write would have met a conflict.
	if entry != nil {
		g.unsure = &unsureWrite{g.object, *entry}
	}
}

// resolveUnsure returns that write's change, once, if the stored status has its entry.
func (g *Gate) resolveUnsure(stored *v1alpha1.GateStatus) *Change {
	write := g.unsure
	if write == nil || len(stored.History) == 0 || !sameEntry(write.entry, stored.History[0]) {
		return nil
	}
	g.unsure = nil
	return &Change{Before: new(storedStatus(write.before.JSON())), After: stored, Entry: &write.entry}
}

func sameEntry(a, b v1alpha1.HistoryEntry) bool {
	return a.Time.Equal(&b.Time) && a.State == b.State && a.Revision == b.Revision && a.Reason == b.Reason && a.Message == b.Message
}

// Rules is what a gate's status does not tell of the rules that decided it. It is zero if those are not known.
type Rules struct {
	// Hash is the program's RulesHash.
	Hash string
	Soak time.Duration
}

// RulesOf takes a status of the gate.
func (g *Gate) RulesOf(s *v1alpha1.GateStatus) Rules {
	if g.program == nil || s.ObservedGeneration != g.generation || s.SpecHash != g.program.Hash() {
		return Rules{}
	}
	return Rules{g.program.RulesHash(g.key.Name), g.program.Pacing().Soak}
}
