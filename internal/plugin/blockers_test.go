package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic/fake"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/labels"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/internal/testing/scripted"
)

var friday = time.Date(2026, 6, 5, 12, 0, 0, 0, time.UTC)

// gateDoc takes NAME or NAMESPACE/NAME, which other members of the metadata may follow.
func gateDoc(name, spec string) string {
	namespace, rest, found := strings.Cut(name, "/")
	if !found || strings.Contains(namespace, ",") {
		namespace, rest = "shop", name
	}
	return fmt.Sprintf("apiVersion: gate.sh/v1alpha1\nkind: Gate\nmetadata: {namespace: %s, name: %s}\nspec: {%s}\n---\n", namespace, rest, spec)
}

func podDoc(name, app, ready string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {namespace: shop, name: %s, labels: {app: %s}}\nstatus: {conditions: [{type: Ready, status: %q}]}\n---\n", name, app, ready)
}

func onPod(selector string) string {
	return "{selector: {apiVersion: v1, kind: Pod, namespace: shop, " + selector + "}, validators: [{matchCondition: {type: Ready}}]}"
}

func onGate(selector string) string {
	return "{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, namespace: shop, " + selector + "}, validators: [{matchCondition: {type: Opened}}]}"
}

func targets(each ...string) string { return "targets: [" + strings.Join(each, ", ") + "]" }

// judged has the evaluator write the statuses, so that its blockers and what reads them cannot drift apart.
func judged(t *testing.T, documents, flags string) (gates []string) {
	t.Helper()
	code, out, errOut := run(t, documents, "eval --local -f - -o json --at "+friday.Format(time.RFC3339)+" "+flags)
	if code == int(exitInvalid) {
		t.Fatal(errOut)
	}
	for _, item := range gjson.Get(out, "items").Array() {
		gates = append(gates, item.Raw)
	}
	return gates
}

func reportOn(t *testing.T, gates []string, selector string, now time.Time) *inspect.Report {
	t.Helper()
	server := scripted.New()
	for _, gate := range gates {
		server.Put(gate)
	}
	asked, _ := labels.Parse(selector)
	finder := func() *inspect.Finder {
		return inspect.NewFinder(fake.NewSimpleDynamicClient(runtime.NewScheme()), nil)
	}
	s, err := inspect.NewSurvey(server.Config(), finder, "", asked, func(text string) { t.Error(text) })
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	listErr := s.List(t.Context())
	report, err := s.Trace(t.Context(), now)
	if err := errors.Join(listErr, err); err != nil {
		t.Fatal(err)
	}
	return report
}

func rows(report *inspect.Report) (all []string) {
	for _, b := range report.Blockers {
		all = append(all, fmt.Sprint(b.Gates, " ", b.Namespaces, " ", b.Type, " ", describeCause(b)))
	}
	return all
}

func TestBlockersAreTheRootCauses(t *testing.T) {
	const weekend, always = `when: [{dayOfWeek: {weekend: true}}]`, `when: [{field: metadata.name, exists: true}]`
	dark := podDoc("a", "db", "False")
	inRing := targets(onGate("labelSelector: {matchLabels: {in: ring}}"))
	var many string
	for i := range 15 {
		many += gateDoc(fmt.Sprintf("g%d, labels: {wave: one}", i), targets(onPod("name: a")))
	}
	for name, c := range map[string]struct {
		documents, flags, selector string
		want                       []string
	}{
		"nothing is closed": {documents: gateDoc("a", always)},
		"a diamond counts each gate once": {
			documents: dark + gateDoc("db", targets(onPod("name: a"))) + gateDoc("left", targets(onGate("name: db"))) +
				gateDoc("right", targets(onGate("name: db"))) + gateDoc("bank/top", targets(onGate("name: left"), onGate("name: right"))+", "+weekend),
			want: []string{"4 2 Object Pod shop/a: condition Ready is not True", "1 1 Window Window: it is not a day among [Sat Sun] (UTC); until 2026-06-06T00:00:00Z"},
		},
		"a selector counts only its gates, and follows others": {
			documents: dark + gateDoc("db", targets(onPod("name: a"))) + gateDoc("api, labels: {wave: one}", targets(onGate("name: db"))) + gateDoc("other", weekend),
			selector:  "wave=one", want: []string{"1 1 Object Pod shop/a: condition Ready is not True"},
		},
		"more gates than a message names": {
			documents: dark + many + gateDoc("top", targets(onGate("labelSelector: {matchLabels: {wave: one}}"))),
			want:      []string{"16 1 Object Pod shop/a: condition Ready is not True"},
		},
		"many objects are one cause": {
			documents: dark + podDoc("b", "db", "False") + podDoc("c", "db", "True") + gateDoc("db", targets(onPod("labelSelector: {matchLabels: {app: db}}"))),
			want:      []string{"1 1 Object Each Pod in shop with app=db: [shop/a] condition Ready is not True (and 1 more)"},
		},
		"what is missing": {
			documents: gateDoc("a", targets(onPod("name: x"), onGate("name: z"))) + gateDoc("b", targets(onPod("name: x"))),
			want:      []string{"2 1 Object Pod shop/x: not found", "1 1 Object Gate shop/z: not found"},
		},
		"what cannot be read": {
			documents: gateDoc("a", targets("{selector: {apiVersion: v1, kind: pod, name: x}}")),
			want:      []string{"1 1 Unreadable pod x: kind pod is not served in v1"},
		},
		"a target that is not needed": {
			documents: dark + podDoc("b", "db", "True") + gateDoc("a", targets(onPod("name: a"), onPod("name: b"))+", operation: {operator: Or}, "+weekend),
			want:      []string{"1 1 Window Window: it is not a day among [Sat Sun] (UTC); until 2026-06-06T00:00:00Z"},
		},
		"an inverted gate": {
			documents: gateDoc("freeze", always) + gateDoc("a", targets(onGate("name: freeze"))+", operation: {invert: true}"),
			want:      []string{"1 1 Object Gate shop/freeze: it is met, and the operation is inverted"},
		},
		"a window has its own end": {
			documents: gateDoc("a", `when: [{time: {before: "13:00"}}, {dateRange: {until: "2026-06-09"}, negate: true}]`),
			want:      []string{"1 1 Window Window: it is a time until 2026-06-09 (UTC), which the rule excludes; until 2026-06-10T00:00:00Z"},
		},
		"an override hides the rules": {
			documents: gateDoc("a", weekend+`, override: {state: Closed, reason: incident, until: "2026-06-07T00:00:00Z", by: {username: sre}}`),
			want:      []string{"1 1 Override Override on Gate shop/a: closed by (unverified) sre: incident; until 2026-06-07T00:00:00Z"},
		},
		"an approval": {
			documents: gateDoc("a", `revision: v1, when: [{approval: {count: 2, groups: [sre]}}]`),
			want:      []string{"1 1 Approval Approval of Gate shop/a, spec.when[0]: needs 2 more from the group sre; to approve, run: kubectl gate approve a -n shop --revision v1"},
		},
		"calls to one host": {
			documents: gateDoc("a", `external: [{name: c, url: "https://ci.example/a"}]`) + gateDoc("b", `external: [{name: c, url: "https://ci.example/b"}]`),
			flags:     "--external-result c=503", want: []string{"2 1 Call Calls to ci.example: failed: status 503"},
		},
		"a query": {
			documents: gateDoc("a", `when: [{promql: {query: errors}, max: 1}]`), flags: "--promql-result errors=2",
			want: []string{"1 1 Condition Gate shop/a, spec.when[0]: expected errors max \"1\", measured 2"},
		},
		"a gate that is asked about another revision": {
			documents: gateDoc("staging", "revision: v2, "+weekend) +
				gateDoc("old", "revision: v1, "+strings.Replace(targets(onGate("name: staging")), "matchCondition: {type: Opened}", "passed: {}", 1)) +
				gateDoc("new", "revision: v2, "+strings.Replace(targets(onGate("name: staging")), "matchCondition: {type: Opened}", "passed: {}", 1)),
			want: []string{"2 1 Window Window: it is not a day among [Sat Sun] (UTC); until 2026-06-06T00:00:00Z", `1 1 Object Gate shop/staging: has not passed revision "v1"`},
		},
		"a class that is missing": {
			documents: gateDoc("a", "className: c") + gateDoc("b", "className: c"),
			want:      []string{"2 1 Invalid spec.className: GateClass c does not exist"},
		},
		"a revision from a template": {
			documents: gateDoc("staging", "revision: v2, "+weekend) +
				gateDoc("next", "params: {v: v2}, "+strings.Replace(targets(onGate("name: staging")), "matchCondition: {type: Opened}", `passed: {revision: "{{ .gate.spec.params.v }}"}`, 1)),
			want: []string{"2 1 Window Window: it is not a day among [Sat Sun] (UTC); until 2026-06-06T00:00:00Z"},
		},
		"open gates that fail a validator, beside closed ones that pass it": {
			documents: gateDoc("a, labels: {in: it}", always) + gateDoc("b, labels: {in: it}", always) + gateDoc("c, labels: {in: it}", weekend) + gateDoc("d, labels: {in: it}", weekend) +
				gateDoc("top", strings.Replace(targets(onGate("labelSelector: {matchLabels: {in: it}}")), "Opened", "Closed", 1)),
			selector: "!in", want: []string{"1 1 Object Each Gate in shop with in=it: [shop/a] condition Closed is not True (and 1 more)"},
		},
		"a cycle": {
			documents: gateDoc("a, labels: {in: ring}", inRing) + gateDoc("b, labels: {in: ring}", inRing) + gateDoc("c", targets(onGate("name: a"))),
			want:      []string{"3 1 Cycle Gate shop/a, Gate shop/b: these gates wait for each other"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			fixture.Equal(t, "rows", rows(reportOn(t, judged(t, c.documents, c.flags), c.selector, friday)), c.want)
		})
	}
}

func TestVerdictsThatHaveRunOutAreOneBlocker(t *testing.T) {
	const weekday = `when: [{dayOfWeek: {weekday: true}}]`
	report := reportOn(t, judged(t, gateDoc("a", weekday)+gateDoc("b", weekday), ""), "", friday.Add(24*time.Hour))
	fixture.Equal(t, "rows", rows(report), []string{"2 1 Unjudged The controller: has let verdicts run out: is it running?"})
}

func TestEveryMissingTargetIsACause(t *testing.T) {
	for _, n := range []int{9, 40} {
		var each []string
		for i := range n {
			each = append(each, onPod(fmt.Sprint("name: p", i)))
		}
		gates := judged(t, gateDoc("a", targets(each...)), "")
		fixture.Equal(t, "blockers in status", gjson.Get(gates[0], "status.blockers.#").Int(), int64(min(n, 32)))
		got := rows(reportOn(t, gates, "", friday))
		if len(got) != n || !slices.Contains(got, "1 1 Object Pod shop/p8: not found") {
			t.Errorf("got %q", got)
		}
	}
}

func TestOwnersAndDescriptionsStayText(t *testing.T) {
	const annotated = `a, annotations: {gate.sh/owner: "\e[2Jteam\tone", gate.sh/description: "two\nlines %s"}`
	gates := judged(t, gateDoc(annotated, targets(onPod("name: x")))+gateDoc("b, annotations: {gate.sh/owner: downstream}", targets(onGate("name: a"))), "")
	var table strings.Builder
	if err := printReport(&table, reportOn(t, gates, "", friday), "", ""); err != nil {
		t.Fatal(err)
	}
	want := `GATES  NAMESPACES  SINCE                 OWNER         CAUSE
2      1           2026-06-05T12:00:00Z  �[2Jteam one  Pod shop/x: not found; at Gate shop/a; the gate is for: two lines %s
2 of 2 gates are not open.
`
	if diff := cmp.Diff(want, table.String()); diff != "" {
		t.Error(diff)
	}
}

func TestAClosedGateIsNotBlamedIfOpeningItWouldNotHelp(t *testing.T) {
	wave := gateDoc("z, labels: {wave: one}", "revision: v2, when: [{dayOfWeek: {weekend: true}}]")
	for i := range 12 {
		wave += gateDoc(fmt.Sprintf("g%02d, labels: {wave: one}", i), "revision: v2, when: [{field: metadata.name, exists: true}]")
	}
	for _, validator := range []string{"passed: {}", "ready: {}, atMost: {count: 1}"} {
		target := strings.Replace(onGate("labelSelector: {matchLabels: {wave: one}}"), "matchCondition: {type: Opened}", validator, 1)
		got := rows(reportOn(t, judged(t, wave+gateDoc("top", "revision: v1, "+targets(target)), ""), "!wave", friday))
		if len(got) != 1 || !strings.HasPrefix(got[0], "1 1 Object Each Gate in shop with wave=one: [shop/g00] ") {
			t.Errorf("%s: got %q", validator, got)
		}
	}
}

func TestAGateThatHasJustOpenedIsNotBlamed(t *testing.T) {
	first := gateDoc("first", targets(onPod("name: a")))
	for _, validator := range []string{"ready: {}", "matchCondition: {type: Opened}"} {
		second := strings.Replace(gateDoc("second, annotations: {gate.sh/owner: dba}", targets(onGate("name: first"))), "matchCondition: {type: Opened}", validator, 1)
		report := reportOn(t, []string{judged(t, first+second, "")[1], judged(t, first+podDoc("a", "db", "True"), "")[0]}, "", friday)
		if len(report.Blockers) != 1 || report.Blockers[0].Type != "Unjudged" || report.Blockers[0].Owners != nil {
			t.Errorf("%s: got %q", validator, rows(report))
		}
	}
}
