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

var optedIn = labels.SelectorFromSet(labels.Set{v1alpha1.GuardsLabel: v1alpha1.GuardsEnforced})

// optsIn reports whether guards apply in a Namespace, which may be nil.
func optsIn(namespace *object.Object) bool {
	return namespace != nil && optedIn.Matches(namespace.Labels())
}

// GuardsOf is the purpose of the policy for the guards of a gate in a namespace, or ("") of a ClusterGate.
func GuardsOf(namespace string) Purpose {
	if namespace == "" {
		return clusterGuards
	}
	return guards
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
	return JudgeGuards(f.Policy(), evaluator.Selection{Objects: found, Problem: cluster.ProblemOf(health, evaluator.Read{Kind: Namespaces.Kind})})
}

// JudgeGuards takes their policy, and the Namespaces in which a gate's guards could apply.
func JudgeGuards(policy evaluator.Policy, namespaces evaluator.Selection) evaluator.Guards {
	policy.Problem = cmp.Or(policy.Problem, namespaces.Problem)
	return evaluator.Guards{Policy: policy, OptedOut: namespaces.Problem == nil && !slices.ContainsFunc(namespaces.Objects, optsIn)}
}
