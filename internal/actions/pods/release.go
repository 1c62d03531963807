package pods

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/actions/pods/entry"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const requestTimeout = 10 * time.Second

// The reasons of a Pod's Events.
const (
	reasonWaiting = "WaitingForGate"
	reasonFailed  = "ReleaseFailed"
)

var errOutdated = errors.New("the gate has changed since its verdict")

// process reports whether a Pod is done with for now, or else must be tried again.
func (r *Releaser) process(ctx context.Context, key types.NamespacedName) (done bool) {
	r.mu.RLock()
	pod := r.pods[key]
	r.mu.RUnlock()
	done = true
	for _, gate := range gatesOf(pod) {
		err := r.release(ctx, pod, gate)
		if err != nil && !errors.Is(err, errOutdated) && ctx.Err() == nil {
			r.logging.Do(func() {
				r.opts.Logger.Error("Releasing a Pod failed; retrying", "pod", key.String(), "gate", gate.String(), "error", err)
			})
		}
		done = done && err == nil
	}
	return done
}

// release lets a Pod past one gate, or records why not.
func (r *Releaser) release(ctx context.Context, pod *corev1.Pod, gate types.NamespacedName) error {
	w, state := r.lookup(pod, gate)
	if state == nil || w.released || state.Fence() != nil {
		return nil
	}
	recordOnce := func(kind, reason, message string) {
		if w.lastEventReason != reason {
			w.lastEventReason = reason
			r.record(eventFor(pod, gate, kind, reason, message))
		}
	}
	if why := whyWaiting(pod, gate, state); why != "" {
		recordOnce(corev1.EventTypeNormal, reasonWaiting, why)
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := r.checkLive(ctx, gate, state, w.since); err != nil {
		return err
	}
	// The check may have taken a while. A newer state brings the Pod back, if it is for an open gate.
	if _, latest := r.lookup(pod, gate); latest == nil || whyWaiting(pod, gate, latest) != "" || latest.Generation != state.Generation || !latest.Lasts(time.Now()) {
		return errOutdated
	}
	err := r.remove(ctx, pod, entry.For(gate))
	if apierrors.IsNotFound(err) {
		return nil
	}
	r.countPatch(err)
	if apierrors.IsForbidden(err) {
		recordOnce(corev1.EventTypeWarning, reasonFailed, title(gate)+" is open, but the controller may not remove its scheduling gate: "+err.Error())
	}
	w.released = err == nil
	return err
}

// checkLive reads a gate past the cache, unless that has been done since a Pod came. Whoever edits a gate and then
// creates a Pod means it to wait for the new spec, and the Pod's watch may be ahead of the gate's.
func (r *Releaser) checkLive(ctx context.Context, key types.NamespacedName, s *gateState, since time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.checked.After(since) {
		return nil
	}
	began := time.Now()
	live, err := r.opts.Dynamic.Resource(v1alpha1.ResourceFor(key.Namespace)).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return errOutdated
	} else if err != nil {
		return err
	}
	state, _, _ := unstructured.NestedString(live.Object, "status", "state")
	if live.GetUID() != s.UID || live.GetGeneration() != s.Generation || s.Open && state != string(v1alpha1.Opened) {
		return errOutdated
	}
	s.checked = began
	return nil
}

// remove takes an entry away by its name, so that replicas need not agree on its place. The UID, which cannot be
// changed, makes the patch fail on any other Pod.
func (r *Releaser) remove(ctx context.Context, pod *corev1.Pod, entry string) error {
	uid, _ := json.Marshal(pod.UID)
	name, _ := json.Marshal(entry)
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%s},"spec":{"schedulingGates":[{"$patch":"delete","name":%s}]}}`, uid, name)
	_, err := r.opts.Client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: "gate-controller"})
	return err
}

// whyWaiting is "" if the Pod may go. It tells nothing of a ClusterGate that the Pod's owner might not be allowed to read.
func whyWaiting(pod *corev1.Pod, key types.NamespacedName, s *gateState) string {
	switch {
	case s.UID == "":
		return title(key) + " does not exist"
	case hasPassed(pod, s.Revisions):
		return ""
	case !s.Open && key.Namespace == "":
		return title(key) + " is closed"
	case !s.Open:
		return title(key) + " is closed: " + s.Message
	case asksForRevision(pod):
		return fmt.Sprintf("%s is open, but is not at revision %q and has not passed it", title(key), pod.Annotations[v1alpha1.RevisionAnnotation])
	}
	return ""
}

func title(gate types.NamespacedName) string {
	return v1alpha1.KindFor(gate.Namespace).Kind + " " + gate.Name
}

// eventFor gives the Event a name by which it is sent once, whichever replicas come to send it.
func eventFor(pod *corev1.Pod, gate types.NamespacedName, kind, reason, message string) *corev1.Event {
	sum := sha256.Sum256(fmt.Append(nil, pod.UID, gate, reason))
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: fmt.Sprintf("gate.%x", sum[:12])},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Type:           kind, Reason: reason, Message: value.Line(message, 1000),
	}
}
