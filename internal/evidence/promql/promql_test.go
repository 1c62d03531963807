package promql

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/budget"
	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/internal/evidence/cluster"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	interval = 30 * time.Second
	latency  = 10 * time.Millisecond
)

var program = evaluator.Compile([]byte(`{"when":[{"promql":{"query":"a"},"max":1}]}`))

// world is a Source in a bubble, with its objects and the servers that it asks.
type world struct {
	*Source
	t       *testing.T
	objects map[string]*object.Object
	gates   []*gate

	mu sync.Mutex
	// results has one for each query. Without one it is 1, and a query or a host that starts with "hang" times out.
	results  map[string]outbound.Result
	requests []request
}

type request struct {
	at            time.Duration
	query, tenant string
}

func play(t *testing.T, script func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, objects: map[string]*object.Object{}, results: map[string]outbound.Result{}}
		w.Source = New(Options{Objects: w, Send: w.send, Concurrency: 4})
		w.source("default", `namespaceSelector: {}`)
		script(w)
		for _, g := range w.gates {
			g.Release()
		}
		w.Close()
		fixture.Equal(t, "polls left", len(w.polls), 0)
		for _, l := range w.limiters {
			fixture.Equal(t, "what is left in the queue", l.Waiting.Namespaces()+l.Waiting.Len()+l.Running(), 0)
		}
	})
}

func (w *world) source(name, spec string) {
	w.objects["PrometheusSource "+name] = fixture.Object(fmt.Sprintf(`{metadata: {name: %s}, spec: {url: "http://%[1]s.test", %s}}`, name, spec))
}

func (w *world) Get(_ *cluster.Lookup, _ evidence.Gate, read evaluator.Read) (s evaluator.Selection) {
	if o := w.objects[read.Kind.Kind+" "+read.Name]; o != nil {
		s.Objects = append(s.Objects, o)
	}
	return s
}

func (*world) Forget(*cluster.Lookup) {}

func (w *world) send(ctx context.Context, _ outbound.Caller, r *evaluator.Request) outbound.Result {
	query := r.URL.Query().Get("query")
	w.mu.Lock()
	w.requests = append(w.requests, request{time.Since(w.epoch), query, r.Headers["Tenant"]})
	result, given := w.results[query]
	w.mu.Unlock()
	takes := latency
	if strings.HasPrefix(query, "hang") || strings.HasPrefix(r.URL.Host, "hang") || result.Error != "" {
		takes, result.Error = r.Timeout, "timed out"
	} else if !given {
		result.Status, result.Body = 200, vector("1")
	}
	select {
	case <-time.After(takes):
	case <-ctx.Done():
	}
	return result
}

func (w *world) serve(query string, result outbound.Result) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.results[query] = result
}

func (w *world) set(query string, values ...string) {
	w.serve(query, outbound.Result{Response: evaluator.Response{Status: 200, Body: vector(values...)}})
}

// drain returns the requests since it was last called.
func (w *world) drain() []request {
	w.mu.Lock()
	defer w.mu.Unlock()
	requests := w.requests
	w.requests = nil
	return requests
}

type gate struct {
	evidence.Binding
	key   types.NamespacedName
	query evaluator.Query
	wakes atomic.Int32
}

func (g *gate) Key() types.NamespacedName { return g.key }
func (*gate) Created() time.Time          { return time.Time{} }
func (g *gate) Wake(evidence.Cause)       { g.wakes.Add(1) }

// gate binds one and has it ask.
func (w *world) gate(namespace string, q evaluator.Query) *gate {
	if q.Source == "" {
		q.Source = "default"
	}
	if q.Interval == 0 {
		q.Interval = interval
	}
	g := &gate{key: types.NamespacedName{Namespace: namespace, Name: fmt.Sprintf("g%04d", len(w.gates))}, query: q}
	g.Binding = w.Bind(evidence.Needs{Gate: g, Program: program})
	w.gates = append(w.gates, g)
	g.read()
	return g
}

// read gives the answer's values, or its problem.
func (g *gate) read() string {
	var in evaluator.Input
	g.Read(&in, nil)
	answer := in.Answer(g.query)
	if p := answer.Problem; p != nil {
		return map[evaluator.Hold]string{evaluator.NotHeld: "unknown: ", evaluator.Loading: "loading: ", evaluator.Failing: "failing: "}[p.Hold] + p.Message
	}
	var values []float64
	for _, s := range answer.Samples {
		values = append(values, s.Value)
	}
	return fmt.Sprint(values)
}

func (w *world) expect(g *gate, woken bool, want string) {
	w.t.Helper()
	wakes := g.wakes.Swap(0)
	if got := g.read(); !strings.Contains(got, want) || wakes > 0 != woken {
		w.t.Errorf("at %s: got %s after %d wakes, want %s (woken: %t)", time.Since(w.epoch), got, wakes, want, woken)
	}
}

func TestGatesShareARequestAndWakeOnlyForNews(t *testing.T) {
	play(t, func(w *world) {
		a, b := w.gate("a", evaluator.Query{Text: "q"}), w.gate("b", evaluator.Query{Text: "q", Interval: time.Minute})
		fixture.Pass(time.Second)
		w.expect(a, true, "[1]")
		w.expect(b, true, "[1]")
		w.drain()
		fixture.Pass(100 * interval)
		w.expect(a, false, "[1]")
		w.expect(b, false, "[1]")
		if n := len(w.drain()); n < 100 || n > 110 {
			t.Errorf("%d requests in 100 intervals", n)
		}
		w.set("q", "2")
		fixture.Pass(interval)
		w.expect(a, true, "[2]")
		fixture.Pass(interval)
		w.expect(b, true, "[2]")
	})
}

func TestNoAnswerIsFromBeforeTheSpec(t *testing.T) {
	play(t, func(w *world) {
		w.gate("a", evaluator.Query{Text: "q"})
		fixture.Pass(latency / 2)
		w.set("q", "2")
		late := w.gate("a", evaluator.Query{Text: "q"})
		fixture.Pass(latency)
		w.expect(late, true, "loading")
		fixture.Pass(time.Second)
		w.expect(late, true, "[2]")

		w.drain()
		for range 500 {
			w.gate("a", evaluator.Query{Text: "q"})
			fixture.Pass(latency)
		}
		if n := len(w.drain()); n > 6 {
			t.Errorf("gates that joined over 5s caused %d requests", n)
		}
	})
}

func TestAnAnswerLastsOneInterval(t *testing.T) {
	play(t, func(w *world) {
		w.source("default", `namespaceSelector: {}, timeout: 1m`)
		g := w.gate("a", evaluator.Query{Text: "q"})
		fixture.Pass(latency)
		w.expect(g, true, "[1]")
		w.serve("q", outbound.Result{Response: evaluator.Response{Error: "hangs"}})
		fixture.Pass(interval - 1)
		w.expect(g, false, "[1]")
		fixture.Pass(1)
		w.expect(g, true, "failing: PrometheusSource default is late")
		fixture.Pass(time.Minute)
		w.expect(g, true, "failing: PrometheusSource default is not answering: timed out")
		w.set("q", "1")
		fixture.Pass(2 * time.Minute)
		w.expect(g, true, "[1]")
	})
}

func TestRetryAfterIsHeeded(t *testing.T) {
	play(t, func(w *world) {
		w.serve("q", outbound.Result{Response: evaluator.Response{Status: 429}, RetryAfter: 2 * time.Minute})
		w.gate("a", evaluator.Query{Text: "q"})
		fixture.Pass(time.Minute)
		w.expect(w.gate("a", evaluator.Query{Text: "q"}), false, "failing")
		fixture.Pass(time.Minute)
		fixture.Equal(t, "requests", len(w.drain()), 1)
		fixture.Pass(time.Second)
		fixture.Equal(t, "requests afterwards", len(w.drain()), 1)
	})
}

var defaultHeartbeat = new(endpoint).heartbeatFor("")

func TestAnEmptyAnswerNeedsAHeartbeatFromAfterIt(t *testing.T) {
	play(t, func(w *world) {
		w.set("quiet")
		quiet, firing := w.gate("a", evaluator.Query{Text: "quiet", JudgesEmpty: true, Interval: time.Hour}), w.gate("a", evaluator.Query{Text: "firing", JudgesEmpty: true})
		fixture.Pass(time.Second)
		w.expect(quiet, true, "loading")
		fixture.Pass(time.Second)
		w.expect(quiet, true, "[]")
		w.expect(firing, true, "[1]")

		// Scraping stops, and the alert goes with it. The heartbeat that the other gate has is still good for that one.
		w.set("firing")
		w.set(defaultHeartbeat)
		for firing.wakes.Load() == 0 {
			fixture.Pass(latency)
		}
		if got := firing.read(); got == "[]" {
			t.Error("an old heartbeat vouches for a new silence")
		}
		fixture.Pass(time.Second)
		w.expect(firing, true, "unknown: the answer is empty, and so is the source's heartbeat")
	})
}

func TestQueriesSpreadOut(t *testing.T) {
	play(t, func(w *world) {
		for i := range 1000 {
			w.gate(fmt.Sprint("n", i%10), evaluator.Query{Text: fmt.Sprint("q", i)})
		}
		fixture.Pass(2 * interval)
		w.drain()
		fixture.Pass(interval)
		tenths := make([]int, 10)
		for _, r := range w.drain() {
			tenths[r.at%interval/(interval/10)]++
		}
		// The mean is 105, and its deviation 10.
		if slices.Min(tenths) < 45 || slices.Max(tenths) > 175 {
			t.Errorf("requests in each tenth of an interval: %v", tenths)
		}
	})
}

func TestSlowQueriesDelayNobodyElse(t *testing.T) {
	play(t, func(w *world) {
		w.source("hanging", `namespaceSelector: {}`)
		for i := range 100 {
			w.gate("greedy", evaluator.Query{Text: fmt.Sprint("hang", i)})
			w.gate(fmt.Sprint("n", i), evaluator.Query{Text: fmt.Sprint("q", i), Source: "hanging"})
		}
		fixture.Pass(time.Second)
		w.gate("greedy", evaluator.Query{Text: "shared"})
		fixture.Pass(time.Second)
		fixture.Equal(t, "in flight: half of one source, and all of another", len(w.drain()), 2+4)
		own, shared := w.gate("quiet", evaluator.Query{Text: "own"}), w.gate("quiet", evaluator.Query{Text: "shared"})
		fixture.Pass(2 * latency)
		w.expect(own, true, "[1]")
		w.expect(shared, true, "[1]")
	})
}

func TestTwoSlowNamespacesLeaveRoomForAThird(t *testing.T) {
	play(t, func(w *world) {
		for i := range 40 {
			w.gate(fmt.Sprint("slow", i%2), evaluator.Query{Text: fmt.Sprint("hang", i)})
		}
		fixture.Pass(time.Second)
		for i := range 300 {
			w.gate("quiet", evaluator.Query{Text: fmt.Sprint("q", i)})
		}
		fixture.Pass(300*latency + time.Second)
		for _, g := range w.gates[40:] {
			w.expect(g, true, "[1]")
		}
	})
}

func TestAQueryThatKeepsChangingIsPaced(t *testing.T) {
	play(t, func(w *world) {
		g := w.gate("a", evaluator.Query{Text: "q"})
		for i := range 1000 {
			fixture.Pass(latency)
			if g.read() == "[1]" {
				g.query.Text = fmt.Sprint("q", i)
				g.read()
			}
		}
		if n := len(w.drain()); n < 5 || n > 25 {
			t.Errorf("%d requests in 10s", n)
		}
	})
}

func TestAGateIsNotWokenAtAnothersPace(t *testing.T) {
	play(t, func(w *world) {
		w.set("empty")
		w.gate("fast", evaluator.Query{Text: "q", Interval: time.Second})
		slow, quiet := w.gate("a", evaluator.Query{Text: "q"}), w.gate("a", evaluator.Query{Text: "empty", JudgesEmpty: true})
		wakes := map[*gate]int{}
		for i := range 300 {
			w.set("q", fmt.Sprint(i))
			w.set(defaultHeartbeat, fmt.Sprint(i))
			fixture.Pass(time.Second)
			for _, g := range []*gate{slow, quiet} {
				if g.wakes.Swap(0) > 0 {
					wakes[g]++
					g.read()
				}
			}
		}
		if wakes[slow] < 10 || wakes[slow] > 12 || wakes[quiet] != 2 {
			t.Errorf("in ten intervals, a moving value woke a gate %d times, and a moving heartbeat %d times", wakes[slow], wakes[quiet])
		}
	})
}

func TestWhoMayAsk(t *testing.T) {
	play(t, func(w *world) {
		w.source("admins", ``)
		w.source("chosen", `namespaceSelector: {matchLabels: {metrics: "yes"}}`)
		w.source("tenants", `namespaceSelector: {}, headers: {Tenant: "{{ .namespace }}"}`)
		w.objects["Namespace a"] = fixture.Object(`{metadata: {name: a, labels: {metrics: "yes"}}}`)
		w.objects["Namespace b"] = fixture.Object(`{metadata: {name: b}}`)
		const refused = "does not exist, or its namespaceSelector leaves out the namespace b"
		var wants, tenants []string
		for _, c := range [][3]string{
			{"", "admins", "[1]"}, {"b", "admins", refused}, {"b", "absent", refused}, {"", "chosen", "[1]"}, {"a", "chosen", "[1]"}, {"b", "chosen", refused},
			{"", "tenants", "a ClusterGate cannot use it"}, {"a", "tenants", "[1]"}, {"b", "tenants", "[1]"},
		} {
			w.gate(c[0], evaluator.Query{Source: c[1], Text: "q"})
			wants = append(wants, c[2])
		}
		fixture.Pass(latency)
		for i, g := range w.gates {
			w.expect(g, wants[i] == "[1]", wants[i])
		}
		for _, r := range w.drain() {
			tenants = append(tenants, r.tenant)
		}
		fixture.Equal(t, "tenants of the requests", slices.Sorted(slices.Values(tenants)), []string{"", "", "a", "b"})

		w.source("tenants", ``)
		w.expect(w.gates[8], false, refused)
		fixture.Pass(time.Hour)
		if slices.ContainsFunc(w.drain(), func(r request) bool { return r.tenant == "b" }) {
			t.Error("a namespace that has lost the source is still asked for")
		}
	})
}

func TestLargeAnswersCountAgainstTheNamespace(t *testing.T) {
	play(t, func(w *world) {
		w.Budget = budget.New("query_bytes", 3*pollBytes, "queries", "6Ki")
		w.set("large", slices.Repeat([]string{"0"}, 200)...)
		small, large, other := w.gate("a", evaluator.Query{Text: "small"}), w.gate("a", evaluator.Query{Text: "large"}), w.gate("b", evaluator.Query{Text: "small"})
		fixture.Pass(time.Second)
		w.expect(large, true, "unknown: this namespace is past its budget")
		w.expect(small, true, "[1]")
		w.expect(other, true, "[1]")
		w.drain()
		fixture.Pass(time.Hour)
		w.expect(large, false, "past its budget")
		if slices.ContainsFunc(w.drain(), func(r request) bool { return r.query == "large" }) {
			t.Error("a refused query is still asked")
		}
	})
}

func TestASecretIsReadEveryTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reads := 0
		read := CacheSecrets(func(context.Context, string, v1alpha1.SecretKeyRef) (*corev1.Secret, error) {
			reads++
			return &corev1.Secret{}, nil
		})
		for range 250 {
			_, _ = read(t.Context(), "", v1alpha1.SecretKeyRef{Name: "token"})
			time.Sleep(100 * time.Millisecond)
		}
		fixture.Equal(t, "reads in 25s", reads, 3)
	})
}
