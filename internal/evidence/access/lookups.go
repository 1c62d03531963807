package access

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/queue"
)

// startUp is how long an API server that is back may refuse everyone, until it has loaded its RBAC rules.
const startUp = 10 * time.Second

// Secret reads the Secret of a tokenFrom for a gate in namespace, live, so that no token is cached.
// The error is fit for status, and is an evidence.Held if the API server is at fault.
func (c *Checkpoint) Secret(ctx context.Context, namespace string, ref v1alpha1.SecretKeyRef) (*corev1.Secret, error) {
	if need, needed := c.Mode.NeedForToken(namespace, ref); needed {
		if err := c.await(ctx, need.permission); err != nil {
			return nil, err
		}
	}
	secret, err := c.core.Secrets(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, errors.New("the Secret does not exist")
	case err == nil:
		return secret, nil
	case !apierrors.IsForbidden(err):
		c.outage.Store(new(time.Now()))
	case c.outage.Load() == nil || time.Since(*c.outage.Load()) > startUp:
		return nil, errors.New("the controller itself may not read the Secret")
	}
	return nil, evidence.Held("the API server is not answering about the Secret")
}

// AwaitList waits to learn whether a gate in tenant may have a read served from a list of a
// resource in namespace, for those who need one decision and cannot be woken later.
func (c *Checkpoint) AwaitList(ctx context.Context, tenant string, read evaluator.Read, resource, namespace string) error {
	if c.Mode.clearance(tenant, read, namespace) == freely {
		return nil
	}
	return c.await(ctx, permission{tenant: tenant, verb: "list", group: read.Kind.Group, resource: resource, namespace: namespace})
}

// Service reads a Service in a Gate's own namespace, to learn its addresses.
func (c *Checkpoint) Service(ctx context.Context, namespace, name string) (*corev1.Service, error) {
	return c.core.Services(namespace).Get(ctx, name, metav1.GetOptions{})
}

// await waits for the decision on a permission.
func (c *Checkpoint) await(ctx context.Context, p permission) error {
	var reservation Reservation
	defer c.Release(&reservation)
	for w := (waiter{p.tenant, queue.NewSignal()}); ; {
		problem := c.check(&reservation, w, p)
		if problem == nil {
			return nil
		} else if problem.Hold == evaluator.NotHeld {
			return errors.New(problem.Message)
		} else if problem.Hold == evaluator.Failing {
			return evidence.Held(problem.Message)
		}
		select {
		case <-w.changed:
		case <-ctx.Done():
			return evidence.Held(problem.Message)
		}
	}
}

type waiter struct {
	namespace string
	changed   queue.Signal
}

func (w waiter) Key() types.NamespacedName { return types.NamespacedName{Namespace: w.namespace} }

func (waiter) Created() time.Time { return time.Time{} }

func (w waiter) Wake(evidence.Cause) { w.changed.Notify() }
