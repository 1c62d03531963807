package plugin

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "gate.sh/controller/e2e/harness"
)

func TestBlockersFollowsGatesToTheirCauses(t *testing.T) {
	s := Shared(t)
	other := s.Sandbox(t)
	lamp := other.Lamp("a", Dark)
	db := other.Gate("db", OnLamp("a"))
	db.Patch(`metadata: {annotations: {gate.sh/owner: "#storage", gate.sh/description: The schema is migrated}}`)
	db.WaitNotMet()
	s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: $NS, annotations: {gate.sh/owner: platform}},
		spec: {rules: {when: [{dateRange: {from: "2999-01-01"}}]}}}`)
	for name, spec := range map[string]string{
		"api":      Targets(dependsOn("Gate", "name: db, namespace: "+other.NS)),
		"web":      Targets(dependsOn("Gate", "name: api")),
		"frozen":   "className: $NS",
		"orphan":   "className: absent",
		"measured": "when: [{promql: {query: up, source: absent}, min: 1}]",
	} {
		g := Gate{Applied: s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: ` + name + `, labels: {test: $NS}}, spec: {` + spec + `}}`)}
		g.WaitFor("a verdict on all its evidence", func(got Status) bool {
			return got.State == Closed && !strings.Contains(got.Message(), "API server") && (name != "api" && name != "web" || got.Target("Target1").Reason == "ConditionNotMet")
		})
	}

	for _, scope := range []string{"", "-A -l test=$NS"} {
		out := inspect(s, "blockers "+scope, 0, "#storage  ConfigMap "+other.NS+"/a: ", "; at Gate "+other.NS+"/db; the gate is for: The schema is migrated\n",
			"platform  Window: it is not a time from 2999-01-01 (UTC); until 2999-01-01T00:00:00Z", "GateClass absent does not exist",
			"PrometheusSource absent does not exist", "5 of 5 gates are not open")
		AssertContains(t, out, "CAUSE\n2      1    ")
	}
	first := gjson.Get(inspect(s, "blockers -o json", 0), "blockers.0.[type,gates,namespaces,nearest,owners]|@ugly").Raw
	AssertEqual(t, "the first blocker", first, `["Object",2,1,["Gate `+other.NS+`/db"],["#storage"]]`)
	inspect(other, "explain db", 0, "Owner: #storage", "Description: The schema is migrated")
	inspect(other, "wait db --timeout 0", 1, "; owner: #storage; description: The schema is migrated")

	s.RunKubectl("create", "role", "lister", "--verb=list", "--resource=gates.gate.sh")
	s.RunKubectl("create", "rolebinding", "lister", "--role=lister", "--user="+s.NS)
	Eventually(t, func() error { _, err := s.TryKubectl("get", "gates", "--as="+s.NS); return err })
	inspect(s, "blockers --as $NS", 0, "Gate "+other.NS+"/db: condition Opened is not True; forbidden", "Window: it is not")
	inspect(s, "blockers -A --as $NS", 2, "forbidden")
	inspect(s, "blockers -l a==(", 2, "--selector")

	watching := s.StartPlugin(s.Kubeconfig, "blockers", "--watch")
	watching.Says("5 of 5 gates")
	lamp.Set(Lit)
	watching.Says("3 of 5 gates")
	s.RunKubectl("gate", "close", "api", "--reason", "incident")
	watching.Says(s.Expand("Override on Gate $NS/api: closed by (unverified) "))
}

func TestEachMissingTargetIsABlocker(t *testing.T) {
	s := Shared(t)
	var targets, rows []string
	var want []Blocker
	for i := range 9 {
		name := fmt.Sprint("lamp-", i)
		targets, rows = append(targets, `{selector: {apiVersion: v1, kind: ConfigMap, name: `+name+`}}`), append(rows, "ConfigMap "+s.NS+"/"+name+": not found")
		want = append(want, Blocker{
			Path: fmt.Sprintf("spec.targets[%d]", i), Reason: "Missing",
			Object: map[string]string{"apiVersion": "v1", "kind": "ConfigMap", "namespace": s.NS, "name": name},
		})
	}
	g := s.Gate("g", Targets(targets...))
	AssertEqual(t, "blockers", g.WaitNotMet().Blockers, want)
	inspect(s, "blockers", 0, rows...)

	for _, b := range want {
		s.Lamp(b.Object["name"], Lit)
	}
	AssertEqual(t, "blockers of the open gate", g.WaitOpened().Blockers, nil)
}
