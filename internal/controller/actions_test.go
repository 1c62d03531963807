package controller

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/gate"
	"gate.sh/controller/internal/testing/fixture"
)

var awaitedKey = types.NamespacedName{Namespace: "shop", Name: "awaited"}

// spy is an action that waits for one gate, and notes what it is given.
type spy struct {
	mu          sync.Mutex
	transitions []actions.Transition
	state       *gate.ConfirmedState
}

func (*spy) Run(context.Context, actions.Controller) {}
func (*spy) Awaits(key types.NamespacedName) bool    { return key == awaitedKey }
func (*spy) Awaited() []types.NamespacedName         { return []types.NamespacedName{awaitedKey} }

func (a *spy) Handle(t actions.Transition) {
	a.SetState(t.Key, t.Confirmed)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.transitions = append(a.transitions, t)
}

func (a *spy) SetState(key types.NamespacedName, state *gate.ConfirmedState) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if key == awaitedKey {
		a.state = state
	}
}

// wantTransitions takes those since it was last called.
func (s *stage) wantTransitions(want ...string) (taken []actions.Transition) {
	s.t.Helper()
	synctest.Wait()
	s.action.mu.Lock()
	defer s.action.mu.Unlock()
	taken, s.action.transitions = s.action.transitions, nil
	var got []string
	for _, t := range taken {
		text := fmt.Sprintf("found %q", t.After.State)
		if t.Before != nil {
			text = fmt.Sprintf("%q to %q", t.Before.State, t.After.State)
		}
		if t.Entry != nil {
			text += " with an entry"
		}
		got = append(got, text)
	}
	fixture.Equal(s.t, "transitions", got, want)
	return taken
}

func (s *stage) wantState(when, want string) {
	s.t.Helper()
	synctest.Wait()
	s.action.mu.Lock()
	defer s.action.mu.Unlock()
	got := "closed"
	switch state := s.action.state; {
	case state == nil:
		got = "none"
	case state.UID == "":
		got = "missing"
	case state.Open:
		got = "open"
	}
	fixture.Equal(s.t, "the confirmed state "+when, got, want)
}

func TestEachStoredWriteIsOneTransition(t *testing.T) {
	play(t, func(s *stage) {
		s.put("g", notMet)
		s.wantTransitions(`found ""`, `"" to "Closed" with an entry`)
		lift := s.Fail("patch", http.StatusInternalServerError)
		s.put("g", met)
		fixture.Pass(time.Minute)
		s.wantTransitions()
		lift()
		fixture.Pass(24 * time.Hour)
		got := s.wantTransitions(`"Closed" to "Opened" with an entry`)[0]
		fixture.Equal(t, "key, UID and name", []any{got.Key.String(), got.UID != "", got.Gate.Name()}, []any{"shop/g", true, "g"})
		fixture.Equal(t, "confirmed, with nothing waiting", got.Confirmed != nil, false)
	})
}

func TestAWriteThatSeemedToFailIsATransitionOnceItShows(t *testing.T) {
	play(t, func(s *stage) {
		s.put("g", notMet)
		s.wantTransitions(`found ""`, `"" to "Closed" with an entry`)
		s.loseResponses.Store(true)
		s.put("g", met)
		fixture.Pass(time.Minute)
		s.wantTransitions(`"Closed" to "Opened" with an entry`)
		fixture.Equal(t, "Events", s.Requests("create"), []string{"create events shop"})
	})
}

func TestANewOwnerPublishesTheStatusThatItFinds(t *testing.T) {
	play(t, func(s *stage) {
		s.put("g", met)
		fence := s.wantTransitions(`found ""`, `"" to "Opened" with an entry`)[1].Fence
		fixture.Equal(t, "an action may write", fence() == nil, true)
		s.stop()
		s.serve()
		fixture.Pass(24 * time.Hour)
		fixture.Equal(t, "it may write for the term before", fence() == nil, false)
		s.wantTransitions(`found "Opened"`)
		fixture.Equal(t, "Events", s.Requests("create"), []string{"create events shop"})
	})
}

func TestAStatusThatSomeoneElseHasWrittenIsFound(t *testing.T) {
	play(t, func(s *stage) {
		s.put("g", met)
		s.wantTransitions(`found ""`, `"" to "Opened" with an entry`)
		err := s.controller.client.Patch(types.JSONPatchType).AbsPath("/apis/gate.sh/v1alpha1/namespaces/shop/gates/g/status").
			Body([]byte(`[{"op":"replace","path":"/status/state","value":"Closed"}]`)).Do(t.Context()).Error()
		fixture.Equal(t, "error", err, nil)
		fixture.Pass(time.Minute)
		s.wantTransitions(`found "Closed"`, `"Closed" to "Opened" with an entry`)
	})
}

func TestAWaiterHasAStateOnlyWhileItIsStoredAndOwned(t *testing.T) {
	play(t, func(s *stage) {
		s.wantState("at first", "missing")
		s.put("awaited", met)
		s.wantState("after an opening", "open")
		lift := s.Stall("patch")
		s.put("awaited", notMet)
		s.wantState("during a write", "none")
		lift()
		s.wantState("after it", "closed")
		s.stop()
		s.wantState("after a handover", "none")
		s.serve()
		s.wantState("on the next verdict, with no write", "closed")
		s.action.SetState(awaitedKey, nil)
		s.controller.RequestState(awaitedKey)
		s.wantState("on request", "closed")
	})
}
