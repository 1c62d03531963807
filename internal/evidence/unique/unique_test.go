package unique

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence/access"
	"gate.sh/controller/internal/evidence/cluster"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/internal/testing/reader"
	"gate.sh/controller/internal/testing/scripted"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const spec = `{evaluationPeriod: 1m, targets: [{selector: {apiVersion: v1, kind: ConfigMap, name: a}, validators: [{when: [{field: data.colour, operator: unique, scope: Namespace}]}]}]}`

// stage has one ConfigMap, a, which is red.
type stage struct {
	*scripted.Server
	t      *testing.T
	source *Source
	gates  []*reader.Gate
}

func play(t *testing.T, script func(*stage)) {
	synctest.Test(t, func(t *testing.T) {
		s, log := &stage{Server: scripted.New(), t: t}, slog.New(slog.DiscardHandler)
		cache, err := informers.New(informers.Options{Config: s.Config(), Logger: log})
		if err != nil {
			t.Fatal(err)
		}
		defer cache.Close()
		s.source = New(cluster.New(cluster.Options{Cache: cache, Checkpoint: access.New(access.Options{Mode: access.Open, ReadsPerNamespace: 9}, s.Config(), log)}))
		s.paint("a", "red")
		script(s)
		for _, g := range s.gates {
			g.Release()
		}
		s.source.Close()
		synctest.Wait()
		fixture.Equal(t, "watches once all is released", s.Watches(""), nil)
	})
}

func (s *stage) paint(name, colour string) {
	s.Put(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: %s}, data: {colour: %q}}`, name, colour))
}

// gate returns one that has read a census, some time after the last live list.
func (s *stage) gate() *reader.Gate {
	g := reader.Bind(s.source, spec)
	s.gates = append(s.gates, g)
	g.Settle()
	fixture.Pass(time.Second)
	g.Settle()
	return g
}

// want takes names and colours in turn.
func (s *stage) want(g *reader.Gate, pairs ...string) {
	s.t.Helper()
	var holders []evaluator.Holder
	for i := 0; i < len(pairs); i += 2 {
		holders = append(holders, evaluator.Holder{Key: types.NamespacedName{Namespace: "shop", Name: pairs[i]}, Value: pairs[i+1]})
	}
	if got := g.Settle(); !got.Census.Equal(evaluator.NewCensus(holders)) {
		s.t.Errorf("got the census %v and the problem %v, want %v", got.Census, got.Problem, pairs)
	}
}

func TestACensusFollowsTheCache(t *testing.T) {
	play(t, func(s *stage) {
		g := s.gate()
		s.paint("b", "red")
		fixture.Equal(t, "woken by a duplicate", g.Woken(), true)
		s.want(g, "a", "red", "b", "red")
		s.paint("b", "red")
		s.paint("c", "")
		fixture.Equal(t, "woken by what changes no value", g.Woken(), false)
		s.Delete("configmaps", "shop", "b")
		s.want(g, "a", "red")
		fixture.Equal(t, "live lists", len(s.Requests("list")), 1)
	})
}

func TestConfirmingFindsADuplicateThatTheCacheHasNotSeen(t *testing.T) {
	play(t, func(s *stage) {
		g, lift := s.gate(), s.Withhold("watch")
		s.paint("b", "red")
		s.want(g, "a", "red")
		fixture.Equal(t, "confirmed on the cache", g.Confirmed(), false)
		fixture.Pass(time.Second)
		fixture.Equal(t, "confirmed on a census that the list has changed", g.Confirmed(), false)
		s.want(g, "a", "red", "b", "red")
		fixture.Equal(t, "confirmed on the list", g.Confirmed(), true)

		s.paint("b", "blue")
		lift()
		s.want(g, "a", "red", "b", "blue")
	})
}

func TestGatesShareAListAndEachOpeningGetsANewOne(t *testing.T) {
	play(t, func(s *stage) {
		gates := []*reader.Gate{s.gate(), s.gate(), s.gate()}
		for range 2 {
			before := len(s.Requests("list"))
			for _, g := range gates {
				g.Settle()
			}
			time.Sleep(time.Millisecond)
			lift := s.Stall("list")
			for _, g := range gates {
				fixture.Equal(t, "confirmed at once", g.Confirmed(), false)
			}
			lift()
			fixture.Pass(time.Second)
			for _, g := range gates {
				fixture.Equal(t, "woken", g.Woken(), true)
				fixture.Equal(t, "confirmed after a list", g.Confirmed(), true)
				g.Follow(nil, time.Now(), false)
			}
			fixture.Equal(t, "live lists", len(s.Requests("list"))-before, 1)
		}
	})
}

func TestAFailedListHoldsAndIsRetriedSlowly(t *testing.T) {
	play(t, func(s *stage) {
		lift := s.Fail("list", http.StatusInternalServerError)
		g := s.gate()
		fixture.Pass(4 * retryInterval)
		if got := g.Settle(); got.Census != nil || got.Problem == nil || got.Problem.Hold != evaluator.Failing {
			t.Errorf("read %+v", got)
		}
		fixture.Equal(t, "live lists", len(s.Requests("list")), 5)
		lift()
		fixture.Pass(retryInterval)
		fixture.Equal(t, "woken", g.Woken(), true)
		s.want(g, "a", "red")
	})
}

func TestAGateIsWokenToBeChargedWhenTheObjectsGrow(t *testing.T) {
	play(t, func(s *stage) {
		g := s.gate()
		s.Put(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: b}, data: {noise: %q}}`, fmt.Sprint(rand.Perm(5000))))
		fixture.Equal(t, "woken", g.Woken(), true)
	})
}
