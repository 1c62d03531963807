package events

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/gate"
	"gate.sh/controller/internal/serve/metrics"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/internal/testing/scripted"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// world is a recorder on a scripted server, and its controller.
type world struct {
	actions.Controller
	*scripted.Server
	*Recorder
	busy atomic.Bool
	stop func()
}

func (w *world) Busy() bool { return w.busy.Load() }

func play(t *testing.T, script func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{Server: scripted.New()}
		w.Recorder = New(actions.Options{Client: kubernetes.NewForConfigOrDie(w.Config()), Logger: slog.New(slog.DiscardHandler), Metrics: metrics.New()})
		script(t, w)
		w.stop()
	})
}

func (w *world) start() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.Run(ctx, w)
	}()
	w.stop = func() { cancel(); <-done }
}

func (w *world) recordIn(namespace string) {
	w.Record(&corev1.Event{InvolvedObject: corev1.ObjectReference{Namespace: namespace}})
}

func (w *world) requestsAndDropped() []int {
	families, _ := w.opts.Metrics.Registry.Gather()
	for _, family := range families {
		if family.GetName() == "gate_events_dropped_total" {
			return []int{len(w.Requests("create")), int(family.Metric[0].Counter.GetValue())}
		}
	}
	return nil
}

func status(state v1alpha1.State) *v1alpha1.GateStatus {
	return &v1alpha1.GateStatus{State: state, Conditions: []metav1.Condition{{Type: v1alpha1.ConditionOpened, Reason: "Why", Message: "because"}}}
}

func TestWhichTransitionsAreEvents(t *testing.T) {
	opened, closed := status(v1alpha1.Opened), status(v1alpha1.Closed)
	for name, c := range map[string]struct {
		namespace     string
		before, after *v1alpha1.GateStatus
		want          []string
	}{
		"an opening is one":                    {"shop", closed, opened, []string{"shop: Gate g u Opened, Why: because"}},
		"a closing is one":                     {"shop", opened, closed, []string{"shop: Gate g u Closed, Why: because"}},
		"a ClusterGate's goes to default":      {"", closed, opened, []string{"default: ClusterGate g u Opened, Why: because"}},
		"a first status that is closed is not": {"shop", &v1alpha1.GateStatus{}, closed, nil},
		"a write that keeps the state is not":  {"shop", opened, opened, nil},
		"a status that was found is not":       {"shop", nil, opened, nil},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(t *testing.T, w *world) {
				var sent []corev1.Event
				w.OnCreate = func(_ string, body []byte) []byte {
					var e corev1.Event
					_ = json.Unmarshal(body, &e)
					sent = append(sent, e)
					return body
				}
				w.start()
				w.Handle(actions.Transition{Key: types.NamespacedName{Namespace: c.namespace, Name: "g"}, UID: "u", Change: gate.Change{Before: c.before, After: c.after}})
				fixture.Pass(time.Second)
				var got []string
				for i, request := range w.Requests("create events ") {
					e, about := sent[i], sent[i].InvolvedObject
					got = append(got, fmt.Sprintf("%s: %s %s %s %s, %s", request[len("create events "):], about.Kind, about.Name, about.UID, e.Reason, e.Message))
				}
				fixture.Equal(t, "Events", got, c.want)
			})
		})
	}
}

func TestWhichFailuresAreRetried(t *testing.T) {
	for name, c := range map[string]struct{ code, requests, dropped int }{
		"a fault of the server is retried for a minute": {http.StatusServiceUnavailable, 61, 1},
		"so is a request to slow down":                  {http.StatusTooManyRequests, 61, 1},
		"a refusal is final":                            {http.StatusForbidden, 1, 1},
		"an Event that exists already is no loss":       {http.StatusConflict, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(t *testing.T, w *world) {
				client := fake.NewSimpleClientset()
				client.PrependReactor("create", "events", func(clienttesting.Action) (bool, runtime.Object, error) {
					return true, nil, apierrors.NewGenericServerResponse(c.code, http.MethodPost, schema.GroupResource{}, "", "", 0, false)
				})
				w.opts.Client = client
				w.start()
				w.recordIn("shop")
				fixture.Pass(time.Hour)
				fixture.Equal(t, "requests and dropped", []int{len(client.Actions()), w.requestsAndDropped()[1]}, []int{c.requests, c.dropped})
			})
		})
	}
}

func TestAnEventWaitsForABusyControllerButNotForLong(t *testing.T) {
	play(t, func(t *testing.T, w *world) {
		w.busy.Store(true)
		w.start()
		w.recordIn("shop")
		fixture.Pass(actions.MaxIdleWait - time.Millisecond)
		fixture.Equal(t, "just before", w.requestsAndDropped(), []int{0, 0})
		fixture.Pass(time.Millisecond)
		fixture.Equal(t, "then", w.requestsAndDropped(), []int{1, 0})
	})
}

func TestAShutdownSendsTheLastEventsButDoesNotHang(t *testing.T) {
	play(t, func(t *testing.T, w *world) {
		w.Stall("create events hangs")
		w.start()
		w.recordIn("shop")
		w.recordIn("hangs")
		began := time.Now()
		w.stop()
		fixture.Equal(t, "the time that it took", time.Since(began), drainTimeout)
		fixture.Equal(t, "requests and dropped", w.requestsAndDropped(), []int{2, 1})
	})
}

func TestOneNamespacesEventsCrowdOutNoOthers(t *testing.T) {
	play(t, func(t *testing.T, w *world) {
		for range maxWaiting + 5 {
			w.recordIn("flapping")
		}
		w.recordIn("calm")
		w.start()
		fixture.Pass(time.Second)
		fixture.Equal(t, "the first", w.Requests("create")[:3], []string{"create events flapping", "create events calm", "create events flapping"})
		fixture.Equal(t, "sent and dropped", w.requestsAndDropped(), []int{maxWaiting, 6})
	})
}
