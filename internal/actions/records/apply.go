package records

import (
	"cmp"
	"slices"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

const maxTargetMessage = 200

// applyTo adds to a record what the status says of its revision. Doing so again changes nothing.
func (g *gateState) applyTo(r *v1alpha1.GateRecordSpec, approvals approvalReader) {
	revision, before := string(r.Revision), *r
	if g.isBeingDeleted && r.Outcome == v1alpha1.OutcomeRejected {
		return // the rejection may just have gone ahead of its gate
	}
	if revision == g.Revision || r.Outcome == "" {
		r.Locked = g.isLocked
	}
	entry, isWithdrawn := g.entryOf(revision)
	if entry == nil { // it may have dropped off a list
		isWithdrawn = r.Entry != nil && (r.IsWithdrawn() || revision == g.Revision && g.HasFailed())
	}
	r.Entry = cmp.Or(entry, r.Entry)

	events := g.eventsInHistory(revision)
	if r.PassedAt == nil {
		r.PassedAt = g.passedAt(r, events)
		noteRequester(r, events)
	}
	addEvents(r, events.beforeOutcome...)
	// A status does not say who has decided on an earlier revision.
	isNewlyListed := r.Entry != nil && (before.Entry == nil && revision != g.Revision || isWithdrawn && (before.Entry == nil || !before.IsWithdrawn()))
	if !g.hasDecisionsOf(r) || isNewlyListed && len(g.Approvals) > 0 {
		g.applyDecisions(r, approvals)
	}
	r.Outcome = g.outcome(r, isWithdrawn)
	addEvents(r, g.outcomeEvents(&before, r)...)
	addEvents(r, events.afterOutcome...)
	if revision == g.Revision && g.State == v1alpha1.Opened && len(g.SeenPasses) > 0 {
		r.SeenPasses = g.SeenPasses
	}
	if r.Evidence == nil || r.Evidence.Overridden && r.PassedAt != nil {
		r.Evidence = cmp.Or(g.evidence(r), r.Evidence)
	}
}

// passedAt is nil unless the rules have opened the gate. The entry's time may be that of an earlier override.
func (g *gateState) passedAt(r *v1alpha1.GateRecordSpec, events historyEvents) *v1alpha1.Time {
	if r.Entry == nil || r.Entry.Overridden {
		return nil
	}
	wasOverridden := slices.ContainsFunc(slices.Concat(r.Events, events.beforeOutcome), isOfType(v1alpha1.EventOverridden))
	if opening := g.firstOpening(string(r.Revision)); wasOverridden && opening != nil && opening.Time.After(r.Entry.Time.Get()) {
		return v1alpha1.NewTime(opening.Time.Time)
	}
	return r.Entry.Time
}

// noteRequester takes the last request before the revision passed.
func noteRequester(r *v1alpha1.GateRecordSpec, events historyEvents) {
	for _, event := range events.beforeOutcome {
		if event.Type == v1alpha1.EventRequested && (r.PassedAt == nil || !event.Time.After(r.PassedAt.Time)) {
			r.RequestedBy, r.RequesterVerified, r.RequestedAt = event.By, event.Verified, new(event.Time)
		}
	}
}

func (g *gateState) outcome(r *v1alpha1.GateRecordSpec, isWithdrawn bool) v1alpha1.Outcome {
	revision := string(r.Revision)
	isCurrent := revision == g.Revision
	entry, _ := g.entryOf(revision)
	hasFailedEarlier := r.Outcome == v1alpha1.OutcomeFailed || r.Outcome == "" && g.failure(revision) != ""
	switch {
	case (entry == nil || isWithdrawn) && g.isRejected(r):
		return v1alpha1.OutcomeRejected
	case isWithdrawn:
		return v1alpha1.OutcomeWithdrawn
	case r.Entry != nil && r.Entry.Overridden:
		return v1alpha1.OutcomeOverridden
	case r.Entry != nil:
		return v1alpha1.OutcomePassed
	case isCurrent && g.HasFailed() && g.TellsOfFailure(revision), !isCurrent && hasFailedEarlier:
		return v1alpha1.OutcomeFailed
	case isCurrent:
		return v1alpha1.OutcomeWaiting
	}
	return v1alpha1.OutcomeSuperseded
}

// failure gives the message with which the gate has last failed for a revision, if the status still has that.
func (g *gateState) failure(revision string) string {
	if revision == g.Revision && g.HasFailed() {
		return g.OpenedCondition().Message
	}
	if last := g.lastEntryOf(revision); g.TellsOfFailure(revision) && (last.Reason == v1alpha1.ReasonFailed || last.Reason == v1alpha1.ReasonDeadlineExceeded) {
		return last.Message
	}
	return ""
}

// lastEntryOf is zero if the history has none.
func (g *gateState) lastEntryOf(revision string) v1alpha1.HistoryEntry {
	if at := slices.IndexFunc(g.History, func(entry v1alpha1.HistoryEntry) bool { return entry.Revision == revision }); at >= 0 {
		return g.History[at]
	}
	return v1alpha1.HistoryEntry{}
}

// outcomeEvents leaves out a rejection and an override, which have events with their authors' names.
func (g *gateState) outcomeEvents(before, after *v1alpha1.GateRecordSpec) (events []v1alpha1.RecordEvent) {
	if before.PassedAt == nil && after.PassedAt != nil {
		events = append(events, newEvent(v1alpha1.EventPassed, after.PassedAt.Time, ""))
	}
	switch failure := g.failure(string(after.Revision)); {
	case after.Outcome == before.Outcome:
	case after.Outcome == v1alpha1.OutcomeFailed && string(after.Revision) != g.Revision:
		events = append(events, newEvent(v1alpha1.EventFailed, g.lastEntryOf(string(after.Revision)).Time.Time, failure))
	case before.Outcome == "" && string(after.Revision) != g.Revision:
		// It happened at some earlier time. An event of today would bring an expired record back.
	case after.Outcome == v1alpha1.OutcomePassed && before.PassedAt != nil:
		events = append(events, newEvent(v1alpha1.EventPassed, g.seen, ""))
	case after.Outcome == v1alpha1.OutcomeFailed:
		events = append(events, newEvent(v1alpha1.EventFailed, g.seen, failure))
	case after.Outcome == v1alpha1.OutcomeWithdrawn && before.Outcome != v1alpha1.OutcomeRejected:
		events = append(events, newEvent(v1alpha1.EventWithdrawn, g.seen, cmp.Or(failure, "found among the gate's withdrawn revisions")))
	}
	return events
}

// evidence is nil unless the status tells of an opening that is worth more than the record's.
func (g *gateState) evidence(r *v1alpha1.GateRecordSpec) *v1alpha1.Evidence {
	revision, reason := string(r.Revision), g.OpenedCondition().Reason
	isOpen := revision == g.Revision && g.State == v1alpha1.Opened && r.Entry != nil
	switch opening := g.firstOpening(revision); {
	case isOpen && !evaluator.IsImposed(reason):
	case opening != nil && len(opening.By) > 0:
		return &v1alpha1.Evidence{Time: *v1alpha1.NewTime(opening.Time.Time), Approvals: approvalEvidence(r, opening.By)}
	case !isOpen || reason != v1alpha1.ReasonOverridden || r.Evidence != nil || r.PassedAt != nil:
		return nil
	}
	e := &v1alpha1.Evidence{
		Time: *v1alpha1.NewTime(g.seen), Overridden: reason == v1alpha1.ReasonOverridden, Class: g.Class, Queries: g.Queries, Approvals: approvalEvidence(r, g.approvers()),
	}
	for _, target := range g.TargetConditions {
		e.Targets = append(e.Targets, v1alpha1.TargetEvidence{Name: target.Type, Result: string(target.Status), Message: value.Clip(target.Message, maxTargetMessage)})
	}
	if g.rules.Soak > 0 && !e.Overridden {
		e.Soak = string(v1alpha1.NewDuration(g.rules.Soak))
	}
	return e
}

func approvalEvidence(r *v1alpha1.GateRecordSpec, names []string) (approvals []v1alpha1.ApprovalEvidence) {
	for _, name := range names {
		approvals = append(approvals, r.ApprovalBy(name))
	}
	return approvals
}
