package inspect

import (
	"errors"

	"k8s.io/client-go/dynamic"
)

// Contexts gives a client for the kubeconfig's context of a name, or nil if there is none.
type Contexts func(name string) (dynamic.Interface, error)

var errNoContext = errors.New("there is no such context")

// WithContexts has the finder go on into other clusters.
func (f *Finder) WithContexts(contexts Contexts) *Finder {
	f.contexts = contexts
	return f
}

// remote is one other cluster. err stays once it has failed to answer, so that it is waited for only once.
type remote struct {
	client dynamic.Interface
	err    error
}

// clientFor takes "" for the finder's own cluster.
func (f *Finder) clientFor(cluster string) (dynamic.Interface, error) {
	if cluster == "" {
		return f.client, nil
	}
	r, isKnown := f.remotes[cluster]
	if !isKnown && f.contexts != nil {
		r.client, r.err = f.contexts(cluster)
	}
	if r.client == nil && r.err == nil {
		r.err = errNoContext
	}
	f.remotes[cluster] = r
	return r.client, r.err
}

// inCluster ends a title.
func inCluster(cluster string) string {
	if cluster == "" {
		return ""
	}
	return " in cluster " + cluster
}
