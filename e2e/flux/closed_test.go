//go:build flux

package flux

import (
	. "gate.sh/controller/e2e/harness"
)

const cronJob = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: report}, spec: {schedule: "@daily",
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: report}]}}}}}}`

func testClosedAfterTheCheck(sh *shop) {
	for _, change := range []files{
		{"deploy/shop.yaml": deployment("shop", "shop:v2")},
		{"deploy/cache.yaml": workload("StatefulSet", "cache", "cache", "cache")},
		{"deploy/agent.yaml": workload("DaemonSet", "agent", "agent", "agent")},
		{"deploy/report.yaml": cronJob},
	} {
		workloads := func() string {
			return sh.RunKubectl("get", "deployments,statefulsets,daemonsets,cronjobs", "-o=jsonpath={..image}")
		}
		before := workloads()
		sh.check(change)
		maintenance := sh.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: maintenance}}`)
		sh.gate.WaitNotMet()
		sh.waitRefused("is closed", "set", "image", "deployment/shop", "main=probe")
		AssertContains(sh.T, sh.resume(), "gate/shop-may-deploy is closed")
		AssertEqual(sh.T, "the images", workloads(), before)

		// The gate leaves alone what the application's Kustomization has not applied.
		sh.Admin().Does("create --dry-run=server -f -", deployment("other", "other"))

		maintenance.Delete()
		sh.succeeds("shop")
		AssertEqual(sh.T, "the images have changed", workloads() != before, true)
	}
}

func testClosedClusterGate(sh *shop) {
	sh.push(files{"gates/freeze.yaml": `{apiVersion: gate.sh/v1alpha1, kind: ClusterGate, metadata: {name: ` + sh.NS + `},
  spec: {when: [{field: metadata.name, exists: false}]}}`})
	sh.succeeds("platform")
	sh.gate.WaitOpened()
	AssertContains(sh.T, sh.reconcile("shop-gates"), "failed early", "ClusterGate/"+sh.NS)
	sh.Admin().Does("gate open clustergate/" + sh.NS + " --reason=hotfix")
	sh.succeeds("shop-gates")
}
