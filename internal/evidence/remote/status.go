package remote

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net"
	"net/url"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/informers"
	"gate.sh/controller/pkg/object"
)

const (
	writeTimeout = 10 * time.Second
	// lookEvery notices a new owner, and retries a write. Looking makes no request.
	lookEvery = 5 * time.Second
)

// WriteStatuses connects to each cluster, and runs until ctx ends. Replicas may see a cluster differently, so only the
// one that owns its name writes.
func (all *Clusters) WriteStatuses(ctx context.Context, client dynamic.Interface, owns func(types.NamespacedName) bool) {
	for {
		objects, _ := all.view.List(nil)
		for _, name := range all.names() {
			all.Get(name) // which drops those that have gone
		}
		for _, o := range objects {
			if c := all.Get(o.Name()); c != nil && owns(o.Key()) {
				all.writeStatus(ctx, client, c)
			} else if c != nil {
				c.stored = metav1.Condition{}
			}
		}
		if !all.pause(ctx, lookEvery*time.Duration(min(len(objects), 1))) {
			return
		}
	}
}

func (all *Clusters) names() []string {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.Collect(maps.Keys(all.byName))
}

// Readiness says of each cluster whether it answers this replica.
func (all *Clusters) Readiness() map[string]bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	answers := map[string]bool{}
	for name, c := range all.byName {
		answers[name] = c.ready().Status == metav1.ConditionTrue
	}
	return answers
}

// ready has no status while the first answer is on its way.
func (c *Cluster) ready() metav1.Condition {
	failing := func(reason, message string) metav1.Condition {
		return metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: value.Line(message, 1024)}
	}
	if c.Err != nil {
		return failing(v1alpha1.ReasonInvalidSpec, c.Err.Error())
	}
	health := c.probe.Health()
	err := health.Err
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err // without the addresses, which differ each time
	}
	switch {
	case health.Phase == informers.Loading:
		return metav1.Condition{}
	case health.Phase == informers.Ready:
		return metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonConnected, Message: "the cluster answers"}
	case apierrors.IsForbidden(err):
		return failing(v1alpha1.ReasonForbidden, "the token must be allowed to list and watch gates and clustergates: "+err.Error())
	case apierrors.IsUnauthorized(err):
		return failing(v1alpha1.ReasonForbidden, "the cluster does not accept the token")
	case apierrors.IsNotFound(err):
		return failing(v1alpha1.ReasonUnreachable, "the cluster does not serve gates: install the controller there")
	}
	return failing(v1alpha1.ReasonUnreachable, "the cluster cannot be read: "+err.Error())
}

func (all *Clusters) writeStatus(ctx context.Context, client dynamic.Interface, c *Cluster) {
	all.mu.Lock()
	o := c.from
	all.mu.Unlock()
	// Each finding is written once, or two installs that disagree would write for ever.
	ready := c.ready()
	patch := statusPatch(o, ready)
	if patch == nil || ready == c.stored {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	_, err := client.Resource(v1alpha1.GroupVersion.WithResource(Resource.Plural)).Patch(ctx, o.Name(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "gate-controller"}, "status")
	if err == nil {
		c.stored = ready
	} else if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil {
		all.logger().Error("Writing a RemoteCluster's status failed; retrying", "cluster", o.Name(), "error", err)
	}
}

// statusPatch is nil if there is nothing to write.
func statusPatch(o *object.Object, ready metav1.Condition) []byte {
	var stored v1alpha1.RemoteCluster
	_ = json.Unmarshal([]byte(o.JSON()), &stored) // what is unreadable is none
	ready.ObservedGeneration, stored.Status.ObservedGeneration = stored.Generation, stored.Generation
	if ready.Status == "" || !meta.SetStatusCondition(&stored.Status.Conditions, ready) {
		return nil
	}
	patch, _ := json.Marshal(struct { // it was decoded from JSON
		Metadata metav1.ObjectMeta            `json:"metadata"`
		Status   v1alpha1.RemoteClusterStatus `json:"status"`
	}{metav1.ObjectMeta{ResourceVersion: o.ResourceVersion()}, stored.Status})
	return patch
}
