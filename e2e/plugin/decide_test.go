package plugin

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// No controller serves these gates: each case writes the status that the plugin is to act on.
func TestDecisionsGoByTheStatus(t *testing.T) {
	const (
		approval = `approvalSubject: ` + subject + `, approvals: [{path: "spec.when[0]", required: 1}], `
		missing  = `{path: "spec.when[0]", reason: Approval, message: "expected 1 approval, found none"}`
		rejected = `{path: "spec.when[0]", reason: Rejected, message: "rejected by someone"}`
		boom     = `{path: "spec.targets[0]", name: Up, reason: Failed, message: boom}`
		invalid  = `{path: spec, reason: InvalidSpec, message: "spec: wrong"}`
		unusable = `approvals: [{path: "spec.when[0]", required: 0}], `
		approve  = "approve NAME --revision v2"
	)
	// withConditions gives each the message that the controller would make of the blockers.
	withConditions := func(reason string, blockers []string, statuses map[string]string) string {
		list := "[" + strings.Join(blockers, ", ") + "]"
		var typed []v1alpha1.Blocker
		Must(t, yaml.Unmarshal([]byte(list), &typed))
		var conditions []string
		for kind, status := range statuses {
			conditions = append(conditions, condition(kind, status, reason, v1alpha1.DescribeBlockers(typed)))
		}
		return `revision: v2, blockers: ` + list + `, conditions: [` + strings.Join(conditions, ", ") + `]`
	}
	closed := func(reason string, blockers ...string) string {
		return withConditions(reason, blockers, map[string]string{"Opened": "False"})
	}
	stalled := func(reason string, blockers ...string) string {
		return withConditions(reason, blockers, map[string]string{"Opened": "False", "Stalled": "True"})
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
		"more blocks":                            {approval + closed(NotMet, missing, `{path: "spec.when[1]", reason: Window, message: expected a weekday}`), "", approve, 0, "also blocked by: spec.when[1]: expected a weekday", "found none"},
		"it is closed by hand":                   {approval + closed(Overridden, `{path: spec.override, reason: Override, message: "closed by hand: freeze"}`), "", approve, 0, "also blocked by: closed by hand: freeze", "--force"},
		"it has failed":                          {approval + stalled(Failed, boom), "", approve, 2, "boom", "is approved"},
		"by force":                               {approval + stalled(Failed, boom), "", approve + " --force", 0, "boom", "error"},
		"it has missed its deadline":             {approval + stalled("DeadlineExceeded", `{path: spec.deadline, reason: Deadline, message: it has not opened in time}`), "", approve, 2, "--force", "is approved"},
		"an override hides a failure": {
			approval + closed(Overridden, `{path: spec.override, reason: Override, message: closed by hand}`) + `, targetConditions: [` + condition("Up", "False", Failed, "boom") + `]`, "", approve, 2, "boom", "is approved",
		},
		"it has withdrawn the revision":   {waiting + `, withdrawnRevisions: [{revision: v2}]`, "", approve, 2, "has withdrawn", "is approved"},
		"another has rejected it":         {rejectedBy("bob") + stalled(Failed, rejected), "", approve, 2, "rejected by bob", "is approved"},
		"its own rejection is taken back": {rejectedBy("ann") + stalled(Failed, rejected) + `, withdrawnRevisions: [{revision: v2}]`, "", approve, 0, "is approved", "--force"},
		"but not a failure beside that":   {rejectedBy("ann") + stalled(Failed, rejected, `{path: "spec.failWhen[0]", reason: Failed, message: boom}`), "", approve, 2, "boom", "is approved"},
		"the one before has failed":       {waiting, stalled(Failed, boom), approve, 2, "-up has failed for revision v2: target Up has failed: boom", "is approved"},
		"the one before has withdrawn it": {waiting, `revision: v3, withdrawnRevisions: [{revision: v2}]`, approve, 2, "-up has withdrawn revision v2", "is approved"},
		"the one before failed, and moved on": {
			waiting, `revision: v3, history: [{time: "2026-01-01T00:00:00Z", state: Closed, reason: Failed, revision: v2, message: boom}]`, approve, 2, "boom", "is approved",
		},
		"the one before failed, and then passed": {
			waiting, `revision: v3, passedRevisions: [{revision: v2}], history: [{time: "2026-01-01T00:00:00Z", state: Closed, reason: Failed, revision: v2}]`, approve, 0, "is approved", "--force",
		},
		"the one before has withdrawn another": {waiting, `revision: v3, withdrawnRevisions: [{revision: v1}]`, approve, 0, "is approved", "--force"},
		"the one before is merely invalid":     {waiting, stalled(InvalidSpec, invalid), approve, 0, "is approved", "--force"},

		"a revision in no list is not rejected": {waiting, "", "reject NAME --revision v0", 2, "--force", "is rejected"},
		"unless by force":                       {waiting, "", "reject NAME --revision v0 --force", 0, "Revision v0", "error"},
		"unusable rules cannot be approved":     {unusable + stalled(InvalidSpec, invalid), "", approve + " --force", 2, "nothing to approve yet", "is approved"},
		"but rejected":                          {unusable + stalled(InvalidSpec, invalid), "", "reject NAME --revision v2", 0, "is rejected", "error"},
		"and explained":                         {unusable + stalled(InvalidSpec, invalid), "", "explain NAME", 0, "spec: wrong", "pprov"},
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
