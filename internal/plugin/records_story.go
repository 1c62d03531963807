package plugin

import (
	"fmt"
	"io"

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
		for _, line := range inspect.DescribeEvidence(r) {
			lines = append(lines, "  "+line)
		}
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
