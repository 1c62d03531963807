package manifests

import (
	"fmt"
	"strings"
	"testing"
	"time"

	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

type refusals map[string]struct {
	request
	want string
}

func (cases refusals) run(t *testing.T, p *policy) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { assertRefusal(t, p, c.request, c.want) })
	}
}

const (
	jobController = "system:serviceaccount:kube-system:job-controller"
	forGood       = `metadata: {annotations: {gate.sh/delete-for-good: "true"}}`
	untilNight    = `status: {validUntil: "2027-01-04T18:00:00Z"}`
)

func TestDeletions(t *testing.T) {
	v1, v2 := workload("Deployment", "a=$R:v1"), workload("Deployment", "a=$R:v2")
	job := func(condition string) map[string]any {
		return with(workload("Job", "a=$R:v0"), `status: {conditions: [{type: `+condition+`, status: "True"}]}`)
	}
	refusals{
		"of the open revision":              {request{gate: gate(), before: v2}, ""},
		"of an older one":                   {request{gate: gate(), before: v1}, "would not admit this workload again: container a must run that revision"},
		"of one that could be gone back to": {request{gate: gate(mayRollBack), before: v1}, ""},
		"of that, while closed":             {request{gate: gate(mayRollBack, closed), before: v1}, "is closed for revision v2: it is night"},
		"of a copy":                         {request{gate: gate(), before: workload("Deployment", "a=mirror.example.com/shop/api:v2")}, "would not admit this workload again"},
		"for good":                          {request{gate: gate(), before: with(v1, forGood)}, ""},
		"for good, while closed":            {request{gate: gate(closed), before: with(v1, forGood)}, "is closed"},
		"of a finished Job":                 {request{gate: gate(closed), before: job("Complete")}, ""},
		"of a Job that is not":              {request{gate: gate(closed), before: job("Suspended")}, "is closed"},
		"in a window":                       {request{gate: gate(untilNight), before: v2}, ""},
		"of what was written after it":      {request{gate: gate(untilNight), before: writtenAt(v2, noon.Add(6*time.Hour))}, "its opening ended at 2027-01-04T18:00:00Z"},
		"under an override":                 {request{gate: gate(overridden, "spec: {override: {state: Opened}}"), before: v2}, ""},
		"under one that ends": {
			request{gate: gate(overridden, untilNight, `spec: {override: {state: Opened, until: "2027-01-04T18:00:00Z"}}`), before: v2}, "open the gate without --for"},
	}.run(t, guards())
}

func TestUpdates(t *testing.T) {
	update := func(g map[string]any, before, after string) request {
		return request{gate: g, before: workload("Deployment", strings.Fields(before)...), after: workload("Deployment", strings.Fields(after)...)}
	}
	refusals{
		"to the open revision":                 {update(gate(), "a=$R:v1", "a=$R:v2"), ""},
		"of one container of two":              {update(gate(), "a=$R:v1 b=$R:v1", "a=$R:v2 b=$R:v1"), "container b must run that revision"},
		"that leaves a decoy":                  {update(gate(), "a=$R:v1", "a=other b=$R:v2"), "container a must go on using $R"},
		"that adds a copy":                     {update(gate(), "a=$R:v1", "a=$R:v2 b=other.example.com/shop/api:v2"), "mirrors"},
		"from a copy to the repository":        {update(gate(), "a=other.example.com/shop/api:v1", "a=$R:v2"), ""},
		"beside a name that starts alike":      {update(gate(), "a=$R:v1 b=$R-worker:v1", "a=$R:v2 b=$R-worker:v3"), ""},
		"back, to a template with fewer":       {update(gate(mayRollBack, closed), "a=$R:v2 b=$R:v2", "a=$R:v1"), ""},
		"back, with a new revision beside it":  {update(gate(mayRollBack, closed), "a=$R:v2", "a=$R:v1 b=$R:v3"), "is closed"},
		"back, with a copy beside it":          {update(gate(mayRollBack, closed), "a=$R:v2", "a=$R:v1 b=other.example.com/shop/api:v3"), "mirrors"},
		"that only removes, in a window":       {update(gate(untilNight), "a=$R:v2 b=b", "a=$R:v2"), "it only removes fields"},
		"that only removes, with no end":       {update(gate(), "a=$R:v2 b=b", "a=$R:v2"), ""},
		"to a digest that one guard of two":    {update(gate("spec: {guards: [{repository: $R, anyDigest: true}, {repository: $R}]}"), "a=$R:v1", "a=$R:v2@sha256:ab"), "anyDigest"},
		"of a gate that has no revision":       {update(gate("{spec: {revision: null}, status: {revision: null}}"), "a=$R:v1", "a=$R:"), "it has no revision"},
		"a Job from a CronJob":                 {request{gate: gate(closed), after: workload("Job", "a=$R:v1"), user: jobController}, ""},
		"a Deployment from such a controller":  {request{gate: gate(closed), after: workload("Deployment", "a=$R:v1"), user: jobController}, "is closed"},
		"a Rollout that has no template":       {request{gate: gate(closed), after: with(workload("Rollout"), "spec: {template: null}")}, ""},
		"a Rollout whose container is unready": {request{gate: gate(closed), after: workloadWith("Rollout", "{spec: {containers: [{name: a}]}}")}, ""},
	}.run(t, guards())
}

func TestExceptions(t *testing.T) {
	freeze := func(exception string) map[string]any {
		return gate(closed, `spec: {guards: [{kind: Deployment}], override: {state: Closed}, exceptions: [{until: "2027-01-04T13:00:00Z", `+exception+`}]}`)
	}
	w := workload("Deployment", "a=a")
	refusals{
		"for the workload":      {request{gate: freeze("namespace: shop, name: api"), after: w}, ""},
		"for its namespace":     {request{gate: freeze("namespace: shop"), after: w}, ""},
		"for another workload":  {request{gate: freeze("namespace: shop, name: web"), after: w}, "is closed"},
		"for another namespace": {request{gate: freeze("namespace: bank, name: api"), after: w}, "is closed"},
		"that has ended":        {request{gate: freeze("namespace: shop"), after: writtenAt(w, noon.Add(time.Hour))}, "is closed"},
		"and a deletion":        {request{gate: freeze("namespace: shop"), before: w}, "carries no time: scale the workload to zero"},
	}.run(t, clusterGuards())
}

func TestGuardsInAStrictNamespace(t *testing.T) {
	const named = "spec: {guards: [{kind: Deployment, name: other, repository: $R}]}"
	replicas := func(n int, image string) map[string]any {
		return with(workload("ReplicaSet", "a="+image), fmt.Sprintf("spec: {replicas: %d}", n))
	}
	refusals{
		"a workload that the guard does not name": {request{gate: gate(named), after: workload("Job", "a=$R:v3")}, "must run that revision"},
		"a Pod at a passed revision":              {request{gate: gate(named, closed), after: workload("Pod", "a=$R:v1")}, ""},
		"a Pod at another":                        {request{gate: gate(named), after: workload("Pod", "a=$R:v3")}, "has not passed the revision of $R:v3"},
		"a Pod of a copy":                         {request{gate: gate(), after: workload("Pod", "a=other.example.com/shop/api:v1")}, "mirrors"},
		"a Pod under an override nobody has seen": {request{gate: gate(edited, "spec: {revision: v3, override: {state: Opened}}"), after: workload("Pod", "a=$R:v3")}, ""},
		"a Pod under a closing":                   {request{gate: gate(edited, "spec: {override: {state: Closed, reason: stop}}"), after: workload("Pod", "a=$R:v1")}, "closed by hand: stop"},
		"a Pod under a guard of all Deployments":  {request{gate: gate(closed, "spec: {guards: [{kind: Deployment}]}"), after: workload("Pod", "a=a")}, ""},
		"a Pod that keeps its image":              {request{gate: gate(), before: workload("Pod", "a=$R:v0"), after: workload("Pod", "a=$R:v0", "b=busybox")}, ""},
		"a ReplicaSet that grows":                 {request{gate: gate(), before: replicas(1, "$R:v0"), after: replicas(2, "$R:v0")}, ""},
		"a ReplicaSet that starts again":          {request{gate: gate(), before: replicas(0, "$R:v0"), after: replicas(1, "$R:v0")}, "has not passed"},
	}.run(t, strictGuards())
}

func TestImagesInAStrictNamespace(t *testing.T) {
	annotations := map[string]string{
		"guarded.gate.sh/1": "api: " + repository + " docker.io/library/redis", "guarded.example.com/2": "web: docker.io/library/httpd",
		"gate.sh/unguarded-images": " busybox ,\nregistry.example.com/base/*,bitnami/*,*,",
	}
	for image, isAdmitted := range map[string]bool{
		"$R:v9": true, "redis:7": true, "docker.io/library/busybox@sha256:ab": true, "registry.example.com/base/a/b:1": true, "index.docker.io/bitnami/a": true,
		"$R-worker:v1": false, "httpd": false, "api": false, "registry.example.com/basement/a": false, "example.com/busybox": false, "alpine": false,
	} {
		want := map[bool]string{false: "no locked gate of this namespace guards"}[isAdmitted]
		t.Run(image, func(t *testing.T) {
			assertRefusal(t, strictImages(), request{annotations: annotations, after: workload("Pod", "a="+image)}, want)
		})
	}
	old := workload("Deployment", "a=old")
	const argoRollouts = "system:serviceaccount:argo-rollouts:argo-rollouts"
	ownedBy := func(kind, owner string) map[string]any {
		return with(workload(kind, "a=old"), "metadata: {ownerReferences: [{kind: "+owner+"}]}")
	}
	scale := func(n int) map[string]any { return parse(fmt.Sprintf("{kind: Scale, spec: {replicas: %d}}", n)) }
	refusals{
		"a workload that keeps its image": {request{before: old, after: with(old, "spec: {replicas: 2}")}, ""},
		"one that restarts":               {request{before: old, after: with(old, "spec: {template: {metadata: {annotations: {cattle.io/timestamp: now}}}}")}, ""},
		"one that gets another command":   {request{before: old, after: workloadWith("Deployment", "{spec: {containers: [{name: a, image: old, command: [sh]}]}}")}, "docker.io/library/old"},
		"a Pod that gets a label":         {request{before: workload("Pod", "a=old"), after: with(workload("Pod", "a=old"), "metadata: {labels: {a: b}}")}, ""},
		"one that gets a second":          {request{before: old, after: workload("Deployment", "b=new", "a=old")}, "docker.io/library/new"},
		"its deletion":                    {request{before: old}, "could not be created again"},
		"its deletion for good":           {request{before: with(old, forGood)}, ""},
		"a Pod from a controller":         {request{after: workload("Pod", "a=old"), user: jobController}, ""},
		"a ReplicaSet of a Rollout":       {request{after: ownedBy("ReplicaSet", "Rollout"), user: argoRollouts}, ""},
		"one of an Experiment":            {request{after: ownedBy("ReplicaSet", "Experiment"), user: argoRollouts}, "no locked gate"},
		"a Job of an AnalysisRun":         {request{after: ownedBy("Job", "AnalysisRun"), user: argoRollouts}, "no locked gate"},
		"the deletion of that":            {request{before: ownedBy("Job", "AnalysisRun"), user: argoRollouts}, ""},
		"a Rollout of a Deployment":       {request{after: byReference("Deployment", "a")}, ""},
		"one of an old ReplicaSet":        {request{after: byReference("ReplicaSet", "a")}, "workloadRef"},
		"scaling":                         {request{before: scale(1), after: scale(2)}, ""},
		"scaling from zero":               {request{before: with(scale(0), "spec: {replicas: null}"), after: scale(1)}, "from zero"},
	}.run(t, strictImages())
}

// list repeats a format, in which # stands for the index.
func list(n int, format string) string {
	var items []string
	for i := range n {
		items = append(items, strings.ReplaceAll(format, "#", fmt.Sprint(i)))
	}
	return strings.Join(items, ", ")
}

// The API server stops an expression, and each variable, at its PerCallLimit. That is an error here too.
func TestTheCostWithEveryListAtItsLimit(t *testing.T) {
	const images, variables = 64, 32 // in a Pod template, as the manual says
	long := strings.Repeat("a", 200)
	name, revision := repository+long, "v"+long
	guard := `{repository: ` + name + `, anyDigest: true, mirrors: [` + list(4, "mirror#.example.com/api"+long) + `], matchLabels: {` + list(16, "label#: a") + `}}`
	full := gate(mayRollBack, untilNight, fmt.Sprintf(`{spec: {revision: %[1]s, guards: [%[2]s], exceptions: [%[3]s]}, status: {revision: %[1]s, passedRevisions: [%[4]s], withdrawnRevisions: [%[5]s]}}`,
		revision, list(16, guard), list(v1alpha1.MaxExceptions, `{namespace: shop, until: "2027-01-01T00:00:00Z"}`),
		list(v1alpha1.MaxPassedRevisions, `{revision: `+revision+`#, time: "2027-01-01T00:00:00.#1Z"}`),
		list(v1alpha1.MaxWithdrawnRevisions, `{revision: `+revision+`-#, time: "2027-01-02T00:00:00Z"}`)))
	annotations := map[string]string{"gate.sh/unguarded-images": list(64, "registry.example.com/base#/*")}
	for i := range 200 {
		annotations[fmt.Sprint("guarded.gate.sh/", i)] = "a: " + strings.ReplaceAll(list(16, fmt.Sprintf("registry.example.com/shop/%d-#", i)), ",", "")
	}
	large := func(kind, tag, lastVariable string) map[string]any {
		env := list(variables, "{name: V#, value: a}") + lastVariable
		return with(workloadWith(kind, `{spec: {containers: [`+list(images, `{name: c#, image: "`+name+":"+tag+`", env: [`+env+`]}`)+`]}}`), `metadata: {labels: {`+list(16, "label#: a")+`}}`)
	}
	current := large("Deployment", revision, "")
	// The shortcut looks furthest for a gate that is open with no end, and has no mirrors.
	plain := with(full, `{status: {validUntil: null}, spec: {guards: [`+list(16, `{repository: `+name+`}`)+`]}}`)
	for title, r := range map[string]request{
		"a promotion":   {before: large("Deployment", revision+"1", ""), after: current},
		"a rollback":    {before: large("Deployment", revision+"-1", ""), after: large("Deployment", revision+"49", "")},
		"a refusal":     {before: current, after: large("Deployment", revision+"x", "")},
		"a restart":     {before: current, after: large("Deployment", revision, ", {name: STAKATER_A, value: a}")},
		"a removal":     {before: large("Deployment", revision, ", {name: A, value: a}"), after: current},
		"a deletion":    {before: large("Deployment", revision+"x", "")},
		"a Pod":         {after: large("Pod", revision+"x", "")},
		"another image": {after: workloadWith("Deployment", `{spec: {containers: [`+list(images, `{name: c#, image: "`+name+`x:v1"}`)+`]}}`)},
	} {
		cost := func(p *policy, expression string, gate map[string]any) int64 {
			r.gate, r.annotations = gate, annotations
			_, cost, err := p.evaluate(expression, r)
			if err != nil {
				t.Errorf("%s: %.200v", title, err)
			}
			return cost
		}
		cost(strictGuards(), strictGuards().MatchConditions[0].Expression, plain)
		for _, p := range []*policy{strictGuards(), strictImages()} {
			cost(p, p.MatchConditions[0].Expression, full)
			// The message repeats the validation, and the two share a budget.
			if total := 2 * cost(p, p.Validations[0].MessageExpression, full); total > celconfig.RuntimeCELCostBudget {
				t.Errorf("%s costs %d, which is over the budget", title, total)
			}
		}
	}
}
