package follow

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

func TestARollbackByHandStays(t *testing.T) {
	s := Shared(t)
	app(s)
	grant(s)
	api := s.Gate("api", follows("staging")+setsVersion+"allowRollback: {for: 1h}")
	AssertContains(t, api.WaitReason(Waiting).Message(), "there is no revision to follow yet: it does not exist")
	s.Admin().IsRefused("has no revision to follow yet", "gate promote api --latest")
	staging := s.Gate("staging", "revision: v1\n"+always)
	s.Admin().IsRefused("follows nothing", "gate promote staging --latest")
	waitVersion(s, "v1")
	pass(staging, "v2")
	waitVersion(s, "v2")

	AssertContains(t, s.Admin().Does("gate promote api v1 --wait"), "pauses its following")
	AssertEqual(t, "the version once wait has ended", version(s), "v1")
	pass(staging, "v3")
	api.WaitFor("v3 as the latest", func(s Status) bool { return s.Follow.Latest == "v3" })
	AssertEqual(t, "Following", string(waitCondition(api, "v1", "Following", "Paused", "--latest").Condition("Following").Status), "False")
	AssertContains(t, s.Admin().Does("gate releases"), "v1 RolledBack (paused)")
	s.Admin().Does("gate promote api --latest --wait")
	pass(staging, "v4")
	waitVersion(s, "v4")

	t.Log("--latest also ends a pause at the newest that is left")
	s.Admin().Does("gate promote api v3 --wait")
	staging.Patch("spec: {when: [{field: spec.revision, notEquals: v4}], failWhen: [{field: spec.revision, equals: v4}]}")
	api.WaitFor("v3 as the latest", func(s Status) bool { return s.Follow.Latest == "v3" && s.Condition("Following").Reason == "Paused" })
	s.Admin().Does("gate promote api --latest")
	pass(staging, "v5")
	waitVersion(s, "v5")
	AssertEqual(t, "revisions", revisions(api), []string{"v1", "v2", "v1", "v3", "v4", "v3", "v5"})
}

func TestVersionsThatComeFasterThanTheSoak(t *testing.T) {
	s := Shared(t)
	staging, api := s.Gate("staging", "revision: v0\n"+always), s.Gate("api", follows("staging")+"consolidation: {for: 2s}")
	last := 0
	// Versions keep coming until two have got through.
	Eventually(t, func() error {
		last++
		pass(staging, fmt.Sprint("v", last))
		return Expect(len(api.Current().Openings()) >= 2, "too few have passed")
	})
	waitOpenFor(api, fmt.Sprint("v", last))
	passed := api.WaitOpened().Passed()
	slices.Reverse(passed)
	AssertEqual(t, "the revisions that it has had, each of which has passed", revisions(api), passed)
}

func TestGatesInACircleComeToRest(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	c := s.Start(proxy)
	var circle []Gate
	for i := range 3 {
		g := s.Gate(fmt.Sprint("g", i), "revision: v0\n"+always)
		pass(g, fmt.Sprint("own-", i))
		circle = append(circle, g)
	}
	const byField = "follow: {target: Earlier, field: spec.revision}\ntargets: [{name: Earlier, selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: %s}}]\n"
	a, b := s.Gate("a", "revision: a\n"+always), s.Gate("b", "revision: b\n"+always)
	a.WaitOpened()
	b.WaitOpened()
	Must(t, c.ShutDown()) // so that all start to follow at once
	for i, g := range circle {
		g.Patch("spec: {" + strings.ReplaceAll(follows(fmt.Sprint("g", (i+1)%3)), "\n", ", ") + "}")
	}
	a.Patch("spec: {" + strings.ReplaceAll(fmt.Sprintf(byField, "b"), "\n", ", ") + "}")
	b.Patch("spec: {" + strings.ReplaceAll(fmt.Sprintf(byField, "a"), "\n", ", ") + "}")
	s.Start(proxy)
	isMove := func(r testenv.Request) bool {
		return r.IsWrite() && strings.Contains(r.Body, `"automatic":true`) && !IsStatusWrite(r)
	}
	Eventually(t, func() error {
		before := len(proxy.Requests(isMove))
		s.Outlast(4 * time.Second) // longer than a gate waits between two moves
		return Expect(before > 0 && len(proxy.Requests(isMove)) == before, "there have been %d moves, and they go on", before)
	})
	AssertEqual(t, "b's revision", b.WaitOpened().Revision, a.WaitOpened().Revision)
}

func TestFollowingAField(t *testing.T) {
	s := Shared(t)
	running := s.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {version: v1}}`)
	s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: $NS}, spec: {rules: {
		follow: {target: App, field: data.version}, targets: [{name: App, selector: {apiVersion: v1, kind: ConfigMap, name: "{{ .gate.metadata.name }}"}}]}}}`)
	g := Gate{Applied: s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: app}, spec: {className: $NS}}`)}
	waitOpenFor(g, "v1")
	running.Patch(`data: {version: "not legal"}`)
	AssertContains(t, g.WaitReason(Unknown).Message(), `target App: cannot be followed: "not legal" is not a revision: use up to 255`)
	running.Patch(`data: {version: v2}`)
	waitOpenFor(g, "v2")
	AssertEqual(t, "passed", g.WaitOpened().Passed(), []string{"v2", "v1"})
}

func TestAGateThatIsMadeAnewTakesNoWithdrawnRevision(t *testing.T) {
	s := Shared(t)
	app(s)
	grant(s)
	spec := follows("staging") + setsVersion + "allowRollback: {for: 1h, whenFailed: verified}"
	staging, api := s.Gate("staging", "revision: v1\n"+always), s.Gate("api", spec)
	s.Gate("verified", "follow: {target: App, field: data.version}\nfailWhen: [{field: spec.revision, equals: v2}]\nwhen: [{field: spec.revision, notEquals: v2}]\n"+
		"targets: [{name: App, selector: {apiVersion: v1, kind: ConfigMap, name: app}}]")
	waitVersion(s, "v1")
	pass(staging, "v2")
	waitCondition(api, "v1", "RolledBack", "GateFailed", "has failed for v2")
	waitVersion(s, "v1")
	Eventually(t, func() error {
		records := s.Admin().Does("gate records api")
		return Expect(strings.Contains(records, "Withdrawn"), "the records are\n%s", records)
	})
	api.Delete()
	api = s.Gate("api", spec)
	waitCondition(api, "v1", "Updated", "Written")
	AssertEqual(t, "revisions", revisions(api), []string{"v1"})
	waitCondition(api, "v1", "Following", "Following")
}

func TestAGateThatIsMadeAnewStaysPaused(t *testing.T) {
	s := Shared(t)
	app(s)
	grant(s)
	spec := follows("staging") + setsVersion + "allowRollback: {for: 1h}"
	staging, api := s.Gate("staging", "revision: v1\n"+always), s.Gate("api", spec)
	waitVersion(s, "v1")
	pass(staging, "v2")
	waitVersion(s, "v2")
	s.Admin().Does("gate promote api v1 --wait")
	Eventually(t, func() error {
		record := s.Admin().Does("gate history api --revision v1")
		return Expect(strings.Contains(record, "RolledBack"), "the record is\n%s", record)
	})
	api.Delete()
	api = s.Gate("api", spec)
	waitCondition(api, "v1", "Following", "Paused")
	waitCondition(api, "v1", "Updated", "Written")
	AssertEqual(t, "revisions", revisions(api), []string{"v1"})
}

func TestARevisionThatCannotBeSetIsSaid(t *testing.T) {
	s := Isolated(t)
	proxy := s.Proxy()
	lift := proxy.Fail(func(r testenv.Request) bool { return r.IsWrite() && strings.HasSuffix(r.Path, "/gates/api") }, http.StatusForbidden)
	s.Start(proxy)
	s.Gate("staging", "revision: v1\n"+always)
	api := s.Gate("api", follows("staging"))
	waitCondition(api, "", "Following", "RevisionNotSet", "cannot set the revision v1")
	lift()
	waitCondition(api, "v1", "Following", "Following")
}

func TestWhatTheInstalledControllerMayDo(t *testing.T) {
	s := Dedicated(t)
	s.Install()
	s.WaitForPolicies()
	controller := s.Account("gate-system", "gate-controller")
	s.Gate("plain", "revision: v1\n"+always)
	s.Gate("follower", follows("plain"))
	const limit = "may change nothing of a gate but"
	controller.Does(`patch gate follower --type=merge -p {"spec":{"revision":"v1"}}`)
	controller.IsRefused(limit, `patch gate plain --type=merge -p {"spec":{"revision":"v2"}}`)
	controller.IsRefused(limit, `patch gate follower --type=merge -p {"spec":{"override":{"state":"Opened"}}}`)
	controller.IsRefused(limit, `patch gate follower --type=merge -p {"spec":{"follow":null}}`)
	controller.IsRefused(limit, `label gate follower a=b`)
	s.RunKubectl("label", "gate/plain", "gate.sh/locked=true")
	ann := s.Person("ann")
	s.RunKubectl("create", "rolebinding", "ann", "--clusterrole=gate-overrider", "--user=ann")
	ann.WaitUntilAllowed("patch", "gates")
	ann.IsRefused("only the controller may set spec.requestedBy.automatic",
		`patch gate plain --type=merge -p {"spec":{"revision":"v2","requestedBy":{"username":"ann","revision":"v2","automatic":true}}}`)
	app(s)
	controller.IsRefused("forbidden", `patch configmap app -p {"data":{"version":"v1"}}`)
	for _, other := range []string{"system:serviceaccount:" + s.NS + ":default", "system:serviceaccount:kube-system:gate-reader", "gate-writer"} {
		controller.IsRefused("cannot impersonate", "get --raw /version --as="+other)
	}
	controller.IsRefused("cannot impersonate", "get --raw /version --as-group=system:masters --as=system:serviceaccount:"+s.NS+":gate-writer")
}
