package controller

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
	"go.uber.org/goleak"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/actions/events"
	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/serve/metrics"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/internal/testing/scripted"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// stage is a controller on a scripted server and a fake clock. It is also the controller's Owner, and its
// one source, which knows nothing and counts its use.
type stage struct {
	*scripted.Server
	t          *testing.T
	controller *Controller
	action     spy
	stop       func()
	// loseResponses makes each write seem to fail.
	loseResponses atomic.Bool

	// left is what remains of the Lease, in nanoseconds.
	left            atomic.Int64
	bindings, reads atomic.Int64
	fence           atomic.Pointer[func() error]
}

func play(t *testing.T, script func(*stage)) {
	synctest.Test(t, func(t *testing.T) {
		s := &stage{Server: scripted.New(), t: t}
		s.left.Store(int64(time.Hour))
		log := slog.New(slog.DiscardHandler)
		cache, err := informers.New(informers.Options{Config: s.Config(), Logger: log})
		if err != nil {
			t.Fatal(err)
		}
		defer cache.Close()
		m := metrics.New()
		recorder := events.New(actions.Options{Client: kubernetes.NewForConfigOrDie(s.Config()), Logger: log, Metrics: m})
		config := s.Config()
		config.Transport = s
		s.controller, err = New(Options{
			Config: config, Logger: log, Metrics: m, Workers: 2, StaleAfter: time.Minute, Cache: cache,
			Sources: []evidence.Source{s}, Actions: []actions.Action{recorder, &s.action},
		})
		if err != nil {
			t.Fatal(err)
		}
		defer s.controller.Close()
		s.serve()
		defer func() { s.stop() }()
		script(s)
	})
}

// serve begins a term as the owner of the gates, which lasts until stop.
func (s *stage) serve() {
	ctx, cancel := context.WithCancel(s.t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.controller.Serve(ctx, s)
	}()
	s.stop = func() { cancel(); <-done }
	synctest.Wait()
}

func (s *stage) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := s.Server.RoundTrip(r)
	if s.loseResponses.Load() {
		return nil, io.ErrUnexpectedEOF
	}
	return response, err
}

func (s *stage) ID() string                        { return "" }
func (s *stage) Name() string                      { return "" }
func (s *stage) Has(key types.NamespacedName) bool { return key.Name != "foreign" }
func (s *stage) Left() time.Duration               { return time.Duration(s.left.Load()) }

func (s *stage) Bind(needs evidence.Needs) evidence.Binding {
	if needs.Gate.Key().Name == "panics" {
		panic("a bug in a source")
	}
	s.bindings.Add(1)
	s.fence.Store(&needs.Fence)
	return s
}

func (s *stage) Read(*evaluator.Input, []evidence.Cause)                  { s.reads.Add(1) }
func (s *stage) Confirm(*evaluator.Input) bool                            { return true }
func (s *stage) Follow(*evaluator.Verdict, time.Time, bool) evidence.Next { return evidence.Next{} }
func (s *stage) Release()                                                 { s.bindings.Add(-1) }

// put stores a gate whose one condition is as given.
func (s *stage) put(name, condition string) {
	s.Put(fmt.Sprintf(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {namespace: shop, name: %s}, spec: {when: [{%s}]}}`, name, condition))
	synctest.Wait()
}

const (
	met    = `field: metadata.name, exists: true`
	notMet = `field: metadata.name, exists: false`
)

func (s *stage) want(name, state string, writes int) {
	s.t.Helper()
	synctest.Wait()
	fixture.Equal(s.t, "state", gjson.Get(s.JSON("gates", "shop", name), "status.state").Str, state)
	fixture.Equal(s.t, "writes", len(s.Requests("patch gates shop/"+name+"$")), writes)
}

func TestAChangeCostsOneEvaluationOneWriteAndOneEvent(t *testing.T) {
	play(t, func(s *stage) {
		s.put("foreign", met)
		s.put("g", notMet)
		s.want("g", "Closed", 1)
		s.put("g", met)
		fixture.Pass(24 * time.Hour)
		s.want("g", "Opened", 2)
		s.want("foreign", "", 0)
		fixture.Equal(t, "evaluations", s.reads.Load(), 2)
		fixture.Equal(t, "Events", s.Requests("create"), []string{"create events shop"})
	})
}

func TestAGateIsWokenAtTheTimeThatItAsksFor(t *testing.T) {
	play(t, func(s *stage) {
		s.put("g", fmt.Sprintf(`dateRange: {from: %q}`, time.Now().Add(time.Hour).UTC().Format(time.RFC3339)))
		fixture.Pass(time.Hour - time.Second)
		s.want("g", "Closed", 1)
		fixture.Pass(time.Second)
		s.want("g", "Opened", 2)
	})
}

func TestAFencedReplicaNeitherEvaluatesNorWrites(t *testing.T) {
	play(t, func(s *stage) {
		s.put("g", notMet)
		fence := *s.fence.Load()
		fixture.Equal(t, "a source may act", fence() == nil, true)
		s.left.Store(0)
		s.put("g", met)
		fixture.Pass(time.Minute)
		s.want("g", "Closed", 1)
		fixture.Equal(t, "evaluations", s.reads.Load(), 1)
		fixture.Equal(t, "a source may act", fence() == nil, false)
	})
}

func TestAWriteIsGivenUpWhenTheLeaseWouldRunOut(t *testing.T) {
	play(t, func(s *stage) {
		s.left.Store(int64(2 * time.Second))
		lift := s.Stall("patch")
		s.put("g", met)
		s.left.Store(0)
		fixture.Pass(2 * time.Second)
		lift()
		s.want("g", "", 1)
	})
}

func TestAVerdictOnAnOlderVersionIsNeverStored(t *testing.T) {
	play(t, func(s *stage) {
		lift := s.Stall("patch")
		s.put("g", met)
		s.put("g", notMet)
		lift()
		fixture.Pass(time.Minute)
		s.want("g", "Closed", 3) // the first verdict is tried in two ways
		fixture.Equal(t, "Events", s.Requests("create"), nil)
	})
}

func TestAFailedWriteIsRetriedFromAFreshVerdict(t *testing.T) {
	play(t, func(s *stage) {
		lift := s.Fail("patch", http.StatusInternalServerError)
		s.put("g", fmt.Sprintf(`dateRange: {until: %q}`, time.Now().Add(30*time.Second).UTC().Format(time.RFC3339)))
		fixture.Pass(time.Minute)
		tries := len(s.Requests("patch"))
		if tries < 5 || tries > 20 {
			t.Errorf("%d tries in a minute", tries)
		}
		lift()
		fixture.Pass(time.Minute)
		s.want("g", "Closed", tries+1)
	})
}

func TestAPanicReachesNoOtherGate(t *testing.T) {
	play(t, func(s *stage) {
		s.put("panics", met)
		s.put("g", met)
		s.want("g", "Opened", 1)
	})
}

func TestEvidenceIsReleasedWithItsGate(t *testing.T) {
	play(t, func(s *stage) {
		for _, name := range []string{"deleted", "missed", "kept"} {
			s.put(name, met)
		}
		bound := func(when string, want int64) {
			t.Helper()
			fixture.Pass(time.Second)
			fixture.Equal(t, "bindings "+when, s.bindings.Load(), want)
		}
		s.Delete("gates", "shop", "deleted")
		bound("after a deletion", 2)
		s.EndWatches("", http.StatusGone)
		s.Delete("gates", "shop", "missed")
		bound("after one that no event told of", 1)
		s.stop()
		bound("after the shard has stopped", 0)
	})
}

func TestEventsOutlastAFaultButHoldUpNothing(t *testing.T) {
	play(t, func(s *stage) {
		lift := s.Fail("create events", http.StatusServiceUnavailable)
		s.put("a", met)
		s.put("b", met)
		s.want("b", "Opened", 1)
		fixture.Pass(10 * time.Second)
		lift()
		failed := len(s.Requests("create"))
		fixture.Pass(time.Hour)
		fixture.Equal(t, "Events sent afterwards", len(s.Requests("create"))-failed, 2)
	})
}

func TestAWriteThatIsToldToWaitIsTriedAgainOnTime(t *testing.T) {
	play(t, func(s *stage) {
		lift := s.Throttle("patch", 5)
		s.put("g", met)
		fixture.Pass(4 * time.Second)
		lift()
		s.want("g", "", 1)
		fixture.Pass(time.Second)
		s.want("g", "Opened", 2)
	})
}
