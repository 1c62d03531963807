package plugin

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/internal/plugin/dryrun"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// explanation is one gate in the tree. Its JSON is the output of explain -o.
type explanation struct {
	Gate    string         `json:"gate"`
	Mark    mark           `json:"mark,omitempty"`
	State   v1alpha1.State `json:"state,omitempty"`
	Reason  string         `json:"reason,omitempty"`
	Message string         `json:"message,omitempty"`
	contact
	// Revision is the one that the state was decided for.
	Revision           string                    `json:"revision,omitempty"`
	PassedRevisions    []v1alpha1.PassedRevision `json:"passedRevisions,omitempty"`
	Generation         int64                     `json:"generation,omitempty"`
	ObservedGeneration int64                     `json:"observedGeneration,omitempty"`
	Stalled            bool                      `json:"stalled,omitempty"`
	Deleting           bool                      `json:"deleting,omitempty"`
	// Overdue is set if the verdict is not to be trusted, because the controller has missed a moment.
	Overdue *missedMoment `json:"overdue,omitempty"`
	// Override is set while it is in force.
	Override         *v1alpha1.Override `json:"override,omitempty"`
	HeldSince        time.Time          `json:"heldSince,omitzero"`
	Consolidation    *consolidating     `json:"consolidation,omitempty"`
	NextWindowChange time.Time          `json:"nextWindowChange,omitzero"`
	Soak             *soaking           `json:"soak,omitempty"`
	Deadline         time.Time          `json:"deadline,omitzero"`
	RollbackUntil    time.Time          `json:"rollbackUntil,omitzero"`
	// GracePeriods are those that are running.
	GracePeriods []v1alpha1.GracePeriod `json:"gracePeriods,omitempty"`
	Queries      []v1alpha1.QueryStatus `json:"queries,omitempty"`
	// Class has no generation unless it has been applied. ClassMark says why it could not be read.
	Class     *v1alpha1.AppliedClass    `json:"class,omitempty"`
	ClassMark mark                      `json:"classMark,omitempty"`
	Approvals []v1alpha1.ApprovalStatus `json:"approvals,omitempty"`
	// ApproveWith is the command, if an approval could help.
	ApproveWith string           `json:"approveWith,omitempty"`
	Locked      bool             `json:"locked,omitempty"`
	Guards      []v1alpha1.Guard `json:"guards,omitempty"`
	// NotEnforced says why the lock or the guards are not known to be.
	NotEnforced string `json:"notEnforced,omitempty"`
	// EnforcementUnchecked says why the plugin could not check that itself, and goes by the status.
	EnforcementUnchecked string `json:"enforcementUnchecked,omitempty"`
	// WaitingPods is counted for the gate that was asked about alone.
	WaitingPods int `json:"waitingPods,omitempty"`
	// Blockers are those that are not targets: calls, windows and other conditions.
	Blockers []string          `json:"blockers,omitempty"`
	Targets  []explainedTarget `json:"targets,omitempty"`
}

type consolidating struct {
	Count    int32 `json:"count"`
	Required int32 `json:"required"`
}

type soaking struct {
	v1alpha1.Soak
	Required v1alpha1.Duration `json:"required"`
}

type explainedTarget struct {
	Name    string                 `json:"name"`
	Status  metav1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason,omitempty"`
	Details []string               `json:"details,omitempty"`
	Gates   []explanation          `json:"gates,omitempty"`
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
	finder *gateFinder
	// policies is where the admission policies are read.
	policies dryrun.World
	now      time.Time
	// seen has the mark for meeting a gate again: a cycle while it is being expanded, later a repeat.
	seen  map[string]mark
	depth int
	// everyGate is for programs: a long list then loses only the gates that would end in a mark.
	everyGate bool
}

func (e *explainer) explain(ctx context.Context, g *linkedGate) (explanation, error) {
	x := summarize(g, e.now)
	if end := e.end(g); end != "" {
		return explanation{Gate: x.Gate, State: x.State, Reason: x.Reason, Revision: x.Revision, Mark: end}, nil
	}
	if err := e.checkEnforcement(ctx, g, &x); err != nil {
		return x, err
	}
	e.seen[x.Gate], e.depth = markCycle, e.depth+1
	defer func() { e.seen[x.Gate], e.depth = markRepeated, e.depth-1 }()
	if isOpen(&g.Gate, e.now) || x.Reason == v1alpha1.ReasonInvalidSpec && g.judged() {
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
func (e *explainer) end(g *linkedGate) mark {
	if end := e.seen[g.title()]; end != "" || e.depth < maxDepth {
		return end
	}
	return markTooDeep
}

// blockingFirst starts with the gates that a target's message names, and goes on with the closed ones.
func (e *explainer) blockingFirst(gates []*linkedGate, details []string) []*linkedGate {
	var named, closed, open []*linkedGate
	for _, g := range gates {
		prefix := "[" + strings.TrimPrefix(g.key().String(), "/") + "] "
		switch {
		case slices.ContainsFunc(details, func(detail string) bool { return strings.HasPrefix(detail, prefix) }):
			named = append(named, g)
		case isOpen(&g.Gate, e.now):
			open = append(open, g)
		default:
			closed = append(closed, g)
		}
	}
	return slices.Concat(named, closed, open)
}

func (e *explainer) explainTarget(ctx context.Context, g *linkedGate, i int) (explainedTarget, error) {
	t := explainedTarget{Name: targetName(g, i), Status: metav1.ConditionUnknown}
	// After an edit, a stored result may be about another target of the same name.
	if c := meta.FindStatusCondition(g.Status.TargetConditions, t.Name); c != nil && g.judged() {
		t.Status, t.Reason = c.Status, c.Reason
		wanted := metav1.ConditionTrue
		if g.Spec.Operation.Invert {
			wanted = metav1.ConditionFalse
		}
		if c.Status == wanted {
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
		t.Gates = []explanation{{Gate: q.String(), Mark: end}}
	}
	if len(gates) > maxSelected {
		gates = e.blockingFirst(gates, t.Details)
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
func summarize(g *linkedGate, now time.Time) explanation {
	x := explanation{
		Gate: g.title(), State: g.Status.State, Stalled: isStalled(&g.Gate, now), Deleting: g.DeletionTimestamp != nil,
		Generation: g.Generation, ObservedGeneration: g.Status.ObservedGeneration,
		Overdue: overdue(&g.Gate, now), HeldSince: g.Status.HeldSince.Get(), NextWindowChange: g.Status.NextWindowChange.Get(),
		Revision: g.Status.Revision, PassedRevisions: g.Status.PassedRevisions, Queries: g.Status.Queries,
		Deadline: g.Status.Deadline.Get(), RollbackUntil: g.Status.RollbackUntil.Get(), Guards: g.Spec.Guards, contact: contactOf(g.Annotations),
	}
	if g.Spec.ClassName != "" {
		x.Class, x.ClassMark = cmp.Or(g.Status.Class, &v1alpha1.AppliedClass{Name: g.Spec.ClassName}), g.classMark
	}
	x.Approvals, x.ApproveWith, x.Locked = g.Status.Approvals, approveCommand(&g.Gate), g.Labels[v1alpha1.LockedLabel] == "true"
	if c := meta.FindStatusCondition(g.Status.Conditions, v1alpha1.ConditionEnforced); c != nil && c.Status != metav1.ConditionTrue {
		x.NotEnforced = c.Message
	}
	// Without the class, only the message tells how long a soak is.
	if g.Status.Soak != nil && g.judged() && g.classMark == "" {
		x.Soak = &soaking{*g.Status.Soak, g.Spec.Consolidation.For}
	}
	for _, grace := range g.Status.GracePeriods {
		if grace.TrueSince == nil && now.Before(grace.Until.Get()) && (x.State == v1alpha1.Opened || x.Soak != nil) {
			x.GracePeriods = append(x.GracePeriods, grace)
		}
	}
	if c := meta.FindStatusCondition(g.Status.Conditions, v1alpha1.ConditionOpened); c != nil {
		x.Reason, x.Message = c.Reason, c.Message
	}
	// Where the controller has decided in time, its clock counts and ours does not.
	switch o := g.Spec.Override; {
	case o == nil || x.Overdue != nil:
	case x.Reason == v1alpha1.ReasonOverridden && g.judged():
		x.Override = new(decidingOverride(&g.Gate))
	case x.Reason == v1alpha1.ReasonOverridden, !g.judged() && applies(o, g.Spec.Revision, now):
		x.Override = o
	}
	switch {
	case x.State == v1alpha1.Opened, x.Message == "", x.Reason == v1alpha1.ReasonOverridden:
	case x.Reason == v1alpha1.ReasonConsolidating && g.classMark == "":
		if x.Soak == nil || g.Spec.Consolidation.Count > 1 {
			x.Consolidation = &consolidating{g.Status.ConsecutiveValidEvaluations, max(g.Spec.Consolidation.Count, 1)}
		}
	case x.Reason == v1alpha1.ReasonInvalidSpec:
		x.Blockers = []string{x.Message}
	default:
		x.Blockers = slices.DeleteFunc(splitBlockers(x.Message), func(blocker string) bool {
			return blocker == "all rules hold" || strings.HasPrefix(blocker, "the soak ") && x.Soak != nil || g.judged() && slices.ContainsFunc(g.Status.TargetConditions, func(c metav1.Condition) bool {
				return strings.HasPrefix(blocker, "target "+c.Type+": ")
			})
		})
	}
	return x
}

func applies(o *v1alpha1.Override, revision v1alpha1.Revision, now time.Time) bool {
	return lasts(o.Until, now) && (o.State == v1alpha1.Closed || o.Revision == "" || o.Revision == revision)
}

// blockerStart matches the start of each part that the evaluator joins into a gate's message.
var blockerStart = regexp.MustCompile(`^; (target \S+( has failed: |: | is met, )|spec\.(rules\.)?\w+\[\d+\]( holds)?: |call \w+ |no call is made |the soak |all rules hold|and \d+ more$)`)

// splitBlockers splits a gate's message, but not inside a value that it quotes, nor in a sentence.
func splitBlockers(message string) (blockers []string) {
	start := 0
	for i := 0; i < len(message); i++ {
		switch rest := message[i:]; {
		case rest[0] == '"':
			quoted, _ := strconv.QuotedPrefix(rest)
			i += max(len(quoted)-1, 0)
		case rest[0] == ';' && blockerStart.MatchString(rest):
			blockers, start = append(blockers, message[start:i]), i+len("; ")
		}
	}
	return append(blockers, message[start:])
}
