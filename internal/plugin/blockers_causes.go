package plugin

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/meta"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

type causeType string

const (
	causeObject     causeType = "Object"
	causeUnreadable causeType = "Unreadable"
	causeWindow     causeType = "Window"
	causeOverride   causeType = "Override"
	causeApproval   causeType = "Approval"
	causeRejection  causeType = "Rejection"
	causeSoak       causeType = "Soak"
	causeSource     causeType = "Source"
	causeCall       causeType = "Call"
	causeCondition  causeType = "Condition"
	causeInvalid    causeType = "Invalid"
	causeCycle      causeType = "Cycle"
	causeUnjudged   causeType = "Unjudged"
)

// cause is what blocks a gate, other than a gate that is closed itself.
type cause struct {
	Type causeType `json:"type"`
	// Subject is the same wherever the cause shows, and Detail may differ.
	Subject     string    `json:"subject"`
	Detail      string    `json:"detail"`
	Since       time.Time `json:"since,omitzero"`
	Until       time.Time `json:"until,omitzero"`
	By          string    `json:"by,omitempty"`
	ApproveWith string    `json:"approveWith,omitempty"`
	// contact is a class's, and goes before the gate's.
	contact contact
}

type causeKey struct {
	causeType
	subject, window string
}

func (c cause) key() causeKey {
	if c.Type == causeWindow {
		return causeKey{c.Type, c.Subject, c.Detail}
	}
	return causeKey{c.Type, c.Subject, ""}
}

// closedSince is when the gate closed, or was last asked about another revision.
func closedSince(g *linkedGate) (since time.Time) {
	if c := meta.FindStatusCondition(g.Status.Conditions, v1alpha1.ConditionOpened); c != nil {
		since = c.LastTransitionTime.Time
	}
	if len(g.Status.History) > 0 && g.Status.History[0].Time.After(since) {
		since = g.Status.History[0].Time.Time
	}
	return since.UTC()
}

// examine gives a gate that is not open at least one cause, or one gate to wait for.
func (t *tracer) examine(v *vertex) error {
	g, x := v.gate, summarize(v.gate, t.now)
	c := cause{Type: causeCondition, Subject: g.title(), Detail: x.Message, Since: closedSince(g)}
	if c.decide(g, x) {
		t.blame(v, c)
		return nil
	}
	found, err := t.examineTargets(v)
	for _, text := range x.Blockers {
		if !noCause.MatchString(text) {
			t.blame(v, t.causeOf(g, text))
			found = true
		}
	}
	if !found {
		t.blame(v, c)
	}
	return err
}

// decide fills in the cause, and is true, if that is not among the gate's rules.
func (c *cause) decide(g *linkedGate, x explanation) bool {
	switch {
	case x.Deleting:
		c.Type, c.Detail, c.Since = causeObject, "is being deleted", g.DeletionTimestamp.UTC()
	case x.Overdue != nil:
		*c = cause{Type: causeUnjudged, Subject: "The controller", Detail: "has let verdicts run out: is it running?", Since: x.Overdue.At.UTC()}
	case !g.judged():
		*c = cause{Type: causeUnjudged, Subject: "The controller", Detail: "has not judged the latest spec: is it running?"}
	case x.Override != nil:
		c.Type, c.Subject, c.Detail, c.Until = causeOverride, "Override on "+g.title(), "closed by hand", x.Override.Until.Get().UTC()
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
	case x.Reason == v1alpha1.ReasonClassNotFound, x.Reason == v1alpha1.ReasonInvalidSpec && strings.HasPrefix(x.Message, v1alpha1.GateClassKind+" "):
		c.Type, c.Subject, c.contact = causeInvalid, v1alpha1.GateClassKind+" "+g.Spec.ClassName, g.classContact
		_, c.Detail, _ = strings.Cut(x.Message, c.Subject+" ")
	case x.Reason == v1alpha1.ReasonOverBudget && strings.HasPrefix(x.Message, "this namespace "):
		c.Type, c.Subject = causeInvalid, "Namespace "+g.Namespace
	case x.Reason == v1alpha1.ReasonInvalidSpec, x.Reason == v1alpha1.ReasonOverBudget:
		c.Type = causeInvalid
	default:
		return false
	}
	return true
}

// These take apart what the evaluator writes.
var (
	andMore       = regexp.MustCompile(`^and \d+ more$`)
	noCause       = regexp.MustCompile(`^(target |the soak |it has not opened within |and \d+ more$)`)
	conditionLine = regexp.MustCompile(`^(spec\.(?:rules\.)?(\w+)\[(\d+)\])( holds)?: (.*)$`)
	windowDetail  = regexp.MustCompile(`^expected (?:not \((.*)\), found now inside|(.*), found now outside) that window$`)
	sourceProblem = regexp.MustCompile(`^(?:out of sight for too long: )?(?:the answer is [^:]*: )?(PrometheusSource [a-z0-9.-]+):? (.*)$`)
	failedCall    = regexp.MustCompile(`^call (\w+)(?: to (\S+))? failed: (.*)$`)
)

// causeOf reads one blocker of a gate's message.
func (t *tracer) causeOf(g *linkedGate, text string) cause {
	c := cause{Type: causeCondition, Subject: g.title(), Detail: text, Since: closedSince(g)}
	if m := failedCall.FindStringSubmatch(text); m != nil {
		c.Type, c.Subject, c.Detail = causeCall, "Call "+m[1]+" of "+g.title(), m[3]
		if m[2] != "" {
			c.Subject = "Calls to " + m[2]
		}
	} else if strings.HasPrefix(text, "rejected by ") {
		c.Type = causeRejection
	}
	m := conditionLine.FindStringSubmatch(text)
	if m == nil {
		return c
	}
	path, written := m[1], g.written.Get(m[2]+"."+m[3])
	c.Subject, c.Detail = g.title()+", "+path+m[4], m[5]
	if window := windowDetail.FindStringSubmatch(c.Detail); window != nil {
		c.Type, c.Subject, c.Detail = causeWindow, "Window", "it is not "+window[2]
		if window[1] != "" {
			c.Detail = "it is " + window[1]
		}
		c.Until, c.contact = t.windowEnd(g, written), g.classContact
	}
	if at := slices.IndexFunc(g.Status.Approvals, func(a v1alpha1.ApprovalStatus) bool { return a.Path == path }); at >= 0 {
		c.Type, c.Subject = causeApproval, "Approval of "+c.Subject
		if !strings.Contains(c.Detail, ", but ") { // or else none can count, and it says why
			c.Detail, c.ApproveWith = describeApproval(g.Status.Approvals[at]), approveCommand(&g.Gate)
		}
	}
	for _, q := range g.Status.Queries {
		if problem := sourceProblem.FindStringSubmatch(q.Problem); q.Path == path && problem != nil {
			c.Type, c.Subject, c.Detail = causeSource, problem[1], problem[2]
		}
	}
	return c
}

// windowEnd asks the one condition, since the status has the next change of any of the gate's windows.
func (t *tracer) windowEnd(g *linkedGate, condition gjson.Result) time.Time {
	if !condition.Exists() {
		return g.Status.NextWindowChange.Get().UTC()
	}
	end, known := t.windowEnds[condition.Raw]
	if !known {
		anyGate, _ := object.Parse([]byte(`{"metadata":{}}`)) // which has all that it takes
		end = evaluator.Compile([]byte(`{"when":[` + condition.Raw + `]}`)).Evaluate(evaluator.Input{Gate: anyGate, Now: t.now}).NextEdge.UTC()
		t.windowEnds[condition.Raw] = end
	}
	return end
}
