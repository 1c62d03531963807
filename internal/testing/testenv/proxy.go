package testenv

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// Request is one request that reached a Proxy.
type Request struct {
	Time   time.Time
	Method string
	Path   string
	Query  url.Values
	Accept string
	Body   string
}

// IsWatch tells whether the request opens a watch.
func (r Request) IsWatch() bool { return r.Query.Get("watch") == "true" || r.Query.Get("watch") == "1" }

// IsWrite tells whether the request may change something.
func (r Request) IsWrite() bool { return r.Method != http.MethodGet }

func (r Request) String() string {
	return strings.TrimSuffix(r.Method+" "+r.Path+"?"+r.Query.Encode(), "?")
}

// Match chooses requests. Request.IsWatch and Request.IsWrite can serve as one.
type Match func(Request) bool

// AnyRequest matches every request.
func AnyRequest(Request) bool { return true }

// PathContains matches the requests that have part in their path.
func PathContains(part string) Match {
	return func(r Request) bool { return strings.Contains(r.Path, part) }
}

// Proxy stands between one client and the API server, to record its requests and inject faults.
type Proxy struct {
	// Config and the file Kubeconfig lead through the proxy.
	Config     *rest.Config
	Kubeconfig string

	addr    string
	cert    tls.Certificate
	forward httputil.ReverseProxy

	mu       sync.Mutex   // protects the rest
	server   *http.Server // nil while cut off
	requests []Request
	faults   []*fault
	filters  []*filter
	watches  map[*openWatch]struct{}
}

// fault fails the requests that it matches with code, or with code 0 stalls them until it is lifted.
type fault struct {
	match  Match
	code   int
	lifted chan struct{}
	// retryAfter goes with the code, in seconds.
	retryAfter int
	// before, if set, is all of the fault: it runs, and the request goes on.
	before func()
}

// StartProxy runs a proxy whose client acts with the given credentials. Cut ends it.
func (c *Cluster) StartProxy(as *rest.Config) (*Proxy, error) {
	upstream, err := url.Parse(as.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(as)
	if err != nil {
		return nil, err
	}
	p := &Proxy{watches: map[*openWatch]struct{}{}}
	p.forward = httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(upstream)
			r.Out.Header.Del("Authorization")
			// Watches must arrive uncompressed to be split into events.
			r.Out.Header.Del("Accept-Encoding")
		},
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	// The API server's own certificate is valid for any port on loopback.
	p.cert, err = tls.LoadX509KeyPair(filepath.Join(c.Dir, "apiserver.crt"), filepath.Join(c.Dir, "apiserver.key"))
	if err != nil {
		return nil, err
	}
	p.addr, err = FreeAddr()
	if err != nil {
		return nil, err
	}
	p.Config = rest.AnonymousClientConfig(c.Config)
	// The token keeps other users of this machine from borrowing the credentials.
	p.Config.Host, p.Config.BearerToken = "https://"+p.addr, rand.Text()
	p.Kubeconfig, err = c.WriteKubeconfig(p.Config)
	if err != nil {
		return nil, err
	}
	return p, p.Restore()
}

// Cut drops every connection and refuses new ones, until Restore.
func (p *Proxy) Cut() error {
	p.mu.Lock()
	server := p.server
	p.server = nil
	p.mu.Unlock()
	if server == nil {
		return nil
	}
	return server.Close()
}

// Restore accepts connections again, at the same address.
func (p *Proxy) Restore() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server != nil {
		return nil
	}
	listener, err := listen(p.addr)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:           http.HandlerFunc(p.serve),
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{p.cert}, MinVersion: tls.VersionTLS12},
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          p.forward.ErrorLog,
	}
	p.server = server
	go func() { _ = server.ServeTLS(listener, "", "") }() // returns once Cut closes the server
	return nil
}

// Requests returns the matching requests so far, oldest first, those that met a fault included.
func (p *Proxy) Requests(match Match) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(r Request) bool { return !match(r) })
}

// Watches returns the matching watches that are open now.
func (p *Proxy) Watches(match Match) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	var open []Request
	for w := range p.watches {
		if match(w.request) {
			open = append(open, w.request)
		}
	}
	return open
}

// Fail responds to matching requests with an HTTP error until lift is called. It ends the matching
// watches, so that their client meets the fault.
func (p *Proxy) Fail(match Match, code int) (lift func()) {
	return p.inject(&fault{match: match, code: code, lifted: make(chan struct{})})
}

// Throttle is like Fail, with a 429 that asks for a pause.
func (p *Proxy) Throttle(match Match, seconds int) (lift func()) {
	return p.inject(&fault{match: match, code: http.StatusTooManyRequests, retryAfter: seconds, lifted: make(chan struct{})})
}

// Stall is like Fail, but leaves the requests unanswered, and lets them through when lifted.
func (p *Proxy) Stall(match Match) (lift func()) { return p.Fail(match, 0) }

// Before runs f before each matching request is passed on, until lift is called.
func (p *Proxy) Before(match Match, f func()) (lift func()) {
	return p.inject(&fault{match: match, before: f, lifted: make(chan struct{})})
}

// ExpireWatches ends the matching watches with a 410, after which a client has to list afresh.
// It returns how many there were.
func (p *Proxy) ExpireWatches(match Match) int { return p.endWatches(match, errExpired) }

func (p *Proxy) inject(f *fault) func() {
	p.mu.Lock()
	p.faults = append(p.faults, f)
	p.mu.Unlock()
	p.endWatches(f.match, errEnded)
	return sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.faults = slices.DeleteFunc(p.faults, func(other *fault) bool { return other == f })
		close(f.lifted)
	})
}

func (p *Proxy) endWatches(match Match, cause error) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	ended := 0
	for w := range p.watches {
		if match(w.request) {
			w.end(cause)
			delete(p.watches, w)
			ended++
		}
	}
	return ended
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+p.Config.BearerToken {
		writeStatus(w, r, http.StatusUnauthorized, 0)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		writeStatus(w, r, http.StatusBadRequest, 0)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	request := Request{
		Time: time.Now(), Method: r.Method, Path: r.URL.Path, Query: r.URL.Query(),
		Accept: r.Header.Get("Accept"), Body: string(body),
	}
	p.mu.Lock()
	p.requests = append(p.requests, request)
	p.mu.Unlock()

	ctx, end := context.WithCancelCause(r.Context())
	defer end(nil)
	watch := &openWatch{request: request, end: end}
	for f := p.admit(watch); f != nil; f = p.admit(watch) {
		if f.before != nil {
			f.before()
			break
		}
		if f.code != 0 {
			writeStatus(w, r, f.code, f.retryAfter)
			return
		}
		select {
		case <-f.lifted:
		case <-ctx.Done():
			return
		}
	}
	forward := p.forward
	if request.IsWatch() {
		defer p.forget(watch)
		forward.ModifyResponse = func(response *http.Response) error {
			if response.StatusCode == http.StatusOK {
				response.Body = p.interruptible(ctx, watch, response)
			}
			return nil
		}
	}
	forward.ServeHTTP(w, r)
}

// admit returns the first fault that a request meets. If there is none it registers a watch, under
// the same lock so that none slips past a fault being injected.
func (p *Proxy) admit(w *openWatch) *fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.faults {
		if f.match(w.request) {
			return f
		}
	}
	if w.request.IsWatch() {
		p.watches[w] = struct{}{}
	}
	return nil
}

func (p *Proxy) forget(w *openWatch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.watches, w)
}

func writeStatus(w http.ResponseWriter, r *http.Request, code, retryAfter int) {
	status := apierrors.NewGenericServerResponse(code, r.Method, schema.GroupResource{}, "", "injected fault", retryAfter, false).Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	w.Header().Set("Content-Type", "application/json")
	if retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(retryAfter))
	}
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(status) // fails only if the client has gone
}
