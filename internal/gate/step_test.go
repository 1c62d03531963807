package gate

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/budget"
	"gate.sh/controller/internal/evidence/calls"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

const (
	open     = " Opened GateConditionMet"
	notMet   = " Closed GateConditionNotMet"
	unknown  = " Closed EvaluationError"
	waiting  = " Closed WaitingForEvidence"
	counting = " Closed NotEnoughConsecutiveValidEvaluations"

	latching = `targets: [{name: Lamp, latch: true, selector: {apiVersion: v1, kind: ConfigMap, name: lamp}, validators: [{when: [{field: data.state, equals: lit}]}]}], `
)

func TestStep(t *testing.T) {
	for name, c := range map[string]struct {
		spec   string
		script func(*world)
		writes []string
	}{
		"a gate follows its target, and is idle in between": {onLamp,
			func(w *world) { w.see(dark); w.pass(time.Hour); w.see(lit); w.pass(time.Hour); w.see(dark) },
			[]string{"0s" + notMet, "1h0m0s" + open, "2h0m0s" + notMet}},
		"a window closes it with no event": {onLamp + `when: [{time: {before: "17:00"}}]`,
			func(w *world) { w.see(lit); w.pass(13 * time.Hour) },
			[]string{"0s" + open, "5h0m1s" + notMet, "12h0m0s" + open}},
		"an override ends by itself": {onLamp + `override: {state: Opened, until: "2026-06-05T13:00:00Z"}`,
			func(w *world) { w.see(dark); w.pass(2 * time.Hour) },
			[]string{"0s Opened Overridden", "1h0m0s" + notMet}},

		"a short hold writes nothing": {onLamp,
			func(w *world) { w.see(lit); w.see(failing); w.pass(4 * time.Second); w.see(lit); w.pass(time.Hour) },
			[]string{"0s" + open}},
		"a long hold is told of, and then closes the gate": {onLamp,
			func(w *world) { w.see(lit); w.see(failing); w.pass(time.Hour); w.see(lit) },
			[]string{"0s" + open, "5s" + open, "2m0s" + unknown, "1h0m0s" + open}},
		"a hold opens nothing": {onLamp,
			func(w *world) { w.see(dark); w.see(loading); w.pass(time.Minute) },
			[]string{"0s" + notMet, "15s" + waiting}},
		"nothing is written about a hold while the API server is away": {onLamp,
			func(w *world) { w.see(lit); w.connected = time.Time{}; w.see(failing); w.pass(time.Minute) },
			[]string{"0s" + open}},

		"and it is once that is back": {onLamp,
			func(w *world) {
				w.see(lit)
				w.connected = time.Time{}
				w.see(failing)
				w.pass(time.Minute)
				w.connected = w.now
				w.settle()
				w.pass(30 * time.Second)
			},
			[]string{"0s" + open, "1m15s" + open}},
		"a wait for a worker does not count towards a load": {onLamp,
			func(w *world) { w.see(lit); w.restart(loading); w.busy(time.Hour, loading); w.pass(time.Hour) },
			[]string{"0s" + open, "1h0m15s" + open, "1h2m0s" + unknown}},
		"but it does towards a fault": {onLamp,
			func(w *world) { w.see(lit); w.see(failing); w.busy(time.Hour, failing) },
			[]string{"0s" + open, "1h0m0s" + unknown}},

		"a restart writes nothing": {onLamp,
			func(w *world) { w.see(lit); w.pass(time.Hour); w.restart(loading); w.pass(time.Second); w.see(lit) },
			[]string{"0s" + open}},
		"a restart does not renew a hold": {onLamp,
			func(w *world) { w.see(lit); w.see(failing); w.pass(time.Minute); w.restart(failing); w.pass(time.Hour) },
			[]string{"0s" + open, "5s" + open, "2m0s" + unknown}},
		"a restart keeps the count": {onLamp + `consolidation: {count: 3, delay: 1h}`,
			func(w *world) { w.see(lit); w.pass(90 * time.Minute); w.restart(lit); w.pass(time.Hour) },
			[]string{"0s" + counting, "1h0m0s" + counting, "2h0m0s" + open}},
		"a restart keeps a latch": {latching,
			func(w *world) { w.see(lit); w.restart(dark); w.pass(time.Hour) },
			[]string{"0s" + open}},
		"a gate that is made anew has no past": {latching,
			func(w *world) {
				w.failWrites = true
				w.see(lit)
				w.failWrites, w.target, w.uid, w.version = false, dark, "second", w.version+1
				w.settle()
			},
			[]string{"0s" + notMet}},
		"a latch that someone has erased stays so": {latching,
			func(w *world) {
				w.see(dark)
				w.failWrites = true
				w.see(lit)
				w.failWrites, w.target, w.status.Conditions, w.version = false, dark, nil, w.version+1
				w.settle()
			},
			[]string{"0s" + notMet, "0s" + notMet}},
		"a closing that could not be written still resets the count": {onLamp + `consolidation: {count: 2, delay: 1m}`,
			func(w *world) {
				w.see(lit)
				w.pass(time.Hour)
				w.failWrites = true
				w.see(dark)
				w.failWrites = false
				w.see(lit)
				w.pass(time.Hour)
			},
			[]string{"0s" + counting, "1m0s" + open, "1h0m0s" + counting, "1h1m0s" + open}},

		"a flapping gate closes at once, and opens once a second": {onLamp,
			func(w *world) {
				w.see(dark)
				for range 4 {
					w.see(lit)
					w.see(dark)
				}
				w.see(lit)
				w.pass(time.Minute)
			},
			[]string{"0s" + notMet, "0s" + open, "0s" + notMet, "0s" + open, "0s" + notMet, "1s" + open}},
		"new wording is written once a second, and the last is not lost": {onLamp,
			func(w *world) { w.see(dark); w.see(lamp("a")); w.see(lamp("b")); w.see(lamp("c")); w.pass(time.Minute) },
			[]string{"0s" + notMet, "0s" + notMet, "1s" + notMet}},

		"an opening waits for confirmation": {onLamp,
			func(w *world) {
				w.unconfirmed = true
				w.see(lit)
				w.pass(time.Minute)
				w.unconfirmed = false
				w.pass(time.Minute)
			},
			[]string{"1m1s" + open}},
		"so does each count towards one": {onLamp + `consolidation: {count: 2, delay: 1m}`,
			func(w *world) { w.see(lit); w.unconfirmed = true; w.pass(2 * time.Minute) },
			[]string{"0s" + counting}},
		"closing, staying open and an override do not": {onLamp,
			func(w *world) {
				w.see(lit)
				w.unconfirmed = true
				w.edit(onLamp + `override: {state: Closed, until: "2020-01-01T00:00:00Z"}`)
				w.see(dark)
				w.edit(onLamp + `override: {state: Opened}`)
			},
			[]string{"0s" + open, "0s" + open, "0s" + notMet, "0s Opened Overridden"}},
		"an open gate whose rules are edited does": {onLamp,
			func(w *world) { w.see(lit); w.unconfirmed = true; w.edit(onLamp + `params: {v: 2}`) },
			[]string{"0s" + open}},
		"an override that has ended leads into an opening by the rules": {onLamp + `override: {state: Opened, until: "2026-06-05T13:00:00Z"}`,
			func(w *world) {
				w.see(lit)
				w.unconfirmed = true
				w.pass(time.Hour + 3*time.Second)
				w.unconfirmed = false
				w.pass(time.Minute)
			},
			[]string{"0s Opened Overridden", "1h0m4s" + open}},
		"but does not last until a slow confirmation": {onLamp + `override: {state: Opened, until: "2026-06-05T13:00:00Z"}`,
			func(w *world) {
				w.see(lit)
				w.unconfirmed = true
				w.pass(time.Hour + time.Minute)
				w.says("yet to be confirmed")
				w.unconfirmed = false
				w.pass(time.Minute)
			},
			[]string{"0s Opened Overridden", "1h0m5s" + waiting, "1h1m1s" + open}},
		"a new owner does not reopen a gate on what it has not confirmed": {onLamp,
			func(w *world) { w.see(dark); w.unconfirmed = true; w.restart(lit); w.pass(time.Minute); w.see(dark) },
			[]string{"0s" + notMet}},
		"a latch waits for confirmation too": {latching + `when: [{time: {after: "13:00"}}]`,
			func(w *world) {
				w.unconfirmed = true
				w.see(lit)
				w.unconfirmed = false
				w.see(dark)
				w.pass(2 * time.Hour)
			},
			[]string{"0s" + notMet, "1h0m0s" + notMet}},
		"a read that no source serves is no evidence of absence": {`targets: [{selector: {apiVersion: v1, kind: Pod}, validators: [{atMost: {count: 0}}]}]`,
			func(w *world) { w.opts.Sources = nil; w.settle() },
			[]string{"0s" + unknown}},

		"a field that an API server shows only later counts, at the same version": {onLamp,
			func(w *world) { w.see(lit); w.spec += "future: true"; w.settle() },
			[]string{"0s" + open, "0s Closed InvalidSpec"}},
		"and is not forgotten for a watch that still leaves it out": {onLamp + "future: true",
			func(w *world) { w.see(lit); w.spec = onLamp; w.see(lit) },
			[]string{"0s Closed InvalidSpec"}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.writes, play(t, c.spec, c.script).writes); diff != "" {
				t.Errorf("writes (-want +got):\n%s", diff)
			}
		})
	}
}

func TestCallChains(t *testing.T) {
	const (
		one    = `external: [{name: a, url: "http://example.test/a"}], `
		two    = `external: [{name: a, url: "http://example.test/a"}, {name: b, url: "http://example.test/b{{ .external.a.status }}"}], `
		moving = `external: [{name: a, url: "http://example.test/{{ .targets.Lamp.object.data.note }}"}], `
		failed = " Closed ExternalCallFailed"
	)
	noted := func(w *world, note string) { w.see(lamp("lit, note: " + note)) }
	for name, c := range map[string]struct {
		spec             string
		script           func(*world)
		requests, writes []string
	}{
		"calls go out in order, and again each period": {two,
			func(w *world) {
				w.settle()
				w.respond(201, 0)
				w.respond(200, 0)
				w.pass(time.Minute)
				w.respond(500, 0)
			},
			[]string{"0s /a", "0s /b201", "1m0s /a"}, []string{"0s" + open, "1m0s" + failed}},
		"a gate closes while its call hangs": {onLamp + one,
			func(w *world) { w.see(lit); w.respond(200, 0); w.pass(90 * time.Second); w.see(dark) },
			[]string{"0s /a"}, []string{"0s" + open, "1m30s" + notMet}},
		"events during a chain bring one more, a second after it began": {onLamp + one,
			func(w *world) {
				w.see(lit)
				w.see(lit)
				w.see(lit)
				w.respond(200, 0)
				w.pass(time.Second)
				w.respond(200, 0)
				w.pass(30 * time.Second)
				if w.last.UnderWay {
					w.t.Error("a third chain has begun")
				}
			},
			[]string{"0s /a", "1s /a"}, []string{"0s" + open}},
		"Retry-After puts off the next chain": {one,
			func(w *world) { w.settle(); w.respond(429, 3*time.Minute); w.pass(time.Hour); w.respond(200, 0) },
			[]string{"0s /a", "3m0s /a"}, []string{"0s" + failed, "1h0m0s" + open}},
		"an edit cancels the call, and does not hurry the next": {one,
			func(w *world) { w.settle(); w.edit(two); w.pass(time.Second); w.respond(200, 0); w.respond(200, 0) },
			[]string{"1s /a", "1s /b200"}, []string{"1s" + open}},
		"no call starts while a target is held": {onLamp + one,
			func(w *world) { w.see(loading); w.pass(10 * time.Second); w.see(lit); w.respond(200, 0) },
			[]string{"10s /a"}, []string{"10s" + open}},
		"nor while the evidence is unconfirmed": {onLamp + one,
			func(w *world) {
				w.unconfirmed = true
				w.see(lit)
				w.pass(9 * time.Second)
				w.unconfirmed = false
				w.pass(time.Second)
				w.respond(200, 0)
			},
			[]string{"10s /a"}, []string{"10s" + open}},
		"a call without its token is held, and those before it are not made again": {two,
			func(w *world) {
				w.settle()
				w.respond(200, 0)
				w.respond(200, 0)
				w.pass(time.Minute)
				w.respond(200, 0)
				for range 3 {
					w.withholdToken()
					w.pass(time.Second)
				}
				w.respond(200, 0)
			},
			[]string{"0s /a", "0s /b200", "1m0s /a", "1m3s /b200"}, []string{"0s" + open}},
		"and closes the gate once that has lasted": {one,
			func(w *world) {
				w.settle()
				w.respond(200, 0)
				w.pass(time.Minute)
				for range 13 {
					w.withholdToken()
					w.pass(10 * time.Second)
				}
			},
			[]string{"0s /a"}, []string{"0s" + open, "1m5s" + open, "3m0s" + unknown}},
		"a request that there is no room for fails": {one,
			func(w *world) {
				w.opts.Sources[1].(*calls.Source).Budget = budget.New("calls", 9, "calls", "9")
				w.settle()
			},
			nil, []string{"0s" + failed}},
		"a call that is no longer wanted when its turn comes is not sent": {onLamp + `external: [{name: a, url: "http://example.test/a", when: [{field: targets.Lamp.met, equals: true}]}]`,
			func(w *world) { w.see(lit); w.see(dark); w.respond(200, 0) },
			nil, []string{"0s" + notMet}},
		"nor is one of a replica that has lost the gate": {one,
			func(w *world) { w.settle(); w.fence = errors.New("fenced"); w.respond(200, 0) },
			nil, []string{"0s" + failed}},
		"a response to a request that has since changed is dropped": {onLamp + moving,
			func(w *world) {
				noted(w, "a")
				noted(w, "b")
				w.respond(200, 0)
				w.pass(time.Second)
				w.respond(200, 0)
			},
			[]string{"0s /a", "1s /b"}, []string{"1s" + open}},
		"a request that never settles fails in the end": {onLamp + moving,
			func(w *world) {
				noted(w, "a")
				for _, note := range []string{"b", "c"} {
					w.pass(3 * time.Minute)
					noted(w, note)
					w.respond(200, 0)
				}
			},
			[]string{"0s /a", "3m0s /b"}, []string{"6m0s" + failed}},
	} {
		t.Run(name, func(t *testing.T) {
			w := play(t, c.spec, c.script)
			if diff := cmp.Diff([][]string{c.requests, c.writes}, [][]string{w.requests, w.writes}); diff != "" {
				t.Errorf("requests and writes (-want +got):\n%s", diff)
			}
		})
	}
}

func TestAnEditBindsAnewBeforeItReleases(t *testing.T) {
	w := play(t, onLamp, func(w *world) {
		w.see(dark)
		w.see(dark)
		w.edit(onLamp + "params: {v: 2}")
		w.pass(time.Hour)
		w.restart(lit)
	})
	want := []string{
		"bind 1, owned since 0s", "first read 1", "bind 2, owned since 0s", "first read 2", "release 1", "release 2",
		"bind 2, owned since 1h0m0s", "first read 2", "confirm", "release 2",
	}
	if diff := cmp.Diff(want, w.log); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestACacheThatIsBehindOurWriteIsNotBelieved(t *testing.T) {
	play(t, onLamp, func(w *world) {
		before := w.stored()
		w.see(lit)
		w.gate.Stored(w.stored()) // as if the echo had not come yet
		w.gate.overtaken = before.ResourceVersion()
		w.gate.Observe(before)
		if outcome := w.gate.Step(w.now, w.connected); outcome != nil {
			t.Errorf("the old version was evaluated: %+v", outcome.Why)
		}
		w.gate.Note(evidence.Cause{What: "its timer"})
		if outcome := w.gate.Step(w.now, w.connected); outcome.Write != nil || outcome.Previous().State != v1alpha1.Opened {
			t.Errorf("the step went by the old status: %+v", outcome)
		}
	})
}

func TestAStepGivesAnAccountOfItself(t *testing.T) {
	play(t, onLamp, func(w *world) {
		says := func(parts ...string) {
			t.Helper()
			var log strings.Builder
			slog.New(slog.NewTextHandler(&log, nil)).Info("", "why", &w.last.Why)
			for _, part := range parts {
				if !strings.Contains(log.String(), part) {
					t.Errorf("%q is missing from %s", part, &log)
				}
			}
		}
		w.see(dark)
		says("the gate is new or has changed", "Lamp is False (ConditionNotMet): 1 object, at version 7", `decision="write: `)
		w.pass(time.Second)
		w.see(dark)
		says("the lamp changed", "the status is unchanged")
		if got := w.last.ChangedAt(); !got.Equal(w.now) {
			t.Errorf("the change came at %s", got)
		}
		w.see(failing)
		says("failing", "until the missing evidence comes")
		w.unconfirmed = true
		w.see(lit)
		says("being confirmed")
	})
}

func TestAClosingIsWrittenAheadOfItsUnconfirmedOutput(t *testing.T) {
	play(t, onLamp+`outputs: [{name: state, value: "{{ .targets.Lamp.object.data.state }}"}]`, func(w *world) {
		want := func(state v1alpha1.State, output string) {
			t.Helper()
			if w.status.State != state || w.status.Outputs["state"] != output {
				t.Errorf("got %s and %v, want %s and %s", w.status.State, w.status.Outputs, state, output)
			}
		}
		w.see(lit)
		w.unconfirmed = true
		w.see(dark)
		w.pass(5 * time.Second)
		want(v1alpha1.Closed, "lit")
		w.unconfirmed = false
		w.pass(time.Second)
		want(v1alpha1.Closed, "dark")
	})
}

func TestAHeldCallStaysSoWhileThoseBeforeItAreMadeAgain(t *testing.T) {
	w := play(t, `external: [{name: a, url: "http://example.test/a"}, {name: b, url: "http://example.test/b"}]`, func(w *world) {
		w.connects = "a"
		w.settle()
		w.respond(200, 0)
		w.respond(200, 0)
		w.pass(time.Minute)
		for range 100 {
			if w.last.Why.Verdict.Effects.Call.Name == "a" {
				w.pass(3 * time.Second)
				w.respond(200, 0)
			} else {
				w.withholdToken()
				w.pass(2 * time.Second)
			}
		}
	})
	fixture.Equal(t, "the last write", w.writes[len(w.writes)-1], "3m3s"+unknown)
}

// slow is a target whose objects take more than one evaluation to judge.
const slow = `{selector: {apiVersion: v1, kind: ConfigMap}, validators: [{when: [{field: data.state, equals: lit}]}]}`

func slowObjects() evaluator.Selection {
	var s evaluator.Selection
	for i := range 60 {
		o, _ := object.Parse(fmt.Appendf(nil, `{"metadata":{"name":"n%d"},"data":{"state":"lit","pad":%q}}`, i, strings.Repeat("x", 100_000)))
		s.Objects = append(s.Objects, o)
	}
	return s
}

func TestJudgingThatEndsInAProvisionalEvaluationOpensNothing(t *testing.T) {
	w := play(t, onLamp, func(w *world) {
		w.see(lit)
		w.unconfirmed, w.others = true, []evaluator.Selection{slowObjects()}
		w.edit(strings.TrimSuffix(latching, "], ") + ", " + slow + "]")
		w.pass(5 * time.Second)
	})
	fixture.Equal(t, "writes", w.writes, []string{"0s" + open})
}

func TestABacklogNeitherClosesAGateNorKeepsItOpen(t *testing.T) {
	for spec, want := range map[string][]string{"": {"0s" + open}, `, when: [{time: {before: "12:30"}}]`: {"0s" + open, "1h0m0s" + notMet}} {
		w := play(t, "targets: ["+slow+"]"+spec, func(w *world) {
			w.see(lit)
			for range 3 {
				w.now = w.now.Add(time.Hour)
				w.see(slowObjects())
			}
		})
		fixture.Equal(t, "writes", w.writes[:len(want)], want)
		fixture.Equal(t, "state in the end", w.status.State == v1alpha1.Opened, spec == "")
	}
}
