package access

import (
	"log/slog"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/evaluator"
)

func TestClearance(t *testing.T) {
	pods, gates := schema.GroupKind{Kind: "Pod"}, schema.GroupKind{Group: "gate.sh", Kind: "Gate"}
	// The clearances for existence, readiness, status and content.
	type byDepth [4]clearance
	free, none := byDepth{freely, freely, freely, freely}, byDepth{byGrant, byGrant, byGrant, byGrant}
	oneElsewhere := byDepth{anonymously, anonymously, anonymouslyByGrant, byGrant}
	manyElsewhere := byDepth{anonymouslyByGrant, anonymouslyByGrant, anonymouslyByGrant, byGrant}
	for _, c := range []struct {
		mode              Mode
		tenant, namespace string
		kind              schema.GroupKind
		name              string
		want              byDepth
	}{
		{Guarded, "a", "a", pods, "", free},
		{Guarded, "a", "b", pods, "x", oneElsewhere},
		{Guarded, "a", "", pods, "x", oneElsewhere},
		{Guarded, "a", "b", pods, "", manyElsewhere},
		{Guarded, "a", "", pods, "", manyElsewhere},
		{Guarded, "a", "b", gates, "", oneElsewhere},
		{Guarded, "a", "a", secrets, "", byDepth{anonymously, byGrant, byGrant, byGrant}},
		{Guarded, "a", "b", secrets, "x", none},
		{Guarded, "a", "", secrets, "", none},
		{Strict, "a", "a", gates, "", free},
		{Strict, "a", "b", gates, "x", none},
		{Strict, "a", "a", pods, "x", none},
		{Strict, "", "b", secrets, "", free},
		{Open, "a", "b", secrets, "", free},
		{"", "a", "a", pods, "x", none},
	} {
		for depth, want := range c.want {
			read := evaluator.Read{Kind: c.kind.WithVersion("v1"), Name: c.name, Depth: evaluator.Depth(depth)}
			if got := c.mode.clearance(c.tenant, read, c.namespace); got != want {
				t.Errorf("%+v at depth %d: got %+v", c, depth, got)
			}
		}
	}
}

func TestANameInASuggestedCommandStaysOneWord(t *testing.T) {
	const name = `it's $(echo x); "a" b`
	_, commands, _ := strings.Cut(permission{"a", "get", "", "secrets", "b", name}.howToGrant(reader), "run: ")
	out, err := exec.Command("sh", "-c", `kubectl() { printf '%s\n' "$@"; }; `+commands).Output()
	if err != nil || !strings.Contains(string(out), "\n--resource-name="+name+"\n") {
		t.Errorf("got %s, %v", out, err)
	}
}

type countingGate struct {
	namespace string
	triggers  atomic.Int32
}

func (g *countingGate) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: g.namespace}
}
func (g *countingGate) Created() time.Time  { return time.Time{} }
func (g *countingGate) Wake(evidence.Cause) { g.triggers.Add(1) }

func TestQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(Options{ReadsPerNamespace: 2}, &rest.Config{}, slog.Default())
		defer c.Close()
		a, b := &countingGate{namespace: "a"}, &countingGate{namespace: "b"}
		var passes [5]Reservation
		reserve := func(i int, gate evidence.Gate, kind string) *evaluator.Problem {
			return c.Reserve(&passes[i], gate, evaluator.Read{Kind: schema.GroupVersionKind{Kind: kind}})
		}
		if reserve(0, a, "X") != nil || reserve(1, a, "Y") != nil || reserve(2, a, "X") != nil || reserve(3, b, "Z") != nil {
			t.Fatal("a read within the quota was refused")
		}
		if p := reserve(4, a, "Z"); p == nil || p.Hold != evaluator.NotHeld {
			t.Fatalf("past the quota: %+v", p)
		}
		c.Release(&passes[1])
		if p := reserve(4, a, "Z"); p == nil || p.Hold != evaluator.Loading {
			t.Fatalf("too soon after the others: %+v", p)
		}
		time.Sleep(2 * quotaRetry)
		if p := reserve(4, a, "Z"); p != nil || a.triggers.Load() != 2 {
			t.Fatalf("after a while: %+v, %d triggers", p, a.triggers.Load())
		}
		for i := range passes {
			c.Release(&passes[i])
		}
		time.Sleep(time.Minute)
		c.mu.Lock()
		defer c.mu.Unlock()
		if len(c.tenants) > 0 {
			t.Errorf("idle tenants are remembered: %v", c.tenants)
		}
	})
}
