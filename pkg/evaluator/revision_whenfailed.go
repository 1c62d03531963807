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
	// NotNeeded is the message for when the gate opens for another revision.
	NotNeeded string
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
	other := statusOf(objects[0], "revision,conditions,history")
	found.IsUnderWay = memory.RolledBackFrom != "" && other.Revision == memory.RolledBackFrom
	hasFailed := memory.Last != "" && other.Revision == memory.Last && other.HasFailed() && other.TellsOfFailure(memory.Last)
	switch {
	case hasFailed && before.PassedLater(memory.Previous, memory.Last):
		say(v1alpha1.ReasonFailedAgain, "has failed for %s too, after the rollback from %s; there is no second rollback", memory.Last, memory.Previous)
	case hasFailed && memory.RolledBackFrom != memory.Last && !e.mayRollBackTo(memory.Previous):
		found.Withdraw = memory.Last
		say(v1alpha1.ReasonNoEarlierRevision, "has failed for %s, and there is no earlier revision to roll back to", memory.Last)
	case hasFailed && memory.RolledBackFrom != memory.Last:
		found.Withdraw, found.To = memory.Last, memory.Previous
		if e.revision == memory.Previous {
			found.To, found.IsUnderWay, memory.RolledBackFrom = "", true, memory.Last
		}
		say(v1alpha1.ReasonGateFailed, "has failed for %s, so this gate goes back to %s", memory.Last, memory.Previous)
	case memory.RolledBackFrom == memory.Last && memory.Last != "":
		say(v1alpha1.ReasonGateFailed, "has failed for %s, so this gate goes back to %s", memory.Last, memory.Previous)
	case memory.RolledBackFrom != "":
		say(v1alpha1.ReasonGateFailed, "has failed for %s, so this gate goes back to %s", memory.RolledBackFrom, memory.Last)
	default:
		found.Reason, found.Message = v1alpha1.ReasonNotNeeded, found.NotNeeded
	}
	if found.Withdraw == "" || found.Withdraw != e.revision {
		return nil
	}
	b := blockerAt(whenFailedPath(e.root).String(), v1alpha1.BlockerFailed, "Gate "+read.Name+" has failed for "+e.revision)
	b.Object = new(e.objectRef(len(e.targets), objects[0]))
	return &b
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
