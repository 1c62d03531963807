package access

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"gate.sh/controller/internal/evidence"
)

const (
	maxReviews    = 8
	reviewTimeout = 5 * time.Second
	reviewRetry   = 2 * time.Second
	// The API server's authorizer may learn of a change to RBAC after we do. It is then asked so many times more,
	// each after twice as long.
	maxRechecks  = 5
	firstRecheck = 100 * time.Millisecond
	// recheckBurst bounds the reviews that changes to RBAC cause at once. It refills by one each refresh.
	recheckBurst = 20
)

type decision uint8

const (
	unasked decision = iota
	allowed
	denied
	failing
)

// grant follows the decision on one permission, until a refresh finds that no gate claims it.
type grant struct {
	permission
	decision decision
	claims   map[*claim]struct{}
	// next is the timer of the next refresh, and nil during one.
	next *time.Timer
	// rechecks is how many more times to ask soon, if the answer differs from what RBAC shows.
	rechecks int
	// changes counts those to RBAC that have come during a refresh.
	changes   int
	allowance *rate.Limiter
}

type claim struct {
	grant *grant
	gate  evidence.Gate
	// spare means that the gate has what it needs by another grant.
	spare bool
}

// claim makes *h a claim of p, and returns the current decision. The caller holds mu.
func (c *Checkpoint) claim(h **claim, p permission, gate evidence.Gate) decision {
	if *h == nil || (*h).grant.permission != p {
		c.drop(h)
		g := c.grants[p]
		if g == nil {
			g = &grant{permission: p, claims: map[*claim]struct{}{}, allowance: rate.NewLimiter(rate.Every(c.Refresh), recheckBurst)}
			c.grants[p] = g
			c.watching.Do(func() { c.running.Go(func() { c.rbac.run(c.ctx, c.rbacChanged) }) })
			go c.refresh(g)
		}
		*h = &claim{grant: g, gate: gate}
		g.claims[*h] = struct{}{}
	}
	return (*h).grant.decision
}

func (c *Checkpoint) drop(h **claim) {
	if *h != nil {
		delete((*h).grant.claims, *h)
		*h = nil
	}
}

func (c *Checkpoint) refresh(g *grant) {
	next := wait.Jitter(c.Refresh*9/10, 0.1)
	if !c.needsReview(g, next) {
		return
	}

	// A review may wait long for its turn while others fail, and the last yes must not stand meanwhile.
	ended := false
	overdue := time.AfterFunc(2*reviewTimeout, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !ended && g.decision == allowed {
			g.decide(failing)
		}
	})
	decision, err := c.review(g.permission)
	overdue.Stop()
	if err != nil && c.ctx.Err() == nil {
		next = min(next, reviewRetry)
		c.logging.Do(func() { c.log.Warn("An access review failed; retrying", "error", err) })
	}
	c.mu.Lock()
	changes := g.changes
	c.mu.Unlock()
	byRBAC := c.rbac.allows(g.permission)

	c.mu.Lock()
	defer c.mu.Unlock()
	ended = true
	g.decide(decision)
	if err == nil && (byRBAC != (decision == allowed) || changes != g.changes) && g.rechecks > 0 && g.allowance.Allow() {
		next = min(next, firstRecheck<<(maxRechecks-g.rechecks))
		g.rechecks--
	} else {
		g.rechecks = 0
	}
	c.schedule(g, next)
}

// needsReview begins a refresh. If that needs none, it sees to the next.
func (c *Checkpoint) needsReview(g *grant, next time.Duration) bool {
	c.mu.Lock()
	g.next = nil
	c.mu.Unlock()
	inSight, byRBAC := c.rbac.inSight(), c.rbac.allows(g.permission) // without the lock, since roles can be large

	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case len(g.claims) == 0 || c.ctx.Err() != nil:
		delete(c.grants, g.permission)
	case inSight && g.rechecks == 0 && (byRBAC && g.decision == allowed || !byRBAC && g.decision == denied && g.isSpare()):
		c.schedule(g, next)
	default:
		return true
	}
	return false
}

func (g *grant) isSpare() bool {
	for h := range g.claims {
		if !h.spare {
			return false
		}
	}
	return true
}

func (c *Checkpoint) schedule(g *grant, after time.Duration) {
	g.next = time.AfterFunc(after, func() { c.refresh(g) })
}

// rbacChanged has the grants reviewed at once whose decisions RBAC no longer bears out.
func (c *Checkpoint) rbacChanged(namespace string) {
	c.mu.Lock()
	all := slices.Collect(maps.Values(c.grants))
	c.mu.Unlock()
	for _, g := range all {
		if namespace != "" && g.namespace != namespace {
			continue
		}
		byRBAC := c.rbac.allows(g.permission)
		c.mu.Lock()
		switch {
		case g.next == nil:
			g.rechecks, g.changes = maxRechecks, g.changes+1
		case byRBAC != (g.decision == allowed) && g.allowance.Allow():
			g.rechecks = maxRechecks
			if g.next.Stop() {
				c.schedule(g, 0)
			}
		}
		c.mu.Unlock()
	}
}

// decide is called with mu held.
func (g *grant) decide(decision decision) {
	// A failure makes a yes uncertain, but not a no.
	if decision != g.decision && (decision != failing || g.decision != denied) {
		g.decision = decision
		for h := range g.claims {
			h.gate.Wake(evidence.Cause{What: "an access review has ended"})
		}
	}
}

func (c *Checkpoint) review(p permission) (decision, error) {
	// One review for each tenant waits for the shared tokens, so none can crowd out the others.
	turn := c.turnOf(p.tenant)
	turn.Lock()
	c.reviews <- struct{}{}
	turn.Unlock()
	defer func() { <-c.reviews }()

	ctx, cancel := context.WithTimeout(c.ctx, reviewTimeout)
	defer cancel()
	review, err := c.reviewer.SubjectAccessReviews().Create(ctx, p.Review(), metav1.CreateOptions{})
	if err != nil {
		return failing, err
	}
	switch status := review.Status; {
	case status.Allowed:
		return allowed, nil
	// RBAC reports a binding to a missing role here too, and that is a plain no.
	case status.EvaluationError != "" && !status.Denied && !strings.Contains(status.Reason, "RBAC"):
		return failing, errors.New(status.EvaluationError)
	}
	return denied, nil
}
