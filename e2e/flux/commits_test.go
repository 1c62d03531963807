//go:build flux

package flux

import (
	"fmt"

	. "gate.sh/controller/e2e/harness"
)

// setIngress writes the status of the platform's Deployment, for which its health check waits.
func (sh *shop) setIngress(available int) {
	sh.T.Helper()
	status := fmt.Sprintf(`status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: %[1]d, availableReplicas: %[1]d,
		conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}`, available)
	Eventually(sh.T, func() error {
		_, err := sh.system.TryKubectl("patch", "deployment/ingress", "--subresource=status", "--type=merge", "-p", string(sh.JSON(status)))
		return err
	})
}

func (sh *shop) waitPlatformTrying() Status {
	sh.T.Helper()
	return sh.gate.WaitFor("a platform that is not Ready", func(s Status) bool { return s.Target("Platform").Status != "True" })
}

func testPlatformAtTheCommit(sh *shop) {
	revision := sh.push(files{"platform/ingress.yaml": deployment("ingress", "ingress"), "deploy/shop.yaml": deployment("shop", "shop:v2")})
	sh.waitFor("kustomization/platform", "a try", func(s fluxStatus) bool { return s.LastAttemptedRevision == revision })
	sh.waitPlatformTrying()
	AssertContains(sh.T, sh.reconcile("shop-gates"), "failed early")
	AssertContains(sh.T, sh.reconcile("shop"), "shop-gates")
	AssertEqual(sh.T, "the image while the platform is trying", sh.image(), "shop:v1")

	sh.setIngress(1)
	sh.succeeds("shop-gates")
	sh.succeeds("shop")
	AssertEqual(sh.T, "the image once it is ready", sh.image(), "shop:v2")

	sh.T.Log("nor does a platform count that is Ready, and has not started on the commit")
	sh.configure("platform", "{suspend: true}")
	sh.push(files{"deploy/shop.yaml": deployment("shop", "shop:v3")})
	AssertContains(sh.T, sh.reconcile("shop-gates"), "failed early")
	AssertContains(sh.T, sh.reconcile("shop"), "shop-gates")
	AssertEqual(sh.T, "the image while the platform is behind", sh.image(), "shop:v2")

	sh.T.Log("an override still gets a fix through")
	sh.Admin().Does("gate open shop-may-deploy --for=1h --reason=hotfix")
	sh.succeeds("shop-gates")
	sh.succeeds("shop")
	AssertEqual(sh.T, "the image under an override", sh.image(), "shop:v3")
}

func testIdleReconcile(sh *shop) {
	sh.push(files{"platform/ingress.yaml": deployment("ingress", "ingress")})
	sh.waitPlatformTrying()
	sh.setIngress(1)
	sh.succeeds("platform")
	sh.gate.WaitFor("an open gate", func(s Status) bool { return s.State == Opened && s.Target("Platform").Status == "True" })
	states := sh.gate.States()

	// This keeps the reconcile going until the gate has seen it.
	sh.setIngress(0)
	sh.request("gitrepository/shop")
	sh.request("kustomization/platform")
	sh.waitPlatformTrying()
	AssertEqual(sh.T, "the health check", sh.reconcile("shop-gates"), "")
	sh.setIngress(1)
	sh.gate.WaitTarget("Platform", "ConditionMet")
	sh.gate.AssertStates(states...)
}
