package plugin

import (
	"regexp"
	"strings"
	"testing"
)

const (
	aClass = `{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: c},
  spec: {parameters: [{name: app, type: string, default: api}], rules: {when: [{approval: {groups: [sre], expireAfter: 1h}}]}}}`
	ofTheClass = `{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: g, labels: {gate.sh/locked: "true"}}, spec: {className: c, revision: v1}}`
	anApproval = `{apiVersion: gate.sh/v1alpha1, kind: GateApproval, metadata: {name: a},
  spec: {gate: {name: g, uid: some}, subject: "SUBJECT", revision: v1, decision: Approved, by: {username: sre-1, groups: [sre]}}}`
)

func TestEvalReadsClassesAndApprovals(t *testing.T) {
	const eval = "eval --local -f - --at 2026-06-05T12:00:00Z"
	_, first, _ := run(t, "---\n"+aClass+"\n---\n"+ofTheClass, eval)
	subject := regexp.MustCompile(`Approval subject: (\w{64})`).FindStringSubmatch(first)
	if subject == nil {
		t.Fatalf("no subject in:\n%s", first)
	}
	all := strings.Join([]string{"", aClass, ofTheClass, strings.Replace(anApproval, "SUBJECT", subject[1], 1)}, "\n---\n")
	for name, c := range map[string]struct {
		old, replacement string
		code             int
		want             string
	}{
		"an approval opens":          {"", "", 0, "found 1 (sre-1)"},
		"a rejection fails":          {"Approved", `Rejected, comment: "no\e[2J"`, 1, "rejected by sre-1: no"},
		"an old one has expired":     {"{name: a}", `{name: a, creationTimestamp: "2026-06-05T11:00:00Z"}`, 1, "has expired"},
		"a gate's UID must match":    {"{name: g, labels", "{name: g, uid: other, labels", 1, "found none"},
		"and its namespace":          {"{name: a}", "{name: a, namespace: other}", 1, "found none"},
		"a new default voids it":     {"default: api", "default: web", 1, "is for another spec"},
		"a missing class closes":     {"className: c", "className: d", 1, "Closed (ClassNotFound)"},
		"a bad parameter is named":   {"className: c", "className: c, params: {app: 1}", 2, "document 2 (Gate default/g): spec.params.app: must be a string"},
		"so is a bad class":          {"expireAfter: 1h", "expireAfter: 0s", 2, "document 1 (GateClass c): spec.rules.when[0].approval.expireAfter"},
		"and a bad approval":         {"decision: Approved", "decision: Yes", 2, "document 3 (GateApproval default/a): spec.decision"},
		"empty groups would widen":   {"{groups: [sre], expire", "{groups: , expire", 2, "approval.groups: is left empty"},
		"a lock sees into a class":   {"when: [", "when: [{field: metadata.labels.a, exists: true}, ", 2, "own labels or annotations"},
		"a misspelt parameter warns": {"when: [", "when: [{field: spec.params.ap, notEquals: a}, ", 0, "the class has no such parameter"},
	} {
		code, out, errOut := run(t, strings.Replace(all, c.old, c.replacement, 1), eval)
		if code != c.code || !strings.Contains(out+errOut, c.want) || strings.Contains(out, "\x1b") {
			t.Errorf("%s: exit code %d, want %d and %q:\n%s%s", name, code, c.code, c.want, out, errOut)
		}
	}
}

func TestStandInsReachTheRulesOfAClass(t *testing.T) {
	const input = `---
{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: c},
  spec: {rules: {external: [{name: health, url: "https://web.example.com/"}], when: [{promql: {query: errors}, max: 1}]}}}
---
{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: g}, spec: {className: c}}`
	for flags, want := range map[string]int{
		"health=200 --promql-result errors=0":                                  0,
		"health=503 --promql-result errors=0":                                  1,
		"helth=200 --promql-result errors=0":                                   2,
		"health=200 --promql-result when[0]=0":                                 0,
		"health=200 --promql-result when[0]=2":                                 1,
		"health=200 --promql-result spec.rules.when[0]=0":                      0,
		"health=200 --promql-result rules.when[0]=0 --promql-result when[0]=2": 0,
		"health=200 --promql-result when[1]=0":                                 2,
	} {
		if code, out, errOut := run(t, input, "eval --local -f - --external-result "+flags); code != want {
			t.Errorf("%s: exit code %d, want %d:\n%s%s", flags, code, want, out, errOut)
		}
	}
}
