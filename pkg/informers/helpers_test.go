package informers

import (
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/internal/testing/scripted"
	"gate.sh/controller/pkg/object"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	configMaps = Resource{schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}, "configmaps", true}
	secrets    = Resource{schema.GroupVersionKind{Version: "v1", Kind: "Secret"}, "secrets", true}
)

// stage is a cache that widens past two namespaces, on a scripted server and a fake clock.
type stage struct {
	*scripted.Server
	t     *testing.T
	cache *Cache

	mu      sync.Mutex
	notices []string
}

func play(t *testing.T, script func(*stage), adjust ...func(*Options)) {
	synctest.Test(t, func(t *testing.T) {
		s := &stage{Server: scripted.New(), t: t}
		options := Options{
			Config: s.Config(), Logger: slog.New(slog.DiscardHandler), WidenAfter: 2,
			OnChange: func(_ schema.GroupVersionKind, before, after *object.Object) {
				s.notice(describe(before) + " to " + describe(after))
			},
			OnReset: func(kind schema.GroupVersionKind, namespace string) { s.notice("reset " + kind.Kind + " " + namespace) },
		}
		for _, f := range adjust {
			f(&options)
		}
		var err error
		s.cache, err = New(options)
		if err != nil {
			t.Fatal(err)
		}
		defer s.cache.Close()
		script(s)
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// intercept puts a function between the cache and the server.
func intercept(f func(r *http.Request, server http.RoundTripper) (*http.Response, error)) func(*Options) {
	return func(o *Options) {
		server := o.Config.Transport
		o.Config.Transport = roundTripper(func(r *http.Request) (*http.Response, error) { return f(r, server) })
	}
}

func (s *stage) notice(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notices = append(s.notices, text)
}

// told returns what the callbacks have been told since it was last called.
func (s *stage) told() []string {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	notices := s.notices
	s.notices = nil
	return notices
}

func (s *stage) wantTold(want ...string) {
	s.t.Helper()
	fixture.Equal(s.t, "callbacks", s.told(), want)
}

func (s *stage) put(namespace, name, label string) {
	s.Put(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %q, labels: {v: %q}}, data: {big: data}}`, namespace, name, label))
	synctest.Wait()
}

func (s *stage) view(namespace string) *View {
	defer synctest.Wait()
	return s.cache.View(Query{Resource: configMaps, Namespace: namespace})
}

func describe(o *object.Object) string {
	if o == nil {
		return "nothing"
	}
	return o.Key().String() + "=" + o.Labels().Get("v")
}

func (s *stage) want(v *View, phase Phase, objects ...string) {
	s.t.Helper()
	synctest.Wait()
	found, health := v.List(nil)
	var got []string
	for _, o := range found {
		got = append(got, describe(o))
	}
	slices.Sort(got)
	fixture.Equal(s.t, fmt.Sprintf("phase (%v)", health.Err), health.Phase, phase)
	fixture.Equal(s.t, "objects", got, objects)
}

func (s *stage) wantWatches(want ...string) {
	s.t.Helper()
	synctest.Wait()
	fixture.Equal(s.t, "open watches", s.Watches(""), want)
}
