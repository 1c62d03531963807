package plugin

import (
	"fmt"
	"io"
	"strings"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// printStory prints all of one record.
func printStory(w io.Writer, record *v1alpha1.GateRecord) error {
	r := &record.Spec
	lines := []string{fmt.Sprintf("Revision %s of Gate %s/%s: %s", r.Revision, record.Namespace, r.Gate.Name, r.Outcome)}
	if e := r.Evidence; e != nil {
		heading := "Evidence at " + instant(&e.Time)
		if e.Overridden {
			heading += ", under an override"
		}
		lines = append(lines, "", heading+":")
		lines = append(lines, describeEvidence(r)...)
	}
	for _, line := range append(lines, "") {
		fmt.Fprintln(w, safeLine(line))
	}
	rows := [][]string{{"TIME", "EVENT", "BY", "MESSAGE"}}
	for _, e := range r.Events {
		rows = append(rows, []string{instant(&e.Time), string(e.Type), markUnverified(e.By, e.Verified), e.Message})
	}
	if err := printTable(w, rows); err != nil || !r.EventsDropped {
		return err
	}
	_, err := fmt.Fprintf(w, "Some repeated events have been dropped: a record keeps %d.\n", v1alpha1.MaxRecordEvents)
	return err
}

func describeEvidence(r *v1alpha1.GateRecordSpec) (lines []string) {
	e := r.Evidence
	if e.Class != nil {
		lines = append(lines, fmt.Sprintf("  Class %s, generation %d", e.Class.Name, e.Class.Generation))
	}
	for _, target := range describeTargets(e) {
		lines = append(lines, "  Target "+target)
	}
	for _, query := range describeQueries(e) {
		lines = append(lines, "  Query "+query)
	}
	if e.Soak != "" {
		lines = append(lines, "  Soaked for "+e.Soak)
	}
	for _, approval := range inspect.ApprovalsOf(r) {
		lines = append(lines, strings.TrimSuffix("  Approved by "+approval.By+": "+approval.Comment, ": "))
	}
	if lines == nil {
		return []string{"  The gate had no class, target, query, soak or approval."}
	}
	return lines
}

func describeTargets(e *v1alpha1.Evidence) (lines []string) {
	for _, target := range e.Targets {
		lines = append(lines, strings.TrimSuffix(target.Name+" is "+target.Result+": "+target.Message, ": "))
	}
	return lines
}

func describeQueries(e *v1alpha1.Evidence) (lines []string) {
	for _, query := range e.Queries {
		lines = append(lines, strings.TrimSuffix(query.Path+" is "+query.Result+": "+strings.TrimSpace(query.Value+" "+query.Problem), ": "))
	}
	return lines
}
