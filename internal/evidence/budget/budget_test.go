package budget

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/internal/testing/fixture"
)

type gate struct {
	namespace string
	age       int
	claim     Claim
	key       string
	// granted is what the gate believes, unless it has been woken since.
	granted, woken bool
}

func (g *gate) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: g.namespace, Name: fmt.Sprint(g.age)}
}
func (g *gate) Created() time.Time  { return time.Unix(int64(g.age/2), 0) }
func (g *gate) Wake(evidence.Cause) { g.woken = true }

func TestTheOutcomeDependsOnTheClaimsAndNotOnTheirOrder(t *testing.T) {
	const limit = 10
	fixture.Check(t, func(t *rapid.T) {
		b, sizes := New("test", limit, "things", "10"), map[string]int{}
		var gates []*gate
		for age := range 6 {
			gates = append(gates, &gate{namespace: "a", age: age})
		}
		for range 30 {
			g := rapid.SampledFrom(gates).Draw(t, "gate")
			g.key, g.woken = rapid.SampledFrom([]string{"", "w", "x", "y", "z"}).Draw(t, "key"), false
			if g.key == "" {
				b.Release(&g.claim)
			} else {
				sizes[g.key] = rapid.IntRange(0, limit+1).Draw(t, "size")
				g.granted = b.Claim(&g.claim, g, g.key, sizes[g.key])
			}

			used, wanted, granted := 0, 0, map[string]bool{}
			for _, g := range gates { // from the oldest
				if g.key == "" {
					continue
				}
				if _, decided := granted[g.key]; !decided {
					granted[g.key] = used+sizes[g.key] <= limit
					wanted += sizes[g.key]
					if granted[g.key] {
						used += sizes[g.key]
					}
				}
				if g.woken {
					g.granted, g.woken = b.Claim(&g.claim, g, g.key, sizes[g.key]), false
				}
				if g.granted != granted[g.key] {
					t.Fatalf("gate %d believes %t of %s", g.age, g.granted, g.key)
				}
			}
			if got := b.Wanted(); got["a"] != wanted || len(got) != min(len(granted), 1) {
				t.Fatalf("wanted %v, want %d", got, wanted)
			}
		}
	})
}

func TestEachNamespaceHasItsOwnAndClusterGatesNone(t *testing.T) {
	b := New("test", 1, "things", "1")
	for _, g := range []*gate{{namespace: "a"}, {namespace: "b"}, {key: "one"}, {key: "another"}} {
		fixture.Equal(t, "granted", b.Claim(&g.claim, g, cmp.Or(g.key, "x"), 1), true)
	}
	fixture.Equal(t, "accounts", slices.Sorted(maps.Keys(b.Wanted())), []string{"a", "b"})
}
