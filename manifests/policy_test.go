package manifests

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/cel-go/common/types/ref"
	"google.golang.org/protobuf/types/known/structpb"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/cel/environment"
	sigsyaml "sigs.k8s.io/yaml"
)

// policy runs a shipped policy's CEL with the API server's own library, as the oldest supported Kubernetes has it.
type policy struct {
	registration.ValidatingAdmissionPolicySpec
	compiler *cel.CompositedCompiler
	compiled map[string]cel.ConditionEvaluator
}

var declared = cel.OptionalVariableDeclarations{HasParams: true, HasAuthorizer: true}

func shipped(purpose string) func() *policy {
	return sync.OnceValue(func() *policy {
		p := &policy{compiled: map[string]cel.ConditionEvaluator{}}
		decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(must(os.ReadFile("policies/policies.yaml"))))
		for p.Validations == nil {
			var next registration.ValidatingAdmissionPolicy
			if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
				panic("no policy for " + purpose)
			}
			if next.Labels["gate.sh/policy"] == purpose {
				p.ValidatingAdmissionPolicySpec = next.Spec
			}
		}
		p.compiler = must(cel.NewCompositedCompiler(environment.MustBaseEnvSet(version.MajorMinor(1, 31))))
		for _, v := range p.Variables {
			if err := p.compiler.CompileAndStoreVariable(&validating.Variable{Name: v.Name, Expression: v.Expression}, declared, environment.NewExpressions).Error; err != nil {
				panic(v.Name + ": " + err.Error())
			}
		}
		return p
	})
}

var guards, strictGuards, clusterGuards, strictImages = shipped("guards"), shipped("strict-guards"), shipped("cluster-guards"), shipped("strict-images")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const repository = "registry.example.com/shop/api"

// parse reads YAML in which $R stands for the repository.
func parse(text string) (object map[string]any) {
	if err := utiljson.Unmarshal(must(sigsyaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "$R", repository)))), &object); err != nil {
		panic(err)
	}
	return object
}

// noon is the time of every request that gives no other.
var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// request is a creation if it has no before, and a deletion if it has no after.
type request struct {
	gate              map[string]any
	before, after     map[string]any
	user, subresource string
	// annotations are those of the namespace shop.
	annotations map[string]string
}

// workload has the times that the API server would give it at noon. Each container is name=image.
func workload(kind string, containers ...string) map[string]any {
	var list []string
	for _, c := range containers {
		name, image, _ := strings.Cut(c, "=")
		list = append(list, fmt.Sprintf("{name: %s, image: %q}", name, image))
	}
	return workloadWith(kind, "{spec: {containers: ["+strings.Join(list, ", ")+"]}}")
}

func workloadWith(kind, template string) map[string]any {
	w := parse(`{kind: ` + kind + `, spec: {template: ` + template + `}}`)
	switch spec := w["spec"].(map[string]any); kind {
	case "CronJob":
		w["spec"] = map[string]any{"jobTemplate": map[string]any{"spec": spec}}
	case "Pod":
		w["spec"] = spec["template"].(map[string]any)["spec"]
	}
	w["metadata"] = map[string]any{"name": "api", "namespace": "shop"}
	return writtenAt(w, noon)
}

func writtenAt(w map[string]any, at time.Time) map[string]any {
	return with(w, fmt.Sprintf("metadata: {creationTimestamp: %[1]q, managedFields: [{time: %[1]q}]}", at.Format(time.RFC3339)))
}

// with returns a copy into which a patch is merged.
func with(object map[string]any, patch string) map[string]any {
	var merge func(into, from map[string]any)
	merge = func(into, from map[string]any) {
		for key, value := range from {
			inner, isMap := value.(map[string]any)
			if existing, hasMap := into[key].(map[string]any); isMap && hasMap {
				merge(existing, inner)
			} else if value == nil {
				delete(into, key)
			} else {
				into[key] = value
			}
		}
	}
	object = runtime.DeepCopyJSON(object)
	merge(object, parse(patch))
	return object
}

// evaluate returns an expression's value, and what it has cost together with the variables that it has needed.
func (p *policy) evaluate(expression string, r request) (ref.Val, int64, error) {
	if p.compiled[expression] == nil {
		p.compiled[expression] = p.compiler.CompileCondition([]cel.ExpressionAccessor{&validating.Variable{Expression: expression}}, declared, environment.NewExpressions)
	}
	operation, named := admission.Update, r.after
	var after, before, params runtime.Object
	if r.after == nil {
		operation, named = admission.Delete, r.before
	} else {
		after = &unstructured.Unstructured{Object: r.after}
	}
	if r.before == nil {
		operation = admission.Create
	} else {
		before = &unstructured.Unstructured{Object: r.before}
	}
	if r.gate != nil {
		params = &unstructured.Unstructured{Object: r.gate}
	}
	kind := schema.GroupVersionKind{Kind: named["kind"].(string)}
	kind.Group = map[string]string{"Deployment": "apps", "ReplicaSet": "apps"}[kind.Kind]
	resource := schema.GroupVersionResource{Resource: strings.ToLower(kind.Kind) + "s"}
	attributes := admission.NewAttributesRecord(after, before, kind, "shop", "api", resource, r.subresource, operation, nil, false, &user.DefaultInfo{Name: cmp.Or(r.user, "someone")})
	versioned := &admission.VersionedAttributes{Attributes: attributes, VersionedKind: kind, VersionedObject: admission.NewLazyObject(after), VersionedOldObject: admission.NewLazyObject(before)}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Annotations: r.annotations}}
	results, left, err := p.compiled[expression].ForInput(context.Background(), versioned,
		cel.CreateAdmissionRequest(attributes, metav1.GroupVersionResource(resource), metav1.GroupVersionKind(kind)),
		cel.OptionalVariableBindings{VersionedParams: params}, namespace, celconfig.RuntimeCELCostBudget)
	if err != nil {
		return nil, 0, err
	}
	return results[0].EvalResult, celconfig.RuntimeCELCostBudget - left, results[0].Error
}

// reporter is a test, or one run of a property.
type reporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

// value gives an expression's value as JSON would have it.
func (p *policy) value(t reporter, expression string, r request) any {
	t.Helper()
	value, _, err := p.evaluate(expression, r)
	if err != nil {
		t.Fatalf("%v\nfor %+v", err, r)
	}
	return must(value.ConvertToNative(reflect.TypeFor[*structpb.Value]())).(*structpb.Value).AsInterface()
}

// fullCheck is the refusal, or "", without the shortcut of the matchCondition.
func (p *policy) fullCheck(t reporter, r request) string {
	t.Helper()
	for _, v := range p.Validations {
		if p.value(t, v.Expression, r) == true {
			continue
		} else if v.MessageExpression == "" {
			return v.Message
		}
		return p.value(t, v.MessageExpression, r).(string)
	}
	return ""
}

// refusal is "" if the request is admitted. It fails if the shortcut admits what the full check refuses.
func (p *policy) refusal(t reporter, r request) string {
	t.Helper()
	refusal := p.fullCheck(t, r)
	if p.value(t, p.MatchConditions[0].Expression, r) == true {
		return refusal
	}
	if refusal != "" && r.user == "" {
		t.Fatalf("the shortcut admits a request that the full check refuses with %q:\n%+v", refusal, r)
	}
	return ""
}

func assertRefusal(t *testing.T, p *policy, r request, want string) {
	t.Helper()
	if got := p.refusal(t, r); (got == "") != (want == "") || !strings.Contains(got, strings.ReplaceAll(want, "$R", repository)) {
		t.Errorf("want the refusal %q, got %q", want, got)
	}
}

// gate is open for v2, and has passed v1 before, unless a patch says otherwise.
func gate(patches ...string) map[string]any {
	g := parse(`{metadata: {name: api, generation: 1}, spec: {revision: v2, guards: [{repository: $R}]},
  status: {observedGeneration: 1, revision: v2, state: Opened, conditions: [{type: Opened, reason: GateConditionMet, message: all rules hold}],
  passedRevisions: [{revision: v2, time: "2027-01-02T00:00:00Z"}, {revision: v1, time: "2027-01-01T00:00:00Z"}]}}`)
	for _, patch := range patches {
		g = with(g, patch)
	}
	return g
}

const (
	closed      = `status: {state: Closed, conditions: [{type: Opened, reason: GateConditionNotMet, message: it is night}]}`
	overridden  = `status: {conditions: [{type: Opened, reason: Overridden, message: by hand}]}`
	edited      = `metadata: {generation: 2}`
	mayRollBack = `spec: {allowRollback: {for: 1h}}`
)
