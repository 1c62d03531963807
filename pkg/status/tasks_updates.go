package status

import (
	"slices"
	"strings"
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/truth"
)

// maxWritten bounds what edits of the spec can add to status.updates.written.
const maxWritten = 32

func (p *planner) planUpdates(tasks *Tasks) {
	next, report := p.next, p.in.Reports.Updates
	// A gate that follows has nothing to write before it has a revision.
	isOpen := next.State == v1alpha1.Opened && (next.Revision != "" || p.verdict.Followed == nil)
	progress := next.Updates.DeepCopy()
	if isOpen && (progress == nil || progress.Revision != next.Revision || next.Revision == "" && p.previous.State != v1alpha1.Opened) {
		since := p.in.Now.Truncate(time.Millisecond)
		if progress != nil && since.Equal(progress.Since.Time) {
			since = since.Add(time.Millisecond) // it tells one opening from another
		}
		progress = &v1alpha1.UpdatesStatus{Revision: next.Revision, Since: *v1alpha1.NewTime(since)}
	}
	if progress == nil || !progress.Since.Equal(report.Since) {
		report = UpdatesReport{}
	}
	for _, key := range report.Written {
		if !slices.Contains(progress.Written, key) {
			progress.Written = append(progress.Written[max(0, len(progress.Written)+1-maxWritten):], key)
		}
	}
	next.Updates = progress
	if progress == nil || progress.Revision != next.Revision {
		p.say(v1alpha1.ConditionUpdated, truth.False, v1alpha1.ReasonNotOpen, "the updates are written once the gate opens")
		return
	}
	unwritten := slices.DeleteFunc(slices.Clone(p.verdict.Updates), func(u evaluator.Update) bool { return slices.Contains(progress.Written, u.Key) })
	p.hasUnwritten = len(unwritten) > 0
	p.describeUpdates(unwritten, report, isOpen)
	// A new owner first looks whether the gate is to stay open.
	if isOpen && p.verdict.Result >= truth.Pending && (p.verdict.Hold != evaluator.Loading || p.verdict.Imposed()) {
		tasks.Updates = slices.DeleteFunc(unwritten, func(u evaluator.Update) bool { return u.Err != nil })
		tasks.Since, tasks.HasFailed = progress.Since.Time, next.Conditions[len(next.Conditions)-1].Reason != v1alpha1.ReasonWriting
	}
}

func (p *planner) describeUpdates(unwritten []evaluator.Update, report UpdatesReport, isOpen bool) {
	const kind = v1alpha1.ConditionUpdated
	last, stored := p.last(kind), p.in.Stored.Updates
	// What the last owner has found out stands until this one knows better.
	lastStands := stored != nil && stored.Since.Equal(p.next.Updates.Since.Time) && len(report.Written) == 0
	broken := slices.IndexFunc(unwritten, func(u evaluator.Update) bool { return u.Err != nil })
	switch {
	case len(unwritten) == 0 && lastStands && last.Reason == v1alpha1.ReasonWritten:
		p.say(kind, truth.True, last.Reason, last.Message)
	case len(unwritten) == 0:
		message := strings.TrimSuffix("all updates have been written for "+p.next.Revision, " for ")
		p.say(kind, truth.True, v1alpha1.ReasonWritten, strings.TrimSuffix(message+"; "+report.Remark, "; "))
	case !isOpen:
		p.say(kind, truth.False, v1alpha1.ReasonNotOpen, "the gate has closed before all updates were written")
	case report.Reason != "":
		p.say(kind, truth.False, report.Reason, report.Message)
	case broken >= 0:
		p.say(kind, truth.False, v1alpha1.ReasonWriteFailed, unwritten[broken].Err.Error())
	case lastStands && last.ObservedGeneration == p.in.Generation && (last.Reason == v1alpha1.ReasonForbidden || last.Reason == v1alpha1.ReasonWriteFailed):
		p.say(kind, truth.False, last.Reason, last.Message)
	default:
		p.say(kind, truth.False, v1alpha1.ReasonWriting, unwritten[0].Path+" is being written")
	}
}
