package plugin

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic/fake"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/internal/testing/fixture"
)

// fakeCluster has the gates with the statuses that the evaluator gives them.
func fakeCluster(t *testing.T, documents string) *fake.FakeDynamicClient {
	t.Helper()
	var all []runtime.Object
	for _, text := range judged(t, documents, "") {
		gate := &unstructured.Unstructured{}
		if err := gate.UnmarshalJSON([]byte(text)); err != nil {
			t.Fatal(err)
		}
		all = append(all, gate)
	}
	return fake.NewSimpleDynamicClient(runtime.NewScheme(), all...)
}

func TestTheTableOfReleases(t *testing.T) {
	const always = `revision: v1, when: [{field: metadata.name, exists: true}]`
	after := func(namespace, name string) string {
		return `targets: [{name: Earlier, selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, namespace: ` + namespace + `, name: ` + name + `}, validators: [{passed: {}}]}], `
	}
	var teams, tables []string
	for i := range 5 {
		first, second := fmt.Sprint("first", i), fmt.Sprint("second", i)
		teams = append(teams, gateDoc(first+"/api", always)+gateDoc(second+"/api", after(first, "api")+"revision: v1"))
		tables = append(tables, "SERVICE "+first+" "+second+" | api v1 Opened v1 Opened")
	}
	for name, c := range map[string]struct{ documents, namespace, want string }{
		"stages are in the order of the release": {
			gateDoc("staging/api", always) + gateDoc("europe/api", after("staging", "api")+"revision: v1, when: [{approval: {}}]") + gateDoc("asia/api", after("europe", "api")+"follow: {target: Earlier}") +
				gateDoc("staging/web", always) + gateDoc("asia/web", always+", override: {state: Opened}") + gateDoc("asia/freeze", "when: [{approval: {}}]"),
			"", "SERVICE staging europe asia | api v1 Opened v1 NeedsApproval - Waiting | web v1 Opened - v1 Overridden",
		},
		"a namespace brings its earlier gates": {
			gateDoc("api-staging/api", always) + gateDoc("api-production/api", after("api-staging", "api")+"revision: v2") + gateDoc("api-staging/web", always),
			"api-production", "SERVICE staging production | api v1 Opened v2 Closed",
		},
		"a linked gate joins the row": {
			gateDoc("shop/api", after("shop", "api-verified")+"revision: v1") + gateDoc("shop/api-verified", always) + gateDoc("shop/api-docs", always),
			"", "SERVICE shop/verified shop | api v1 Opened v1 Opened | api-docs - v1 Opened",
		},
		"teams with stages of their own get tables of their own": {
			gateDoc("a/api", always) + gateDoc("a/web", always) + gateDoc("b/cart", always), "", "SERVICE a | api v1 Opened | web v1 Opened | | SERVICE b | cart v1 Opened",
		},
		"a name that very many have is not one service": {strings.Join(teams, ""), "", strings.Join(tables, " | | ")},
		"labels decide": {
			gateDoc("shop/a, labels: {app.kubernetes.io/name: api, gate.sh/stage: canary}", "revision: v1, when: [{approval: {}}], failWhen: [{field: metadata.name, exists: true}]"),
			"", "SERVICE canary | api v1 Failed",
		},
		"a release that needs a person": {gateDoc("shop/api", always+", allowRollback: {for: 1h, whenFailed: absent}"), "", "SERVICE shop | api v1 Stuck"},
		"a circle": {
			gateDoc("a/api", after("b", "api")+"revision: v1, override: {state: Closed}") + gateDoc("b/api", after("a", "api")+"revision: v1, override: {state: Closed}"),
			"a", "SERVICE b a | api v1 Closed v1 Closed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			finder := inspect.NewFinder(fakeCluster(t, c.documents), nil)
			gates, err := finder.Find(t.Context(), inspect.Query{Namespace: c.namespace})
			if err != nil {
				t.Fatal(err)
			}
			releases, err := inspect.FindReleases(t.Context(), finder, gates, friday)
			if err != nil {
				t.Fatal(err)
			}
			var out strings.Builder
			fixture.Equal(t, "the error", printReleases(&out, releases), nil)
			fixture.Equal(t, "the table", strings.Join(strings.Fields(strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", " | ")), " "), c.want)
		})
	}
}
