package main

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const (
	guarding = `"labels":{"gate.sh/guarding":"true"}`
	optedIn  = `"labels":{"gate.sh/guards":"enforced"}`
	itsImage = `"repository":"registry.example/shop/app"`
)

func anotherImage(i int) string { return fmt.Sprintf(`"repository":"registry.example/shop/app-%d"`, i) }

func oneForIt(i int) string {
	if i == 0 {
		return itsImage
	}
	return anotherImage(i)
}

// guardedShapes are namespaces, each with the guards of its gates. The first has no gates, and the second an empty
// policy in place of ours: what the API server spends on each parameter, whatever a policy says.
var guardedShapes = []struct {
	namespace, name, labels string
	guard                   func(i int) string
}{
	{"none", "no guards", "", nil},
	{"floor", "50 gates, empty policy", `"labels":{"floor":"true"}`, oneForIt},
	{"one", "50 gates, one for it", optedIn, oneForIt},
	{"all", "50 gates, all for it", optedIn, func(int) string { return itsImage }},
}

// guards times changes to the Pod templates of a small Deployment and a large one. The namespaces take turns, so that
// the machine's drift touches all alike.
func (b *bench) guards() {
	b.kubectl("apply", "-f", b.policies)
	must(b.create(admissionPolicies, named("", "floor"), "", `"spec":{"paramKind":{"apiVersion":"gate.sh/v1alpha1","kind":"Gate"},`+
		`"matchConstraints":{"namespaceSelector":{"matchLabels":{"floor":"true"}},"resourceRules":[{"apiGroups":["apps"],"apiVersions":["v1"],"operations":["UPDATE"],"resources":["deployments"]}]},`+
		`"matchConditions":[{"name":"never","expression":"false"}],"validations":[{"expression":"true"}]}`))
	must(b.create(admissionBindings, named("", "floor"), "", `"spec":{"policyName":"floor","validationActions":["Deny"],"paramRef":{"selector":{},"parameterNotFoundAction":"Allow"}}`))
	create := func(key types.NamespacedName, guard string) error {
		return b.create(gates, key, guarding, `"spec":{"revision":"1.4.2","when":[{"field":"metadata.name","exists":true}],"guards":[{"kind":"Deployment",`+guard+`}]}`)
	}
	step("creating %d gates", fullSize)
	keys := b.fill("team", fullSize, func(i int, key types.NamespacedName) error { return create(key, anotherImage(i)) })
	sizes := map[string]string{"small": `"spec":{"containers":[{"name":"app","image":"registry.example/shop/app:1.4.2"}]}`, "large": podSpec(0)}
	for _, shape := range guardedShapes {
		must(b.create(namespaces, named("", shape.namespace), shape.labels, ""))
		for size, pod := range sizes {
			must(b.create(deployments, named(shape.namespace, size), "", `"spec":{"selector":{"matchLabels":{"a":"b"}},"template":{"metadata":{"labels":{"a":"b"}},`+pod+`}}`))
		}
		for i := 0; i < perNamespace && shape.guard != nil; i++ {
			keys = append(keys, numbered(shape.namespace, i))
			must(create(keys[len(keys)-1], shape.guard(i)))
		}
	}
	b.watch(gates, "")
	b.timed(b.expectState("Opened", keys...), func() error { b.start(); return nil })
	b.settle()
	for _, shape := range guardedShapes {
		const wrong = `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"registry.example/shop/app:other"}]}}}}`
		if shape.labels == optedIn && b.patch(path(deployments, named(shape.namespace, "small")), wrong) == nil {
			must(fmt.Errorf("with %s, the guards are not enforced", shape.name))
		}
	}
	b.guardedWrites("small")
	b.guardedWrites("large")
}

func (b *bench) guardedWrites(size string) {
	took := make([]timings, len(guardedShapes))
	for i := range samples / 2 {
		for j, shape := range guardedShapes {
			began := time.Now()
			must(b.patch(path(deployments, named(shape.namespace, size)), fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{"round":"%d"}}}}}`, i)))
			took[j] = append(took[j], time.Since(began))
			b.sleep(pause)
		}
	}
	b.report(size+", no guards: p50 ms", took[0].ms(50))
	for j, shape := range guardedShapes[1:] {
		b.report(size+", "+shape.name+": ms more", took[j+1].ms(50)-took[0].ms(50))
	}
}
