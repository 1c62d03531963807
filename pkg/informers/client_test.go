package informers

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/testing/fixture"
)

func event(what, name, label string) string {
	return fmt.Sprintf(`{"type":%q,"object":{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"a","name":%q,"resourceVersion":"1","labels":{"v":%q}}}}`, what, name, label)
}

// sendFirst starts each streaming list with some events.
func sendFirst(events ...string) func(*Options) {
	return intercept(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		response, err := server.RoundTrip(r)
		if err == nil && r.URL.Query().Has("sendInitialEvents") {
			response.Body = struct {
				io.Reader
				io.Closer
			}{io.MultiReader(strings.NewReader(strings.Join(events, "\n")), response.Body), response.Body}
		}
		return response, err
	})
}

// client-go takes each of these for the orderly end of a watch.
var connectionFaults = []error{io.ErrUnexpectedEOF, syscall.ECONNRESET, os.ErrDeadlineExceeded}

func TestAWatchWhoseConnectionBreaksIsNotResumed(t *testing.T) {
	for _, fault := range connectionFaults {
		play(t, func(s *stage) {
			v := s.view("a")
			fixture.Pass(time.Minute)
			s.told()
			s.BreakWatches("", fault)
			s.put("a", "x", "1")
			s.want(v, Interrupted)
			fixture.Pass(time.Second)
			s.want(v, Ready, "a/x=1")
			s.wantTold("reset ConfigMap a", "reset ConfigMap a")
		})
	}
}

func TestAWatchThatCannotConnectIsInterruptedAtOnce(t *testing.T) {
	for _, fault := range append(connectionFaults, syscall.ECONNREFUSED) {
		var down atomic.Bool
		play(t, func(s *stage) {
			v := s.view("a")
			fixture.Pass(time.Minute)
			down.Store(true)
			s.EndWatches("", 0)
			s.want(v, Interrupted)
			fixture.Equal(s.t, fmt.Sprintf("whether %v is an outage", fault), unreachable(v.Health().Err), true)
		}, intercept(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
			if down.Load() {
				return nil, fault
			}
			return server.RoundTrip(r)
		}))
	}
}

func TestAnObjectIsCachedAsTheServerWroteIt(t *testing.T) {
	text := `{"kind":"ConfigMap","apiVersion":"v1","metadata":{"namespace":"a","name":"x"},"z":[18446744073709551617,1.0,1e999],"a":"\u003c<` + large + `"}`
	play(t, func(s *stage) {
		v := s.view("a")
		s.want(v, Ready, "a/x=")
		if o, _ := v.Get(types.NamespacedName{Namespace: "a", Name: "x"}); o != nil && o.JSON() != text {
			s.t.Errorf("cached %.200s", o.JSON())
		}
	}, sendFirst(`{"object": `+text+`, "type": "ADDED"}`))
}

func TestAnEventThatCannotBeReadIsAFault(t *testing.T) {
	for _, text := range []string{`{"type":"ADDED","object":{}}`, `{"type":"BOOKMARK"}`, `{"type":"ERROR","object":{}}`, `<html>`} {
		play(t, func(s *stage) { s.want(s.view("a"), Interrupted) }, sendFirst(text))
	}
}

func TestAMetadataViewAsksForNothingElse(t *testing.T) {
	var accepted []string
	play(t, func(s *stage) {
		s.Fail("watch", http.StatusBadRequest)
		s.want(s.cache.View(Query{Resource: secrets, Namespace: "a", MetadataOnly: true}), Interrupted)
		fixture.Equal(s.t, "what the requests accept", accepted, []string{acceptMetadata, acceptMetadataList, acceptMetadata})
	}, intercept(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		accepted = append(accepted, r.Header.Get("Accept"))
		return server.RoundTrip(r)
	}))
}
