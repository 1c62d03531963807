package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptrace"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/evidence/calls"
	"gate.sh/controller/internal/evidence/calls/outbound"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const staleAfter = 2 * time.Minute

var (
	noon = time.Date(2026, 6, 5, 12, 0, 0, 0, time.UTC)

	lit     = lamp("lit")
	dark    = lamp("dark")
	loading = evaluator.Selection{Problem: &evaluator.Problem{Hold: evaluator.Loading, Message: "loading"}}
	failing = evaluator.Selection{Problem: &evaluator.Problem{Hold: evaluator.Failing, Message: "failing"}}
)

const onLamp = `targets: [{name: Lamp, selector: {apiVersion: v1, kind: ConfigMap, name: lamp}, validators: [{when: [{field: data.state, equals: lit}]}]}], `

func lamp(state string) evaluator.Selection {
	return evaluator.Selection{Objects: []*object.Object{fixture.Object(`{metadata: {name: lamp, resourceVersion: "7"}, data: {state: ` + state + `}}`)}}
}

// world is one gate with all around it: a clock that only the test moves, an API server that stores it, a
// source of one target, and an endpoint for its calls. It does the controller's part.
type world struct {
	t    *testing.T
	now  time.Time
	opts Options
	gate *Gate
	wake time.Time
	last *Outcome

	// The API server.
	spec, uid           string
	generation, version int
	status              v1alpha1.GateStatus
	connected           time.Time
	failWrites          bool
	// writes lists each as "<time since noon> <state> <reason>".
	writes []string

	// labels are the gate's, as the inside of a YAML map.
	labels string
	parsed map[string][]byte
	people

	// The source of the target.
	target      evaluator.Selection
	others      []evaluator.Selection
	answer      evaluator.Answer // to every query
	unconfirmed bool
	// log lists what the source was asked to do, but for reading.
	log []string

	// The endpoint. mu protects requests, which lists each as "<time since noon> <path>".
	mu        sync.Mutex
	requests  []string
	responses chan outbound.Result
	fence     error
	// connects names the call that is on its way from the first, rather than when the test responds.
	connects string
}

// play runs a script in a bubble, so that the world can wait until the goroutines of calls stand still.
func play(t *testing.T, spec string, script func(*world)) (w *world) {
	synctest.Test(t, func(t *testing.T) {
		w = &world{t: t, now: noon, connected: noon.Add(-time.Hour), uid: "first", parsed: map[string][]byte{}, target: dark, responses: make(chan outbound.Result)}
		w.spec, w.generation, w.version = spec, 1, 1
		w.opts = Options{
			Sources: []evidence.Source{w, &calls.Source{Send: w.send, StaleAfter: staleAfter}, &w.people}, Classes: &w.class,
			Compile: evaluator.Compile, StaleAfter: staleAfter, Enqueue: func(types.NamespacedName) {},
			Fence: func() error { return w.fence },
		}
		defer func() { w.gate.Release() }()
		w.start()
		script(w)
	})
	return w
}

func (w *world) start() {
	w.opts.OwnedSince = w.now
	w.gate, w.wake = New(types.NamespacedName{Namespace: "shop", Name: "g"}, &w.opts), time.Time{}
}

// restart is also a handover: nothing but the stored gate remains.
func (w *world) restart(target evaluator.Selection) {
	w.gate.Release()
	w.start()
	w.target = target
	w.settle()
}

func (w *world) stored() *object.Object {
	status, err := json.Marshal(w.status)
	if err != nil {
		w.t.Fatal(err)
	}
	o, err := object.Parse(fmt.Appendf(nil, `{"metadata":{"namespace":"shop","name":"g","uid":%q,"generation":%d,"resourceVersion":"%d","labels":%s},"spec":%s,"status":%s}`,
		w.uid, w.generation, w.version, w.asJSON(w.labels), w.asJSON(w.spec), status))
	if err != nil {
		w.t.Fatal(err)
	}
	return o
}

// asJSON takes the inside of a YAML map. It remembers the result, since parsing YAML would take half of the tests' time.
func (w *world) asJSON(members string) []byte {
	if w.parsed[members] == nil {
		w.parsed[members] = fixture.JSON("{" + members + "}")
	}
	return w.parsed[members]
}

// settle steps until nothing has woken the gate.
func (w *world) settle() {
	for {
		synctest.Wait()
		w.gate.Observe(w.stored())
		outcome := w.gate.Step(w.now, w.connected)
		if outcome == nil {
			return
		}
		w.last, w.wake = outcome, outcome.Wake
		if outcome.Write != nil && !w.failWrites {
			w.status, w.version = *outcome.Write, w.version+1
			w.writes = append(w.writes, fmt.Sprint(w.now.Sub(noon), " ", w.status.State, " ", meta.FindStatusCondition(w.status.Conditions, "Opened").Reason))
			w.gate.Stored(w.stored())
			w.gate.Written(w.now)
		}
	}
}

func (w *world) see(target evaluator.Selection) {
	w.target = target
	w.gate.Wake(evidence.Cause{What: "the lamp changed", ChangedAt: w.now})
	w.settle()
}

func (w *world) edit(spec string) {
	w.spec, w.generation, w.version = spec, w.generation+1, w.version+1
	w.settle()
}

// pass moves the clock, stopping at each time that the gate has asked for.
func (w *world) pass(d time.Duration) {
	end := w.now.Add(d)
	for !w.wake.IsZero() && !w.wake.After(end) {
		w.now = w.wake
		w.gate.Note(evidence.Cause{What: "its timer"})
		w.settle()
	}
	w.now = end
}

// send takes a request in once the test responds, as if it had waited for a turn until then.
func (w *world) send(ctx context.Context, caller outbound.Caller, request *evaluator.Request) outbound.Result {
	began := w.now.Sub(noon)
	if request.Name == w.connects {
		httptrace.ContextClientTrace(ctx).GotConn(httptrace.GotConnInfo{})
	}
	select {
	case result := <-w.responses:
		if result.Held {
			return result
		}
		if err := caller.Fence(); err != nil {
			return outbound.Result{Response: evaluator.Response{Error: err.Error()}}
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.requests = append(w.requests, fmt.Sprint(began, " ", request.URL.Path))
		return result
	case <-ctx.Done():
		return outbound.Result{}
	}
}

func (w *world) respond(status int, retryAfter time.Duration) {
	w.t.Helper()
	select {
	case w.responses <- outbound.Result{Response: evaluator.Response{Status: status}, RetryAfter: retryAfter}:
	default:
		w.t.Fatalf("at %s, no call is under way", w.now.Sub(noon))
	}
	w.settle()
}

// withholdToken ends the call under way as one does whose Secret cannot be read.
func (w *world) withholdToken() {
	w.responses <- outbound.Result{Response: evaluator.Response{Error: "no token"}, Held: true}
	w.settle()
}

// busy moves the clock while the gate, which has been woken, waits for a worker.
func (w *world) busy(d time.Duration, target evaluator.Selection) {
	w.opts.Now = func() time.Time { return w.now }
	w.gate.Wake(evidence.Cause{What: "a stage of loading has ended"})
	w.now, w.target = w.now.Add(d), target
	w.settle()
}

func (w *world) Bind(needs evidence.Needs) evidence.Binding {
	if len(needs.Program.Reads("shop")) == 0 {
		return nil
	}
	w.log = append(w.log, fmt.Sprintf("bind %d, owned since %s", w.generation, needs.OwnedSince.Sub(noon)))
	return &binding{world: w, generation: w.generation}
}

type binding struct {
	*world
	generation int
	read       bool
}

func (b *binding) Read(in *evaluator.Input, _ []evidence.Cause) {
	if !b.read {
		b.log = append(b.log, fmt.Sprint("first read ", b.generation))
	}
	in.Selections[0], b.read = b.target, true
	copy(in.Selections[1:], b.others)
	in.Answer = func(evaluator.Query) evaluator.Answer { return b.answer }
}

func (b *binding) Confirm(*evaluator.Input) bool {
	b.log = append(b.log, "confirm")
	return !b.unconfirmed
}

func (b *binding) Follow(*evaluator.Verdict, time.Time, bool) evidence.Next { return evidence.Next{} }

func (b *binding) Release() { b.log = append(b.log, fmt.Sprint("release ", b.generation)) }
