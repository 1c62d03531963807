package notify

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const tick = 100 * time.Millisecond

// pace plays the sender on a clock of its own. arriving gives the number of events at each tick, each of another gate, and
// answer the result of a request. It lists the rounds of requests as "<time> <requests> x <events in each>".
func pace(format v1alpha1.Format, length time.Duration, arriving func(time.Duration) int, answer func(time.Duration) result) (rounds []string) {
	start, s, p := time.Date(2026, 6, 5, 12, 0, 0, 0, time.UTC), &settings{NotifierSpec: v1alpha1.NotifierSpec{Format: format}}, newPacing()
	var o outbox
	for at := time.Duration(0); at < length; at += tick {
		now := start.Add(at)
		for i := range arriving(at) {
			o.add(eventOf("a", fmt.Sprint(at, i), ""), now)
		}
		if o.size == 0 {
			p.waitingSince = time.Time{}
			continue
		}
		plan := p.plan(s, &o, now)
		if plan.at.After(now) {
			continue
		}
		lanes, r := o.take(plan.gates), answer(at)
		requests := split(lanes, plan)
		rounds = append(rounds, fmt.Sprint(at, " ", len(requests), " x ", len(requests[0])))
		p.note(plan, slices.Repeat([]result{r}, len(requests)), now)
		for _, l := range lanes {
			o.removeFrom(l, func(*event) bool { return r.worked })
			o.release(l, r.worked)
		}
	}
	return rounds
}

func TestPacing(t *testing.T) {
	every := func(period time.Duration, n int, until time.Duration) func(time.Duration) int {
		return func(at time.Duration) int {
			if at%period == 0 && at < until {
				return n
			}
			return 0
		}
	}
	atOnce := func(n int) func(time.Duration) int { return every(tick, n, tick) }
	failsUntil := func(end time.Duration, failure result) func(time.Duration) result {
		return func(at time.Duration) result {
			if at < end {
				return failure
			}
			return result{worked: true}
		}
	}
	works := failsUntil(0, result{})
	for name, c := range map[string]struct {
		format   v1alpha1.Format
		arriving func(time.Duration) int
		answer   func(time.Duration) result
		want     []string
	}{
		"a program gets more at once as it takes them": {v1alpha1.CloudEvents, atOnce(25), works, []string{"0s 1 x 1", "100ms 2 x 1", "200ms 4 x 1", "300ms 8 x 1", "400ms 8 x 1", "500ms 2 x 1"}},
		"one that is down gets one, ever more rarely": {v1alpha1.CloudEvents, atOnce(2), failsUntil(90*time.Second, result{}),
			[]string{"0s 1 x 1", "1s 1 x 1", "3s 1 x 1", "7s 1 x 1", "15s 1 x 1", "31s 1 x 1", "1m1s 1 x 1", "1m31s 1 x 1", "1m31.1s 1 x 1"}},
		"Retry-After is obeyed":            {v1alpha1.Slack, atOnce(1), failsUntil(2*time.Second, result{retryAfter: time.Minute}), []string{"1s 1 x 1", "1m1s 1 x 1"}},
		"a chat gets one message a second": {v1alpha1.Slack, atOnce(3), works, []string{"1s 1 x 1", "2s 1 x 1", "3s 1 x 1"}},
		"a flood is one message":           {v1alpha1.Teams, every(tick, 25, 20*time.Second), works, []string{"22.9s 1 x 5000"}},
		"a long one is one a minute":       {v1alpha1.Slack, every(tick, 1, 150*time.Second), works, []string{"1m0s 1 x 601", "2m0.1s 1 x 601", "2m32.9s 1 x 298"}},
		"as is what an outage has left":    {v1alpha1.Slack, every(time.Second, 1, 7*time.Second), failsUntil(8*time.Second, result{}), []string{"1s 1 x 1", "2s 1 x 1", "4s 1 x 1", "9s 1 x 7"}},
	} {
		t.Run(name, func(t *testing.T) {
			fixture.Equal(t, "rounds", pace(c.format, 5*time.Minute, c.arriving, c.answer), c.want)
		})
	}
	t.Run("a steady trickle gives a chat at most ten messages a minute, after its first ten", func(t *testing.T) {
		if n := len(pace(v1alpha1.Slack, 10*time.Minute, every(2*time.Second, 1, time.Hour), works)); n > 110 {
			t.Errorf("there were %d messages", n)
		}
	})
}
