package informers

import (
	"context"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// client-go's metadata client would not do: it fails on a server that sends whole objects, and it always retries.
const (
	acceptMetadata     = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
	acceptMetadataList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
)

var errNoResponse = fmt.Errorf("the connection broke or timed out before the watch began: %w", io.ErrUnexpectedEOF)

// client sends each request once. client-go's own retries would hide a fault from the cache's health.
type client struct {
	*rest.RESTClient
	config *rest.Config
}

func newClient(config *rest.Config) (client, error) {
	config = dynamic.ConfigFor(config)
	config.AcceptContentTypes = runtime.ContentTypeJSON
	c, err := rest.UnversionedRESTClientFor(config)
	return client{c, config}, err
}

func (c client) Get() *rest.Request { return c.RESTClient.Get().MaxRetries(0) }

// watch starts a watch of items through the dynamic client. A fault in the stream goes to fail, and ends the stream.
func (c client) watch(ctx context.Context, q Query, opts metav1.ListOptions, fail func(error)) (watch.Interface, error) {
	config := *c.config
	config.NegotiatedSerializer = newCodec(c.config.NegotiatedSerializer, q, fail)
	if q.MetadataOnly {
		config.AcceptContentTypes = acceptMetadata
	}
	decoding, err := rest.UnversionedRESTClientForConfigAndClient(&config, c.Client)
	if err != nil {
		return nil, err
	}
	resource := q.Resource.Kind.GroupVersion().WithResource(q.Resource.Plural)
	events, err := dynamic.New(client{RESTClient: decoding}).Resource(resource).Namespace(q.Namespace).Watch(ctx, opts)
	if _, streams := events.(*watch.StreamWatcher); err == nil && !streams {
		return nil, errNoResponse // client-go returns an empty watch in place of that error
	}
	return events, err
}
