package status

import (
	"cmp"
	"slices"
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/truth"
)

// updateRevisions fills in what a status, whose state and deadline are decided, says of revisions.
func updateRevisions(next, previous *v1alpha1.GateStatus, v *evaluator.Verdict, in Input) {
	next.PassedRevisions, next.WithdrawnRevisions = slices.Clone(previous.PassedRevisions), previous.WithdrawnRevisions
	rulesChanged := in.Stored.Revision == next.Revision && in.Past == nil && previous.SpecHash != next.SpecHash
	for i := range next.PassedRevisions {
		r := &next.PassedRevisions[i]
		r.WithdrawnEarlier = slices.Contains(v.Revisions.WithdrawnEarlier, r.Revision)
		r.RulesChanged = r.RulesChanged || rulesChanged && r.Revision == next.Revision
	}
	for _, revision := range v.Revisions.Rejected {
		reject(next, revision)
	}
	failed := cmp.Or(v.WhenFailed, &evaluator.WhenFailed{}).Withdraw
	withdraw(next, failed)
	switch {
	case next.Revision == "", next.Revision == failed, slices.Contains(v.Revisions.Rejected, next.Revision):
	case next.State == v1alpha1.Closed && (v.Revisions.Failed || !v.Imposed() && !v.Revisions.Other && exceeded(next.Deadline, in.Now)):
		withdraw(next, next.Revision)
	case next.State == v1alpha1.Opened && v.Result == truth.True && v.Reason != v1alpha1.ReasonRollback:
		addPassed(next, v1alpha1.PassedRevision{
			Revision: next.Revision, Time: v1alpha1.NewTime(in.Now.Truncate(time.Millisecond)), ClassName: v.ClassName, Overridden: v.Imposed(), AllRevisions: v.Revisions.All,
		})
	}
}

// addPassed changes the list of passed revisions in place.
func addPassed(s *v1alpha1.GateStatus, entry v1alpha1.PassedRevision) {
	list, place := s.PassedRevisions, 0
	if at := v1alpha1.IndexOfRevision(list, entry.Revision); at >= 0 {
		if old := &list[at]; !entry.Overridden || old.Overridden {
			old.Overridden, old.ClassName = entry.Overridden, entry.ClassName
			old.AllRevisions, old.RulesChanged = old.AllRevisions && entry.AllRevisions, false
		}
		return
	}
	if len(list) >= v1alpha1.MaxPassedRevisions {
		last := len(list) - 1
		// So that an override for all revisions cannot push out those that have passed.
		for i, r := range list {
			if r.AllRevisions {
				last = i
			}
		}
		list = slices.Delete(list, last, last+1)
	}
	if at := v1alpha1.IndexOfRevision(s.WithdrawnRevisions, entry.Revision); at >= 0 {
		entry.Time = cmp.Or(s.WithdrawnRevisions[at].Time, entry.Time)
		s.WithdrawnRevisions = slices.Delete(slices.Clone(s.WithdrawnRevisions), at, at+1)
		for place < len(list) && list[place].Time.Get().After(entry.Time.Get()) {
			place++
		}
	}
	s.PassedRevisions = slices.Insert(list, place, entry)
}

// withdraw and reject leave the lists that they find as they are: the stored status has them too.
func withdraw(s *v1alpha1.GateStatus, revision string) {
	if at := v1alpha1.IndexOfRevision(s.PassedRevisions, revision); at >= 0 {
		addWithdrawn(s, s.PassedRevisions[at])
		s.PassedRevisions = slices.Delete(slices.Clone(s.PassedRevisions), at, at+1)
	}
}

// reject also withdraws a revision that may have dropped off the list, since a later gate may remember it.
func reject(s *v1alpha1.GateStatus, revision string) {
	withdraw(s, revision)
	if revision != "" && s.MayHaveForgotten() && v1alpha1.IndexOfRevision(s.WithdrawnRevisions, revision) < 0 {
		addWithdrawn(s, v1alpha1.PassedRevision{Revision: revision})
	}
}

func addWithdrawn(s *v1alpha1.GateStatus, entry v1alpha1.PassedRevision) {
	s.WithdrawnRevisions = append([]v1alpha1.PassedRevision{entry}, s.WithdrawnRevisions[:min(len(s.WithdrawnRevisions), v1alpha1.MaxWithdrawnRevisions-1)]...)
}

func samePassed(a, b *v1alpha1.GateStatus) bool {
	return slices.EqualFunc(a.PassedRevisions, b.PassedRevisions, func(a, b v1alpha1.PassedRevision) bool {
		a.Time = b.Time
		return a == b
	})
}
