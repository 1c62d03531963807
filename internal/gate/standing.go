package gate

import (
	"cmp"
	"errors"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// Standing is how a gate stands by this replica's own verdict, for those that wait for it. It never changes.
type Standing struct {
	// UID is empty if the gate does not exist.
	UID        types.UID
	Generation int64
	// Open means that the stored status says so, and that the evidence has just been confirmed.
	Open    bool
	Message string
	// Revisions are the present one, and those that the gate has passed.
	Revisions []string
	// Expires is when the passing of time alone may change the verdict, or zero.
	Expires time.Time
	// Fence is as in evidence.Needs, and fails after a pause of the process too.
	Fence func() error
}

// Lasts reports whether the standing may still be acted on.
func (s *Standing) Lasts(now time.Time) bool {
	return (s.Expires.IsZero() || now.Before(s.Expires)) && s.Fence() == nil
}

// NeedsStanding reports whether each outcome must go to Standing.
func (g *Gate) NeedsStanding() bool {
	return g.opts.Awaited != nil && (g.keepsStanding() || g.opts.Awaited(g.key))
}

// keepsStanding is for a gate with calls. If it were evaluated for whoever asks, any tenant could have it call.
func (g *Gate) keepsStanding() bool { return g.program != nil && g.program.HasCalls() }

func (g *Gate) remembersStanding() bool {
	return g.keepsStanding() && (g.standing == nil || g.standing.Fence() == nil)
}

// Ask has the next step lead to a Standing, or else to a Reminder.
func (g *Gate) Ask() { g.asked.Store(true) }

// Reminder is for a step that had no outcome. It gives the last standing again, if the gate has been asked for it.
func (g *Gate) Reminder() (_ *Standing, asked bool) {
	return g.standing, g.remembersStanding() && g.asked.Swap(false)
}

// Standing is nil while the gate is neither closed nor surely open: when it is unjudged, held, in a grace
// period, or the outcome's Write is not stored yet.
func (g *Gate) Standing(o *Outcome, isStored bool) (s *Standing) {
	if isStored {
		s = g.standingOf(o)
	}
	g.standing = nil
	if g.keepsStanding() {
		g.standing = s
	}
	return s
}

var errPaused = errors.New("the process has stood still since")

func (g *Gate) standingOf(o *Outcome) *Standing {
	stored := cmp.Or(o.Write, o.Previous())
	opened := meta.FindStatusCondition(stored.Conditions, v1alpha1.ConditionOpened)
	if opened == nil || stored.ObservedGeneration != g.generation || stored.State == v1alpha1.Opened && !o.sure {
		return nil
	}
	s := &Standing{UID: g.uid, Generation: g.generation, Open: stored.State == v1alpha1.Opened, Message: opened.Message, Expires: o.Why.Verdict.Expires}
	opts, pausedUntil := g.opts, o.statusIn.PausedUntil
	s.Fence = func() error {
		if opts.pausedUntil().After(pausedUntil) {
			return errPaused
		}
		return opts.Fence()
	}
	if gjson.Get(g.object.JSON(), "metadata.deletionTimestamp").Exists() {
		s.Open, s.Message = false, "it is being deleted"
	}
	if stored.Revision != "" {
		s.Revisions = append(s.Revisions, stored.Revision)
	}
	for _, passed := range stored.PassedRevisions {
		s.Revisions = append(s.Revisions, passed.Revision)
	}
	return s
}
