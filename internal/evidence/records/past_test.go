package records

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// record was last written, and passed, on that day of January. It is the current one if it has the hash of some rules.
func record(revision string, day int, outcome, rules, more string) *v1alpha1.GateRecord {
	at := fmt.Sprintf("2027-01-%02dT00:00:00Z", day)
	r := &v1alpha1.GateRecord{}
	if err := json.Unmarshal(fixture.JSON(fmt.Sprintf(`{metadata: {labels: {gate.sh/original-uid: first, gate.sh/current: %q}},
  spec: {revision: %s, outcome: %s, updatedAt: %q, entry: {revision: %[2]s, time: %[4]q}, %s}}`, rules, revision, outcome, at, more)), r); err != nil {
		panic(err)
	}
	if outcome == "Waiting" {
		r.Spec.Entry = nil
	}
	return r
}

func TestWhatAGateTakesBack(t *testing.T) {
	const rollback = `{type: RolledBack, time: "2027-01-05T00:00:00Z", until: "2027-01-05T01:00:00Z"}`
	for name, c := range map[string]struct {
		records []*v1alpha1.GateRecord
		want    string
	}{
		"both lists, the newest first": {[]*v1alpha1.GateRecord{
			record("v1", 1, "Passed", "", ""), record("v5", 5, "Waiting", "same", ""), record("v3", 3, "Overridden", "", ""), record("v2", 2, "Rejected", "", ""), record("v4", 4, "Withdrawn", "", ""),
		}, "at v5, passed v3 v1, withdrawn v4 v2"},
		"nothing with other rules":       {[]*v1alpha1.GateRecord{record("v1", 1, "Passed", "other", "")}, "nothing"},
		"or without a current record":    {[]*v1alpha1.GateRecord{record("v1", 1, "Passed", "", "")}, "nothing"},
		"of two, the later one decides":  {[]*v1alpha1.GateRecord{record("v1", 1, "Passed", "same", ""), record("v2", 2, "Passed", "other", "")}, "nothing"},
		"a rollback keeps its end":       {[]*v1alpha1.GateRecord{record("v1", 5, "Passed", "same", "events: ["+rollback+"]")}, "at v1, passed v1, withdrawn, until 01:00"},
		"unless it was asked for before": {[]*v1alpha1.GateRecord{record("v1", 5, "Passed", "same", "events: ["+rollback+", {type: Requested}]")}, "at v1, passed v1, withdrawn"},
	} {
		got := "nothing"
		if past := pastOf(c.records, "same"); past != nil {
			list := func(name string, entries []v1alpha1.PassedRevision) string {
				for _, entry := range entries {
					name += " " + entry.Revision
				}
				return name
			}
			got = strings.Join([]string{"at " + past.Revision, list("passed", past.Passed), list("withdrawn", past.Withdrawn)}, ", ")
			if past.RollbackUntil != nil {
				got += past.RollbackUntil.Format(", until 15:04")
			}
		}
		fixture.Equal(t, name, got, c.want)
	}
}

func TestWhichDecisionsAGateTakesBack(t *testing.T) {
	const decisions = `decisions: [{gateUID: first, decision: Approved, by: {username: ann}}, {gateUID: first, decision: Rejected, by: {username: bob}},
  {gateUID: second, decision: Approved, by: {username: cy}}]`
	for outcome, want := range map[string][]string{"Waiting": {"bob"}, "Withdrawn": {"bob"}, "Overridden": {"bob"}, "Passed": {"ann", "bob"}} {
		var got []string
		for _, d := range DecisionsIn(record("v1", 1, outcome, "", decisions), "second") {
			got = append(got, d.By.Username)
		}
		fixture.Equal(t, "the deciders when "+outcome, got, want)
	}
}
