package operate

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "gate.sh/controller/e2e/harness"
	"gate.sh/controller/internal/testing/testenv"
)

func manyGates(s *Sandbox, n int, name, spec string) (gates []Gate) {
	for _, o := range s.CreateMany(n, s.GateManifest("Gate", name, spec)) {
		gates = append(gates, Gate{Applied: o})
	}
	return gates
}

func TestEveryVersionOfAnObjectCountsAgainstASoak(t *testing.T) {
	s := Isolated(t, Heavy)
	proxy := s.Proxy()
	c := s.Start(proxy)
	lamp := s.Lamp("a", Lit)
	gates := manyGates(s, 500, "soak", OnLamp("a")+"consolidation: {for: 10h}")
	for _, g := range gates {
		g.WaitReason(Consolidating)
	}
	var before []int
	for _, g := range gates {
		before = append(before, len(g.History()))
	}

	lamp.Set(Dark)
	time.Sleep(50 * time.Millisecond) // how long it is bad
	lamp.Set(Lit)
	s.Marker(OnLamp("a")).WaitOpened()
	s.Flush(c)
	unbroken := 0
	for i, g := range gates {
		if !slices.ContainsFunc(g.Current().History()[before[i]:], func(seen Snapshot) bool { return seen.Status.Soak.ExpectedEnd == "" }) {
			unbroken++
		}
	}
	AssertEqual(t, "soaks that went on unbroken", unbroken, 0)
}

func TestNothingOpensOnWhatWasKnownBeforeAPause(t *testing.T) {
	s := Isolated(t, Heavy)
	proxy := s.Proxy()
	c := s.Start(proxy)
	lamp := s.Lamp("a", Lit)
	s.Gate("earlier", OnLamp("a")).WaitOpened()
	edge := time.Now().Add(8 * time.Second)
	window := fmt.Sprintf("revision: v1\nwhen: [{dateRange: {from: %q}}]\n", Instant(edge))
	gates := slices.Concat(
		manyGates(s, 10, "window", OnLamp("a")+window),
		manyGates(s, 10, "chained", On(`{apiVersion: gate.sh/v1alpha1, kind: Gate, name: earlier}`, `{ready: {}}`)+window))
	for _, g := range gates {
		g.WaitFor("a verdict", func(s Status) bool { return s.Target("Target1").Status == "True" })
	}

	Must(t, c.Signal(syscall.SIGSTOP))
	t.Cleanup(func() { _ = c.Signal(syscall.SIGCONT) })
	wasInTime := time.Now().Before(edge.Add(-time.Second))
	// The timers always run first if the event never comes.
	proxy.Silence(AboutConfigMaps)
	lamp.Set(Dark)
	time.Sleep(max(time.Until(edge), time.Second) + time.Second)
	Must(t, c.Signal(syscall.SIGCONT))
	for _, g := range gates {
		g.WaitTarget("Target1", "ConditionNotMet")
		if wasInTime {
			g.AssertStates(Closed)
		}
	}
}

func TestEveryWatchNoticesThatEtcdWasRestored(t *testing.T) {
	s := Dedicated(t, Heavy)
	other := s.Sandbox(t)
	other.Lamp("a", Lit)
	other.RunKubectl("create", "role", "read", "--verb=get", "--resource=configmaps")
	other.RunKubectl("create", "rolebinding", "read", "--role=read", "--serviceaccount="+s.NS+":gate-reader")
	granted := s.Gate("granted", On(`{apiVersion: v1, kind: ConfigMap, name: a, namespace: `+other.NS+`}`, IsLit))
	s.Gate("open", `when: [{field: metadata.name, exists: true}]`)
	restore, err := s.Snapshot(t.Context())
	Must(t, err)
	// So that the versions that the watches start from are far ahead of the snapshot's.
	other.CreateMany(500, other.Parse(LampManifest("filler", Lit)))
	Eventually(t, s.Launch(s.Kubeconfig, nil, "--namespaces=", "--release-pods").Ready)
	is := func(object, path, want string) {
		Eventually(t, func() error {
			got, _ := s.TryKubectl("get", object, "-o=jsonpath={"+path+"}")
			return Expect(got == want, "%s of %s is %q, want %q", path, object, got, want)
		})
	}
	granted.WaitOpened()

	Must(t, restore())
	is("gate/granted", ".status.state", Opened)
	other.RunKubectl("delete", "rolebinding", "read")
	s.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a}], schedulingGates: [{name: gate.sh/open}]}}`)
	is("pod/a", ".spec.schedulingGates", "")
	is("gate/granted", ".status.targetConditions[0].reason", "Forbidden")
}

func TestANewOwnerConfirmsAWatchThatItHasNotHeardFrom(t *testing.T) {
	s := Dedicated(t) // the controllers of other tests would see the class
	proxy := s.Proxy()
	// The watch of classes starts before the replica owns a gate.
	class := s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: GateClass, metadata: {name: $NS}, spec: {rules: {` + strings.TrimSpace(OnLamp("a")) + `}}}`)
	s.Start(proxy, "--leader-elect", "--leader-election-namespace="+s.NS, "--shards=1")
	lamp := s.Lamp("a", Dark)
	g := Gate{Applied: s.Apply(`{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {name: g}, spec: {className: $NS}}`)}
	g.WaitNotMet()
	proxy.Silence(testenv.PathContains("/gateclasses"))
	class.Patch(`spec: {rules: {when: [{field: metadata.name, exists: false}]}}`)

	s.Outlast(10 * time.Second)
	lamp.Set(Lit)
	g.WaitFor("the new class", func(s Status) bool { return s.State == Opened || s.Class.Generation == 2 })
	g.AssertStates(Closed)
}
