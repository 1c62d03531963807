package evaluator

import (
	"strings"
	"testing"
)

func TestMistakesInFollowUpdatesAndClustersAreNamed(t *testing.T) {
	const (
		always = `when: [{field: metadata.name, exists: true}], `
		gate   = `apiVersion: gate.sh/v1alpha1, kind: Gate`
		app    = `apiVersion: apps/v1, kind: Deployment, name: api`
	)
	on := func(selector, validators string) string {
		return `targets: [{name: T, selector: {` + selector + `}, validators: [` + validators + `]}], `
	}
	update := func(object, field string) string {
		return `{object: {` + object + `}, field: '` + field + `', value: a}, `
	}
	updates := func(list string) string { return always + "updates: [" + list + "]" }
	for spec, want := range map[string]string{
		on(app, "") + `follow: {target: Other}`:                                                  `spec.follow.target: there is no target "Other"`,
		on(app, "") + `follow: {target: T}`:                                                      "T needs the validator passed: {}, or else follow needs a repository or a field",
		on(gate, "{passed: {}}") + `follow: {target: T}`:                                         "T must select one object by name",
		on(gate+`, name: "a-{{ .gate.spec.revision }}"`, "{passed: {}}") + `follow: {target: T}`: "must not read the revision",
		on(`apiVersion: v1, kind: Secret, name: s`, "") + `follow: {target: T, field: data.key}`: "T selects a Secret",
		on(app, "") + `follow: {target: T, repository: "shop/api:v1"}`:                           `spec.follow.repository: "shop/api:v1" is not an image's name`,
		on(app, "") + `follow: {target: T, field: "a["}`:                                         "spec.follow.field:",
		on(app, "") + `follow: {target: T, field: a, repository: b}`:                             "exclude each other",

		always + `allowRollback: {for: 1h, whenFailed: "Not A Name"}`: "spec.allowRollback.whenFailed: is not the name of a Gate",

		updates(update(app, "status.replicas")):                                  "spec.updates[0].field: cannot be written",
		updates(update(app, "metadata.ownerReferences[0].uid")):                  "spec.updates[0].field: cannot be written",
		updates(update(app+`, namespace: "../kube-system"`, "spec.a")):           "spec.updates[0].object.namespace:",
		updates(update(`apiVersion: v1, kind: Pod, name: "api/exec"`, "spec.a")): "spec.updates[0].object.name:",
		updates(update(app, "spec.a") + update(app, "spec.a")):                   "spec.updates[1]: writes the same field as spec.updates[0]",
		updates(strings.Repeat(update(app, "spec.a"), 9)):                        "spec.updates:",

		on("cluster: staging, "+app, ""):                                                       "spec.targets[0].selector.cluster: goes only with the kinds Gate and ClusterGate",
		on(`cluster: "https://a.test", `+gate, ""):                                             "is not the name of a RemoteCluster",
		on("cluster: staging, "+gate, `{jsonPointer: {pointer: /status/outputs/a, value: b}}`): "rules may read only what it has decided",
	} {
		if err := compile(spec).Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", spec, err, want)
		}
	}
}
