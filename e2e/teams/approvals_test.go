package teams

import (
	"fmt"
	"strings"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

const twoOfSRE = `revision: v1, when: [{approval: {count: 2, groups: [sre]}}]`

// approvalOf is the manifest of an approval, as someone might write it by hand.
func approvalOf(g Gate, revision, by string) string {
	subject := g.WaitFor("a subject", func(s Status) bool { return s.ApprovalSubject != "" }).ApprovalSubject
	return fmt.Sprintf(`{apiVersion: gate.sh/v1alpha1, kind: GateApproval, metadata: {generateName: by-hand-},
		spec: {gate: {name: %s, uid: %q}, subject: %q, revision: %s, decision: Approved, by: %s}}`, g.GetName(), g.GetUID(), subject, revision, by)
}

func (c *company) approvable(spec string) Gate {
	g := Gate{Applied: c.Apply(lockedGate("api", spec))}
	says(g, Closed, "approval")
	return g
}

func TestApprovals(t *testing.T) {
	const approve, create = "gate approve api --revision v1", "create -f -"
	c := newCompany(t, "--approval-retention=2s")
	c.run(map[string]func(*company){
		"nobody approves as another, with a group that they lack, or without the role": func(c *company) {
			g := c.approvable(twoOfSRE)
			outsider := c.Person("outsider", "visitors")
			c.bind("gate-approver", "--user=outsider")
			outsider.WaitUntilAllowed("create", "gateapprovals")
			c.sre1.IsRefused("spec.by.username must be your own, sre-1", create, approvalOf(g, "v1", "{username: sre-2, groups: [sre]}"))
			c.platform.IsRefused("spec.by.username must be your own", create, approvalOf(g, "v1", "{username: sre-2}"))
			outsider.IsRefused("you are not in sre", create, approvalOf(g, "v1", "{username: outsider, groups: [visitors, sre]}"))
			outsider.IsRefused("outsider is not eligible", approve)
			outsider.Does(create, approvalOf(g, "v1", "{username: outsider, groups: [visitors]}"))
			says(g, Closed, "found none, and that of outsider is not from someone eligible")
			c.dev.IsRefused(`cannot create resource "gateapprovals"`, create, approvalOf(g, "v1", "{username: dev}"))
			c.sre1.Does(approve)
			c.sre2.Does(approve)
			AssertEqual(c.T, "the entry", g.WaitOpened().History[0], HistoryEntry{State: Opened, Reason: Met, Revision: "v1", By: []string{"sre-1", "sre-2"}, Verified: true})
		},
		"approving twice counts once": func(c *company) {
			g := c.approvable(twoOfSRE)
			c.sre1.Does(approve)
			says(g, Closed, "found 1 (sre-1)")
			c.dev.IsRefused("approved by sre-1; needs 1 more from the group sre", "gate wait api --timeout=0")
			AssertContains(c.T, c.sre1.Does(approve), "count once")
			c.platform.Does(create, approvalOf(g, "v1", "{username: platform}")) // a marker
			says(g, Closed, "found 1 (sre-1), and that of platform")
			g.AssertStates(Closed)
		},
		"a service account of the namespace counts only by name": func(c *company) {
			g := c.approvable(`revision: v1, when: [{approval: {}}]`)
			robot := c.Account(c.NS, "robot")
			c.bind("gate-approver", "--serviceaccount="+c.NS+":robot")
			robot.WaitUntilAllowed("create", "gateapprovals")
			as := " --as=" + robot.Name // which edit allows
			c.dev.IsRefused("a service account counts only if users names it", approve+as)
			c.dev.Does(create+as, approvalOf(g, "v1", `{username: "`+robot.Name+`", groups: ["system:serviceaccounts"]}`))
			says(g, Closed, "is not from someone eligible")
			g.Patch(`spec: {when: [{approval: {users: ["` + robot.Name + `"]}}]}`)
			says(g, Closed, "is for another spec")
			robot.Does(approve)
			g.WaitOpened()
		},
		"an approval is for one revision, and counts again on a return to it": func(c *company) {
			g := c.approvable(`revision: v1, when: [{approval: {}}]`)
			c.sre1.IsRefused("give --revision v1", "gate approve api")
			c.sre1.IsRefused("only the current one can be approved", "gate approve api --revision v2")
			withTheOldSubject := approvalOf(g, "v2", "{username: sre-1}")
			c.sre1.Does(approve)
			g.WaitOpened()
			c.dev.Does("gate promote api v2")
			says(c.current("api"), Closed, "found none")
			c.sre1.Does(create, withTheOldSubject)
			says(g, Closed, "that of sre-1 is for another spec")
			c.dev.Does("gate promote api v1")
			c.current("api").WaitOpened()
		},
		"a gate that is made anew has no approvals for a revision that had not passed": func(c *company) {
			old := c.approvable(twoOfSRE)
			c.sre1.Does(create, approvalOf(old, "v1", "{username: sre-1, groups: [sre]}")) // with no owner, so that it outlives the gate
			says(old, Closed, "found 1")
			old.Delete()
			g := c.approvable(twoOfSRE)
			says(g, Closed, "found none")
			g.AssertStates(Closed)
		},
		"a rejection stands until its author approves, and nobody can remove it": func(c *company) {
			g := c.approvable(`revision: v1, or: [{approval: {groups: [sre]}}, {field: spec.revision, equals: v2}]`)
			c.sre1.Does(approve)
			g.WaitOpened()
			name := strings.TrimSpace(c.sre2.Does("gate reject api --revision v1 --comment=unsafe -o name"))
			rejected := g.WaitReason(Failed)
			AssertStalled(c.T, rejected, true)
			AssertEqual(c.T, "passed", rejected.Passed(), nil)
			for _, p := range []Person{c.dev, c.sre1, c.sre2, c.onCall} {
				p.IsRefused("cannot delete resource", "delete "+name)
			}
			c.deployer().IsRefused("policies.deployers may not change or delete", "delete "+name)
			c.platform.IsRefused("cannot be changed", `patch `+name+` --type=merge -p {"spec":{"decision":"Approved"}}`)
			nextSecond()
			c.sre2.Does(approve)
			g.WaitOpened()

			c.dev.Does("gate promote api v2")
			c.current("api").WaitOpened()
			c.sre1.IsRefused("has not passed v7", "gate reject api --revision v7")
			c.sre1.Does("gate reject api --revision v1")
			g.WaitFor("v1 withdrawn", func(s Status) bool { return s.State == Opened && len(s.Passed()) == 1 && s.Passed()[0] == "v2" })
		},
		"a revision that has failed is approved only by force": func(c *company) {
			const approveNext = "gate approve next --revision v1"
			g := c.approvable(`revision: v1, when: [{approval: {}}]`)
			next := Gate{Applied: c.Apply(lockedGate("next", `revision: v1, when: [{approval: {}}, {dateRange: {from: "2099-01-01"}}],
				targets: [{selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: api}, validators: [{passed: {}}]}]`))}
			c.sre1.Does(approve)
			g.WaitOpened()
			c.sre2.Does("gate reject api --revision v1")
			g.WaitReason(Failed)
			c.sre1.IsRefused("rejected by sre-2; give --force", approve)
			c.dev.Does("gate promote api v2")
			c.current("api").WaitNotMet()
			says(next, Closed, "spec.when[1]")
			c.sre1.IsRefused("/api has withdrawn revision v1", approveNext)
			AssertContains(c.T, c.sre1.Does(approveNext+" --force"), "also blocked by: spec.when[1]", "is approved by sre-1")
		},
		"old approvals go, unless they bear on a current or a passed revision": func(c *company) {
			g := c.approvable(`revision: v1, when: [{approval: {}}]`)
			c.sre1.Does(approve)
			g.WaitOpened()
			c.dev.Does("gate promote api v2")
			c.sre1.Does("gate reject api --revision v2")
			c.sre1.Does(create, approvalOf(g, "v3", "{username: sre-1}"))
			Eventually(c.T, func() error {
				left := c.dev.Does("get gateapprovals --sort-by=.spec.revision -o jsonpath={.items[*].spec.revision}")
				return Expect(left == "v1 v2", "approvals are left for %q", left)
			})
		},
		"eval reads the live class and approvals": func(c *company) {
			c.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: $NS}, spec: {rules: {when: [{approval: {}}]}}}`)
			const spec = `revision: v1, className: $NS`
			g := c.approvable(spec)
			AssertContains(c.T, c.dev.Does("gate explain api"), "which you may not read", "needs 1 more from anyone who may approve here")
			c.platform.IsRefused("found none", "gate eval -f -", lockedGate("api", spec))
			c.sre1.Does(approve)
			AssertContains(c.T, c.platform.Does("gate eval -f -", lockedGate("api", spec)), "found 1 (sre-1)", g.WaitOpened().ApprovalSubject)
		},
		"the recipe": func(c *company) {
			g := Gate{Applied: c.Apply(RecipeText(c.T, "manual-approval"))}
			g.WaitNotMet()
			c.sre1.Does("gate approve manual-approval --revision 2.1.0")
			g.WaitOpened()
			c.dev.Does("gate promote manual-approval 2.2.0")
			c.current("manual-approval").WaitNotMet()
			Eventually(c.T, func() error { // the controller's watch may be behind the test's
				pending, _ := c.controller.Metric(c.T, "gate_unapproved_gates", `namespace="`+c.NS+`"`)
				return Expect(pending == 1, "gate_unapproved_gates is %v, want 1", pending)
			})
		},
	})
	t.Run("what was written while there was no policy never counts", func(t *testing.T) { withoutPolicies(c.team(t)) })
}

func withoutPolicies(c *company) {
	g := c.approvable(`revision: v1, when: [{approval: {groups: [sre]}}]`)
	frozen := Gate{Applied: c.Apply(lockedGate("frozen", `revision: v1, when: [{field: spec.revision, exists: true}]`))}
	enforced := func(status string) {
		frozen.WaitFor("Enforced="+status, func(s Status) bool { return string(s.Condition("Enforced").Status) == status })
	}
	c.sre1.Does("gate approve api --revision v1")
	g.WaitOpened()
	enforced("True")

	c.RunKubectl("patch", "validatingadmissionpolicybinding", "gate-controller-approvals", "--type=merge", "-p", `{"spec":{"validationActions":["Warn"]}}`)
	says(g, Closed, "gate-controller-approvals does not deny")
	c.RunKubectl("delete", "-f", PoliciesDir)
	AssertEqual(c.T, "the reason", says(g, Closed, "no ValidatingAdmissionPolicy").Reason(), Unknown)
	enforced("False")
	Eventually(c.T, func() error {
		_, err := c.sre1.Try(approvalOf(g, "v1", "{username: forged, groups: [sre]}"), "create", "-f", "-")
		return err
	})
	Eventually(c.T, func() error {
		_, err := c.dev.Try("", "patch", "gate", "frozen", "--type=merge", "-p", `{"spec":{"override":{"state":"Opened","revision":"v2","by":{"username":"on-call"}}}}`)
		return err
	})
	c.current("frozen").WaitOpened()

	c.RunKubectl("apply", "-f", PoliciesDir)
	says(g, Closed, "that of forged was made before the policy was in force", "that of sre-1 was made before")
	enforced("True")
	c.WaitForPolicies()
	c.dev.Does("gate promote frozen v2")
	says(c.current("frozen"), Opened, "by hand")
	AssertContains(c.T, c.dev.Does("gate history frozen"), "(unverified) on-call")
	c.sre1.Does("gate approve api --revision v1")
	g.WaitOpened()
	g.AssertStates(Closed, Opened, Closed, Opened)
}
