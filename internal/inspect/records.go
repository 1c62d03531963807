package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"gate.sh/controller/internal/evidence/records"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// RecordQuery selects GateRecords. An empty field selects all.
type RecordQuery struct {
	Namespace, Gate, Revision string
	// Since leaves out the records to which nothing has happened since then.
	Since time.Time
}

// Records lists them by namespace and gate, and then the newest first.
func Records(ctx context.Context, client *records.Client, q RecordQuery) ([]v1alpha1.GateRecord, error) {
	selector := fields.Set{}
	if q.Gate != "" {
		selector["spec.gate.name"] = q.Gate
	}
	if q.Revision != "" {
		selector["spec.revision"] = q.Revision
	}
	found := []v1alpha1.GateRecord{}
	_, err := client.Each(ctx, q.Namespace, metav1.ListOptions{FieldSelector: selector.AsSelector().String()}, func(r *v1alpha1.GateRecord) {
		if !r.Spec.LastActivity().Before(q.Since) {
			r.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.GateRecordKind))
			r.ManagedFields = nil
			found = append(found, *r)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("list GateRecords: %w", err)
	}
	sortRecords(found)
	return found, nil
}

func sortRecords(all []v1alpha1.GateRecord) {
	slices.SortFunc(all, func(a, b v1alpha1.GateRecord) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Spec.Gate.Name, b.Spec.Gate.Name),
			beginning(&b.Spec).Compare(beginning(&a.Spec)), b.Spec.PassedAt.Get().Compare(a.Spec.PassedAt.Get()),
			b.Spec.UpdatedAt.Compare(a.Spec.UpdatedAt.Time), cmp.Compare(a.Name, b.Name))
	})
}

func beginning(r *v1alpha1.GateRecordSpec) time.Time {
	if len(r.Events) == 0 {
		return r.UpdatedAt.Time
	}
	return r.Events[0].Time.Time
}

// ApprovalsOf gives those with which the gate opened or, until it has, those that people have given so far.
func ApprovalsOf(r *v1alpha1.GateRecordSpec) (approvals []v1alpha1.ApprovalEvidence) {
	if r.Evidence != nil && !r.Evidence.Overridden {
		return r.Evidence.Approvals
	}
	for _, d := range r.Decisions {
		if d.Decision == v1alpha1.Approved {
			approvals = append(approvals, r.ApprovalBy(d.By.Username))
		}
	}
	return approvals
}
