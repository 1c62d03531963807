package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Lamp is the simplest target: a ConfigMap labelled app=lamp, which is lit or dark.
type Lamp struct{ *Applied }

const (
	Lit  = "lit"
	Dark = "dark"
	// IsLit is the validator for lamps, and AllLamps their selector.
	IsLit    = `{jsonPointer: {pointer: /data/state, value: lit}}`
	AllLamps = `{apiVersion: v1, kind: ConfigMap, labelSelector: {matchLabels: {app: lamp}}}`
)

func LampManifest(name, state string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {app: lamp}}, data: {state: %q}}`, name, state)
}

func (s *Sandbox) Lamp(name, state string) Lamp {
	s.T.Helper()
	return Lamp{s.Apply(LampManifest(name, state))}
}

func (l Lamp) Set(state string) {
	l.Sandbox.T.Helper()
	l.Patch(fmt.Sprintf(`data: {state: %q}`, state))
}

// LampTarget is a target that is met while the named lamp is lit.
func LampTarget(name string) string {
	return fmt.Sprintf(`{selector: {apiVersion: v1, kind: ConfigMap, name: %s}, validators: [%s]}`, name, IsLit)
}

// Targets is the start of a spec, to which more lines can be added.
func Targets(list ...string) string { return "targets: [" + strings.Join(list, ", ") + "]\n" }

// OnLamp is a spec that opens while the named lamp is lit.
func OnLamp(name string) string { return Targets(LampTarget(name)) }

// On is a spec with one target.
func On(selector string, validators ...string) string {
	return Targets(fmt.Sprintf(`{selector: %s, validators: [%s]}`, selector, strings.Join(validators, ", ")))
}

// Widget creates an object of the test CRD, with a status. TheWidget selects it.
func (s *Sandbox) Widget(status string) *Applied {
	s.T.Helper()
	return s.Apply(`{apiVersion: e2e.example/v1, kind: Widget, metadata: {name: widget}, spec: {size: 1}, status: ` + status + `}`)
}

const TheWidget = `{apiVersion: e2e.example/v1, kind: Widget, name: widget}`

// GadgetCRD installs the kind Gadget in a group that belongs to this sandbox alone.
func (s *Sandbox) GadgetCRD() *Applied {
	s.T.Helper()
	return s.StandIn("$NS.example/v1", "Gadget", "gadgets")
}

// StandIn installs a CRD that has a namespaced kind's names, and an open schema.
func (s *Sandbox) StandIn(apiVersion, kind, plural string) *Applied {
	s.T.Helper()
	group, version, _ := strings.Cut(apiVersion, "/")
	return s.Apply(fmt.Sprintf(`
		apiVersion: apiextensions.k8s.io/v1
		kind: CustomResourceDefinition
		metadata: {name: %[4]s.%[1]s}
		spec:
		  group: %[1]s
		  scope: Namespaced
		  names: {kind: %[3]s, plural: %[4]s}
		  versions:
		    - name: %[2]s
		      served: true
		      storage: true
		      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`, group, version, kind, plural))
}

// Gadget creates what TheGadget selects, in the given namespace, as soon as the kind is served.
func (s *Sandbox) Gadget(namespace string) *Applied {
	s.T.Helper()
	u := s.Parse(`{apiVersion: $NS.example/v1, kind: Gadget, metadata: {name: gadget, namespace: ` + namespace + `}}`)
	var gadget *Applied
	Eventually(s.T, func() (err error) {
		gadget, err = s.TryApply(u)
		return err
	})
	return gadget
}

const TheGadget = `{apiVersion: $NS.example/v1, kind: Gadget, name: gadget}`

// Mistakes is a legal spec that has each of MistakeWarnings.
const Mistakes = `
	params: {version: "1"}
	targets:
	  - {selector: {apiVersion: gate.sh/v1alpha1, kind: Gate, name: other}}
	  - {selector: {apiVersion: v1, kind: Pod, namespace: nowhere}, validators: [{atMost: {count: 0}}]}
	  - {selector: {apiVersion: apps/v1, kind: statefulset}}
	when: [{field: spec.params.verison, notEquals: "0"}]`

var MistakeWarnings = []string{
	"spec.targets[0]: is met as soon as the Gate exists", "spec.targets[1].selector.namespace: namespace nowhere does not exist",
	"spec.targets[2].selector.kind: statefulset is in the wrong case: write StatefulSet", "spec.params.verison: a rule reads it",
}

func RecipeText(t *testing.T, name string) string {
	t.Helper()
	manifest, err := os.ReadFile(filepath.Join(Root, "examples", name+".yaml"))
	Must(t, err)
	return string(manifest)
}

const (
	TheJob = `{apiVersion: batch/v1, kind: Job, name: migrate}`
	// The API server wants an interim condition beside each final one.
	JobComplete = `{active: 0, succeeded: 1, completionTime: "2026-01-01T00:01:00Z", conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]}`
	JobFailed   = `{active: 0, failed: 1, conditions: [{type: FailureTarget, status: "True"}, {type: Failed, status: "True"}]}`
)

func (s *Sandbox) RunningJob() *Applied {
	s.T.Helper()
	return s.Apply(`
		apiVersion: batch/v1
		kind: Job
		metadata: {name: migrate}
		spec: {template: {spec: {restartPolicy: Never, containers: [{name: migrate, image: migrate}]}}}
		status: {active: 1, startTime: "2026-01-01T00:00:00Z"}`)
}

// DeleteJob asks for background deletion: by default a Job waits for the garbage collector, and none runs here.
func (s *Sandbox) DeleteJob() {
	s.T.Helper()
	s.RunKubectl("delete", "job", "migrate", "--cascade=background")
}

// BadLabel is a spec that the schema accepts and the controller must refuse.
var BadLabel = On(`{apiVersion: v1, kind: ConfigMap, labelSelector: {matchLabels: {"not a key": x}}}`)

// Misspelt is a target that is always Unknown.
const Misspelt = `{selector: {apiVersion: apps/v1, kind: Deploymint, name: api}}`

func Instant(t time.Time) string { return t.UTC().Format(time.RFC3339) }
