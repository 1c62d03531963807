package gate

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// ConfirmedState is a gate's state by this replica's own verdict, for the actions that wait for it. It never changes.
type ConfirmedState struct {
	// UID is empty if the gate does not exist.
	UID        types.UID
	Generation int64
	// Open means that the stored status says so, and that the evidence has just been confirmed.
	Open    bool
	Message string
	// Revisions are those that may go. An open gate has the present one, and those that it has passed. A closed one
	// has those that it has passed and is no longer at, unless it was closed by hand.
	Revisions []string
	// Expires is when the passing of time alone may change the verdict, or zero.
	Expires time.Time
	// Fence is as in evidence.Needs, and fails after a pause of the process too.
	Fence func() error
}

// Lasts reports whether the state may still be acted on.
func (s *ConfirmedState) Lasts(now time.Time) bool {
	return (s.Expires.IsZero() || now.Before(s.Expires)) && s.Fence() == nil
}

// NeedsState reports whether each outcome must be passed to ConfirmedState.
func (g *Gate) NeedsState() bool {
	return g.opts.Awaited != nil && (g.cachesState() || g.opts.Awaited(g.key))
}

// cachesState is true of a gate with calls. If it were evaluated on request, any tenant could have it call.
func (g *Gate) cachesState() bool { return g.program != nil && g.program.HasCalls() }

func (g *Gate) hasCachedState() bool {
	return g.cachesState() && (g.cachedState == nil || g.cachedState.Fence() == nil)
}

// RequestState makes the next step have an outcome, unless CachedState can answer.
func (g *Gate) RequestState() { g.asked.Store(true) }

// CachedState is for a step that had no outcome. It gives the last state again, if that has been requested.
func (g *Gate) CachedState() (_ *ConfirmedState, requested bool) {
	return g.cachedState, g.hasCachedState() && g.asked.Swap(false)
}

// ConfirmedState is nil while the gate is neither closed nor surely open: when it is unjudged, held, in a grace
// period, or the outcome's Write is not stored yet. It is also nil if nothing needs it.
func (g *Gate) ConfirmedState(o *Outcome, isStored bool) (s *ConfirmedState) {
	if isStored && g.NeedsState() {
		s = g.stateOf(o)
	}
	g.cachedState = nil
	if g.cachesState() {
		g.cachedState = s
	}
	return s
}

var errPaused = errors.New("the process has stood still since")

// fenceSince fails after a pause of the process too.
func (g *Gate) fenceSince(o *Outcome) func() error {
	opts, pausedUntil := g.opts, o.statusIn.PausedUntil
	return func() error {
		if opts.pausedUntil().After(pausedUntil) {
			return errPaused
		}
		return opts.Fence()
	}
}

func (g *Gate) stateOf(o *Outcome) *ConfirmedState {
	stored := cmp.Or(o.Write, o.Previous())
	opened := meta.FindStatusCondition(stored.Conditions, v1alpha1.ConditionOpened)
	if opened == nil || stored.ObservedGeneration != g.generation || stored.State == v1alpha1.Opened && !o.sure {
		return nil
	}
	s := &ConfirmedState{UID: g.uid, Generation: g.generation, Open: stored.State == v1alpha1.Opened, Message: opened.Message, Expires: o.Why.Verdict.Expires}
	s.Fence = g.fenceSince(o)
	if gjson.Get(g.object.JSON(), "metadata.deletionTimestamp").Exists() {
		s.Open, s.Message = false, "it is being deleted"
		return s
	}
	if s.Open && stored.Revision != "" {
		s.Revisions = append(s.Revisions, stored.Revision)
	}
	// A hold could hide a rejection.
	if v := &o.Why.Verdict; s.Open || !o.Skipped && v.Hold == evaluator.NotHeld && opened.Reason != v1alpha1.ReasonOverridden {
		for _, passed := range stored.PassedRevisions {
			isWithdrawn := slices.Contains(v.Revisions.Rejected, passed.Revision) || passed.WithdrawnEarlier && !s.Open
			if passed.Revision != stored.Revision && !isWithdrawn {
				s.Revisions = append(s.Revisions, passed.Revision)
			}
		}
	}
	return s
}
