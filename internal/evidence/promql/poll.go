package promql

import (
	"cmp"
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"time"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/times"
)

const (
	// leastGap is the least time between two requests of one poll, however many gates join it.
	leastGap = 950 * time.Millisecond
	// longestRetry leaves a failed query with a long interval some more tries before its hold runs out.
	longestRetry = 30 * time.Second
	// beat is the grain of phases. Waking the process for each request would cost more than the request.
	beat        = 100 * time.Millisecond
	sampleBytes = 32
)

var (
	seed     = maphash.MakeSeed()
	answered = evidence.Cause{What: "a query has a new answer"}
	ranOut   = evidence.Cause{What: "a query's answer has run out"}
)

type pollKey struct {
	endpoint      *endpoint
	caller, query string
}

// poll is one request that is made again and again. It is idle with its timer set, queued, or in flight.
type poll struct {
	source *Source
	pollKey
	uses map[*use]struct{}
	// These count its uses.
	intervals  map[time.Duration]int
	namespaces map[string]int

	last known
	// asked is when the latest request began, and notUntil what the server has asked for.
	asked, notUntil time.Time
	// hurried means that some use needs an answer that is newer than that request's.
	hurried       bool
	timer, expiry *time.Timer
	queued        bool               // while it waits for a turn
	cancel        context.CancelFunc // while it is in flight
}

// known is an answer with its times.
type known struct {
	evaluator.Answer
	asked, arrived time.Time
	// emptySince is when the first of an unbroken run of empty answers arrived.
	emptySince time.Time
	bytes      int
}

// use is one condition's part in a poll. The zero value has none.
type use struct {
	// existenceOnly means that it cares whether there are series, and not for their values.
	existenceOnly bool
	// joined is when it last moved to a poll.
	joined time.Time

	poll     *poll
	gate     evidence.Gate
	interval time.Duration
	// waiting means that it needs to hear of the next answer, even if that is the same.
	waiting bool
	// read is when the answer that it last got arrived, and outdated means that a later one differs.
	read     time.Time
	outdated bool
}

// get moves a use to the poll for a key, and returns its answer, if that was asked since a time and is no
// older than the interval.
func (s *Source) get(u *use, gate evidence.Gate, key pollKey, interval time.Duration, since time.Time) known {
	s.mu.Lock()
	defer s.mu.Unlock()
	if u.poll == nil || u.poll.pollKey != key {
		u.leave()
		s.join(u, gate, key, interval)
	}
	p := u.poll
	if p.asked.Before(since) && !p.hurried {
		p.hurried = true
		p.schedule()
	}
	got := p.last
	tooEarly, tooOld := got.asked.Before(since), time.Since(got.arrived) >= interval
	u.waiting, u.read, u.outdated = tooEarly || tooOld, got.arrived, false
	switch {
	case got.Problem != nil && got.Problem.Hold != evaluator.NotHeld:
	case tooEarly:
		got.Answer = evaluator.Answer{Problem: &evaluator.Problem{OfSource: true, Hold: evaluator.Loading, Message: key.endpoint.title() + " has yet to answer"}}
	case tooOld:
		got.Answer = evaluator.Answer{Problem: &evaluator.Problem{OfSource: true, Hold: evaluator.Failing, Message: key.endpoint.title() + " is late with its answer"}}
	}
	return got
}

func (s *Source) join(u *use, gate evidence.Gate, key pollKey, interval time.Duration) {
	p := s.polls[key]
	if p == nil {
		p = &poll{source: s, pollKey: key, uses: map[*use]struct{}{}, intervals: map[time.Duration]int{}, namespaces: map[string]int{}}
		p.notUntil = u.joined.Add(leastGap) // or a query that changes with each answer would never pause
		s.polls[key] = p
	}
	u.poll, u.gate, u.interval, u.joined = p, gate, interval, time.Now()
	p.uses[u] = struct{}{}
	if count(p.namespaces, gate.Key().Namespace, +1) == 1 && p.queued {
		p.limiter().Waiting.Push(gate.Key().Namespace, p)
		dispatch(p.limiter())
	}
	if count(p.intervals, interval, +1) == 1 && !p.asked.IsZero() {
		p.schedule()
		p.watchExpiry()
	}
}

func (s *Source) leave(u *use) {
	s.mu.Lock()
	defer s.mu.Unlock()
	u.leave()
}

func (u *use) leave() {
	p := u.poll
	if p == nil {
		return
	}
	delete(p.uses, u)
	count(p.intervals, u.interval, -1)
	if namespace := u.gate.Key().Namespace; count(p.namespaces, namespace, -1) == 0 && p.queued {
		p.limiter().Waiting.Remove(namespace, p)
	}
	*u = use{existenceOnly: u.existenceOnly, joined: u.joined}
	if len(p.uses) > 0 {
		return
	}
	delete(p.source.polls, p.pollKey)
	stopTimer(p.timer)
	stopTimer(p.expiry)
	if p.cancel != nil {
		p.cancel()
	}
}

func count[K comparable](counts map[K]int, key K, change int) int {
	n := counts[key] + change
	counts[key] = n
	if n == 0 {
		delete(counts, key)
	}
	return n
}

func stopTimer(t *time.Timer) {
	if t != nil {
		t.Stop()
	}
}

// after replaces a timer with one that runs f under the lock, unless it has been replaced in turn.
func (p *poll) after(timer **time.Timer, d time.Duration, f func()) {
	stopTimer(*timer)
	var own *time.Timer
	own = time.AfterFunc(d, func() {
		p.source.mu.Lock()
		defer p.source.mu.Unlock()
		if *timer == own && len(p.uses) > 0 {
			f()
		}
	})
	*timer = own
}

// schedule sets the time of an idle poll's next request.
func (p *poll) schedule() {
	if p.queued || p.cancel != nil {
		return
	}
	p.after(&p.timer, max(0, time.Until(p.due())), p.enqueue)
}

func (p *poll) shortest() time.Duration { return slices.Min(slices.Collect(maps.Keys(p.intervals))) }

// due gives each poll a phase of its own, so that those that start together spread out.
func (p *poll) due() time.Time {
	earliest := times.Latest(p.asked.Add(leastGap), p.notUntil)
	if p.hurried {
		return earliest
	}
	interval := p.shortest()
	if p.last.Problem != nil && p.last.Problem.Hold != evaluator.NotHeld {
		interval = min(interval, longestRetry)
	}
	period := interval / 20 * 19 // so that the next answer is there before this one runs out
	phase := time.Duration(maphash.Comparable(seed, p.pollKey) % uint64(period)).Truncate(beat)
	return times.Latest(earliest, p.asked.Add(period-(p.asked.Sub(p.source.epoch)+phase)%period))
}

// send makes the request, and calls done under the lock when it is over.
func (p *poll) send(done func()) {
	s := p.source
	ctx, cancel := context.WithCancel(context.Background())
	asked := time.Now()
	p.asked, p.hurried, p.cancel = asked, false, cancel
	s.requests.Go(func() {
		defer cancel()
		r := p.endpoint.ask(ctx, s.Send, p.caller, p.query)
		if s.Ended != nil && ctx.Err() == nil {
			s.Ended(p.endpoint.name, r.outcome, time.Since(asked))
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		p.cancel = nil
		if len(p.uses) > 0 {
			p.take(r)
		}
		done()
	})
}

func (p *poll) take(r reply) {
	before, now := p.last, time.Now()
	p.last, p.notUntil = known{Answer: r.Answer, asked: p.asked, arrived: now}, now.Add(r.retryAfter)
	for _, sample := range r.Samples {
		p.last.bytes += sampleBytes + len(sample.Series)
	}
	changed := before.asked.IsZero() || !sameAnswer(before.Answer, r.Answer)
	p.last.emptySince = before.emptySince
	if changed {
		p.last.emptySince = now
	}
	valuesAlone := before.Problem == nil && r.Problem == nil && len(before.Samples) > 0 && len(r.Samples) > 0
	shortest := p.shortest()
	for u := range p.uses {
		u.outdated = u.outdated || changed && (!u.existenceOnly || !valuesAlone)
		// One that shares a poll with a shorter interval still goes at its own pace.
		if u.waiting || u.outdated && now.Sub(u.read)+shortest >= u.interval {
			u.gate.Wake(answered)
		}
	}
	p.schedule()
	p.watchExpiry()
}

func sameAnswer(a, b evaluator.Answer) bool {
	if a.Problem != nil && b.Problem != nil {
		return *a.Problem == *b.Problem
	}
	return a.Problem == b.Problem && slices.EqualFunc(a.Samples, b.Samples, func(a, b evaluator.Sample) bool {
		return a.Series == b.Series && a.Histogram == b.Histogram && cmp.Compare(a.Value, b.Value) == 0 // NaN too
	})
}

// watchExpiry wakes each use once the answer is as old as its interval.
func (p *poll) watchExpiry() {
	age, next := time.Since(p.last.arrived), time.Duration(0)
	if p.last.Problem != nil && p.last.Problem.Hold != evaluator.NotHeld {
		return // it is no evidence anyway
	}
	for interval := range p.intervals {
		if interval > age && (next == 0 || interval < next) {
			next = interval
		}
	}
	if p.shortest() <= age {
		for u := range p.uses {
			if u.interval <= age && !u.waiting {
				u.waiting = true
				u.gate.Wake(ranOut)
			}
		}
	}
	if next > 0 {
		p.after(&p.expiry, next-age, p.watchExpiry)
	}
}
