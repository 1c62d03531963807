package evaluator

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

// rollbackUntil is when the rollback that is under way, or that starts now, ends. Without one it is zero.
func (e *evaluation) rollbackUntil() time.Time {
	before := &e.in.Previous
	at := v1alpha1.IndexOfRevision(before.PassedRevisions, e.revision)
	// The first in the list is not the newest if that has failed, which is just when people roll back.
	newer := func(r v1alpha1.PassedRevision) bool { return r.Time.Get().After(before.PassedRevisions[0].Time.Get()) }
	switch {
	case e.rollback == 0 || e.rejection != nil || e.passes.withdrawn || !e.mayRollBackTo(e.revision):
	case before.Revision == e.revision && isRollingBack(before.WhenFailed) && before.WhenFailed.Previous == e.revision:
		return cmp.Or(e.rollbackUnderWay(), e.in.Now.Add(e.rollback)) // the failed revision runs until the gate opens
	case before.Revision == e.revision:
		return e.rollbackUnderWay()
	case at > 0 || slices.ContainsFunc(before.WithdrawnRevisions, newer):
		return e.in.Now.Add(e.rollback)
	}
	return time.Time{}
}

func (e *evaluation) mayRollBackTo(revision string) bool {
	passed, found := e.in.Previous.PassedRevisions, &e.verdict.Revisions
	at := v1alpha1.IndexOfRevision(passed, revision)
	return at >= 0 && !passed[at].AllRevisions && !slices.Contains(found.WithdrawnEarlier, revision) && !slices.Contains(found.Rejected, revision) &&
		(e.className == "" || passed[at].ClassName == e.className) // or a team could bring its own past into the class
}

func (e *evaluation) rollbackUnderWay() time.Time {
	if before := &e.in.Previous; before.Revision == e.revision && e.in.Now.Before(before.RollbackUntil.Get()) {
		return before.RollbackUntil.Time
	}
	return time.Time{}
}

// rollsBack reports whether a status is that of a gate which is open for a rollback to a revision.
func rollsBack(s *v1alpha1.GateStatus, revision string) bool {
	return s.State == v1alpha1.Opened && s.Revision == revision && s.OpenedCondition().Reason == v1alpha1.ReasonRollback
}

func (e *evaluation) applyRollback() {
	until := e.verdict.Status.RollbackUntil.Get()
	if until.IsZero() || e.unusable() != nil {
		return
	}
	// A rejection, a withdrawal or a class edit that cannot be read could forbid it. One under way is held, as any open gate.
	evidence := e.required.result
	for i := range e.targets {
		if problem := e.in.Selections[i].Problem; problem != nil && e.targets[i].asksPassed {
			evidence = evidence.And(resultOf(e.noteProblem(problem)))
		}
	}
	if evidence < truth.Pending || evidence == truth.Pending && !rollsBack(&e.in.Previous, e.revision) {
		return
	}
	e.verdict.impose(true, v1alpha1.ReasonRollback, "open for a rollback to "+e.revision+" until "+until.Format(time.RFC3339), until)
}

func withdrawnEarlier(s *v1alpha1.GateStatus) (revisions []string) {
	for _, r := range s.PassedRevisions {
		if r.WithdrawnEarlier {
			revisions = append(revisions, r.Revision)
		}
	}
	return revisions
}

// followWithdrawals notes which of the gate's passed revisions an earlier gate has withdrawn. That one's list is
// short, so the note lasts until it passes the revision again.
func (e *evaluation) followWithdrawals() {
	if len(e.in.Previous.PassedRevisions) == 0 || !slices.ContainsFunc(e.targets, func(t target) bool { return t.readsRevision }) {
		e.verdict.Revisions.WithdrawnEarlier = nil
		return
	}
	withdrawn, passed := map[string]bool{}, map[string]bool{}
	for i := range e.targets {
		if !e.targets[i].readsRevision || e.in.Selections[i].Problem != nil {
			continue
		}
		for _, o := range e.withoutSelf(e.reads[i], e.in.Selections[i].Objects) {
			o.Peek(func(json string) {
				status := gjson.Get(json, "status")
				for _, entry := range status.Get("withdrawnRevisions").ForEach {
					withdrawn[strings.Clone(entry.Get("revision").Str)] = true
				}
				for _, entry := range status.Get("passedRevisions").ForEach {
					if entry.Get("withdrawnEarlier").Bool() {
						withdrawn[strings.Clone(entry.Get("revision").Str)] = true
					} else if at := slices.Index(e.verdict.Revisions.WithdrawnEarlier, entry.Get("revision").Str); at >= 0 && !entry.Get("overridden").Bool() {
						passed[e.verdict.Revisions.WithdrawnEarlier[at]] = true
					}
				}
			})
		}
	}
	e.verdict.Revisions.WithdrawnEarlier = nil
	for _, r := range e.in.Previous.PassedRevisions {
		if withdrawn[r.Revision] || r.WithdrawnEarlier && !passed[r.Revision] {
			e.verdict.Revisions.WithdrawnEarlier = append(e.verdict.Revisions.WithdrawnEarlier, r.Revision)
		}
	}
}
