package plugin

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const (
	retryInterval = time.Second
	lookTimeout   = 30 * time.Second
	// An API server that is starting refuses everyone until it has loaded its RBAC rules.
	refusalGrace = 10 * time.Second
)

// follower follows one gate by name, or several by labels.
type follower struct {
	client              dynamic.ResourceInterface
	name, labels, title string
}

// update is all that a follower knows, or a change to that. With trouble it knows of no gate: the past is no evidence.
type update struct {
	follower *follower
	// In a change, a gate that has gone is nil.
	gates    map[types.NamespacedName]*seenGate
	isChange bool
	trouble  string
	fatal    error
}

type seenGate struct {
	v1alpha1.Gate
	raw *unstructured.Unstructured
}

func (f *follower) follow(ctx context.Context, out chan<- update) {
	send := func(s update) {
		s.follower = f
		select {
		case out <- s:
		case <-ctx.Done():
		}
	}
	var outage time.Time // when the API server last failed to answer
	for {
		err := f.look(ctx, send)
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		refused := apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsBadRequest(err)
		switch {
		case err == nil:
		case errors.Is(err, errWatchEnded):
			outage = time.Now()
			send(update{trouble: "reconnecting"})
		case untrusted, refused && time.Since(outage) > refusalGrace:
			send(update{fatal: fmt.Errorf("%s: %w", f.title, err)})
		case apierrors.IsNotFound(err):
			send(update{trouble: "the Gate API is not installed"})
		case refused:
		default:
			outage = time.Now()
			send(update{trouble: "the API server is not answering: " + err.Error()})
		}
		select {
		case <-time.After(retryInterval):
		case <-ctx.Done():
			return
		}
	}
}

// look lists, and then watches for as long as it can. For a caller who may only get the gate, or
// only list it, it looks once.
func (f *follower) look(ctx context.Context, show func(update)) error {
	gates := map[types.NamespacedName]*seenGate{}
	note := func(u *unstructured.Unstructured, exists bool) {
		key := types.NamespacedName{Namespace: u.GetNamespace(), Name: u.GetName()}
		gates[key] = nil
		if exists {
			gates[key] = &seenGate{inspect.Decode(u), u}
		}
	}
	options := metav1.ListOptions{LabelSelector: f.labels}
	if f.name != "" {
		// With this selector, RBAC can limit list and watch to the one name.
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", f.name).String()
	}
	asking, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	list, err := f.client.List(asking, options)
	if apierrors.IsForbidden(err) && f.name != "" {
		u, err := f.client.Get(asking, f.name, metav1.GetOptions{})
		if err == nil {
			note(u, true)
		} else if !apierrors.IsNotFound(err) {
			return err
		}
		show(update{gates: gates})
		return nil
	} else if err != nil {
		return err
	}
	for i := range list.Items {
		note(&list.Items[i], true)
	}
	show(update{gates: gates})

	options.ResourceVersion = list.GetResourceVersion()
	w, err := f.client.Watch(ctx, options)
	if apierrors.IsForbidden(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer w.Stop()
	for event := range w.ResultChan() {
		u, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			break
		}
		gates = map[types.NamespacedName]*seenGate{}
		note(u, event.Type != watch.Deleted)
		show(update{gates: gates, isChange: true})
	}
	return errWatchEnded
}

var errWatchEnded = errors.New("the watch has ended")
