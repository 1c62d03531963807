package evaluator

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

const (
	alwaysHolds = `{field: metadata.name, exists: true}`
	neverHolds  = `{field: metadata.name, exists: false}`
	cannotTell  = `{field: metadata.name, min: 1}`
)

func TestWhatAGateSeesOfItself(t *testing.T) {
	// Ok keeps the targets' combined result True, so that the condition alone decides.
	const spec = `params: {version: "1.4", deep: {count: 2}}, operation: {operator: Or}, outputs: [{name: seen, value: a}], targets: [
	  {name: Ok, selector: {apiVersion: v1, kind: Pod, name: p0}},
	  {name: Some, selector: {apiVersion: v1, kind: Pod}, validators: [` + isReady + `]},
	  {name: Denied, selector: {apiVersion: v1, kind: Pod, name: p0}},
	  {selector: {apiVersion: v1, kind: Pod, name: gone}}], `
	for condition, want := range map[string]string{
		`field: metadata.namespace, equals: shop`:                   "true",
		`field: 'metadata.annotations["a/b"]', exists: true`:        "false",
		`field: spec.params.version, equals: "1.4"`:                 "true",
		`field: spec.params.deep.count, min: 2`:                     "true",
		`field: spec.params.later, exists: true`:                    "false",
		`field: status.state, equals: Closed`:                       "true",
		`field: status.outputs.seen, equals: a`:                     "true",
		`field: targets.Ok.met, equals: true`:                       "true",
		`field: targets.Ok.object.spec.count, equals: 3`:            "true",
		`field: targets.Some.met, equals: false`:                    "true",
		`field: targets.Some.found, equals: 2`:                      "true",
		`field: targets.Some.valid, equals: 1`:                      "true",
		`field: "{{ .targets.Some.found }}", equals: 2`:             "true",
		`field: targets.Target4.found, equals: 0`:                   "true",
		`field: targets.Target4.object, exists: true`:               "false",
		`field: targets.Denied.met, notEquals: true`:                "unknown",
		`field: targets.Denied.found, max: 0, default: 0`:           "unknown",
		`field: targets.Denied.object, notExists: true`:             "unknown",
		`field: "{{ .targets.Denied.met }}", notEquals: true`:       "unknown",
		`field: '{{ dig "Denied" "found" 0 .targets }}', equals: 0`: "unknown",
		`field: version, exists: true`:                              "invalid",
		`field: spec.version, exists: true`:                         "invalid",
		`field: metadata.nmae, exists: true`:                        "invalid",
		`field: status.conditions, exists: true`:                    "invalid",
		`field: status.outputs.unseen, exists: true`:                "invalid",
		`field: targets.Nope.met, exists: true`:                     "invalid",
		`field: targets.Ok.ready, exists: true`:                     "invalid",
		`field: targets.Some.object, exists: true`:                  "invalid",
		`field: external.sign.status, exists: true`:                 "invalid",
		`field: metadata.name, equals: "{{ .spec.version }}"`:       "invalid",
	} {
		t.Run(condition, func(t *testing.T) {
			wantOutcome(t, evaluate(strings.ReplaceAll(spec, "\t", "")+"when: [{"+condition+"}]", Input{
				Previous:   v1alpha1.GateStatus{State: v1alpha1.Closed},
				Selections: []Selection{pods(samplePod), pods(up, down), forbidden, {}},
			}), want)
		})
	}
}

func TestInvertLeavesTheGatesConditionsAlone(t *testing.T) {
	for condition, want := range map[string]string{alwaysHolds: "true", neverHolds: "false"} {
		wantOutcome(t, evaluateOn(onPods("")+", operation: {invert: true}, when: ["+condition+"]", pods()), want)
	}
}

func TestOutputs(t *testing.T) {
	type stored = map[string]string
	for name, c := range map[string]struct {
		outputs       string
		before, after stored
		// isNew is the outcome of asking whether output a is "new".
		isNew string
	}{
		"the gate sees this evaluation's value": {`{name: a, value: new}`, stored{"a": "old"}, stored{"a": "new"}, "true"},
		"a value is a template":                 {`{name: a, value: "{{ .metadata.name }}"}`, nil, stored{"a": "release"}, "false"},
		"a value can build on the last":         {`{name: a, value: "{{ .status.outputs.a }}w"}`, stored{"a": "ne"}, stored{"a": "new"}, "true"},
		"false conditions keep the last value":  {`{name: a, value: b, when: [` + neverHolds + `]}`, stored{"a": "new"}, stored{"a": "new"}, "true"},
		"false conditions write nothing":        {`{name: a, value: new, or: [` + neverHolds + `]}`, nil, nil, "false"},
		"the last entry that holds wins": {`{name: a, value: b}, {name: a, value: new}, {name: a, value: c, when: [` + neverHolds + `]}`,
			nil, stored{"a": "new"}, "true"},
		"a name that left the spec is dropped": {`{name: a, value: new}`, stored{"b": "old"}, stored{"a": "new"}, "true"},
		"unknown conditions hide the value":    {`{name: a, value: b, when: [` + cannotTell + `]}`, stored{"a": "new"}, stored{"a": "new"}, "unknown"},
		"an unknown value hides the last":      {`{name: a, value: "{{ .metadata.labels.x }}"}`, stored{"a": "new"}, stored{"a": "new"}, "unknown"},
		"a later entry settles an unknown one": {`{name: a, value: b, when: [` + cannotTell + `]}, {name: a, value: new}`, nil, stored{"a": "new"}, "true"},
		"an unread unknown blocks nothing":     {`{name: a, value: new}, {name: b, value: c, when: [` + cannotTell + `]}`, nil, stored{"a": "new"}, "true"},
		"a value past 4 KiB is unknown":        {`{name: a, value: '{{ printf "%999s%999s%999s%999s%999s" "" "" "" "" "" }}'}`, stored{"a": "new"}, stored{"a": "new"}, "unknown"},
		"an invalid spec forgets nothing":      {`{name: a, value: "{{"}`, stored{"a": "new"}, stored{"a": "new"}, "invalid"},
	} {
		t.Run(name, func(t *testing.T) {
			v := evaluate("outputs: ["+c.outputs+"], when: [{field: status.outputs.a, equals: new}]", Input{Previous: v1alpha1.GateStatus{Outputs: c.before}})
			wantOutcome(t, v, c.isNew)
			if diff := cmp.Diff(c.after, v.Status.Outputs, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("outputs (-want +got):\n%s", diff)
			}
		})
	}
}

func TestLatch(t *testing.T) {
	const spec = `params: {v: 1}, targets: [{latch: true, selector: {apiVersion: v1, kind: Pod}, validators: [` + isReady + `]}]`
	if v := evaluateOn(spec, pods(down)); len(v.Status.LatchedTargets) > 0 {
		t.Errorf("latched before it was met: %v", v.Status.LatchedTargets)
	}
	met := evaluateOn(spec, pods(up))
	previous := openAfter(met)
	previous.LatchedTargets = met.Status.LatchedTargets
	for name, c := range map[string]struct {
		spec      string
		selection Selection
		want      string
		latched   bool
	}{
		"it outlives the object":          {spec, pods(), "true", true},
		"it outlives readiness":           {spec, pods(down), "true", true},
		"it outlives access":              {spec, forbidden, "true", true},
		"it needs no cache":               {spec, loading, "true", true},
		"conditions see it as met":        {spec + ", when: [{field: targets.Target1.met, equals: true}]", pods(), "true", true},
		"other conditions still apply":    {spec + ", when: [" + neverHolds + "]", pods(), "false", true},
		"an override does not release it": {spec + ", override: {state: Closed, reason: r}", pods(), "false", true},
		"nor does a passing typo":         {spec + ", when: [{cron: x}]", pods(), "invalid", true},
		"new params release it":           {strings.Replace(spec, "v: 1", "v: 2", 1), pods(), "false", false},
		"a changed target releases it":    {strings.Replace(spec, "Ready", "Done", 1), pods(), "false", false},
		"turning it off releases it":      {strings.Replace(spec, "latch: true", "latch: false", 1), pods(), "false", false},
	} {
		t.Run(name, func(t *testing.T) {
			v := evaluateOnAll(c.spec, Input{Previous: previous}, c.selection)
			wantOutcome(t, v, c.want)
			if got := len(v.Status.LatchedTargets) > 0; got != c.latched {
				t.Errorf("latched is %v, want %v", got, c.latched)
			}
			if c.want == "true" && v.Status.TargetConditions[0].Reason != v1alpha1.ReasonLatched {
				t.Errorf("the target's reason is %s", v.Status.TargetConditions[0].Reason)
			}
		})
	}
}

func TestOverride(t *testing.T) {
	for name, c := range map[string]struct {
		condition, override, want string
		inForce                   bool
	}{
		"it opens":                    {neverHolds, `state: Opened`, "true", true},
		"it closes":                   {alwaysHolds, `state: Closed`, "false", true},
		"it outranks an error":        {cannotTell, `state: Opened`, "true", true},
		"it outranks an invalid spec": {`{cron: x}`, `state: Opened`, "true", true},
		"it holds until its end":      {neverHolds, `state: Opened, until: "2026-06-05T12:00:01Z"`, "true", true},
		"it is over at its end":       {neverHolds, `state: Opened, until: "2026-06-05T12:00:00Z"`, "false", false},
		"an unknown state is refused": {neverHolds, `state: Ajar`, "invalid", false},
	} {
		t.Run(name, func(t *testing.T) {
			spec := "when: [" + c.condition + "]"
			v := evaluateOn(spec + ", override: {reason: hotfix, " + c.override + "}")
			wantOutcome(t, v, c.want)
			if v.Imposed() != c.inForce || (v.Reason == v1alpha1.ReasonOverridden) != c.inForce {
				t.Errorf("got override %v and reason %s, want in force: %v", v.Imposed(), v.Reason, c.inForce)
			}
			if c.inForce {
				wantWords(t, v.Message, "hotfix")
				if v.Stalled || v.Status.SpecHash != compile(spec).Hash() {
					t.Errorf("stalled is %v and the hash is %s, want false and %s", v.Stalled, v.Status.SpecHash, compile(spec).Hash())
				}
			}
		})
	}
}

func TestStalled(t *testing.T) {
	const (
		target = `{selector: {apiVersion: v1, kind: Pod}, validators: [` + isReady + `], failWhen: [` + neverHolds + `, {field: spec.broken, equals: true}]}`
		both   = "targets: [" + target + ", " + target + "]"
		broken = "spec: {broken: true}, "
	)
	for name, c := range map[string]struct {
		spec    string
		a, b    string
		want    string
		stalled bool
	}{
		"not yet is not failed":          {both, down, up, "false", false},
		"And stalls on one failure":      {both, broken + down, up, "false", true},
		"a met target has not failed":    {both, broken + up, up, "true", false},
		"Or still hopes for the other":   {both + ", operation: {operator: Or}", broken + down, down, "false", false},
		"Or stalls when all have failed": {both + ", operation: {operator: Or}", broken + down, broken + down, "false", true},
		"inverted targets never stall":   {both + ", operation: {invert: true}, when: [" + neverHolds + "]", broken + down, up, "false", false},
		"any of the gate's failWhen":     {both + ", failWhen: [" + neverHolds + ", " + alwaysHolds + "]", down, up, "false", true},
		"an unknown failWhen":            {both + ", failWhen: [" + cannotTell + "]", down, up, "false", false},
		"failWhen closes nothing":        {both + ", failWhen: [" + alwaysHolds + "]", up, up, "true", false},
	} {
		t.Run(name, func(t *testing.T) {
			v := evaluateOn(c.spec, pods(c.a), pods(c.b))
			wantOutcome(t, v, c.want)
			if v.Stalled != c.stalled || (v.Reason == v1alpha1.ReasonFailed) != c.stalled {
				t.Errorf("stalled is %v with reason %s, want %v", v.Stalled, v.Reason, c.stalled)
			}
		})
	}
}

func TestReady(t *testing.T) {
	const (
		job        = `apiVersion: batch/v1, kind: Job, `
		widget     = `apiVersion: example.com/v1, kind: Widget, `
		deployment = `apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, spec: {replicas: 2}, status: {replicas: 2, readyReplicas: 2, availableReplicas: 2, conditions: [{type: Available, status: "True"}], `
	)
	for name, c := range map[string]struct {
		object, want string
		failed       bool
	}{
		"a running Job":             {job + `status: {active: 1, startTime: "2026-06-05T11:00:00Z"}`, "false", false},
		"a complete Job":            {job + `status: {succeeded: 1, conditions: [{type: Complete, status: "True"}]}`, "true", false},
		"a failed Job":              {job + `status: {failed: 1, conditions: [{type: Failed, status: "True"}]}`, "false", true},
		"a ready Pod":               {`status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`, "true", false},
		"a pending Pod":             {`status: {phase: Pending}`, "false", false},
		"a failed Pod":              {`status: {phase: Failed}`, "false", true},
		"a rolled out Deployment":   {deployment + `observedGeneration: 2, updatedReplicas: 2}`, "true", false},
		"a rolling Deployment":      {deployment + `observedGeneration: 2, updatedReplicas: 1}`, "false", false},
		"a stale Deployment":        {deployment + `observedGeneration: 1, updatedReplicas: 2}`, "unknown", false},
		"a ConfigMap":               {`apiVersion: v1, kind: ConfigMap`, "true", false},
		"a ready custom resource":   {widget + up, "true", false},
		"an unready one":            {widget + down, "false", false},
		"one without the condition": {widget + `status: {}`, "unknown", false},
		"a stale one":               {widget + staleUp, "unknown", false},
		"one being deleted":         {widget + deleting + up, "false", false},
	} {
		t.Run(name, func(t *testing.T) {
			selection := pods(c.object)
			content, err := selection.Objects[0].Decode()
			if err != nil {
				t.Fatal(err)
			}
			v := evaluateOn("targets: [{selector: {apiVersion: "+content["apiVersion"].(string)+", kind: "+content["kind"].(string)+"}, validators: [{ready: {}}]}]", selection)
			wantOutcome(t, v, c.want)
			if v.Stalled != c.failed || (v.Status.TargetConditions[0].Reason == v1alpha1.ReasonFailed) != c.failed {
				t.Errorf("stalled is %v with target reason %s, want %v", v.Stalled, v.Status.TargetConditions[0].Reason, c.failed)
			}
		})
	}
}

func TestCEL(t *testing.T) {
	for expression, want := range map[string]string{
		`object.spec.count == 3`:                                  "true",
		`object.spec.count > 3`:                                   "false",
		`object.spec.ratio < 2`:                                   "true",
		`object.spec.most - 1 == 9223372036854775806`:             "true",
		`object.spec.containers.all(c, c.image.contains(":"))`:    "true",
		`has(object.spec.absent)`:                                 "false",
		`object.spec.mode == gate.spec.params.mode`:               "true",
		`gate.metadata.name == "release" && object.spec.enabled`:  "true",
		`object.spec.absent == 1`:                                 "unknown",
		`1 / object.spec.zero == 1`:                               "unknown",
		`object.spec.mode`:                                        "unknown",
		`1 + 1`:                                                   "invalid",
		`object.spec.`:                                            "invalid",
		`object.spec.mode == "` + strings.Repeat("a", 4096) + `"`: "invalid",
	} {
		t.Run(expression[:min(len(expression), 60)], func(t *testing.T) {
			wantOutcome(t, evaluateOn("params: {mode: production}, "+onPods("{cel: '"+expression+"'}"), pods(samplePod)), want)
		})
	}
}

func TestUnique(t *testing.T) {
	pod := func(namespace, name, spec string) *object.Object {
		return fixture.Object("{apiVersion: v1, kind: Pod, metadata: {namespace: " + namespace + ", name: " + name + "}, spec: {" + spec + "}}")
	}
	mine := pod("shop", "mine", "host: a")
	with := func(others ...*object.Object) Selection { return Selection{Objects: append(others, mine)} }
	for name, c := range map[string]struct {
		condition string
		all       Selection
		want      string
	}{
		"an object is not its own rival":   {`field: spec.host`, with(), "true"},
		"nor is another version of it":     {`field: spec.host`, Selection{Objects: []*object.Object{pod("shop", "mine", "host: a, x: 1")}}, "true"},
		"others have other values or none": {`field: spec.host`, with(pod("shop", "b", "host: b"), pod("shop", "c", "")), "true"},
		"another has the value":            {`field: spec.host`, with(pod("shop", "b", "host: a")), "false"},
		"a namesake elsewhere has it":      {`field: spec.host`, with(pod("lab", "mine", "host: a")), "false"},
		"a neighbour has it":               {`field: spec.host, scope: Namespace`, with(pod("shop", "b", "host: a")), "false"},
		"elsewhere is out of scope":        {`field: spec.host, scope: Namespace`, with(pod("lab", "b", "host: a")), "true"},
		"absent is false":                  {`field: spec.other`, with(), "false"},
		"the others cannot be read":        {`field: spec.host`, forbidden, "unknown"},
		"the others are still loading":     {`field: spec.host, negate: true`, loading, "unknown"},
		"an unknown scope":                 {`field: spec.host, scope: World`, with(), "invalid"},
	} {
		t.Run(name, func(t *testing.T) {
			wantOutcome(t, evaluateOn(whenOnPods("operator: unique, "+c.condition), with(), c.all), c.want)
		})
	}
}

func TestUniqueAmongGates(t *testing.T) {
	const spec = `params: {slot: 1}, when: [{field: spec.params.slot, operator: unique}]`
	if reads := compile(spec).Reads("shop"); len(reads) != 1 {
		t.Fatalf("got reads %v, want one", reads)
	}
	for slot, want := range map[string]string{"1": "false", "2": "true"} {
		other := fixture.Object("{apiVersion: gate.sh/v1alpha1, kind: Gate, metadata: {namespace: lab, name: other}, spec: {params: {slot: " + slot + "}}}")
		wantOutcome(t, evaluateOn(spec, Selection{Objects: []*object.Object{gateWith(spec), other}}), want)
	}
}
