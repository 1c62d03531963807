package cluster

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/remote"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

// AsController reads with the rights of a ClusterGate, and wakes the gate. Nothing that it reads may reach the rules.
type AsController struct{ evidence.Gate }

// Key implements evidence.Gate.
func (AsController) Key() types.NamespacedName { return types.NamespacedName{} }

// Getter is the part of a Source that IsAdmitted needs.
type Getter interface {
	Get(*Lookup, evidence.Gate, evaluator.Read) evaluator.Selection
}

// IsAdmitted reports whether a namespaceSelector, which may be nil, lets a gate in. The lookup is made if it is needed.
func IsAdmitted(objects Getter, l **Lookup, gate evidence.Gate, namespaces labels.Selector) (bool, *evaluator.Problem) {
	namespace := gate.Key().Namespace
	switch {
	case namespace == "" || namespaces == nil || namespaces.Empty():
		return namespace == "" || namespaces != nil, nil
	case *l == nil:
		*l = &Lookup{}
	}
	found := objects.Get(*l, AsController{gate}, evaluator.Read{Kind: corev1.SchemeGroupVersion.WithKind("Namespace"), Name: namespace})
	return len(found.Objects) > 0 && namespaces.Matches(found.Objects[0].Labels()), found.Problem
}

// Unavailable does not tell a Gate which sources or clusters other namespaces have.
func Unavailable(kind, name string, gate evidence.Gate) string {
	message := kind + " " + name + " does not exist"
	if namespace := gate.Key().Namespace; namespace != "" {
		message += ", or its namespaceSelector leaves out the namespace " + namespace
	}
	return message
}

// remoteLookup is what a read of another cluster watches, to know whether the gate may use that.
type remoteLookup struct {
	cluster   Lookup
	namespace *Lookup
}

// remoteCache is the only way from a gate to another cluster.
func (s *Source) remoteCache(l *Lookup, gate evidence.Gate, name string) (*informers.Cache, *evaluator.Problem) {
	if s.Remotes == nil {
		return nil, &evaluator.Problem{Message: "the cluster " + name + " cannot be read from here"}
	}
	if l.remote == nil {
		l.remote = &remoteLookup{}
	}
	if found := s.Get(&l.remote.cluster, AsController{gate}, evaluator.Read{Kind: remote.Resource.Kind, Name: name, Depth: evaluator.Content}); found.Problem != nil {
		return nil, found.Problem
	}
	c, unavailable := s.Remotes.Get(name), &evaluator.Problem{Message: Unavailable(v1alpha1.RemoteClusterKind, name, gate)}
	if c == nil {
		return nil, unavailable
	}
	switch isAdmitted, problem := IsAdmitted(s, &l.remote.namespace, gate, c.Namespaces); {
	case problem != nil:
		return nil, problem
	case !isAdmitted:
		return nil, unavailable
	case c.Err != nil:
		return nil, &evaluator.Problem{Message: fmt.Sprintf("RemoteCluster %s is invalid: %v", name, c.Err)}
	}
	return c.Cache, nil
}

func (s *Source) forgetRemote(l *Lookup) {
	if l.remote == nil {
		return
	}
	s.Forget(&l.remote.cluster)
	if l.remote.namespace != nil {
		s.Forget(l.remote.namespace)
	}
	l.remote = nil
}

// indexKind files the objects of each cluster apart.
func indexKind(cluster string, kind schema.GroupVersionKind) schema.GroupVersionKind {
	if cluster != "" {
		kind.Version += " in " + cluster
	}
	return kind
}

// RemoteChanged implements remote.Listener.
func (s *Source) RemoteChanged(cluster string, kind schema.GroupVersionKind, before, after *object.Object) {
	s.objectChanged(indexKind(cluster, kind), before, after)
}

// RemoteReset implements remote.Listener.
func (s *Source) RemoteReset(cluster string, kind schema.GroupVersionKind, namespace string) {
	s.kindReset(indexKind(cluster, kind), namespace)
}

// remoteProblem is as ProblemOf, for a watch that is not Ready. The RemoteCluster's status has the cause.
func remoteProblem(health informers.Health, read evaluator.Read) *evaluator.Problem {
	switch health.Phase {
	case informers.Loading:
		return &evaluator.Problem{Hold: evaluator.Loading, Message: "the gates of the cluster " + read.Cluster + " are loading"}
	case informers.Forbidden:
		return &evaluator.Problem{Reason: v1alpha1.ReasonForbidden, Message: fmt.Sprintf("the token of RemoteCluster %s may not list and watch %s there", read.Cluster, read.Kind.GroupKind())}
	}
	return &evaluator.Problem{Hold: evaluator.Failing, Message: fmt.Sprintf("the cluster %s is not answering; kubectl get remotecluster %[1]s says why", read.Cluster)}
}
