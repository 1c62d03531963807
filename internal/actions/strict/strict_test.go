package strict

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

const (
	guarding = `{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {namespace: shop, name: api, labels: {gate.sh/locked: "true", gate.sh/guarding: "true"}},
  spec: {guards: [{kind: Job}, {repository: nginx, mirrors: [example.com/nginx]}, {repository: docker.io/library/nginx}]}}`
	listing = "list api: docker.io/library/nginx example.com/nginx"
)

var api = types.NamespacedName{Namespace: "shop", Name: "api"}

// world is the controller, and an API server with the gate api in the strict namespace shop.
type world struct {
	actions.Controller
	lister  *Lister
	client  *fake.Clientset
	dynamic *dynamicfake.FakeDynamicClient

	mu                           sync.Mutex
	disowned, outlined, refusing bool
	writes                       []string
}

func (w *world) set(flag *bool, value bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*flag = value
}

func (w *world) Owned(types.NamespacedName) (*object.Object, bool) {
	stored, err := w.dynamic.Tracker().Get(v1alpha1.ResourceFor("shop"), "shop", "api")
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil {
		return nil, !w.disowned
	}
	text, _ := json.Marshal(stored)
	gate := fixture.Object(string(text))
	if w.outlined {
		gate = gate.Outline(`{"metadata":{"name":"api"}}`)
	}
	return gate, !w.disowned
}

func (w *world) GatesIn(string) []*object.Object {
	gate, _ := w.Owned(api)
	return []*object.Object{gate}
}

// record notes each patch in a few words.
func (w *world) record(action clienttesting.Action) (bool, runtime.Object, error) {
	var patch struct{ Metadata metadataPatch }
	_ = json.Unmarshal(action.(clienttesting.PatchAction).GetPatch(), &patch)
	write := "finalizers " + strings.Join(patch.Metadata.Finalizers, ",")
	if value, isAnnotation := patch.Metadata.Annotations[annotationKey("api")]; value != nil {
		write = "list " + *value
	} else if isAnnotation {
		write = "unlist"
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.refusing && patch.Metadata.Annotations == nil {
		return true, nil, errors.New("refused")
	}
	w.writes = append(w.writes, write)
	return false, nil, nil
}

func (w *world) store(change func(*unstructured.Unstructured)) {
	stored, _ := w.dynamic.Tracker().Get(v1alpha1.ResourceFor("shop"), "shop", "api")
	change(stored.(*unstructured.Unstructured))
	_ = w.dynamic.Tracker().Update(v1alpha1.ResourceFor("shop"), stored, "shop")
}

// transition stores a change of the gate, and tells the lister of it.
func (w *world) transition(change func(*unstructured.Unstructured)) {
	w.store(change)
	gate, _ := w.Owned(api)
	w.lister.Handle(actions.Transition{Key: api, Gate: gate})
	synctest.Wait()
}

func (w *world) expect(t *testing.T, writes ...string) {
	t.Helper()
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	fixture.Equal(t, "writes", w.writes, writes)
	w.writes = nil
}

func unchanged(*unstructured.Unstructured) {}

func play(t *testing.T, script func(*testing.T, *world)) {
	featuretesting.SetFeatureDuringTest(t, features.WatchListClient, false) // which the fake cannot serve
	synctest.Test(t, func(t *testing.T) {
		gate := &unstructured.Unstructured{}
		if err := gate.UnmarshalJSON(fixture.JSON(guarding)); err != nil {
			t.Fatal(err)
		}
		w := &world{
			client:  fake.NewSimpleClientset(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: map[string]string{v1alpha1.GuardsLabel: v1alpha1.GuardsStrict}}}),
			dynamic: dynamicfake.NewSimpleDynamicClient(runtime.NewScheme(), gate),
		}
		w.client.PrependReactor("patch", "*", w.record)
		w.dynamic.PrependReactor("patch", "*", w.record)
		w.lister = New(actions.Options{Client: w.client, Dynamic: w.dynamic, Logger: slog.New(slog.DiscardHandler), Workers: 1})
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		running.Go(func() { w.lister.Run(ctx, w) })
		fixture.Pass(time.Second)
		script(t, w)
	})
}

func TestAGateHasItsFinalizerWheneverItIsListed(t *testing.T) {
	for name, change := range map[string]func(*unstructured.Unstructured){
		"deleted":       func(g *unstructured.Unstructured) { g.SetDeletionTimestamp(new(metav1.Now())) },
		"unlocked":      func(g *unstructured.Unstructured) { g.SetLabels(nil) },
		"rid of guards": func(g *unstructured.Unstructured) { unstructured.RemoveNestedField(g.Object, "spec", "guards") },
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(t *testing.T, w *world) {
				w.set(&w.refusing, true)
				w.transition(func(g *unstructured.Unstructured) { g.SetFinalizers([]string{"other"}) })
				fixture.Pass(time.Minute)
				w.expect(t)
				w.set(&w.refusing, false)
				fixture.Pass(time.Minute)
				w.expect(t, "finalizers other,"+finalizer, listing)

				w.transition(change)
				w.expect(t, "unlist")
				fixture.Pass(w.lister.lag)
				w.expect(t, "finalizers other")
			})
		})
	}
}

func TestAListedGateCausesNoFurtherWrite(t *testing.T) {
	play(t, func(t *testing.T, w *world) {
		w.transition(unchanged)
		w.expect(t, "finalizers "+finalizer, listing)
		w.transition(unchanged)
		w.set(&w.outlined, true)
		w.transition(unchanged)
		fixture.Pass(2 * sweepPeriod)
		w.expect(t)
	})
}

func TestAFinalizerThatIsRemovedComesBack(t *testing.T) {
	play(t, func(t *testing.T, w *world) {
		w.transition(unchanged)
		w.expect(t, "finalizers "+finalizer, listing)
		w.store(func(g *unstructured.Unstructured) { g.SetFinalizers(nil) })
		fixture.Pass(sweepPeriod)
		w.expect(t, "finalizers "+finalizer, listing)
	})
}

func TestOnlyItsOwnerUnlistsAGateThatHasGone(t *testing.T) {
	play(t, func(t *testing.T, w *world) {
		w.transition(unchanged)
		w.expect(t, "finalizers "+finalizer, listing)
		w.set(&w.disowned, true)
		_ = w.dynamic.Tracker().Delete(v1alpha1.ResourceFor("shop"), "shop", "api")
		fixture.Pass(2 * sweepPeriod)
		w.expect(t)
		w.set(&w.disowned, false)
		fixture.Pass(10 * time.Second)
		w.expect(t, "unlist")
	})
}
