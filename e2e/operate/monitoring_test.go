package operate

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"sigs.k8s.io/yaml"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

var monitoringDir = filepath.Join(Root, "manifests", "monitoring")

func monitoringText(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	Must(t, err)
	return string(text)
}

func readMonitoring(t *testing.T, name string, into any) {
	t.Helper()
	Must(t, yaml.Unmarshal([]byte(monitoringText(t, monitoringDir, name)), into))
}

func prometheusFile(t *testing.T, content any) string {
	t.Helper()
	text, err := yaml.Marshal(content)
	Must(t, err)
	path := filepath.Join(t.TempDir(), "prometheus.yaml")
	Must(t, os.WriteFile(path, text, 0o600))
	return path
}

// startPrometheus scrapes the replicas with the labels that the ServiceMonitor would give them.
func startPrometheus(t *testing.T, replicas ...*replica) Prometheus {
	t.Helper()
	var monitor struct {
		Spec struct {
			JobLabel  string
			Selector  struct{ MatchLabels map[string]string }
			Endpoints []struct{ HonorLabels bool }
		}
	}
	readMonitoring(t, "servicemonitor.yaml", &monitor)
	var addrs []string
	for _, r := range replicas {
		addrs = append(addrs, r.MetricsAddr)
	}
	return StartPrometheus(t, testenv.Scrape{
		Job: monitor.Spec.Selector.MatchLabels[monitor.Spec.JobLabel], HonorLabels: monitor.Spec.Endpoints[0].HonorLabels,
		Targets: addrs, Labels: map[string]string{"namespace": "gate-system"},
	})
}

// dashboardQueries lists the queries of all panels and variables, with the variables filled in.
func dashboardQueries(t *testing.T, namespace, instance string) (queries []string) {
	t.Helper()
	var dashboard struct {
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr string }
		}
		Templating struct {
			List []struct{ Type, Query string }
		}
	}
	readMonitoring(t, "dashboard.json", &dashboard)
	fill := strings.NewReplacer("$namespace", namespace, "$instance", instance, "$__rate_interval", "5m")
	for _, panel := range dashboard.Panels {
		Must(t, Expect(panel.Type == "row" || len(panel.Targets) > 0, "the panel %q has no query", panel.Title))
		for _, target := range panel.Targets {
			queries = append(queries, fill.Replace(target.Expr))
		}
	}
	labelValues := regexp.MustCompile(`^label_values\((.+)\}, (\w+)\)$`)
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			queries = append(queries, labelValues.ReplaceAllString(variable.Query, `$1, $2!=""}`))
		}
	}
	Must(t, Expect(len(queries) > 0, "the dashboard has no queries"))
	return queries
}

// releases gives each shard a gate in each stage of one, and returns how many that makes.
func (f *fleet) releases() (gates int) {
	const always = `when: [{field: metadata.name, exists: true}]`
	f.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: soaking}, spec: {rules: {consolidation: {for: 1d}, ` + always + `}}}`)
	f.Apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}`)
	for index := range f.layout.Shards {
		for name, spec := range map[string]string{
			"soaking": "className: soaking", "unapproved": "when: [{approval: {}}]", "forced": always + ", override: {state: Opened}",
			"guarding": always + ", guards: [{kind: Deployment}]", "stuck": always + ", allowRollback: {for: 1h, whenFailed: absent}",
		} {
			f.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: ` + f.nameIn(index, name) + `}, spec: {revision: v1, ` + spec + `}}`)
			gates++
		}
		f.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: pod-%d}, spec: {schedulingGates: [{name: gate.sh/%s}], containers: [{name: app, image: app}]}}`, index, f.nameIn(index, "soaking")))
	}
	return gates
}

func TestPrometheusScrapesTwoReplicas(t *testing.T) {
	f := newFleet(Dedicated(t, Heavy), 2)
	f.flags = []string{"--namespaces=", "--release-pods"}
	a, b := f.join(), f.join()
	f.waitBalanced(a, b)
	prom := startPrometheus(t, a, b)
	defer a.proxy.Fail(func(r testenv.Request) bool { return r.IsWrite() && strings.Contains(r.Path, "/gaterecords") }, http.StatusForbidden)()

	p := f.probes()
	for index := range f.layout.Shards {
		f.Gate(f.nameIn(index, "blocked"), OnLamp("absent")).WaitNotMet()
	}
	invalid := f.Gate("invalid", On(`{apiVersion: v1, kind: ConfigMap}`, `{cel: "1 +"}`))
	invalid.WaitReason("InvalidSpec")
	f.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateNotifier, metadata: {name: chat}, spec: {urlFrom: {secretKeyRef: {name: absent, key: url}}}}`)
	f.Apply(`{apiVersion: gate.sh/v1alpha1, kind: RemoteCluster, metadata: {name: staging}, spec: {server: "https://127.0.0.1:1", tokenFrom: {secretRef: {namespace: $NS, name: absent, key: token}}}}`)
	f.ClusterGate("wide", On(`{apiVersion: v1, kind: Namespace, name: $NS}`)).WaitOpened()
	f.PrometheusSource("", prom.URL(), `namespaceSelector: {}`)
	for index := range f.layout.Shards {
		f.Gate(f.nameIn(index, "measured"), `when: [{promql: {source: $NS, query: "vector(1)", interval: 1s}, min: 1}]`).WaitOpened()
	}
	total := len(p.reacting) + len(p.steady) + 2*f.layout.Shards + 2 + f.releases()
	prom.WaitValues(t, `sum(up)`, "2")

	t.Log("every dashboard query returns data, for everything and for one namespace on one replica")
	pending := slices.Concat(dashboardQueries(t, ".*", ".*"), dashboardQueries(t, f.NS, a.MetricsAddr))
	Eventually(t, func() error {
		p.flip()
		var errs []error
		pending = slices.DeleteFunc(pending, func(query string) bool {
			values, err := prom.Values(query)
			errs = append(errs, err, Expect(len(values) > 0, "no data for %s", query))
			return len(values) > 0
		})
		return errors.Join(errs...)
	})

	t.Log("the alerts read series that exist")
	for _, alert := range shippedAlerts(t) {
		for _, name := range regexp.MustCompile(`gate_\w+`).FindAllString(alert.Expr, -1) {
			prom.WaitValues(t, `group(`+name+`{job="gate-controller"})`, "1")
		}
	}

	t.Log("the series pass the linter, and the manual lists them")
	manual := monitoringText(t, Root, "docs/operating/monitoring.md")
	for _, r := range []*replica{a, b} {
		page, err := Get(r.MetricsAddr, "/metrics")
		Must(t, err)
		problems, err := promlint.New(strings.NewReader(page)).Lint()
		Must(t, err)
		for _, problem := range problems {
			t.Errorf("%s: %s", problem.Metric, problem.Text)
		}
		for _, match := range regexp.MustCompile(`(?m)^# TYPE ((?:gate|workqueue|rest_client)_\w+) (\w+)`).FindAllStringSubmatch(page, -1) {
			if row := "| `" + match[1] + "` | " + match[2] + " |"; !strings.Contains(manual, row) {
				t.Errorf("docs/operating/monitoring.md has no row %s", row)
			}
		}
		if strings.Contains(page, f.called.URL) {
			t.Errorf("a call's URL is in the metrics:\n%s", page)
		}
	}

	t.Log("each gate is reported once, under its own namespace")
	prom.WaitValues(t, `sum(gate_gates)`, fmt.Sprint(total))
	prom.WaitValues(t, `count(gate_state)`, fmt.Sprint(total))
	prom.WaitValues(t, `count(sum by (instance) (gate_gates) > 0)`, "2")
	prom.WaitValues(t, `sum(gate_gates{namespace=""})`, "1")
	prom.WaitValues(t, fmt.Sprintf(`sum(gate_stalled_gates{namespace=%q})`, f.NS), "1")

	prom.WaitValues(t, `sum(gate_waiting_releases{blocker="soak"}) + sum(gate_soaking_gates{clock="running"})`, fmt.Sprint(2*f.layout.Shards))

	t.Log("a deleted gate's series go")
	const itsSeries = `count({__name__=~"gate_.+", name="invalid"})`
	prom.WaitValues(t, itsSeries, "2")
	invalid.Delete()
	prom.WaitValues(t, itsSeries)
	prom.WaitValues(t, `gate_stalled_gates > 0`)
	prom.WaitValues(t, `sum(gate_gates)`, fmt.Sprint(total-1))

	t.Log("the series follow a shard to its next owner")
	Must(t, b.ShutDown())
	prom.WaitValues(t, fmt.Sprintf(`sum(gate_gates{instance=%q})`, a.MetricsAddr), fmt.Sprint(total-1))
	prom.WaitValues(t, `count(gate_state)`, fmt.Sprint(total-1))
}

func TestPerGateSeriesCanBeTurnedOff(t *testing.T) {
	s := Isolated(t)
	c := s.Start(s.Proxy(), "--metrics-per-gate=false")
	s.Gate("blocked", OnLamp("absent")).WaitNotMet()
	Eventually(t, func() error {
		count, _ := c.Metric(t, "gate_gates", fmt.Sprintf("reason=%q", NotMet))
		return Expect(count == 1, "gate_gates = %v, want 1", count)
	})
	for _, name := range []string{"gate_state", "gate_last_transition_timestamp_seconds"} {
		if _, found := c.Metric(t, name); found {
			t.Errorf("%s is still there", name)
		}
	}
}

func TestProfilesAreServedOnlyWhereAsked(t *testing.T) {
	s := Isolated(t)
	addr, err := testenv.FreeAddr()
	Must(t, err)
	profiled := s.Start(s.Proxy(), "--pprof-bind-address="+addr)
	Eventually(t, func() error {
		page, err := Get(addr, "/debug/pprof/goroutine?debug=1")
		return errors.Join(err, Expect(strings.Contains(page, "goroutine profile"), "not a profile: %s", page))
	})
	for _, other := range []string{SharedController.MetricsAddr, SharedController.ProbeAddr, profiled.MetricsAddr, profiled.ProbeAddr} {
		_, err := Get(other, "/debug/pprof/")
		AssertContains(t, fmt.Sprint(err), "404")
	}
}

type alertRule struct {
	Alert, Expr string
	Annotations map[string]string
}

func shippedAlerts(t *testing.T) (alerts []alertRule) {
	t.Helper()
	var rules struct {
		Spec struct{ Groups []struct{ Rules []alertRule } }
	}
	readMonitoring(t, "rules.yaml", &rules)
	for _, group := range rules.Spec.Groups {
		alerts = append(alerts, group.Rules...)
	}
	Must(t, Expect(len(alerts) > 0, "there are no alerts"))
	return alerts
}

func TestEveryAlertHasARunbookEntry(t *testing.T) {
	t.Parallel()
	runbook := monitoringText(t, Root, "docs/operating/runbook.md")
	for _, alert := range shippedAlerts(t) {
		AssertContains(t, runbook, "\n## "+alert.Alert+"\n")
		AssertEqual(t, "the runbook annotation", alert.Annotations["runbook"], "docs/operating/runbook.md#"+strings.ToLower(alert.Alert))
	}
}

func TestMonitoringManifestsRender(t *testing.T) {
	AssertContains(t, Shared(t).RunKubectl("kustomize", monitoringDir),
		"kind: ServiceMonitor", "kind: PrometheusRule", "namespace: gate-system", `grafana_dashboard: "1"`, "gate-controller.json:")
}

// alertCases have one sample a minute, in promtool's notation, and are judged after 30 minutes, or at lateAlerts.
var alertCases = []struct {
	alert, when string
	fires       bool
	series      map[string]string
}{
	{"GateControllerDown", "every scrape fails", true, map[string]string{`up{instance="a"}`: "1x20 0x9"}},
	{"GateControllerDown", "there is no target", true, nil},
	{"GateControllerDown", "one replica is left", false, map[string]string{`up{instance="a"}`: "0x30", `up{instance="b"}`: "1x30"}},
	{"GateShardUnowned", "nobody takes a shard over", true, map[string]string{
		`gate_shard_owned{instance="a",shard="0"}`: "1x25 0x4", `gate_shard_owned{instance="b",shard="0"}`: "0x30", `gate_shard_owned{instance="b",shard="1"}`: "1x30",
	}},
	{"GateShardUnowned", "a shard is handed over", false, map[string]string{
		`gate_shard_owned{instance="a",shard="0"}`: "1x20 0x9", `gate_shard_owned{instance="b",shard="0"}`: "0x21 1x8",
	}},
	{"GateStatusWritesFailing", "a third of the writes fail", true, map[string]string{
		`gate_status_writes_total{outcome="error"}`: "0+5x30", `gate_status_writes_total{outcome="success"}`: "0+10x30",
	}},
	{"GateStatusWritesFailing", "writes often conflict and seldom fail", false, map[string]string{
		`gate_status_writes_total{outcome="error"}`: "0+1x30", `gate_status_writes_total{outcome="conflict"}`: "0+50x30",
	}},
	{"GateStatusWritesFailing", "nothing is written", false, map[string]string{`gate_status_writes_total{outcome="error"}`: "7x30"}},
	{"GateWatchStale", "a watch stays broken", true, map[string]string{`gate_informers_unhealthy{kind="Pod"}`: "0x20 1x9"}},
	{"GateWatchStale", "a watch has only just broken", false, map[string]string{`gate_informers_unhealthy{kind="Pod"}`: "0x28 1x1"}},
	{"GateReactionsSlow", "a tenth of the reactions are slow", true, map[string]string{
		`gate_reaction_duration_seconds_bucket{le="1"}`: "0+90x30", `gate_reaction_duration_seconds_bucket{le="10"}`: "0+100x30", `gate_reaction_duration_seconds_bucket{le="+Inf"}`: "0+100x30",
	}},
	{"GateReactionsSlow", "one reaction in a thousand is slow", false, map[string]string{
		`gate_reaction_duration_seconds_bucket{le="1"}`: "0+999x30", `gate_reaction_duration_seconds_bucket{le="10"}`: "0+1000x30", `gate_reaction_duration_seconds_bucket{le="+Inf"}`: "0+1000x30",
	}},
	{"GatePrometheusSourceFailing", "a source times out", true, map[string]string{
		`gate_promql_queries_total{source="default",outcome="error"}`: "0+2x30", `gate_promql_queries_total{source="default",outcome="success"}`: "9x30",
	}},
	{"GatePrometheusSourceFailing", "a source refuses its token", true, map[string]string{`gate_promql_queries_total{source="default",outcome="refused"}`: "0+2x30"}},
	{"GatePrometheusSourceFailing", "a tenant's queries are wrong, and few time out", false, map[string]string{
		`gate_promql_queries_total{source="default",outcome="unusable"}`: "0+90x30", `gate_promql_queries_total{source="default",outcome="error"}`: "0+1x30",
	}},
	{"GateStalled", "a gate stays stalled through a handover", true, map[string]string{
		`gate_stalled_gates{instance="a",namespace="shop"}`: "1x24 stale", `gate_stalled_gates{instance="b",namespace="shop"}`: "_x25 1x5",
	}},
	{"GateStalled", "the gate has recovered", false, map[string]string{`gate_stalled_gates{namespace="shop"}`: "1x25 0x4"}},
	{"GateInError", "a ClusterGate cannot be judged", true, map[string]string{`gate_gates{reason="EvaluationError"}`: "1x30"}},
	{"GateInError", "a call keeps failing", true, map[string]string{`gate_gates{namespace="shop",reason="ExternalCallFailed"}`: "1x30"}},
	{"GateInError", "gates merely wait, or have only just met an error", false, map[string]string{
		`gate_gates{reason="GateConditionNotMet"}`: "9x30", `gate_gates{reason="EvaluationError"}`: "_x25 1x5",
	}},
	{"GateBudgetNearlyUsed", "a namespace wants more than it may have", true, map[string]string{
		`gate_budget_limit{namespace="gate-system",budget="reads"}`: "100x30", `gate_budget_wanted{namespace="shop",budget="reads"}`: "101x30",
	}},
	{"GateBudgetNearlyUsed", "each of two replicas has half of a budget in use", false, map[string]string{
		`gate_budget_limit{budget="reads"}`: "100x30", `gate_budget_limit{budget="gate_bytes"}`: "1x30",
		`gate_budget_wanted{instance="a",namespace="shop",budget="reads"}`: "50x30", `gate_budget_wanted{instance="b",namespace="shop",budget="reads"}`: "50x30",
	}},
	{"GateFlapping", "a gate changes every minute, through a handover", true, map[string]string{
		`gate_last_transition_timestamp_seconds{instance="a",name="g"}`: "0+60x26 stale", `gate_last_transition_timestamp_seconds{instance="b",name="g"}`: "_x27 1620+60x3",
	}},
	{"GateFlapping", "a gate closes and opens once", false, map[string]string{`gate_last_transition_timestamp_seconds{name="g"}`: "0x19 1200 1260x9"}},
	{"GateInError", "a class is missing", true, map[string]string{`gate_gates{namespace="shop",reason="ClassNotFound"}`: "1x30"}},
	{"GateClassInvalid", "an edit has broken a class", true, map[string]string{`gate_class_valid{name="staging"}`: "1x20 0x9"}},
	{"GateClassInvalid", "it was mended at once", false, map[string]string{`gate_class_valid{name="staging"}`: "1x26 0x1 1x1"}},
	{"GatePodReleasesFailing", "a patch is refused again and again", true, map[string]string{`gate_pod_releases_total{outcome="error"}`: "0+6x30"}},
	{"GatePodReleasesFailing", "one patch has failed", false, map[string]string{`gate_pod_releases_total{outcome="error"}`: "0x19 1x10", `gate_pod_releases_total{outcome="success"}`: "0+6x30"}},
	{"GateNotEnforced", "a policy is missing", true, map[string]string{`gate_unenforced_gates{namespace="shop"}`: "_x10 2x20"}},
	{"GateNotEnforced", "the namespace has got its label", false, map[string]string{`gate_unenforced_gates{namespace="shop"}`: "2x28 stale"}},
	{"GateRecordsFailing", "a quota is full", true, map[string]string{`gate_unrecorded_gates{namespace="shop"}`: "_x10 2x20"}},
	{"GateRecordsFailing", "the API server was away for a moment", false, map[string]string{`gate_unrecorded_gates{namespace="shop"}`: "_x24 2x3 stale"}},
	{"GateReleaseStuck", "an update lacks its grant", true, map[string]string{`gate_stuck_gates{namespace="shop",condition="Updated"}`: "_x10 1x20"}},
	{"GateReleaseStuck", "the grant came soon", false, map[string]string{`gate_stuck_gates{namespace="shop",condition="Updated"}`: "_x20 1x3 stale"}},
	{"GateRemoteClusterDown", "its token has expired", true, map[string]string{`gate_remote_cluster_ready{name="staging"}`: "1x10 0x20"}},
	{"GateRemoteClusterDown", "its API server has restarted", false, map[string]string{`gate_remote_cluster_ready{name="staging"}`: "1x20 0x2 1x8"}},
	{"GateNotifierFailing", "its URL has been revoked", true, map[string]string{`gate_notifier_failing{namespace="shop",name="chat"}`: "0x10 1x20"}},
	{"GateNotifierFailing", "its receiver was away for a moment", false, map[string]string{`gate_notifier_failing{namespace="shop",name="chat"}`: "0x20 1x5 0x5"}},
	{"GateSoakStopped", "a clock stands still", true, map[string]string{`gate_soaking_gates{namespace="shop",clock="stopped"}`: "1x30"}},
	{"GateSoakStopped", "one runs, and one has only just stopped", false, map[string]string{
		`gate_soaking_gates{namespace="shop",clock="running"}`: "1x30", `gate_soaking_gates{namespace="shop",clock="stopped"}`: "_x25 1x5",
	}},
	{"GateApprovalPending", "nobody approves", true, map[string]string{`gate_waiting_releases{namespace="shop",blocker="approval"}`: "1x300"}},
	{"GateApprovalPending", "a release has waited for staging most of the time", false, map[string]string{
		`gate_waiting_releases{namespace="shop",blocker="target"}`: "1x269 stale", `gate_waiting_releases{namespace="shop",blocker="approval"}`: "_x270 1x30",
	}},
	{"GateLeftOpenByHand", "an override is forgotten", true, map[string]string{`gate_gates{namespace="shop",state="Opened",reason="Overridden"}`: "1x300"}},
	{"GateLeftOpenByHand", "a freeze lasts, and a hotfix passes", false, map[string]string{
		`gate_gates{namespace="shop",state="Closed",reason="Overridden"}`: "1x300", `gate_gates{namespace="shop",state="Opened",reason="Overridden"}`: "_x240 1x60",
	}},
}

var lateAlerts = map[string]string{"GateApprovalPending": "5h", "GateLeftOpenByHand": "5h"}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	t.Parallel()
	type fields = map[string]any
	var tests []fields
	covered := map[string]bool{}
	for _, c := range alertCases {
		covered[fmt.Sprint(c.alert, c.fires)] = true
		var input, want []fields
		for series, values := range c.series {
			input = append(input, fields{"series": strings.Replace(series, "{", `{job="gate-controller",`, 1), "values": values})
		}
		if c.fires {
			want = []fields{{"labels": "{}", "value": 1}}
		}
		// promtool's report quotes the query, and so the comment that names the case.
		query := fmt.Sprintf(`count(ALERTS{alertname=%q, alertstate="firing"}) # when %s`, c.alert, c.when)
		tests = append(tests, fields{
			"interval": "1m", "input_series": input,
			"promql_expr_test": []fields{{"expr": query, "eval_time": cmp.Or(lateAlerts[c.alert], "30m"), "exp_samples": want}},
		})
	}
	for _, alert := range shippedAlerts(t) {
		for _, fires := range []bool{true, false} {
			if !covered[fmt.Sprint(alert.Alert, fires)] {
				t.Errorf("%s has no case with fires = %t", alert.Alert, fires)
			}
		}
	}
	var rules struct{ Spec fields }
	readMonitoring(t, "rules.yaml", &rules)
	file := prometheusFile(t, fields{"rule_files": []string{prometheusFile(t, rules.Spec)}, "tests": tests})
	if out, err := exec.CommandContext(t.Context(), Tool(t, "promtool"), "test", "rules", file).CombinedOutput(); err != nil {
		t.Errorf("promtool test rules: %v\n%s", err, out)
	}
}
