package main

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence/policies"
	"gate.sh/controller/pkg/informers"
)

func resource(group, version, kind string, namespaced bool) informers.Resource {
	r := informers.Resource{Kind: schema.GroupVersionKind{Group: group, Version: version, Kind: kind}, Namespaced: namespaced}
	plural, _ := meta.UnsafeGuessKindToResource(r.Kind)
	r.Plural = plural.Resource
	return r
}

var (
	namespaces    = resource("", "v1", "Namespace", false)
	configMaps    = resource("", "v1", "ConfigMap", true)
	events        = resource("", "v1", "Event", true)
	accounts      = resource("", "v1", "ServiceAccount", true)
	pods          = resource("", "v1", "Pod", true)
	deployments   = resource("apps", "v1", "Deployment", true)
	roles         = resource("rbac.authorization.k8s.io", "v1", "Role", true)
	roleBindings  = resource("rbac.authorization.k8s.io", "v1", "RoleBinding", true)
	gates         = resource("gate.sh", "v1alpha1", "Gate", true)
	clusterGates  = resource("gate.sh", "v1alpha1", "ClusterGate", false)
	sources       = resource("gate.sh", "v1alpha1", "PrometheusSource", false)
	gateClasses   = resource("gate.sh", "v1alpha1", "GateClass", false)
	gateApprovals = resource("gate.sh", "v1alpha1", "GateApproval", true)
	gateRecords   = resource("gate.sh", "v1alpha1", "GateRecord", true)

	secrets          = resource("", "v1", "Secret", true)
	remoteClusters   = resource("gate.sh", "v1alpha1", "RemoteCluster", false)
	clusterNotifiers = resource("gate.sh", "v1alpha1", "ClusterGateNotifier", false)

	admissionPolicies, admissionBindings = policies.Resources[0], policies.Resources[1]
)

func named(namespace, name string) types.NamespacedName {
	return types.NamespacedName{Namespace: namespace, Name: name}
}

func numbered(namespace string, i int) types.NamespacedName {
	return named(namespace, fmt.Sprintf("item-%05d", i))
}

func data(on bool) string { return fmt.Sprintf(`"data":{"on":"%t"}`, on) }

// gateOn is a spec that every controller of this API understands.
func gateOn(configMap types.NamespacedName) string {
	return fmt.Sprintf(`"spec":{"targets":[{"name":"Switch","selector":{"apiVersion":"v1","kind":"ConfigMap","namespace":%q,"name":%q},`+
		`"validators":[{"jsonPointer":{"pointer":"/data/on","value":"true"}}]}]}`, configMap.Namespace, configMap.Name)
}

func gateOnPods(selector string) string {
	return `"spec":{"targets":[{"name":"Pods","selector":{"apiVersion":"v1","kind":"Pod",` + selector + `},` +
		`"validators":[{"jsonPointer":{"pointer":"/metadata/annotations/on","value":"true"}}]}]}`
}

func stateOf(open bool) string {
	if open {
		return "Opened"
	}
	return "Closed"
}

// fullStatus is a patch of the size and shape that a controller writes.
func fullStatus(open bool) string {
	condition := func(kind string, holds bool) string {
		return fmt.Sprintf(`{"type":%q,"status":%q,"reason":"GateConditionMet","message":"written by the benchmark",`+
			`"observedGeneration":1,"lastTransitionTime":"2026-01-01T00:00:00Z"}`, kind, map[bool]string{true: "True", false: "False"}[holds])
	}
	return fmt.Sprintf(`{"status":{"state":%q,"conditions":[%s,%s,%s],"targetConditions":[%s]}}`,
		stateOf(open), condition("Opened", open), condition("Closed", !open), condition("Ready", open), condition("Switch", open))
}

// podSpec is an application with a sidecar. The suite reports its size.
func podSpec(i int) string {
	container := func(name string) string {
		var env []string
		for j := range 22 {
			env = append(env, fmt.Sprintf(`{"name":"SETTING_%02d","value":"https://service-%d.shop.example/%08x"}`, j, j, (i+1)*(j+7)*2654435761%(1<<32)))
		}
		return fmt.Sprintf(`{"name":%[1]q,"image":"registry.example/shop/%[1]s:1.4.2","args":["--listen=:8080","--config=/etc/app/config.yaml"],"env":[%[2]s],`+
			`"resources":{"requests":{"cpu":"100m","memory":"128Mi"},"limits":{"memory":"256Mi"}},`+
			`"readinessProbe":{"httpGet":{"path":"/readyz","port":8080}},"livenessProbe":{"httpGet":{"path":"/healthz","port":8080}},`+
			`"volumeMounts":[{"name":"config","mountPath":"/etc/app"}]}`, name, strings.Join(env, ","))
	}
	return `"spec":{"volumes":[{"name":"config","configMap":{"name":"app"}}],"containers":[` + container("app") + "," + container("proxy") + `]}`
}
