package gates

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

func TestNoEditOfMetadataPutsOffAVerdict(t *testing.T) {
	s := Isolated(t, Heavy)
	proxy := s.Proxy()
	s.Start(proxy)
	lamp := s.Lamp("a", Lit)
	g := s.Gate("g", OnLamp("a"))
	g.WaitOpened()

	// An edit lands before each write, so it takes no luck for them to conflict.
	var edits atomic.Int64
	annotate := func(ctx context.Context) {
		n := edits.Add(1)
		patch := fmt.Sprintf(`{"metadata":{"annotations":{"a":"%d%s"}}}`, n, strings.Repeat("x", int(n%2)*200_000))
		_, _ = g.Client.Patch(ctx, "g", types.MergePatchType, []byte(patch), metav1.PatchOptions{}) // the last is cut off
	}
	defer proxy.Before(IsStatusWrite, func() { annotate(t.Context()) })()
	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	clients.Go(func() {
		for ctx.Err() == nil && edits.Load() < 200 {
			annotate(ctx)
		}
	})
	lamp.Set(Dark)
	g.WaitNotMet()
	lamp.Set(Lit)
	g.WaitOpened()
	stop()
	clients.Wait()
}

func TestAVerdictIsStoredOnlyForWhatItWasMadeFor(t *testing.T) {
	for name, c := range map[string]struct {
		// overtake comes between the verdict that opens the gate and its write.
		overtake func(g Gate)
		settled  func(Status) bool
	}{
		"another spec": {func(g Gate) { g.Patch(`spec: {when: [{field: metadata.name, exists: false}]}`) }, func(s Status) bool { return s.ObservedGeneration == 2 }},
		"another status": {
			func(g Gate) { g.PatchStatus(`{passedRevisions: [{revision: v0}]}`) },
			func(s Status) bool { return s.State == Opened && cmp.Equal(s.Passed(), []string{"v1", "v0"}) },
		},
		"a label that the rules read": {func(g Gate) { g.Patch(`metadata: {labels: {frozen: "yes"}}`) }, func(s Status) bool { return strings.Contains(s.Message(), "frozen") }},
	} {
		t.Run(name, func(t *testing.T) {
			s := Isolated(t)
			proxy := s.Proxy()
			s.Start(proxy)
			lamp := s.Lamp("a", Dark)
			g := s.Gate("g", OnLamp("a")+"revision: v1\nwhen: [{field: metadata.labels.frozen, exists: false}]")
			g.WaitNotMet()
			waiting, proceed := make(chan struct{}), make(chan struct{})
			var first sync.Once
			proxy.Before(func(r testenv.Request) bool { return IsStatusWrite(r) && strings.Contains(r.Body, `"state":"Opened"`) }, func() {
				first.Do(func() { close(waiting); <-proceed })
			})
			lamp.Set(Lit)
			<-waiting
			c.overtake(g)
			close(proceed)

			if g.WaitFor("a verdict on what has come", c.settled).State == Closed {
				g.AssertStates(Closed)
			}
		})
	}
}
