package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/inspect/dryrun"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// Explanation is one gate in the tree. Its JSON is the output of explain -o.
type Explanation struct {
	Gate    string         `json:"gate"`
	Mark    Mark           `json:"mark,omitempty"`
	State   v1alpha1.State `json:"state,omitempty"`
	Reason  string         `json:"reason,omitempty"`
	Message string         `json:"message,omitempty"`
	Contact
	// Revision is the one that the state was decided for.
	Revision string `json:"revision,omitempty"`
	// RequestedBy is who has set that revision, if the spec says so.
	RequestedBy        string                    `json:"requestedBy,omitempty"`
	PassedRevisions    []v1alpha1.PassedRevision `json:"passedRevisions,omitempty"`
	Generation         int64                     `json:"generation,omitempty"`
	ObservedGeneration int64                     `json:"observedGeneration,omitempty"`
	Stalled            bool                      `json:"stalled,omitempty"`
	Deleting           bool                      `json:"deleting,omitempty"`
	// Overdue is set if the verdict is not to be trusted, because the controller has missed a moment.
	Overdue *MissedMoment `json:"overdue,omitempty"`
	// Override is set while it is in force.
	Override         *v1alpha1.Override `json:"override,omitempty"`
	HeldSince        time.Time          `json:"heldSince,omitzero"`
	Consolidation    *Consolidating     `json:"consolidation,omitempty"`
	NextWindowChange time.Time          `json:"nextWindowChange,omitzero"`
	Soak             *Soaking           `json:"soak,omitempty"`
	Deadline         time.Time          `json:"deadline,omitzero"`
	RollbackUntil    time.Time          `json:"rollbackUntil,omitzero"`
	ValidUntil       time.Time          `json:"validUntil,omitzero"`
	// GracePeriods are those that are running.
	GracePeriods []v1alpha1.GracePeriod `json:"gracePeriods,omitempty"`
	Queries      []v1alpha1.QueryStatus `json:"queries,omitempty"`
	// Class has no generation unless it has been applied. ClassMark says why it could not be read.
	Class     *v1alpha1.AppliedClass    `json:"class,omitempty"`
	ClassMark Mark                      `json:"classMark,omitempty"`
	Approvals []v1alpha1.ApprovalStatus `json:"approvals,omitempty"`
	// ApproveWith is the command, if an approval could help.
	ApproveWith string           `json:"approveWith,omitempty"`
	Locked      bool             `json:"locked,omitempty"`
	Guards      []v1alpha1.Guard `json:"guards,omitempty"`
	// Exceptions are those that have not ended. OtherGuards are found for the gate that was asked about alone.
	Exceptions  []v1alpha1.Exception `json:"exceptions,omitempty"`
	OtherGuards []OtherGuard         `json:"otherGuards,omitempty"`
	// NotEnforced says why the lock or the guards are not known to be.
	NotEnforced string `json:"notEnforced,omitempty"`
	// EnforcementUnchecked says why the plugin could not check that itself, and goes by the status.
	EnforcementUnchecked string `json:"enforcementUnchecked,omitempty"`
	// Following, Updated and RolledBack are the messages of those conditions.
	Following  string `json:"following,omitempty"`
	Updated    string `json:"updated,omitempty"`
	RolledBack string `json:"rolledBack,omitempty"`
	// WaitingPods is counted for the gate that was asked about alone.
	WaitingPods int `json:"waitingPods,omitempty"`
	// Blockers are those that are not targets: calls, windows and other conditions.
	Blockers []string          `json:"blockers,omitempty"`
	Targets  []ExplainedTarget `json:"targets,omitempty"`
}

// Consolidating is the progress towards consolidation.count.
type Consolidating struct {
	Count    int32 `json:"count"`
	Required int32 `json:"required"`
}

// Soaking is the progress towards consolidation.for.
type Soaking struct {
	v1alpha1.Soak
	Required v1alpha1.Duration `json:"required"`
}

// ExplainedTarget is a target with the gates that it selects.
type ExplainedTarget struct {
	Name    string                 `json:"name"`
	Status  metav1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason,omitempty"`
	Details []string               `json:"details,omitempty"`
	Gates   []Explanation          `json:"gates,omitempty"`
	// MoreGates counts those that are left out.
	MoreGates int `json:"moreGates,omitempty"`
}

// So that the tree grows with the gates, rather than with the paths among them or with the indentation.
const (
	maxSelected = 10
	maxDepth    = 20
)

// explainer walks from a gate through what blocks it, depth first.
type explainer struct {
	finder *Finder
	// policies is where the admission policies are read.
	policies dryrun.World
	now      time.Time
	// seen has the mark for meeting a gate again: a cycle while it is being expanded, later a repeat.
	seen  map[string]Mark
	depth int
	// everyGate is for programs: a long list then loses only the gates that would end in a mark.
	everyGate bool
}

// Explain follows a gate through the gates that block it. The admission policies are read from policies. Unless
// everyGate is set, a target shows ten of its gates.
func Explain(ctx context.Context, finder *Finder, policies dryrun.World, g *Gate, now time.Time, everyGate bool) (Explanation, error) {
	e := explainer{finder: finder, policies: policies, now: now, seen: map[string]Mark{}, everyGate: everyGate}
	return e.explain(ctx, g)
}

func (e *explainer) explain(ctx context.Context, g *Gate) (Explanation, error) {
	x := summarize(g, e.now)
	if end := e.end(g); end != "" {
		return Explanation{Gate: x.Gate, State: x.State, Reason: x.Reason, Revision: x.Revision, Mark: end}, nil
	}
	if err := e.checkEnforcement(ctx, g, &x); err != nil {
		return x, err
	}
	e.seen[x.Gate], e.depth = MarkCycle, e.depth+1
	defer func() { e.seen[x.Gate], e.depth = MarkRepeated, e.depth-1 }()
	if IsOpen(&g.Gate, e.now) || x.Reason == v1alpha1.ReasonInvalidSpec && g.evaluated() {
		return x, nil
	}
	for i := range g.Spec.Targets {
		target, err := e.explainTarget(ctx, g, i)
		if err != nil {
			return x, err
		}
		x.Targets = append(x.Targets, target)
	}
	return x, nil
}

// end is the mark of a gate that is not to be expanded here, or "".
func (e *explainer) end(g *Gate) Mark {
	if end := e.seen[g.Title()]; end != "" || e.depth < maxDepth {
		return end
	}
	return MarkTooDeep
}

// blockingFirst starts with the gates that a gate's blockers name, and goes on with the closed ones.
func (e *explainer) blockingFirst(gates []*Gate, blockers []v1alpha1.Blocker) []*Gate {
	var named, closed, open []*Gate
	for _, g := range gates {
		switch {
		case slices.ContainsFunc(blockers, func(b v1alpha1.Blocker) bool {
			return b.Object != nil && b.Object.Namespace == g.Namespace && b.Object.Name == g.Name
		}):
			named = append(named, g)
		case IsOpen(&g.Gate, e.now):
			open = append(open, g)
		default:
			closed = append(closed, g)
		}
	}
	return slices.Concat(named, closed, open)
}

func (e *explainer) explainTarget(ctx context.Context, g *Gate, i int) (ExplainedTarget, error) {
	t := ExplainedTarget{Name: targetName(g, i), Status: metav1.ConditionUnknown}
	// After an edit, a stored result may be about another target of the same name.
	if c := meta.FindStatusCondition(g.Status.TargetConditions, t.Name); c != nil && g.evaluated() {
		t.Status, t.Reason = c.Status, c.Reason
		if c.Status == g.wantedOfTargets() {
			return t, nil
		}
		for detail := range strings.Lines(c.Message) {
			t.Details = append(t.Details, strings.TrimSpace(detail))
		}
	}
	q, ok := g.needs[i]
	if !ok {
		return t, nil
	}
	gates, end, err := e.finder.follow(ctx, q)
	if err != nil {
		return t, err
	}
	if end != "" {
		t.Gates = []Explanation{{Gate: q.String(), Mark: end}}
	}
	if len(gates) > maxSelected {
		gates = e.blockingFirst(gates, g.Status.Blockers)
	}
	for _, need := range gates {
		if len(t.Gates) >= maxSelected && (!e.everyGate || e.end(need) != "") {
			t.MoreGates++
			continue
		}
		child, err := e.explain(ctx, need)
		if err != nil {
			return t, err
		}
		t.Gates = append(t.Gates, child)
	}
	return t, nil
}

// summarize gives all that a gate says of itself, apart from its targets.
func summarize(g *Gate, now time.Time) Explanation {
	x := Explanation{
		Gate: g.Title(), State: g.Status.State, Stalled: IsStalled(&g.Gate, now), Deleting: g.DeletionTimestamp != nil,
		Generation: g.Generation, ObservedGeneration: g.Status.ObservedGeneration,
		Overdue: overdue(&g.Gate, now), HeldSince: g.Status.HeldSince.Get(), NextWindowChange: g.Status.NextWindowChange.Get(),
		Revision: g.Status.Revision, PassedRevisions: g.Status.PassedRevisions, Queries: g.Status.Queries,
		Deadline: g.Status.Deadline.Get(), RollbackUntil: g.Status.RollbackUntil.Get(), Guards: g.Spec.Guards, Contact: ContactOf(g.Annotations),
		ValidUntil: g.Status.ValidUntil.Get(), Exceptions: currentExceptions(&g.Gate, now),
	}
	if g.Spec.ClassName != "" {
		x.Class, x.ClassMark = cmp.Or(g.Status.Class, &v1alpha1.AppliedClass{Name: g.Spec.ClassName}), g.classMark
	}
	x.Approvals, x.ApproveWith, x.Locked = g.Status.Approvals, g.approveCommand(), g.Labels[v1alpha1.LockedLabel] == "true"
	if c := meta.FindStatusCondition(g.Status.Conditions, v1alpha1.ConditionEnforced); c != nil && c.Status != metav1.ConditionTrue {
		x.NotEnforced = c.Message
	}
	for kind, message := range map[string]*string{v1alpha1.ConditionFollowing: &x.Following, v1alpha1.ConditionUpdated: &x.Updated, v1alpha1.ConditionRolledBack: &x.RolledBack} {
		if c := meta.FindStatusCondition(g.Status.Conditions, kind); c != nil && c.Reason != v1alpha1.ReasonNotNeeded {
			*message = c.Message
		}
	}
	// Without the class, only the blocker tells how long a soak is.
	if g.Status.Soak != nil && g.evaluated() && g.classMark == "" {
		x.Soak = &Soaking{*g.Status.Soak, g.Spec.Consolidation.For}
	}
	for _, grace := range g.Status.GracePeriods {
		if grace.TrueSince == nil && now.Before(grace.Until.Get()) && (x.State == v1alpha1.Opened || x.Soak != nil) {
			x.GracePeriods = append(x.GracePeriods, grace)
		}
	}
	opened := g.Status.OpenedCondition()
	x.Reason, x.Message = opened.Reason, opened.Message
	// Where the controller has decided in time, its clock counts and ours does not.
	if string(g.Spec.Revision) == x.Revision && g.Spec.RequestedBy != nil && !g.Spec.RequestedBy.Automatic {
		x.RequestedBy = g.Spec.Requester()
	}
	switch o := g.Spec.Override; {
	case o == nil || x.Overdue != nil:
	case x.Reason == v1alpha1.ReasonOverridden && g.evaluated():
		x.Override = new(decidingOverride(&g.Gate))
	case x.Reason == v1alpha1.ReasonOverridden, !g.evaluated() && Applies(o, g.Spec.Revision, now):
		x.Override = o
	}
	switch {
	case x.State == v1alpha1.Opened, x.Message == "", x.Reason == v1alpha1.ReasonOverridden:
	case x.Reason == v1alpha1.ReasonConsolidating && g.classMark == "":
		if x.Soak == nil || g.Spec.Consolidation.Count > 1 {
			x.Consolidation = &Consolidating{g.Status.ConsecutiveValidEvaluations, max(g.Spec.Consolidation.Count, 1)}
		}
	case x.Reason == v1alpha1.ReasonInvalidSpec:
		x.Blockers = []string{x.Message}
	default:
		for _, b := range g.Status.Blockers {
			list, _ := b.Rule()
			showsAsTarget := list == "targets" && g.evaluated() && len(g.Status.TargetConditions) > 0 && b.Reason != v1alpha1.BlockerFailed && b.Reason != v1alpha1.BlockerInverted
			if !showsAsTarget && (b.Reason != v1alpha1.BlockerSoak || x.Soak == nil) {
				x.Blockers = append(x.Blockers, b.String())
			}
		}
	}
	return x
}

// Applies reports whether an override decides for a revision at a time.
func Applies(o *v1alpha1.Override, revision v1alpha1.Revision, now time.Time) bool {
	return Lasts(o.Until, now) && (o.State == v1alpha1.Closed || o.Revision == "" || o.Revision == revision)
}
