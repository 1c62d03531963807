package plugin

import (
	"slices"
	"strings"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

// No controller serves these gates: each case writes the status that the plugin is to act on.
func TestDecisionsGoByTheStatus(t *testing.T) {
	const (
		approval = `approvalSubject: ` + subject + `, approvals: [{path: "spec.when[0]", required: 1}], `
		missing  = "spec.when[0]: expected 1 approval(s), found none"
		unusable = `approvals: [{path: "spec.when[0]", required: 0}], `
		approve  = "approve NAME --revision v2"
	)
	closed := func(reason, message string) string {
		return `revision: v2, conditions: [` + condition("Opened", "False", reason, message) + `]`
	}
	stalled := func(reason, message string) string {
		return `revision: v2, conditions: [` + condition("Opened", "False", reason, message) + `, ` + condition("Stalled", "True", reason, message) + `]`
	}
	rejectedBy := func(name string) string {
		return strings.Replace(approval, "required: 1", "required: 1, rejectedBy: ["+name+"]", 1)
	}
	waiting := approval + closed(NotMet, missing)
	s := Isolated(t)
	s.RunKubectl("create", "rolebinding", "ann", "--clusterrole=cluster-admin", "--user=ann")
	s.Person("ann").WaitUntilAllowed("create", "gateapprovals")
	for title, c := range map[string]struct {
		own, upstream, command string
		code                   int
		want, unwanted         string
	}{
		"only the approval is missing":           {waiting, "", approve, 0, "is approved by ann", "blocked"},
		"it was approved under another spelling": {strings.Replace(waiting, "required: 1", "required: 2, approvedBy: [Ann]", 1), "", approve, 0, "you had approved this already", "blocked"},
		"more blocks":                            {approval + closed(NotMet, missing+"; spec.when[1]: expected a weekday"), "", approve, 0, "also blocked by: spec.when[1]: expected a weekday", "found none"},
		"it is closed by hand":                   {approval + closed(Overridden, "closed by hand: freeze"), "", approve, 0, "also blocked by: closed by hand: freeze", "--force"},
		"it has failed":                          {approval + stalled(Failed, "target Up has failed: boom"), "", approve, 2, "boom", "is approved"},
		"by force":                               {approval + stalled(Failed, "target Up has failed: boom"), "", approve + " --force", 0, "boom", "error"},
		"it has missed its deadline":             {approval + stalled("DeadlineExceeded", "it has not opened within its deadline"), "", approve, 2, "--force", "is approved"},
		"an override hides a failure": {
			approval + closed(Overridden, "closed by hand") + `, targetConditions: [` + condition("Up", "False", Failed, "boom") + `]`, "", approve, 2, "boom", "is approved",
		},
		"it has withdrawn the revision":   {waiting + `, withdrawnRevisions: [{revision: v2}]`, "", approve, 2, "has withdrawn", "is approved"},
		"another has rejected it":         {rejectedBy("bob") + stalled(Failed, "spec.when[0]: rejected by bob"), "", approve, 2, "rejected by bob", "is approved"},
		"its own rejection is taken back": {rejectedBy("ann") + stalled(Failed, "spec.when[0]: rejected by ann") + `, withdrawnRevisions: [{revision: v2}]`, "", approve, 0, "is approved", "--force"},
		"but not a failure beside that":   {rejectedBy("ann") + stalled(Failed, "spec.when[0]: rejected by ann; spec.failWhen[0] holds: boom"), "", approve, 2, "boom", "is approved"},
		"the one before has failed":       {waiting, stalled(Failed, "boom"), approve, 2, "-up has failed for revision v2: boom", "is approved"},
		"the one before has withdrawn it": {waiting, `revision: v3, withdrawnRevisions: [{revision: v2}]`, approve, 2, "-up has withdrawn revision v2", "is approved"},
		"the one before failed, and moved on": {
			waiting, `revision: v3, history: [{time: "2026-01-01T00:00:00Z", state: Closed, reason: Failed, revision: v2, message: boom}]`, approve, 2, "boom", "is approved",
		},
		"the one before failed, and then passed": {
			waiting, `revision: v3, passedRevisions: [{revision: v2}], history: [{time: "2026-01-01T00:00:00Z", state: Closed, reason: Failed, revision: v2}]`, approve, 0, "is approved", "--force",
		},
		"the one before has withdrawn another": {waiting, `revision: v3, withdrawnRevisions: [{revision: v1}]`, approve, 0, "is approved", "--force"},
		"the one before is merely invalid":     {waiting, stalled(InvalidSpec, "spec: wrong"), approve, 0, "is approved", "--force"},

		"a revision in no list is not rejected": {waiting, "", "reject NAME --revision v0", 2, "--force", "is rejected"},
		"unless by force":                       {waiting, "", "reject NAME --revision v0 --force", 0, "Revision v0", "error"},
		"unusable rules cannot be approved":     {unusable + stalled(InvalidSpec, "spec: wrong"), "", approve + " --force", 2, "nothing to approve yet", "is approved"},
		"but rejected":                          {unusable + stalled(InvalidSpec, "spec: wrong"), "", "reject NAME --revision v2", 0, "is rejected", "error"},
		"and explained":                         {unusable + stalled(InvalidSpec, "spec: wrong"), "", "explain NAME", 0, "spec: wrong", "pprov"},
	} {
		t.Run(title, func(t *testing.T) {
			s, name := &Sandbox{Plane: s.Plane, T: t, NS: s.NS}, MarkerName()
			const current = `{state: Closed, observedGeneration: 1, `
			if c.upstream != "" {
				s.Gate(name+"-up", "revision: v2\nwhen: [{approval: {}}]").PatchStatus(current + c.upstream + `}`)
			}
			s.Gate(name, "revision: v2\nwhen: [{approval: {}}]\n"+Targets(`{name: Up, selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: `+name+`-up}, validators: [{passed: {}}]}`)).
				PatchStatus(current + c.own + `}`)
			out := inspect(s, strings.Replace(c.command, "NAME", name, 1)+" --as=ann", c.code, c.want)
			AssertEqual(t, c.unwanted+" in "+out, strings.Contains(out, c.unwanted), false)
			decided := slices.Contains(strings.Fields(s.RunKubectl("get", "gateapprovals", "-o=jsonpath={.items[*].spec.gate.name}")), name)
			AssertEqual(t, "a decision was stored", decided, c.code == 0 && !strings.HasPrefix(c.command, "explain"))
		})
	}
}

const subject = "abcdef0123456789abcdef0123456789abcdef0123456789abcdef0123456789"

func condition(kind, status, reason, message string) string {
	return `{type: ` + kind + `, status: "` + status + `", reason: ` + reason + `, message: "` + message + `", lastTransitionTime: "2026-01-01T00:00:00Z"}`
}
