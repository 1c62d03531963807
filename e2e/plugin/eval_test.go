package plugin

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

func TestEvalReadsTheClusterAndWritesNothing(t *testing.T) {
	s := Shared(t)
	s.Lamp("a", Lit)
	s.Lamp("b", Dark)
	s.Gate("first", OnLamp("b")).WaitNotMet()
	proxy := s.Proxy()
	flags := []string{"--kubeconfig", proxy.Kubeconfig}

	second := s.GateText("second", On(`{apiVersion: gate.sh/v1alpha1, kind: Gate}`, `{matchCondition: {type: Opened}}`))
	s.AssertEval([]string{second}, flags, 1, "/second: Closed (GateConditionNotMet)")
	s.AssertEval([]string{second, s.GateText("first", OnLamp("a"))}, flags, 0, "/second: Opened")
	s.AssertEval([]string{
		s.GateText("lamps", On(AllLamps, IsLit)), LampManifest("b", Lit), s.GateText("gadget", On(TheGadget)), s.GateText("absent", OnLamp("c")),
	}, flags, 1, "not gates are ignored (1)", "/lamps: Closed", "2 found", "(KindNotFound)", "/absent: Closed (GateConditionNotMet)")
	AssertEqual(t, "writes", len(proxy.Requests(testenv.Request.IsWrite)), 0)
}

func TestEvalHasOnlyTheCallersRights(t *testing.T) {
	s := Shared(t)
	s.Lamp("a", Dark)
	inverted := s.GateText("g", OnLamp("a")+"operation: {invert: true}")
	s.AssertEval([]string{inverted}, []string{"--as=nobody"}, 1, "Unknown  target Target1 (Forbidden)", "without its live outputs and latches")
}

func TestEvalAgreesWithTheController(t *testing.T) {
	s := Shared(t)
	a := s.Lamp("a", Lit)
	spec := Targets(`{name: Lamp, latch: true, selector: {apiVersion: v1, kind: ConfigMap, name: a}}`)
	g := s.Gate("g", spec)
	g.WaitOpened()
	a.Delete()
	live := g.WaitTarget("Lamp", "Latched")

	out, code := s.Eval([]string{s.GateText("g", spec)}, "-o", "json")
	AssertEqual(t, "exit code after\n"+out, code, 0)
	var list struct{ Items []Snapshot }
	Must(t, json.Unmarshal([]byte(out), &list))
	AssertEqual(t, "status", list.Items[0].Status, live)
}

func TestEvalRefusesWhatTheAPIServerRefuses(t *testing.T) {
	s := Shared(t)
	for field, spec := range map[string]string{
		"spec.targets[0].validators[0].matchConditions": On(AllLamps, `{matchConditions: {type: Ready}}`),
		"spec.targets[0].selector.kind":                 On(`{apiVersion: v1}`),
		"spec.operation.operator":                       OnLamp("a") + "operation: {operator: Xor}",
		"spec.targets[0].selector":                      On(`{apiVersion: v1, kind: Pod, name: a, labelSelector: {matchLabels: {a: b}}}`),
	} {
		file := filepath.Join(t.TempDir(), "gate.json")
		Must(t, os.WriteFile(file, []byte(s.GateText("g", spec)), 0o600))
		refusal, _ := s.TryKubectl("create", "--dry-run=server", "-f", file)
		AssertContains(t, refusal, field)
		s.AssertEval([]string{s.GateText("g", spec)}, []string{"--local"}, 2, "input.yaml, document 1", field)
	}
}

func TestEvalReadsATokenWithTheCallersRights(t *testing.T) {
	s := Shared(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer sesame" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	_, err := s.TryKubectl("create", "secret", "generic", "api", "--from-literal=token=sesame")
	Must(t, err)
	_, err = s.TryKubectl("annotate", "secret", "api", "gate.sh/allowed-hosts=127.0.0.1")
	Must(t, err)

	gate := []string{s.GateText("g", `external: [{name: api, url: "`+server.URL+`", tokenFrom: {secretKeyRef: {name: api, key: token}}}]`)}
	s.AssertEval(gate, nil, 1, "Call api: not made")
	s.AssertEval(gate, []string{"--external"}, 0, "Call api: status 200")
	s.AssertEval(gate, []string{"--external", "--as=nobody"}, 1, "(ExternalCallFailed)", "forbidden")
}

func TestEvalWarnsOfMistakes(t *testing.T) {
	s := Shared(t)
	gate := []string{s.GateText("g", Mistakes)}
	s.AssertEval(gate, nil, 1, MistakeWarnings...)
	s.AssertEval(gate, []string{"--strict"}, 2, MistakeWarnings...)
	s.AssertEval(gate, []string{"--strict", "--local"}, 2, MistakeWarnings...)
	s.AssertEval([]string{s.GateText("g", On(`{apiVersion: v1, kind: Pod, namespace: default}`, `{atMost: {count: 1000}}`))}, []string{"--strict"}, 0)
}
