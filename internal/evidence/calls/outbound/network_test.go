package outbound_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/evaluator"
)

// network is all that a client under test can see. It opens no socket: a dial is recorded, and
// answered through a pipe.
type network struct {
	allow, proxy string
	names        map[string][]string
	// services are by namespace/name.
	services map[string]corev1.ServiceSpec

	mu               sync.Mutex
	dials, proxyAsks []string
}

func (n *network) client(t *testing.T) *outbound.Client {
	t.Helper()
	options := outbound.Options{
		Resolve: n.resolve, Dial: n.dial, Service: n.service,
		Getenv: func(string) string { return "" },
		Proxy: func(*url.URL) (proxy *url.URL, _ error) {
			if n.proxy != "" {
				proxy = &url.URL{Scheme: "http", Host: n.proxy}
			}
			return proxy, nil
		},
	}
	if n.allow != "" {
		if err := options.Allow.Set(n.allow); err != nil {
			t.Fatal(err)
		}
	}
	client := outbound.New(options)
	t.Cleanup(client.Close)
	return client
}

func (n *network) resolve(_ context.Context, host string) (addresses []netip.Addr, _ error) {
	for _, text := range slices.Concat(n.names[host], n.names["*"]) {
		addresses = append(addresses, netip.MustParseAddr(text))
	}
	if addresses == nil {
		return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	return addresses, nil
}

func (n *network) service(_ context.Context, namespace, name string) (*corev1.Service, error) {
	spec, ok := n.services[namespace+"/"+name]
	if !ok {
		return nil, apierrors.NewNotFound(corev1.Resource("services"), name)
	}
	return &corev1.Service{Spec: spec}, nil
}

func (n *network) dial(_ context.Context, _, address string) (net.Conn, error) {
	n.record(&n.dials, address)
	near, far := net.Pipe()
	go n.serve(far)
	return near, nil
}

// serve plays both server and proxy. It redirects a request that has the query "to".
func (n *network) serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	for reader := bufio.NewReader(conn); ; {
		request, err := http.ReadRequest(reader)
		if err != nil {
			return
		}
		if request.Method == http.MethodConnect || request.URL.IsAbs() {
			n.record(&n.proxyAsks, request.URL.Hostname())
		}
		head := "200 OK\r\nContent-Length: 0"
		if to := request.URL.Query().Get("to"); to != "" {
			head = "302 Found\r\nContent-Length: 0\r\nLocation: " + to
		}
		if _, err := io.WriteString(conn, "HTTP/1.1 "+head+"\r\n\r\n"); err != nil {
			return
		}
	}
}

func (n *network) record(list *[]string, entry string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	*list = append(*list, entry)
}

func (n *network) seen() (dials, proxyAsks []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.dials), slices.Clone(n.proxyAsks)
}

// get makes the call that a gate with this URL would.
func get(t *testing.T, client *outbound.Client, caller outbound.Caller, address string) outbound.Result {
	t.Helper()
	spec := fmt.Sprintf("{external: [{name: a, url: %s, timeout: 1m}]}", strconv.Quote(address))
	v := evaluator.Compile(fixture.JSON(spec)).Evaluate(evaluator.Input{
		Gate: fixture.Object("{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: g}, spec: " + spec + "}"), Now: time.Unix(0, 0),
	})
	if v.Effects.Call == nil {
		t.Fatalf("%s gives no call: %s", address, v.Message)
	}
	return client.Do(t.Context(), caller, v.Effects.Call)
}
