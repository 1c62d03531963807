package records

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const (
	// BatchSize is how many gates share one list. A consistent list waits up to 100ms for the API server's cache.
	BatchSize = 32
	// pageSize has room for a batch, and by default for all records of one gate.
	pageSize = 100
)

// Client reads and writes GateRecords, with no cache.
type Client struct {
	rest       rest.Interface
	parameters runtime.ParameterCodec
}

// NewClient sends no request.
func NewClient(config *rest.Config) (*Client, error) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &v1alpha1.GroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("creating the API client: %w", err)
	}
	return &Client{client, runtime.NewParameterCodec(scheme)}, nil
}

// In takes "" for all namespaces.
func (c *Client) In(namespace string) *gentype.ClientWithList[*v1alpha1.GateRecord, *v1alpha1.GateRecordList] {
	return gentype.NewClientWithList(v1alpha1.GateRecordResource, c.rest, c.parameters, namespace,
		func() *v1alpha1.GateRecord { return new(v1alpha1.GateRecord) }, func() *v1alpha1.GateRecordList { return new(v1alpha1.GateRecordList) })
}

// Each holds one page at a time. It returns the version of the list.
func (c *Client) Each(ctx context.Context, namespace string, options metav1.ListOptions, visit func(*v1alpha1.GateRecord)) (version string, _ error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if options.Continue != "" {
			options.ResourceVersionMatch = "" // the pager clears only the version
		}
		page, err := c.In(namespace).List(ctx, options)
		if err == nil {
			version = page.ResourceVersion
		}
		return page, err
	})
	pages.PageSize, pages.PageBufferSize = pageSize, 0
	err := pages.EachListItemWithAlloc(ctx, options, func(item runtime.Object) error {
		visit(item.(*v1alpha1.GateRecord))
		return nil
	})
	if err != nil {
		return "", err
	}
	return version, nil
}

// Approvals lists those of a gate's name.
func (c *Client) Approvals(ctx context.Context, gate types.NamespacedName) ([]v1alpha1.GateApproval, error) {
	var list v1alpha1.GateApprovalList
	err := c.rest.Get().Namespace(gate.Namespace).Resource(v1alpha1.GateApprovalResource).Param("fieldSelector", "spec.gate.name="+gate.Name).Do(ctx).Into(&list)
	return list.Items, err
}

// OfGate lists the records with one original UID, as they were at an earlier list's version or later. That needs no waiting.
func (c *Client) OfGate(ctx context.Context, namespace, originalUID, version string) (all []*v1alpha1.GateRecord, _ error) {
	options := metav1.ListOptions{
		LabelSelector: v1alpha1.OriginalUIDLabel + "=" + originalUID, ResourceVersion: version, ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
	}
	_, err := c.Each(ctx, namespace, options, func(r *v1alpha1.GateRecord) { all = append(all, r) })
	return all, err
}
