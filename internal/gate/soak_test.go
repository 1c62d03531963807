package gate

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

const (
	failedGate = " Closed Failed"
	tooLate    = " Closed DeadlineExceeded"

	// An hour is saved every 3m20s.
	soaking     = `consolidation: {for: 1h}, `
	onApp       = `targets: [{name: App, selector: {apiVersion: example.com/v1, kind: App, name: app}, validators: [{ready: {}}]}], `
	graceful    = `targets: [{name: Lamp, gracePeriod: 5m, selector: {apiVersion: v1, kind: ConfigMap, name: lamp}, validators: [{when: [{field: data.state, equals: lit}]}], failWhen: [{field: data.state, equals: broken}]}], `
	lenientCall = `external: [{name: a, url: "http://example.test/a", gracePeriod: 25s}], `
)

var forbidden = evaluator.Selection{Problem: &evaluator.Problem{Reason: v1alpha1.ReasonForbidden, Message: "no grant"}}

func app(generation int, ready string) evaluator.Selection {
	return evaluator.Selection{Objects: []*object.Object{fixture.Object(fmt.Sprintf(
		`{metadata: {name: app, generation: %d}, status: {observedGeneration: 1, conditions: [{type: Ready, status: %q}]}}`, generation, ready))}}
}

// turns leaves out the writes that changed neither the state nor the reason.
func (w *world) turns() []string {
	return slices.CompactFunc(slices.Clone(w.writes), func(a, b string) bool { return a[strings.Index(a, " "):] == b[strings.Index(b, " "):] })
}

func (w *world) says(part string) {
	w.t.Helper()
	if message := w.status.Conditions[0].Message; !strings.Contains(message, part) {
		w.t.Errorf("at %s, %q is missing from: %s", w.now.Sub(noon), part, message)
	}
}

// down lets time pass with no controller, and starts one.
func (w *world) down(d time.Duration, target evaluator.Selection) {
	w.now = w.now.Add(d)
	w.restart(target)
}

type story struct {
	spec   string
	script func(*world)
	turns  []string
}

func tell(t *testing.T, stories map[string]story) {
	for name, c := range stories {
		t.Run(name, func(t *testing.T) { fixture.Equal(t, "turns", play(t, c.spec, c.script).turns(), c.turns) })
	}
}

func TestSoak(t *testing.T) {
	tell(t, map[string]story{
		"it opens after its length, in 20 writes and no evaluation between them": {onLamp + soaking,
			func(w *world) {
				w.see(dark)
				w.see(lit)
				w.pass(21 * time.Minute)
				w.says("the soak is at 20m of 1h")
				fixture.Equal(w.t, "expected end", w.status.Soak.ExpectedEnd.Time, noon.Add(time.Hour))
				w.pass(time.Hour)
				fixture.Equal(w.t, "writes", len(w.writes), 20)
				fixture.Equal(w.t, "confirmations", strings.Count(strings.Join(w.log, " "), "confirm"), 19)
			},
			[]string{"0s" + notMet, "0s" + counting, "1h0m0s" + open}},
		"days count as 24 hours": {onLamp + `consolidation: {for: 1.5d}`,
			func(w *world) { w.see(lit); w.pass(48 * time.Hour) },
			[]string{"0s" + counting, "36h0m0s" + open}},
		"a short one is saved once a second": {onLamp + `consolidation: {for: 3500ms}`,
			func(w *world) { w.see(lit); w.pass(time.Minute); fixture.Equal(w.t, "writes", len(w.writes), 5) },
			[]string{"0s" + counting, "3.5s" + open}},
		"events do not hurry it": {onLamp + soaking,
			func(w *world) {
				for range 100 {
					w.see(lit)
					w.pass(time.Minute)
				}
			},
			[]string{"0s" + counting, "1h0m0s" + open}},
		"one False starts it again": {onLamp + soaking,
			func(w *world) { w.see(lit); w.pass(59 * time.Minute); w.see(dark); w.see(lit); w.pass(2 * time.Hour) },
			[]string{"0s" + counting, "59m0s" + notMet, "59m0s" + counting, "1h59m0s" + open}},
		"and so does one Unknown": {onLamp + soaking,
			func(w *world) {
				w.see(lit)
				w.pass(30 * time.Minute)
				w.see(forbidden)
				w.see(lit)
				w.pass(2 * time.Hour)
			},
			[]string{"0s" + counting, "30m0s" + unknown, "30m0s" + counting, "1h30m0s" + open}},
		"even if it could not be written": {onLamp + soaking,
			func(w *world) {
				w.see(lit)
				w.pass(30 * time.Minute)
				w.failWrites = true
				w.see(dark)
				w.failWrites = false
				w.see(lit)
				w.pass(2 * time.Hour)
			},
			[]string{"0s" + counting, "1h30m0s" + open}},
		"it stands still during a hold": {onLamp + soaking,
			func(w *world) {
				w.see(lit)
				w.pass(31 * time.Minute)
				w.see(failing)
				w.pass(time.Minute)
				w.says("the soak stands still at 30m of 1h")
				w.see(lit)
				w.pass(time.Hour)
			},
			[]string{"0s" + counting, "31m5s" + unknown, "32m0s" + counting, "1h1m0s" + open}},
		"and is lost when that goes stale": {onLamp + soaking,
			func(w *world) {
				w.see(lit)
				w.pass(30 * time.Minute)
				w.see(failing)
				w.pass(3 * time.Minute)
				w.see(lit)
				w.pass(2 * time.Hour)
			},
			[]string{"0s" + counting, "30m5s" + unknown, "33m0s" + counting, "1h33m0s" + open}},
		"it stands still while a status is merely stale, however long": {onApp + soaking,
			func(w *world) {
				w.see(app(1, "True"))
				w.pass(30 * time.Minute)
				w.see(app(2, "True"))
				w.pass(time.Hour)
				w.says("is stale")
				w.see(app(1, "True"))
				w.pass(time.Hour)
			},
			[]string{"0s" + counting, "2h0m0s" + open}},
		"a stale status starts none": {onApp + soaking,
			func(w *world) { w.see(app(2, "True")); w.pass(2 * time.Hour) },
			[]string{"0s" + waiting}},
		"a new owner goes on from what was saved, and counts none of the time between": {onLamp + soaking,
			func(w *world) {
				w.see(lit)
				w.pass(32 * time.Minute)
				before := len(w.writes)
				w.down(5*time.Hour, loading)
				w.see(lit)
				fixture.Equal(w.t, "writes at the restart", len(w.writes), before)
				w.pass(time.Hour)
			},
			[]string{"0s" + counting, "6h2m0s" + open}},
		"a process that stood still has observed nothing": {onLamp + soaking,
			func(w *world) {
				w.see(lit)
				w.pass(30 * time.Minute)
				w.now = w.now.Add(5 * time.Hour)
				w.see(lit)
				w.pass(time.Hour)
			},
			[]string{"0s" + counting, "6h0m0s" + open}},
		"with a count, both must be met": {onLamp + `consolidation: {for: 1h, count: 3, delay: 45m}`,
			func(w *world) { w.see(lit); w.pass(2 * time.Hour) },
			[]string{"0s" + counting, "1h30m0s" + open}},
		"an edit starts it again, and closes an open gate": {onLamp + soaking + `revision: v1`,
			func(w *world) {
				w.see(lit)
				w.pass(2 * time.Hour)
				w.edit(onLamp + soaking + `revision: v2`)
				w.pass(2 * time.Hour)
			},
			[]string{"0s" + counting, "1h0m0s" + open, "2h0m0s" + counting, "3h0m0s" + open}},
		"a gate that has closed soaks afresh": {onLamp + soaking,
			func(w *world) { w.see(lit); w.pass(time.Hour); w.see(dark); w.see(lit); w.pass(2 * time.Hour) },
			[]string{"0s" + counting, "1h0m0s" + open, "1h0m0s" + notMet, "1h0m0s" + counting, "2h0m0s" + open}},
		"an override is no evidence": {onLamp + soaking + `override: {state: Opened, until: "2026-06-05T14:00:00Z"}`,
			func(w *world) { w.see(lit); w.pass(5 * time.Hour) },
			[]string{"0s Opened Overridden", "2h0m0s" + counting, "3h0m0s" + open}},
		"failWhen ends it, although the rules hold": {onLamp + soaking + `failWhen: [{time: {after: "12:30", before: "12:39"}}]`,
			func(w *world) { w.see(lit); w.pass(2 * time.Hour) },
			[]string{"0s" + counting, "30m0s" + failedGate, "39m1s" + counting, "1h39m1s" + open}},
		"it stands still while the query of a failWhen is out of sight": {onLamp + soaking + `failWhen: [{promql: {query: errors}, min: 1}]`,
			func(w *world) {
				w.answer.Problem = failing.Problem
				w.see(lit)
				w.pass(5 * time.Hour)
				w.answer.Problem = nil
				w.see(lit)
				w.pass(2 * time.Hour)
			},
			[]string{"0s" + unknown, "5h0m0s" + counting, "6h0m0s" + open}},
		"and while a server has asked not to be called": {`external: [{name: a, url: "http://example.test/a", continueOnError: true}], consolidation: {for: 5m}`,
			func(w *world) { w.settle(); w.respond(429, 5*time.Minute); w.pass(5 * time.Minute); w.respond(200, 0) },
			[]string{"0s" + counting}},
		"it runs while a call is under way": {`external: [{name: a, url: "http://example.test/a"}], consolidation: {for: 1m, delay: 1s}`,
			func(w *world) {
				w.settle()
				for range 14 {
					w.respond(200, 0)
					w.pass(5 * time.Second)
				}
			},
			[]string{"0s" + counting, "1m0s" + open}},
	})
}

func TestNoGateOpensWithoutHavingSoaked(t *testing.T) {
	const length = 10 * time.Minute
	opened := 0
	fixture.Check(t, func(r *rapid.T) {
		type move struct {
			what int
			wait time.Duration
		}
		moves := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) move {
			return move{rapid.IntRange(0, 7).Draw(r, "what"), time.Duration(rapid.IntRange(0, 400).Draw(r, "seconds")) * time.Second}
		}), 1, 12).Draw(r, "moves")
		var fault string
		play(t, onLamp+`revision: v1, consolidation: {for: 10m}`, func(w *world) {
			var observed time.Duration // in sight and True, since the last False
			for _, m := range moves {
				switch m.what {
				case 0:
					observed = 0
					w.see(dark)
				case 1:
					w.see(failing)
				case 2:
					w.down(m.wait, lit)
				default:
					w.see(lit)
				}
				w.pass(m.wait)
				if m.what > 1 {
					observed += m.wait
				}
				if len(w.status.PassedRevisions) > 0 {
					opened++
					if observed < length {
						fault = fmt.Sprintf("passed after %s of evidence: %v", observed, w.writes)
					}
					return
				}
			}
		})
		if fault != "" {
			r.Fatal(fault)
		}
	})
	if opened == 0 {
		t.Error("no soak came to its end")
	}
}

func TestGracePeriod(t *testing.T) {
	const callFailed = " Closed ExternalCallFailed"
	tell(t, map[string]story{
		"a lapse within it closes nothing": {graceful,
			func(w *world) {
				w.see(lit)
				w.see(dark)
				w.pass(4 * time.Minute)
				w.says("in its grace period until 2026-06-05T12:05:00Z")
				w.see(lit)
				w.pass(time.Hour)
			},
			[]string{"0s" + open}},
		"a longer one does": {graceful,
			func(w *world) { w.see(lit); w.pass(time.Minute); w.see(dark); w.pass(time.Hour) },
			[]string{"0s" + open, "6m0s" + notMet}},
		"a target that was never True has none": {graceful,
			func(w *world) { w.see(dark); w.pass(time.Hour) },
			[]string{"0s" + notMet}},
		"it opens no gate": {graceful + `when: [{time: {after: "12:02"}}]`,
			func(w *world) { w.see(lit); w.see(dark); w.pass(time.Hour) },
			[]string{"0s" + notMet}},
		"a crash loop cannot keep the gate open": {graceful,
			func(w *world) {
				for range 3 {
					w.see(lit)
					w.pass(2 * time.Minute)
					w.see(dark)
					w.pass(2 * time.Minute)
				}
			},
			[]string{"0s" + open, "7m0s" + notMet, "8m0s" + open, "10m0s" + notMet}},
		"as long a time of True renews it": {graceful,
			func(w *world) {
				for range 3 {
					w.see(lit)
					w.pass(5 * time.Minute)
					w.see(dark)
					w.pass(4 * time.Minute)
				}
			},
			[]string{"0s" + open}},
		"a restart does not": {graceful,
			func(w *world) {
				w.see(lit)
				w.see(dark)
				w.pass(3 * time.Minute)
				w.restart(loading)
				w.see(dark)
				w.pass(time.Hour)
			},
			[]string{"0s" + open, "5m0s" + notMet}},
		"nor does a hold lengthen it": {graceful,
			func(w *world) { w.see(lit); w.see(dark); w.pass(4 * time.Minute); w.see(failing); w.pass(time.Hour) },
			[]string{"0s" + open, "5m0s" + notMet, "6m0s" + unknown}},
		"--stale-after does not shorten it": {graceful,
			func(w *world) { w.see(lit); w.see(failing); w.pass(time.Hour) },
			[]string{"0s" + open, "7m0s" + unknown}},
		"failure ends it at once": {graceful,
			func(w *world) { w.see(lit); w.see(dark); w.pass(time.Minute); w.see(lamp("broken")) },
			[]string{"0s" + open, "1m0s" + failedGate}},
		"the gate's own too": {graceful + `failWhen: [{time: {after: "12:01"}}]`,
			func(w *world) { w.see(lit); w.see(dark); w.pass(time.Hour) },
			[]string{"0s" + open, "1m0s" + failedGate}},
		"and a refused read": {graceful,
			func(w *world) { w.see(lit); w.see(forbidden) },
			[]string{"0s" + open, "0s" + unknown}},
		"and an edit": {graceful,
			func(w *world) { w.see(lit); w.see(dark); w.pass(time.Minute); w.edit(graceful + `revision: v2`) },
			[]string{"0s" + open, "1m0s" + notMet}},
		"it stops a soak's clock": {graceful + soaking,
			func(w *world) {
				w.see(lit)
				w.pass(30 * time.Minute)
				w.see(dark)
				w.pass(4 * time.Minute)
				w.see(lit)
				w.pass(time.Hour)
			},
			[]string{"0s" + counting, "1h4m0s" + open}},
		"and its end loses the soak": {graceful + soaking,
			func(w *world) {
				w.see(lit)
				w.pass(30 * time.Minute)
				w.see(dark)
				w.pass(6 * time.Minute)
				w.see(lit)
				w.pass(2 * time.Hour)
			},
			[]string{"0s" + counting, "35m0s" + notMet, "36m0s" + counting, "1h36m0s" + open}},
		"it stops no call": {graceful + `external: [{name: a, url: "http://example.test/a"}]`,
			func(w *world) { w.see(lit); w.respond(200, 0); w.pass(time.Second); w.see(dark); w.respond(500, 0) },
			[]string{"0s" + open, "1s" + callFailed}},
		"a call that fails within its own is made again sooner": {lenientCall,
			func(w *world) {
				w.settle()
				w.respond(200, 0)
				w.pass(time.Minute)
				w.respond(503, 0)
				w.says("call a failed: status 503 (in its grace period")
				w.pass(10 * time.Second)
				w.respond(200, 0)
				w.pass(50 * time.Second)
			},
			[]string{"0s" + open}},
		"and closes the gate at its end, although the next call hangs": {lenientCall,
			func(w *world) {
				w.settle()
				w.respond(200, 0)
				w.pass(time.Minute)
				w.respond(503, 0)
				w.pass(30 * time.Second)
				w.respond(503, 0)
			},
			[]string{"0s" + open, "1m25s" + unknown, "1m30s" + callFailed}},
		"one that is over does not close a gate that does without the call": {`external: [{name: a, url: "http://example.test/a", gracePeriod: 25s, continueOnError: true}]`,
			func(w *world) {
				w.settle()
				w.respond(200, 0)
				for range 5 {
					w.pass(time.Minute)
					w.respond(503, 0)
				}
			},
			[]string{"0s" + open}},
		"nor one that now skips it": {onLamp + `external: [{name: a, url: "http://example.test/a"},
			{name: b, url: "http://example.test/b", gracePeriod: 25s, when: [{field: external.a.status, equals: 200}]}]`,
			func(w *world) {
				w.see(lit)
				w.respond(200, 0)
				w.respond(200, 0)
				w.pass(time.Minute)
				w.respond(200, 0)
				w.respond(503, 0)
				w.pass(10 * time.Second)
				for range 5 {
					w.respond(204, 0)
					w.pass(time.Minute)
				}
			},
			[]string{"0s" + open}},
		"failWhen ends only one that the gate stands on": {strings.Replace(graceful, "]}], failWhen: [{field: data.state, equals: broken}]}]", "]}]}, {selector: {apiVersion: v1, kind: Pod}}]", 1) +
			`operation: {operator: Or}, external: [{name: a, url: "http://example.test/a"}], failWhen: [{field: metadata.name, exists: true}]`,
			func(w *world) {
				w.others = []evaluator.Selection{lit}
				w.see(lit)
				w.respond(200, 0)
				w.pass(time.Second)
				w.see(dark)
				w.respond(200, 0)
			},
			[]string{"0s" + open}},
		"time without a controller does not renew it": {graceful,
			func(w *world) {
				w.see(lit)
				w.see(dark)
				w.pass(4 * time.Minute)
				w.see(lit)
				w.pass(2 * time.Second)
				w.down(6*time.Minute, lit)
				w.see(dark)
			},
			[]string{"0s" + open, "10m2s" + notMet}},
		"nor does a hold": {strings.Replace(graceful, "5m", "1m", 1),
			func(w *world) {
				w.see(lit)
				w.see(dark)
				w.pass(50 * time.Second)
				w.see(lit)
				w.see(failing)
				w.pass(70 * time.Second)
				w.see(lit)
				w.see(dark)
			},
			[]string{"0s" + open, "2m0s" + notMet}},
		"failWhen sees the call as it is": {lenientCall + `failWhen: [{field: external.a.status, equals: 410}]`,
			func(w *world) { w.settle(); w.respond(200, 0); w.pass(time.Minute); w.respond(410, 0) },
			[]string{"0s" + open, "1m0s" + failedGate}},
	})
}

func TestDeadline(t *testing.T) {
	const limited = onLamp + `deadline: 1h, `
	tell(t, map[string]story{
		"a gate that has not opened fails, which is not final": {limited,
			func(w *world) {
				w.see(dark)
				w.pass(2 * time.Hour)
				fixture.Equal(w.t, "last condition", w.status.Conditions[3].Type, "Stalled")
				w.see(lit)
			},
			[]string{"0s" + notMet, "1h0m0s" + tooLate, "2h0m0s" + open}},
		"an opening spends it, through a restart": {limited,
			func(w *world) { w.see(lit); w.see(dark); w.pass(2 * time.Hour); w.restart(dark); w.pass(2 * time.Hour) },
			[]string{"0s" + open, "0s" + notMet}},
		"a restart does not renew it": {limited,
			func(w *world) { w.see(dark); w.down(50*time.Minute, dark); w.pass(time.Hour) },
			[]string{"0s" + notMet, "1h0m0s" + tooLate}},
		"nor does an override": {limited,
			func(w *world) {
				w.see(dark)
				w.pass(30 * time.Minute)
				w.edit(limited + `override: {state: Closed, until: "2026-06-05T13:30:00Z"}`)
				w.pass(2 * time.Hour)
			},
			[]string{"0s" + notMet, "30m0s Closed Overridden", "1h30m0s" + tooLate}},
		"a new revision does": {limited + `revision: v1`,
			func(w *world) {
				w.see(dark)
				w.pass(2 * time.Hour)
				w.edit(limited + `revision: v2`)
				w.pass(2 * time.Hour)
			},
			[]string{"0s" + notMet, "1h0m0s" + tooLate, "2h0m0s" + notMet, "3h0m0s" + tooLate}},
		"a hold does not put it off, and the error still shows": {limited,
			func(w *world) {
				w.see(dark)
				w.pass(time.Hour - time.Second)
				w.see(failing)
				w.pass(2 * time.Second)
				fixture.Equal(w.t, "reason of Closed", w.status.Conditions[1].Reason, "EvaluationError")
			},
			[]string{"0s" + notMet, "1h0m0s" + tooLate}},
		"so does a count, while a call is under way": {`external: [{name: a, url: "http://example.test/a"}], consolidation: {count: 5}, deadline: 30s`,
			func(w *world) {
				w.settle()
				for range 5 {
					w.respond(200, 0)
					w.pass(10 * time.Second)
				}
			},
			[]string{"0s" + counting, "30s" + tooLate, "40s" + open}},
		"a soak goes on past it": {limited + `consolidation: {for: 40m}`,
			func(w *world) { w.see(dark); w.pass(30 * time.Minute); w.see(lit); w.pass(time.Hour) },
			[]string{"0s" + notMet, "30m0s" + counting, "1h0m0s" + tooLate, "1h10m0s" + open}},
	})
}

func TestAgesWakeTheGate(t *testing.T) {
	aged := func(operator string) string {
		return `targets: [{selector: {apiVersion: v1, kind: ConfigMap, name: lamp}, validators: [{when: [{field: data.state, ` + operator + `: 1d}]}]}]`
	}
	script := func(w *world) {
		w.see(lamp(`"2026-06-04T15:00:00+02:00"`))
		w.pass(100 * time.Hour)
		fixture.Equal(w.t, "next wake", w.wake, time.Time{})
	}
	tell(t, map[string]story{
		"newerThan": {aged("newerThan"), script, []string{"0s" + open, "1h0m0s" + notMet}},
		"olderThan": {aged("olderThan"), script, []string{"0s" + notMet, "1h0m0s" + open}},
	})
}

func TestQueriesInStatus(t *testing.T) {
	const onErrors = onLamp + `when: [{promql: {query: errors}, max: 0.1}]`
	measure := func(w *world, value float64) {
		w.target, w.answer = lit, evaluator.Answer{Samples: []evaluator.Sample{{Value: value}}}
		w.gate.Wake(evidence.Cause{What: "an answer"})
		w.settle()
	}
	fail := func(w *world) { w.answer = evaluator.Answer{Problem: failing.Problem}; w.see(lit) }
	drift := func(from float64) func(*world) {
		return func(w *world) {
			for i := range 10 {
				measure(w, from+float64(i)/1024)
				w.pass(10 * time.Second)
			}
			w.pass(time.Hour)
			fixture.Equal(w.t, "last value", w.status.Queries[0].Value, fmt.Sprint(from+9.0/1024))
		}
	}
	for name, c := range map[string]story{
		"a value that stands still is written once": {onErrors,
			func(w *world) { measure(w, 0); w.pass(time.Hour); measure(w, 0); w.restart(lit) },
			[]string{"0s" + open}},
		"one that moves is written once a minute":    {onErrors, drift(0), []string{"0s" + open, "1m0s" + open, "2m0s" + open}},
		"although a closed gate's message quotes it": {onErrors, drift(1), []string{"0s" + notMet, "1m0s" + notMet, "2m0s" + notMet}},
		"one that crosses the limit is written at once": {onErrors,
			func(w *world) { measure(w, 0); w.pass(time.Second); measure(w, 1) },
			[]string{"0s" + open, "1s" + notMet}},
		"a source that fails is held, and then closes the gate": {onErrors,
			func(w *world) {
				measure(w, 0)
				fail(w)
				w.pass(time.Hour)
				fixture.Equal(w.t, "last value", w.status.Queries[0].Value, "0")
			},
			[]string{"0s" + open, "5s" + open, "2m0s" + unknown}},
		"a held query that was False keeps nothing open": {onLamp + `or: [{promql: {query: errors}, max: 0.1}, {time: {before: "12:01"}}]`,
			func(w *world) { measure(w, 5); w.pass(time.Minute); fail(w); w.pass(2 * time.Second) },
			[]string{"0s" + open, "1m1s" + unknown}},
		"a stale query that the gate does without leaves the next hold its time": {onLamp + `failWhen: [{promql: {query: errors}, min: 1}]`,
			func(w *world) {
				measure(w, 0)
				fail(w)
				w.pass(time.Hour)
				w.restart(loading)
				w.pass(time.Second)
				w.see(lit)
			},
			[]string{"0s" + open, "5s" + open, "2m0s" + open}},
	} {
		t.Run(name, func(t *testing.T) { fixture.Equal(t, "writes", play(t, c.spec, c.script).writes, c.turns) })
	}
}
