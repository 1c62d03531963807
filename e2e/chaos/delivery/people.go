package delivery

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const operator, approver = "operator", "approver"

// keptPods is how many Pods of a service exist.
const keptPods = 8

type fields = map[string]any

// people make the writes. One that fails does no harm, since the model reads only what was stored.
type people struct {
	local, remote, approver dynamic.Interface
	pods                    map[key]int
	// lastErr may explain why a release is stuck.
	lastErr error
}

func resourceOf(k kind) schema.GroupVersionResource {
	switch k {
	case checks, pods:
		return schema.GroupVersionResource{Version: "v1", Resource: string(k)}
	case deployments:
		return schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: string(k)}
	}
	return v1alpha1.GroupVersion.WithResource(string(k))
}

func (p *people) note(err error) {
	if err != nil {
		p.lastErr = err
	}
}

func (p *people) patch(ctx context.Context, k kind, s stage, patch fields) {
	client := p.local
	if s.remote {
		client = p.remote
	}
	body, err := json.Marshal(patch)
	if err == nil {
		_, err = client.Resource(resourceOf(k)).Namespace(s.key.namespace).Patch(ctx, s.key.name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: operator})
	}
	p.note(err)
}

func request(revision string) fields {
	return fields{"revision": revision, "requestedBy": fields{"username": operator, "revision": revision, "automatic": nil}}
}

func (p *people) promote(ctx context.Context, s stage, revision string) {
	p.patch(ctx, gates, s, fields{"spec": request(revision)})
}

// followAgain does as "promote --latest".
func (p *people) followAgain(ctx context.Context, s stage, v version) {
	patch, generation := fields{}, v.gate.generation
	if v.gate.latest != v.revision {
		patch["spec"] = request(v.gate.latest)
		generation++
	}
	patch["metadata"] = fields{"annotations": fields{v1alpha1.ResumeAnnotation: v1alpha1.ResumeValue(v.gate.uid, generation)}}
	p.patch(ctx, gates, s, patch)
}

// override lasts until it is resumed if lasts is 0, and is for all revisions if revision is "".
func (p *people) override(ctx context.Context, s stage, state, revision string, lasts time.Duration) {
	o := fields{"state": state, "reason": "chaos", "by": fields{"username": operator}, "revision": nil, "until": nil}
	if revision != "" {
		o["revision"] = revision
	}
	if lasts > 0 {
		o["until"] = metav1.NewTime(time.Now().Add(lasts))
	}
	p.patch(ctx, gates, s, fields{"spec": fields{"override": o}})
}

func (p *people) resume(ctx context.Context, s stage) {
	p.patch(ctx, gates, s, fields{"spec": fields{"override": nil}})
}

// report says which revision the stage's checks have "passed", or "failed".
func (p *people) report(ctx context.Context, s stage, result, revision string) {
	p.patch(ctx, checks, s, fields{"data": fields{result: revision}})
}

func (p *people) editClass(ctx context.Context, s stage, deadline time.Duration) {
	class := stage{key: key{name: s.key.namespace + "-" + s.key.name}}
	p.patch(ctx, "gateclasses", class, fields{"spec": fields{"rules": fields{"deadline": deadline.String()}}})
}

func (p *people) deploy(ctx context.Context, s stage, image string) {
	p.patch(ctx, deployments, s, fields{"spec": fields{"template": fields{"spec": fields{"containers": []fields{{"name": "app", "image": image}}}}}})
}

func (p *people) decide(ctx context.Context, s stage, g *gateState, decision, revision string) {
	_, err := p.approver.Resource(resourceOf(approvals)).Namespace(s.key.namespace).Create(ctx, &unstructured.Unstructured{Object: fields{
		"apiVersion": v1alpha1.GroupVersion.String(), "kind": "GateApproval", "metadata": fields{"generateName": s.key.name + "-"},
		"spec": fields{
			"gate": fields{"name": s.key.name, "uid": g.uid}, "subject": g.subject, "revision": revision, "decision": decision,
			"by": fields{"username": approver, "groups": []string{"sre"}},
		},
	}}, metav1.CreateOptions{})
	p.note(err)
}

// startPod makes a Pod that waits for the stage's gate, and deletes an old one.
func (p *people) startPod(ctx context.Context, s stage, revision string) {
	p.pods[s.key]++
	client, n := p.local.Resource(resourceOf(pods)).Namespace(s.key.namespace), p.pods[s.key]
	_, err := client.Create(ctx, &unstructured.Unstructured{Object: fields{
		"apiVersion": "v1", "kind": "Pod",
		"metadata": fields{"name": fmt.Sprint(s.key.name, "-", n), "labels": fields{"app": s.key.name}, "annotations": fields{"gate.sh/revision": revision}},
		"spec":     fields{"schedulingGates": []fields{{"name": "gate.sh/" + s.key.name}}, "containers": []fields{{"name": "app", "image": "example.com/job"}}},
	}}, metav1.CreateOptions{})
	p.note(err)
	if n > keptPods {
		p.note(client.Delete(ctx, fmt.Sprint(s.key.name, "-", n-keptPods), metav1.DeleteOptions{}))
	}
}
