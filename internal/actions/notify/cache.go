package notify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence/policies"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

const (
	// maxSpecBytes has room for a caBundle. Nothing in the CRD bounds a selector.
	maxSpecBytes = 96 << 10
	maxTestID    = 64
)

// Outline has all of a notifier that is read, and no spec if that is too large.
func Outline(o *object.Object) *object.Object {
	if !o.Whole() || o.IsMetadata() {
		return o.Outline("")
	}
	content := gjson.Parse(o.JSON())
	spec, test := content.Get("spec").Raw, content.Get(`metadata.annotations.gate\.sh/test`).Str
	if len(spec) > maxSpecBytes {
		spec = "null"
	}
	metadata, _ := json.Marshal(map[string]any{ // it was decoded from JSON
		"uid": content.Get("metadata.uid").Str, "generation": content.Get("metadata.generation").Int(), "creationTimestamp": content.Get("metadata.creationTimestamp").Str,
		"annotations": map[string]string{v1alpha1.TestAnnotation: test[:min(len(test), maxTestID)]},
	})
	return o.Outline(fmt.Sprintf(`{"metadata":%s,"spec":%s,"status":%s}`, metadata, spec, cmp.Or(content.Get("status").Raw, "{}")))
}

// notifierCache has the notifiers of the namespaces that are served, and the labels of namespaces once a notifier asks.
type notifierCache struct {
	views      []*informers.View
	namespaces func() *informers.View
}

func newNotifierCache(cache *informers.Cache, namespaces []string) *notifierCache {
	namespaced := informers.Resource{Kind: v1alpha1.GroupVersion.WithKind(v1alpha1.GateNotifierKind), Plural: v1alpha1.GateNotifierResource, Namespaced: true}
	queries := []informers.Query{{Resource: namespaced}, {Resource: informers.Resource{Kind: v1alpha1.NotifierKindFor(""), Plural: v1alpha1.ClusterGateNotifierResource}}}
	if len(namespaces) > 0 {
		queries = nil
	}
	for _, namespace := range namespaces {
		queries = append(queries, informers.Query{Resource: namespaced, Namespace: namespace})
	}
	c := &notifierCache{namespaces: sync.OnceValue(func() *informers.View {
		return cache.View(informers.Query{Resource: policies.Namespaces, MetadataOnly: true})
	})}
	for _, query := range queries {
		c.views = append(c.views, cache.View(query))
	}
	return c
}

// get returns a notifier as it was last seen, or nil.
func (c *notifierCache) get(key types.NamespacedName) *object.Object {
	for _, view := range c.views {
		if q := view.Query(); q.Resource.Namespaced == (key.Namespace != "") && cmp.Or(q.Namespace, key.Namespace) == key.Namespace {
			o, _ := view.Get(key)
			return o
		}
	}
	return nil
}

func (c *notifierCache) keys() (keys []types.NamespacedName) {
	for _, view := range c.views {
		all, _ := view.List(nil)
		for _, o := range all {
			keys = append(keys, o.Key())
		}
	}
	return keys
}

// labelsOf is false until the namespace has been seen.
func (c *notifierCache) labelsOf(namespace string) (_ labels.Labels, ok bool) {
	o, _ := c.namespaces().Get(types.NamespacedName{Name: namespace})
	if o == nil {
		return nil, false
	}
	return o.Labels(), true
}
