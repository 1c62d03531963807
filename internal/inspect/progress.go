package inspect

import (
	"slices"
	"time"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// Progress is one word for how far a gate is with its revision.
type Progress string

// The words.
const (
	ProgressOpened        Progress = "Opened"
	ProgressOverridden    Progress = "Overridden"
	ProgressRolledBack    Progress = "RolledBack"
	ProgressUpdating      Progress = "Updating"
	ProgressStuck         Progress = "Stuck"
	ProgressSoaking       Progress = "Soaking"
	ProgressNeedsApproval Progress = "NeedsApproval"
	ProgressFailed        Progress = "Failed"
	ProgressClosed        Progress = "Closed"
	ProgressWaiting       Progress = "Waiting"
)

// HasRevision reports whether the gate has or follows one.
func (g *Gate) HasRevision() bool {
	return g.Spec.Revision != "" || g.Spec.Follow != nil || g.Status.Follow != nil
}

// IsPaused reports whether following is.
func (g *Gate) IsPaused() bool { return g.Status.Follow != nil && g.Status.Follow.Paused }

// WhyStuck is "" unless a person must help an update, a move or a rollback along.
func (g *Gate) WhyStuck() string {
	for _, c := range g.Status.Conditions {
		if v1alpha1.IsStuck(c.Reason) && IsCurrent(&g.Gate) {
			return c.Message
		}
	}
	return ""
}

// Progress also gives the message that goes with the word.
func (g *Gate) Progress(now time.Time) (_ Progress, message string) {
	opened, isOpen := g.Status.OpenedCondition(), IsOpen(&g.Gate, now)
	switch stuck, unwritten := g.WhyStuck(), WhyNotUpdated(&g.Gate); {
	case stuck != "":
		return ProgressStuck, stuck
	case !isTrusted(&g.Gate, now), g.Status.State == "", g.Spec.Revision == "" && g.HasRevision() && opened.Reason == v1alpha1.ReasonWaitingForEvidence:
		return ProgressWaiting, WhyNotOpen(&g.Gate, now)
	case isOpen && unwritten != "":
		return ProgressUpdating, unwritten
	case isOpen && opened.Reason == v1alpha1.ReasonRollback:
		return ProgressRolledBack, opened.Message
	case isOpen && opened.Reason == v1alpha1.ReasonOverridden:
		return ProgressOverridden, opened.Message
	case isOpen:
		return ProgressOpened, opened.Message
	case g.DeletionTimestamp != nil:
		return ProgressClosed, WhyNotOpen(&g.Gate, now)
	case IsStalled(&g.Gate, now):
		return ProgressFailed, opened.Message
	case opened.Reason == v1alpha1.ReasonConsolidating:
		return ProgressSoaking, opened.Message
	case len(g.Status.Blockers) > 0 && g.Status.Blockers[0].Reason == v1alpha1.BlockerApproval,
		opened.Reason != v1alpha1.ReasonOverridden && NeedsApproval(&g.Gate) && slices.Contains(g.Status.AskedForApproval, g.Status.Revision):
		return ProgressNeedsApproval, opened.Message
	}
	return ProgressClosed, opened.Message
}

// Since is when the gate last opened or closed, or was asked about another revision.
func (g *Gate) Since() time.Time {
	since := g.Status.OpenedCondition().LastTransitionTime.Time
	if len(g.Status.History) > 0 && g.Status.History[0].Time.After(since) {
		since = g.Status.History[0].Time.Time
	}
	return since.UTC()
}

// LastOpened is the revision that the gate has let through most recently. It is "" if there is none, or the status no longer tells.
func (g *Gate) LastOpened() string {
	s := &g.Status
	switch at := slices.IndexFunc(s.History, func(e v1alpha1.HistoryEntry) bool { return e.State == v1alpha1.Opened }); {
	case at >= 0:
		return s.History[at].Revision
	case s.Updates != nil:
		return s.Updates.Revision
	case s.WhenFailed != nil:
		return s.WhenFailed.Last
	case len(s.PassedRevisions) == 1 && s.WithdrawnRevisions == nil: // or it may have been rolled back
		return s.PassedRevisions[0].Revision
	}
	return ""
}

// Runs is the revision that is deployed: what the gate follows in a workload, or else what it has last let through. It is "" if the gate cannot tell.
func (g *Gate) Runs() string {
	if f := g.Spec.Follow; f != nil && f.Repository+f.Field != "" && g.Status.Follow != nil {
		return g.Status.Follow.Latest
	} else if u := g.Status.Updates; u != nil && len(u.Written) < max(len(g.Spec.Updates), 1) {
		return ""
	}
	return g.LastOpened()
}

// RollbackTargets are the revisions that the gate could go back to, the newest first.
func (g *Gate) RollbackTargets() (revisions []string) {
	for i, r := range g.Status.PassedRevisions {
		isOlder := i > 0 || g.hasWithdrawnLater(r.Revision)
		if isOlder && r.Revision != string(g.Spec.Revision) && !r.WithdrawnEarlier && !r.AllRevisions && (g.Spec.ClassName == "" || r.ClassName == g.Spec.ClassName) {
			revisions = append(revisions, r.Revision)
		}
	}
	return revisions
}

// ClassMark says why the gate's class could not be read, or is "". Otherwise Spec has the rules of the class.
func (g *Gate) ClassMark() Mark { return g.classMark }

// SoakProgress is how far a soak is.
type SoakProgress struct {
	// Required is zero if the gate's class cannot be read.
	Done, Required time.Duration
	// End is zero while the soak stands still.
	End time.Time
}

// Soak is nil unless one is under way. It goes by the expected end, since a status saves the progress only now and then.
func (g *Gate) Soak(now time.Time) *SoakProgress {
	if g.Status.Soak == nil || !g.evaluated() {
		return nil
	}
	p := &SoakProgress{End: g.Status.Soak.ExpectedEnd.Get()}
	p.Done, _ = time.ParseDuration(g.Status.Soak.Observed) // the controller wrote it
	p.Required, _ = g.Spec.Consolidation.For.Parse()
	if !p.End.IsZero() && p.Required > 0 {
		p.Done = min(max(p.Done, p.Required-p.End.Sub(now)), p.Required)
	}
	return p
}

// Windows gives the time conditions of the gate's own when and or.
func (g *Gate) Windows() condition.Windows { return g.windows }
