package gate

import (
	"strings"
	"testing"
	"time"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

func TestTheRequestersApproval(t *testing.T) {
	const role = "arn:aws:sts::111122223333:assumed-role/dev/"
	for name, c := range map[string]struct {
		condition, requestedBy, approver string
		counts                           bool
	}{
		"does not count":                     {"{}", "{username: ann, revision: v1}", "ann", false},
		"under another of their names":       {"{}", `{username: "` + role + `one", revision: v1}`, role + "two", false},
		"unless the condition allows it":     {"{allowSelf: true}", "{username: ann, revision: v1}", "ann", true},
		"or they requested another revision": {"{}", "{username: ann, revision: v0}", "ann", true},
		"someone else's counts":              {"{}", "{username: ann, revision: v1}", "bob", true},
	} {
		t.Run(name, func(t *testing.T) {
			spec := "revision: v1, when: [{approval: " + c.condition + "}]"
			play(t, spec, func(w *world) {
				w.settle()
				hash, subject := w.status.SpecHash, w.status.ApprovalSubject
				w.edit(spec + ", requestedBy: " + c.requestedBy)
				fixture.Equal(t, "the hashes", []string{w.status.SpecHash, w.status.ApprovalSubject}, []string{hash, subject})
				w.approve("v1", c.approver)
				fixture.Equal(t, "whether it is open", w.status.State == v1alpha1.Opened, c.counts)
				if !c.counts {
					w.says("does not count, since they requested this revision")
				}
			})
		})
	}
}

func TestAGateThatIsMadeAnew(t *testing.T) {
	entry := func(revision string, age time.Duration) v1alpha1.PassedRevision {
		return v1alpha1.PassedRevision{Revision: revision, Time: v1alpha1.NewTime(noon.Add(-age))}
	}
	past := func(revision string) *evaluator.Past {
		return &evaluator.Past{OriginalUID: "earlier", Revision: revision, Passed: []v1alpha1.PassedRevision{entry("v2", time.Hour), entry("v1", 2*time.Hour)}}
	}
	rollingBack := past("v1")
	rollingBack.RollbackUntil = v1alpha1.NewTime(noon.Add(10 * time.Minute))
	approved := func(age, recorded time.Duration) []evaluator.Decision {
		return []evaluator.Decision{{Created: noon.Add(-age), Recorded: new(noon.Add(-recorded)), GateApprovalSpec: v1alpha1.GateApprovalSpec{
			Decision: v1alpha1.Approved, By: v1alpha1.Approver{User: v1alpha1.User{Username: "ann"}, Groups: []string{"sre"}},
		}}}
	}
	policy := evaluator.Policy{Since: noon.Add(-time.Minute)}
	for name, c := range map[string]struct {
		records evaluator.Records
		// writes are those of a gate at v1, in two days.
		writes []string
	}{
		"is not evaluated while its records are searched, for a time": {evaluator.Records{Searching: true}, []string{"30s" + notMet}},
		"starts no rollback by being restored at an old revision":     {evaluator.Records{Past: past("v1")}, []string{"0s" + notMet}},
		"but by being given one":                                      {evaluator.Records{Past: past("v2")}, []string{"0s" + rollback, "1h0m0s" + notMet}},
		"ends a rollback at its old time":                             {evaluator.Records{Past: rollingBack}, []string{"0s" + rollback, "10m0s" + notMet}},
		"has an approval expire at its old time": {
			evaluator.Records{Past: past("v1"), Decisions: approved(23*time.Hour, 0), Policy: policy}, []string{"0s" + open, "1h0m0s" + notMet},
		},
		"believes no approval in a record that is older than the policy": {
			evaluator.Records{Past: past("v1"), Decisions: approved(time.Hour, time.Hour), Policy: policy}, []string{"0s" + notMet},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var subject string
			play(t, approving+"revision: v1", func(w *world) { w.settle(); subject = w.status.ApprovalSubject })
			for i := range c.records.Decisions {
				c.records.Decisions[i].Subject = subject
			}
			play(t, approving+"revision: v1", func(w *world) {
				w.records = c.records
				w.settle()
				w.pass(48 * time.Hour)
				fixture.Equal(t, "the writes", w.writes, c.writes)
				if c.records.Past != nil {
					fixture.Equal(t, "the passed revisions", w.status.PassedRevisions, c.records.Past.Passed)
					fixture.Equal(t, "the original UID", w.status.OriginalUID, "earlier")
				}
			})
		})
	}
}

// Records store the hash, so a release that gave another would restore nothing.
func TestTheHashOfTheRules(t *testing.T) {
	const spec = approving + "guards: [{repository: api}], revision: v1"
	hashOf := func(spec string) string { return evaluator.Compile(fixture.JSON("{" + spec + "}")).RulesHash("api") }
	fixture.Equal(t, "the hash", hashOf(spec), "a156e1413b5f5992")
	for other, isSame := range map[string]bool{
		strings.Replace(spec, "v1", "v2", 1):                                             true,
		spec + ", override: {state: Closed}, requestedBy: {username: ann, revision: v1}": true,
		spec + ", params: {a: b}":                                                        false,
		strings.Replace(spec, "api", "other", 1):                                         false,
		strings.Replace(spec, "sre", "dev", 1):                                           false,
	} {
		fixture.Equal(t, other, hashOf(other) == hashOf(spec), isSame)
	}
}
