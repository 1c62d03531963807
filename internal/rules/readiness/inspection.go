package readiness

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// maxFound is how many of the things that an expression has read go into a message. They are the last
// ones, since it stops at what decides it.
const maxFound = 4

var errStale = errors.New("stale")

func staleCondition(kind string) error {
	return fmt.Errorf("%w: %w", errStale, value.Unknown{Why: "condition " + kind + " " + Stale, Reason: v1alpha1.BlockerWaiting})
}

// inspection is one rule's look at one object. It notes what the expressions read, for the message.
type inspection struct {
	rule    *Rule
	object  Object
	private bool
	budget  value.Budget

	expected string
	notes    []note
	// sawCurrent means that a condition was read that names the object's present generation.
	sawCurrent bool
	// passed means that the rule's own expression for ready holds.
	passed   bool
	workload *kstatus.Result
}

// note is put into words only if a message needs it.
type note func() string

func (in *inspection) startOver() { in.notes, in.sawCurrent = nil, false }

// found lists what was read and what the rule shows, after a lead-in. It is empty if there is nothing to tell.
func (in *inspection) found(lead string) string {
	if in.private {
		return ""
	}
	var all []string
	for _, n := range slices.Backward(in.notes) {
		if text := n(); text != "" && len(all) < maxFound && !slices.Contains(all, text) {
			all = slices.Insert(all, 0, text)
		}
	}
	for _, path := range in.rule.shown {
		found, _ := path.Get(map[string]any(in.object), &in.budget)
		if text := describeField(path, found); found != nil && found != "" && text != "" && !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	if len(all) == 0 {
		return ""
	}
	return lead + strings.Join(all, ", ")
}

func quote(text string) string { return strconv.Quote(value.Clip(text, maxDetail)) }

func (in *inspection) field(path fieldpath.Path) (any, error) {
	found, err := path.Get(map[string]any(in.object), &in.budget)
	in.notes = append(in.notes, func() string { return describeField(path, found) })
	return found, err
}

func describeField(path fieldpath.Path, found any) string {
	text, scalar := value.Text(found)
	_, isText := found.(string)
	switch {
	case found == nil && path.Under("status"):
		return "no " + path.String()
	case !scalar:
		return ""
	case isText:
		text = quote(text)
	}
	return path.String() + " " + text
}

// condition fails for one that is no evidence about the object as it is now.
func (in *inspection) condition(kind string, part map[string]any) (Condition, error) {
	c := in.object.conditionIn(kind, part)
	switch {
	case c.Disagree:
		return c, value.Unknown{Why: Disagreement(kind)}
	case c.Stale && !in.rule.allowStale:
		return c, staleCondition(kind)
	}
	in.noteCondition(kind, c)
	return c, nil
}

func (in *inspection) noteCondition(kind string, c Condition) {
	in.sawCurrent = in.sawCurrent || c.Current
	in.notes = append(in.notes, func() string { return describeCondition(kind, c) })
}

func describeCondition(kind string, c Condition) string {
	if !c.Present {
		return "no condition " + kind
	}
	text := "condition " + kind + " " + value.Quote(c.Status)
	if cause := strings.Trim(c.Reason+": "+c.Message, ": "); cause != "" {
		text += " because " + quote(cause)
	}
	return text
}

// readyCondition is Unknown where the object does not say.
func (in *inspection) readyCondition() (bool, error) {
	c, err := in.condition("Ready", in.object.section("status"))
	switch {
	case err != nil:
		return false, err
	case c.Status == "Unknown":
		return false, value.Unknown{Why: "its Ready condition is Unknown" + in.found(": found "), Reason: v1alpha1.BlockerWaiting}
	case c.Present:
		return c.Status == "True", nil
	}
	why := "has no Ready condition"
	if !in.private {
		why += " (" + in.rule.ConditionTypes(in.object) + ")"
	}
	if in.rule.Kinds == nil {
		why += ". If its kind never gets one, write matchCondition or when in place of ready, or have an administrator add it to --readiness-rules"
	}
	return false, value.Unknown{Why: why, Reason: v1alpha1.BlockerWaiting}
}

func (in *inspection) kstatus() (kstatus.Status, error) {
	if in.workload == nil {
		// kstatus would believe whichever entry it likes.
		for _, kind := range []string{"Available", "Progressing", "Ready", "ReplicaFailure"} {
			if in.object.Condition(kind).Disagree {
				return "", value.Unknown{Why: Disagreement(kind)}
			}
		}
		result, err := kstatus.Compute(&unstructured.Unstructured{Object: in.object})
		if err != nil {
			return "", err
		}
		in.workload = result
	}
	if in.workload.Status != kstatus.CurrentStatus {
		in.notes = append(in.notes, func() string { return quote(in.workload.Message) })
	}
	return in.workload.Status, nil
}
