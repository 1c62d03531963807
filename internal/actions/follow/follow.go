// Package follow sets spec.revision of the gates that have follow or allowRollback.whenFailed. It decides nothing: a
// gate's verdict says which revision is next.
package follow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/wait"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/gate"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/status"
	"gate.sh/controller/pkg/times"
)

// A gate may move so many times at once, and then about once in each period. That slows a value which never rests, and
// the jitter puts two gates that swap their revisions out of step.
const moveBurst, movePeriod = 5, time.Second

var _ actions.TaskHandler = (*Mover)(nil)

// Mover is the action that sets revisions.
type Mover struct {
	opts  actions.Options
	tasks *actions.TaskQueue
	count func(error)
	// restedAt has, for each gate that has moved lately, when it will have its whole burst again.
	restedAt *cache.Expiring
	username atomic.Pointer[string]
}

// New returns a mover with no tasks.
func New(opts actions.Options) *Mover {
	return &Mover{opts: opts, tasks: actions.NewTaskQueue(), count: opts.Metrics.RevisionWrites(), restedAt: cache.NewExpiring()}
}

// Handle implements actions.Action.
func (m *Mover) Handle(actions.Transition) {}

// SetTasks implements actions.TaskHandler.
func (m *Mover) SetTasks(key types.NamespacedName, tasks *gate.Tasks) {
	if tasks == nil || tasks.Revision == "" {
		m.tasks.Set(key, nil, time.Time{})
		return
	}
	m.tasks.Set(key, tasks, m.rested(key).Add(-moveBurst*movePeriod))
}

func (m *Mover) rested(key types.NamespacedName) time.Time {
	found, _ := m.restedAt.Get(key)
	at, _ := found.(time.Time)
	return at
}

// WakeGates implements actions.TaskHandler.
func (m *Mover) WakeGates() { m.tasks.WakeGates() }

// Run works until ctx ends.
func (m *Mover) Run(ctx context.Context, _ actions.Controller) { m.tasks.Run(ctx, m.try) }

func (m *Mover) try(ctx context.Context, a actions.Attempt) error {
	err := m.move(ctx, a)
	switch {
	case err == nil:
		rested := times.Latest(m.rested(a.Key), time.Now()).Add(wait.Jitter(movePeriod, 0.5))
		m.restedAt.Set(a.Key, rested, time.Until(rested))
		a.Report(func(r *status.Reports) { r.Revision = status.RevisionReport{} })
	case errors.Is(err, actions.ErrOutdated), actions.IsOutdated(err):
		return actions.ErrOutdated
	case a.Failures >= actions.QuietFailures && ctx.Err() == nil:
		if a.Failures == actions.QuietFailures {
			m.opts.Logger.Error("Setting a gate's revision failed; retrying", "gate", a.Key.String(), "error", err)
		}
		message := fmt.Sprintf("the controller cannot set the revision %s: %s", a.Revision, actions.Describe(err))
		if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot patch") {
			message += "; that right comes with the admission policies"
		}
		a.Report(func(r *status.Reports) { r.Revision = status.RevisionReport{Revision: a.Revision, Message: message} })
	}
	m.count(err)
	return err
}

// move fails if the gate has been edited since the verdict, so that it undoes nothing that a person has set.
func (m *Mover) move(ctx context.Context, a actions.Attempt) error {
	username, err := m.whoAmI(ctx)
	if err != nil {
		return err
	}
	revision := v1alpha1.Revision(a.Revision)
	patch, err := json.Marshal([]actions.Operation{
		{Op: "test", Path: "/metadata/uid", Value: a.UID},
		{Op: "test", Path: "/metadata/generation", Value: a.Generation},
		{Op: "add", Path: "/spec/revision", Value: revision},
		{Op: "add", Path: "/spec/requestedBy", Value: v1alpha1.Requester{User: v1alpha1.User{Username: username}, Revision: revision, Automatic: true}},
	})
	if err != nil {
		return err
	} else if !a.Holds() {
		return actions.ErrOutdated
	}
	return m.opts.Client.Discovery().RESTClient().Patch(types.JSONPatchType).AbsPath("/apis", v1alpha1.Group, v1alpha1.Version).
		NamespaceIfScoped(a.Key.Namespace, a.Key.Namespace != "").Resource(v1alpha1.ResourceFor(a.Key.Namespace).Resource).Name(a.Key.Name).
		Param("fieldManager", "gate-controller").MaxRetries(0).Body(patch).Do(ctx).Error()
}

// whoAmI is asked because a locked gate's requester must be the caller.
func (m *Mover) whoAmI(ctx context.Context) (string, error) {
	if known := m.username.Load(); known != nil {
		return *known, nil
	}
	review, err := m.opts.Client.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	m.username.Store(&review.Status.UserInfo.Username)
	return review.Status.UserInfo.Username, nil
}
