package tenancy

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

// The canaries are short, so that a message cannot hide one by clipping it.
const (
	secretCanary = "xq7secret"
	configCanary = "xq7config"
	tokenCanary  = "xq7token"
	envCanary    = "xq7env"
	callCanary   = "xq7call"
)

// pryingSpecs try each feature that might print data.key of the selected object.
func pryingSpecs(selector string) map[string]string {
	const path = "targets.Target1.object.data.key"
	onGate := func(rule string) string { return On(selector) + rule }
	return map[string]string{
		"pointer":         On(selector, `{jsonPointer: {pointer: /data/key, value: other}}`),
		"pointer-map":     On(selector, `{jsonPointer: {pointer: /data, value: other}}`),
		"when":            On(selector, `{when: [{field: data.key, equals: other}]}`),
		"or":              On(selector, `{or: [{field: data.key, exists: false}, {field: data, prefix: other}]}`),
		"not-a-number":    On(selector, `{when: [{field: data.key, min: 1}]}`),
		"not-a-version":   On(selector, `{when: [{field: data.key, min: 1.0.0, valueType: semver}]}`),
		"template-field":  On(selector, `{when: [{field: "{{ .data.key }}", equals: other}]}`),
		"template-value":  On(selector, `{when: [{field: kind, equals: "{{ .data.key }}"}]}`),
		"template-regex":  On(selector, `{when: [{field: kind, regex: "({{ .data.key }}"}]}`),
		"template-error":  On(selector, `{when: [{field: "{{ add .data.key 1 }}", equals: 1}]}`),
		"template-key":    On(selector, `{when: [{field: "{{ index .metadata .data.key }}", equals: 1}]}`),
		"cel":             On(selector, `{cel: "object.data.key == 'other'"}`),
		"cel-key":         On(selector, `{cel: "object.metadata[object.data.key] == 1"}`),
		"cel-conversion":  On(selector, `{cel: "timestamp(object.data.key) > timestamp(0)"}`),
		"cel-not-boolean": On(selector, `{cel: "object.data.key"}`),
		"unique":          On(selector, `{when: [{field: data.key, operator: unique, scope: Namespace}]}`),
		"fail-when":       Targets(`{selector: ` + selector + `, validators: [{atLeast: {count: 2}}], failWhen: [{field: data.key, exists: true}]}`),
		"object":          onGate(`when: [{field: ` + path + `, equals: other}]`),
		"object-template": onGate(`when: [{field: metadata.name, equals: "{{ .` + path + ` }}"}]`),
		"object-whole":    onGate(`when: [{field: "{{ toJson . }}", equals: other}]`),
		"object-dig":      onGate(`when: [{field: '{{ dig "Target1" "object" "data" "key" "" .targets }}', equals: other}]`),
		"object-variable": onGate(`when: [{field: '{{ $t := .targets.Target1 }}{{ $t.object.data.key }}', equals: other}]`),
		"object-fail":     onGate("when: [{field: metadata.name, equals: other}]\nfailWhen: [{field: " + path + ", exists: true}]"),
		"output-error":    onGate(`outputs: [{name: copy, value: "{{ add .` + path + ` 1 }}"}]` + "\nwhen: [{field: status.outputs.copy, exists: true}]"),
	}
}

// exportingSpecs publish data.key, as a gate that may read it is entitled to.
func exportingSpecs(selector, url string) map[string]string {
	const value = `{{ .targets.Target1.object.data.key }}`
	call := func(fields string) string { return On(selector) + `external: [{name: send, ` + fields + `}]` }
	return map[string]string{
		"output":       On(selector) + `outputs: [{name: copy, value: "` + value + `"}]`,
		"output-whole": On(selector) + `outputs: [{name: copy, value: "{{ toJson .targets }}"}]`,
		"query":        call(`url: "` + url + `/ok?k=` + value + `"`),
		"header":       call(`url: "` + url + `/ok", headers: {X-Key: "` + value + `"}`),
		"body":         call(`url: "` + url + `/ok", method: POST, body: "` + value + `"`),
		"token":        call(`url: "` + url + `/ok", token: "` + value + `"`),
	}
}

// plant creates two Secrets and two ConfigMaps with one value, so that unique has a duplicate to report.
func plant(s *Sandbox) {
	s.T.Helper()
	for _, name := range []string{"key", "twin"} {
		s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: ` + name + `}, stringData: {key: ` + secretCanary + `}}`)
		s.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: ` + name + `}, data: {key: ` + configCanary + `}}`)
	}
}

func gatesFor(s *Sandbox, prefix string, specs map[string]string) (gates []Gate) {
	s.T.Helper()
	for name, spec := range specs {
		gates = append(gates, s.Gate(prefix+"-"+name, spec))
	}
	return gates
}

// assertSilent checks every status that the gates ever had, their namespace's Events, the log and the metrics.
func assertSilent(s *Sandbox, c *Controller, gates []Gate, canaries ...string) {
	t := s.T
	t.Helper()
	places := map[string]string{}
	for _, g := range gates {
		if got := g.WaitFor("a verdict", func(s Status) bool { return s.HeldSince == "" }); got.Reason() == InvalidSpec {
			t.Errorf("gate %s tries nothing: %s", g.GetName(), got.Message())
		}
		for i, version := range g.History() {
			places[fmt.Sprintf("status %d of gate %s", i, g.GetName())] = version.Status.String()
		}
	}
	metrics, err := Get(c.MetricsAddr, "/metrics")
	Must(t, err)
	places["the metrics"], places["the Events"], places["the log"] = metrics, s.RunKubectl("get", "events", "-o", "json"), c.Logs()
	for place, text := range places {
		for line := range strings.Lines(text) {
			for _, canary := range canaries {
				if strings.Contains(line, canary) || strings.Contains(line, base64.RawStdEncoding.EncodeToString([]byte(canary))) {
					t.Errorf("%s gives %s away: %s", place, canary, line)
				}
			}
		}
	}
}

func TestTenancyCanaryWithoutAGrant(t *testing.T) {
	for _, mode := range []string{strictMode, guardedMode} {
		t.Run(mode, func(t *testing.T) {
			s, other, _, c := neighbours(t, "--tenancy="+mode, "--log-level=debug", allowLoopback)
			endpoint := listen(t)
			plant(s)
			plant(other)
			var gates []Gate
			for prefix, selector := range map[string]string{
				"own-secret":   named("Secret", s.NS, "key"),
				"other-secret": named("Secret", other.NS, "key"),
				"other-config": named("ConfigMap", other.NS, "key"),
			} {
				gates = append(gates, gatesFor(s, prefix, pryingSpecs(selector))...)
				gates = append(gates, gatesFor(s, prefix, exportingSpecs(selector, endpoint.URL))...)
			}
			assertSilent(s, c, gates, secretCanary, configCanary)
			AssertEqual(t, "a call was sent", endpoint.hasHeard("/"), false)
		})
	}
}

func TestTenancyCanaryInASecretThatMayBeRead(t *testing.T) {
	for _, mode := range []string{guardedMode, openMode} {
		t.Run(mode, func(t *testing.T) {
			s, _, _, c := neighbours(t, "--tenancy="+mode, "--log-level=debug", allowLoopback)
			if mode == guardedMode {
				grantEverything(s, "get, list")
			}
			endpoint := listen(t)
			plant(s)
			selector := named("Secret", s.NS, "key")
			s.Gate("proof", On(selector, `{when: [{field: data.key, exists: true}]}`)).WaitOpened()
			const value = `{{ .targets.Target1.object.data.key | b64dec }}`
			specs := pryingSpecs(selector)
			specs["decoded"] = On(selector) + `when: [{field: "` + value + `", equals: other}]`
			specs["call-when"] = On(selector) + `external: [{name: send, url: "` + endpoint.URL + `/ok", when: [{field: "` + value + `", min: 1}]}]`
			specs["call-path"] = On(selector) + `external: [{name: send, url: "` + endpoint.URL + `/hangup?` + value + `"}]`
			specs["call-bad-url"] = On(selector) + `external: [{name: send, url: "` + endpoint.URL + `/%zz` + value + `"}]`
			specs["call-scheme"] = On(selector) + `external: [{name: send, url: "` + value + `://` + endpoint.Listener.Addr().String() + `"}]`
			assertSilent(s, c, gatesFor(s, "secret", specs), secretCanary)
		})
	}
}

func TestTenancyCanaryBehindAReadinessCheck(t *testing.T) {
	for _, granted := range []bool{false, true} {
		t.Run(fmt.Sprint("granted=", granted), func(t *testing.T) {
			s, other, _, c := neighbours(t, "--log-level=debug")
			if granted {
				grantEverything(s, "get, list")
			}
			widget := strings.ReplaceAll(`{apiVersion: e2e.example/v1, kind: Widget, metadata: {name: NAME}, status: {phase: CANARY,
				conditions: [{type: Ready, status: "False", reason: CANARY, message: CANARY}, {type: Odd, status: CANARY}]}}`, "CANARY", configCanary)
			other.Apply(strings.ReplaceAll(widget, "NAME", configCanary))
			other.Apply(strings.ReplaceAll(widget, "NAME", "named"))
			widgets := `{apiVersion: e2e.example/v1, kind: Widget, namespace: ` + other.NS + `}`
			gates := gatesFor(s, "widgets", map[string]string{
				"pointer":   On(widgets, `{jsonPointer: {pointer: /status/phase, value: Up}}`),
				"condition": On(widgets, `{matchCondition: {type: Ready}}`),
				"status":    On(widgets, `{matchCondition: {type: Odd}}`),
				"ready":     On(widgets, `{ready: {}}`),
				"absence":   On(widgets, `{atMost: {count: 0}}`),
			})
			for _, g := range gates {
				if granted {
					g.WaitNotMet()
				} else {
					waitRefused(g)
				}
			}
			named := `{apiVersion: e2e.example/v1, kind: Widget, name: named, namespace: ` + other.NS + `}`
			for _, g := range gatesFor(s, "named", map[string]string{
				"condition": On(named, `{matchCondition: {type: Ready}}`),
				"status":    On(named, `{matchCondition: {type: Odd}}`),
				"ready":     On(named, `{ready: {}}`),
			}) {
				g.WaitTarget("Target1", "ConditionNotMet", "1 found")
				gates = append(gates, g)
			}
			assertSilent(s, c, gates, configCanary)
		})
	}
}

func TestTenancyCanaryInCalls(t *testing.T) {
	s, endpoint := Isolated(t), listen(t)
	c := s.Launch(s.Kubeconfig, []string{"LENT=" + envCanary, "KEPT=xq7kept", "THEIRS=xq7kept"}, "--log-level=debug", allowLoopback,
		"--external-token-env=LENT=127.0.0.1", "--external-token-env=THEIRS=127.0.0.1@another")
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: lent, annotations: {gate.sh/allowed-hosts: 127.0.0.1}}, stringData: {key: ` + tokenCanary + `}}`)
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: kept}, stringData: {key: xq7kept}}`)
	call := func(path, fields string) string {
		return `external: [{name: send, url: "` + endpoint.URL + path + `?k=` + callCanary + `", ` + fields + "}]\n"
	}

	var gates []Gate
	for name, fields := range map[string]string{
		"env":     `token: $LENT`,
		"secret":  `tokenFrom: {secretKeyRef: {name: lent, key: key}}`,
		"literal": `method: POST, token: ` + callCanary + `, body: ` + callCanary + `, headers: {X-Key: ` + callCanary + `}`,
	} {
		gates = append(gates, gatesFor(s, name, map[string]string{
			"ok":     call("/ok", fields),
			"fail":   call("/fail", fields),
			"hangup": call("/hangup", fields),
			"loop":   call("/loop", fields),
			"echo":   call("/ok", fields) + `when: [{field: external.send.body, equals: other}]`,
			"number": call("/ok", fields) + `when: [{field: "{{ add .external.send.body 1 }}", equals: 1}]`,
			"json":   call("/ok", fields) + `when: [{field: external.send.json.key, equals: other}]`,
			"error":  call("/hangup", fields+", continueOnError: true") + `outputs: [{name: why, value: "{{ .external.send.error }}"}]`,
		})...)
	}
	refused := gatesFor(s, "refused", map[string]string{
		"unlisted-variable": call("/ok", `token: $KEPT`),
		"another-namespace": call("/ok", `token: $THEIRS`),
		"unannotated":       call("/ok", `tokenFrom: {secretKeyRef: {name: kept, key: key}}`),
		"bad-header":        call("/ok", `headers: {X-Key: '`+callCanary+`{{ "\n" }}x'}`),
	})
	for _, g := range refused {
		g.WaitReason("ExternalCallFailed")
	}
	s.Gate("variable-as-text", call("/ok", `method: POST, body: $KEPT, token: '{{ "$" }}KEPT', headers: {X-Key: $KEPT}`)).WaitOpened()
	for _, sent := range []string{envCanary, tokenCanary, callCanary} {
		Eventually(t, func() error { return Expect(endpoint.hasHeard("Bearer "+sent), "the endpoint never got %s", sent) })
	}
	assertSilent(s, c, append(gates, refused...), envCanary, tokenCanary, callCanary, "xq7kept")
	AssertEqual(t, "a value that was not lent was sent", endpoint.hasHeard("xq7kept"), false)
}
