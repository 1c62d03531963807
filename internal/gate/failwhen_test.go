package gate

import (
	"math"
	"testing"
	"time"

	"gate.sh/controller/pkg/evaluator"
)

func measured(values ...float64) (answer evaluator.Answer) {
	for _, v := range values {
		answer.Samples = append(answer.Samples, evaluator.Sample{Value: v})
	}
	return answer
}

func TestAFailWhenThatCannotBeReadOpensNothing(t *testing.T) {
	const (
		limit = `failWhen: [{promql: {query: errors}, min: 0.1}]`
		// The gate can do without its second target.
		either = `operation: {operator: Or}, targets: [{selector: {apiVersion: v1, kind: ConfigMap, name: lamp}}, {name: Other, selector: {apiVersion: v1, kind: ConfigMap, name: other}}], `
	)
	refused := evaluator.Answer{Problem: &evaluator.Problem{Message: "status 403"}}
	answering := func(answer evaluator.Answer, says string) func(*world) {
		return func(w *world) { w.answer = answer; w.see(lit); w.pass(2 * time.Hour); w.says(says) }
	}
	beside := func(other evaluator.Selection, says string) func(*world) {
		return func(w *world) {
			w.others = []evaluator.Selection{other}
			w.see(lit)
			w.pass(2 * time.Hour)
			w.says(says)
		}
	}
	opens, stops, fails := []string{"0s" + counting, "1h0m0s" + open}, []string{"0s" + unknown}, []string{"0s" + failedGate}
	tell(t, map[string]story{
		"a source that refuses":           {onLamp + soaking + limit, answering(refused, "spec.failWhen[0] cannot be checked"), stops},
		"with no soak too":                {onLamp + limit, answering(refused, "status 403"), stops},
		"where the limit also counts":     {onLamp + limit, answering(measured(0.5), "spec.failWhen[0] holds"), fails},
		"an empty answer is no failure":   {onLamp + soaking + limit, answering(measured(), "all rules hold"), opens},
		"nor is an idle series":           {onLamp + soaking + limit, answering(measured(math.NaN(), 0), "all rules hold"), opens},
		"which silences no other":         {onLamp + soaking + limit, answering(measured(math.NaN(), 0.5), "measured 0.5"), fails},
		"infinity past the limit fails":   {onLamp + soaking + limit, answering(measured(math.Inf(1)), "+Inf"), fails},
		"and within it is no measurement": {onLamp + soaking + limit, answering(measured(math.Inf(-1)), "-Inf"), stops},
		"a query that cannot be rendered": {onLamp + soaking + `failWhen: [{promql: {query: 'a{b="{{ .spec.params.c }}"}'}, min: 1}]`, answering(measured(), "cannot be rendered"), stops},
		"a limit that cannot":             {onLamp + soaking + `failWhen: [{promql: {query: a}, min: "{{ .spec.params.c }}"}]`, answering(measured(), "no key"), stops},

		"a target that is forbidden":      {either + soaking + `failWhen: [{field: targets.Other.met, equals: false}]`, beside(forbidden, "target Other is Unknown"), stops},
		"a value that is no number":       {either + soaking + `failWhen: [{field: targets.Other.object.data.state, min: 1}]`, beside(lit, "is not a number"), stops},
		"an absent field is no failure":   {either + soaking + `failWhen: [{field: targets.Other.object.data.errors, min: 1}]`, beside(lit, "all rules hold"), opens},
		"nor is it in a template":         {either + soaking + `failWhen: [{field: "{{ .targets.Other.object.data.errors }}", min: 1}]`, beside(lit, "all rules hold"), opens},
		"nor is a time that is yet to be": {either + soaking + `failWhen: [{field: targets.Other.object.data.failedAt, newerThan: 1h}]`, beside(lit, "all rules hold"), opens},
		"nor the body of a call not made": {onLamp + soaking + `external: [{name: a, url: "http://example.test/a", when: [{field: metadata.name, exists: false}]}], failWhen: [{field: external.a.json.bad, equals: true}]`, answering(measured(), "all rules hold"), opens},
		"the soak goes on where it stood": {onLamp + soaking + limit, func(w *world) {
			w.see(lit)
			w.pass(30 * time.Minute)
			answering(refused, "the soak stands still at 30m")(w)
			answering(measured(0), "all rules hold")(w)
		}, []string{"0s" + counting, "30m1s" + unknown, "2h30m0s" + counting, "3h0m0s" + open}},
		"an open gate stays open": {onLamp + limit, func(w *world) { w.see(lit); answering(refused, "all rules hold")(w) }, []string{"0s" + open}},
	})
}
