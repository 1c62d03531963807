package warnings

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"gate.sh/controller/pkg/evaluator"
)

// Cluster is the World of an API server. It asks each question once, so it serves one short task.
type Cluster struct {
	Clients
	served  map[schema.GroupVersion]served
	missing map[string]bool
}

type served struct {
	resources []metav1.APIResource
	err       error
}

// Clients are what a Cluster asks through. They may be shared.
type Clients struct {
	discovery  *discovery.DiscoveryClient
	namespaces corev1.NamespaceInterface
}

// Connect makes clients with the rights of config.
func Connect(config *rest.Config) (Clients, error) {
	kinds, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return Clients{}, err
	}
	core, err := corev1.NewForConfig(config)
	if err != nil {
		return Clients{}, err
	}
	return Clients{kinds, core.Namespaces()}, nil
}

// Cluster returns one that knows nothing yet.
func (c Clients) Cluster() *Cluster {
	return &Cluster{c, map[schema.GroupVersion]served{}, map[string]bool{}}
}

// Resources lists those of one group version, without subresources. So a broken aggregated API touches only the gates that name it.
func (c *Cluster) Resources(ctx context.Context, version schema.GroupVersion) ([]metav1.APIResource, error) {
	got, asked := c.served[version]
	if !asked {
		var list *metav1.APIResourceList
		list, got.err = c.discovery.ServerResourcesForGroupVersionWithContext(ctx, version.String())
		if got.err == nil {
			got.resources = slices.DeleteFunc(list.APIResources, func(r metav1.APIResource) bool { return strings.Contains(r.Name, "/") })
		}
		c.served[version] = got
	}
	return got.resources, got.err
}

// Kinds implements World.
func (c *Cluster) Kinds(ctx context.Context, version schema.GroupVersion) map[string]bool {
	resources, _ := c.Resources(ctx, version) // what cannot be told gets no warning
	kinds := map[string]bool{}
	for _, resource := range resources {
		kinds[resource.Kind] = resource.Namespaced
	}
	return kinds
}

// MissingNamespace implements World.
func (c *Cluster) MissingNamespace(ctx context.Context, read evaluator.Read) string {
	if _, asked := c.missing[read.Namespace]; !asked {
		c.missing[read.Namespace] = c.lacks(ctx, read.Namespace)
	}
	if c.missing[read.Namespace] {
		return "does not exist"
	}
	return ""
}

// lacks tries both verbs: the controller may only list, and a person may only get.
func (c *Cluster) lacks(ctx context.Context, name string) bool {
	list, err := c.namespaces.List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()})
	if !apierrors.IsForbidden(err) {
		return err == nil && len(list.Items) == 0
	}
	_, err = c.namespaces.Get(ctx, name, metav1.GetOptions{})
	return apierrors.IsNotFound(err)
}
