package notify

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/actions/notify/message"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/queue"
	"gate.sh/controller/pkg/times"
)

const (
	// maxAge is how long an event is tried.
	maxAge = 24 * time.Hour
	// recheckEvery is for a notifier whose Secret or address is at fault.
	recheckEvery = 10 * time.Second
)

// sender is the goroutine that makes one notifier's requests.
type sender struct {
	*Dispatcher
	notifier *notifier
	wake     queue.Signal
	stop     func()

	// Only that goroutine uses the rest.
	receiver receiver
	pacing   pacing
	// checkAt is when the Secrets and the address are to be checked, or zero.
	checkAt time.Time
	// tested is the ID of the last test that was sent.
	tested    string
	expiredAt time.Time
}

func newSender(d *Dispatcher, n *notifier) *sender {
	return &sender{Dispatcher: d, notifier: n, wake: queue.NewSignal(), pacing: newPacing()}
}

func (s *sender) run(ctx context.Context, c actions.Controller) {
	for ctx.Err() == nil {
		work, at := s.next(time.Now())
		if work != nil {
			if c.Busy() {
				actions.AwaitIdle(c, time.Now())
			}
			work(ctx)
			continue
		}
		var timer <-chan time.Time
		if !at.IsZero() {
			timer = time.After(time.Until(at))
		}
		select {
		case <-s.wake:
		case <-timer:
		case <-ctx.Done():
		}
	}
}

// next returns what is to be done now, or else when to ask again.
func (s *sender) next(now time.Time) (work func(context.Context), at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.notifier
	if n.settings == nil {
		return nil, at
	}
	if s.receiver.settings != n.settings {
		s.receiver = receiver{opts: &s.opts, namespace: n.key.Namespace, settings: n.settings}
		s.checkAt, s.pacing.notBefore, s.pacing.backoff = now, time.Time{}, 0
	}
	n.followShards(nil)
	if s.owns(n.key) {
		at = s.checkAt
		if !at.IsZero() && !at.After(now) {
			return s.check, at
		}
		if id := n.testID; id != "" && id != s.tested && (n.stored.LastTest == nil || n.stored.LastTest.ID != id) {
			at = times.Earliest(at, s.pacing.lastSent.Add(chatSpacing))
			if !now.Before(s.pacing.lastSent.Add(chatSpacing)) {
				return func(ctx context.Context) { s.test(ctx, id) }, at
			}
		}
	}
	if now.Sub(s.expiredAt) >= time.Minute {
		s.expiredAt = now
		s.lose(n, n.outbox.removeIf(func(e *event) bool { return now.Sub(e.Time) > maxAge }))
	}
	if n.outbox.size == 0 {
		n.outbox.take(1) // which drops the lanes that have been emptied
		s.pacing.waitingSince = time.Time{}
		return nil, at
	}
	plan := s.pacing.plan(n.settings, &n.outbox, now)
	if plan.at.After(now) {
		return nil, times.Earliest(at, plan.at)
	}
	lanes := n.outbox.take(plan.gates)
	requests := split(lanes, plan)
	return func(ctx context.Context) { s.deliver(ctx, plan, lanes, requests) }, at
}

// split gives the events of each request.
func split(lanes []*lane, plan plan) (requests [][]*event) {
	var all []*event
	for _, l := range lanes {
		if plan.isSummary {
			all = append(all, l.events...)
		} else {
			requests = append(requests, []*event{l.events[0]})
		}
	}
	if plan.isSummary {
		return [][]*event{all}
	}
	return requests
}

func (s *sender) deliver(ctx context.Context, plan plan, lanes []*lane, requests [][]*event) {
	results := make([]result, len(requests))
	to, failure := s.receiver.resolve(ctx)
	var sending sync.WaitGroup
	for i, events := range requests {
		if failure != nil {
			results[i] = *failure
			continue
		}
		sending.Go(func() { results[i] = s.send(ctx, to, events) })
	}
	sending.Wait()
	s.pacing.note(plan, results, time.Now())

	delivered := sets.New[*event]()
	for i, r := range results {
		if r.worked {
			delivered.Insert(requests[i]...)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range lanes {
		worked := s.notifier.outbox.removeFrom(l, delivered.Has) > 0
		s.notifier.outbox.release(l, worked)
	}
	s.report(results[max(0, slices.IndexFunc(results, func(r result) bool { return !r.worked }))])
}

func (s *sender) send(ctx context.Context, to *destination, events []*event) result {
	contents := make([]*message.Event, len(events))
	shards := sets.New[*actions.Shard]()
	for i, e := range events {
		contents[i] = &e.Event
		shards.Insert(e.shard)
	}
	r := s.receiver.post(ctx, to, contents, func() error {
		for shard := range shards {
			if err := shard.Fence(); err != nil {
				return err
			}
		}
		return nil
	})
	if r.reason != "" {
		s.metrics.Sent(r.worked)
	}
	return r
}

// check finds what is wrong before there is any event, and notices when that is mended. It sends nothing.
func (s *sender) check(ctx context.Context) {
	r := s.receiver.check(ctx)
	s.checkAt = time.Time{}
	if !r.worked {
		s.checkAt = time.Now().Add(recheckEvery)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	ready := s.notifier.ready()
	if isAboutADelivery := ready.Reason == v1alpha1.ReasonDelivered || ready.Reason == v1alpha1.ReasonDeliveryFailed; !r.worked || !isAboutADelivery || ready.ObservedGeneration != r.generation {
		s.report(r)
	}
}

// test makes one attempt, whose result goes into the status.
func (s *sender) test(ctx context.Context, id string) {
	key := s.notifier.key
	s.receiver.resolvedAt = time.Time{} // whoever tests may just have changed a Secret
	to, r := s.receiver.resolve(ctx)
	if r == nil {
		r = new(s.receiver.post(ctx, to, []*message.Event{{ID: message.NewID(s.notifier.uid, id), Type: message.Test, Time: time.Now().Truncate(time.Second), Gate: key}}, nil))
	}
	s.tested, s.pacing.lastSent = id, time.Now()
	if r.worked {
		s.pacing.notBefore = time.Time{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notifier.test = &v1alpha1.NotifierTest{ID: id, Delivered: r.worked, Message: r.message}
	s.report(*r)
	s.queue.Add(key)
}

// report has the status written, if a result changes it.
func (s *sender) report(r result) {
	n := s.notifier
	if r.reason == "" {
		return
	}
	if r.reason == v1alpha1.ReasonSecretUnusable || r.reason == v1alpha1.ReasonAddressRefused {
		s.checkAt = time.Now().Add(recheckEvery)
	}
	if stored := n.ready(); n.result != nil || stored.Reason != r.reason || stored.Message != r.message || stored.ObservedGeneration != r.generation {
		if n.result == nil {
			s.queue.Add(n.key)
		}
		n.result = &r
	}
}
