package status

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// found is a selection that keeps a gate open, and shows in its target's message.
func found(n int) (s evaluator.Selection) {
	for i := range n {
		s.Objects = append(s.Objects, fixture.Object(fmt.Sprintf("metadata: {name: p%d}", i)))
	}
	return s
}

// change has the message change at an interval, with an evaluation at each timer too. It returns the seconds of the writes.
func (w *world) change(every time.Duration, times int) (writes []int) {
	began := w.Now
	see := func(at time.Time, n int) {
		before := w.writes
		w.see(at.Sub(w.Now), found(n))
		if w.writes > before {
			writes = append(writes, int(w.Now.Sub(began).Seconds()))
		}
	}
	for i := range times {
		see(began.Add(time.Duration(i)*every), i+2)
		if !w.wake.IsZero() && (i == times-1 || w.wake.Before(w.Now.Add(every))) {
			see(w.wake, i+2)
		}
	}
	return writes
}

func TestAChangeOfMessageAloneBacksOff(t *testing.T) {
	for _, c := range []struct {
		every time.Duration
		times int
		want  []int
	}{
		{time.Second, 200, []int{0, 1, 3, 7, 15, 31, 63, 123, 183, 243}},
		{20 * time.Second, 14, []int{0, 20, 40, 60, 80, 100, 132, 192, 252, 312}},
		{70 * time.Second, 4, []int{0, 70, 140, 210}},
	} {
		w := newWorld(1)
		w.see(0, found(1))
		if got := w.change(c.every, c.times); !slices.Equal(got, c.want) {
			t.Errorf("every %s: written at %v, want %v", c.every, got, c.want)
		}
		if message := w.Stored.TargetConditions[0].Message; !strings.HasPrefix(message, fmt.Sprint(c.times+1, " found")) {
			t.Errorf("every %s: the last change is lost: %q", c.every, message)
		}
	}
}

func TestBackingOffEndsWithAQuietMinuteOrAChangeOfState(t *testing.T) {
	for name, interlude := range map[string]func(*world){
		"quiet": func(w *world) { w.Now = w.Now.Add(2 * time.Minute) },
		"closing": func(w *world) {
			w.see(0, unmet)
			if w.Stored.State != v1alpha1.Closed {
				t.Error("a closing was put off")
			}
			w.see(time.Second, found(1))
		},
	} {
		w := newWorld(1)
		w.see(0, found(1))
		w.change(time.Second, 100)
		interlude(w)
		if got := w.change(time.Second, 4); !slices.Equal(got, []int{0, 1, 3}) {
			t.Errorf("after %s: written at %v", name, got)
		}
	}
}

func TestAChangeOfReasonDoesNotBackOff(t *testing.T) {
	w := newWorld(1)
	for i := range 20 {
		w.see(time.Second, []evaluator.Selection{unmet, unknown}[i%2])
	}
	w.expect(t, v1alpha1.Closed, 0, 20, 0)
}
