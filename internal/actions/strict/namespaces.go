package strict

import (
	"context"
	"log/slog"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/informers"
)

// sweepPeriod is how often the cache is searched for annotations whose gate has gone. No transition tells that an
// administrator has removed a finalizer.
const sweepPeriod = time.Minute

// strictOnly lists and watches the strict namespaces.
type strictOnly struct {
	informers.Client[*corev1.NamespaceList]
}

const strictSelector = v1alpha1.GuardsLabel + "=" + v1alpha1.GuardsStrict

func (c strictOnly) List(ctx context.Context, o metav1.ListOptions) (*corev1.NamespaceList, error) {
	o.LabelSelector = strictSelector
	return c.Client.List(ctx, o)
}

func (c strictOnly) Watch(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
	o.LabelSelector = strictSelector
	return c.Client.Watch(ctx, o)
}

func newInformer(client kubernetes.Interface, log *slog.Logger) cache.SharedInformer {
	informer := cache.NewSharedInformer(informers.Renewing(strictOnly{client.CoreV1().Namespaces()}, "", nil), &corev1.Namespace{}, sweepPeriod)
	// Neither call can fail before the informer is run.
	_ = informer.SetTransform(func(o any) (any, error) { return trim(o.(*corev1.Namespace)), nil })
	// A controller that serves no guards need not read namespaces. Where one does, the condition Enforced tells of the fault.
	_ = informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) {
		log.Debug("Watching the strict namespaces failed; retrying", "error", err)
	})
	return informer
}

// trim keeps a namespace's name and our annotations.
func trim(namespace *corev1.Namespace) *corev1.Namespace {
	annotations := maps.Clone(namespace.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool { return !strings.HasPrefix(key, keyPrefix) })
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace.Name, ResourceVersion: namespace.ResourceVersion, Annotations: annotations}}
}

// listed gives a gate's annotation, as far as the cache knows.
func (l *Lister) listed(key types.NamespacedName) (value string, isStrict bool) {
	o, isStrict, _ := l.namespaces.GetStore().GetByKey(key.Namespace) // the store is a map
	if isStrict {
		value = o.(*corev1.Namespace).Annotations[annotationKey(key.Name)]
	}
	return value, isStrict
}

func (l *Lister) followNamespaces(c actions.Controller) {
	queueGates := func(namespace string) {
		for _, gate := range c.GatesIn(namespace) {
			l.consider(gate)
		}
	}
	// queueListed takes the annotations that the other version lacks, and those whose gate has gone or lost its finalizer.
	queueListed := func(namespace *corev1.Namespace, other map[string]string) {
		for annotation, value := range namespace.Annotations {
			key := types.NamespacedName{Namespace: namespace.Name, Name: gateNameIn(value)}
			if gate, _ := c.Owned(key); l.serves(key) && (gate == nil || other[annotation] != value || gate.Whole() && !mayHaveFinalizer(gate)) {
				l.queue.Add(key)
			}
		}
	}
	_, _ = l.namespaces.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{ // it has not been stopped
		AddFunc: func(o any, isInFirstList bool) {
			queueListed(o.(*corev1.Namespace), nil)
			if !isInFirstList { // at the start, each gate has a transition
				queueGates(o.(*corev1.Namespace).Name)
			}
		},
		UpdateFunc: func(old, o any) {
			before, after := old.(*corev1.Namespace), o.(*corev1.Namespace)
			queueListed(before, after.Annotations)
			queueListed(after, before.Annotations)
		},
		DeleteFunc: func(o any) {
			if name, err := cache.DeletionHandlingObjectToName(o); err == nil {
				queueGates(name.Name)
			}
		},
	})
}
