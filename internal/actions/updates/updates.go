// Package updates writes the fields of spec.updates once a gate has opened. It writes as the service account
// gate-writer of the gate's namespace, and has no right of its own to read or to write those objects.
package updates

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"gate.sh/controller/internal/actions"
	"gate.sh/controller/internal/gate"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/status"
)

// freshFor is how long the controller's own write of a gate's status shows that it has not been edited.
const freshFor = 100 * time.Millisecond

var _ actions.TaskHandler = (*Writer)(nil)

// Writer is the action that writes updates.
type Writer struct {
	opts   actions.Options
	client *client
	tasks  *actions.TaskQueue
	count  func(error)
}

// New takes the controller's own configuration.
func New(opts actions.Options, config *rest.Config) (*Writer, error) {
	c, err := newClient(config)
	return &Writer{opts: opts, client: c, tasks: actions.NewTaskQueue(), count: opts.Metrics.UpdateWrites()}, err
}

// Handle implements actions.Action.
func (w *Writer) Handle(actions.Transition) {}

// SetTasks implements actions.TaskHandler.
func (w *Writer) SetTasks(key types.NamespacedName, tasks *gate.Tasks) {
	if tasks != nil && len(tasks.Updates) == 0 {
		tasks = nil
	}
	w.tasks.Set(key, tasks, time.Time{})
}

// WakeGates implements actions.TaskHandler.
func (w *Writer) WakeGates() { w.tasks.WakeGates() }

// Run works until ctx ends.
func (w *Writer) Run(ctx context.Context, _ actions.Controller) { w.tasks.Run(ctx, w.try) }

// try goes through the updates in their order. One that fails holds up no other. It reports once, since that wakes the gate.
func (w *Writer) try(ctx context.Context, a actions.Attempt) (failure error) {
	report := a.Reports().Updates
	if !report.Since.Equal(a.Since) {
		report = status.UpdatesReport{Since: a.Since}
		if a.IsInherited && !a.HasFailed {
			for _, u := range a.Updates {
				report.Unsure = append(report.Unsure, u.Key)
			}
		}
	}
	var firstFault *fault
	for _, u := range a.Updates {
		if slices.Contains(report.Written, u.Key) {
			continue
		}
		err := w.write(ctx, a, u, &report)
		if errors.Is(err, actions.ErrOutdated) {
			failure = err
			break
		}
		w.count(err)
		if err == nil {
			report.Written = append(slices.Clip(report.Written), u.Key)
		} else if failure == nil {
			failure, firstFault = err, w.client.explain(ctx, a, u, err)
		}
	}
	switch {
	case failure == nil:
		report.Reason, report.Message = "", ""
	case firstFault != nil:
		report.Reason, report.Message = firstFault.reason, firstFault.message
	case len(report.Written)+len(report.Unsure) == 0 && report.Reason == "":
		return failure // there is nothing to tell yet
	}
	a.Report(func(r *status.Reports) { r.Updates = report })
	return failure
}

// write notes in the report what it leaves alone, and a write whose result is not known.
func (w *Writer) write(ctx context.Context, a actions.Attempt, u evaluator.Update, report *status.UpdatesReport) error {
	target, err := w.client.find(ctx, a.Key.Namespace, u)
	if err != nil {
		return err
	}
	object, err := target.get(ctx)
	if err != nil {
		return err
	}
	change, err := newChange(object, u)
	if err != nil || change.isDone {
		return err
	}
	// An earlier attempt may have been written, and undone by someone since.
	if manager := changedBy(object, u.Field, a.Since); manager != "" && slices.Contains(report.Unsure, u.Key) {
		report.Remark = cmp.Or(report.Remark, u.Path+" was left alone, since "+manager+" has changed it after the opening")
		return nil
	}
	if err := w.checkGate(ctx, a); err != nil {
		return err
	}
	err = target.patch(ctx, change.operations)
	if err != nil && !isRefusal(err) && !slices.Contains(report.Unsure, u.Key) {
		report.Unsure = append(slices.Clip(report.Unsure), u.Key)
	}
	return err
}

// checkGate reads the gate past the cache, whose watch may be behind.
func (w *Writer) checkGate(ctx context.Context, a actions.Attempt) error {
	if time.Since(a.StoredAt) > freshFor {
		live, err := w.opts.Dynamic.Resource(v1alpha1.ResourceFor(a.Key.Namespace)).Namespace(a.Key.Namespace).Get(ctx, a.Key.Name, metav1.GetOptions{})
		if actions.IsOutdated(err) {
			return actions.ErrOutdated
		} else if err != nil {
			return mistake("the controller cannot read the gate: " + actions.Describe(err))
		}
		state, _, _ := unstructured.NestedString(live.Object, "status", "state")
		if live.GetUID() != a.UID || live.GetGeneration() != a.Generation || live.GetDeletionTimestamp() != nil || state != string(v1alpha1.Opened) {
			return actions.ErrOutdated
		}
	}
	if !a.Holds() {
		return actions.ErrOutdated
	}
	return nil
}
