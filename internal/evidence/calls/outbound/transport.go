package outbound

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"k8s.io/utils/lru"
)

const (
	maxTransports = 1024
	// A handshake outlives the call that began it. This ends it, and is above any call's timeout.
	handshakeTimeout = 70 * time.Second
)

// transports keeps connections apart by caller: one that was checked for one namespace must not
// serve another.
type transports struct {
	opts  *Options
	mu    sync.Mutex
	cache *lru.Cache
}

type transportKey struct {
	addressCheck addressCheck
	caBundle     [sha256.Size]byte
}

// pair has a transport that reuses connections, and one that does not. A server may be closing an idle
// connection just as a request arrives, and only a GET or a HEAD can safely be sent again.
type pair struct{ reusing, fresh *http.Transport }

func newTransports(opts *Options) *transports {
	return &transports{opts: opts, cache: lru.NewWithEvictionFunc(maxTransports, func(_ lru.Key, t any) { t.(pair).reusing.CloseIdleConnections() })}
}

func (t *transports) close() { t.cache.Clear() }

func (t *transports) get(caller Caller, caBundle string) http.RoundTripper {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := transportKey{addressCheck{t.opts, caller.Namespace, caller.Reach}, sha256.Sum256([]byte(caBundle))}
	transport, ok := t.cache.Get(key)
	if !ok {
		config := &tls.Config{MinVersion: tls.VersionTLS12}
		if caBundle != "" {
			config.RootCAs = x509.NewCertPool()
			config.RootCAs.AppendCertsFromPEM([]byte(caBundle))
		}
		reusing := &http.Transport{
			Proxy: proxyByName, DialContext: key.addressCheck.dial, TLSClientConfig: config, TLSHandshakeTimeout: handshakeTimeout,
			MaxIdleConns: DefaultPerNamespace, MaxIdleConnsPerHost: DefaultPerNamespace, IdleConnTimeout: 90 * time.Second,
			MaxResponseHeaderBytes: 64 << 10,
			OnProxyConnectResponse: func(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
				return connectError(response)
			},
		}
		fresh := reusing.Clone()
		fresh.DisableKeepAlives = true
		transport = pair{reusing, fresh}
		t.cache.Add(key, transport)
	}
	return &router{key.addressCheck, caller.Fence, transport.(pair)}
}

// router sees the first request and every redirect.
type router struct {
	addressCheck
	fence func() error
	pair
}

// route is how one request travels. The transport has only the context to carry it to the dialer.
type route struct {
	url   *url.URL
	proxy *url.URL
	// byName leaves the name for the proxy to resolve, which is safe only for one that is listed.
	byName bool
	// deadline is the call's. A dial is not cancelled with its request.
	deadline time.Time
}

type routeKey struct{}

func (r *router) RoundTrip(request *http.Request) (*http.Response, error) {
	if r.fence != nil && r.fence() != nil {
		return nil, refusal("not sent: this replica no longer owns the gate")
	}
	if request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return nil, refusal("a redirect leads to a URL that is not http or https")
	}
	proxy, err := r.Proxy(request.URL)
	if err != nil {
		return nil, refusal("the proxy variables in the environment are not valid")
	}
	deadline, hasDeadline := request.Context().Deadline()
	if !hasDeadline {
		deadline = time.Now().Add(handshakeTimeout)
	}
	way := route{request.URL, proxy, proxy != nil && r.Allow.hasName(request.URL), deadline}
	if way.byName {
		// The name need not resolve here, but if it does, it must not be to a special address.
		if _, err := r.addresses(request.Context(), request.URL); errors.Is(err, errSpecial) {
			return nil, err
		}
	}
	transport := r.fresh
	if request.Method == http.MethodGet || request.Method == http.MethodHead {
		transport = r.reusing
	}
	return transport.RoundTrip(request.WithContext(context.WithValue(request.Context(), routeKey{}, way)))
}

func proxyByName(request *http.Request) (*url.URL, error) {
	if way := request.Context().Value(routeKey{}).(route); way.byName {
		return way.proxy, nil
	}
	return nil, nil
}

func (g addressCheck) dial(ctx context.Context, network, address string) (net.Conn, error) {
	way := ctx.Value(routeKey{}).(route)
	ctx, cancel := context.WithDeadline(ctx, way.deadline)
	defer cancel()
	if way.byName {
		return g.Dial(ctx, network, address) // the proxy's
	}
	addresses, err := g.addresses(ctx, way.url)
	for i, addr := range addresses {
		attempt, cancel := ctx, context.CancelFunc(func() {})
		if i < len(addresses)-1 {
			// An address that swallows packets must leave time for the next.
			attempt, cancel = context.WithTimeout(ctx, 2*time.Second)
		}
		var conn net.Conn
		if target := net.JoinHostPort(addr.Unmap().String(), portOf(way.url)); way.proxy != nil {
			conn, err = g.tunnel(attempt, way.proxy, target)
		} else {
			conn, err = g.Dial(attempt, network, target)
		}
		cancel()
		if err == nil {
			return conn, nil
		}
	}
	return nil, err
}
