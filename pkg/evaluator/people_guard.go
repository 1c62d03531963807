package evaluator

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

// Guards is what is known of the enforcing of a gate's guards, apart from its own label.
type Guards struct {
	// Policy has any problem in reading the namespaces too.
	Policy Policy
	// OptedOut means that the gate's namespace lacks the label, or for a ClusterGate that all do.
	OptedOut bool
}

// HasGuards reports whether an evaluation needs Input.Guards.
func (p *Program) HasGuards() bool { return p.hasGuards }

// checkGuards finds what the CRD cannot: a label that no workload can have, with which a guard would cover none.
func checkGuards(guards []v1alpha1.Guard) error {
	for i, guard := range guards {
		if err := condition.CheckName(guard.Name, specPath.Child("guards").Index(i).Child("name")); err != nil {
			return err
		}
		for _, key := range slices.Sorted(maps.Keys(guard.MatchLabels)) {
			if faults := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(guard.MatchLabels[key])...); len(faults) > 0 {
				return invalid(specPath.Child("guards").Index(i).Child("matchLabels"), "%q is not a label: %s", value.Clip(key+"="+guard.MatchLabels[key], 200), faults[0])
			}
		}
	}
	return nil
}

// judgeEnforced says whether the API server enforces the gate's lock and its guards. No state depends on that.
func (e *evaluation) judgeEnforced() {
	var enforced []string
	var problem *Problem
	var lack metav1.Condition
	lacks := func(reason, message string) {
		lack.Reason, lack.Message = cmp.Or(lack.Reason, reason), strings.TrimPrefix(lack.Message+"; "+message, "; ")
	}
	consider := func(what, verb string, policy Policy) {
		enforced, problem = append(enforced, what), cmp.Or(problem, policy.Problem)
		if policy.Missing != "" {
			lacks(v1alpha1.ReasonPolicyMissing, what+" "+verb+" nobody: "+policy.Missing)
		}
	}
	if e.locked {
		consider("the lock", "stops", e.in.Locks)
	}
	if e.hasGuards {
		consider("the guards", "stop", e.in.Guards.Policy)
		if label := e.missingLabel(); label != "" {
			lacks(v1alpha1.ReasonLabelMissing, "the guards stop nobody: "+label)
		}
	}
	say := func(status metav1.ConditionStatus, reason, message string) {
		e.verdict.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionEnforced, Status: status, Reason: reason, Message: message}}
	}
	switch last := meta.FindStatusCondition(e.in.Previous.Conditions, v1alpha1.ConditionEnforced); {
	case len(enforced) == 0:
	case problem != nil && problem.Hold != NotHeld && last != nil:
		say(last.Status, last.Reason, last.Message)
	case lack.Reason != "":
		say(metav1.ConditionFalse, lack.Reason, lack.Message)
	case problem != nil:
		say(metav1.ConditionUnknown, v1alpha1.ReasonEvaluationError, problem.Message)
	default:
		say(metav1.ConditionTrue, v1alpha1.ReasonPolicyInForce, "a policy enforces "+strings.Join(enforced, " and "))
	}
}

// missingLabel names the label for want of which the guards apply nowhere, or is "".
func (e *evaluation) missingLabel() string {
	const optIn = v1alpha1.GuardsLabel + "=" + v1alpha1.GuardsEnforced
	switch gate := e.in.Gate; {
	case gate == nil:
	case gate.Labels().Get(v1alpha1.GuardingLabel) != "true":
		return "the gate lacks the label " + v1alpha1.GuardingLabel + "=true"
	case e.in.Guards.OptedOut && gate.Namespace() == "":
		return "no namespace has the label " + optIn
	case e.in.Guards.OptedOut:
		return "namespace " + gate.Namespace() + " lacks the label " + optIn
	}
	return ""
}

// Enforced judges a gate's condition of that name, and nothing else. It is nil unless the gate has guards or the lock.
func Enforced(gate *object.Object, hasGuards bool, locks Policy, guards Guards) *metav1.Condition {
	own := header{locked: gate.Labels().Get(v1alpha1.LockedLabel) == "true", hasGuards: hasGuards}
	e := &evaluation{Program: &Program{header: own}, in: Input{Gate: gate, Locks: locks, Guards: guards}}
	e.judgeEnforced()
	return meta.FindStatusCondition(e.verdict.Status.Conditions, v1alpha1.ConditionEnforced)
}
