package evaluator

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// WhenFailed is what a gate with allowRollback.whenFailed has found.
type WhenFailed struct {
	// Reason and Message are for the condition RolledBack. They are empty while the other gate cannot be read.
	Reason, Message string
	// NotNeeded is the message for when the gate opens for another revision, and Blocked for while it opens for none.
	NotNeeded, Blocked string
	// Withdraw is the revision that has failed, and To the one to go back to. Either may be "".
	Withdraw, To string
	// IsUnderWay means that the other gate is still at the revision that this one was rolled back from.
	IsUnderWay bool
}

// compileWhenFailed adds the read that follows those of the targets.
func (c *compilation) compileWhenFailed() error {
	if c.spec.AllowRollback == nil || c.spec.AllowRollback.WhenFailed == "" {
		return nil
	}
	selector := &v1alpha1.Selector{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.GateKind, Name: &c.spec.AllowRollback.WhenFailed}
	at := whenFailedPath(c.root)
	read, err := c.compileSelector(len(c.targets), selector, at)
	if err == nil && c.templated.lacks(len(c.targets)) && len(validation.IsDNS1123Subdomain(read.Name)) > 0 {
		return invalid(at, "is not the name of a Gate")
	}
	read.Depth = Readiness
	c.reads, c.whenFailed = append(c.reads, read), true
	return err
}

func whenFailedPath(root *field.Path) *field.Path { return root.Child("allowRollback", "whenFailed") }

// judgeWhenFailed returns the gate's failure, if the revision that has failed elsewhere is the one that it is at.
func (e *evaluation) judgeWhenFailed() (failure *blocker) {
	v, before := &e.verdict, &e.in.Previous
	if !e.whenFailed {
		v.Status.WhenFailed = nil
		return nil
	}
	memory := *cmp.Or(before.WhenFailed, lastOpened(before))
	v.Status.WhenFailed, v.WhenFailed = &memory, &WhenFailed{}
	found, read, selection := v.WhenFailed, e.reads[len(e.targets)], e.in.Selections[len(e.targets)]
	say := func(reason, format string, args ...any) {
		found.Reason, found.Message = reason, "Gate "+read.Name+" "+fmt.Sprintf(format, args...)
	}
	found.NotNeeded = "Gate " + read.Name + " has not failed for the revision that this gate has last opened for"
	objects := e.withoutSelf(read, selection.Objects)
	if selection.Problem != nil {
		return nil
	} else if len(objects) == 0 {
		say(v1alpha1.ReasonGateMissing, "does not exist, so no failure would be noticed")
		return nil
	}
	other := statusOf(objects[0], "revision,conditions,history,withdrawnRevisions")
	found.IsUnderWay = memory.RolledBackFrom != "" && other.Revision == memory.RolledBackFrom
	failsFor := func(revision string) bool {
		return revision != "" && other.Revision == revision && other.HasFailed() && other.TellsOfFailure(revision)
	}
	hasGoneBack, hasFailed := before.PassedLater(memory.Previous, memory.Last), failsFor(memory.Last)
	if failsFor(memory.Previous) && !hasGoneBack && memory.Previous != memory.RolledBackFrom {
		memory.Previous = e.rollbackTarget(&memory, &other, memory.Previous)
	}
	// A person who sets another revision afterwards has the last word.
	isHandled := isRollingBack(&memory) && (e.revision != memory.Previous || e.mayRollBackTo(memory.Previous))
	switch {
	case hasFailed && hasGoneBack:
		say(v1alpha1.ReasonFailedAgain, "has failed for %s too, after the rollback from %s; there is no second rollback", memory.Last, memory.Previous)
	case hasFailed && !isHandled:
		found.Withdraw, found.To, memory.RolledBackFrom = memory.Last, e.rollbackTarget(&memory, &other, ""), ""
		memory.Previous = cmp.Or(found.To, memory.Previous)
		switch found.To {
		case "":
			say(v1alpha1.ReasonNoEarlierRevision, "has failed for %s, and there is no earlier revision to roll back to", memory.Last)
		case e.revision:
			found.To, found.IsUnderWay, memory.RolledBackFrom = "", true, memory.Last
			fallthrough
		default:
			say(v1alpha1.ReasonGateFailed, "has failed for %s, so this gate goes back to %s", memory.Last, memory.Previous)
		}
	case isRollingBack(&memory):
		say(v1alpha1.ReasonGateFailed, "has failed for %s, so this gate goes back to %s", memory.Last, memory.Previous)
	case memory.RolledBackFrom != "":
		say(v1alpha1.ReasonGateFailed, "has failed for %s, so this gate goes back to %s", memory.RolledBackFrom, memory.Last)
	default:
		found.Reason, found.Message = v1alpha1.ReasonNotNeeded, found.NotNeeded
	}
	found.Blocked = fmt.Sprintf("Gate %s has failed for %s, but this gate has not opened for %s", read.Name, memory.Last, cmp.Or(e.revision, "another revision"))
	if found.Withdraw == "" || found.Withdraw != e.revision {
		return nil
	}
	b := blockerAt(whenFailedPath(e.root).String(), v1alpha1.BlockerFailed, "Gate "+read.Name+" has failed for "+e.revision)
	b.Object = new(e.objectRef(len(e.targets), objects[0]))
	return &b
}

// isRollingBack reports whether the controller has set the earlier revision, and the gate has opened for none since.
func isRollingBack(memory *v1alpha1.WhenFailedStatus) bool {
	return memory != nil && memory.Last != "" && memory.RolledBackFrom == memory.Last
}

// rollbackTarget is the previous revision or, if that will not do, the newest older one that will. It is "" if there is none.
func (e *evaluation) rollbackTarget(memory *v1alpha1.WhenFailedStatus, other *v1alpha1.GateStatus, failed string) string {
	before := &e.in.Previous
	for _, entry := range before.PassedRevisions {
		r := entry.Revision
		isEarlier := r != memory.Last && (r == memory.Previous || before.PassedLater(memory.Previous, r))
		if isEarlier && r != failed && e.mayRollBackTo(r) && v1alpha1.IndexOfRevision(other.WithdrawnRevisions, r) < 0 {
			return r
		}
	}
	return ""
}

// lastOpened is for a gate that has opened before it had whenFailed.
func lastOpened(s *v1alpha1.GateStatus) *v1alpha1.WhenFailedStatus {
	memory, list := &v1alpha1.WhenFailedStatus{}, s.PassedRevisions
	if at := v1alpha1.IndexOfRevision(list, s.Revision); at > 0 {
		return &v1alpha1.WhenFailedStatus{Last: s.Revision, Previous: list[0].Revision}
	}
	if len(list) > 0 {
		memory.Last = list[0].Revision
	}
	if len(list) > 1 {
		memory.Previous = list[1].Revision
	}
	return memory
}
