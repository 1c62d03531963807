package outbound

import (
	"testing"
	"testing/synctest"
	"time"

	"gate.sh/controller/internal/testing/fixture"
)

func TestACallWaitsForASlotForAMinuteAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(2, 1)
		enter := func(namespace string, wantWait time.Duration, wantSlot bool) (leave func()) {
			t.Helper()
			began := time.Now()
			leave, err := p.enter(t.Context(), namespace)
			fixture.Equal(t, "the wait, and whether it got a slot", []any{time.Since(began), err == nil}, []any{wantWait, wantSlot})
			return leave
		}
		leaveA := enter("a", 0, true)
		enter("a", maxWait, false)
		leaveB := enter("b", 0, true)
		enter("c", maxWait, false)
		time.AfterFunc(time.Second, leaveA)
		leaveC := enter("c", time.Second, true)
		leaveB()
		leaveC()
		fixture.Equal(t, "what is left", p.calls.Running()+p.calls.Waiting.Namespaces(), 0)
	})
}
