package promql

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/cluster"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// permission is what a gate watches to know which PrometheusSources it may use.
type permission struct {
	sources   []*namedLookup
	namespace *cluster.Lookup
}

type namedLookup struct {
	name string
	cluster.Lookup
}

// asController reads with the rights of a ClusterGate, and wakes the gate. Nothing that it reads reaches the rules.
type asController struct{ evidence.Gate }

func (asController) Key() types.NamespacedName { return types.NamespacedName{} }

// permit is the only way from a gate to an endpoint.
func (b *binding) permit(name string) (*endpoint, *evaluator.Problem) {
	s, namespace := b.source, b.gate.Key().Namespace
	read := evaluator.Read{Kind: v1alpha1.GroupVersion.WithKind(v1alpha1.PrometheusSourceKind), Name: name, Depth: evaluator.Content}
	found := s.Objects.Get(b.lookup(name), asController{b.gate}, read)
	if found.Problem != nil {
		return nil, found.Problem
	}
	if len(found.Objects) == 0 {
		s.endpoints.forget(name)
		return nil, unavailable(name, namespace)
	}
	to := s.endpoints.of(found.Objects[0])
	if namespace != "" {
		if problem := b.checkNamespace(to, namespace); problem != nil {
			return nil, problem
		}
	}
	switch {
	case to.err != nil:
		return nil, &evaluator.Problem{OfSource: true, Message: to.title() + " is invalid: " + to.err.Error()}
	case namespace == "" && to.readsNamespace:
		return nil, &evaluator.Problem{OfSource: true, Message: to.title() + " reads .namespace, so a ClusterGate cannot use it"}
	}
	return to, nil
}

func (b *binding) checkNamespace(to *endpoint, namespace string) *evaluator.Problem {
	switch {
	case to.namespaces == nil:
		return unavailable(to.name, namespace)
	case to.namespaces.Empty():
		return nil
	case b.namespace == nil:
		b.namespace = &cluster.Lookup{}
	}
	found := b.source.Objects.Get(b.namespace, asController{b.gate}, evaluator.Read{Kind: corev1.SchemeGroupVersion.WithKind("Namespace"), Name: namespace})
	if found.Problem == nil && (len(found.Objects) == 0 || !to.namespaces.Matches(found.Objects[0].Labels())) {
		return unavailable(to.name, namespace)
	}
	return found.Problem
}

// unavailable does not tell a Gate which sources other namespaces have.
func unavailable(source, namespace string) *evaluator.Problem {
	message := "PrometheusSource " + source + " does not exist"
	if namespace != "" {
		message += ", or its namespaceSelector leaves out the namespace " + namespace
	}
	return &evaluator.Problem{OfSource: true, Message: message}
}

func (p *permission) lookup(name string) *cluster.Lookup {
	for _, l := range p.sources {
		if l.name == name {
			return &l.Lookup
		}
	}
	l := &namedLookup{name: name}
	p.sources = append(p.sources, l)
	return &l.Lookup
}

func (p *permission) forget(objects Objects) {
	for _, l := range p.sources {
		objects.Forget(&l.Lookup)
	}
	if p.namespace != nil {
		objects.Forget(p.namespace)
	}
}
