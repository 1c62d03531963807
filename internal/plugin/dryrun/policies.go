package dryrun

import (
	"cmp"
	"context"

	"gate.sh/controller/internal/evidence/policies"
	"gate.sh/controller/internal/plugin/manifest"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

// readEnforcement gives a gate what the world tells of its lock and its guards.
func readEnforcement(ctx context.Context, g *manifest.Gate, world World) (err error) {
	if g.Program.IsLocked() {
		g.Locks, err = policyOf(ctx, world, policies.Locks)
	}
	if err != nil || !g.Program.HasGuards() {
		return err
	}
	policy, err := policyOf(ctx, world, policies.GuardsOf(g.GetNamespace()))
	namespaces, namespacesErr := world.Select(ctx, evaluator.Read{Kind: policies.Namespaces.Kind, Name: g.GetNamespace()}, "")
	if _, isFiles := world.(*Files); isFiles && len(namespaces.Objects) == 0 {
		namespaces.Problem = &evaluator.Problem{Message: "the input does not say whether the namespace has opted in to guards"}
	}
	g.Guards = policies.JudgeGuards(policy, namespaces)
	return cmp.Or(err, namespacesErr)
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
