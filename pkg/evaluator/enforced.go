package evaluator

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

// Enforced judges a gate's condition of that name, and nothing else. It is nil unless the gate has guards or the lock.
func Enforced(gate *object.Object, hasGuards bool, locks Policy, guards Guards) *metav1.Condition {
	own := header{locked: gate.Labels().Get(v1alpha1.LockedLabel) == "true", hasGuards: hasGuards}
	e := &evaluation{Program: &Program{header: own}, in: Input{Gate: gate, Locks: locks, Guards: guards}}
	e.judgeEnforced()
	return meta.FindStatusCondition(e.verdict.Status.Conditions, v1alpha1.ConditionEnforced)
}
