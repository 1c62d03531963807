package evaluator

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

func TestWhereAnApprovalMayStand(t *testing.T) {
	for spec, want := range map[string]string{
		`or: [{approval: {count: 2, users: [a], groups: [b]}}]`:                 "",
		`when: [{approval: {}, negate: true}]`:                                  "spec.when[0].negate: an approval cannot be negated",
		`when: [{approval: {}, equals: a}]`:                                     "goes only with field",
		`when: [{approval: {count: 2, users: [a, a]}}]`:                         "count: is 2, but users names only 1",
		`when: [{approval: {expireAfter: 0s}}]`:                                 "expireAfter: must be at least 1s",
		`when: [` + strings.Repeat(`{approval: {}}, `, 9) + `]`:                 "spec.when[8].approval: a gate may have 8",
		onPods("") + `, failWhen: [{approval: {}}]`:                             "spec.failWhen[0].approval: goes only in",
		onPods("") + `, outputs: [{name: a, value: b, when: [{approval: {}}]}]`: "goes only in",
		whenOnPods(`approval: {}`):                                              "goes only in",
	} {
		wantError(t, spec, Compile(fixture.JSON("{"+spec+"}")).Err(), want)
	}
	wantError(t, "a ClusterGate", Compile(fixture.JSON(`{when: [{approval: {}}]}`)).For(types.NamespacedName{Name: "g"}).Err(), "a ClusterGate cannot be approved")
}

// A release that gave another subject would void every approval. The sums are of the JSON beside them.
func TestSubjectsAreStable(t *testing.T) {
	own := Compile(fixture.JSON(`{revision: v1, when: [{approval: {}}], override: {state: Closed}}`))
	fixture.Equal(t, `{"revision":"v1","when":[{"approval":{}}]}`, own.subject.present, "7168ba3462e9c39afe3e21838e3e4435a227f931c70948d0a465e3c5d28c9037")
	class := compileClass(`parameters: [{name: a, type: integer, default: 1}], rules: {when: [{approval: {}}]}`)
	for _, spec := range []string{`revision: v1`, `revision: v1, params: {a: 1}, evaluationPeriod: 1m`} {
		fixture.Equal(t, `{"className":"c","revision":"v1","params":{"a":1}}`, ofClass(class, spec).subject.present, "5e3cd6dfc661b6c408f3cb103d13205df5ee27cc2ddb3e8655b9c74786e2e012")
	}
}

// The model goes person by person, and by the manual's words.
func TestDecisionsAgainstAModel(t *testing.T) {
	const robot, named = "system:serviceaccount:shop:robot", "system:serviceaccount:shop:named"
	p := Compile(fixture.JSON(`{revision: v1, when: [{approval: {count: 2, groups: [sre], users: ["` + named + `"], expireAfter: 25s}}]}`))
	gate, start := fixture.Object(`{metadata: {namespace: shop, name: g}}`), time.Unix(1e9, 0)
	fixture.Check(t, func(t *rapid.T) {
		decisions := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) (d Decision) {
			d.By.Username = rapid.SampledFrom([]string{"a", "b", named, robot}).Draw(t, "name")
			d.By.Groups = rapid.SampledFrom([][]string{{"sre"}, {"sre"}, {"other"}}).Draw(t, "groups")
			d.Decision = rapid.SampledFrom([]v1alpha1.Decision{v1alpha1.Approved, v1alpha1.Approved, v1alpha1.Approved, v1alpha1.Rejected}).Draw(t, "decision")
			d.Subject = rapid.SampledFrom([]string{p.subject.present, p.subject.present, "other"}).Draw(t, "subject")
			d.Created = start.Add(time.Duration(rapid.SampledFrom([]int{30, 20, 16, 15, 10, 9}).Draw(t, "second")) * time.Second)
			return d
		}), 0, 12).Draw(t, "decisions")
		now, approvers, rejected := start.Add(40*time.Second), 0, false
		for _, name := range []string{"a", "b", named, robot} {
			var lastRejection, lastApproval, lastCounting time.Time
			for _, d := range decisions {
				if d.By.Username == name && d.Decision == v1alpha1.Rejected && (name == named || name != robot && d.By.Groups[0] == "sre") {
					lastRejection = slices.MaxFunc([]time.Time{lastRejection, d.Created}, time.Time.Compare)
				} else if d.By.Username == name && (name == named || name != robot && d.By.Groups[0] == "sre") && d.Created.Sub(start) >= 10*time.Second {
					lastApproval = slices.MaxFunc([]time.Time{lastApproval, d.Created}, time.Time.Compare)
					if d.Subject == p.subject.present && now.Sub(d.Created) < 25*time.Second {
						lastCounting = slices.MaxFunc([]time.Time{lastCounting, d.Created}, time.Time.Compare)
					}
				}
			}
			rejected = rejected || !lastRejection.IsZero() && !lastApproval.After(lastRejection)
			if lastCounting.After(lastRejection) {
				approvers++
			}
		}
		v := p.Evaluate(Input{Gate: gate, Now: now, Approvals: Approvals{Policy: Policy{Since: start}, Decisions: func(string) []Decision { return decisions }}})
		if v.Result != truth.Of(approvers >= 2 && !rejected) || v.Stalled != rejected || len(v.Status.Approvals[0].ApprovedBy) != approvers {
			t.Fatalf("want %d approvers and rejected=%t, got %s: %s", approvers, rejected, v.Result, v.Message)
		}
	})
}
