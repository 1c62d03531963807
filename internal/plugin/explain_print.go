package plugin

import (
	"fmt"
	"strings"
	"time"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// outline is a line that is safe to print, with the lines under it.
type outline struct {
	text     string
	children []outline
}

func (o *outline) add(format string, args ...any) {
	o.children = append(o.children, outline{text: safeLine(fmt.Sprintf(format, args...))})
}

func (o outline) String() string {
	var b strings.Builder
	o.write(&b, "", "")
	return b.String()
}

func (o outline) write(b *strings.Builder, first, rest string) {
	b.WriteString(first + o.text + "\n")
	for i, child := range o.children {
		if i == len(o.children)-1 {
			child.write(b, rest+"└─ ", rest+"   ")
		} else {
			child.write(b, rest+"├─ ", rest+"│  ")
		}
	}
}

func gateOutline(x inspect.Explanation, colours palette) outline {
	o := outline{text: safeLine(x.Gate)}
	if x.State != "" {
		o.text += ": " + resultWithReason(colours, string(x.State), x.Reason)
	}
	if x.Revision != "" {
		o.text += " for revision " + safeLine(x.Revision)
	}
	if x.Mark != "" {
		o.text += " [" + x.Mark.Describe() + "]"
		return o
	}
	if x.Description != "" {
		o.add("Description: %s", x.Description)
	}
	if x.Owner != "" {
		o.add("Owner: %s", x.Owner)
	}
	switch {
	case x.State == "":
		o.add("No verdict yet: is a controller serving this gate?")
	case x.ObservedGeneration != x.Generation:
		o.add("Out of date: this verdict is for generation %d, and the gate is at %d", x.ObservedGeneration, x.Generation)
	case x.Overdue != nil:
		o.add("Out of date: %s", x.Overdue)
	}
	if override := x.Override; override != nil {
		text := string(override.State) + " by hand"
		if override.By != nil {
			text += " (" + override.By.Username + ")"
		}
		if override.Revision != "" && override.State == v1alpha1.Opened {
			text += " for revision " + string(override.Revision)
		}
		if override.Until != nil {
			text += " until " + override.Until.UTC().Format(time.RFC3339)
		}
		o.add("Override: %s", strings.TrimSuffix(text+": "+override.Reason, ": "))
		if override.Then != nil {
			o.add("Then: %s", inspect.DescribeOverride(inspect.AsOverride(*override.Then)))
		}
	}
	if x.Deleting {
		o.add("Being deleted: it does not count as open")
	}
	if x.Stalled {
		o.add("Stalled: waiting is unlikely to open this gate")
	}
	if !x.HeldSince.IsZero() {
		o.add("Held since %s: the controller cannot read a target, and keeps its last verdict", x.HeldSince.UTC().Format(time.RFC3339))
	}
	if c := x.Consolidation; c != nil {
		o.add("Consolidating: %d of %d valid evaluations in a row", c.Count, c.Required)
	}
	o.addMoves(x)
	o.addAuthority(x)
	if x.WaitingPods > 0 {
		o.add("Pods that wait for it: %d", x.WaitingPods)
	}
	o.addClocks(x)
	for _, q := range x.Queries {
		o.add("Query %s: %s", q.Path, inspect.DescribeQuery(q))
	}
	for _, blocker := range x.Blockers {
		o.add("Blocked by: %s", blocker)
	}
	if !x.NextWindowChange.IsZero() && x.Overdue == nil {
		o.add("Next window change: %s", x.NextWindowChange.UTC().Format(time.RFC3339))
	}
	if x.RequestedBy != "" {
		o.add("Requested by: %s", x.RequestedBy)
	}
	if len(x.PassedRevisions) > 0 {
		o.add("Passed: %s", describePassed(x.PassedRevisions))
	}
	for _, target := range x.Targets {
		o.children = append(o.children, targetOutline(target, colours))
	}
	return o
}

func (o *outline) addMoves(x inspect.Explanation) {
	for _, line := range [][2]string{{"Following", x.Following}, {"Updates", x.Updated}, {"When failed", x.RolledBack}} {
		if line[1] != "" {
			o.add("%s: %s", line[0], line[1])
		}
	}
}

// addAuthority says who has a say in the gate.
func (o *outline) addAuthority(x inspect.Explanation) {
	if x.ClassMark == inspect.MarkForbidden {
		o.add("Class: %s, which you may not read, so the gates that it selects are not followed", x.Class.Name)
	} else if x.Class != nil {
		o.add("Class: %s", x.Class.Name)
	}
	if x.Locked {
		o.add("Locked: update and patch change only its revision")
	}
	for _, guard := range x.Guards {
		o.add("Guards: %s", inspect.DescribeGuard(guard))
	}
	for _, exception := range x.Exceptions {
		o.add("Exception: %s", inspect.DescribeException(exception))
	}
	for _, other := range x.OtherGuards {
		o.add("Also in the way: %s", inspect.DescribeOtherGuard(other))
	}
	if x.NotEnforced != "" {
		o.add("Not enforced: %s", x.NotEnforced)
	}
	if x.EnforcementUnchecked != "" {
		o.add("Enforcement not checked: %s", x.EnforcementUnchecked)
	}
	for _, approval := range x.Approvals {
		if text := inspect.DescribeApproval(approval); text != "" { // it has none while the rules are unusable
			o.add("Approval %s: %s", approval.Path, text)
		}
	}
	if x.ApproveWith != "" {
		o.add("To approve: %s", x.ApproveWith)
	}
}

func (o *outline) addClocks(x inspect.Explanation) {
	if x.Reason == v1alpha1.ReasonRollback {
		o.add("Rollback: open until %s, whatever the rules say", x.RollbackUntil.UTC().Format(time.RFC3339))
	}
	if !x.ValidUntil.IsZero() && x.Overdue == nil && !evaluator.IsImposed(x.Reason) {
		o.add("Open until: %s", x.ValidUntil.UTC().Format(time.RFC3339))
	}
	if s := x.Soak; s != nil && s.ExpectedEnd == nil {
		o.add("Soak: %s of %s, and standing still", s.Observed, s.Required)
	} else if s != nil {
		o.add("Soak: %s of %s, expected to end at %s", s.Observed, s.Required, s.ExpectedEnd.UTC().Format(time.RFC3339))
	}
	for _, grace := range x.GracePeriods {
		o.add("Grace period: %s, until %s", grace.Of, grace.Until.UTC().Format(time.RFC3339))
	}
	if !x.Deadline.IsZero() {
		o.add("Deadline: %s", x.Deadline.UTC().Format(time.RFC3339))
	}
}

func describePassed(all []v1alpha1.PassedRevision) string {
	const shown = 5
	var names []string
	for _, r := range all[:min(len(all), shown)] {
		name := r.Revision
		if r.Overridden {
			name += " (by hand)"
		}
		names = append(names, name)
	}
	if len(all) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(all)-shown))
	}
	return strings.Join(names, ", ")
}

func targetOutline(t inspect.ExplainedTarget, colours palette) outline {
	o := outline{text: "target " + safeLine(t.Name) + ": " + resultWithReason(colours, string(t.Status), t.Reason)}
	for _, detail := range t.Details {
		o.add("%s", detail)
	}
	for _, gate := range t.Gates {
		o.children = append(o.children, gateOutline(gate, colours))
	}
	if t.MoreGates > 0 {
		o.add("and %d more gates", t.MoreGates)
	}
	return o
}

func resultWithReason(colours palette, result, reason string) string {
	if reason == "" {
		return colours.result(result, 0)
	}
	return colours.result(result, 0) + " (" + safeLine(reason) + ")"
}
