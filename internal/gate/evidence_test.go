package gate

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

func TestOnePersonCountsOnce(t *testing.T) {
	const role, sso = "arn:aws:sts::111122223333:assumed-role/", "arn:aws:sts::111122223333:assumed-role/AWSReservedSSO_"
	for names, want := range map[[2]string]v1alpha1.State{
		{"Alice@example.com", "alice@example.com"}:                                            v1alpha1.Closed,
		{role + "dev/botocore-session-123", role + "dev/botocore-session-456"}:                v1alpha1.Closed,
		{role + "dev/1767139200123456789", role + "dev/any name"}:                             v1alpha1.Closed,
		{"arn:aws-cn:sts::1:federated-user/a", "arn:aws-cn:sts::1:federated-user/b"}:          v1alpha1.Closed,
		{"admin:botocore-session-123", "admin:aws-go-sdk-1767139200123456789"}:                v1alpha1.Closed,
		{sso + "Dev_0a/alice@example.com", sso + "Admin_1b/alice@example.com"}:                v1alpha1.Closed,
		{sso + "Dev_0a/alice@example.com", sso + "Dev_0a/bob@example.com"}:                    v1alpha1.Opened,
		{"admin-botocore-session-1", "admin-botocore-session-2"}:                              v1alpha1.Closed,
		{"botocore-session-1", "botocore-session-2"}:                                          v1alpha1.Closed,
		{"admin:1767139200123456789", "admin:1767139299123456789"}:                            v1alpha1.Closed,
		{"oidc:1234567890123456789", "oidc:1187654321987654321"}:                              v1alpha1.Opened,
		{role + "alice/botocore-session-123", role + "bob/botocore-session-123"}:              v1alpha1.Opened,
		{"https://id.example.com#108204268033311374519", "https://id.example.com#1082042680"}: v1alpha1.Opened,
	} {
		t.Run(names[0], func(t *testing.T) {
			play(t, "revision: v1, when: [{approval: {count: 2}}]", func(w *world) {
				w.notice()
				w.approve("v1", names[0])
				w.approve("v1", names[1])
				w.is(want)
			})
		})
	}
}

func TestNobodyTakesBackTheRejectionOfAnotherWithTheirRole(t *testing.T) {
	play(t, "revision: v1, when: [{approval: {}}]", func(w *world) {
		w.notice()
		w.reject("v1", "arn:aws:sts::1:assumed-role/dev/alice")
		w.approve("v1", "arn:aws:sts::1:assumed-role/dev/bob")
		w.is(v1alpha1.Closed)
	})
}

func TestARollbackWaitsForConfirmation(t *testing.T) {
	play(t, releasing, func(w *world) {
		w.promote("v1", lit)
		w.promote("v2", lit)
		w.writes, w.unconfirmed = nil, true
		w.promote("v1", dark)
		fixture.Equal(t, "writes", w.writes, nil)
		w.unconfirmed = false
		w.notice()
		fixture.Equal(t, "turns", w.turns(), []string{"3m0s" + rollback})
	})
}

func TestAStatusWithNoHashIsNoEvidence(t *testing.T) {
	found := func(observed int64, target evaluator.Selection) func(*world) {
		return func(w *world) {
			w.generation, w.status = 2, v1alpha1.GateStatus{State: v1alpha1.Opened, ObservedGeneration: observed}
			w.see(target)
			w.pass(time.Minute)
		}
	}
	const counted = `consolidation: {count: 2}`
	tell(t, map[string]story{
		"it stays open on a fresh True": {onLamp + counted, found(-1, lit), []string{"0s" + open}},
		"but not on none":               {onLamp + counted, found(-1, failing), []string{"0s" + unknown}},
		"nor if it is for another spec": {onLamp + counted, found(1, lit), []string{"0s" + counting, "10s" + open}},
		"nor in the place of a soak":    {onLamp + soaking, found(-1, lit), []string{"0s" + counting}},
	})
}

func TestAReconcileOfAnUnchangedGenerationKeepsASoak(t *testing.T) {
	reconciling := func(ready string) evaluator.Selection {
		return evaluator.Selection{Objects: []*object.Object{fixture.Object(fmt.Sprintf(`{metadata: {name: app, generation: 1}, status: {observedGeneration: 1,
			conditions: [{type: Reconciling, status: "True", observedGeneration: 1}, {type: Ready, status: %q, observedGeneration: 1}]}}`, ready))}}
	}
	twice := func(ready string) func(*world) {
		return func(w *world) {
			for _, wait := range []time.Duration{30 * time.Minute, time.Hour} {
				w.see(app(1, "True"))
				w.pass(wait)
				w.see(reconciling(ready))
				w.pass(time.Minute)
			}
		}
	}
	tell(t, map[string]story{
		"a HelmRelease stays ready, and so the gate open": {onApp + soaking, twice("True"), []string{"0s" + counting, "1h1m0s" + open}},
		"a Kustomization does not say":                    {onApp + soaking, twice("Unknown"), []string{"0s" + counting, "1h1m0s" + open, "1h31m0s" + waiting}},
		"a retry starts it again":                         {onApp + soaking, twice("False"), []string{"0s" + counting, "30m0s" + notMet, "31m0s" + counting, "1h31m0s" + open, "1h31m0s" + notMet}},
		"it opens no gate":                                {onApp, func(w *world) { w.see(reconciling("True")) }, []string{"0s" + notMet}},
	})
}

func TestAPauseOfTheProcessIsNoEvidence(t *testing.T) {
	// pause lets time pass with no step, and then runs the timer.
	pause := func(w *world, d time.Duration) {
		w.now = w.now.Add(d)
		ended := w.now
		w.opts.PausedUntil = func() time.Time { return ended }
		w.see(w.target)
	}
	const call = `external: [{name: a, url: "http://example.test/a"}], `
	tell(t, map[string]story{
		"a soak does not count it": {onLamp + soaking,
			func(w *world) { w.see(lit); pause(w, time.Minute); w.pass(2 * time.Hour) }, []string{"0s" + counting, "1h1m0s" + open}},
		"a response from before it is dropped": {call, func(w *world) {
			w.settle()
			w.responses <- outbound.Result{Response: evaluator.Response{Status: 200}}
			pause(w, time.Minute)
			w.respond(503, 0)
		}, []string{"1m0s Closed ExternalCallFailed"}},
	})
	play(t, onLamp, func(w *world) {
		w.opts.Awaited = func(types.NamespacedName) bool { return true }
		w.see(lit)
		state := w.gate.ConfirmedState(w.last, true)
		fixture.Equal(t, "Pods may go before it", state.Lasts(w.now), true)
		pause(w, time.Minute)
		fixture.Equal(t, "and on the same verdict after it", state.Lasts(w.now), false)
	})
}
