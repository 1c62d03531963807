package plugin

import (
	"bytes"
	"encoding/csv"
	"errors"
	"strings"
	"testing"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

func TestACellStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-2": "'-2", "@SUM(A1)": "'@SUM(A1)", "＝1": "'＝1", "\t=1": "' =1", "\r\n=1": "'  =1", `a;"=1`: `a;'"=1`,
		"1.10": "'1.10", "007": "'007", "12e345": "'12e345", "1234567890123456": "'1234567890123456",
		"v1.10": "v1.10", "1.2.3": "1.2.3", "42": "42", "a=b": "a=b", "inf": "inf", "a\x1b[2J": "a\uFFFD[2J",
	} {
		fixture.Equal(t, text, cell(text), want)
	}
	fixture.Equal(t, "several", cell("ann", "=bob"), "ann\n'=bob")
}

func TestNoTextOfARecordActs(t *testing.T) {
	const hostile = "=cmd\x1b[2J\n=cmd,\"=cmd"
	records := []v1alpha1.GateRecord{{Spec: v1alpha1.GateRecordSpec{
		Gate: v1alpha1.GateRef{Name: hostile}, RequestedBy: hostile, Events: []v1alpha1.RecordEvent{{By: hostile, Message: hostile}},
		Evidence: &v1alpha1.Evidence{
			Class: &v1alpha1.AppliedClass{Name: hostile}, Soak: hostile, Approvals: []v1alpha1.ApprovalEvidence{{By: hostile, Comment: hostile}},
			Targets: []v1alpha1.TargetEvidence{{Name: hostile, Message: hostile}}, Queries: []v1alpha1.QueryStatus{{Path: hostile, Value: hostile}},
		},
	}}}
	var sheet, terminal bytes.Buffer
	if err := errors.Join(printRecordsCSV(&sheet, records), printRecords(&terminal, records, true), printStory(&terminal, &records[0])); err != nil {
		t.Fatal(err)
	}
	if all := sheet.String() + terminal.String(); strings.Contains(all, "\x1b") || strings.Contains(all, "\n=") {
		t.Errorf("text has acted: %q", all)
	}
	rows, err := csv.NewReader(&sheet).ReadAll()
	if err != nil || len(rows) != 2 {
		t.Fatalf("want two rows, got %q, %v", rows, err)
	}
	for i, text := range rows[1] {
		if strings.HasPrefix(text, "=") {
			t.Errorf("%s is a formula: %q", rows[0][i], text)
		}
	}
}
