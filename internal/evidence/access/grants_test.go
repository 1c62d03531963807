package access

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/internal/testing/scripted"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const refresh = 20 * time.Second

// reviewer is a checkpoint, and an authorizer that allows what is in granted, as "<verb> <name>".
type reviewer struct {
	*scripted.Server
	checkpoint *Checkpoint
	gate       *countingGate
	granted    sync.Map
}

func review(t *testing.T, script func(*testing.T, *reviewer)) {
	synctest.Test(t, func(t *testing.T) {
		r := &reviewer{Server: scripted.New(), gate: &countingGate{namespace: "shop"}}
		r.OnCreate = func(_ string, body []byte) []byte {
			var asked authorizationv1.SubjectAccessReview
			if err := json.Unmarshal(body, &asked); err != nil || asked.Spec.User != "system:serviceaccount:shop:gate-reader" {
				t.Errorf("asked %s: %v", body, err)
			}
			_, asked.Status.Allowed = r.granted.Load(asked.Spec.ResourceAttributes.Verb + " " + asked.Spec.ResourceAttributes.Name)
			body, _ = json.Marshal(asked)
			return body
		}
		r.checkpoint = New(Options{Mode: Strict, Refresh: refresh, ReadsPerNamespace: 4}, r.Config(), slog.New(slog.DiscardHandler))
		defer r.checkpoint.Close()
		script(t, r)
	})
}

// admit asks until the reviews have ended, as a gate that is woken would.
func (r *reviewer) admit(pass *Reservation, name string) (outcome string) {
	read := evaluator.Read{Kind: schema.GroupVersionKind{Version: "v1", Kind: "Pod"}, Name: name}
	for range 3 {
		_, problem := r.checkpoint.Admit(pass, r.gate, read, informers.Query{Resource: informers.Resource{Plural: "pods"}, Namespace: "bank"})
		synctest.Wait()
		switch {
		case problem == nil:
			outcome = "allowed"
		case problem.Hold == evaluator.NotHeld:
			outcome = "denied"
		default:
			outcome = "held"
		}
	}
	return outcome
}

func TestAGrantCoversWhatItNames(t *testing.T) {
	for _, c := range []struct{ granted, name, want string }{
		{"get ", "a", "allowed"}, {"get a", "a", "allowed"}, {"list ", "", "allowed"},
		{"get b", "a", "denied"}, {"get ", "", "denied"}, {"list ", "a", "denied"},
	} {
		review(t, func(t *testing.T, r *reviewer) {
			r.granted.Store(c.granted, true)
			if got := r.admit(&Reservation{}, c.name); got != c.want {
				t.Errorf("%+v: got %s", c, got)
			}
		})
	}
}

func TestOneReviewServesManyGatesAndEndsWithTheLast(t *testing.T) {
	review(t, func(t *testing.T, r *reviewer) {
		r.granted.Store("get ", true)
		var a, b Reservation
		r.admit(&a, "a")
		r.admit(&b, "b")
		r.checkpoint.Release(&a)
		r.checkpoint.Release(&b)
		fixture.Pass(time.Hour)
		fixture.Equal(t, "reviews", len(r.Requests("create")), 1)
	})
}

func TestAChangedDecisionWakesTheGate(t *testing.T) {
	review(t, func(t *testing.T, r *reviewer) {
		var pass Reservation
		after := func(what, want string, wakes int32) {
			t.Helper()
			fixture.Pass(refresh)
			fixture.Equal(t, "wake-ups after "+what, r.gate.triggers.Swap(0), wakes)
			fixture.Equal(t, "outcome after "+what, r.admit(&pass, ""), want)
		}
		lift := r.Stall("create")
		fixture.Equal(t, "outcome before a review", r.admit(&pass, ""), "held")
		r.granted.Store("list ", true)
		lift()
		after("the review", "allowed", 1)
		after("the same decision", "allowed", 0)

		lift = r.Fail("create", http.StatusInternalServerError)
		after("a failure, which makes a yes uncertain", "held", 1)
		r.granted.Clear()
		lift()
		after("revoking", "denied", 1)
		r.Fail("create", http.StatusInternalServerError)
		after("a failure, which leaves a no", "denied", 0)
	})
}

func TestAYesExpiresWhileItsReviewWaitsBehindFailingOnes(t *testing.T) {
	review(t, func(t *testing.T, r *reviewer) {
		var pass Reservation
		r.granted.Store("list ", true)
		fixture.Equal(t, "outcome", r.admit(&pass, ""), "allowed")
		r.gate.triggers.Store(0)
		for range maxReviews {
			r.checkpoint.reviews <- struct{}{}
		}
		fixture.Pass(refresh + 2*reviewTimeout)
		fixture.Equal(t, "wake-ups", r.gate.triggers.Load(), 1)
		fixture.Equal(t, "outcome with no review", r.admit(&pass, ""), "held")
		for range maxReviews {
			<-r.checkpoint.reviews
		}
		fixture.Equal(t, "outcome after one", r.admit(&pass, ""), "allowed")
	})
}

func TestARefusalOfASecretIsAHoldOnlyJustAfterAnOutage(t *testing.T) {
	review(t, func(t *testing.T, r *reviewer) {
		held := func(code int) bool {
			defer r.Fail("get", code)()
			_, err := r.checkpoint.Secret(t.Context(), "", v1alpha1.SecretKeyRef{Namespace: "shop", Name: "key"})
			return errors.As(err, new(evidence.Held))
		}
		got := []bool{held(http.StatusForbidden), held(http.StatusServiceUnavailable), held(http.StatusForbidden)}
		fixture.Pass(2 * startUp)
		fixture.Equal(t, "held", append(got, held(http.StatusForbidden)), []bool{false, true, true, false})
	})
}
