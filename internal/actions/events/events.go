// Package events sends Kubernetes Events: one when a gate opens or closes, and those that other actions record.
//
// An Event only reports what this replica has done, and no other would send it. So it is sent even after a handover,
// with no check of the fence, and a status that was merely found gets none.
package events

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record/util"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// Handle records an Event if the gate has opened or closed.
func (r *Recorder) Handle(t actions.Transition) {
	opened := meta.FindStatusCondition(t.After.Conditions, v1alpha1.ConditionOpened)
	if !t.OpensOrCloses() || opened == nil {
		return
	}
	r.Record(&corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: util.GenerateEventName(t.Key.Name, time.Now().UnixNano())},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindFor(t.Key.Namespace).Kind,
			Namespace: t.Key.Namespace, Name: t.Key.Name, UID: t.UID,
		},
		Type: corev1.EventTypeNormal, Reason: string(t.After.State), Message: value.Clip(opened.Reason+": "+opened.Message, 1000),
	})
}
