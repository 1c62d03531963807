// Package access keeps tenants from borrowing the controller's power to read. Every read that is
// made for a gate passes its Checkpoint.
package access

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	authorizationv1 "k8s.io/client-go/kubernetes/typed/authorization/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	rbacv1 "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/budget"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
)

// Options configure a Checkpoint.
type Options struct {
	Mode Mode
	// Refresh is how often a grant is checked again, unless RBAC is in sight and gives it.
	Refresh time.Duration
	// ReadsPerNamespace bounds the watches, discovery and reviews that one namespace can cause.
	ReadsPerNamespace int
}

// Checkpoint decides what gates may read.
type Checkpoint struct {
	Options
	// Quota divides ReadsPerNamespace.
	Quota    *budget.Budget
	core     corev1.CoreV1Interface
	reviewer authorizationv1.AuthorizationV1Interface
	log      *slog.Logger
	logging  rate.Sometimes
	ctx      context.Context
	stop     context.CancelFunc
	reviews  chan struct{} // a token for each review under way

	// rbac is watched from the first grant on.
	rbac     *rbacWatch
	watching sync.Once
	running  sync.WaitGroup

	// outage is when a read of a Secret last failed for want of the API server.
	outage atomic.Pointer[time.Time]

	mu      sync.Mutex
	grants  map[permission]*grant
	tenants map[string]*tenant
}

// Reservation is what one read of one gate has at the checkpoint. The zero value has nothing.
type Reservation struct {
	read slot
	// A grant for every name is asked about first, since one decision then serves many gates.
	broad, narrow *claim
	// named is the slot of the narrow claim. Broad ones are as few as the reads.
	named *slot
}

// New returns a checkpoint, for a config that has made a client before. Close it when done.
func New(opts Options, config *rest.Config, log *slog.Logger) *Checkpoint {
	c := &Checkpoint{
		Options: opts, log: log, logging: rate.Sometimes{Interval: time.Minute},
		core: corev1.NewForConfigOrDie(config), reviewer: authorizationv1.NewForConfigOrDie(config), // a whole clientset costs megabytes
		reviews: make(chan struct{}, maxReviews), grants: map[permission]*grant{}, tenants: map[string]*tenant{},
	}
	c.rbac = newRBACWatch(rbacv1.NewForConfigOrDie(config), log)
	c.Quota = budget.New("reads", opts.ReadsPerNamespace, "different reads and access reviews", fmt.Sprint("--reads-per-namespace=", opts.ReadsPerNamespace))
	c.ctx, c.stop = context.WithCancel(context.Background())
	return c
}

// Close stops the reviews.
func (c *Checkpoint) Close() {
	c.stop()
	c.watching.Do(func() {})
	c.running.Wait()
}

// Admit decides whether a gate may have a read served from query. It reports whether the selection
// must be anonymous, or else the problem to give in its place.
func (c *Checkpoint) Admit(reservation *Reservation, gate evidence.Gate, read evaluator.Read, query informers.Query) (anonymous bool, _ *evaluator.Problem) {
	tenant := gate.Key().Namespace
	anonymous = c.Mode.clearance(tenant, read, query.Namespace).anonymous
	if need, needed := c.Mode.Need(tenant, read, query.Resource.Plural, query.Namespace); needed {
		return anonymous, c.check(reservation, gate, need.permission)
	}
	return anonymous, nil
}

func (c *Checkpoint) check(reservation *Reservation, gate evidence.Gate, p permission) *evaluator.Problem {
	c.mu.Lock()
	defer c.mu.Unlock()
	anyName := p
	anyName.name = ""
	decision := c.claim(&reservation.broad, anyName, gate)
	if decision == denied && p.name != "" {
		if problem := c.reserveNamed(reservation, gate, p); problem != nil {
			c.drop(&reservation.narrow)
			return problem
		}
		decision = c.claim(&reservation.narrow, p, gate)
	} else if decision == allowed {
		c.dropNarrow(reservation)
	}
	reservation.broad.spare = reservation.narrow != nil && decision == allowed
	switch decision {
	case allowed:
		return nil
	case denied:
		return &evaluator.Problem{Reason: v1alpha1.ReasonForbidden, Message: p.howToGrant(reader)}
	case failing:
		return &evaluator.Problem{Hold: evaluator.Failing, Message: "the API server is not answering access reviews"}
	}
	return &evaluator.Problem{Hold: evaluator.Loading, Message: "access is being reviewed"}
}

// Release gives up all that a reservation has.
func (c *Checkpoint) Release(reservation *Reservation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropClaims(reservation)
	c.vacate(&reservation.read)
}

func (c *Checkpoint) dropClaims(reservation *Reservation) {
	c.drop(&reservation.broad)
	c.dropNarrow(reservation)
}

func (c *Checkpoint) dropNarrow(reservation *Reservation) {
	c.drop(&reservation.narrow)
	if reservation.named != nil {
		c.vacate(reservation.named)
		reservation.named = nil
	}
}
