package pods

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/gate"
	"gate.sh/controller/internal/serve/metrics"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var api, freeze = types.NamespacedName{Namespace: "shop", Name: "api"}, types.NamespacedName{Name: "freeze"}

// world is a releaser with all that is around it. The Pods are in the namespace shop.
type world struct {
	actions.Controller
	*Releaser
	t      *testing.T
	client *fake.Clientset
	live   liveGate
	fenced atomic.Bool
	// patchError fails each patch while it is set.
	patchError atomic.Pointer[apierrors.StatusError]

	mu                sync.Mutex
	events, requested []string
}

// liveGate is what the API server has of any gate. A read takes a second.
type liveGate struct {
	dynamic.NamespaceableResourceInterface
	json  atomic.Value
	reads atomic.Int32
}

const liveOpen = `{kind: Gate, metadata: {uid: u, generation: 1}, status: {state: Opened}}`

func (g *liveGate) Resource(schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return g
}
func (g *liveGate) Namespace(string) dynamic.ResourceInterface { return g }

func (g *liveGate) Get(ctx context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	g.reads.Add(1)
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(time.Second):
	}
	text := g.json.Load().(string)
	if text == "" {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, name)
	}
	u := &unstructured.Unstructured{}
	return u, u.UnmarshalJSON(fixture.JSON(text))
}

func play(t *testing.T, script func(*world)) {
	featuretesting.SetFeatureDuringTest(t, features.WatchListClient, false) // which the fake cannot serve
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, client: fake.NewSimpleClientset()}
		w.live.json.Store(liveOpen)
		w.client.PrependReactor("patch", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
			err := w.patchError.Load()
			return err != nil, nil, err
		})
		// A second worker could wait on a mutex during a read, and the fake clock would then stand still.
		opts := actions.Options{Client: w.client, Dynamic: &w.live, Logger: slog.New(slog.DiscardHandler), Metrics: metrics.New(), Workers: 1}
		w.Releaser = New(opts, func(e *corev1.Event) { w.note(&w.events, e.Reason+": "+e.Message) })
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go w.Run(ctx, w)
		synctest.Wait()
		script(w)
	})
}

func (w *world) note(list *[]string, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*list = append(*list, text)
}

func (w *world) noted(list *[]string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(*list)
}

func (w *world) RequestState(key types.NamespacedName) { w.note(&w.requested, key.String()) }

func (w *world) GatesIn(string) []*object.Object                       { return nil }
func (w *world) Owned(key types.NamespacedName) (*object.Object, bool) { return nil, key == api }

func newPod(name string, entries ...string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID("uid-" + name)}}
	for _, entry := range entries {
		pod.Spec.SchedulingGates = append(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: entry})
	}
	return pod
}

func atRevision(pod *corev1.Pod, revision string) *corev1.Pod {
	pod.Annotations = map[string]string{v1alpha1.RevisionAnnotation: revision}
	return pod
}

func (w *world) create(pod *corev1.Pod) {
	w.t.Helper()
	_, err := w.client.CoreV1().Pods("shop").Create(w.t.Context(), pod, metav1.CreateOptions{})
	fixture.Equal(w.t, "error", err, nil)
	fixture.Pass(time.Millisecond)
}

func (w *world) delete(name string) {
	w.t.Helper()
	fixture.Equal(w.t, "error", w.client.CoreV1().Pods("shop").Delete(w.t.Context(), name, metav1.DeleteOptions{}), nil)
	synctest.Wait()
}

// state agrees with liveOpen.
func (w *world) state(open bool) *gate.ConfirmedState {
	return &gate.ConfirmedState{UID: "u", Generation: 1, Open: open, Message: "it is dark", Revisions: []string{"v2", "v1"}, Fence: func() error {
		if w.fenced.Load() {
			return errors.New("fenced")
		}
		return nil
	}}
}

// entries gives what a Pod still waits for, once the releaser has had its time.
func (w *world) entries(name string) (entries []string) {
	w.t.Helper()
	fixture.Pass(30 * time.Second)
	pod, err := w.client.CoreV1().Pods("shop").Get(w.t.Context(), name, metav1.GetOptions{})
	fixture.Equal(w.t, "error", err, nil)
	for _, own := range pod.Spec.SchedulingGates {
		entries = append(entries, own.Name)
	}
	return entries
}

func (w *world) patches() (bodies []string) {
	for _, action := range w.client.Actions() {
		if patch, ok := action.(clienttesting.PatchAction); ok {
			bodies = append(bodies, string(patch.GetPatch()))
		}
	}
	return bodies
}

func TestWhenAPodIsReleased(t *testing.T) {
	open := func(w *world) { w.SetState(api, w.state(true)) }
	live := func(old, changed string) func(*world) {
		return func(w *world) {
			w.live.json.Store(strings.Replace(liveOpen, old, changed, 1))
			open(w)
		}
	}
	duringTheRead := func(change func(*world)) func(*world) {
		return func(w *world) {
			open(w)
			fixture.Pass(time.Second / 2)
			change(w)
		}
	}
	opening := actions.Transition{Key: api, Change: gate.Change{Before: &v1alpha1.GateStatus{}, After: &v1alpha1.GateStatus{State: v1alpha1.Opened}}}
	for name, c := range map[string]struct {
		script func(*world)
		want   bool
	}{
		"on a state that is open":           {open, true},
		"on a transition that is confirmed": {func(w *world) { t := opening; t.Confirmed = w.state(true); w.Handle(t) }, true},
		"not on a transition alone":         {func(w *world) { w.Handle(opening) }, false},
		"not on the stored status alone":    {func(*world) {}, false},
		"not on a state that is closed":     {func(w *world) { w.SetState(api, w.state(false)) }, false},
		"not on the state of another gate":  {func(w *world) { w.SetState(freeze, w.state(true)) }, false},
		"not behind the fence":              {func(w *world) { w.fenced.Store(true); open(w) }, false},
		"not on a state that has expired":   {func(w *world) { s := w.state(true); s.Expires = time.Now().Add(time.Second); w.SetState(api, s) }, false},

		"not if the live gate has been edited":    {live("generation: 1", "generation: 2"), false},
		"not if the live gate has been made anew": {live("uid: u", "uid: other"), false},
		"not if the live gate is closed":          {live("Opened", "Closed"), false},
		"not if the live gate has gone":           {live(liveOpen, ""), false},

		"not if the state is withdrawn during the read":  {duringTheRead(func(w *world) { w.SetState(api, nil) }), false},
		"not if an unconfirmed transition comes then":    {duringTheRead(func(w *world) { w.Handle(opening) }), false},
		"not if the gate closes during the read":         {duringTheRead(func(w *world) { w.SetState(api, w.state(false)) }), false},
		"not if the fence fails during the read":         {duringTheRead(func(w *world) { w.fenced.Store(true) }), false},
		"not if another generation opens during it":      {duringTheRead(func(w *world) { s := w.state(true); s.Generation++; w.SetState(api, s) }), false},
		"but if the same is confirmed again during that": {duringTheRead(open), true},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(w *world) {
				w.create(newPod("a", "gate.sh/api"))
				c.script(w)
				fixture.Equal(w.t, "released", len(w.entries("a")) == 0, c.want)
			})
		})
	}
}

func TestAWaitingPodGetsOneEventThatSaysWhy(t *testing.T) {
	for name, c := range map[string]struct {
		pod    *corev1.Pod
		change func(*gate.ConfirmedState)
		want   string
	}{
		"a Gate's message is quoted":     {newPod("a", "gate.sh/api"), func(s *gate.ConfirmedState) { s.Open = false }, "Gate api is closed: it is dark"},
		"a ClusterGate's message is not": {newPod("a", "clustergate.gate.sh/freeze"), func(s *gate.ConfirmedState) { s.Open = false }, "ClusterGate freeze is closed"},
		"a gate may be missing":          {newPod("a", "gate.sh/api"), func(s *gate.ConfirmedState) { s.UID, s.Open = "", false }, "Gate api does not exist"},
		"a revision may not have passed": {atRevision(newPod("a", "gate.sh/api"), "v3"), func(*gate.ConfirmedState) {}, `Gate api is open, but is not at revision "v3" and has not passed it`},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(w *world) {
				w.create(c.pod)
				state := w.state(true)
				c.change(state)
				for _, s := range []*gate.ConfirmedState{state, nil, state} {
					w.SetState(gatesOf(c.pod)[0], s)
					fixture.Equal(w.t, "entries", len(w.entries("a")), 1)
				}
				fixture.Equal(w.t, "Events", w.noted(&w.events), []string{"WaitingForGate: " + c.want})
			})
		})
	}
}

func TestAPodThatComesDuringAPauseGetsItsEventAfterwards(t *testing.T) {
	play(t, func(w *world) {
		w.create(newPod("a", "gate.sh/api"))
		paused := w.state(false)
		paused.Fence = func() error { return errors.New("paused") }
		w.SetState(api, paused)
		synctest.Wait()
		w.SetState(api, w.state(false))
		synctest.Wait()
		fixture.Equal(w.t, "Events", len(w.noted(&w.events)), 1)
	})
}

func TestAPatchRemovesOneEntryOfOnePod(t *testing.T) {
	play(t, func(w *world) {
		w.create(atRevision(newPod("a", "example.com/other", "gate.sh/api", "clustergate.gate.sh/freeze"), "v1"))
		w.SetState(api, w.state(true))
		fixture.Equal(w.t, "entries", w.entries("a"), []string{"example.com/other", "clustergate.gate.sh/freeze"})
		fixture.Equal(w.t, "patches", w.patches(), []string{`{"metadata":{"uid":"uid-a"},"spec":{"schedulingGates":[{"$patch":"delete","name":"gate.sh/api"}]}}`})
		fixture.Equal(w.t, "awaited", w.Awaited(), []types.NamespacedName{freeze})
	})
}

func TestOneLiveReadServesThePodsThatCameBeforeIt(t *testing.T) {
	play(t, func(w *world) {
		w.create(newPod("a", "gate.sh/api"))
		w.create(newPod("b", "gate.sh/api"))
		w.create(atRevision(newPod("stays", "gate.sh/api"), "v9"))
		w.SetState(api, w.state(true))
		fixture.Equal(w.t, "entries", append(w.entries("a"), w.entries("b")...), nil)
		fixture.Equal(w.t, "reads", w.live.reads.Load(), 1)

		w.live.json.Store(strings.Replace(liveOpen, "generation: 1", "generation: 2", 1))
		w.create(newPod("later", "gate.sh/api"))
		fixture.Equal(w.t, "entries of a Pod from after an edit", w.entries("later"), []string{"gate.sh/api"})
	})
}

func TestARefusedPatchIsReportedOnceAndRetried(t *testing.T) {
	play(t, func(w *world) {
		w.patchError.Store(apierrors.NewForbidden(corev1.Resource("pods"), "a", errors.New("no")))
		w.create(newPod("a", "gate.sh/api"))
		w.SetState(api, w.state(true))
		fixture.Equal(w.t, "entries", w.entries("a"), []string{"gate.sh/api"})
		w.patchError.Store(nil)
		fixture.Equal(w.t, "entries once it is allowed", w.entries("a"), nil)
		fixture.Equal(w.t, "Events", w.noted(&w.events), []string{`ReleaseFailed: Gate api is open, but the controller may not remove its scheduling gate: pods "a" is forbidden: no`})
	})
}

func TestAGateIsAwaitedFromItsFirstPodToItsLast(t *testing.T) {
	play(t, func(w *world) {
		w.create(newPod("a", "gate.sh/api"))
		w.create(newPod("b", "gate.sh/api", "clustergate.gate.sh/freeze"))
		w.create(newPod("other", "example.com/other"))
		fixture.Equal(w.t, "states requested", w.noted(&w.requested), []string{"shop/api", "/freeze"})
		fixture.Equal(w.t, "cached, and waiting for an owned gate", fmt.Sprint(w.count(w)), "3 map[shop:2]")
		w.delete("b")
		fixture.Equal(w.t, "awaited", []bool{w.Awaits(api), w.Awaits(freeze)}, []bool{true, false})
		w.delete("a")
		fixture.Equal(w.t, "awaited in the end", w.Awaited(), nil)
	})
}

func TestWhichEntriesAreFollowed(t *testing.T) {
	deleted := newPod("a", "gate.sh/api")
	deleted.DeletionTimestamp = &metav1.Time{}
	for name, c := range map[string]struct {
		pod  *corev1.Pod
		want int
	}{
		"someone else's entries are not":     {newPod("a", "example.com/other", "gate.sh/api"), 1},
		"those past the first 16 are not":    {newPod("a", slices.Repeat([]string{"gate.sh/api"}, 20)...), maxEntries},
		"those of a terminating Pod are not": {deleted, 0},
	} {
		fixture.Equal(t, name, len(gatesOf(trim(c.pod))), c.want)
	}
}
