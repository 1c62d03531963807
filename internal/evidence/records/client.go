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

	"gate.sh/controller/internal/evidence/approvals"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const (
	// BatchSize is how many gates share one list. A consistent list waits up to 100ms for the API server's cache.
	BatchSize = 32
	// pageSize has room for a batch, and by default for all records of one gate.
	pageSize = 100
)

// Client reads and writes GateRecords, and reads the GateApprovals that go into them. It has no cache.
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
	return each(ctx, options, c.In(namespace).List, visit)
}

// OfGate lists the records with one original UID, as they were at an earlier list's version or later. That needs no waiting.
func (c *Client) OfGate(ctx context.Context, namespace, originalUID, version string) (all []*v1alpha1.GateRecord, _ error) {
	options := notOlderThan(version)
	options.LabelSelector = v1alpha1.OriginalUIDLabel + "=" + originalUID
	_, err := c.Each(ctx, namespace, options, func(r *v1alpha1.GateRecord) { all = append(all, r) })
	return all, err
}

func notOlderThan(version string) metav1.ListOptions {
	return metav1.ListOptions{ResourceVersion: version, ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan}
}

// Approvals lists those of a gate's name, without the metadata that anyone could make large.
func (c *Client) Approvals(ctx context.Context, gate types.NamespacedName) (all []v1alpha1.GateApproval, _ error) {
	client := gentype.NewClientWithList(v1alpha1.GateApprovalResource, c.rest, c.parameters, gate.Namespace,
		func() *v1alpha1.GateApproval { return new(v1alpha1.GateApproval) }, func() *v1alpha1.GateApprovalList { return new(v1alpha1.GateApprovalList) })
	_, err := each(ctx, metav1.ListOptions{FieldSelector: "spec.gate.name=" + gate.Name}, client.List, func(a *v1alpha1.GateApproval) {
		if _, isRestored := a.Labels[approvals.RestoredLabel]; a.Spec.Decision != v1alpha1.Approved || !isRestored && a.DeletionTimestamp == nil {
			all = append(all, v1alpha1.GateApproval{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: a.CreationTimestamp}, Spec: a.Spec})
		}
	})
	return all, err
}

type list interface {
	runtime.Object
	metav1.ListInterface
}

func each[List list, Item runtime.Object](ctx context.Context, options metav1.ListOptions, get func(context.Context, metav1.ListOptions) (List, error), visit func(Item)) (string, error) {
	var version string
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := get(ctx, options)
		if err == nil {
			version = page.GetResourceVersion()
		}
		return page, err
	})
	pages.PageSize, pages.PageBufferSize = pageSize, 0
	err := pages.EachListItemWithAlloc(ctx, options, func(item runtime.Object) error {
		visit(item.(Item))
		return nil
	})
	if err != nil {
		return "", err
	}
	return version, nil
}
