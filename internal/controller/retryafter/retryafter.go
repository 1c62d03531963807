// Package retryafter keeps all of the controller quiet about a resource for as long as the API server has
// asked one request to be. client-go would delay only that request, and let the next gate send another.
package retryafter

import (
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"gate.sh/controller/pkg/times"
)

// maxPause keeps one wild header from stopping the controller for good.
const maxPause = 5 * time.Minute

// Pauses are shared by all the transports that it wraps. The zero value is ready for use.
type Pauses struct {
	mu    sync.Mutex
	until map[subject]time.Time
}

// subject is narrow enough that an API in trouble pauses no other.
type subject struct {
	resource string
	write    bool
}

// Wrap returns a transport that fails a paused request at once, with the 429 that it would have met. To wait
// instead would send a status whose verdict has grown old.
func (p *Pauses) Wrap(next http.RoundTripper) http.RoundTripper { return transport{p, next} }

type transport struct {
	*Pauses
	next http.RoundTripper
}

// WrappedRoundTripper lets client-go reach the connections beneath.
func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	about := subject{resourceOf(r.URL.Path), r.Method != http.MethodGet}
	if left := t.left(about); left > 0 {
		if r.Body != nil {
			_ = r.Body.Close()
		}
		return nil, apierrors.NewTooManyRequests("not sent: the API server has asked for a pause", int(math.Ceil(left.Seconds())))
	}
	response, err := t.next.RoundTrip(r)
	if err == nil && (response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable) {
		if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 32); err == nil {
			t.pause(about, min(time.Duration(seconds)*time.Second, maxPause))
		}
	}
	return response, err
}

func (p *Pauses) left(about subject) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(p.until[about])
}

func (p *Pauses) pause(about subject, d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.until == nil {
		p.until = map[subject]time.Time{}
	}
	maps.DeleteFunc(p.until, func(_ subject, until time.Time) bool { return until.Before(now) })
	p.until[about] = times.Latest(p.until[about], now.Add(d))
}

// resourceOf cuts the namespace, the name and the subresource out of a path.
func resourceOf(path string) string {
	parts, version := strings.Split(path, "/"), 1
	root := slices.IndexFunc(parts, func(part string) bool { return part == "api" || part == "apis" }) // the server may have a path too
	if root >= 0 && parts[root] == "apis" {
		version = 2
	}
	parts = parts[root+1:]
	if len(parts) > version+2 && parts[version] == "namespaces" {
		parts = append(parts[:version], parts[version+2])
	}
	return strings.Join(parts[:min(len(parts), version+1)], "/")
}
