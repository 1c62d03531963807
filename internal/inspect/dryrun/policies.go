package dryrun

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/evidence/policies"
	"gate.sh/controller/internal/inspect/manifest"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

// Enforced judges a stored gate's condition of that name as the controller would now. The condition is nil
// unless the gate has guards or the lock. The problem says what could not be read for it.
func Enforced(ctx context.Context, gate *v1alpha1.Gate, world World) (*metav1.Condition, *evaluator.Problem, error) {
	var locks evaluator.Policy
	var guards evaluator.Guards
	var locksErr, guardsErr error
	if gate.Labels[v1alpha1.LockedLabel] == "true" {
		locks, locksErr = policyOf(ctx, world, policies.Locks)
	}
	if len(gate.Spec.Guards) > 0 {
		guards, guardsErr = guardsOf(ctx, world, gate.Namespace)
	}
	stored, err := compact(map[string]any{"metadata": metav1.ObjectMeta{Namespace: gate.Namespace, Name: gate.Name, Labels: gate.Labels}})
	if err := cmp.Or(locksErr, guardsErr, err); err != nil {
		return nil, nil, err
	}
	return evaluator.Enforced(stored, len(gate.Spec.Guards) > 0, locks, guards), cmp.Or(locks.Problem, guards.Policy.Problem), nil
}

// readEnforcement gives a gate what the world tells of its lock and its guards.
func readEnforcement(ctx context.Context, g *manifest.Gate, world World) (err error) {
	if g.Program.IsLocked() {
		g.Locks, err = policyOf(ctx, world, policies.Locks)
	}
	if err != nil || !g.Program.HasGuards() {
		return err
	}
	g.Guards, err = guardsOf(ctx, world, g.GetNamespace())
	return err
}

func guardsOf(ctx context.Context, world World, namespace string) (evaluator.Guards, error) {
	namespaces, err := world.Select(ctx, evaluator.Read{Kind: policies.Namespaces.Kind, Name: namespace}, "")
	if _, isFiles := world.(*Files); isFiles && len(namespaces.Objects) == 0 {
		namespaces.Problem = &evaluator.Problem{Message: "the input does not say whether the namespace has opted in to guards"}
	}
	guards := policies.JudgeGuards(namespace, func(purpose policies.Purpose) evaluator.Policy {
		policy, policyErr := policyOf(ctx, world, purpose)
		err = cmp.Or(err, policyErr)
		return policy
	}, namespaces)
	return guards, err
}

func policyOf(ctx context.Context, world World, purpose policies.Purpose) (evaluator.Policy, error) {
	var objects [2][]*object.Object
	for i, resource := range policies.Resources {
		found, err := selectOwn(ctx, world, evaluator.Read{Kind: resource.Kind, Selector: purpose.Selector()}, "")
		if err != nil || found.Problem != nil {
			return evaluator.Policy{Problem: found.Problem}, err
		}
		objects[i] = found.Objects
	}
	if _, isFiles := world.(*Files); isFiles && len(objects[0]) == 0 {
		return evaluator.Policy{Problem: &evaluator.Problem{Message: "the input does not say whether the policy is in force"}}, nil
	}
	return purpose.Judge(objects[0], objects[1]), nil
}
