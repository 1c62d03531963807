package informers

import (
	"errors"
	"io"
	"unsafe"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/json"
	"k8s.io/apimachinery/pkg/watch"
)

// codec has the dynamic client decode one watch straight into items. The way through Unstructured takes
// five times as long (BenchmarkFleetCPU), and changes the JSON.
type codec struct {
	runtime.Serializer // the dynamic client's own
	io.ReadCloser      // the stream, an event at a time
	query              Query
	// event is the type of the one being decoded. It is empty for the body of a refused request.
	event watch.EventType
	// fail is told of a fault in the stream. client-go would take a broken connection for an orderly end, and resume.
	fail func(error)
}

func newCodec(standard runtime.NegotiatedSerializer, q Query, fail func(error)) runtime.NegotiatedSerializer {
	info, _ := runtime.SerializerInfoForMediaType(standard.SupportedMediaTypes(), runtime.ContentTypeJSON)
	c := &codec{Serializer: info.Serializer, query: q, fail: fail}
	info.Serializer, info.StreamSerializer = c, &runtime.StreamSerializerInfo{Serializer: c, Framer: c}
	return runtime.NewSimpleNegotiatedSerializer(info)
}

func (c *codec) NewFrameWriter(w io.Writer) io.Writer { return w }

func (c *codec) NewFrameReader(body io.ReadCloser) io.ReadCloser {
	c.ReadCloser = json.Framer.NewFrameReader(body)
	return c
}

func (c *codec) Read(frame []byte) (int, error) {
	n, err := c.ReadCloser.Read(frame)
	if err == nil || errors.Is(err, io.ErrShortBuffer) || errors.Is(err, io.EOF) {
		return n, err
	}
	c.fail(err)
	return 0, io.EOF
}

// Decode is called for each event, and then for the object in it, which is not copied. The framer has checked the syntax.
func (c *codec) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	if event, ok := into.(*metav1.WatchEvent); ok {
		found := gjson.Get(unsafe.String(unsafe.SliceData(data), len(data)), "object")
		event.Type, event.Object.Raw = gjson.GetBytes(data, "type").Str, data[found.Index:][:len(found.Raw)]
		c.event = watch.EventType(event.Type)
		return event, nil, nil
	}
	decoded, err := c.decodeObject(data, defaults, into)
	if err != nil && c.event != "" {
		c.fail(err)
	}
	return decoded, nil, err
}

func (c *codec) decodeObject(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, error) {
	if c.event == watch.Added || c.event == watch.Modified || c.event == watch.Deleted {
		o, err := c.query.parse(data)
		return item{o}, err
	}
	decoded, _, err := c.Serializer.Decode(data, defaults, into)
	if err == nil && c.event == watch.Error {
		err = apierrors.FromObject(decoded)
	}
	return decoded, err
}
