package promql

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	strictjson "sigs.k8s.io/json"

	"gate.sh/controller/internal/rules/template"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

const (
	// longestURL is well within what proxies take. A longer query goes by POST, which reuses no connection.
	longestURL = 4000
	// templateCost is the budget for all of an endpoint's templates.
	templateCost = 1_000_000
)

// endpoint is a compiled PrometheusSource. It never changes.
type endpoint struct {
	name string
	// err names the field and the cause. Tenants see it, so it quotes no value.
	err error
	// namespaces is nil if only ClusterGates may ask.
	namespaces      labels.Selector
	fixed           evaluator.Request
	headers, params map[string]*template.Template
	readsNamespace  bool
	// heartbeat is empty for the default.
	heartbeat string
}

func (e *endpoint) title() string { return "PrometheusSource " + e.name }

// endpoints compiles each PrometheusSource once for each version of its spec.
type endpoints struct {
	mu     sync.Mutex
	byName map[string]compiled
}

type compiled struct {
	from *object.Object
	spec string
	*endpoint
}

func (es *endpoints) of(source *object.Object) *endpoint {
	es.mu.Lock()
	defer es.mu.Unlock()
	c := es.byName[source.Name()]
	if c.from == source {
		return c.endpoint
	}
	if spec := gjson.Get(source.JSON(), "spec").Raw; c.endpoint == nil || spec != c.spec {
		c.spec, c.endpoint = spec, &endpoint{name: source.Name()}
		c.err = c.decode(spec)
	}
	if es.byName == nil {
		es.byName = map[string]compiled{}
	}
	c.from = source
	es.byName[source.Name()] = c
	return c.endpoint
}

func (es *endpoints) forget(name string) {
	es.mu.Lock()
	defer es.mu.Unlock()
	delete(es.byName, name)
}

// Check says why the spec of a PrometheusSource is invalid, if it is.
func Check(specJSON []byte) error { return new(endpoint).decode(string(specJSON)) }

func (e *endpoint) decode(specJSON string) error {
	var spec v1alpha1.PrometheusSourceSpec
	unknown, err := strictjson.UnmarshalStrict([]byte(specJSON), &spec, strictjson.DisallowUnknownFields)
	if err != nil {
		return errors.New("spec: cannot be decoded")
	}
	if spec.NamespaceSelector != nil {
		e.namespaces, err = metav1.LabelSelectorAsSelector(spec.NamespaceSelector)
	}
	switch {
	case err != nil:
		e.namespaces = labels.Everything() // so that those whom it was meant for learn why
		return errors.New("spec.namespaceSelector: is not a valid label selector")
	case len(unknown) > 0:
		return fmt.Errorf("spec: %w: upgrade the controller", unknown[0]) // it may narrow what a tenant sees
	}
	return e.compile(&spec)
}

func (e *endpoint) compile(spec *v1alpha1.PrometheusSourceSpec) error {
	base, err := url.Parse(spec.URL)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" || base.User != nil {
		return errors.New("spec.url: must be an http or https URL, with no user name")
	}
	timeout, err := cmp.Or(spec.Timeout, "10s").Parse()
	switch {
	case err != nil || timeout == 0 || timeout > time.Minute:
		return errors.New("spec.timeout: must be above 0s and at most 1m")
	case spec.CABundle != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(spec.CABundle)):
		return errors.New("spec.caBundle: holds no PEM certificate")
	}
	e.heartbeat = spec.Heartbeat
	e.fixed = evaluator.Request{Method: http.MethodGet, URL: base.JoinPath("api/v1/query"), CABundle: spec.CABundle, Timeout: timeout, MaxBodyBytes: maxBody}
	if spec.TokenFrom != nil {
		e.fixed.TokenFrom = &spec.TokenFrom.SecretKeyRef
	}
	if spec.BasicAuthFrom != nil {
		e.fixed.BasicAuthFrom = &spec.BasicAuthFrom.SecretRef
	}
	e.headers, err = e.compileTemplates("headers", spec.Headers, func(key string) (string, error) {
		return value.HeaderName(key, spec.TokenFrom != nil || spec.BasicAuthFrom != nil)
	})
	if err != nil {
		return err
	}
	e.params, err = e.compileTemplates("queryParams", spec.QueryParams, func(key string) (string, error) {
		if key == "query" {
			return "", errors.New("is set by the controller")
		}
		return key, nil
	})
	return err
}

func (e *endpoint) compileTemplates(field string, written map[string]v1alpha1.Scalar, nameOf func(string) (string, error)) (map[string]*template.Template, error) {
	templates := map[string]*template.Template{}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		at := fmt.Sprintf("spec.%s[%s]", field, value.Clip(key, 64))
		name, nameErr := nameOf(key)
		t, err := template.Compile(string(written[key]))
		switch {
		case nameErr != nil:
			return nil, fmt.Errorf("%s: %w", at, nameErr)
		case templates[name] != nil:
			return nil, fmt.Errorf("%s: is given twice", at)
		case err != nil || slices.ContainsFunc(t.Refs(), func(ref template.Ref) bool { return !ref.Path.Touches("namespace") }):
			return nil, fmt.Errorf("%s: is not a template over .namespace", at)
		}
		templates[name], e.readsNamespace = t, e.readsNamespace || len(t.Refs()) > 0
	}
	return templates, nil
}

// callerOf is the namespace as far as the endpoint tells callers apart.
func (e *endpoint) callerOf(namespace string) string {
	if e.readsNamespace {
		return namespace
	}
	return ""
}

// request takes nothing from a gate but its namespace and the query.
func (e *endpoint) request(caller, query string) (*evaluator.Request, error) {
	r, address := e.fixed, *e.fixed.URL
	var err error
	r.Headers, err = render("headers", e.headers, caller)
	if err != nil {
		return nil, err
	}
	r.Headers["Accept-Encoding"] = "identity" // most answers are tiny, and setting up gzip costs both ends more than it saves
	rendered, err := render("queryParams", e.params, caller)
	if err != nil {
		return nil, err
	}
	params := address.Query()
	for name, text := range rendered {
		params.Set(name, text)
	}
	params.Set("query", query)
	address.RawQuery = params.Encode()
	if len(address.RawQuery) > longestURL {
		params.Del("query")
		address.RawQuery, r.Method, r.Body = params.Encode(), http.MethodPost, url.Values{"query": {query}}.Encode()
		r.Headers["Content-Type"] = "application/x-www-form-urlencoded"
	}
	r.URL = &address
	return &r, nil
}

// render refuses an empty tenant, which a server could take for all of them.
func render(field string, templates map[string]*template.Template, namespace string) (map[string]string, error) {
	texts, budget := map[string]string{}, &value.Budget{Limit: templateCost}
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		out, err := templates[name].Render(map[string]any{"namespace": namespace}, budget)
		_, literal := templates[name].Literal()
		if err != nil || out.Text == "" && !literal || field == "headers" && !httpguts.ValidHeaderFieldValue(out.Text) {
			return nil, fmt.Errorf("spec.%s[%s]: gives no usable value for this namespace", field, value.Clip(name, 64))
		}
		texts[name] = out.Text
	}
	return texts, nil
}
