package pods

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/actions/pods/entry"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// maxEntries is how many of a Pod's entries are followed at a time. The rest move up as those are removed.
const maxEntries = 16

// gatesOf lists the gates that a cached Pod waits for. It takes nil.
func gatesOf(pod *corev1.Pod) (gates []types.NamespacedName) {
	if pod != nil {
		for _, own := range pod.Spec.SchedulingGates {
			key, _ := entry.Gate(pod.Namespace, own.Name)
			gates = append(gates, key)
		}
	}
	return gates
}

// trim returns what is cached of a Pod: who it is, our own entries, and the revision that it asks for.
func trim(pod *corev1.Pod) *corev1.Pod {
	kept := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: pod.ResourceVersion}}
	if pod.DeletionTimestamp != nil {
		return kept
	}
	for _, own := range pod.Spec.SchedulingGates {
		if _, ours := entry.Gate(pod.Namespace, own.Name); ours && len(kept.Spec.SchedulingGates) < maxEntries {
			kept.Spec.SchedulingGates = append(kept.Spec.SchedulingGates, own)
		}
	}
	if revision, asks := pod.Annotations[v1alpha1.RevisionAnnotation]; asks && len(kept.Spec.SchedulingGates) > 0 {
		const longerThanAny = 256
		kept.Annotations = map[string]string{v1alpha1.RevisionAnnotation: strings.Clone(revision[:min(len(revision), longerThanAny)])}
	}
	return kept
}

func asksForRevision(pod *corev1.Pod) bool {
	_, asks := pod.Annotations[v1alpha1.RevisionAnnotation]
	return asks
}

// hasPassed reports whether a Pod asks for one of these revisions.
func hasPassed(pod *corev1.Pod, revisions []string) bool {
	return slices.Contains(revisions, pod.Annotations[v1alpha1.RevisionAnnotation])
}
