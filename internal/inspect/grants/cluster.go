package grants

import (
	"context"
	"fmt"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"gate.sh/controller/internal/evidence/access"
	"gate.sh/controller/internal/inspect/warnings"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// cluster asks the API server each question once.
type cluster struct {
	client    dynamic.Interface
	discovery *warnings.Cluster

	classes map[string]*evaluator.Class
	granted map[access.Need]bool
	absent  map[string]bool
}

func newCluster(config *rest.Config) (*cluster, error) {
	clients, err := warnings.Connect(config)
	if err != nil {
		return nil, err
	}
	c := &cluster{discovery: clients.Cluster(), classes: map[string]*evaluator.Class{}, granted: map[access.Need]bool{}, absent: map[string]bool{}}
	c.client, err = dynamic.NewForConfig(config)
	return c, err
}

func (c *cluster) eachGate(ctx context.Context, namespace string, visit func(*unstructured.Unstructured) error) error {
	gates := c.client.Resource(v1alpha1.GroupVersion.WithResource(v1alpha1.GateResource)).Namespace(namespace)
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		list, err := gates.List(ctx, options)
		if err != nil {
			return nil, fmt.Errorf("list the Gates: %w", err)
		}
		return list, nil
	})
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error { return visit(item.(*unstructured.Unstructured)) })
}

// class is nil if there is none of that name.
func (c *cluster) class(ctx context.Context, name string) (*evaluator.Class, error) {
	if class, asked := c.classes[name]; asked || len(rest.IsValidPathSegmentName(name)) > 0 {
		return class, nil
	}
	stored, err := c.client.Resource(v1alpha1.GroupVersion.WithResource(v1alpha1.GateClassResource)).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		c.classes[name] = nil
	case err != nil:
		return nil, fmt.Errorf("read GateClass %s: %w", name, err)
	default:
		text, _ := stored.MarshalJSON() // it was decoded from JSON
		c.classes[name] = evaluator.Compiler{}.CompileClass(text)
	}
	return c.classes[name], nil
}

// resource finds the one for a kind that the controller could watch.
func (c *cluster) resource(ctx context.Context, kind schema.GroupVersionKind) (metav1.APIResource, error) {
	resources, err := c.discovery.Resources(ctx, kind.GroupVersion())
	if err != nil && !apierrors.IsNotFound(err) {
		return metav1.APIResource{}, fmt.Errorf("the API server is not answering about %s: %w", kind.GroupVersion(), err)
	}
	for _, r := range resources {
		if r.Kind == kind.Kind && slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "watch") {
			return r, nil
		}
	}
	return metav1.APIResource{}, fmt.Errorf("kind %s is not served in %s, or cannot be listed and watched", kind.Kind, kind.GroupVersion())
}

func (c *cluster) isGranted(ctx context.Context, need access.Need) (bool, error) {
	if granted, asked := c.granted[need]; asked {
		return granted, nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(need.Review())
	if err != nil {
		return false, err
	}
	review := &unstructured.Unstructured{Object: content}
	review.SetGroupVersionKind(authorizationv1.SchemeGroupVersion.WithKind("SubjectAccessReview"))
	review, err = c.client.Resource(authorizationv1.SchemeGroupVersion.WithResource("subjectaccessreviews")).Create(ctx, review, metav1.CreateOptions{})
	if err != nil {
		return false, fmt.Errorf("ask what is granted already: %w", err)
	}
	c.granted[need], _, _ = unstructured.NestedBool(review.Object, "status", "allowed")
	return c.granted[need], nil
}

// isAbsent reports whether it is known that no Role can be created in a namespace.
func (c *cluster) isAbsent(ctx context.Context, namespace string) bool {
	if absent, asked := c.absent[namespace]; asked || namespace == "" {
		return absent
	}
	stored, err := c.client.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Get(ctx, namespace, metav1.GetOptions{})
	c.absent[namespace] = apierrors.IsNotFound(err) || err == nil && stored.GetDeletionTimestamp() != nil
	return c.absent[namespace]
}
