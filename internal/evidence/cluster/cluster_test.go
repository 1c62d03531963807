package cluster

import (
	"fmt"
	"log/slog"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"gate.sh/controller/internal/evidence/access"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/internal/testing/reader"
	"gate.sh/controller/internal/testing/scripted"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// play runs a script with a source whose every access review ends in a no.
func play(t *testing.T, script func(*scripted.Server, *Source)) {
	synctest.Test(t, func(t *testing.T) {
		api, log := scripted.New(), slog.New(slog.DiscardHandler)
		cache, err := informers.New(informers.Options{Config: api.Config(), Logger: log})
		if err != nil {
			t.Fatal(err)
		}
		defer cache.Close()
		checkpoint := access.New(access.Options{Mode: access.Guarded, Refresh: time.Minute, ReadsPerNamespace: 9}, api.Config(), log)
		defer checkpoint.Close()
		script(api, New(Options{Cache: cache, Checkpoint: checkpoint}))
	})
}

func on(selector string) string {
	return `targets: [{selector: {apiVersion: v1, ` + selector + `}, validators: [{when: [{field: data.a, exists: true}]}]}]`
}

var onLamps = on(`kind: ConfigMap, labelSelector: {matchLabels: {app: lamp}}`)

func configMap(name, app string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: %s, labels: {app: %s}}}`, name, app)
}

func TestOnlyAChangeToItsSelectionWakesAGate(t *testing.T) {
	play(t, func(api *scripted.Server, source *Source) {
		g := reader.Bind(source, onLamps)
		g.Settle()
		for _, c := range []struct {
			name, app string
			wakes     bool
			selected  int
		}{{"a", "lamp", true, 1}, {"b", "other", false, 1}, {"a", "other", true, 0}} {
			api.Put(configMap(c.name, c.app))
			if wakes, s := g.Woken(), g.Settle(); wakes != c.wakes || s.Problem != nil || len(s.Objects) != c.selected {
				t.Errorf("%+v: woken %t, read %+v", c, wakes, s)
			}
		}
		g.Release()
		api.Put(configMap("a", "lamp"))
		fixture.Equal(t, "woken once released", g.Woken(), false)
		fixture.Equal(t, "watches", api.Watches(""), nil)
	})
}

func TestWhatWasLastSeenIsNoEvidence(t *testing.T) {
	play(t, func(api *scripted.Server, source *Source) {
		api.Put(configMap("a", "lamp"))
		g := reader.Bind(source, onLamps)
		g.Settle()
		api.EndWatches("", http.StatusInternalServerError)
		if woken, s := g.Woken(), g.Settle(); !woken || s.Objects != nil || s.Problem == nil || s.Problem.Hold != evaluator.Failing {
			t.Errorf("woken %t, read %+v", woken, s)
		}
	})
}

func TestARefusedReadStartsNoWatch(t *testing.T) {
	for _, selector := range []string{`kind: ConfigMap, namespace: bank`, `kind: Secret, name: key`} {
		play(t, func(api *scripted.Server, source *Source) {
			if s := reader.Bind(source, on(selector)).Settle(); s.Problem == nil || s.Problem.Reason != v1alpha1.ReasonForbidden {
				t.Errorf("%s: read %+v", selector, s)
			}
			for _, prefix := range []string{"list configmaps", "watch configmaps", "list secrets", "watch secrets"} {
				fixture.Equal(t, prefix, api.Requests(prefix), nil)
			}
		})
	}
}

func TestANewOwnerDoesNotReopenOnAWatchFromBefore(t *testing.T) {
	play(t, func(api *scripted.Server, source *Source) {
		api.Put(configMap("a", "lamp"))
		reader.Bind(source, onLamps).Settle() // a gate of another shard
		api.Withhold("watch")
		api.Delete("configmaps", "shop", "a")
		fixture.Pass(time.Minute)

		g := reader.Bind(source, onLamps)
		fixture.Equal(t, "objects on the old watch", len(g.Settle().Objects), 1)
		fixture.Equal(t, "confirmed for a gate with no past", g.Confirmed(), true)
		g.Input.Previous.State = v1alpha1.Closed
		fixture.Equal(t, "confirmed on the old watch", g.Confirmed(), false)
		fixture.Equal(t, "woken by the new list", g.Woken(), true)
		fixture.Equal(t, "objects on that", len(g.Settle().Objects), 0)
		fixture.Equal(t, "confirmed on that", g.Confirmed(), true)
	})
}

func TestAWatchOutlastsAReviewThatFails(t *testing.T) {
	play(t, func(api *scripted.Server, source *Source) {
		api.OnCreate = func(string, []byte) []byte { return []byte(`{"status":{"allowed":true}}`) }
		g := reader.Bind(source, on(`kind: ConfigMap, namespace: bank`))
		g.Settle()
		lift := api.Fail("create", http.StatusInternalServerError)
		fixture.Pass(time.Minute)
		fixture.Equal(t, "hold", g.Settle().Problem.Hold, evaluator.Failing)
		lift()
		fixture.Pass(time.Minute)
		fixture.Equal(t, "problem afterwards", g.Settle().Problem, nil)
		fixture.Equal(t, "watches begun", api.Requests("watch configmaps"), []string{"watch configmaps bank"})
	})
}
