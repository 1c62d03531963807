package follow

import (
	"strings"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

func TestWithoutAGrantNothingIsWritten(t *testing.T) {
	s := Shared(t)
	app(s)
	g := s.Gate("api", "revision: v1\n"+always+setsVersion)
	message := waitCondition(g, "v1", "Updated", "Forbidden", "gate-writer may not get and patch configmaps").Condition("Updated").Message
	waiting := s.StartPlugin(s.Kubeconfig, "wait", "api", "-n", s.NS)
	waiting.Says("is open, but spec.updates[0]: service account")
	AssertEqual(t, "the version", version(s), "none")

	_, commands, _ := strings.Cut(message, "to grant it, run: ")
	StartScript(s, Root, commands, "KUBECONFIG="+s.Kubeconfig).Exits(0)
	waiting.Exits(0)
	AssertEqual(t, "the version", version(s), "v1")
	answer, _ := s.TryKubectl("auth", "can-i", "patch", "configmaps/other", "--as=system:serviceaccount:"+s.NS+":gate-writer")
	AssertEqual(t, "may it write another", answer, "no\n")
}

func TestWhatAnUpdateChanges(t *testing.T) {
	s := Shared(t)
	grant(s)
	s.Apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: api}, spec: {selector: {matchLabels: {app: api}},
		template: {metadata: {labels: {app: api}}, spec: {containers: [{name: proxy, image: "proxy:v9"}, {name: api, image: "api:v0"}]}}}}`)
	update := func(field, value string) string {
		return `{object: {apiVersion: apps/v1, kind: Deployment, name: api}, field: '` + field + `', value: ` + value + `}`
	}
	gate := func(name string, updates ...string) Gate {
		return s.Gate(name, "revision: v1\nparams: {replicas: 3}\n"+always+"updates: ["+strings.Join(updates, ", ")+"]")
	}
	waitCondition(gate("api",
		update("spec.template.spec.containers[name={{ .gate.metadata.name }}].image", `"api:{{ .gate.spec.revision }}"`),
		update("spec.replicas", `"{{ .gate.spec.params.replicas }}"`), update("spec.paused", "true"), update(`spec.template.metadata.annotations["a.example/build"]`, "7"),
	), "v1", "Updated", "Written")
	const fields = "-o=jsonpath={..image} {.spec.replicas} {.spec.paused} {.spec.template.metadata.annotations}"
	const want = `proxy:v9 api:v1 3 true {"a.example/build":"7"}`
	AssertEqual(t, "the Deployment", s.RunKubectl("get", "deployment/api", fields), want)

	for name, c := range map[string]struct{ update, says string }{
		"item":      {update("spec.template.spec.containers[name=web].image", "web"), `containers[name="web"] does not exist`},
		"index":     {update("spec.template.spec.containers[2].image", "web"), "containers[2] does not exist"},
		"map":       {update("spec.template", "a"), "is a list or a map"},
		"number":    {update("spec.replicas", "many"), "takes a number or a boolean"},
		"typo":      {update("spec.replicass", "1"), "unknown field"},
		"immutable": {update("spec.selector.matchLabels.app", "other"), "is invalid"},
		"object":    {`{object: {apiVersion: v1, kind: ConfigMap, name: absent}, field: data.a, value: b}`, `"absent" not found`},
		"kind":      {`{object: {apiVersion: v1, kind: ConfigMop, name: absent}, field: data.a, value: b}`, "kind ConfigMop in v1 is not served"},
	} {
		if said := waitCondition(gate(name, c.update), "v1", "Updated", "WriteFailed", c.says).Condition("Updated").Message; strings.Contains(said, "proxy") {
			t.Errorf("the message quotes the object: %s", said)
		}
	}
	AssertEqual(t, "the Deployment afterwards", s.RunKubectl("get", "deployment/api", fields), want)
	AssertContains(t, gate("status", update("status.replicas", "1")).WaitReason(InvalidSpec).Message(), "spec.updates[0].field: cannot be written")
}

func TestAValueThatSomeoneChangesIsLeftAlone(t *testing.T) {
	s := Isolated(t)
	target, lamp := app(s), s.Lamp("lamp", Lit)
	grant(s)
	proxy := s.Proxy()
	c := s.Start(proxy)
	g := s.Gate("api", "revision: v1\n"+OnLamp("lamp")+setsVersion)
	waitCondition(g, "v1", "Updated", "Written")
	target.Patch("data: {version: by-hand}")
	lamp.Set(Dark)
	g.WaitNotMet()
	lamp.Set(Lit)
	g.WaitOpened()
	Must(t, c.Crash())
	s.Flush(s.Start(proxy))
	s.Outlast(time.Second)
	AssertEqual(t, "writes", len(proxy.Requests(isAppWrite)), 1)
	AssertEqual(t, "the version", version(s), "by-hand")
}

func TestAKillInTheMiddleOfAnUpdate(t *testing.T) {
	t.Run("before the write, it is still written", func(t *testing.T) {
		s := Isolated(t)
		app(s)
		grant(s)
		proxy := s.Proxy()
		isRead := func(r testenv.Request) bool { return strings.HasSuffix(r.Path, "/configmaps/app") }
		defer proxy.Stall(isRead)()
		c := s.Start(proxy)
		g := s.Gate("api", "revision: v1\n"+always+setsVersion)
		WaitRequests(t, proxy, isRead, 1)
		Must(t, c.Crash())
		s.Start(s.Proxy())
		waitCondition(g, "v1", "Updated", "Written")
		AssertEqual(t, "the version", version(s), "v1")
	})
	t.Run("after it, a value that someone has put back stays", func(t *testing.T) {
		s := Isolated(t)
		target := app(s)
		grant(s)
		proxy := s.Proxy()
		defer proxy.Stall(func(r testenv.Request) bool { return IsStatusWrite(r) && strings.Contains(r.Body, `"written"`) })()
		c := s.Start(proxy)
		s.Outlast(time.Second) // managedFields go by the second
		g := s.Gate("api", "revision: v1\n"+always+setsVersion)
		waitVersion(s, "v1")
		Must(t, c.Crash())
		Must(t, proxy.Cut())
		target.Patch("data: {version: none}")
		s.Start(s.Proxy())
		waitCondition(g, "v1", "Updated", "Written", "spec.updates[0] was left alone")
		AssertEqual(t, "the version", version(s), "none")
	})
}

// Each case changes something while the controller waits for the object, and has yet to write.
func TestNoUpdateIsWrittenLate(t *testing.T) {
	isRead := func(r testenv.Request) bool { return !r.IsWrite() && strings.HasSuffix(r.Path, "/configmaps/app") }
	for name, change := range map[string]func(*Sandbox, *testenv.Proxy, *Controller, Gate){
		"the gate closes": func(s *Sandbox, _ *testenv.Proxy, _ *Controller, g Gate) {
			s.Lamp("lamp", Dark)
			g.WaitNotMet()
		},
		"it gets another revision, and the watch is silent": func(s *Sandbox, proxy *testenv.Proxy, _ *Controller, g Gate) {
			proxy.DropEvents(AboutGates, `"revision":"v2"`)
			g.Patch("spec: {revision: v2}")
		},
		"the replica loses its shard": func(s *Sandbox, proxy *testenv.Proxy, c *Controller, _ Gate) {
			lift := proxy.Fail(testenv.PathContains("/leases"), 500)
			s.T.Cleanup(lift)
			Eventually(s.T, func() error {
				owned, _ := c.Metric(s.T, "gate_shard_owned")
				return Expect(owned == 0, "it owns %v shards", owned)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := Isolated(t)
			app(s)
			grant(s)
			s.Lamp("lamp", Lit)
			proxy := s.Proxy()
			lift := proxy.Stall(isRead)
			c := s.Start(proxy, "--leader-elect", "--leader-election-namespace="+s.NS, "--shards=1")
			g := s.Gate("api", "revision: v1\n"+OnLamp("lamp")+setsVersion)
			WaitRequests(t, proxy, isRead, 1)
			s.Outlast(time.Second) // a status that has only just been written is not read again
			change(s, proxy, c, g)
			lift()
			// The attempt reads the gate last of all.
			WaitRequests(t, proxy, func(r testenv.Request) bool { return !r.IsWrite() && strings.HasSuffix(r.Path, "/gates/api") }, 1)
			Must(t, c.ShutDown())
			AssertEqual(t, "writes", proxy.Requests(isAppWrite), nil)
		})
	}
}
