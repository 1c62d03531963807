package message

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const (
	// maxLine stays within Slack's 3,000 characters even if all of it must be escaped.
	maxLine = 550
	// namedInSummary is how many gates a summary names for each type of event.
	namedInSummary = 3
)

// text is a chat message. Users have written parts of the lines, but the command has only names and revisions.
type text struct {
	headline string
	details  []string
	command  string
}

func (t text) lines() []string {
	var lines []string
	for _, line := range append([]string{t.headline}, t.details...) {
		if line != "" {
			lines = append(lines, value.Line(line, maxLine))
		}
	}
	return lines
}

func title(gate types.NamespacedName) string {
	if gate.Namespace == "" {
		return "clustergate/" + gate.Name
	}
	return gate.String()
}

// subject is such as "v2.1.0 of shop/api".
func subject(e *Event) string {
	if e.Revision == "" {
		return title(e.Gate)
	}
	return e.Revision + " of " + title(e.Gate)
}

func describe(e *Event) text {
	by := ""
	if len(e.By) > 0 {
		by = " by " + value.Clip(strings.Join(e.By, ", "), 200)
	}
	if by != "" && !e.Verified {
		by += " (unverified)"
	}
	// with is for people who are not the subject of the sentence.
	with := func(verb string) string {
		if by == "" {
			return ""
		}
		return ", " + verb + by
	}
	t := text{details: []string{e.Message}, command: command("history", e)}
	switch e.Type {
	case v1alpha1.EventApprovalNeeded:
		t.headline, t.command = subject(e)+" needs approval"+with("as requested"), command("approve", e)
	case v1alpha1.EventPassed:
		t.headline, t.details = subject(e)+" has passed"+with("approved"), nil
	case v1alpha1.EventFailed:
		t.headline, t.command = subject(e)+" has failed", command("explain", e)
	case v1alpha1.EventRejected:
		t.headline = subject(e) + " was rejected" + by
	case v1alpha1.EventOverridden:
		t.headline = subject(e) + " was forced " + map[bool]string{true: "open", false: "closed"}[e.State == v1alpha1.Opened] + by
	case v1alpha1.EventRolledBack:
		t.headline = title(e.Gate) + " was rolled back to " + e.Revision + by
	case v1alpha1.EventOpened:
		t.headline = title(e.Gate) + " has opened" + forRevision(e)
	case v1alpha1.EventClosed:
		t.headline, t.command = title(e.Gate)+" has closed"+forRevision(e), command("explain", e)
	default:
		return text{headline: "This is a test of the notifier " + strings.TrimPrefix(e.Gate.String(), "/") + ". It works."}
	}
	t.headline += "."
	return t
}

func forRevision(e *Event) string {
	if e.Revision == "" {
		return ""
	}
	return " for " + e.Revision
}

// command needs no quotes: a shell acts on nothing that a name or a valid revision may have.
func command(verb string, e *Event) string {
	if e.Gate.Namespace == "" {
		return "kubectl gate " + verb + " " + title(e.Gate)
	}
	words := "kubectl gate " + verb + " " + e.Gate.Name + " -n " + e.Gate.Namespace
	if verb == "approve" && v1alpha1.Revision(e.Revision).Valid() {
		words += " --revision " + e.Revision
	}
	return words
}

// summaryLabels are in the order of what people must act on.
var summaryLabels = []struct {
	event v1alpha1.EventType
	label string
}{
	{v1alpha1.EventApprovalNeeded, "Need approval"}, {v1alpha1.EventFailed, "Failed"}, {v1alpha1.EventRejected, "Rejected"}, {v1alpha1.EventOverridden, "Overridden"},
	{v1alpha1.EventRolledBack, "Rolled back"}, {v1alpha1.EventPassed, "Passed"}, {v1alpha1.EventClosed, "Closed"}, {v1alpha1.EventOpened, "Opened"},
}

func summarize(events []*Event) text {
	all, namespaces := sets.New[types.NamespacedName](), sets.New[string]()
	t := text{command: "kubectl get gates"}
	for _, sort := range summaryLabels {
		gates := sets.New[types.NamespacedName]()
		var named []string
		var first *Event
		for _, e := range events {
			if e.Type != sort.event {
				continue
			}
			if first == nil {
				first = e
			}
			if !gates.Has(e.Gate) && len(named) < namedInSummary {
				named = append(named, subject(e))
			}
			gates.Insert(e.Gate)
			all.Insert(e.Gate)
			namespaces.Insert(e.Gate.Namespace)
		}
		if first == nil {
			continue
		}
		if more := len(gates) - len(named); more > 0 {
			named = append(named, fmt.Sprintf("and %d more", more))
		}
		t.details = append(t.details, fmt.Sprintf("%s: %s (%s).", sort.label, countGates(len(gates)), strings.Join(named, ", ")))
		if sort.event == v1alpha1.EventFailed {
			t.details = append(t.details, "The first cause: "+value.Clip(first.Message, 200))
		}
		if slices.Contains([]v1alpha1.EventType{v1alpha1.EventApprovalNeeded, v1alpha1.EventFailed, v1alpha1.EventClosed}, sort.event) {
			t.command = "kubectl gate blockers"
		}
	}
	t.headline = fmt.Sprintf("There are %d updates on %s.", len(events), countGates(len(all)))
	if only := events[0].Gate.Namespace; len(namespaces) == 1 && only != "" {
		t.command += " -n " + only
	} else if namespaces.Has("") {
		t.command = strings.Replace(t.command, "gates", "gates,clustergates", 1) + " -A"
	} else {
		t.command += " -A"
	}
	return t
}

func countGates(n int) string {
	if n == 1 {
		return "1 gate"
	}
	return fmt.Sprint(n, " gates")
}
