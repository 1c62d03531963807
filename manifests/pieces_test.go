package manifests

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gate.sh/controller/internal/rules/image"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

func TestAnImageHasOneFullNameInThePolicyAndInGo(t *testing.T) {
	for name, want := range map[string]string{
		"nginx": "docker.io/library/nginx", "library/nginx": "docker.io/library/nginx", "docker.io/nginx": "docker.io/library/nginx",
		"index.docker.io/library/nginx": "docker.io/library/nginx", "registry-1.docker.io/nginx": "docker.io/library/nginx",
		"registry.hub.docker.com/a/b": "docker.io/a/b", "Docker.IO/nginx": "docker.io/library/nginx",
		"shop/api": "docker.io/shop/api", "a/b/c": "docker.io/a/b/c", "my.app": "docker.io/library/my.app", "localhost": "docker.io/library/localhost",
		"localhost/api": "localhost/api", "registry:5000/api": "registry:5000/api", "Registry/api": "registry/api",
		"Registry.Example.com/shop/api": repository, "docker.io/" + repository: "docker.io/" + repository,
	} {
		if got := image.FullName(v1alpha1.Repository(name)); got != want {
			t.Errorf("in Go, %s is %q, want %q", name, got, want)
		}
		for _, version := range []string{"", ":v1", "@sha256:ab", ":v1@sha256:ab"} {
			got := guards().value(t, "variables.images[0].map(i, [i.name, i.version])[0]", request{after: workload("Deployment", "a="+name+version)})
			if diff := cmp.Diff([]any{want, version}, got); diff != "" {
				t.Errorf("%s%s: %s", name, version, diff)
			}
		}
	}
}

func TestEveryPlaceOfAnImageIsFound(t *testing.T) {
	const template = `{spec: {containers: [{name: a, image: one}], initContainers: [{name: b, image: two}], ephemeralContainers: [{name: c, image: three}],
  volumes: [{name: d, image: {reference: four}}, {name: e, emptyDir: {}}]}}`
	want := []any{"container a=one", "container b=two", "container c=three", "volume d=four"}
	for _, kind := range []string{"Deployment", "CronJob", "Pod", "Rollout"} {
		got := strictGuards().value(t, "variables.images[0].map(i, i.place + '=' + i.written)", request{after: workloadWith(kind, template)})
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", kind, diff)
		}
	}
}

// edit is a change of a Deployment's Pod template.
func edit(before, after string) request {
	return request{before: workloadWith("Deployment", before), after: workloadWith("Deployment", after)}
}

// container is a template with one, which has these fields too.
func container(fields string) string {
	return `{spec: {containers: [{name: a, image: a, ` + fields + `}]}}`
}

func byReference(kind, name string) map[string]any {
	return with(workload("Rollout"), `spec: {template: null, workloadRef: {kind: `+kind+`, name: `+name+`}}`)
}

func TestWhatIsOnlyARestart(t *testing.T) {
	annotated := func(annotations string) string {
		return `{metadata: {annotations: {` + annotations + `}}, spec: {containers: [{name: a, image: a}]}}`
	}
	for name, c := range map[string]struct {
		request
		want bool
	}{
		"no change":                       {edit(container(""), container("")), true},
		"kubectl":                         {edit(container(""), annotated("kubectl.kubernetes.io/restartedAt: now")), true},
		"Rancher, again":                  {edit(annotated("cattle.io/timestamp: then, a: b"), annotated("cattle.io/timestamp: now, a: b")), true},
		"another annotation beside it":    {edit(container(""), annotated("cattle.io/timestamp: now, a: b")), false},
		"an annotation that goes":         {edit(annotated("a: b"), container("")), false},
		"Reloader's first variable":       {edit(container(""), container("env: [{name: STAKATER_A_SECRET, value: a}]")), true},
		"Reloader's variable among ours":  {edit(container("env: [{name: A, value: a}, {name: STAKATER_A_SECRET, value: a}]"), container("env: [{name: A, value: a}, {name: STAKATER_A_SECRET, value: b}]")), true},
		"one of ours beside it":           {edit(container("env: [{name: A, value: a}]"), container("env: [{name: A, value: b}, {name: STAKATER_A_SECRET, value: b}]")), false},
		"such a name for a Secret's data": {edit(container(""), container("env: [{name: STAKATER_A, valueFrom: {secretKeyRef: {name: a}}}]")), false},
		"a command beside it":             {edit(container(""), container("command: [sh], env: [{name: STAKATER_A_SECRET, value: a}]")), false},
		"a second container":              {edit(container(""), `{spec: {containers: [{name: a, image: a}, {name: b, image: a}]}}`), false},
		"a field of the Pod":              {edit(container(""), `{spec: {hostNetwork: true, containers: [{name: a, image: a}]}}`), false},
		"the same workloadRef":            {request{before: byReference("Deployment", "a"), after: byReference("Deployment", "a")}, true},
		"another workloadRef":             {request{before: byReference("Deployment", "a"), after: byReference("Deployment", "b")}, false},
	} {
		if got := guards().value(t, "variables.keepsTemplate", c.request); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhichRequestsTheAPIServerHasDated(t *testing.T) {
	const a, b = "{name: A, value: a}", "{name: B, value: b}"
	removal := edit(container("env: ["+a+"]"), container(""))
	beside := func(patch string) request { return request{before: removal.before, after: with(removal.after, patch)} }
	affinity := func(value string) string {
		return `{spec: {affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{podAffinityTerm: {labelSelector: {matchExpressions: [{values: [` + value + `]}]}}}]}}}}`
	}
	secret := func(name string) string {
		return container("env: [{name: A, valueFrom: {secretKeyRef: {name: " + name + "}}}]")
	}
	for name, c := range map[string]struct {
		request
		want bool
	}{
		"a creation":                        {request{after: workload("Deployment", "a=a")}, true},
		"a deletion":                        {request{before: workload("Deployment", "a=a")}, false},
		"a new image":                       {request{before: workload("Deployment", "a=a"), after: workload("Deployment", "a=b")}, true},
		"a new image, and no managedFields": {request{before: workload("Deployment", "a=a"), after: with(workload("Deployment", "a=b"), "metadata: {managedFields: null}")}, false},
		"a new field":                       {edit(container(""), container("tty: true")), true},
		"a new item":                        {edit(container("env: ["+a+"]"), container("env: ["+a+", "+b+"]")), true},
		"a value from another item":         {edit(container("env: ["+a+", "+b+"]"), container("env: [{name: A, value: b}]")), true},
		"a new word in a list":              {edit(container("args: [a]"), container("args: [b]")), true},
		"a value deep down":                 {edit(secret("a"), secret("b")), true},
		"a value at the deepest level":      {edit(affinity("a"), affinity("b")), true},
		"another workloadRef":               {request{before: byReference("Deployment", "a"), after: byReference("Deployment", "b")}, true},
		"an ephemeral container":            {request{before: workload("Pod", "a=a"), after: workload("Pod", "a=a", "b=b"), subresource: "ephemeralcontainers"}, false},
		"a removal":                         {removal, false},
		"the removal of an item":            {edit(container("env: ["+a+", "+b+"]"), container("env: ["+b+"]")), false},
		"the removal of an item's name":     {edit(container("ports: [{name: a, containerPort: 1}]"), container("ports: [{containerPort: 1}]")), false},
		"a new order":                       {edit(container("env: ["+a+", "+b+"]"), container("env: ["+b+", "+a+"]")), false},
		"a removal and an annotation":       {beside("metadata: {annotations: {a: b}}"), true},
		"a removal from a DaemonSet":        {beside(`metadata: {annotations: {deprecated.daemonset.template.generation: "2"}}`), false},
	} {
		if got := guards().value(t, "variables.isDated", c.request); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhenAGateIsOpen(t *testing.T) {
	override := func(fields string) string { return "spec: {override: {" + fields + "}}" }
	const past, future = `"2027-01-04T12:00:00Z"`, `"2027-01-04T12:00:01Z"`
	for name, c := range map[string]struct {
		gate map[string]any
		want bool
	}{
		"by its verdict":                         {gate(), true},
		"closed":                                 {gate(closed), false},
		"edited since":                           {gate(edited), false},
		"with no status":                         {gate("status: null"), false},
		"being deleted":                          {gate("metadata: {deletionTimestamp: "+past+"}", override("state: Opened")), false},
		"just before its end":                    {gate("status: {validUntil: " + future + "}"), true},
		"at its end":                             {gate("status: {validUntil: " + past + "}"), false},
		"within the second of its end":           {gate(`status: {validUntil: "2027-01-04T12:00:00.5Z"}`), false},
		"by an override that nobody has seen":    {gate(closed, edited, override("state: Opened, until: "+future)), true},
		"by one for its revision":                {gate(closed, edited, override("state: Opened, revision: v2")), true},
		"by one for another revision":            {gate(closed, edited, override("state: Opened, revision: v3")), false},
		"by one that has ended":                  {gate(overridden, override("state: Opened, until: "+past)), false},
		"by its rules, after one that has ended": {gate(override("state: Opened, until: " + past)), true},
		"closed by hand":                         {gate(edited, override("state: Closed")), false},
		"after a closing, by the client's word":  {gate(edited, override("state: Closed, until: "+past)), false},
		"after a closing, by the controller's":   {gate(override("state: Closed, until: " + past)), true},
	} {
		if got := guards().value(t, "variables.isOpen", request{gate: c.gate, after: workload("Deployment", "a=$R:v2")}); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhatGoesBack(t *testing.T) {
	passedV1 := func(fields string) string {
		return `status: {passedRevisions: [{revision: v2, className: a, time: "2027-01-02T00:00:00Z"}, {revision: v1, time: "2027-01-01T00:00:00Z", ` + fields + `}]}`
	}
	const ofClass = "{spec: {className: a}, status: {classAllowsRollback: true}}"
	const v2Failed = `status: {passedRevisions: [{revision: v1, time: "2027-01-01T00:00:00Z"}], withdrawnRevisions: [{revision: v2, time: "2027-01-02T00:00:00Z"}]}`
	for name, c := range map[string]struct {
		gate     map[string]any
		from, to string
		want     bool
	}{
		"to an older revision":                   {gate(mayRollBack, closed), "v2", "v1", true},
		"without allowRollback":                  {gate(), "v2", "v1", false},
		"forward":                                {gate(mayRollBack), "v1", "v2", false},
		"to the same":                            {gate(mayRollBack), "v1", "v1", false},
		"to one that has never passed":           {gate(mayRollBack), "v2", "v0", false},
		"from one that the gate does not know":   {gate(mayRollBack), "v0", "v1", false},
		"from a hotfix that no controller saw":   {gate(mayRollBack, edited, "spec: {revision: v3}"), "v3", "v2", true},
		"from one that has failed":               {gate(mayRollBack, closed, v2Failed), "v2", "v1", true},
		"to one that has failed":                 {gate(mayRollBack, v2Failed, "spec: {revision: v3}"), "v3", "v2", false},
		"to one that staging has withdrawn":      {gate(mayRollBack, passedV1("withdrawnEarlier: true")), "v2", "v1", false},
		"to one that any would have got through": {gate(mayRollBack, passedV1("overridden: true, allRevisions: true")), "v2", "v1", false},
		"by the class":                           {gate(ofClass, passedV1("className: a")), "v2", "v1", true},
		"to one from another class":              {gate(ofClass, passedV1("className: b")), "v2", "v1", false},
		"by the gate's word against its class":   {gate(mayRollBack, "spec: {className: a}", passedV1("className: a")), "v2", "v1", false},
		"through a closing":                      {gate(mayRollBack, edited, "spec: {override: {state: Closed}}"), "v2", "v1", false},
		"through a closing behind an opening":    {gate(mayRollBack, overridden, "spec: {override: {state: Opened, revision: v2, then: {state: Closed}}}"), "v2", "v1", false},
		"after a closing has ended":              {gate(mayRollBack, `spec: {override: {state: Closed, until: "2027-01-01T00:00:00Z"}}`), "v2", "v1", true},
		"a new workload, older than the newest":  {gate(mayRollBack, closed), "", "v1", true},
		"a new workload at the newest":           {gate(mayRollBack, closed), "", "v2", false},
	} {
		r := request{gate: c.gate, after: workload("Deployment", "a=$R:"+c.to)}
		if c.from != "" {
			r.before = workload("Deployment", fmt.Sprint("a=$R:", c.from))
		}
		if got := guards().value(t, "variables.goesBack", r); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
