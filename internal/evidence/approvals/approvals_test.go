package approvals

import (
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"gate.sh/controller/internal/evidence/policies"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/internal/testing/reader"
	"gate.sh/controller/internal/testing/scripted"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func play(t *testing.T, script func(api *scripted.Server, bind func() *reader.Gate)) {
	synctest.Test(t, func(t *testing.T) {
		api := scripted.New()
		api.Serve("gate.sh/v1alpha1", "GateApproval", true)
		for _, resource := range policies.Resources {
			api.Serve(resource.Kind.GroupVersion().String(), resource.Kind.Kind, false)
		}
		cache, err := informers.New(informers.Options{Config: api.Config(), Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			t.Fatal(err)
		}
		defer cache.Close()
		source := New(cache, policies.New(cache))
		script(api, func() *reader.Gate {
			g := reader.Bind(source, `when: [{approval: {}}]`)
			g.Input.Gate, g.Input.Previous.State = fixture.Object(`{metadata: {uid: mine}}`), v1alpha1.Closed
			return g
		})
	})
}

func approval(name, gate, uid string) string {
	return `{apiVersion: gate.sh/v1alpha1, kind: GateApproval, metadata: {namespace: shop, name: ` + name + `},
		spec: {gate: {name: ` + gate + `, uid: ` + uid + `}, revision: v1, decision: Approved, by: {username: ` + name + `}}}`
}

func approvers(g *reader.Gate) string {
	g.Settle()
	if problem := g.Input.Approvals.Problem; problem != nil {
		return problem.Message
	}
	var names []string
	for _, d := range g.Input.Approvals.Decisions("v1") {
		names = append(names, d.By.Username)
	}
	return strings.Join(slices.Sorted(slices.Values(names)), " ")
}

func TestAGateSeesItsOwnApprovalsAlone(t *testing.T) {
	play(t, func(api *scripted.Server, bind func() *reader.Gate) {
		api.Put(approval("a", "g", "mine"))
		api.Put(approval("b", "g", "earlier"))
		g := bind()
		fixture.Equal(t, "at first", approvers(g), "a")
		api.Put(approval("c", "other", "other"))
		fixture.Equal(t, "woken by another's", g.Woken(), false)
		api.Put(approval("d", "g", "mine"))
		api.Delete("gateapprovals", "shop", "a")
		fixture.Equal(t, "woken", g.Woken(), true)
		fixture.Equal(t, "then", approvers(g), "d")
	})
}

func TestApprovalsThatCannotBeReadAreHeld(t *testing.T) {
	play(t, func(api *scripted.Server, bind func() *reader.Gate) {
		api.Put(approval("a", "g", "mine"))
		lift := api.Fail("watch gateapprovals", http.StatusServiceUnavailable)
		g := bind()
		g.Settle()
		fixture.Equal(t, "hold", g.Input.Approvals.Problem.Hold, evaluator.Failing)
		lift()
		fixture.Pass(time.Minute)
		fixture.Equal(t, "woken", g.Woken(), true)
		fixture.Equal(t, "after", approvers(g), "a")
	})
}

func TestANewOwnerDoesNotTrustAnOlderWatch(t *testing.T) {
	play(t, func(api *scripted.Server, bind func() *reader.Gate) {
		api.Put(approval("a", "g", "mine"))
		bind().Settle()
		api.Withhold("watch gateapprovals")
		api.Delete("gateapprovals", "shop", "a")
		fixture.Pass(time.Second)
		g := bind()
		fixture.Equal(t, "on the old watch", approvers(g), "a")
		fixture.Equal(t, "confirmed", g.Confirmed(), false)
		fixture.Equal(t, "on a fresh list", approvers(g), "")
		fixture.Equal(t, "confirmed", g.Confirmed(), true)
	})
}

func TestAnOutlineIsJudgedAsTheWhole(t *testing.T) {
	whole := fixture.Object(strings.Replace(approval("a", "g", "mine"), "namespace: shop", `creationTimestamp: "2026-01-01T00:00:00Z", annotations: {a: b}`, 1))
	fixture.Equal(t, "decision", decode(Outline(whole)), decode(whole))
	fixture.Equal(t, "year", decode(whole).Created.Year(), 2026)
}

func TestWhatAnApprovalBearsOn(t *testing.T) {
	gate := fixture.Object(`{metadata: {uid: mine}, spec: {revision: v3}, status: {passedRevisions: [{revision: v2}], withdrawnRevisions: [{revision: v1}]}}`)
	for _, c := range []struct {
		gate          *object.Object
		uid, revision string
		want          bool
	}{
		{gate, "mine", "v3", true}, {gate, "mine", "v2", true}, {gate, "mine", "v1", true}, {fixture.Object(`{metadata: {uid: mine}}`), "mine", "", true},
		{gate, "mine", "v0", false}, {gate, "mine", "", false}, {gate, "earlier", "v3", false}, {nil, "mine", "v3", false},
	} {
		spec := &v1alpha1.GateApprovalSpec{Gate: v1alpha1.GateRef{UID: c.uid}, Revision: v1alpha1.Revision(c.revision), Decision: v1alpha1.Approved}
		fixture.Equal(t, c.uid+" "+c.revision, bearsOn(spec, c.gate), c.want)
		spec.Decision = v1alpha1.Rejected
		fixture.Equal(t, c.uid+" "+c.revision+", rejected", bearsOn(spec, c.gate), c.gate != nil && c.uid == "mine")
	}
}
