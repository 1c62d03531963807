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
	"k8s.io/apimachinery/pkg/runtime/schema"
	authorizationv1 "k8s.io/client-go/kubernetes/typed/authorization/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	rbacv1 "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/rest"

	"gate.sh/controller/internal/budget"
	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
)

// Mode says what a Gate may do without a grant.
type Mode string

// The modes.
const (
	Guarded Mode = "guarded"
	Strict  Mode = "strict"
	Open    Mode = "open"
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

// Pass is what one read of one gate has at the checkpoint. The zero value has nothing.
type Pass struct {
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

// clearance is what a read needs.
type clearance uint8

const (
	needsGrant clearance = iota
	// anonymously allows the read, but no detail of it in messages.
	anonymously
	freely
)

var secrets = schema.GroupKind{Kind: "Secret"}

// clearance is the whole policy. namespace is empty for a cluster-scoped kind, or for all of them.
func (m Mode) clearance(tenant string, kind schema.GroupKind, namespace string, depth evaluator.Depth) clearance {
	own := namespace == tenant
	switch {
	case tenant == "" || m == Open, own && v1alpha1.IsGate(kind):
		return freely
	case m != Guarded:
		return needsGrant
	case kind == secrets:
		if own && depth == evaluator.Existence {
			return anonymously
		}
	case own:
		return freely
	case depth <= evaluator.Readiness:
		return anonymously
	}
	return needsGrant
}

// RevealsNamespaces reports whether a gate in tenant may learn, with no grant, whether a namespace exists.
func (m Mode) RevealsNamespaces(tenant string) bool {
	return m.clearance(tenant, schema.GroupKind{Kind: "Namespace"}, "", evaluator.Existence) != needsGrant
}

// Admit decides whether a gate may have a read served from query. It reports whether the selection
// must be anonymous, or else the problem to give in its place.
func (c *Checkpoint) Admit(pass *Pass, gate evidence.Gate, read evaluator.Read, query informers.Query) (anonymous bool, _ *evaluator.Problem) {
	if clearance := c.Mode.clearance(gate.Key().Namespace, read.Kind.GroupKind(), query.Namespace, read.Depth); clearance != needsGrant {
		return clearance == anonymously, nil
	}
	p := permission{tenant: gate.Key().Namespace, verb: "list", group: read.Kind.Group, resource: query.Resource.Plural, namespace: query.Namespace}
	if read.Name != "" {
		p.verb, p.name = "get", read.Name
	}
	return false, c.check(pass, gate, p)
}

func (c *Checkpoint) check(pass *Pass, gate evidence.Gate, p permission) *evaluator.Problem {
	c.mu.Lock()
	defer c.mu.Unlock()
	anyName := p
	anyName.name = ""
	decision := c.claim(&pass.broad, anyName, gate)
	if decision == denied && p.name != "" {
		if problem := c.reserveNamed(pass, gate, p); problem != nil {
			c.drop(&pass.narrow)
			return problem
		}
		decision = c.claim(&pass.narrow, p, gate)
	} else if decision == allowed {
		c.dropNarrow(pass)
	}
	pass.broad.spare = pass.narrow != nil && decision == allowed
	switch decision {
	case allowed:
		return nil
	case denied:
		return &evaluator.Problem{Reason: v1alpha1.ReasonForbidden, Message: p.howToGrant()}
	case failing:
		return &evaluator.Problem{Hold: evaluator.Failing, Message: "the API server is not answering access reviews"}
	}
	return &evaluator.Problem{Hold: evaluator.Loading, Message: "access is being reviewed"}
}

// Release gives up all that a pass has.
func (c *Checkpoint) Release(pass *Pass) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropClaims(pass)
	c.vacate(&pass.read)
}

func (c *Checkpoint) dropClaims(pass *Pass) {
	c.drop(&pass.broad)
	c.dropNarrow(pass)
}

func (c *Checkpoint) dropNarrow(pass *Pass) {
	c.drop(&pass.narrow)
	if pass.named != nil {
		c.vacate(pass.named)
		pass.named = nil
	}
}
