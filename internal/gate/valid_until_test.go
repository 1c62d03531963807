package gate

import (
	"testing"
	"time"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

func TestValidUntil(t *testing.T) {
	const (
		never     = "never"
		until14   = `{dateRange: {until: "2026-06-05T14:00:00Z"}}`
		until16   = `{dateRange: {until: "2026-06-05T16:00:00Z"}}`
		from13    = `{dateRange: {from: "2026-06-05T13:00:00Z", until: "2026-06-05T15:00:00Z"}}`
		guards    = `guards: [{kind: Deployment}], `
		isOpen    = `{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: other}, validators: [{matchCondition: {type: Opened}}]}`
		heartbeat = `targets: [{selector: {apiVersion: v1, kind: ConfigMap, name: lamp}, validators: [{when: [{field: data.state, newerThan: 1h}]}]}], `
	)
	other := func(state, fields string) evaluator.Selection {
		return evaluator.Selection{Objects: []*object.Object{fixture.Object(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {namespace: shop, name: other, generation: 1},
  status: {observedGeneration: 1, conditions: [{type: Opened, status: "` + state + `"}], ` + fields + `}}`)}}
	}
	closesAt14, closesAt16 := other("True", `validUntil: "2026-06-05T14:00:00Z"`), other("True", `validUntil: "2026-06-05T16:00:00Z"`)
	sees := func(first evaluator.Selection, rest ...evaluator.Selection) func(*world) {
		return func(w *world) { w.others = rest; w.see(first) }
	}
	for name, c := range map[string]struct {
		spec   string
		script func(*world)
		// want is the time from noon, on a Friday.
		want string
	}{
		"no end":                          {onLamp, sees(lit), never},
		"the first window to end":         {"when: [" + until16 + ", " + until14 + "]", nil, "2h0m0s"},
		"an excluded window that starts":  {`when: [{dayOfWeek: {weekend: true}, negate: true}]`, nil, "12h0m0s"},
		"windows that take over":          {"or: [" + until14 + ", " + from13 + "]", nil, "3h0m0s"},
		"an alternative that has no end":  {"or: [{field: metadata.name, exists: true}, " + until14 + "]", nil, never},
		"an alternative that is not True": {"or: [{field: metadata.name, exists: false}, " + until14 + "]", nil, "2h0m0s"},
		"the window of an output":         {onLamp + "outputs: [{name: a, value: b, when: [" + until14 + "]}]", sees(lit), never},
		"the window of a validator":       {`targets: [{selector: {apiVersion: v1, kind: ConfigMap, name: lamp}, validators: [{when: [` + until14 + `]}]}]`, nil, "2h0m0s"},
		"an override, past a window":      {"when: [" + until14 + `], override: {state: Opened, until: "2026-06-05T16:00:00Z"}`, nil, "4h0m0s"},
		"an override with no end":         {"when: [" + until14 + "], override: {state: Opened}", nil, never},
		"a rollback": {onLamp + "allowRollback: {for: 1h}, revision: v1", func(w *world) {
			w.see(lit)
			w.edit(onLamp + "allowRollback: {for: 1h}, revision: v2")
			w.edit(onLamp + "allowRollback: {for: 1h}, revision: v1")
		}, "1h0m0s"},
		"the last approval that is needed": {approving + "revision: v1", func(w *world) { w.approve("v1", "a"); w.approve("v1", "b") }, "24h1m0s"},
		"a grace period": {`targets: [{selector: {apiVersion: v1, kind: ConfigMap, name: lamp}, gracePeriod: 5m, validators: [{when: [{field: data.state, equals: lit}]}]}]`,
			func(w *world) { w.see(lit); w.see(dark) }, "5m0s"},
		"an age, for a guard":              {guards + heartbeat, sees(lamp(`"2026-06-05T11:30:00Z"`)), "30m0s"},
		"an age, for no guard":             {heartbeat, sees(lamp(`"2026-06-05T11:30:00Z"`)), never},
		"a gate that it needs":             {"targets: [" + isOpen + "]", sees(closesAt14), "2h0m0s"},
		"also while that is out of view":   {"targets: [" + isOpen + "]", func(w *world) { w.see(closesAt14); w.see(failing); w.pass(time.Minute) }, "2h0m0s"},
		"an end that a circle keeps alive": {"targets: [" + isOpen + "]", func(w *world) { w.see(closesAt14); w.pass(2*time.Hour + time.Minute) }, never},
		"the later of two alternatives":    {"operation: {operator: Or}, targets: [" + isOpen + ", " + isOpen + "]", sees(closesAt14, closesAt16), "4h0m0s"},
		"a gate that must be closed":       {"operation: {invert: true}, targets: [" + isOpen + "]", sees(other("False", `opensAt: "2026-06-05T14:00:00Z"`)), "2h0m0s"},
		"a gate that has passed it": {`revision: v1, targets: [{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: other}, validators: [{passed: {}}]}]`,
			sees(other("True", `validUntil: "2026-06-05T14:00:00Z", passedRevisions: [{revision: v1}]`)), never},
		"a gate that it has latched": {"targets: [{latch: true, " + isOpen[1:] + "]", sees(closesAt14), never},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, c.spec, func(w *world) {
				w.settle()
				if c.script != nil {
					c.script(w)
				}
				got := never
				if w.status.ValidUntil != nil {
					got = w.status.ValidUntil.Sub(noon).String()
				}
				fixture.Equal(t, "state and end", []string{string(w.status.State), got}, []string{"Opened", c.want})
			})
		})
	}
	play(t, onLamp+"when: ["+until14+"]", func(w *world) {
		w.settle()
		fixture.Equal(t, "a closed gate has an end", w.status.ValidUntil != nil, false)
	})
}
