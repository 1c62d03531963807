package shard

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
)

// lock is a shard's Lease as the elector sees it. Beyond client-go's own lock, it extends the term
// with each write, and shows a Lease that has been watched to expire as released.
type lock struct {
	*Elector
	name string
	term *Term
	last *coordinationv1.Lease
}

var errLapsed = errors.New("the term has lapsed")

func (l *lock) Identity() string   { return l.identity }
func (l *lock) Describe() string   { return l.Namespace + "/" + l.name }
func (l *lock) RecordEvent(string) {}

func (l *lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, l.requestTimeout())
	defer cancel()
	asked := time.Now()
	got, err := l.client.Get(ctx, l.name, metav1.GetOptions{})
	if err != nil {
		return nil, nil, err
	}
	l.last = got
	record := resourcelock.LeaseSpecToLeaderElectionRecord(&got.Spec)
	if record.HolderIdentity != l.identity && l.observer.dated(got, asked).vacant(asked) {
		record.HolderIdentity = ""
	}
	raw, err := json.Marshal(record)
	// The record has whole seconds, so alone it could look unchanged after a renewal.
	return record, append(raw, got.ResourceVersion...), err
}

func (l *lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, &coordinationv1.Lease{ObjectMeta: l.metadata(l.name, roleShard)})
}

func (l *lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.last.DeepCopy())
}

func (l *lock) write(ctx context.Context, record resourcelock.LeaderElectionRecord, next *coordinationv1.Lease) error {
	if l.term.Left() <= 0 {
		return errLapsed
	}
	next.Spec = resourcelock.LeaderElectionRecordToLeaseSpec(&record)
	began := time.Now() // others count from when they see the write, which is later
	stored, err := l.store(ctx, next)
	if err == nil {
		l.last = stored
		l.term.extend(began.Add(l.RenewDeadline))
	}
	return err
}

// release hands the Lease on, if it is still ours. Call it once nothing acts on the shard.
func (l *lock) release() error {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	return retry.OnError(retry.DefaultRetry, apierrors.IsConflict, func() error {
		current, err := l.client.Get(ctx, l.name, metav1.GetOptions{})
		if err != nil || (lease{Lease: current}).holder() != l.identity {
			return err
		}
		current.Spec.HolderIdentity = new("")
		_, err = l.store(ctx, current)
		return err
	})
}
