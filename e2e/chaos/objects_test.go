package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

const leaseNamespace, recorded = "gate-system", "recorded"

var (
	gates      = schema.GroupVersionResource{Group: "gate.sh", Version: "v1alpha1", Resource: "gates"}
	configMaps = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}
)

type fields = map[string]any

// putInput writes a ConfigMap. Its id is unique, unless it is a twin that is off.
func (r *recorder) putInput(ctx context.Context, name string, on bool) error {
	data := fields{"on": strconv.FormatBool(on), "id": name}
	if sortOf(name) == twin && !on {
		data["id"] = nameOf(holder, numberOf(name))
	}
	_, err := r.put(ctx, configMaps, name, fields{"apiVersion": "v1", "kind": "ConfigMap", "data": data})
	return err
}

// putGate makes a spec that the gate has not had before, unless the rules have a revision.
func (r *recorder) putGate(ctx context.Context, name string, rules rules) (version, error) {
	return r.put(ctx, gates, name, fields{"apiVersion": "gate.sh/v1alpha1", "kind": "Gate", "spec": rules.spec(name, r.endpoint, r.edits.Add(1))})
}

func (r *recorder) put(ctx context.Context, resource schema.GroupVersionResource, name string, object fields) (version, error) {
	object["metadata"] = fields{"name": name, "labels": fields{recorded: ""}}
	body, err := json.Marshal(object)
	if err != nil {
		return version{}, err
	}
	sent := time.Now()
	stored, err := r.client.Resource(resource).Namespace(namespaceOf(name)).
		Patch(ctx, name, types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: "chaos"})
	if err != nil {
		return version{}, fmt.Errorf("write %s: %w", name, err)
	}
	return r.add(stored, sent)
}

func decode(u *unstructured.Unstructured) (v version, err error) {
	var o struct {
		Data map[string]string `json:"data"`
		Spec struct {
			Revision string `json:"revision"`
			Params   struct {
				Inputs []string `json:"inputs"`
				Latch  bool     `json:"latch"`
			} `json:"params"`
			Operation     map[string]any `json:"operation"`
			Consolidation struct {
				Count int64           `json:"count"`
				Delay metav1.Duration `json:"delay"`
				For   metav1.Duration `json:"for"`
			} `json:"consolidation"`
		} `json:"spec"`
		Status struct {
			State      string             `json:"state"`
			Observed   int64              `json:"observedGeneration"`
			Count      int64              `json:"consecutiveValidEvaluations"`
			HeldSince  string             `json:"heldSince"`
			Latched    map[string]string  `json:"latchedTargets"`
			Conditions []metav1.Condition `json:"conditions"`
			Targets    []metav1.Condition `json:"targetConditions"`
			Revision   string             `json:"revision"`
			Passed     []entry            `json:"passedRevisions"`
			Soak       *struct {
				Observed metav1.Duration `json:"observed"`
			} `json:"soak"`
		} `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &o); err != nil {
		return v, err
	}
	v = version{name: u.GetName(), on: o.Data["on"] == "true" || o.Status.State == "Opened"}
	if u.GetKind() == "Gate" {
		v.generation, v.observed, v.count = u.GetGeneration(), o.Status.Observed, o.Status.Count
		v.rules = &rules{any: o.Spec.Operation["operator"] == "Or", count: o.Spec.Consolidation.Count, delay: o.Spec.Consolidation.Delay.Duration}
		v.rules.inputs, v.rules.latch, v.latched = o.Spec.Params.Inputs, o.Spec.Params.Latch, len(o.Status.Latched) > 0
		v.rules.revision, v.rules.soak = o.Spec.Revision, o.Spec.Consolidation.For.Duration
		v.revision, v.passed = o.Status.Revision, o.Status.Passed
		v.unmet = slices.ContainsFunc(o.Status.Targets, func(c metav1.Condition) bool { return c.Status == metav1.ConditionFalse })
		if o.Status.Soak != nil {
			v.soaking, v.soaked = true, o.Status.Soak.Observed.Duration
		}
		v.heldSince, _ = time.Parse(time.RFC3339, o.Status.HeldSince)
		if len(o.Status.Conditions) > 0 {
			v.message = o.Status.Conditions[0].Message
		}
		switch {
		case strings.Contains(v.message, "unavailable for too long"):
			v.cause = stale
		case strings.Contains(v.message, "the controller itself may not"):
			v.cause = forbidden
		}
	}
	// Both kinds live in one etcd, whose revisions these are.
	v.rv, err = strconv.ParseInt(u.GetResourceVersion(), 10, 64)
	return v, err
}
