//go:build flux

package flux

import (
	. "gate.sh/controller/e2e/harness"
)

// e2e/integrations tries each field with each command, on Flux's libraries.

func (sh *shop) override() string {
	return sh.RunKubectl("get", "gate/shop-may-deploy", "-o=jsonpath={.spec.override}")
}

func (sh *shop) overrideField(name string) string {
	return sh.RunKubectl("get", "gate/shop-may-deploy", "-o=jsonpath={.spec.override."+name+"}")
}

func testEditedOpening(sh *shop) {
	const extend = `patch gate/shop-may-deploy --type=merge -p={"spec":{"override":{"until":"2999-01-01T00:00:00Z"}}}`
	sh.Admin().Does("gate open shop-may-deploy --for=1h --reason=hotfix")
	written := sh.override()
	sh.Admin().IsRefused("kubectl gate open", extend)
	sh.succeeds("shop-gates")
	AssertEqual(sh.T, "the override", sh.override(), written)

	sh.Admin().Does(extend + " --field-manager=on-call")
	sh.succeeds("shop-gates")
	AssertEqual(sh.T, "until", sh.overrideField("until"), "2999-01-01T00:00:00Z")
}

func testEditedClosing(sh *shop) {
	sh.Admin().Does("gate close shop-may-deploy --reason=incident")
	written := sh.override()
	for _, edit := range []string{`"reason":"outage"`, `"state":"Opened"`} {
		sh.Admin().IsRefused("kubectl gate open", `patch gate/shop-may-deploy --type=merge -p={"spec":{"override":{`+edit+`}}}`)
		AssertContains(sh.T, sh.reconcile("shop-gates"), "health check failed")
		AssertEqual(sh.T, "the override", sh.override(), written)
	}
	sh.Admin().Does("gate resume shop-may-deploy")
	sh.succeeds("shop-gates")
}
