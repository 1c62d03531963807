package controller

import (
	"context"
	"encoding/json"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/gate"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/status"
)

// replaceStatus stores a verdict, unless the gate has another spec or status by now. An edit of its metadata must not
// put that off, since a team may make those even on a locked gate.
func (r *runner) replaceStatus(ctx context.Context, g *gate.Gate, outcome *gate.Outcome, next *v1alpha1.GateStatus) (*object.Object, error) {
	body, err := json.Marshal(next)
	if err != nil {
		return nil, errors.Join(errUnencodable, err)
	}
	response, err := r.patch(ctx, g.Object(), status.Patch(g.Object(), body))
	if !apierrors.IsConflict(err) || outcome.RestsOnMetadata {
		return response, err
	}
	g.Wake(evidence.Cause{What: "the gate has changed during a write"})
	return r.patch(ctx, g.Object(), status.PatchDespiteMetadata(g.Object(), body))
}

func (r *runner) patch(ctx context.Context, o *object.Object, patch []byte) (*object.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, min(writeTimeout, r.owner.Left()))
	defer cancel()
	result := r.client.Patch(types.JSONPatchType).AbsPath("/apis", v1alpha1.Group, v1alpha1.Version).
		NamespaceIfScoped(o.Namespace(), o.Namespace() != "").
		Resource(v1alpha1.ResourceFor(o.Namespace()).Resource).Name(o.Name()).SubResource("status").
		Param("fieldManager", component).SetHeader("Accept", "application/json").
		MaxRetries(0). // a retry must come from a fresh verdict
		Body(patch).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	return object.Parse(body)
}
