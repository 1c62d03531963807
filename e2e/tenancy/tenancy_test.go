package tenancy

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

const (
	strictMode  = "strict"
	guardedMode = "guarded"
	openMode    = "open"

	allowLoopback = "--external-allow=127.0.0.1/32"
)

var tenancyModes = []string{strictMode, guardedMode, openMode}

// listener is an endpoint on loopback that keeps what it is sent, and sends it back.
type listener struct {
	*httptest.Server
	mu    sync.Mutex
	heard []string
}

// listen answers /fail with a 500, /hangup with nothing, /loop with a redirect to itself, and the rest with a 200.
func listen(t *testing.T) *listener {
	t.Helper()
	l := &listener{}
	l.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request := fmt.Sprint(r.RequestURI, " ", r.Header, " ", string(body))
		l.mu.Lock()
		l.heard = append(l.heard, request)
		l.mu.Unlock()
		w.Header().Set("Content-Type", "text/plain")
		switch r.URL.Path {
		case "/hangup":
			panic(http.ErrAbortHandler)
		case "/loop":
			w.Header().Set("Location", r.RequestURI)
			w.WriteHeader(http.StatusTemporaryRedirect)
		case "/fail":
			w.WriteHeader(http.StatusInternalServerError)
		}
		// The query comes first, so that clipping a message cannot hide a leak.
		_, _ = io.Copy(w, strings.NewReader(r.URL.RawQuery+" "+request))
	}))
	t.Cleanup(l.Close)
	return l
}

func (l *listener) hasHeard(part string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.heard, func(request string) bool { return strings.Contains(request, part) })
}

// grantEverything lets the sandbox's gates use the verbs on any object.
func grantEverything(s *Sandbox, verbs string) {
	s.T.Helper()
	s.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS-reader},
		rules: [{apiGroups: ["*"], resources: ["*"], verbs: [` + verbs + `]}]}`)
	s.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $NS-reader},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $NS-reader},
		subjects: [{kind: ServiceAccount, namespace: $NS, name: gate-reader}]}`)
}

// waitRefused waits until the gate is closed for want of a grant, and returns the commands that it offers.
func waitRefused(g Gate) (commands string) {
	g.Sandbox.T.Helper()
	g.WaitFor("a refusal that says how to grant", func(s Status) (found bool) {
		message := s.Message()
		if target := s.Target("Target1"); target.Reason == "Forbidden" {
			message = target.Message
		}
		_, commands, found = strings.Cut(message, "run: ")
		return found && s.State == Closed
	})
	commands, _, _ = strings.Cut(commands, "\n")
	return commands
}

// named selects one object of the core group.
func named(kind, namespace, name string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: %s, namespace: %s, name: %s}`, kind, namespace, name)
}

// furnish creates what readCases look at.
func furnish(s *Sandbox) {
	s.T.Helper()
	s.Lamp("a", Lit).Patch(`data: {id: $NS}`)
	s.Widget(`{phase: Up, conditions: [{type: Ready, status: "True"}]}`)
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: key}, data: {key: dmFsdWU=}}`)
	s.Gate("source", "outputs: [{name: note, value: hello}]\nwhen: [{field: metadata.name, equals: source}]")
}

// readCase is a spec that opens if it may read. needs is the tightest mode that allows it with no grant.
type readCase struct{ name, needs, spec string }

func readCases(own, other string) []readCase {
	widget := `{apiVersion: e2e.example/v1, kind: Widget, name: widget, namespace: ` + other + `}`
	source := func(namespace string) string {
		return `{apiVersion: gate.sh/v1alpha1, kind: Gate, name: source, namespace: ` + namespace + `}`
	}
	const (
		theNote  = `{jsonPointer: {pointer: /status/outputs/note, value: hello}}`
		theKey   = `{jsonPointer: {pointer: /data/key, value: dmFsdWU=}}`
		isOpened = `{matchCondition: {type: Opened}}`
	)
	return []readCase{
		{"own-gate", strictMode, On(source(own), isOpened)},
		{"own-gate-outputs", strictMode, On(source(own), theNote)},

		{"own-existence", guardedMode, On(named("ConfigMap", own, "a"))},
		{"own-contents", guardedMode, On(named("ConfigMap", own, "a"), IsLit, `{cel: "has(object.data.id)"}`)},
		{"own-unique", guardedMode, On(named("ConfigMap", own, "a"), `{when: [{field: data.id, operator: unique, scope: Namespace}]}`)},
		{"own-secret-existence", guardedMode, On(named("Secret", own, "key"))},
		{"other-existence", guardedMode, On(named("ConfigMap", other, "a"))},
		{"own-labels", guardedMode, On(`{apiVersion: v1, kind: ConfigMap, namespace: ` + own + `, labelSelector: {matchLabels: {app: lamp}}}`)},
		{"other-absence", guardedMode, On(named("ConfigMap", other, "gone"), `{atMost: {count: 0}}`)},
		{"other-condition", guardedMode, On(widget, `{matchCondition: {type: Ready}}`)},
		{"other-ready", guardedMode, On(widget, `{ready: {}}`)},
		{"other-gate", guardedMode, On(source(other), isOpened)},
		{"other-gates", guardedMode, On(`{apiVersion: gate.sh/v1alpha1, kind: Gate, namespace: `+other+`}`, isOpened)},
		{"other-gate-status", guardedMode, On(source(other), `{jsonPointer: {pointer: /status/state, value: Opened}}`)},
		{"cluster-existence", guardedMode, On(named("Namespace", own, other))},
		{"cluster-ready", guardedMode, On(named("Namespace", own, other), `{ready: {}}`)},

		{"other-count", openMode, On(`{apiVersion: v1, kind: ConfigMap, namespace: `+other+`}`, `{atLeast: {count: 1}}`)},
		{"other-labels", openMode, On(`{apiVersion: v1, kind: ConfigMap, namespace: ` + other + `, labelSelector: {matchLabels: {app: lamp}}}`)},
		{"other-all-ready", openMode, On(`{apiVersion: e2e.example/v1, kind: Widget, namespace: `+other+`}`, `{ready: {}}`)},
		{"other-status", openMode, On(widget, `{jsonPointer: {pointer: /status/phase, value: Up}}`)},
		{"cluster-status", openMode, On(named("Namespace", own, other), `{jsonPointer: {pointer: /status/phase, value: Active}}`)},
		{"cluster-labels", openMode, On(`{apiVersion: v1, kind: Namespace, labelSelector: {matchLabels: {kubernetes.io/metadata.name: ` + other + `}}}`)},
		{"own-secret-contents", openMode, On(named("Secret", own, "key"), theKey)},
		{"own-secret-object", openMode, On(named("Secret", own, "key")) + `when: [{field: targets.Target1.object.data.key, exists: true}]`},
		{"other-secret-existence", openMode, On(named("Secret", other, "key"))},
		{"other-secret-contents", openMode, On(named("Secret", other, "key"), theKey)},
		{"other-spec", openMode, On(widget, `{jsonPointer: {pointer: /spec/size, value: 1}}`)},
		{"other-when", openMode, On(widget, `{when: [{field: status.phase, equals: Up}]}`)},
		{"other-cel", openMode, On(widget, `{cel: "object.status.phase == 'Up'"}`)},
		{"other-fail-when", openMode, Targets(`{selector: ` + widget + `, failWhen: [{field: spec.size, equals: 2}]}`)},
		{"other-object", openMode, On(widget) + `when: [{field: targets.Target1.object.spec.size, equals: 1}]`},
		{"other-template", openMode, On(widget) + `when: [{field: "{{ .targets.Target1.object.spec.size }}", equals: 1}]`},
		{"other-gate-outputs", openMode, On(source(other), theNote)},
		{"cluster-contents", openMode, On(named("Namespace", own, other), `{when: [{field: metadata.uid, exists: true}]}`)},
		{"cluster-unique", openMode, On(named("ConfigMap", own, "a"), `{when: [{field: data.id, operator: unique}]}`)},
		{"cluster-unique-gate", openMode, "params: {slot: " + own + "}\nwhen: [{field: spec.params.slot, operator: unique}]"},
	}
}

// TestTenancyModes needs ClusterGates and cluster-wide reads, so the modes take turns on one control plane.
func TestTenancyModes(t *testing.T) {
	cluster := Dedicated(t).Plane
	serve := func(s *Sandbox, flags ...string) {
		s.T.Cleanup(func() { Must(s.T, deleteAllGates(cluster)) })
		Eventually(s.T, s.Launch(s.Kubeconfig, nil, append(flags, "--namespaces=")...).Ready)
	}
	// callers returns a Gate and a ClusterGate that open if they can reach the endpoint.
	callers := func(s *Sandbox, endpoint *listener) []Gate {
		spec := `external: [{name: probe, url: "` + endpoint.URL + `/ok"}]`
		return []Gate{s.Gate("caller", spec), s.ClusterGate("caller", spec)}
	}

	for rank, mode := range tenancyModes {
		t.Run(mode+" decides who reads what", func(t *testing.T) {
			plain, granted, admin, other := cluster.Sandbox(t), cluster.Sandbox(t), cluster.Sandbox(t), cluster.Sandbox(t)
			for _, s := range []*Sandbox{plain, granted, admin, other} {
				furnish(s)
			}
			grantEverything(granted, "get, list")
			var allowed, refused []Gate
			for _, c := range readCases(plain.NS, other.NS) {
				if g := plain.Gate(c.name, c.spec); slices.Index(tenancyModes, c.needs) <= rank {
					allowed = append(allowed, g)
				} else {
					refused = append(refused, g)
				}
			}
			for _, c := range readCases(granted.NS, other.NS) {
				allowed = append(allowed, granted.Gate(c.name, c.spec))
			}
			for _, c := range readCases(admin.NS, other.NS) {
				allowed = append(allowed, admin.ClusterGate(c.name, c.spec))
			}
			serve(plain, "--tenancy="+mode)
			for _, g := range allowed {
				g.WaitOpened()
			}
			for _, g := range refused {
				waitRefused(g)
				g.WaitReason(Unknown)
				g.AssertStates(Closed)
			}

			endpoint := listen(t)
			for _, g := range callers(granted, endpoint) {
				AssertContains(t, g.WaitReason("ExternalCallFailed").Message(), "--external-allow")
			}
			AssertEqual(t, "loopback was reached with no CIDR", endpoint.hasHeard("/"), false)
		})

		t.Run(mode+" lets every gate read with what grants prints", func(t *testing.T) {
			s := cluster.Sandbox(t)
			serve(s, "--tenancy="+mode)
			testGrantsOpenEveryGate(s, cluster.Sandbox(t), mode)
		})

		t.Run(mode+" lets everyone call a listed CIDR", func(t *testing.T) {
			s, endpoint := cluster.Sandbox(t), listen(t)
			serve(s, "--tenancy="+mode, allowLoopback)
			for _, g := range callers(s, endpoint) {
				g.WaitOpened()
			}
			AssertEqual(t, "the endpoint was reached", endpoint.hasHeard("/ok"), true)
		})
	}
}

func deleteAllGates(p *Plane) error {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	out, err := p.Kubectl(ctx, "delete", "gates,clustergates", "--all", "--all-namespaces", "--wait=false").CombinedOutput()
	return Expect(err == nil, "delete all gates: %v\n%s", err, out)
}
