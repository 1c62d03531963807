package inspect

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"

	"gate.sh/controller/internal/actions/pods/entry"
)

// WaitingPods counts those that have a gate's scheduling gate, or none if the caller may not list them.
func WaitingPods(ctx context.Context, client dynamic.Interface, key types.NamespacedName) (n int, err error) {
	pods := client.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(key.Namespace)
	own := corev1.PodSchedulingGate{Name: entry.For(key)}
	// From the API server's cache, which has an index for this selector.
	unscheduled := metav1.ListOptions{FieldSelector: "spec.nodeName=", ResourceVersion: "0"}
	err = pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return pods.List(ctx, o) }).
		EachListItem(ctx, unscheduled, func(item runtime.Object) error {
			var pod corev1.Pod
			err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.(*unstructured.Unstructured).Object, &pod)
			if pod.DeletionTimestamp == nil && slices.Contains(pod.Spec.SchedulingGates, own) {
				n++
			}
			return err
		})
	if apierrors.IsForbidden(err) {
		return 0, nil
	}
	return n, err
}
