package access

import (
	"cmp"
	"fmt"
	"sync"
	"time"
	"unique"

	"golang.org/x/time/rate"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/budget"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// DefaultReadsPerNamespace is the quota unless a flag sets another.
const DefaultReadsPerNamespace = 100

const (
	// newReadsPerSecond refills a namespace's allowance of new reads, so that edits cannot restart watches without end.
	newReadsPerSecond = 5
	quotaRetry        = time.Second
)

// tenant is what the Gates of one namespace have started.
type tenant struct {
	name string
	// started counts the users of each slot.
	started   map[string]int
	allowance *rate.Limiter
	// slowed are the slots that wait for the allowance.
	slowed map[*slot]evidence.Gate
	retry  *time.Timer
	turn   sync.Mutex // see review
}

// slot is one place in a namespace's quota: for what may cost a watch and a discovery request of its own,
// or for a review about one name.
type slot struct {
	key   string
	claim budget.Claim
	// tenant is set once the quota has granted the slot, and started once the allowance has too.
	tenant  *tenant
	started bool
}

// ReadKey is the same for the reads of a tenant that share a place in its quota.
func ReadKey(tenant string, read evaluator.Read) string {
	return fmt.Sprint("read ", read.Cluster, " ", read.Kind, " ", cmp.Or(read.Namespace, tenant), " ", read.Field)
}

// Reserve counts a read against its namespace's quota, or returns why it cannot be made now.
func (c *Checkpoint) Reserve(reservation *Reservation, gate evidence.Gate, read evaluator.Read) *evaluator.Problem {
	c.mu.Lock()
	defer c.mu.Unlock()
	if reservation.read.key == "" {
		reservation.read.key = unique.Make(ReadKey(gate.Key().Namespace, read)).Value()
	}
	problem := c.occupy(&reservation.read, gate)
	if problem != nil {
		c.dropClaims(reservation)
	}
	return problem
}

// reserveNamed does the same for a review about one name. One for a call is as short-lived as that, and is not counted.
func (c *Checkpoint) reserveNamed(reservation *Reservation, gate evidence.Gate, p permission) *evaluator.Problem {
	if reservation.read.key == "" {
		return nil
	}
	if reservation.named == nil {
		reservation.named = &slot{key: fmt.Sprint("review ", p)}
	}
	return c.occupy(reservation.named, gate)
}

// occupy is called with mu held.
func (c *Checkpoint) occupy(s *slot, gate evidence.Gate) *evaluator.Problem {
	namespace := gate.Key().Namespace
	if !c.Quota.Claim(&s.claim, gate, s.key, 1) {
		c.stopUsing(s)
		return &evaluator.Problem{Reason: v1alpha1.ReasonForbidden, Message: c.Quota.Refusal, OverBudget: true}
	}
	if s.started || namespace == "" {
		return nil
	}
	t := c.tenants[namespace]
	if t == nil {
		t = &tenant{name: namespace, started: map[string]int{}, slowed: map[*slot]evidence.Gate{}, allowance: rate.NewLimiter(newReadsPerSecond, c.ReadsPerNamespace)}
		c.tenants[namespace] = t
	}
	s.tenant = t
	if t.started[s.key] == 0 && !t.allowance.Allow() {
		t.slowed[s] = gate
		c.retryLater(t)
		return &evaluator.Problem{Hold: evaluator.Loading, Message: "the gates of this namespace start new reads too fast; waiting"}
	}
	delete(t.slowed, s)
	t.started[s.key]++
	s.started = true
	return nil
}

func (c *Checkpoint) stopUsing(s *slot) {
	t := s.tenant
	if t == nil {
		return
	}
	delete(t.slowed, s)
	if s.started {
		t.started[s.key]--
	}
	if t.started[s.key] == 0 {
		delete(t.started, s.key)
		c.retryLater(t)
	}
	s.tenant, s.started = nil, false
}

// vacate gives up a slot, or the wait for one. The caller holds mu.
func (c *Checkpoint) vacate(s *slot) {
	c.stopUsing(s)
	c.Quota.Release(&s.claim)
	s.key = ""
}

// retryLater wakes the slowed gates. It forgets an idle tenant, but not before its allowance is
// full again: deleting all gates must not refill it.
func (c *Checkpoint) retryLater(t *tenant) {
	if t.retry != nil {
		return
	}
	t.retry = time.AfterFunc(quotaRetry, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		t.retry = nil
		for _, gate := range t.slowed {
			gate.Wake(evidence.Cause{What: "its namespace may start another read"})
		}
		switch {
		case len(t.started)+len(t.slowed) > 0:
		case t.allowance.Tokens() < float64(c.ReadsPerNamespace):
			c.retryLater(t)
		default:
			delete(c.tenants, t.name)
		}
	})
}

func (c *Checkpoint) turnOf(namespace string) *sync.Mutex {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.tenants[namespace]; t != nil {
		return &t.turn
	}
	return new(sync.Mutex)
}
