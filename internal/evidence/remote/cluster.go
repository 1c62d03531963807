package remote

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	strictjson "sigs.k8s.io/json"

	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

// Cluster is one generation of a RemoteCluster.
type Cluster struct {
	// Namespaces is nil if only ClusterGates may use it.
	Namespaces labels.Selector
	// Cache is nil if the spec is invalid. Err then names the field and the cause. Tenants see it, so it quotes no value.
	Cache *informers.Cache
	Err   error

	// probe shows whether the cluster answers while no gate asks it. Most clusters have few ClusterGates.
	probe *informers.View
	// stored is the last condition that WriteStatuses has written.
	stored metav1.Condition
	// Clusters.mu protects these.
	from     *object.Object
	identity string
}

// ResourceOf takes the kind Gate or ClusterGate. The other cluster is asked for no discovery.
func ResourceOf(kind schema.GroupVersionKind) informers.Resource {
	if kind.Kind == v1alpha1.GateKind {
		return informers.Resource{Kind: kind, Plural: v1alpha1.GateResource, Namespaced: true}
	}
	return informers.Resource{Kind: kind, Plural: v1alpha1.ClusterGateResource}
}

func (all *Clusters) connect(o *object.Object) *Cluster {
	c, name := &Cluster{}, o.Name()
	transport, err := c.compile([]byte(gjson.Get(o.JSON(), "spec").Raw))
	if err != nil {
		c.Err = err
		return c
	}
	transport.client = all.opts.Outbound
	opts := all.opts.Cache
	opts.Config = &rest.Config{Host: transport.server.String(), Transport: transport, UserAgent: all.opts.UserAgent, QPS: -1, WarningHandler: rest.NoWarnings{}}
	opts.Logger = all.logger().With("cluster", name)
	opts.OnChange = func(kind schema.GroupVersionKind, before, after *object.Object) {
		all.listener.RemoteChanged(name, kind, before, after)
	}
	opts.OnReset = func(kind schema.GroupVersionKind, namespace string) {
		all.listener.RemoteReset(name, kind, namespace)
		all.changed.Notify()
	}
	c.Cache, c.Err = informers.New(opts)
	if c.Err == nil {
		c.probe = c.Cache.View(informers.Query{Resource: ResourceOf(v1alpha1.KindFor(""))})
	}
	return c
}

// Check says why the spec of a RemoteCluster is invalid, if it is.
func Check(specJSON []byte) error {
	_, err := new(Cluster).compile(specJSON)
	return err
}

func (c *Cluster) compile(specJSON []byte) (*transport, error) {
	var spec v1alpha1.RemoteClusterSpec
	unknown, err := strictjson.UnmarshalStrict(specJSON, &spec, strictjson.DisallowUnknownFields)
	if err != nil {
		return nil, errors.New("spec: cannot be decoded")
	}
	if spec.NamespaceSelector != nil {
		c.Namespaces, err = metav1.LabelSelectorAsSelector(spec.NamespaceSelector)
	}
	server, serverErr := url.Parse(spec.Server)
	token := cmp.Or(spec.TokenFrom.SecretRef, spec.TokenFrom.SecretKeyRef, &v1alpha1.SecretKeyRef{})
	switch {
	case err != nil:
		c.Namespaces = labels.Everything() // so that those whom it was meant for learn why
		return nil, errors.New("spec.namespaceSelector: is not a valid label selector")
	case len(unknown) > 0:
		return nil, fmt.Errorf("spec: %w: upgrade the controller", unknown[0])
	case serverErr != nil || server.Scheme != "https" || server.Hostname() == "" || server.User != nil || server.RawQuery != "":
		return nil, errors.New("spec.server: must be an https URL, with no user name and no query")
	case spec.CABundle != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(spec.CABundle)):
		return nil, errors.New("spec.caBundle: has no certificate in PEM; decode it first if it is in base64")
	case token.Namespace == "":
		return nil, errors.New("spec.tokenFrom.secretRef.namespace: is required")
	}
	return &transport{server: server, caBundle: spec.CABundle, token: *token}, nil
}

// transport reads the token for each request, so that a new one is picked up.
type transport struct {
	client   *outbound.Client
	server   *url.URL
	caBundle string
	token    v1alpha1.SecretKeyRef
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Response != nil {
		return nil, errors.New("the server has redirected, and redirects are not followed")
	}
	token, err := t.client.SecretValue(request.Context(), "", t.token, t.server)
	if err != nil {
		return nil, fmt.Errorf("spec.tokenFrom: %w", err)
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+token)
	return t.client.Transport(outbound.Caller{Reach: outbound.ReachPrivate}, t.caBundle).RoundTrip(request)
}
