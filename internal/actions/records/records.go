// Package records keeps a GateRecord for each revision of a Gate.
//
// The gate's status is the outbox. A record is worked out from snapshots of the status, and applying one twice changes
// nothing. So a new owner applies the status that it finds, and nothing need be stored about what has been written.
package records

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/evidence/policies"
	stored "gate.sh/controller/internal/evidence/records"
	"gate.sh/controller/internal/serve/metrics"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/queue"
)

const (
	// workers are few, so that records take little from verdicts. A namespace gets one, for a turn at a time.
	workers        = 4
	turnLength     = time.Second
	requestTimeout = 30 * time.Second
)

// Limits bound the records.
type Limits struct {
	PerGate int
	// OfDeletedGates is for each namespace.
	OfDeletedGates int
	// Retention is zero for ever.
	Retention time.Duration
}

// options are shared by the writer and the sweeper.
type options struct {
	actions.Options
	Limits
	Records *stored.Client
	// ApprovalsPolicy tells which decisions have been checked.
	ApprovalsPolicy func() evaluator.Policy
}

// Writer is the action that keeps the records.
type Writer struct {
	opts    options
	metrics *metrics.Records
	backlog backlog
	queue   *queue.Queue // of namespaces
	sweeper *sweeper
	logging rate.Sometimes
}

// New returns a writer that writes nothing until it is run. It tells the source which records are behind.
func New(opts actions.Options, limits Limits, source *stored.Source) *Writer {
	w := newWriter(options{opts, limits, source.Client, func() evaluator.Policy { return source.Policies.Policy(policies.Approvals) }})
	source.Backlog = w.backlog.of
	return w
}

func newWriter(opts options) *Writer {
	w := &Writer{opts: opts, queue: queue.New(queue.Options{}), logging: rate.Sometimes{First: 5, Interval: 10 * time.Second}}
	w.metrics = opts.Metrics.Records(w.backlog.count)
	w.backlog.dropped = w.metrics.Dropped
	w.sweeper = &sweeper{opts: opts, metrics: w.metrics, queue: queue.New(queue.Options{})}
	return w
}

// Handle implements actions.Action.
func (w *Writer) Handle(t actions.Transition) {
	if t.Key.Namespace != "" && isNews(t.Change) {
		w.backlog.add(t)
		w.queue.Add(types.NamespacedName{Namespace: t.Key.Namespace})
	}
}

// HandleDeletion implements actions.DeletionHandler.
func (w *Writer) HandleDeletion(last *object.Object) {
	if last.Namespace() != "" && identityOf(last).mayHaveRecords {
		w.backlog.dropIfFull(last.Key())
		w.sweeper.request(last.Namespace())
	}
}

// Run works until ctx ends.
func (w *Writer) Run(ctx context.Context, c actions.Controller) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { w.sweeper.run(ctx, c) })
	w.queue.Run(ctx, workers, func(key types.NamespacedName) bool {
		w.takeTurn(ctx, c, key.Namespace)
		hasUntried, hasRetries := w.backlog.left(key.Namespace)
		if hasUntried {
			w.queue.Add(key)
		}
		return !hasRetries
	})
}

// takeTurn works on a batch of a namespace's gates.
func (w *Writer) takeTurn(ctx context.Context, c actions.Controller, namespace string) {
	actions.AwaitIdle(c, time.Now())
	batch := w.backlog.take(namespace, stored.BatchSize)
	if len(batch) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	current, version, err := w.listCurrent(ctx, namespace, batch)
	end := time.Now().Add(turnLength)
	for _, job := range batch {
		switch {
		case err != nil:
			w.finish(job, err)
		case time.Now().After(end):
			w.backlog.putBack(job, untried)
		default:
			if c.Busy() {
				actions.AwaitIdle(c, time.Now())
			}
			w.finish(job, w.update(ctx, job, current[job.originalUID], version))
			if gate, _ := c.Owned(job.key); gate == nil {
				w.sweeper.request(namespace)
			}
		}
	}
}

// listCurrent gives the records that have the label for that, by their original UID. Most gates need no others.
func (w *Writer) listCurrent(ctx context.Context, namespace string, batch []job) (_ map[string][]*v1alpha1.GateRecord, version string, err error) {
	var uids []string
	for _, job := range batch {
		uids = append(uids, job.originalUID)
	}
	slices.Sort(uids)
	current := map[string][]*v1alpha1.GateRecord{}
	selector := v1alpha1.CurrentLabel + "," + v1alpha1.OriginalUIDLabel + " in (" + strings.Join(uids, ",") + ")"
	version, err = w.opts.Records.Each(ctx, namespace, metav1.ListOptions{LabelSelector: selector}, func(r *v1alpha1.GateRecord) {
		uid := r.Labels[v1alpha1.OriginalUIDLabel]
		current[uid] = append(current[uid], r)
	})
	return current, version, err
}

func (w *Writer) finish(j job, err error) {
	switch {
	case err == nil, j.fence() != nil, isNamespaceGone(err):
		w.backlog.done(j)
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), errors.Is(err, context.Canceled):
		w.backlog.putBack(j, outdated)
	default:
		w.logging.Do(func() {
			w.opts.Logger.Error("Writing a gate's records failed; retrying", "gate", j.key.String(), "error", err)
		})
		w.backlog.putBack(j, failed)
	}
}

func isNamespaceGone(err error) bool {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && (apierrors.HasStatusCause(err, "NamespaceTerminating") ||
		apierrors.IsNotFound(err) && refusal.ErrStatus.Details != nil && refusal.ErrStatus.Details.Kind == "namespaces")
}
