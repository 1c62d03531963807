package records

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/meta"

	"gate.sh/controller/internal/gate"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

// snapshot is a version of a gate that waits to be recorded. It stays compressed until then.
type snapshot struct {
	gate  *object.Object
	rules gate.Rules
	seen  time.Time
	// bytes is what the backlog is charged.
	bytes  int
	isOpen bool
}

// isNews reports whether a change may add to a record. A gate that only opens and closes again does not.
func isNews(c gate.Change) bool {
	before, after := c.Before, c.After
	switch {
	case latestRevision(after) == "":
		return false
	case after.RecordsUnread && len(after.PassedRevisions) == 0:
		return false // it may yet be restored, and then continues other records
	case before == nil:
		return true
	}
	enforced := func(s *v1alpha1.GateStatus) string { // which changes with the lock
		if c := meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionEnforced); c != nil {
			return c.Message
		}
		return ""
	}
	return c.Entry != nil && (evaluator.IsImposed(c.Entry.Reason) || evaluator.IsImposed(before.OpenedCondition().Reason)) ||
		before.ObservedGeneration != after.ObservedGeneration || before.SpecHash != after.SpecHash || before.Revision != after.Revision ||
		before.RecordsUnread != after.RecordsUnread || before.HasFailed() != after.HasFailed() || enforced(before) != enforced(after) ||
		!reflect.DeepEqual(before.Approvals, after.Approvals) ||
		!slices.EqualFunc(before.PassedRevisions, after.PassedRevisions, sameEntry) || !slices.EqualFunc(before.WithdrawnRevisions, after.WithdrawnRevisions, sameEntry)
}

func sameEntry(a, b v1alpha1.PassedRevision) bool {
	a.Time = b.Time
	return a == b
}

// latestRevision is the gate's revision or, if that has been removed, the last that it had.
func latestRevision(s *v1alpha1.GateStatus) string {
	if s.Revision != "" {
		return s.Revision
	}
	return append(revisionsIn(s), "")[0]
}

// revisionsIn lists those that a status tells of, with repeats.
func revisionsIn(s *v1alpha1.GateStatus) []string {
	all := []string{s.Revision}
	for _, entry := range s.History {
		all = append(all, entry.Revision)
	}
	for _, entry := range slices.Concat(s.PassedRevisions, s.WithdrawnRevisions) {
		all = append(all, entry.Revision)
	}
	return slices.DeleteFunc(all, func(revision string) bool { return !v1alpha1.Revision(revision).Valid() })
}

// gateState is a snapshot, decoded.
type gateState struct {
	v1alpha1.GateStatus
	uid                      string
	rules                    gate.Rules
	seen                     time.Time
	isLocked, isBeingDeleted bool
}

func (s snapshot) decode() *gateState {
	content := gjson.Parse(s.gate.JSON())
	g := &gateState{
		uid: content.Get("metadata.uid").Str, rules: s.rules, seen: s.seen.Truncate(time.Millisecond),
		isLocked: s.gate.Labels().Get(v1alpha1.LockedLabel) == "true", isBeingDeleted: content.Get("metadata.deletionTimestamp").Exists(),
	}
	_ = json.Unmarshal([]byte(content.Get("status").Raw), &g.GateStatus) // the step has decoded it before
	return g
}

// entryOf looks in both lists of revisions.
func (g *gateState) entryOf(revision string) (_ *v1alpha1.PassedRevision, isWithdrawn bool) {
	if at := v1alpha1.IndexOfRevision(g.PassedRevisions, revision); at >= 0 {
		return &g.PassedRevisions[at], false
	}
	if at := v1alpha1.IndexOfRevision(g.WithdrawnRevisions, revision); at >= 0 {
		return &g.WithdrawnRevisions[at], true
	}
	return nil, false
}

// firstOpening is the oldest entry of the history in which the rules have opened the gate for a revision, or nil.
func (g *gateState) firstOpening(revision string) *v1alpha1.HistoryEntry {
	for i, entry := range slices.Backward(g.History) {
		if entry.Revision == revision && entry.State == v1alpha1.Opened && !evaluator.IsImposed(entry.Reason) {
			return &g.History[i]
		}
	}
	return nil
}

// hashOthers sums up what the lists say of all revisions but one.
func (g *gateState) hashOthers(revision string) string {
	sum := sha256.New()
	for _, list := range [][]v1alpha1.PassedRevision{g.PassedRevisions, g.WithdrawnRevisions} {
		others := slices.DeleteFunc(append([]v1alpha1.PassedRevision{}, list...), func(r v1alpha1.PassedRevision) bool { return r.Revision == revision })
		_ = json.NewEncoder(sum).Encode(others) // it was decoded from JSON
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:8])
}

// identity says which records are a cached gate's.
type identity struct {
	originalUID    string
	mayHaveRecords bool
}

func identityOf(gate *object.Object) (id identity) {
	gate.Peek(func(json string) {
		status := gjson.Get(json, "status")
		id.originalUID = strings.Clone(cmp.Or(status.Get("originalUID").Str, gjson.Get(json, "metadata.uid").Str))
		id.mayHaveRecords = strings.Contains(status.Raw, `"revision":`)
	})
	return id
}
