package inspect

import (
	"slices"
	"strings"
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// CauseType is the sort of a cause. The manual's page on the plugin lists them.
type CauseType string

const (
	causeObject     CauseType = "Object"
	causeUnreadable CauseType = "Unreadable"
	causeWindow     CauseType = "Window"
	causeOverride   CauseType = "Override"
	causeApproval   CauseType = "Approval"
	causeRejection  CauseType = "Rejection"
	causeSoak       CauseType = "Soak"
	causeSource     CauseType = "Source"
	causeCall       CauseType = "Call"
	causeCondition  CauseType = "Condition"
	causeInvalid    CauseType = "Invalid"
	causeCycle      CauseType = "Cycle"
	causeUnjudged   CauseType = "Unjudged"
)

// Cause is what blocks a gate, other than a gate that is closed itself.
type Cause struct {
	Type CauseType `json:"type"`
	// Subject is the same wherever the cause shows, and Detail may differ.
	Subject     string    `json:"subject"`
	Detail      string    `json:"detail"`
	Since       time.Time `json:"since,omitzero"`
	Until       time.Time `json:"until,omitzero"`
	By          string    `json:"by,omitempty"`
	ApproveWith string    `json:"approveWith,omitempty"`
	// contact is a class's, and goes before the gate's.
	contact Contact
}

type causeKey struct {
	CauseType
	subject, window string
}

func (c Cause) key() causeKey {
	if c.Type == causeWindow {
		return causeKey{c.Type, c.Subject, c.Detail}
	}
	return causeKey{c.Type, c.Subject, ""}
}

// examine gives a gate that is not open at least one cause, or one gate to wait for.
func (t *tracer) examine(v *vertex) error {
	g, x := v.gate, summarize(v.gate, t.now)
	if c, found := gateCause(g, x); found {
		t.blame(v, c)
		return nil
	}
	// These say only how long the others have blocked, or will.
	blockers := slices.DeleteFunc(allBlockers(g), func(b v1alpha1.Blocker) bool {
		return b.Reason == v1alpha1.BlockerDeadline || b.Reason == v1alpha1.BlockerSoak || b.Reason == v1alpha1.BlockerConsolidation
	})
	if len(blockers) == 0 {
		t.blame(v, Cause{Type: causeCondition, Subject: g.Title(), Detail: x.Message, Since: g.Since()})
	}
	for _, b := range blockers {
		if list, _ := b.Rule(); list != "targets" {
			t.blame(v, ruleCause(g, b))
		} else if err := t.examineTarget(v, b); err != nil {
			return err
		}
	}
	return nil
}

// gateCause finds a cause that makes the gate's rules beside the point.
func gateCause(g *Gate, x Explanation) (_ Cause, found bool) {
	c := Cause{Subject: g.Title(), Detail: x.Message, Since: g.Since()}
	switch {
	case x.Deleting:
		c.Type, c.Detail, c.Since = causeObject, "is being deleted", g.DeletionTimestamp.UTC()
	case x.Overdue != nil:
		c = controllerCause(g, "has let verdicts run out: is it running?")
		c.Since = x.Overdue.At.UTC()
	case !g.evaluated():
		c = controllerCause(g, "has not evaluated the latest spec: is it running?")
	case x.Override != nil:
		c.Type, c.Subject, c.Detail, c.Until = causeOverride, "Override on "+g.Title(), "closed by hand", x.Override.Until.Get().UTC()
		if by := x.Override.By; by != nil {
			c.By, c.Detail = by.Username, "closed by "+by.Username
			if len(g.Status.History) == 0 || !g.Status.History[0].Verified {
				c.Detail = "closed by (unverified) " + by.Username
			}
		}
		c.Detail = strings.TrimSuffix(c.Detail+": "+x.Override.Reason, ": ")
	case x.Reason == v1alpha1.ReasonConsolidating:
		c.Type = causeSoak
		if g.Status.Soak != nil {
			c.Until = g.Status.Soak.ExpectedEnd.Get().UTC()
		}
	}
	return c, c.Type != ""
}

func controllerCause(g *Gate, detail string) Cause {
	return Cause{Type: causeUnjudged, Subject: "The controller" + inCluster(g.cluster), Detail: detail}
}

// ruleCause is for any blocker but a target.
func ruleCause(g *Gate, b v1alpha1.Blocker) Cause {
	c := Cause{Type: causeCondition, Subject: g.Title(), Detail: b.Message, Since: g.Since(), Until: b.Until.Get().UTC()}
	list, _ := b.Rule()
	if list != "" {
		c.Subject += ", " + b.Path
	}
	query := slices.IndexFunc(g.Status.Queries, func(q v1alpha1.QueryStatus) bool { return q.Path == b.Path })
	approval := slices.IndexFunc(g.Status.Approvals, func(a v1alpha1.ApprovalStatus) bool { return a.Path == b.Path })
	switch {
	case list == "" && slices.Contains(unusableReasons, b.Reason):
		c.Type = causeInvalid
		if b.Object != nil {
			c.Subject = b.Object.Kind + " " + b.Object.Name + inCluster(g.cluster)
		}
		if b.Object != nil && b.Object.Kind == v1alpha1.GateClassKind {
			c.contact = g.classContact
		}
	case b.Reason == v1alpha1.BlockerRejected:
		c.Type, c.Subject = causeRejection, g.Title()
	case b.Host != "":
		c.Type, c.Subject = causeCall, "Calls to "+b.Host
	case list == "external":
		c.Type, c.Subject = causeCall, "Call "+b.Name+" of "+g.Title()
	case b.Reason == v1alpha1.BlockerWindow:
		c.Type, c.Subject, c.contact = causeWindow, "Window", g.classContact
	case query >= 0 && b.Object != nil:
		c.Type, c.Subject, c.Detail = causeSource, b.Object.Kind+" "+b.Object.Name+inCluster(g.cluster), g.Status.Queries[query].Problem
	case approval >= 0:
		c.Type, c.Subject = causeApproval, "Approval of "+c.Subject
		if b.Reason == v1alpha1.BlockerApproval { // or else none can count, and the message says why
			c.Detail, c.ApproveWith = DescribeApproval(g.Status.Approvals[approval]), g.approveCommand()
		}
	case b.Reason == v1alpha1.BlockerFailed:
		c.Subject += " holds"
	}
	return c
}

var unusableReasons = []v1alpha1.BlockerReason{v1alpha1.BlockerInvalidSpec, v1alpha1.BlockerClassNotFound, v1alpha1.BlockerOverBudget}
