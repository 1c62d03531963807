package dryrun

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"gate.sh/controller/internal/inspect/manifest"
	"gate.sh/controller/internal/inspect/warnings"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
)

// Cluster is a World that only reads from an API server. It asks each question once, so that all
// gates get the same result.
type Cluster struct {
	*warnings.Cluster
	// discovery is apart from that, so that a lookup which has failed for a warning is tried again for a verdict.
	discovery *warnings.Cluster
	client    dynamic.Interface
	fetched   map[query]response
}

// response keeps a refusal too, or each gate would ask again.
type response struct {
	selection evaluator.Selection
	err       error
}

type query struct {
	resource                schema.GroupVersionResource
	namespace, name, labels string
}

// NewCluster reads with the rights of config.
func NewCluster(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // requests are made one at a time
	clients, err := warnings.Connect(config)
	if err != nil {
		return nil, err
	}
	client, err := dynamic.NewForConfig(config)
	return &Cluster{Cluster: clients.Cluster(), discovery: clients.Cluster(), client: client, fetched: map[query]response{}}, err
}

// Recall takes a gate's previous status and its UID from its live version, if there is one. The problem says
// why the caller may not look.
func (c *Cluster) Recall(ctx context.Context, gate *manifest.Gate) (*evaluator.Problem, error) {
	live, err := c.Select(ctx, evaluator.Read{Kind: gate.GroupVersionKind(), Name: gate.GetName()}, gate.GetNamespace())
	if live.Problem != nil && live.Problem.Reason == v1alpha1.ReasonForbidden {
		return live.Problem, nil
	}
	if err != nil || len(live.Objects) == 0 {
		return nil, err
	}
	var stored struct {
		Status v1alpha1.GateStatus `json:"status"`
	}
	if err := json.Unmarshal([]byte(live.Objects[0].JSON()), &stored); err != nil {
		return nil, fmt.Errorf("read the live status of %s: %w", gate.Title(), err)
	}
	gate.Previous, gate.UID = stored.Status, gjson.Get(live.Objects[0].JSON(), "metadata.uid").Str
	return nil, nil
}

// Select implements World.
func (c *Cluster) Select(ctx context.Context, read evaluator.Read, gateNamespace string) (evaluator.Selection, error) {
	selection, err := c.trySelect(ctx, read, gateNamespace)
	switch {
	case apierrors.IsForbidden(err):
		return unread(v1alpha1.ReasonForbidden, err.Error()), nil
	case apierrors.IsNotFound(err):
		return notServed(read.Kind), nil
	case apierrors.IsMethodNotSupported(err), apierrors.IsServiceUnavailable(err):
		return unread(v1alpha1.ReasonEvaluationError, fmt.Sprintf("cannot read kind %s: %v", read.Kind.Kind, err)), nil
	case err != nil:
		return selection, fmt.Errorf("read kind %s from the cluster (--local needs none): %w", read.Kind.Kind, err)
	}
	return selection, nil
}

func (c *Cluster) trySelect(ctx context.Context, read evaluator.Read, gateNamespace string) (evaluator.Selection, error) {
	version := read.Kind.GroupVersion()
	resources, err := c.discovery.Resources(ctx, version)
	if err != nil {
		return evaluator.Selection{}, err
	}
	i := slices.IndexFunc(resources, func(r metav1.APIResource) bool { return r.Kind == read.Kind.Kind })
	if i < 0 {
		return notServed(read.Kind), nil
	}
	namespace, problem := read.In(gateNamespace, resources[i].Namespaced)
	if problem != nil {
		return evaluator.Selection{Problem: problem}, nil
	}
	q := query{resource: version.WithResource(resources[i].Name), namespace: namespace, name: read.Name}
	if read.Selector != nil {
		q.labels = read.Selector.String()
	}
	got, asked := c.fetched[q]
	if !asked {
		got.selection, got.err = c.fetch(ctx, q)
		got.selection.Namespace = namespace
		c.fetched[q] = got
	}
	return got.selection, got.err
}

func (c *Cluster) fetch(ctx context.Context, q query) (selection evaluator.Selection, err error) {
	client := c.client.Resource(q.resource).Namespace(q.namespace)
	add := func(item runtime.Object) error {
		o, err := compact(item.(*unstructured.Unstructured).Object)
		selection.Objects = append(selection.Objects, o)
		return err
	}
	switch {
	case q.name == "":
		pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, options)
		})
		err = pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: q.labels}, add)
	case len(rest.IsValidPathSegmentName(q.name)) == 0: // no object has any other name
		var item *unstructured.Unstructured
		item, err = client.Get(ctx, q.name, metav1.GetOptions{})
		if err == nil {
			err = add(item)
		} else if apierrors.IsNotFound(err) {
			err = nil
		}
	}
	return selection, err
}
