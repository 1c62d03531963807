package promql

import (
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

// permit is the only way from a gate to an endpoint.
func (b *binding) permit(name string) (*endpoint, *evaluator.Problem) {
	s, namespace := b.source, b.gate.Key().Namespace
	read := evaluator.Read{Kind: v1alpha1.GroupVersion.WithKind(v1alpha1.PrometheusSourceKind), Name: name, Depth: evaluator.Content}
	found := s.Objects.Get(b.lookup(name), cluster.AsController{Gate: b.gate}, read)
	if found.Problem != nil {
		return nil, found.Problem
	}
	unavailable := func() *evaluator.Problem {
		return &evaluator.Problem{OfSource: true, Message: cluster.Unavailable(v1alpha1.PrometheusSourceKind, name, b.gate)}
	}
	if len(found.Objects) == 0 {
		s.endpoints.forget(name)
		return nil, unavailable()
	}
	to := s.endpoints.of(found.Objects[0])
	switch isAdmitted, problem := cluster.IsAdmitted(s.Objects, &b.namespace, b.gate, to.namespaces); {
	case problem != nil:
		return nil, problem
	case !isAdmitted:
		return nil, unavailable()
	case to.err != nil:
		return nil, &evaluator.Problem{OfSource: true, Message: to.title() + " is invalid: " + to.err.Error()}
	case namespace == "" && to.readsNamespace:
		return nil, &evaluator.Problem{OfSource: true, Message: to.title() + " reads .namespace, so a ClusterGate cannot use it"}
	}
	return to, nil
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
