package plugin

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/inspect/dryrun"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/truth"
)

func printResults(w io.Writer, format string, results []dryrun.Result) error {
	if format != "" {
		items := make([]any, len(results))
		for i, r := range results {
			items[i] = r.Object()
		}
		return printStructured(w, format, asList(items))
	}
	blocks := make([]string, len(results))
	for i, r := range results {
		blocks[i] = describe(r, paletteFor(w))
	}
	_, err := io.WriteString(w, strings.Join(blocks, "\n"))
	return err
}

// describe gives a gate's state, and each rule with its result.
func describe(r dryrun.Result, colours palette) string {
	var b strings.Builder
	const width = len("Unknown")
	row := func(result, text string) {
		fmt.Fprintf(&b, "  %s  %s\n", colours.result(result, width), safeLine(text))
	}
	remark := func(text string) { fmt.Fprintf(&b, "  %s\n", safeLine(text)) }

	opened := metav1.Condition{Reason: r.Verdict.Reason, Message: r.Verdict.Message}
	if c := r.Status.OpenedCondition(); c.Reason == v1alpha1.ReasonDeadlineExceeded {
		opened = c // which only the status knows of
	}
	fmt.Fprintf(&b, "%s: %s (%s)\n", safeLine(r.Gate.Title()), colours.result(string(r.Status.State), 0), safeLine(opened.Reason))
	if r.Status.Revision != "" {
		remark("Revision: " + r.Status.Revision)
	}
	if class := r.Status.Class; class != nil {
		remark("Class: " + class.Name)
	}
	if r.Status.ApprovalSubject != "" {
		remark("Approval subject: " + r.Status.ApprovalSubject)
	}
	for _, target := range r.Verdict.Status.TargetConditions {
		row(string(target.Status), fmt.Sprintf("target %s (%s)", target.Type, target.Reason))
		for detail := range strings.Lines(target.Message) {
			fmt.Fprintf(&b, "  %*s    %s\n", width, "", safeLine(strings.TrimSpace(detail)))
		}
	}
	for _, rule := range r.Verdict.Rules {
		row(rule.Result.String(), strings.TrimSuffix(rule.Path+": "+rule.Detail, ": "))
	}
	for _, call := range r.Calls {
		remark(describeCall(call))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Status.Outputs)) {
		remark(fmt.Sprintf("Output %s: %q", name, r.Status.Outputs[name]))
	}
	if f := r.Verdict.Followed; f != nil && f.Next != "" {
		remark("Following: the next revision is " + f.Next)
	} else if f != nil && r.Verdict.Status.Follow.Paused {
		remark("Following: paused, since the revision is set by hand")
	}
	for _, u := range r.Verdict.Updates {
		if r.Status.Revision != "" || r.Verdict.Followed == nil {
			remark(describeUpdate(u))
		}
	}
	if end := r.Status.ValidUntil; end != nil && !r.Verdict.Imposed() {
		remark("Open until: " + end.UTC().Format(time.RFC3339))
	}
	if next := r.Status.NextWindowChange; next != nil {
		remark("Next window change: " + next.UTC().Format(time.RFC3339))
	}
	if opened.Reason == v1alpha1.ReasonRollback {
		remark("Rollback: " + opened.Message)
	} else if r.Verdict.Imposed() {
		remark("Override: " + r.Verdict.Message)
	} else if r.Status.State != v1alpha1.Opened {
		remark("Blocked by: " + opened.Message)
	} else if r.Verdict.Tolerating && r.Verdict.Result != truth.True {
		remark("Open for now: " + opened.Message)
	} else if soak := r.Gate.Program.Pacing().Soak; soak > 0 && (!r.Verdict.SameRules() || r.Gate.Previous.State != v1alpha1.Opened) {
		remark("Soak: the controller opens it only once this has held for " + string(v1alpha1.NewDuration(soak)))
	}
	if meta.IsStatusConditionTrue(r.Status.Conditions, v1alpha1.ConditionStalled) {
		remark("Stalled: waiting is unlikely to open this gate")
	}
	if c := meta.FindStatusCondition(r.Verdict.Status.Conditions, v1alpha1.ConditionEnforced); c != nil && c.Status == metav1.ConditionFalse {
		remark("Not enforced: " + c.Message)
	}
	if r.InCycle {
		remark("Cycle: this gate waits for itself, through the gates that it selects")
	}
	return b.String()
}

func describeUpdate(u evaluator.Update) string {
	text := fmt.Sprintf("%q", u.Value)
	if u.Err != nil {
		return "Update cannot be written: " + u.Err.Error()
	} else if u.Private {
		text = "a value that may be secret"
	}
	return fmt.Sprintf("Update: an opening sets %s of %s %s to %s", u.Field, u.Kind.Kind, u.Name, text)
}
