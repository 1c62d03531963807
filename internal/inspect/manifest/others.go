package manifest

import (
	"context"
	"encoding/json"
	"errors"

	"gate.sh/controller/internal/evidence/promql"
	"gate.sh/controller/internal/evidence/remote"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

var specChecks = map[string]func([]byte) error{v1alpha1.PrometheusSourceKind: promql.Check, v1alpha1.RemoteClusterKind: remote.Check}

// CheckOthers checks the PrometheusSources, RemoteClusters, GateApprovals and notifiers among documents that have been placed, as the API
// server and the controller would. Its error has every fault found.
func CheckOthers(ctx context.Context, documents []Document) error {
	var errs []error
	for _, d := range documents {
		check := specChecks[d.GetKind()]
		if !d.Is(v1alpha1.PrometheusSourceKind) && !d.Is(v1alpha1.RemoteClusterKind) && !d.Is(v1alpha1.GateApprovalKind) && !v1alpha1.IsNotifier(d.GroupVersionKind().GroupKind()) {
			continue
		}
		checked := Document{d.DeepCopy(), d.Origin}
		faults := checkSchema(ctx, checked)
		if len(faults) == 0 && check != nil {
			spec, _ := json.Marshal(checked.Object["spec"]) // it was decoded from JSON
			if err := check(spec); err != nil {
				faults = []error{err}
			}
		}
		for _, fault := range faults {
			errs = append(errs, d.Wrap(fault))
		}
	}
	return errors.Join(errs...)
}

// checkSchema also prunes and defaults the document.
func checkSchema(ctx context.Context, d Document) []error {
	schema := builtInSchemas[d.GetKind()]()
	errs := schema.normalize(d.Object)
	for _, fault := range schema.validate(ctx, d.Unstructured) {
		errs = append(errs, inWords(fault, nil))
	}
	return errs
}
