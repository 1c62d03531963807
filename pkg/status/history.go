package status

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

const (
	maxHistory        = 10
	maxHistoryMessage = 200
)

// record fills in the history of a status that is otherwise complete. It goes by the stored status, and not by
// the last entry, so that a gate which has no history is not written for that.
func record(next *v1alpha1.GateStatus, in Input, v *evaluator.Verdict) {
	stored := &in.Stored
	next.History = stored.History
	// Under an override a rejection changes nothing, and its entry would name the overrider.
	sameDecision := imposition(stored) == imposition(next) && (v.Imposed() || slices.Equal(rejecters(stored), rejecters(next)))
	if v.Imposed() && len(stored.History) > 0 && stored.History[0].Reason == v.Reason && !slices.Equal(stored.History[0].By, v.By) {
		sameDecision = false // the same words, by another
	}
	if stored.State == next.State && stored.Revision == next.Revision && sameDecision && stored.OriginalUID == next.OriginalUID {
		return
	}
	opened := next.OpenedCondition()
	entry := v1alpha1.HistoryEntry{
		Time: metav1.NewTime(in.Now.Truncate(time.Second)), State: next.State, Revision: next.Revision,
		Reason: opened.Reason, Message: value.Clip(opened.Message, maxHistoryMessage),
	}
	entry.Restored = stored.OriginalUID != next.OriginalUID
	if next.Revision != "" && next.Revision != stored.Revision && (in.Past == nil || in.Past.Revision != next.Revision) {
		entry.Request = new(v.Revisions.Request)
	}
	// Approvers have opened nothing while the gate soaks.
	if opened.Reason != v1alpha1.ReasonConsolidating && opened.Reason != v1alpha1.ReasonDeadlineExceeded {
		entry.By, entry.Verified = v.By, v.Verified
	}
	next.History = slices.Concat([]v1alpha1.HistoryEntry{entry}, stored.History[:min(len(stored.History), maxHistory-1)])
}

// imposition tells one override or rollback from another. It is "" while the rules decide.
func imposition(s *v1alpha1.GateStatus) string {
	if opened := s.OpenedCondition(); evaluator.IsImposed(opened.Reason) {
		return opened.Message
	}
	return ""
}

func rejecters(s *v1alpha1.GateStatus) (names []string) {
	for _, approval := range s.Approvals {
		names = append(names, approval.RejectedBy...)
	}
	return names
}
