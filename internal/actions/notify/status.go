package notify

import (
	"context"
	"encoding/json"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const (
	writeTimeout = 10 * time.Second
	// writeSpacing is the least time between two writes of one status.
	writeSpacing = time.Second
)

// unsaved is what a notifier's stored status lacks.
type unsaved struct {
	result *result
	test   *v1alpha1.NotifierTest
	lost   int64
	// cursorsAt is when the cursors are to move, or zero.
	cursorsAt, writtenAt time.Time
}

// statusWrite is one attempt to store that.
type statusWrite struct {
	unsaved
	notifier *notifier
	cursors  map[*actions.Shard]time.Time
	next     v1alpha1.NotifierStatus
	patch    []byte
}

// saveStatus is false if it must be tried again.
func (d *Dispatcher) saveStatus(ctx context.Context, key types.NamespacedName) (done bool) {
	w := d.planWrite(key, time.Now())
	if w == nil {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	response, err := d.opts.Dynamic.Resource(v1alpha1.NotifierResourceFor(key.Namespace)).Namespace(key.Namespace).
		Patch(ctx, key.Name, types.MergePatchType, w.patch, metav1.PatchOptions{FieldManager: "gate-controller"}, "status")
	if err != nil {
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil {
			d.opts.Logger.Error("Writing a notifier's status failed; retrying", "notifier", key.String(), "error", err)
		}
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	w.settle()
	w.notifier.stored, w.notifier.resourceVersion, w.notifier.writtenAt = w.next, response.GetResourceVersion(), time.Now()
	d.queue.Add(key)
	return true
}

// planWrite is nil if there is nothing to write now. It sets the notifier's timer.
func (d *Dispatcher) planWrite(key types.NamespacedName, now time.Time) *statusWrite {
	d.mu.Lock()
	defer d.mu.Unlock()
	n := d.find(key)
	if n == nil {
		return nil
	}
	if n.invalid != nil && d.owns(key) {
		n.result = &result{reason: v1alpha1.ReasonInvalidSpec, message: n.invalid.Error(), generation: n.generation}
	}
	w := &statusWrite{unsaved: n.unsaved, notifier: n}
	switch isBehind := n.isBehind(); {
	case !isBehind:
		n.cursorsAt = time.Time{}
	case n.cursorsAt.IsZero():
		n.cursorsAt = now.Add(cursorLag + time.Second)
	case !now.Before(n.cursorsAt):
		w.cursors = n.nextCursors(now)
	}
	w.next = w.apply(n.stored, n.generation, now)
	if reflect.DeepEqual(w.next, n.stored) {
		w.settle()
		d.queue.WakeAt(key, n.cursorsAt)
		return nil
	}
	if allowed := n.writtenAt.Add(writeSpacing); now.Before(allowed) {
		d.queue.WakeAt(key, allowed)
		return nil
	}
	w.patch, _ = json.Marshal(struct { // it has only strings, numbers and times
		Metadata metav1.ObjectMeta       `json:"metadata"`
		Status   v1alpha1.NotifierStatus `json:"status"`
	}{metav1.ObjectMeta{ResourceVersion: n.resourceVersion}, w.next})
	return w
}

// apply leaves the stored status as it is.
func (w *statusWrite) apply(stored v1alpha1.NotifierStatus, generation int64, now time.Time) v1alpha1.NotifierStatus {
	next := *stored.DeepCopy()
	if r := w.result; r != nil && r.generation == generation {
		ready := metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: r.reason, Message: value.Line(r.message, 2048), ObservedGeneration: generation}
		if r.worked {
			ready.Status = metav1.ConditionTrue
		}
		meta.SetStatusCondition(&next.Conditions, ready)
		next.ObservedGeneration = generation
	}
	if w.test != nil {
		next.LastTest = w.test
	}
	if w.lost > 0 {
		next.LostEvents, next.LastLostAt = next.LostEvents+w.lost, v1alpha1.NewTime(now.Truncate(time.Second))
	}
	for shard, cursor := range w.cursors {
		if next.Cursors == nil {
			next.Cursors = map[string]v1alpha1.Time{}
		}
		next.Cursors[shard.ID] = *v1alpha1.NewTime(cursor)
	}
	return next
}

// settle notes that the stored status has all of the write.
func (w *statusWrite) settle() {
	n := w.notifier
	if n.result == w.result {
		n.result = nil
	}
	if n.test == w.test {
		n.test = nil
	}
	n.lost -= w.lost
	for shard, cursor := range w.cursors {
		if t := n.terms[shard]; t != nil {
			t.advance(cursor)
		}
	}
	if w.cursors != nil {
		n.cursorsAt = time.Now().Add(cursorLag + time.Second)
	}
}
