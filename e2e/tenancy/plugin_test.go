package tenancy

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	. "gate.sh/controller/e2e/harness"
)

// grants runs the command as an administrator.
func grants(s *Sandbox, flags ...string) (manifests, warnings string) {
	s.T.Helper()
	cmd := exec.CommandContext(s.T.Context(), filepath.Join(BinDir, "kubectl-gate"), append([]string{"grants", "--kubeconfig=" + s.Kubeconfig, "-n", s.NS}, flags...)...)
	var errOut strings.Builder
	cmd.Stderr = &errOut
	out, err := cmd.Output()
	Must(s.T, Expect(err == nil, "grants %q: %v\n%s", flags, err, &errOut))
	return string(out), errOut.String()
}

// rulesOf describes each role among the manifests, in order.
func rulesOf(t *testing.T, manifests string) (rules []string) {
	t.Helper()
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		var role rbacv1.Role
		Must(t, yaml.Unmarshal([]byte(document), &role))
		for _, r := range role.Rules {
			rules = append(rules, fmt.Sprint(role.Labels["gate.sh/grant"], " ", role.Namespace, " ", r.Verbs, r.Resources, r.ResourceNames))
		}
	}
	slices.Sort(rules)
	return rules
}

// applyGrants returns once the API server goes by them, and so nothing is left to print.
func applyGrants(s *Sandbox, flags ...string) {
	s.T.Helper()
	manifests, _ := grants(s, flags...)
	kubectlApply(s, manifests)
	Eventually(s.T, func() error {
		left, _ := grants(s, flags...)
		return Expect(left == "", "what is granted is printed again:\n%s", left)
	})
}

func kubectlApply(s *Sandbox, manifests string, flags ...string) {
	s.T.Helper()
	cmd := s.Kubectl(s.T.Context(), append([]string{"apply", "-f", "-"}, flags...)...)
	cmd.Stdin = strings.NewReader(manifests)
	out, err := cmd.CombinedOutput()
	Must(s.T, Expect(err == nil, "apply: %v\n%s\n%s", err, out, manifests))
}

// testGrantsOpenEveryGate needs a cluster to itself, whose controller has this mode.
func testGrantsOpenEveryGate(s, other *Sandbox, mode string) {
	furnish(s)
	furnish(other)
	var gates []Gate
	for _, c := range readCases(s.NS, other.NS) {
		gates = append(gates, s.Gate(c.name, c.spec))
	}
	if mode == openMode {
		manifests, _ := grants(other, "-A", "--tenancy="+mode)
		AssertEqual(s.T, "grants where none is needed", manifests, "")
	} else {
		applyGrants(other, "-A", "--tenancy="+mode)
	}
	for _, g := range gates {
		g.WaitOpened()
	}
}

func TestGrantsAreTheLeastAndSayWhoNeedsThem(t *testing.T) {
	s := Isolated(t)
	other := s.Sandbox(t)
	const isUp = `{jsonPointer: {pointer: /status/phase, value: Up}}`
	widget := func(name string) string {
		return `{apiVersion: e2e.example/v1, kind: Widget, namespace: ` + other.NS + `, name: "` + name + `"}`
	}
	s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: $NS}, spec: {parameters: [{name: app, type: string, default: web}],
		rules: {targets: [{selector: ` + widget("{{ .gate.spec.params.app }}") + `, validators: [` + isUp + `]}]}}}`)
	s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: of-class}, spec: {className: $NS}}`)
	s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: classless}, spec: {className: absent}}`)
	gatesFor(s, "g", map[string]string{
		"same":     On(widget("web"), isUp),
		"free":     On(widget("free"), `{ready: {}}`),
		"labels":   On(`{apiVersion: v1, kind: Pod, namespace: ` + other.NS + `, labelSelector: {matchLabels: {app: a}}}`),
		"cluster":  On(named("Namespace", s.NS, other.NS), isUp),
		"prying":   On(named("Secret", other.NS, "key")),
		"text":     On(widget(`a\n---\nkind: Oops\u202e`), `{cel: "true"}`),
		"invalid":  BadLabel,
		"unserved": On(`{apiVersion: absent.example/v1, kind: Thing, namespace: ` + other.NS + `}`),
		"unlisted": On(`{apiVersion: authentication.k8s.io/v1, kind: TokenReview}`),
		"nowhere":  On(`{apiVersion: v1, kind: Pod, namespace: nowhere}`),
	})

	manifests, warnings := grants(s)
	sensitive := []string{
		"sensitive " + other.NS + " [get] [secrets] [key]",
		"sensitive " + other.NS + " [get] [widgets] [a\n---\nkind: Oops\u202e]",
	}
	AssertEqual(t, "the rules", rulesOf(t, manifests), append([]string{
		"routine  [get] [namespaces] [" + other.NS + "]",
		"routine " + other.NS + " [get] [widgets] [web]",
		"routine " + other.NS + " [list] [pods] []",
	}, sensitive...))
	AssertContains(t, manifests, "#   Gate "+s.NS+"/g-same\n#   Gate "+s.NS+"/of-class\n")
	AssertEqual(t, "a bidi character", strings.Contains(manifests+warnings, "\u202e"), false)
	AssertContains(t, warnings, "/g-prying", "get secrets \"key\" in "+other.NS, "/g-text", "/g-invalid", "/classless", "/g-unserved", "/g-unlisted", "namespace nowhere")
	AssertEqual(t, "a warning about a read of status", strings.Contains(warnings, "/g-same"), false)
	again, _ := grants(s)
	AssertEqual(t, "a second run", again, manifests)

	kubectlApply(s, manifests, "-l", "gate.sh/grant=routine")
	Eventually(t, func() error {
		left, _ := grants(s)
		return Expect(slices.Equal(rulesOf(t, left), sensitive), "left to grant:\n%s", left)
	})

	t.Log("a later grant takes no earlier one away")
	s.Gate("later", On(widget("cart"), isUp))
	applyGrants(s)
}

func TestGrantsCoverTokensUnderStrict(t *testing.T) {
	s, other, _, _ := neighbours(t, "--tenancy=strict", "--grant-refresh=1s", allowLoopback)
	call := func(ref string) string {
		return `external: [{name: probe, url: "` + listen(t).URL + `/ok", tokenFrom: {secretKeyRef: {key: key, ` + ref + "}}}]\nconsolidation: {delay: 1s}"
	}
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: key, annotations: {gate.sh/allowed-hosts: 127.0.0.1}}, stringData: {key: sesame}}`)
	g := s.Gate("g", call("name: key"))
	s.Gate("foreign", call("name: theirs, namespace: "+other.NS))
	waitRefused(g)

	manifests, _ := grants(s)
	AssertEqual(t, "under guarded", manifests, "")
	manifests, _ = grants(s, "--tenancy=strict")
	AssertEqual(t, "under strict", rulesOf(t, manifests), []string{"sensitive " + s.NS + " [get] [secrets] [key]"})
	applyGrants(s, "--tenancy=strict")
	g.WaitOpened()
}

func TestGrantsWarnOfTheBudgetForReads(t *testing.T) {
	s := Isolated(t)
	for i := range 2 {
		var targets []string
		for j := range 50 {
			targets = append(targets, `{selector: `+named("Pod", "default", fmt.Sprint("p-", i, "-", j))+`, validators: [{jsonPointer: {pointer: /status/phase, value: Up}}]}`)
		}
		s.Gate(fmt.Sprint("g-", i), Targets(targets...))
		_, warnings := grants(s)
		AssertEqual(t, "a warning in "+warnings, strings.Contains(warnings, "--reads-per-namespace=101"), i == 1)
	}
}
