package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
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

const (
	isAlwaysOpen = `{"field":"metadata.name","exists":true}`
	hasAWindow   = `{"dateRange":{"until":"2999-01-01"}}`
	isStrict     = `"labels":{"gate.sh/guards":"strict"},"annotations":{"gate.sh/unguarded-images":"registry.example/*"}`
)

// guardedShapes are namespaces, each with its gates. The first has none, and the second an empty policy in place of
// ours: what the API server spends on each parameter, whatever a policy says.
var guardedShapes = []struct {
	namespace, name, metadata string
	gates                     int
	rule                      string
	guard                     func(i int) string
}{
	{"none", "no guards", "", 0, "", nil},
	{"floor", "50 gates, empty policy", `"labels":{"floor":"true"}`, 50, isAlwaysOpen, oneForIt},
	{"single", "1 gate", optedIn, 1, isAlwaysOpen, oneForIt},
	{"one", "50 gates, one for it", optedIn, 50, isAlwaysOpen, oneForIt},
	{"all", "50 gates, all for it", optedIn, 50, isAlwaysOpen, func(int) string { return itsImage }},
	{"windows", "50 with windows, one for it", optedIn, 50, hasAWindow, oneForIt},
	{"strict", "50 with windows, one for it, strict", isStrict, 50, hasAWindow, oneForIt},
	{"many", "200 gates, one for it", optedIn, 200, isAlwaysOpen, oneForIt},
}

// guards times changes to the Pod templates of a small Deployment and a large one. The namespaces take turns, so that
// the machine's drift touches all alike.
func (b *bench) guards() {
	b.kubectl("apply", "-f", b.policies)
	must(b.create(admissionPolicies, named("", "floor"), "", `"spec":{"paramKind":{"apiVersion":"gate.sh/v1alpha1","kind":"Gate"},`+
		`"matchConstraints":{"namespaceSelector":{"matchLabels":{"floor":"true"}},"resourceRules":[{"apiGroups":["apps"],"apiVersions":["v1"],"operations":["UPDATE"],"resources":["deployments"]}]},`+
		`"matchConditions":[{"name":"never","expression":"false"}],"validations":[{"expression":"true"}]}`))
	must(b.create(admissionBindings, named("", "floor"), "", `"spec":{"policyName":"floor","validationActions":["Deny"],"paramRef":{"selector":{},"parameterNotFoundAction":"Allow"}}`))
	create := func(key types.NamespacedName, rule, guard string) error {
		return b.create(gates, key, guarding, `"spec":{"revision":"1.4.2","when":[`+rule+`],"guards":[{"kind":"Deployment",`+guard+`}]}`)
	}
	step("creating %d gates", fullSize)
	keys := b.fill("team", fullSize, func(i int, key types.NamespacedName) error { return create(key, isAlwaysOpen, anotherImage(i)) })
	sizes := map[string]string{"small": `"spec":{"containers":[{"name":"app","image":"registry.example/shop/app:1.4.2"}]}`, "large": podSpec(0)}
	for _, shape := range guardedShapes {
		must(b.create(namespaces, named("", shape.namespace), shape.metadata, ""))
		for size, pod := range sizes {
			must(b.create(deployments, named(shape.namespace, size), "", `"spec":{"selector":{"matchLabels":{"a":"b"}},"template":{"metadata":{"labels":{"a":"b"}},`+pod+`}}`))
		}
		for i := range shape.gates {
			keys = append(keys, numbered(shape.namespace, i))
			must(create(keys[len(keys)-1], shape.rule, shape.guard(i)))
		}
	}
	b.watch(gates, "")
	b.timed(b.expectState("Opened", keys...), func() error { b.start(); return nil })
	b.settle()
	for _, shape := range guardedShapes {
		const wrong = `{"spec":{"template":{"spec":{"containers":[{"name":"app","image":"registry.example/shop/app:other"}]}}}}`
		if strings.Contains(shape.metadata, "gate.sh/guards") && b.patch(path(deployments, named(shape.namespace, "small")), wrong) == nil {
			must(fmt.Errorf("with %s, the guards are not enforced", shape.name))
		}
	}
	b.guardedWrites("small")
	b.guardedWrites("large")
}

func (b *bench) guardedWrites(size string) {
	took := make([]timings, len(guardedShapes))
	order := rand.New(rand.NewPCG(1, 1)) // in a fixed order, the API server's collector would keep hitting the same one
	for i := range samples / 2 {
		for _, j := range order.Perm(len(guardedShapes)) {
			began := time.Now()
			must(b.patch(path(deployments, named(guardedShapes[j].namespace, size)), fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{"round":"%d"}}}}}`, i)))
			took[j] = append(took[j], time.Since(began))
			b.sleep(pause)
		}
	}
	b.report(size+", no guards: p50 ms", took[0].ms(50))
	for j, shape := range guardedShapes[1:] {
		b.report(size+", "+shape.name+": ms more", took[j+1].ms(50)-took[0].ms(50))
	}
}
