package policies

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence/cluster"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

// Namespaces is the resource whose labels say where guards apply.
var Namespaces = informers.Resource{Kind: corev1.SchemeGroupVersion.WithKind("Namespace"), Plural: "namespaces"}

var optedIn, _ = labels.Parse(v1alpha1.GuardsLabel + " in (" + v1alpha1.GuardsEnforced + "," + v1alpha1.GuardsStrict + ")")

// modeOf is how guards apply in a Namespace, which may be nil. It is "" if they do not.
func modeOf(namespace *object.Object) string {
	if namespace == nil || !optedIn.Matches(namespace.Labels()) {
		return ""
	}
	return namespace.Labels().Get(v1alpha1.GuardsLabel)
}

func watchNamespaces(cache *informers.Cache) *informers.View {
	view := cache.View(informers.Query{Resource: Namespaces, MetadataOnly: true})
	view.Pin("", informers.Selection{Selector: optedIn}) // or one with many labels would be cached without them
	return view
}

// guards is what is known now.
func (f *Follower) guards() evaluator.Guards {
	view := f.source.namespaces()
	var found []*object.Object
	var health informers.Health
	if name := f.gate.Key().Namespace; name == "" {
		found, health = view.List(optedIn)
	} else {
		found = make([]*object.Object, 1)
		found[0], health = view.Get(types.NamespacedName{Name: name})
	}
	return JudgeGuards(f.gate.Key().Namespace, f.source.Policy, evaluator.Selection{Objects: found, Problem: cluster.ProblemOf(health, evaluator.Read{Kind: Namespaces.Kind})})
}

// JudgeGuards is for a gate in a namespace, or ("") a ClusterGate. It takes what is known of each policy, and the
// Namespaces in which the guards could apply.
func JudgeGuards(namespace string, policyFor func(Purpose) evaluator.Policy, namespaces evaluator.Selection) evaluator.Guards {
	has := func(mode string) bool {
		return slices.ContainsFunc(namespaces.Objects, func(o *object.Object) bool { return modeOf(o) == mode })
	}
	purposes := []Purpose{guards}
	if namespace == "" {
		purposes = []Purpose{clusterGuards}
	} else if has(v1alpha1.GuardsStrict) {
		purposes = []Purpose{strictGuards, strictImages}
	}
	judged := evaluator.Guards{OptedOut: namespaces.Problem == nil && !has(v1alpha1.GuardsEnforced) && !has(v1alpha1.GuardsStrict)}
	for _, purpose := range purposes {
		policy := policyFor(purpose)
		judged.Policy.Missing = cmp.Or(judged.Policy.Missing, policy.Missing)
		judged.Policy.Problem = cmp.Or(judged.Policy.Problem, policy.Problem, namespaces.Problem)
	}
	return judged
}
