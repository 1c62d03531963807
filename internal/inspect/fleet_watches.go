package inspect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

const (
	// idleWatch is how long a watch outlives its last use.
	idleWatch = 10 * time.Minute
	// longestSilence has room for a watch to be replaced after it has missed its bookmark.
	longestSilence = 90 * time.Second
	// A watch that was refused is stopped, or it would fill the audit log. It is tried again after a pause, which is short if a person asks.
	shortPause, longPause = 2 * time.Second, 5 * time.Minute
)

var (
	errSilent = errors.New("the API server has sent nothing for a while")

	classResource  = informers.Resource{Kind: v1alpha1.GroupVersion.WithKind(v1alpha1.GateClassKind), Plural: v1alpha1.GateClassResource}
	recordResource = informers.Resource{Kind: v1alpha1.GroupVersion.WithKind(v1alpha1.GateRecordKind), Plural: v1alpha1.GateRecordResource, Namespaced: true}
)

// watches is the reader of a Fleet.
type watches struct {
	contexts Contexts
	options  informers.Options
	caches   map[string]*informers.Cache // by cluster
	all      map[watchKey]*watch
}

type watchKey struct {
	cluster string
	informers.Query
}

type watch struct {
	// view is nil once the watch has been refused.
	view      *informers.View
	used      time.Time
	hasLoaded bool
	// err is why the watch is failing, or nil. failedAt is when it was refused, or else when it last heard anything.
	err      error
	failedAt time.Time
	// linked has the gate that was last made of each object.
	linked map[types.NamespacedName]linkedGate
}

type linkedGate struct {
	from *object.Object
	*Gate
}

func (all *watches) connect(cluster string, config *rest.Config) error {
	options := all.options
	options.Config = config
	cache, err := informers.New(options)
	if err == nil {
		all.caches[cluster] = cache
	}
	return err
}

func (all *watches) close() {
	for _, cache := range all.caches {
		cache.Close()
	}
}

// tidy stops the watches that nobody needs, and starts those again that were refused at least a pause ago.
func (all *watches) tidy(pause time.Duration) {
	for key, w := range all.all {
		switch {
		case time.Since(w.used) > idleWatch:
			w.stop()
			delete(all.all, key)
		case w.view == nil && time.Since(w.failedAt) > pause:
			w.view = all.caches[key.cluster].View(key.Query)
		}
	}
}

func (w *watch) stop() {
	if w.view != nil {
		w.view.Release()
	}
	w.view, w.hasLoaded = nil, false
	clear(w.linked)
}

func (w *watch) isRefused() bool { return !w.hasLoaded && apierrors.IsForbidden(w.err) }

// get prefers a watch of all namespaces, if there is one. It fails unless the watch has something to give.
func (all *watches) get(key watchKey) (*watch, error) {
	wide := key
	wide.Namespace = ""
	if w := all.all[wide]; w != nil {
		w.check()
		if !w.isRefused() {
			key = wide
		}
	}
	if all.caches[key.cluster] == nil {
		config, err := all.contexts.get(key.cluster)
		if err != nil {
			return nil, err
		} else if all.connect(key.cluster, config) != nil {
			return nil, MarkUnreachable
		}
	}
	w := all.all[key]
	if w == nil {
		w = &watch{view: all.caches[key.cluster].View(key.Query), linked: map[types.NamespacedName]linkedGate{}}
		all.all[key] = w
	}
	w.check()
	switch {
	case w.isRefused(), apierrors.IsNotFound(w.err):
		return w, w.err
	case w.err != nil && (key.cluster != "" || !w.hasLoaded): // the page's own notice is about the local cluster
		return w, MarkUnreachable
	case !w.hasLoaded:
		return w, MarkLoading
	}
	return w, nil
}

func (w *watch) check() {
	w.used = time.Now()
	if w.view == nil {
		return
	}
	// By the wall clock, which goes on while a laptop sleeps.
	switch health, heard := w.view.Health(), w.view.Heard().Round(0); {
	case health.Phase == informers.Forbidden:
		w.stop()
		w.err, w.failedAt = health.Err, w.used
	case health.Err != nil && w.isRefused():
		w.stop()
		w.failedAt = w.used
	case health.Err != nil:
		w.err, w.failedAt = health.Err, heard
	case !heard.IsZero() && time.Since(heard) > longestSilence:
		w.err, w.failedAt = cmp.Or(w.err, errSilent), heard
	case health.Phase == informers.Ready:
		w.hasLoaded, w.err = true, nil
	}
}

func (all *watches) class(_ context.Context, cluster, name string) (string, error) {
	w, err := all.get(watchKey{cluster, informers.Query{Resource: classResource}})
	if err != nil {
		return "", err
	}
	class, _ := w.view.Get(types.NamespacedName{Name: name})
	if class == nil {
		return "", MarkMissing
	}
	return class.JSON(), nil
}

func (all *watches) gates(ctx context.Context, f *Finder, q Query) ([]*Gate, error) {
	w, err := all.get(watchKey{q.Cluster, q.scope()})
	if err != nil {
		return nil, err
	}
	objects, err := w.selected(q)
	gates := make([]*Gate, 0, len(objects))
	for _, o := range objects {
		g, err := w.link(ctx, f, q.Cluster, o)
		if err != nil {
			return nil, err
		}
		gates = append(gates, g)
	}
	return gates, err
}

func (w *watch) selected(q Query) (found []*object.Object, _ error) {
	if q.Name != "" {
		if o, _ := w.view.Get(types.NamespacedName{Namespace: q.Namespace, Name: q.Name}); o != nil {
			return []*object.Object{o}, nil
		}
		return nil, MarkMissing
	}
	selector, err := labels.Parse(q.Labels)
	if err != nil {
		return nil, MarkMissing
	}
	found, _ = w.view.ListIn(q.Namespace, selector)
	if q.Labels == "" && q.Namespace == w.view.Query().Namespace && len(w.linked) > len(found) {
		maps.DeleteFunc(w.linked, func(key types.NamespacedName, _ linkedGate) bool { o, _ := w.view.Get(key); return o == nil })
	}
	return found, nil
}

func (w *watch) link(ctx context.Context, f *Finder, cluster string, o *object.Object) (*Gate, error) {
	last := w.linked[o.Key()]
	if last.from == o && last.classVersion == "" {
		return last.Gate, nil
	} else if last.from == o {
		if class, err := f.class(ctx, cluster, last.Spec.ClassName); err != nil || class.version == last.classVersion {
			return last.Gate, err
		}
	}
	g, err := f.link(ctx, cluster, o.JSON())
	if err == nil {
		w.linked[o.Key()] = linkedGate{o, g}
	}
	return g, err
}
