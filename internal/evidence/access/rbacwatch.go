package access

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"gate.sh/controller/pkg/informers"
)

// forbiddenRetry is when a controller that may not watch RBAC tries again.
const forbiddenRetry = 5 * time.Minute

// rbacWatch keeps an rbac current.
type rbacWatch struct {
	rbac
	informers []*kindInformer
	// changed has the namespaces in which something has, or "" for the cluster.
	changed *workqueue.Typed[string]
	log     *slog.Logger
	refusal sync.Once
}

// kindInformer is the informer of one kind.
type kindInformer struct {
	cache.SharedIndexInformer
	// trustedUntil is nil while its cache is not to be trusted.
	trustedUntil atomic.Pointer[time.Time]
}

func newRBACWatch(client rbacclient.RbacV1Interface, log *slog.Logger) *rbacWatch {
	w := &rbacWatch{log: log}
	w.roles = follow(w, &rbacv1.Role{}, client.Roles(""))
	w.clusterRoles = follow(w, &rbacv1.ClusterRole{}, client.ClusterRoles())
	w.bindings = follow(w, &rbacv1.RoleBinding{}, client.RoleBindings(""))
	w.clusterBindings = follow(w, &rbacv1.ClusterRoleBinding{}, client.ClusterRoleBindings())
	return w
}

func follow[List runtime.Object](w *rbacWatch, example runtime.Object, client informers.Client[List]) cache.Indexer {
	f := &kindInformer{}
	renewing := informers.Renewing(client, "", func(until time.Time) { f.trustedUntil.Store(&until) })
	f.SharedIndexInformer = cache.NewSharedIndexInformer(renewing, example, 0, cache.Indexers{byTenant: tenantsOf})
	note := func(o any) {
		if name, err := cache.DeletionHandlingObjectToName(o); err == nil {
			w.changed.Add(name.Namespace)
		}
	}
	// None of these can fail before the informer is run.
	_ = f.SetTransform(slim)
	_, _ = f.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: note, UpdateFunc: func(_, o any) { note(o) }, DeleteFunc: note})
	_ = f.SetWatchErrorHandlerWithContext(func(ctx context.Context, _ *cache.Reflector, err error) {
		f.trustedUntil.Store(nil)
		if apierrors.IsForbidden(err) {
			w.refusal.Do(func() { w.log.Info("Cannot watch RBAC; grants are checked every --grant-refresh", "error", err) })
			select {
			case <-ctx.Done():
			case <-time.After(forbiddenRetry):
			}
		}
	})
	w.informers = append(w.informers, f)
	return f.GetIndexer()
}

// run calls changed for each namespace whose roles or bindings do, until ctx ends.
func (w *rbacWatch) run(ctx context.Context, changed func(namespace string)) {
	w.changed = workqueue.NewTyped[string]()
	context.AfterFunc(ctx, w.changed.ShutDown)
	var running sync.WaitGroup
	defer running.Wait()
	for _, f := range w.informers {
		running.Go(func() { f.RunWithContext(ctx) })
	}
	for _, f := range w.informers {
		select {
		case <-f.HasSyncedChecker().Done():
		case <-ctx.Done():
		}
	}
	w.changed.Add("") // what was deleted before the lists has no event
	for namespace, ended := w.changed.Get(); !ended && ctx.Err() == nil; namespace, ended = w.changed.Get() {
		changed(namespace)
		w.changed.Done(namespace)
	}
}

// inSight reports whether a change to RBAC would be seen.
func (w *rbacWatch) inSight() bool {
	return !slices.ContainsFunc(w.informers, func(f *kindInformer) bool {
		until := f.trustedUntil.Load()
		return until == nil || time.Now().After(*until) || !f.HasSynced()
	})
}
