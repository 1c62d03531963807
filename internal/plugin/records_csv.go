package plugin

import (
	"cmp"
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

func printRecordsCSV(w io.Writer, all []v1alpha1.GateRecord) error {
	rows := [][]string{{
		"namespace", "gate", "revision", "outcome", "requested_by", "requester_verified", "requested_at", "passed_at",
		"approvers", "comments", "class", "class_generation", "soak", "targets", "queries", "events",
	}}
	for _, record := range all {
		r := &record.Spec
		evidence := cmp.Or(r.Evidence, &v1alpha1.Evidence{})
		var class, generation, verified string
		if evidence.Class != nil {
			class, generation = evidence.Class.Name, strconv.FormatInt(evidence.Class.Generation, 10)
		} else if r.Entry != nil {
			class = r.Entry.ClassName
		}
		if r.RequestedBy != "" {
			verified = strconv.FormatBool(r.RequesterVerified)
		}
		var comments, events []string
		for _, approval := range inspect.ApprovalsOf(r) {
			if approval.Comment != "" {
				comments = append(comments, approval.By+": "+approval.Comment)
			}
		}
		for _, e := range r.Events {
			events = append(events, describeEvent(e))
		}
		rows = append(rows, []string{
			cell(record.Namespace), cell(r.Gate.Name), cell(string(r.Revision)), string(r.Outcome), cell(r.RequestedBy), verified, instant(r.RequestedAt), instant(r.PassedAt),
			cell(approversOf(r)...), cell(comments...), cell(class), generation, cell(evidence.Soak), cell(inspect.DescribeTargets(evidence)...), cell(inspect.DescribeQueries(evidence)...), cell(events...),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func describeEvent(e v1alpha1.RecordEvent) string {
	text := instant(&e.Time) + " " + string(e.Type)
	if e.By != "" {
		text += " by " + markUnverified(e.By, e.Verified)
	}
	return strings.TrimSuffix(text+": "+e.Message, ": ")
}

// formulaStart is where a spreadsheet could see one. In some languages it splits cells at semicolons, whatever the quotes.
var formulaStart = regexp.MustCompile(`(^|;)([ "]*[-=+@＝＋－＠])`)

// cell has one line for each value. An apostrophe goes before whatever a spreadsheet would run, or would change by
// reading it as a number, as it would the revision 1.10.
func cell(values ...string) string {
	lines := make([]string, len(values))
	for i, text := range values {
		lines[i] = formulaStart.ReplaceAllString(safeLine(text), "$1'$2")
	}
	if len(lines) == 1 && changesAsNumber(lines[0]) {
		return "'" + lines[0]
	}
	return strings.Join(lines, "\n")
}

var decimal = regexp.MustCompile(`^\d+(\.\d*)?([eE][-+]?\d+)?$`)

// changesAsNumber goes by the 11 digits that a spreadsheet shows.
func changesAsNumber(text string) bool {
	number, _ := strconv.ParseFloat(text, 64) // one that is too large gives an infinity
	return decimal.MatchString(text) && strconv.FormatFloat(number, 'G', 11, 64) != text
}
