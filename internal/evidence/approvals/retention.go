package approvals

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

const (
	sweepEvery = 24 * time.Hour
	// firstSweep leaves the start to the gates, and comes soon enough for a replica that is restarted daily.
	firstSweep   = time.Hour
	sweepTimeout = time.Hour
)

// Sweeper deletes the GateApprovals that are older than Retention and bear on nothing. It lists them rather than
// watching, since many belong to gates that are gone, or that no longer ask for approvals.
type Sweeper struct {
	Client    dynamic.Interface
	Logger    *slog.Logger
	Retention time.Duration
	// Namespaces limits it, unless it is empty.
	Namespaces []string
	// Owned is as controller.Controller's. Each replica sweeps for its own gates.
	Owned func(types.NamespacedName) (*object.Object, bool)
}

// Run sweeps until ctx ends.
func (s *Sweeper) Run(ctx context.Context) {
	namespaces := s.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for pause := firstSweep; ; pause = sweepEvery {
		select {
		case <-time.After(min(pause, s.Retention)):
		case <-ctx.Done():
			return
		}
		for _, namespace := range namespaces {
			if err := s.sweep(ctx, namespace); err != nil && ctx.Err() == nil {
				s.Logger.Error("Deleting old approvals failed; the next sweep tries again", "error", err)
			}
		}
	}
}

func (s *Sweeper) sweep(ctx context.Context, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, sweepTimeout)
	defer cancel()
	client := s.Client.Resource(v1alpha1.GroupVersion.WithResource(Resource.Plural))
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.Namespace(namespace).List(ctx, options)
	})
	pages.PageSize, pages.PageBufferSize = 100, 0
	var failure error
	cutoff := time.Now().Add(-s.Retention)
	err := pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		var a v1alpha1.GateApproval
		if runtime.DefaultUnstructuredConverter.FromUnstructured(item.(*unstructured.Unstructured).Object, &a) != nil || !a.CreationTimestamp.Time.Before(cutoff) {
			return nil
		}
		if gate, owned := s.Owned(types.NamespacedName{Namespace: a.Namespace, Name: a.Spec.Gate.Name}); !owned || bearsOn(&a.Spec, gate) {
			return nil
		}
		err := client.Namespace(a.Namespace).Delete(ctx, a.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &a.UID}})
		if err != nil && !apierrors.IsNotFound(err) {
			failure = err // one namespace's trouble must not stop the others'
		}
		return nil
	})
	return errors.Join(err, failure)
}

// bearsOn takes a gate that may be nil. A rejection stands for as long as its gate does.
func bearsOn(a *v1alpha1.GateApprovalSpec, gate *object.Object) bool {
	if gate == nil {
		return false
	}
	content := gjson.Parse(gate.JSON())
	revisions := slices.Concat(
		[]gjson.Result{content.Get("spec.revision")}, content.Get("status.passedRevisions.#.revision").Array(), content.Get("status.withdrawnRevisions.#.revision").Array())
	return content.Get("metadata.uid").Str == a.Gate.UID &&
		(a.Decision != v1alpha1.Approved || slices.ContainsFunc(revisions, func(r gjson.Result) bool { return r.Str == string(a.Revision) }))
}
