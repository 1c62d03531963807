package informers

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"gate.sh/controller/pkg/object"
)

const (
	listTimeout = time.Minute
	pageSize    = 500
)

func (q Query) parse(data []byte) (*object.Object, error) {
	if q.MetadataOnly {
		return object.ParseMetadata(data)
	}
	return object.Parse(data)
}

// ListLive visits the objects of a query as the API server has them now, past the cache.
func (c *Cache) ListLive(ctx context.Context, q Query, visit func(*object.Object)) error {
	_, err := c.client.list(ctx, q, "", visit)
	return err
}

// list returns the version of a consistent list. It asks for none, since any other may be answered from the past.
func (c client) list(ctx context.Context, q Query, fieldSelector string, visit func(*object.Object)) (version string, _ error) {
	for opts := (metav1.ListOptions{Limit: pageSize, FieldSelector: fieldSelector}); ; {
		page, err := c.page(ctx, q, opts, visit)
		opts.Continue = page.Continue
		if err != nil || opts.Continue == "" {
			return page.ResourceVersion, err
		}
	}
}

// page decodes one object at a time. The dynamic client would read the whole page first, which can be hundreds of MiB.
func (c client) page(ctx context.Context, q Query, opts metav1.ListOptions, visit func(*object.Object)) (page metav1.ListMeta, _ error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	request := c.Get().AbsPath(apiPath(q.Resource.Kind.GroupVersion())).
		NamespaceIfScoped(q.Namespace, q.Namespace != "").Resource(q.Resource.Plural).
		SpecificallyVersionedParams(&opts, metav1.ParameterCodec, metav1.SchemeGroupVersion)
	if q.MetadataOnly {
		request.SetHeader("Accept", acceptMetadataList)
	}
	body, err := request.Stream(ctx)
	if err != nil {
		return page, err
	}
	defer body.Close()
	d := json.NewDecoder(body)
	var data json.RawMessage
	item := func() error {
		if err := d.Decode(&data); err != nil {
			return err
		}
		text := data
		// Lists of built-in kinds leave these out of their items.
		if !gjson.GetBytes(data, "kind").Exists() {
			text = fmt.Appendf(nil, `{"kind":%q,"apiVersion":%q,%s`, q.Resource.Kind.Kind, q.Resource.Kind.GroupVersion(), data[1:])
		}
		o, err := q.parse(text)
		if err == nil {
			visit(o)
		}
		return err
	}
	err = eachMember(d, func() error {
		switch key, err := d.Token(); {
		case err != nil:
			return err
		case key == "items":
			return eachMember(d, item)
		case key == "metadata":
			return d.Decode(&page)
		}
		return d.Decode(&data)
	})
	return page, err
}

// eachMember has read take each member of the array or object that comes next. A null has none.
func eachMember(d *json.Decoder, read func() error) error {
	if opening, err := d.Token(); err != nil || opening == nil {
		return err
	}
	for d.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

func apiPath(gv schema.GroupVersion) string {
	if gv.Group == "" {
		return "/api/" + gv.Version
	}
	return "/apis/" + gv.String()
}
