package evaluator

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

// A Pod that its node has evicted or shut down stays in the API, with its labels, long after its
// controller has made another. A target that waits for Pods to be ready leaves such Pods out, once
// it sees their replacement.

var podKind = schema.GroupKind{Kind: "Pod"}

// kubeletReasons are the values of status.reason for a Pod that was stopped or turned away by its node.
var kubeletReasons = []string{
	"Evicted", "Preempting", "Terminated", "Shutdown", "NodeShutdown", "NodeLost", "NodeAffinity",
	"UnexpectedAdmissionError", "OutOfcpu", "OutOfmemory", "OutOfpods", "OutOfephemeral-storage",
}

const completionIndex = "batch.kubernetes.io/job-completion-index"

var lineageSeed = maphash.MakeSeed()

// succession says which Pods can replace which. It is zero for a Pod whose controller is not known to do that
// under another name.
type succession struct {
	// lineage is the same for Pods that do the same work.
	lineage uint64
	// rank must be higher in the replacement: a Job may give up, so only a newer Pod shows that it has not.
	rank    int64
	evicted bool
}

// asPod adds a Pod's succession to its judgement.
func (s *subject) asPod(j judgement) judgement {
	pod := &unstructured.Unstructured{Object: s.content}
	owner := metav1.GetControllerOf(pod)
	if owner == nil {
		return j
	}
	phase, _, _ := unstructured.NestedString(s.content, "status", "phase")
	reason, _, _ := unstructured.NestedString(s.content, "status", "reason")
	disrupted := phase == "Failed" && (slices.Contains(kubeletReasons, reason) || s.content.Condition("DisruptionTarget").Status == "True")
	work := owner.Name
	switch owner.Kind {
	case "Job":
		work = string(owner.UID) + "/" + cmp.Or(pod.GetAnnotations()[completionIndex], pod.GetLabels()[completionIndex])
		j.evicted, j.rank = disrupted, pod.GetCreationTimestamp().Unix()
	case "ReplicaSet", "ReplicationController", "DaemonSet":
		if suffix := strings.LastIndex(work, "-"); suffix > 0 && owner.Kind != "DaemonSet" {
			work = work[:suffix] // each rollout has an owner of its own, named after the workload
		}
		j.rank = 1
		if disrupted || phase == "Succeeded" {
			// Its controller will not give up, so it has not failed.
			j = judged(truth.False, v1alpha1.BlockerNotReady, "was evicted or shut down, and has not been replaced yet")
			j.evicted = true
		}
	default:
		return j
	}
	j.lineage = maphash.String(lineageSeed, pod.GetNamespace()+"/"+owner.Kind+"/"+work)
	return j
}

// successors gives the highest rank in each lineage, among Pods that are not evicted.
type successors map[uint64]int64

func (s successors) add(pod succession) {
	if rank, known := s[pod.lineage]; pod.lineage != 0 && (!known || pod.rank > rank) {
		s[pod.lineage] = pod.rank
	}
}

func (s successors) replace(evicted succession) bool {
	rank, known := s[evicted.lineage]
	return known && rank > evicted.rank
}
