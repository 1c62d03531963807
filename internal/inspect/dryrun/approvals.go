package dryrun

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"gate.sh/controller/internal/evidence/approvals"
	"gate.sh/controller/internal/evidence/policies"
	"gate.sh/controller/internal/evidence/records"
	"gate.sh/controller/internal/inspect/manifest"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// ReadApprovals gives the gates their approvals, from the files and from the world, and what it tells of the policies. It
// reports whether it has had to take the approvals at their word.
func ReadApprovals(ctx context.Context, gates []manifest.Gate, files *Files, world World) (unchecked bool, err error) {
	type indexKey struct {
		namespace string
		live      bool
	}
	indexes := map[indexKey]*approvals.Index{}
	for i := range gates {
		g := &gates[i]
		if err := readEnforcement(ctx, g, world); err != nil {
			return false, err
		} else if !g.Program.HasApprovals() {
			continue
		}
		// Without a UID there is no telling a live approval from one for an earlier gate of this name.
		at, found := indexKey{g.GetNamespace(), g.UID != ""}, evaluator.Selection{}
		if at.live {
			found, err = selectOwn(ctx, world, evaluator.Read{Kind: approvals.Resource.Kind}, at.namespace)
		}
		if indexes[at] == nil {
			indexes[at] = &approvals.Index{}
			for _, o := range slices.Concat(found.Objects, files.objects[approvals.Resource.Kind.GroupKind()]) {
				if o.Namespace() == at.namespace {
					indexes[at].Add(o)
				}
			}
		}
		policy, policyErr := policyOf(ctx, world, policies.Approvals)
		if policy.Problem != nil {
			policy, unchecked = evaluator.Policy{}, true
		}
		if err := cmp.Or(err, policyErr); err != nil {
			return false, err
		}
		g.Approvals = indexes[at].For(g.GetName(), g.UID)
		g.Approvals.Problem, g.Approvals.Policy = found.Problem, policy
		if err := readRestoredDecisions(ctx, g, files, world); err != nil {
			return false, err
		}
	}
	return unchecked, nil
}

// readRestoredDecisions gives a gate that has been restored what its record says of its revision.
func readRestoredDecisions(ctx context.Context, g *manifest.Gate, files *Files, world World) error {
	if g.Previous.OriginalUID == "" {
		return nil
	}
	read := evaluator.Read{Kind: v1alpha1.GroupVersion.WithKind(v1alpha1.GateRecordKind), Name: v1alpha1.RecordName(g.GetName(), g.Previous.OriginalUID, g.Program.Revision())}
	found, err := selectOwn(ctx, world, read, g.GetNamespace())
	policy, policyErr := policyOf(ctx, world, policies.Records)
	if policy.Problem != nil {
		policy = evaluator.Policy{} // as for approvals, which has been noted
	}
	g.Records = evaluator.Records{Problem: found.Problem, Policy: policy}
	for _, o := range slices.Concat(found.Objects, files.objects[read.Kind.GroupKind()]) {
		var record v1alpha1.GateRecord
		if selects(read, g.GetNamespace(), o) && json.Unmarshal([]byte(o.JSON()), &record) == nil {
			g.Records.Decisions = records.DecisionsIn(&record, g.UID)
		}
	}
	return cmp.Or(err, policyErr)
}
