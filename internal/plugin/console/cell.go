package console

import (
	"fmt"
	"slices"
	"time"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// cell is one gate at a glance.
type cell struct {
	*inspect.Gate
	State inspect.Progress
	// Note says in a few words why the gate is not simply open, and Until is when that ends by the clock.
	Note       string
	Until      time.Time
	UntilLabel string
	Soak       *soak
}

type soak struct {
	*inspect.SoakProgress
	Percent int
}

func cellOf(g *inspect.Gate, now time.Time) cell {
	c := cell{Gate: g}
	c.State, c.Note = g.Progress(now)
	if p := g.Soak(time.Now()); p != nil {
		c.Soak = &soak{p, int(100 * p.Done / max(p.Required, 1))}
	}
	switch c.State {
	case inspect.ProgressOpened:
		c.Note = ""
	case inspect.ProgressRolledBack:
		c.Note, c.UntilLabel, c.Until = "", "rules apply again", g.Status.RollbackUntil.Get()
	case inspect.ProgressSoaking:
		if c.Soak != nil {
			c.Note, c.UntilLabel, c.Until = "", "ends", c.Soak.End
		}
	case inspect.ProgressNeedsApproval:
		c.Note = countApprovals(g)
	case inspect.ProgressWaiting:
		if g.Spec.Revision == "" && inspect.IsCurrent(&g.Gate) && g.HasRevision() {
			c.Note = "nothing has passed the stage before"
		}
	case inspect.ProgressOverridden, inspect.ProgressClosed, inspect.ProgressFailed:
		c.noteBlocker()
	}
	c.Note = value.Clip(c.Note, 300)
	return c
}

func (c *cell) noteBlocker() {
	if o := c.Spec.Override; o != nil && c.Status.OpenedCondition().Reason == v1alpha1.ReasonOverridden && inspect.Lasts(o.Until, time.Now()) && o.State == c.Status.State {
		c.Note, c.UntilLabel, c.Until = "by hand: "+o.Reason, "ends", o.Until.Get()
		return
	}
	if len(c.Status.Blockers) == 0 || c.DeletionTimestamp != nil {
		return
	}
	first := c.Status.Blockers[0]
	c.Note, c.UntilLabel, c.Until = first.Message, "opens", c.Status.OpensAt.Get()
	if list, _ := first.Rule(); list == "targets" || list == "external" {
		c.Note = first.String()
	} else if first.Reason == v1alpha1.BlockerWindow {
		c.Note = "outside its time window"
	}
}

// countApprovals counts, of the alternatives, only the one that needs the fewest more.
func countApprovals(g *inspect.Gate) string {
	var needed, alternatives []v1alpha1.ApprovalStatus
	for _, a := range g.Status.Approvals {
		if list, _ := (v1alpha1.Blocker{Path: a.Path}).Rule(); list == "when" {
			needed = append(needed, a)
		} else {
			alternatives = append(alternatives, a)
		}
	}
	lacks := func(a v1alpha1.ApprovalStatus) int { return max(int(a.Required)-len(a.ApprovedBy), 0) }
	if alternatives != nil {
		needed = append(needed, slices.MinFunc(alternatives, func(a, b v1alpha1.ApprovalStatus) int { return lacks(a) - lacks(b) }))
	}
	given, required := 0, 0
	for _, a := range needed {
		given, required = given+int(a.Required)-lacks(a), required+int(a.Required)
	}
	return fmt.Sprintf("%d of %s", given, count(required, "approval"))
}
