package inspect

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// otherClusterTimeout keeps a cluster that is down from holding a command up for long.
const otherClusterTimeout = 10 * time.Second

// Contexts gives the kubeconfig's context of a name, or nil if there is none.
type Contexts func(name string) (*rest.Config, error)

// get fails with a Mark.
func (contexts Contexts) get(name string) (*rest.Config, error) {
	if contexts == nil {
		return nil, MarkNoContext
	}
	config, err := contexts(name)
	if err != nil {
		return nil, MarkUnreachable
	} else if config == nil {
		return nil, MarkNoContext
	}
	return config, nil
}

// requests is the reader that asks the API servers.
type requests struct {
	local    dynamic.Interface
	contexts Contexts
	remotes  map[string]*remote
}

// remote is one other cluster. err stays once it has failed to answer, so that it is waited for only once.
type remote struct {
	client dynamic.Interface
	err    error
}

// ask takes "" for the local cluster.
func (r *requests) ask(ctx context.Context, cluster string, request func(dynamic.Interface) error) error {
	if cluster == "" {
		return request(r.local)
	}
	if r.remotes[cluster] == nil {
		r.remotes[cluster] = r.connect(cluster)
	}
	other := r.remotes[cluster]
	if other.err != nil {
		return other.err
	}
	err := request(other.client)
	if err != nil && markOf(err) == "" && ctx.Err() == nil {
		err, other.err = MarkUnreachable, MarkUnreachable
	}
	return err
}

func (r *requests) connect(cluster string) *remote {
	config, err := r.contexts.get(cluster)
	if err != nil {
		return &remote{err: err}
	}
	config.Timeout = otherClusterTimeout
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return &remote{err: MarkUnreachable}
	}
	return &remote{client: client}
}

func (r *requests) class(ctx context.Context, cluster, name string) (text string, err error) {
	err = r.ask(ctx, cluster, func(client dynamic.Interface) error {
		u, err := client.Resource(v1alpha1.GroupVersion.WithResource(v1alpha1.GateClassResource)).Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			text = jsonOf(u)
		}
		return err
	})
	return text, err
}

func (r *requests) gates(ctx context.Context, f *Finder, q Query) (gates []*Gate, _ error) {
	var items []unstructured.Unstructured
	err := r.ask(ctx, q.Cluster, func(client dynamic.Interface) error {
		if q.Name != "" {
			u, err := q.Client(client).Get(ctx, q.Name, metav1.GetOptions{})
			if err == nil {
				items = append(items, *u)
			}
			return err
		}
		list, err := q.Client(client).List(ctx, metav1.ListOptions{LabelSelector: q.Labels})
		if err == nil {
			items = list.Items
		}
		return err
	})
	for i := range items {
		g, err := f.link(ctx, q.Cluster, jsonOf(&items[i]))
		if err != nil {
			return nil, err
		}
		gates, f.found[g.Query()] = append(gates, g), foundGates{gates: []*Gate{g}} // which saves a request
	}
	return gates, err
}
