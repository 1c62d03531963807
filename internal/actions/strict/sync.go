package strict

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

const requestTimeout = 10 * time.Second

var (
	patchOptions = metav1.PatchOptions{FieldManager: "gate-controller"}
	errNotOwned  = errors.New("this replica no longer owns the gate")
)

// process reports whether a gate is done with for now, or else must be tried again.
func (l *Lister) process(ctx context.Context, c actions.Controller, key types.NamespacedName) (done bool) {
	cached, owned := c.Owned(key)
	listed, isStrict := l.listed(key)
	if !owned {
		l.unlisted.Delete(key)
		return cached != nil || listed == "" // a gate that has gone has no transition for its next owner
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	w := &writer{Lister: l, controller: c, key: key}
	err := w.read(ctx, cached)
	if err == nil {
		err = w.sync(ctx, listed, isStrict)
	} else if apierrors.IsForbidden(err) && !isStrict {
		return true // the right comes with the policies, and without those nothing was listed
	}
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && !errors.Is(err, errNotOwned) && !errors.Is(err, context.Canceled) {
		l.logging.Do(func() {
			l.opts.Logger.Error("Listing a gate's images on its namespace failed; retrying", "gate", key.String(), "error", err)
		})
	}
	return err == nil
}

// writer makes the writes for one version of a gate.
type writer struct {
	*Lister
	controller actions.Controller
	key        types.NamespacedName
	gate       guardingGate
}

// read asks the API server for a gate of which the cache has only an outline.
func (w *writer) read(ctx context.Context, cached *object.Object) error {
	switch {
	case cached == nil:
		return nil
	case cached.Whole():
		return json.Unmarshal([]byte(cached.JSON()), &w.gate)
	}
	live, err := w.gates().Get(ctx, w.key.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &w.gate)
}

func (w *writer) sync(ctx context.Context, listed string, isStrict bool) error {
	wanted, hasFinalizer := w.gate.annotationValue(), slices.Contains(w.gate.Finalizers, finalizer)
	if (!isStrict || wanted == "") && (listed != "" || hasFinalizer) {
		return w.unlist(ctx, listed != "", hasFinalizer)
	}
	// The cache may not show yet that the annotation has gone.
	if _, wasUnlisted := w.unlisted.LoadAndDelete(w.key); isStrict && wanted != "" && (wasUnlisted || listed != wanted || !hasFinalizer) {
		return w.list(ctx, wanted)
	}
	return nil
}

// list writes the finalizer even if the gate has it. That fails unless the cached gate is the current one.
func (w *writer) list(ctx context.Context, value string) error {
	finalizers := w.gate.Finalizers
	if !slices.Contains(finalizers, finalizer) {
		finalizers = append(finalizers, finalizer)
	}
	if err := w.setFinalizers(ctx, finalizers); err != nil {
		return err
	}
	return w.setAnnotation(ctx, &value)
}

// unlist removes the annotation whatever the cache says, and the finalizer a moment later.
func (w *writer) unlist(ctx context.Context, isListed, hasFinalizer bool) error {
	since, isUnlisted := w.unlisted.Load(w.key)
	if !isUnlisted || isListed {
		if err := w.setAnnotation(ctx, nil); err != nil {
			return err
		}
		since = time.Now()
		w.unlisted.Store(w.key, since)
	}
	if due := since.(time.Time).Add(w.lag); hasFinalizer && time.Now().Before(due) {
		w.queue.WakeAt(w.key, due)
		return nil
	}
	if hasFinalizer {
		if err := w.setFinalizers(ctx, slices.DeleteFunc(w.gate.Finalizers, func(name string) bool { return name == finalizer })); err != nil {
			return err
		}
	}
	w.unlisted.Delete(w.key)
	return nil
}

type metadataPatch struct {
	ResourceVersion string             `json:"resourceVersion,omitempty"`
	Finalizers      []string           `json:"finalizers,omitzero"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
}

// encode checks the fence too, as the last thing before a write.
func (w *writer) encode(metadata metadataPatch) ([]byte, error) {
	if _, owned := w.controller.Owned(w.key); !owned {
		return nil, errNotOwned
	}
	return json.Marshal(map[string]metadataPatch{"metadata": metadata})
}

func (w *writer) gates() dynamic.ResourceInterface {
	return w.opts.Dynamic.Resource(v1alpha1.ResourceFor(w.key.Namespace)).Namespace(w.key.Namespace)
}

func (w *writer) setFinalizers(ctx context.Context, finalizers []string) error {
	patch, err := w.encode(metadataPatch{ResourceVersion: w.gate.ResourceVersion, Finalizers: finalizers})
	if err == nil {
		_, err = w.gates().Patch(ctx, w.key.Name, types.MergePatchType, patch, patchOptions)
	}
	return err
}

// setAnnotation removes it if the value is nil.
func (w *writer) setAnnotation(ctx context.Context, value *string) error {
	patch, err := w.encode(metadataPatch{Annotations: map[string]*string{annotationKey(w.key.Name): value}})
	if err == nil {
		_, err = w.opts.Client.CoreV1().Namespaces().Patch(ctx, w.key.Namespace, types.MergePatchType, patch, patchOptions)
	}
	return err
}
