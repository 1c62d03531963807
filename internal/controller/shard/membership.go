package shard

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// keepMembership renews this replica's member Lease until ctx ends, and then deletes it.
func (e *Elector) keepMembership(ctx context.Context) {
	var own *coordinationv1.Lease
	failing := false
	for alive := true; alive; alive = sleep(ctx, e.RetryPeriod) {
		var err error
		// Not cancelled with ctx: a creation that landed after the deletion would leave a ghost.
		own, err = e.renew(context.WithoutCancel(ctx), own)
		if err != nil && !failing {
			e.Logger.Warn("Renewing the member Lease failed; retrying", "namespace", e.Namespace, "error", err)
		}
		failing = err != nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	if err := e.client.Delete(ctx, e.memberName, metav1.DeleteOptions{}); err != nil {
		e.Logger.Debug("Deleting the member Lease failed; it will expire", "error", err)
	}
}

// renew takes the Lease as last written, or nil if that is not known.
func (e *Elector) renew(ctx context.Context, own *coordinationv1.Lease) (_ *coordinationv1.Lease, err error) {
	ctx, cancel := context.WithTimeout(ctx, e.requestTimeout())
	defer cancel()
	if own == nil {
		own, err = e.client.Get(ctx, e.memberName, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			own = &coordinationv1.Lease{ObjectMeta: e.metadata(e.memberName, roleMember)}
		} else if err != nil {
			return nil, err
		}
	}
	now := metav1.NowMicro()
	own.Spec.HolderIdentity, own.Spec.RenewTime, own.Spec.LeaseDurationSeconds = &e.identity, &now, new(int32(e.LeaseDuration/time.Second))
	stored, err := e.store(ctx, own)
	if err == nil {
		return stored, nil
	}
	if own.ResourceVersion != "" && (apierrors.IsConflict(err) || apierrors.IsNotFound(err)) {
		return e.renew(ctx, nil) // the others took this replica for gone
	}
	return nil, err
}

// sweep deletes the Leases of departed members and of other layouts. The precondition spares any
// that has been renewed since it was seen.
func (e *Elector) sweep(ctx context.Context, leases []lease) {
	ctx, cancel := context.WithTimeout(ctx, e.requestTimeout())
	defer cancel()
	for _, l := range leases {
		err := e.client.Delete(ctx, l.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &l.ResourceVersion}})
		if err != nil {
			e.Logger.Debug("Deleting a Lease failed", "lease", l.Name, "error", err)
		}
	}
}
