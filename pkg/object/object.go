// Package object is the compact form in which Kubernetes objects travel through the pipeline.
package object

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unique"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Object is one version of a Kubernetes object, kept as compressed JSON and decoded only when it is judged.
// It never changes, so a pointer to it identifies that version.
type Object struct {
	namespace       unique.Handle[string]
	name            string
	resourceVersion string
	labels          Labels
	packed          string
	// size is the whole object's, in an outline too.
	size                 int32
	outline, largeLabels bool
}

// Parse copies an object out of its JSON, leaving out metadata.managedFields.
func Parse(data []byte) (*Object, error) {
	return parse(data, true)
}

// ParseMetadata copies only what tells that an object exists. Annotations are left out too, since
// kubectl's last-applied-configuration can have all of a Secret.
func ParseMetadata(data []byte) (*Object, error) {
	return parse(data, false)
}

func parse(data []byte, whole bool) (*Object, error) {
	// Everything that outlives this call is copied, so the bytes need not be.
	text := strings.TrimSpace(asString(data))
	metadata := gjson.Get(text, "metadata")
	if !metadata.IsObject() {
		return nil, errors.New("the object has no metadata")
	}
	o := &Object{namespace: unique.Make("")}
	parts := append(make([]string, 0, 48), text[:metadata.Index], "{")
	metadata.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "namespace":
			o.namespace = unique.Make(value.Str)
		case "name":
			o.name = strings.Clone(value.Str)
		case "resourceVersion":
			o.resourceVersion = strings.Clone(value.Str)
		case "labels":
			o.labels = parseLabels(value)
		}
		if key.Str != "managedFields" {
			if len(parts) > 2 {
				parts = append(parts, ",")
			}
			parts = append(parts, key.Raw, ":", value.Raw)
		}
		return true
	})
	if whole {
		o.packed = pack(append(parts, "}", text[metadata.Index+len(metadata.Raw):]))
	}
	labelBytes := o.labels.size()
	o.size, o.largeLabels = int32(objectOverhead+len(o.name)+len(o.packed)+labelBytes), labelBytes > maxOutlineLabels
	return o, nil
}

// Namespace is empty for a cluster-scoped object.
func (o *Object) Namespace() string { return o.namespace.Value() }

// Name is metadata.name.
func (o *Object) Name() string { return o.name }

// Key is the namespace and name.
func (o *Object) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: o.Namespace(), Name: o.name}
}

// ResourceVersion is metadata.resourceVersion.
func (o *Object) ResourceVersion() string { return o.resourceVersion }

// Labels is metadata.labels.
func (o *Object) Labels() *Labels { return &o.labels }

// JSON returns a fresh copy of the object's text; it is empty after ParseMetadata.
func (o *Object) JSON() string { return asString(unpack(nil, o.packed)) }

// Peek lends read the object's text, and makes no garbage. No part of the text may outlive the call.
func (o *Object) Peek(read func(json string)) {
	buffer := scratch.Get().(*[]byte)
	defer scratch.Put(buffer)
	*buffer = unpack(*buffer, o.packed)
	read(asString(*buffer))
}

// Decode returns a fresh copy of the content, with integers as int64.
func (o *Object) Decode() (map[string]any, error) {
	var content map[string]any
	err := utiljson.Unmarshal(unpack(nil, o.packed), &content)
	return content, err
}

// Same reports whether no reader could tell the two apart.
func (o *Object) Same(other *Object) bool {
	return o.Key() == other.Key() && o.packed == other.packed && o.outline == other.outline && slices.Equal(o.labels.pairs, other.labels.pairs)
}

// Compare orders objects by namespace and name.
func Compare(a, b *Object) int {
	return cmp.Or(cmp.Compare(a.Namespace(), b.Namespace()), cmp.Compare(a.name, b.name))
}
