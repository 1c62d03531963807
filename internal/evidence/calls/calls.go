// Package calls is the source for spec.external. The evaluator asks for one call at a time. Each runs on a
// goroutine of its own, and its response wakes the gate, so no worker waits on the network.
package calls

import (
	"cmp"
	"context"
	"net/http/httptrace"
	"slices"
	"sync/atomic"
	"time"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/access"
	"gate.sh/controller/internal/evidence/budget"
	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/times"
)

// chainInterval is the least time between the starts of a gate's chains of calls.
const chainInterval = time.Second

var responded = evidence.Cause{What: "a call has ended"}

// Source implements evidence.Source.
type Source struct {
	// Send makes one call, and returns soon after its context ends.
	Send func(context.Context, outbound.Caller, *evaluator.Request) outbound.Result
	// Tenancy decides where a gate's calls may go.
	Tenancy access.Mode
	// StaleAfter is how long a gate's chains may all be discarded before its call fails.
	StaleAfter time.Duration
	// Budget, if set, is each namespace's for the requests of the chains under way.
	Budget *budget.Budget
	// Ended, if set, is told of each call that ran its course. A status of zero means that there was no response.
	Ended func(status int, took time.Duration)
}

// chain is the state of one gate's calls.
type chain struct {
	source    *Source
	gate      evidence.Gate
	fence     func() error
	exchanges []evaluator.Exchange
	active    *activeCall // the call under way, if any
	// again means that something happened during the chain, which calls for another.
	again bool
	// started is when the last chain began, and retryAt what a server has asked for.
	started, retryAt time.Time
	// discarding is since when every chain has been discarded, or zero.
	discarding time.Time
	// held names a call that could not be sent, and whyHeld says why. It lasts while earlier calls are made again.
	held, whyHeld string
	claim         budget.Claim
}

type activeCall struct {
	request *evaluator.Request
	cancel  context.CancelFunc
	// result is set before done is closed.
	result outbound.Result
	done   chan struct{}
	// A call that is no longer wanted when its sleep and its wait are over is withdrawn, not sent.
	unwanted, sent, withdrawn atomic.Bool
	// connected means that it needs nothing more of the API server.
	connected atomic.Bool
}

func (a *activeCall) mayGo() error {
	if a.unwanted.Load() && !a.sent.Load() {
		a.withdrawn.Store(true)
		return context.Canceled
	}
	a.sent.Store(true)
	return nil
}

// Bind implements evidence.Source.
func (s *Source) Bind(needs evidence.Needs) evidence.Binding {
	previous, hadCalls := needs.Previous.(*chain)
	if !hadCalls && !needs.Program.HasCalls() {
		return nil
	}
	c := &chain{source: s, gate: needs.Gate, fence: needs.Fence}
	if hadCalls {
		c.started = previous.started // or edits would outrun chainInterval
	}
	return c
}

func (c *chain) Read(in *evaluator.Input, woke []evidence.Cause) {
	if c.active != nil {
		c.again = c.again || slices.ContainsFunc(woke, func(cause evidence.Cause) bool { return cause != responded })
		c.collect(in.Now)
	}
	if c.active == nil && c.started.Before(in.PausedUntil) {
		c.exchanges = nil // they may be as old as the pause was long
	}
	in.Exchanges = c.exchanges
	if c.held != "" && (c.active == nil || c.active.request.Name != c.held || !c.active.connected.Load()) {
		in.Unsent = &evaluator.Unsent{Call: c.held, Problem: evaluator.Problem{Hold: evaluator.Failing, Message: "cannot be sent: " + c.whyHeld}}
	}
}

// collect takes the result of the call under way, if it has one.
func (c *chain) collect(now time.Time) {
	a := c.active
	select {
	case <-a.done:
	default:
		return
	}
	if a.request.Name == c.held {
		c.held = ""
	}
	switch {
	case a.result.Held:
		c.held, c.whyHeld, a.result.RetryAfter = a.request.Name, a.result.Error, chainInterval
		// The calls before it are not made again, unless their responses have grown old.
		if now.Sub(c.started) > c.source.StaleAfter {
			c.exchanges = nil
		}
	case !a.withdrawn.Load():
		c.exchanges = append(c.exchanges, evaluator.Exchange{Request: a.request, Response: a.result.Response})
	}
	c.retryAt = times.Latest(c.retryAt, now.Add(a.result.RetryAfter))
	c.active = nil
}

// Confirm has nothing to do: a response is never older than its chain.
func (c *chain) Confirm(*evaluator.Input) bool { return true }

// Follow starts the call that a verdict asks for.
func (c *chain) Follow(v *evaluator.Verdict, now time.Time, unconfirmed bool) evidence.Next {
	if c.active != nil {
		c.active.unwanted.Store(v.Effects.Call == nil || v.Effects.Call.Name != c.active.request.Name)
		return evidence.Next{UnderWay: true} // whatever else has changed is weighed when it ends
	}
	if unconfirmed {
		return evidence.Next{} // and the responses so far are kept for the verdict that is
	}
	if v.Discarded || v.Effects.Call == nil {
		c.exchanges = nil
		c.source.Budget.Release(&c.claim)
	}
	nextChain := times.Latest(c.started.Add(chainInterval), c.retryAt)
	if v.Effects.Call == nil {
		again := c.again
		c.discarding, c.again, c.held = time.Time{}, false, ""
		if again {
			return evidence.Next{Wake: nextChain}
		}
		return evidence.Next{}
	}
	if v.Discarded && c.discarding.IsZero() {
		c.discarding = now
	}
	if (len(c.exchanges) == 0 || c.held == v.Effects.Call.Name) && now.Before(nextChain) {
		return evidence.Next{Wake: nextChain}
	}
	if len(c.exchanges) == 0 {
		c.started, c.again = now, false
	}
	c.send(v.Effects.Call, now)
	return evidence.Next{UnderWay: true}
}

func (c *chain) send(request *evaluator.Request, now time.Time) {
	ctx, cancel := context.WithCancel(context.Background())
	a := &activeCall{request: request, cancel: cancel, done: make(chan struct{})}
	c.active = a
	s, gate, fence := c.source, c.gate, c.fence
	bytes := size(request)
	for _, made := range c.exchanges {
		bytes += size(made.Request)
	}
	s.Budget.Release(&c.claim)
	switch {
	// Or a gate whose request never settles would stay open on an old response.
	case !c.discarding.IsZero() && now.Sub(c.discarding) > s.StaleAfter:
		a.result.Error = "the request keeps changing before it is answered"
	case !s.Budget.Claim(&c.claim, youngestGate{gate, now}, gate.Key().Name, bytes):
		a.result.Response = evaluator.Response{Error: "not sent: " + s.Budget.Refusal, Refused: true, OverBudget: true}
	}
	go func() {
		defer cancel()
		if a.result.Error == "" {
			a.result = s.call(ctx, gate.Key().Namespace, a, fence)
		}
		released := ctx.Err() != nil
		close(a.done)
		if !released {
			gate.Wake(responded)
		}
	}()
}

func (s *Source) call(ctx context.Context, namespace string, a *activeCall, fence func() error) outbound.Result {
	caller := outbound.Caller{Namespace: namespace, Reach: Reach(s.Tenancy, namespace), Fence: func() error { return cmp.Or(fence(), a.mayGo()) }}
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { a.connected.Store(true) }})
	began := time.Now()
	result := s.Send(ctx, caller, a.request)
	if s.Ended != nil && ctx.Err() == nil && !a.withdrawn.Load() && !result.Held {
		s.Ended(result.Status, max(0, time.Since(began)-a.request.Sleep))
	}
	return result
}

func (c *chain) Release() {
	if c.active != nil {
		c.active.cancel()
		<-c.active.done
	}
	c.source.Budget.Release(&c.claim)
}

// youngestGate claims a budget as the youngest, each time: room that a call under way has taken cannot be had back.
type youngestGate struct {
	evidence.Gate
	asked time.Time
}

func (g youngestGate) Created() time.Time { return g.asked }

func (youngestGate) Wake(evidence.Cause) {}

func size(r *evaluator.Request) int {
	bytes := len(r.URL.String()) + len(r.Body) + r.MaxBodyBytes
	for _, text := range r.Headers {
		bytes += len(text)
	}
	for _, part := range r.Token {
		bytes += len(part.Text)
	}
	return bytes
}

// Reach is where a namespace, or with "" the cluster scope, may send requests.
func Reach(mode access.Mode, namespace string) outbound.Reach {
	switch {
	case namespace == "" || mode == access.Open:
		return outbound.ReachPrivate
	case mode == access.Guarded:
		return outbound.ReachPublic
	}
	return outbound.ReachNothing
}
