package inspect

import (
	"encoding/json"
	"testing"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

func TestWhichGuardsOverlap(t *testing.T) {
	for pair, want := range map[string]string{
		`{kind: Job}, {repository: api}`:                                       "yes",
		`{kind: Job}, {kind: Deployment, repository: api}`:                     "no",
		`{kind: Job, name: a}, {name: a, repository: api}`:                     "yes",
		`{name: a, repository: api}, {name: b, repository: api}`:               "no",
		`{repository: nginx}, {repository: a/b, mirrors: [docker.io/nginx]}`:   "yes",
		`{repository: api}, {repository: web}`:                                 "no",
		`{matchLabels: {a: b, c: d}}, {matchLabels: {a: b}}`:                   "yes",
		`{matchLabels: {a: b, c: d}}, {matchLabels: {a: b, c: e}}`:             "no",
		`{kind: Deployment, matchLabels: {a: b}}, {repository: api}`:           "unsure",
		`{kind: Deployment, matchLabels: {a: b}}, {kind: Deployment, name: a}`: "unsure",
	} {
		var guards []v1alpha1.Guard
		if err := json.Unmarshal(fixture.JSON("["+pair+"]"), &guards); err != nil {
			t.Fatal(err)
		}
		for i := range guards {
			a, b := guards[i], guards[1-i]
			got := map[[2]bool]string{{true, true}: "yes", {false, true}: "unsure", {false, false}: "no"}[[2]bool{overlap(a, b, false), overlap(a, b, true)}]
			fixture.Equal(t, pair, got, want)
		}
	}
}
