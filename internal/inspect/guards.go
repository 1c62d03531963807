package inspect

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"gate.sh/controller/internal/rules/image"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// OtherGuard is a guard of a gate that is not open, and may refuse a workload that another gate admits.
type OtherGuard struct {
	Gate  string         `json:"gate"`
	Guard v1alpha1.Guard `json:"guard"`
}

// Guarding finds the gates that guard the same workloads as others. It lists each namespace once.
type Guarding struct {
	client dynamic.Interface
	lists  map[string][]v1alpha1.Gate
}

// NewGuarding reads with the caller's rights.
func NewGuarding(client dynamic.Interface) *Guarding {
	return &Guarding{client, map[string][]v1alpha1.Gate{}}
}

// list gives the guarding Gates of a namespace or, for "", the ClusterGates. This is only advice, so what cannot be
// read is left out.
func (f *Guarding) list(ctx context.Context, namespace string) []v1alpha1.Gate {
	if _, isListed := f.lists[namespace]; !isListed {
		f.lists[namespace] = nil
		client := Query{Namespace: namespace, ClusterScoped: namespace == ""}.Client(f.client)
		if list, err := client.List(ctx, metav1.ListOptions{LabelSelector: v1alpha1.GuardingLabel + "=true"}); err == nil {
			for i := range list.Items {
				f.lists[namespace] = append(f.lists[namespace], Decode(&list.Items[i]))
			}
		}
	}
	return f.lists[namespace]
}

// Others gives one guard of each gate that is in the way of a Gate's workloads.
func (f *Guarding) Others(ctx context.Context, g *v1alpha1.Gate, now time.Time) (others []OtherGuard) {
	if !guardsWorkloads(g) {
		return nil
	}
	for _, other := range slices.Concat(f.list(ctx, ""), f.list(ctx, g.Namespace)) {
		others = appendOtherGuard(others, g, &other, now)
	}
	return others
}

// OtherGuardsAmong is Guarding.Others for gates that are at hand.
func OtherGuardsAmong(g *v1alpha1.Gate, among []*Gate, now time.Time) (others []OtherGuard) {
	for _, other := range among {
		if len(other.Spec.Guards) > 0 && (other.Namespace == "" || other.Namespace == g.Namespace) && guardsWorkloads(g) {
			others = appendOtherGuard(others, g, &other.Gate, now)
		}
	}
	return others
}

func guardsWorkloads(g *v1alpha1.Gate) bool {
	enforced := meta.FindStatusCondition(g.Status.Conditions, v1alpha1.ConditionEnforced)
	return g.Namespace != "" && len(g.Spec.Guards) > 0 && (enforced == nil || enforced.Reason != v1alpha1.ReasonLabelMissing)
}

func appendOtherGuard(others []OtherGuard, g, other *v1alpha1.Gate, now time.Time) []OtherGuard {
	at := slices.IndexFunc(other.Spec.Guards, func(theirs v1alpha1.Guard) bool {
		return slices.ContainsFunc(g.Spec.Guards, func(ours v1alpha1.Guard) bool {
			return overlap(ours, theirs, other.Namespace == "") && !isExcepted(other, g.Namespace, ours.Name, now)
		})
	})
	if at < 0 || other.UID == g.UID || IsOpen(other, now) {
		return others
	}
	return append(others, OtherGuard{Title(types.NamespacedName{Namespace: other.Namespace, Name: other.Name}), other.Spec.Guards[at]})
}

// overlap reports whether two guards can cover one workload. If one goes by a name and the other by labels, say, the
// specs do not tell. That counts for a ClusterGate, but would name most Gates of a namespace.
func overlap(a, b v1alpha1.Guard, ifUnsure bool) bool {
	coversAll := func(g v1alpha1.Guard) bool { return g.Name == "" && g.MatchLabels == nil && g.Repository == "" }
	shareLabels := false
	for key, value := range a.MatchLabels {
		theirs, has := b.MatchLabels[key]
		if has && theirs != value {
			return false
		}
		shareLabels = shareLabels || has
	}
	switch {
	case a.Kind != "" && b.Kind != "" && a.Kind != b.Kind:
		return false
	case a.Name != "" && b.Name != "":
		return a.Name == b.Name
	case coversAll(a), coversAll(b), shareLabels:
		return true
	case a.Repository != "" && b.Repository != "":
		theirs := image.GuardedNames(b)
		return slices.ContainsFunc(image.GuardedNames(a), func(name string) bool { return slices.Contains(theirs, name) })
	}
	return ifUnsure
}

func isExcepted(g *v1alpha1.Gate, namespace, name string, now time.Time) bool {
	return slices.ContainsFunc(currentExceptions(g, now), func(e v1alpha1.Exception) bool {
		return e.Namespace == namespace && (e.Name == "" || e.Name == name)
	})
}

func currentExceptions(g *v1alpha1.Gate, now time.Time) []v1alpha1.Exception {
	return slices.DeleteFunc(slices.Clone(g.Spec.Exceptions), func(e v1alpha1.Exception) bool { return !now.Before(e.Until.Time) })
}
