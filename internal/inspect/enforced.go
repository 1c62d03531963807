package inspect

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/inspect/dryrun"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// checkEnforcement looks at the policies themselves, since a status outlives them if no controller runs.
func (e *explainer) checkEnforcement(ctx context.Context, g *Gate, x *Explanation) error {
	if g.cluster != "" {
		return nil // the policies at hand are this cluster's
	}
	enforced, problem, err := dryrun.Enforced(ctx, &g.Gate, e.policies)
	switch {
	case err != nil || enforced == nil:
	case enforced.Status == metav1.ConditionFalse:
		x.NotEnforced = enforced.Message
	case problem == nil:
		x.NotEnforced = ""
	case problem.Reason == v1alpha1.ReasonForbidden:
		x.EnforcementUnchecked = "you may not read the admission policies or the namespaces, so this goes by the gate's status"
	default:
		x.EnforcementUnchecked = problem.Message
	}
	return err
}
