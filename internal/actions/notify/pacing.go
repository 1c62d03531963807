package notify

import (
	"math"
	"time"

	"golang.org/x/time/rate"

	"gate.sh/controller/pkg/times"
)

const (
	minBackoff, maxBackoff = time.Second, 30 * time.Second
	// maxInFlight is reached by doubling after each success, so a receiver that hangs is left with one request.
	maxInFlight = 8

	// Slack takes one message a second, and Teams four.
	chatSpacing = time.Second
	// A channel gets chatBurst messages at once, and then one each chatRefill.
	chatBurst, chatRefill = 10, 6 * time.Second
	// More than maxSingles waiting events are a flood. It is summed up once it has been quiet for floodQuiet, or has lasted floodWait.
	maxSingles            = 5
	floodQuiet, floodWait = 3 * time.Second, time.Minute
)

// pacing says when a notifier may send, and how much.
type pacing struct {
	// notBefore is after a failure, or as the receiver has asked.
	notBefore time.Time
	backoff   time.Duration
	inFlight  int

	lastSent time.Time
	// waitingSince is when the chat last had nothing waiting.
	waitingSince time.Time
	chat         *rate.Limiter
}

func newPacing() pacing {
	return pacing{inFlight: 1, chat: rate.NewLimiter(rate.Every(chatRefill), chatBurst)}
}

// plan is what to send next: the first events of some gates, or else a summary of all.
type plan struct {
	at        time.Time
	gates     int
	isSummary bool
}

// plan takes an outbox that has events.
func (p *pacing) plan(s *settings, o *outbox, now time.Time) plan {
	if !s.isChat() {
		return plan{at: p.notBefore, gates: p.inFlight}
	}
	if p.waitingSince.IsZero() {
		p.waitingSince = now
	}
	tokens := p.chat.TokensAt(now)
	// The first wait shows whether one event is the start of a flood.
	at := times.Latest(p.notBefore, p.lastSent.Add(chatSpacing), p.waitingSince.Add(chatSpacing), now.Add(time.Duration(max(0, 1-tokens)*float64(chatRefill))))
	if o.size <= max(1, min(maxSingles, int(tokens))) {
		return plan{at: at, gates: 1}
	}
	return plan{at: times.Latest(at, times.Earliest(o.lastAdded.Add(floodQuiet), p.waitingSince.Add(floodWait))), gates: math.MaxInt, isSummary: true}
}

// note takes the results of one round of requests.
func (p *pacing) note(plan plan, results []result, now time.Time) {
	p.lastSent = now
	worked, pause := false, time.Duration(0)
	for _, r := range results {
		worked, pause = worked || r.worked, max(pause, r.retryAfter)
	}
	if worked {
		p.backoff, p.inFlight = 0, min(2*p.inFlight, maxInFlight)
		p.chat.ReserveN(now, 1)
	} else {
		p.backoff, p.inFlight = min(max(2*p.backoff, minBackoff), maxBackoff), 1
	}
	if worked && plan.isSummary {
		p.waitingSince = time.Time{}
	}
	p.notBefore = now.Add(max(pause, p.backoff))
}
