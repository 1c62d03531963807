package status

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// change is the sort of difference between two statuses.
type change uint8

const (
	unchanged change = iota
	urgent
	reopening
	amending
	drifting
	rewording
)

func (c change) String() string {
	return [...]string{"no change", "a change of state, count or generation", "an opening, or the first count towards one", "a change of reasons or outputs", "a change of measured values alone", "a change of messages alone"}[c]
}

func classify(stored, next v1alpha1.GateStatus) change {
	switch {
	case setBack(stored, next), stored.ObservedGeneration != next.ObservedGeneration:
		return urgent
	case stored.ConsecutiveValidEvaluations == 0 && next.ConsecutiveValidEvaluations > 0:
		return reopening
	case moved(stored, next):
		return urgent
	case same(&stored, &next):
		return unchanged
	case !slices.Equal(stored.Queries, next.Queries) && same(withoutValues(&stored), withoutValues(&next)):
		return drifting
	case same(withoutMessages(&stored), withoutMessages(&next)):
		return rewording
	}
	return amending
}

// withoutMessages leaves out the blockers too, so that they cause writes no sooner than the messages do.
func withoutMessages(s *v1alpha1.GateStatus) *v1alpha1.GateStatus {
	blank := *s
	blank.Blockers = nil
	blank.Conditions, blank.TargetConditions = slices.Clone(s.Conditions), slices.Clone(s.TargetConditions)
	for _, conditions := range [][]metav1.Condition{blank.Conditions, blank.TargetConditions} {
		for i := range conditions {
			conditions[i].Message = ""
		}
	}
	return &blank
}

// withoutValues blanks what the queries have measured, the messages of their blockers, and the gate's message, which is made of those.
func withoutValues(s *v1alpha1.GateStatus) *v1alpha1.GateStatus {
	s = s.DeepCopy()
	for i, q := range s.Queries {
		s.Queries[i].Value = ""
		if at := slices.IndexFunc(s.Blockers, func(b v1alpha1.Blocker) bool { return b.Path == q.Path }); at >= 0 {
			s.Blockers[at].Message = ""
		}
	}
	for i := range s.Conditions {
		s.Conditions[i].Message = ""
	}
	return s
}

// same compares statuses as they would be stored.
func same(a, b *v1alpha1.GateStatus) bool {
	if !slices.EqualFunc(a.Conditions, b.Conditions, sameCondition) || !slices.EqualFunc(a.TargetConditions, b.TargetConditions, sameCondition) {
		return false
	}
	// Encoding is the slow part of a step that writes nothing, and these are most of a status.
	oneHistory := len(a.History) == len(b.History) && (len(a.History) == 0 || &a.History[0] == &b.History[0])
	onePassed := slices.Equal(a.PassedRevisions, b.PassedRevisions) // whose times are pointers
	rest := func(s v1alpha1.GateStatus) ([]byte, error) {
		s.Conditions, s.TargetConditions = nil, nil
		if onePassed {
			s.PassedRevisions = nil
		}
		if oneHistory {
			s.History = nil
		}
		return json.Marshal(&s)
	}
	left, leftErr := rest(*a)
	right, rightErr := rest(*b)
	return leftErr == nil && rightErr == nil && bytes.Equal(left, right)
}

func sameCondition(a, b metav1.Condition) bool {
	return a.Message == b.Message && a.Type == b.Type && a.Status == b.Status && a.Reason == b.Reason && a.ObservedGeneration == b.ObservedGeneration &&
		a.LastTransitionTime.Unix() == b.LastTransitionTime.Unix()
}

// setBack reports whether a gate has closed, or lost some of its count.
func setBack(stored, next v1alpha1.GateStatus) bool {
	return next.State == v1alpha1.Closed &&
		(stored.State == v1alpha1.Opened || next.ConsecutiveValidEvaluations < stored.ConsecutiveValidEvaluations)
}

// moved reports whether a gate's state or count has changed, or what it says of a revision, a rejection, its updates or its deadline.
// So has an opening that ends sooner. A first status that is closed has not.
func moved(stored, next v1alpha1.GateStatus) bool {
	return (stored.State == v1alpha1.Opened) != (next.State == v1alpha1.Opened) ||
		stored.ConsecutiveValidEvaluations != next.ConsecutiveValidEvaluations ||
		!stored.LastCountedTime.Get().Equal(next.LastCountedTime.Get()) ||
		next.ValidUntil != nil && (stored.ValidUntil == nil || next.ValidUntil.Before(stored.ValidUntil.Time)) ||
		!reflect.DeepEqual(stored.WhenFailed, next.WhenFailed) || !sameProgress(stored.Updates, next.Updates) || isPaused(&stored) != isPaused(&next) ||
		!samePassed(&stored, &next) || stored.OriginalUID != next.OriginalUID || stored.RecordsUnread && !next.RecordsUnread || !slices.Equal(rejecters(&stored), rejecters(&next)) || next.State == v1alpha1.Opened && stored.Revision != next.Revision ||
		next.OpenedCondition().Reason == v1alpha1.ReasonDeadlineExceeded && (stored.OpenedCondition().Reason != v1alpha1.ReasonDeadlineExceeded || stored.SpecHash != next.SpecHash)
}

func sameProgress(a, b *v1alpha1.UpdatesStatus) bool {
	return a == b || a != nil && b != nil && a.Since.Equal(b.Since.Time) && slices.Equal(a.Written, b.Written)
}

func isPaused(s *v1alpha1.GateStatus) bool { return s.Follow != nil && s.Follow.Paused }
