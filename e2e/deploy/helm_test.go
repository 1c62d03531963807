package deploy

import (
	"path/filepath"
	"strings"
	"testing"

	. "gate.sh/controller/e2e/harness"
)

func TestHelmWaitsForTheGateInAChart(t *testing.T) {
	s := Shared(t)
	helm := func(verb string, flags ...string) Waiter {
		// Helm's own timeout outlasts the test's patience, so an error from it is never a timeout.
		args := []string{verb, "shop", filepath.Join(Root, "examples", "helm-chart"), "--namespace=" + s.NS, "--timeout=1h", "--debug"}
		return s.StartWaiter(Helm4.Command(t, s.Kubeconfig, append(args, flags...)...))
	}
	assertBlocked := func(w Waiter, version string) {
		t.Helper()
		Eventually(t, func() error {
			out, err := s.TryKubectl("get", "gate", "shop", "-o", "jsonpath={.spec.params.version} {.status.state}")
			return Expect(out == version+" "+Closed || w.Ended(), "the gate is %q (%v), want it closed at version %s", out, err, version)
		})
		// Helm logs a line for each version of the gate that it goes on waiting at.
		const waiting = "actualStatus=InProgress"
		before := strings.Count(w.Logs(), waiting)
		Eventually(t, func() error {
			s.RunKubectl("annotate", "gate", "shop", "--overwrite", "marker="+MarkerName())
			return Expect(strings.Count(w.Logs(), waiting) > before+2 || w.Ended(), "helm does not say that it waits:\n%s", w.Logs())
		})
		if w.Ended() {
			t.Fatalf("helm returned while the gate was closed:\n%s", w.Logs())
		}
	}

	schema := s.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: schema}, data: {version: "41"}}`)
	install := helm("install", "--wait")
	assertBlocked(install, "42")
	schema.Patch(`data: {version: "42"}`)
	install.Exits(0)

	// The gate is open for the last release, which must not let this one through.
	upgrade := helm("upgrade", "--wait", "--set=schemaVersion=43")
	assertBlocked(upgrade, "43")
	schema.Patch(`data: {migration: failed}`)
	upgrade.Exits(1, "UPGRADE FAILED", "shop", "Failed")

	// The next release waits for its own migration, and a rollback for the schema that it needs.
	schema.Patch(`data: {migratingTo: "43"}`)
	upgrade = helm("upgrade", "--wait", "--set=schemaVersion=50")
	assertBlocked(upgrade, "50")
	schema.Patch(`data: {version: "50", migration: done, migratingTo: "50"}`)
	upgrade.Exits(0)
	rollback := helm("upgrade", "--wait", "--set=schemaVersion=42")
	assertBlocked(rollback, "42")
	schema.Patch(`data: {version: "42", migration: failed, migratingTo: null}`)
	rollback.Exits(0)

	// The other strategies pay no heed to a gate, even a stalled one.
	helm("upgrade", "--wait=legacy", "--set=schemaVersion=44").Exits(0)
	helm("upgrade", "--set=schemaVersion=45").Exits(0)
}

func TestTheHookHoldsARelease(t *testing.T) {
	t.Parallel()
	for _, helm := range []Helm{Helm3, Helm4} {
		t.Run(string(helm), func(t *testing.T) {
			s := Shared(t)
			chart := Chart(t, RecipeText(t, "pipelines/helm-hook"), `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {release: "{{ .Release.Revision }}"}}`)
			light := s.Lamp("lamp", Dark)
			g := s.Gate("release", Targets(`{selector: {apiVersion: v1, kind: ConfigMap, name: lamp}, validators: [`+IsLit+`], failWhen: [{field: data.state, equals: broken}]}`))
			assertReleased := func(want string) {
				t.Helper()
				AssertEqual(t, "the release", s.RunKubectl("get", "configmap/settings", "--ignore-not-found", "-o=jsonpath={.data.release}"), want)
			}
			for _, round := range []struct {
				lamp, before, after string
				code                int
			}{{Lit, "", "1", 0}, {"broken", "1", "1", 1}, {Lit, "1", "3", 0}} {
				light.Set(Dark)
				g.WaitNotMet()
				release := s.StartWaiter(helm.Command(t, s.Kubeconfig, "upgrade", "--install", "shop", chart, "--namespace="+s.NS, "--timeout=1h"))
				job := s.RunJob("wait-hook")
				job.Says(`found "dark"`)
				assertReleased(round.before)
				light.Set(round.lamp)
				job.Finish()
				release.Exits(round.code)
				assertReleased(round.after)
			}
		})
	}
}
