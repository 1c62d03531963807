package console

import (
	"cmp"
	"fmt"
	"time"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

type duration struct {
	Name   string
	length time.Duration
}

const untilResumed = "Until someone resumes it"

var durations = []duration{{"30 minutes", 30 * time.Minute}, {"1 hour", time.Hour}, {"4 hours", 4 * time.Hour}, {"1 day", 24 * time.Hour}, {untilResumed, 0}}

// subject is the gate's revision, if it has one.
func subject(g *inspect.Gate) string { return cmp.Or(string(g.Spec.Revision), g.Name) }

func (c *confirmation) will(format string, args ...any) {
	c.Effects = append(c.Effects, fmt.Sprintf(format, args...))
}

// willDeploy says what an opening for a revision sets off.
func (c *confirmation) willDeploy(g *inspect.Gate, revision string) {
	if len(g.Spec.Updates) > 0 && (g.Status.Updates == nil || g.Status.Updates.Revision != revision || revision == "") {
		c.will("When the gate opens, the controller updates its %s. That can deploy at once.", g.Spec.Updates[0].Object.Kind)
	}
}

func (c *confirmation) willPause(g *inspect.Gate) {
	if f := g.Status.Follow; f != nil && !f.Paused {
		c.will("The gate stops following, unless you choose the newest revision. It stays paused until someone has it follow again.")
	}
}

// willBeOverridden is for an action that leaves the override as it is. The revision is "" if the person has yet to choose it.
func (c *confirmation) willBeOverridden(g *inspect.Gate, revision v1alpha1.Revision) {
	o := g.Spec.Override
	isOpening := o != nil && o.State == v1alpha1.Opened && inspect.Lasts(o.Until, time.Now())
	switch {
	case isOpening && (o.Revision == "" || o.Revision == revision):
		c.will("Someone has opened the gate by hand. Until that ends, the gate is open whatever its rules say.")
		return
	case isOpening && revision == "":
		c.will("Someone has opened the gate by hand for %s. For that revision it is open whatever its rules say.", o.Revision)
	}
	if hasClosing(g) {
		c.will("Someone has closed the gate by hand, so it stays closed until that ends.")
	}
}

func describeApprove(c *confirmation, g *inspect.Gate) {
	c.Heading, c.TextLabel, c.ShowsEvidence = "Approve "+subject(g), "Comment", true
	c.will("Your approval is recorded in your name. The gate opens once all its rules are met.")
	c.willBeOverridden(g, g.Spec.Revision)
	c.willDeploy(g, string(g.Spec.Revision))
}

func describeReject(c *confirmation, g *inspect.Gate) {
	c.Heading, c.TextLabel, c.IsRisky = "Reject "+subject(g), "Comment", true
	c.will("Your rejection is recorded in your name. The gate's rules keep it closed for %s, whoever else approves.", subject(g))
	c.willBeOverridden(g, g.Spec.Revision)
	if v1alpha1.IndexOfRevision(g.Status.PassedRevisions, string(g.Spec.Revision)) >= 0 {
		c.will("The revision is withdrawn, so later stages do not take it. What is deployed stays: roll back to undo that.")
	}
}

func describePromote(c *confirmation, g *inspect.Gate) {
	c.Heading, c.AsksRevision = "Promote", true
	c.will("The gate is asked about this revision in place of %s, and opens for it once its rules are met.", cmp.Or(string(g.Spec.Revision), "none"))
	if len(g.Status.Approvals) > 0 && !g.Status.Approvals[0].AllowSelf {
		c.will("You become its requester, so your own approval will not count.")
	}
	if g.Spec.AllowRollback != nil && g.RollbackTargets() != nil {
		c.will("A revision that it may roll back to, such as %s, opens it at once.", g.RollbackTargets()[0])
	}
	c.willBeOverridden(g, "")
	c.willPause(g)
	c.willDeploy(g, "")
}

func describeRollback(c *confirmation, g *inspect.Gate) {
	c.Heading, c.Revisions, c.IsRisky = "Roll back", g.RollbackTargets(), true
	switch allowed := g.Spec.AllowRollback; {
	case allowed != nil:
		c.will("The gate opens for this revision for %s, whatever its rules say. It waits only while the gates before it cannot be read.", allowed.For)
	case g.ClassMark() != "":
		c.will("The gate is asked about this revision again. It opens at once only if its class allows rollbacks.")
	default:
		c.will("The gate is asked about this revision again. It has no allowRollback, so it opens only if its rules are met.")
	}
	c.willBeOverridden(g, "")
	c.willPause(g)
	c.willDeploy(g, "")
}

func describeFollow(c *confirmation, g *inspect.Gate) {
	c.Heading, c.Input.Revision = "Follow again", g.Status.Follow.Latest
	c.will("The gate is asked about %s, which is the newest revision, and takes later ones by itself.", g.Status.Follow.Latest)
	c.willBeOverridden(g, v1alpha1.Revision(g.Status.Follow.Latest))
	c.willDeploy(g, g.Status.Follow.Latest)
}

func describeOpen(c *confirmation, g *inspect.Gate) {
	c.Heading, c.TextLabel, c.NeedsText, c.IsRisky = "Open by hand", "Reason", true, true
	c.Durations, c.Input.Lasts = durations, cmp.Or(c.Input.Lasts, "1 hour")
	if g.Spec.Revision != "" {
		c.will("The gate opens for %s alone, whatever its rules say. Later stages do not count that as a pass.", g.Spec.Revision)
	} else {
		c.will("The gate opens, whatever its rules say.")
	}
	if hasClosing(g) {
		c.will("Someone has closed the gate by hand. That applies again when your opening ends.")
	}
	c.willDeploy(g, string(g.Spec.Revision))
}

func describeClose(c *confirmation, g *inspect.Gate) {
	c.Heading, c.TextLabel, c.NeedsText, c.IsRisky = "Close by hand", "Reason", true, true
	c.Durations, c.Input.Lasts, c.Input.KeepsClosing = durations, cmp.Or(c.Input.Lasts, untilResumed), hasClosing(g)
	c.will("The gate closes, whatever its rules say. All that waits for it stops, rollbacks too. What is deployed stays.")
	if overrideOf(g) == v1alpha1.Opened {
		c.will("This ends the opening that someone has set by hand.")
	}
	if c.Input.KeepsClosing {
		c.will("An earlier closing by hand stays too, and applies again when yours ends.")
	}
}

func describeResume(c *confirmation, g *inspect.Gate) {
	c.Heading, c.Input.KeepsClosing = "Resume", overrideOf(g) == v1alpha1.Opened && hasClosing(g)
	c.will("The override is now: %s.", inspect.DescribeOverrides(&g.Gate, time.Now()))
	if c.Input.KeepsClosing {
		c.will("Only the opening ends. The gate is then closed by hand again.")
		return
	}
	c.will("That ends, and the gate's rules decide again.")
	c.willDeploy(g, string(g.Spec.Revision))
}
