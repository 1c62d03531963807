package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// Result is what a gate's status says of one rule.
type Result string

// The results. A status lists only the rules that block, so of the others it often says no more than that.
const (
	ResultMet         Result = "Met"
	ResultNotMet      Result = "NotMet"
	ResultFailed      Result = "Failed"
	ResultUnknown     Result = "Unknown"
	ResultNotBlocking Result = "NotBlocking"
	ResultNotChecked  Result = "NotChecked"
)

// Rule is a node in the tree of a gate's rules. A heading has no Result.
type Rule struct {
	Result Result
	// Text says what the rule asks for, and Code is the part of that which is quoted from the spec.
	Text, Code string
	// Found is what the controller has seen.
	Found string
	// Gate is set for a target that names one.
	Gate  *Query
	Rules []Rule
}

type ruleBuilder struct {
	*Gate
	now time.Time
	// isCurrent means that the status is about these very rules.
	isCurrent bool
	// told has the blockers that some rule shows.
	told map[string]bool
}

// Rules gives all that the gate asks for, with the stored results. It evaluates nothing but time windows.
func (g *Gate) Rules(now time.Time) []Rule {
	b := &ruleBuilder{Gate: g, now: now, told: map[string]bool{}}
	b.isCurrent = g.evaluated() && (g.classGeneration == 0 || g.Status.Class != nil && g.Status.Class.Generation == g.classGeneration)
	all := slices.Concat(b.targets(), b.calls(), b.conditions("when", g.Spec.When))
	if alternatives := slices.Concat(b.conditions("or", g.Spec.Or), b.conditions("anyOf", g.Spec.AnyOf)); alternatives != nil {
		all = append(all, Rule{Text: "One of these", Rules: alternatives})
	}
	all = append(all, b.waits()...)
	var failures []Rule
	if failWhen := b.conditions("failWhen", g.Spec.FailWhen); failWhen != nil {
		failures = []Rule{{Text: "It fails if any of these is true", Rules: failWhen}}
	}
	for _, blocker := range g.Status.Blockers {
		if !b.told[blocker.Path] && b.isCurrent && blocker.Reason != v1alpha1.BlockerOverride {
			all = append(all, Rule{Result: resultOfBlocker(blocker), Text: blocker.String()})
		}
	}
	return append(all, failures...)
}

func (b *ruleBuilder) path(name string) string {
	if b.Spec.ClassName != "" {
		return "spec.rules." + name
	}
	return "spec." + name
}

// stored gives the result of the rule at a path, and its blocker's message.
func (b *ruleBuilder) stored(path string) (Result, string) {
	b.told[path] = true
	at := slices.IndexFunc(b.Status.Blockers, func(blocker v1alpha1.Blocker) bool { return blocker.Path == path })
	switch reason := b.Status.OpenedCondition().Reason; {
	case !b.isCurrent:
	case at >= 0:
		return resultOfBlocker(b.Status.Blockers[at]), b.Status.Blockers[at].Message
	case strings.Contains(path, ".when[") && (reason == v1alpha1.ReasonGateConditionMet || reason == v1alpha1.ReasonConsolidating):
		return ResultMet, ""
	case reason == v1alpha1.ReasonOverridden, reason == v1alpha1.ReasonRollback, reason == v1alpha1.ReasonExternalCallFailed, HasNoRules(&b.Gate.Gate):
	case len(b.Status.TargetConditions) == len(b.Spec.Targets) && len(b.Status.Blockers) < v1alpha1.MaxBlockers:
		return ResultNotBlocking, ""
	}
	return ResultNotChecked, ""
}

func resultOfBlocker(b v1alpha1.Blocker) Result {
	switch {
	case b.Reason == v1alpha1.BlockerFailed, b.Reason == v1alpha1.BlockerRejected, b.Reason == v1alpha1.BlockerDeadline:
		return ResultFailed
	case b.Reason == v1alpha1.BlockerWaiting, b.Reason.IsError():
		return ResultUnknown
	}
	return ResultNotMet
}

func resultOf(status string) Result {
	return cmp.Or(map[string]Result{string(metav1.ConditionTrue): ResultMet, string(metav1.ConditionFalse): ResultNotMet}[status], ResultUnknown)
}

func (b *ruleBuilder) targets() (rules []Rule) {
	for i, t := range b.Spec.Targets {
		r := Rule{Text: targetName(b.Gate, i), Code: b.describeSelector(i), Rules: describeChecks(t)}
		r.Result, r.Found = b.stored(b.path(fmt.Sprintf("targets[%d]", i)))
		if c := meta.FindStatusCondition(b.Status.TargetConditions, r.Text); c != nil && b.isCurrent && r.Result != ResultFailed {
			r.Result, r.Found = resultOf(string(c.Status)), c.Message
			if c.Status == metav1.ConditionTrue && c.Reason != v1alpha1.ReasonLatched {
				r.Found = ""
			}
		}
		if q := b.needs[i]; q.Name != "" {
			r.Gate = &q
		}
		rules = append(rules, r)
	}
	switch isOr := b.Spec.Operation.Operator == v1alpha1.Or && len(rules) > 1; {
	case b.Spec.Operation.Invert && isOr:
		return []Rule{{Text: "None of these", Rules: rules}}
	case b.Spec.Operation.Invert:
		return []Rule{{Text: "Not all of these", Rules: rules}}
	case isOr:
		return []Rule{{Text: "One of these", Rules: rules}}
	}
	return rules
}

// describeSelector has its templates rendered. It is "" if the gate's rules cannot be read.
func (b *ruleBuilder) describeSelector(i int) string {
	if q, isGate := b.needs[i]; isGate {
		return q.String()
	} else if i >= len(b.reads) {
		return b.Spec.Targets[i].Selector.Kind
	}
	read := b.reads[i]
	if read.Name != "" {
		return read.Kind.Kind + " " + strings.TrimPrefix(read.Namespace+"/"+read.Name, "/")
	}
	text := strings.TrimSuffix("each "+read.Kind.Kind+" in "+read.Namespace, " in ")
	if read.Selector != nil && !read.Selector.Empty() {
		text += " with " + read.Selector.String()
	}
	return text
}

// calls leaves the URLs out, since a page may hang on a wall.
func (b *ruleBuilder) calls() (rules []Rule) {
	for i, call := range b.Spec.External {
		r := Rule{Text: "The call " + call.Name + " succeeds"}
		r.Result, r.Found = b.stored(b.path(fmt.Sprintf("external[%d]", i)))
		rules = append(rules, r)
	}
	return rules
}

func (b *ruleBuilder) conditions(list string, conditions []v1alpha1.Condition) (rules []Rule) {
	for i, c := range conditions {
		path, r := b.path(fmt.Sprintf("%s[%d]", list, i)), describeCondition(c)
		r.Result, r.Found = b.stored(path)
		query := slices.IndexFunc(b.Status.Queries, func(q v1alpha1.QueryStatus) bool { return q.Path == path })
		approval := slices.IndexFunc(b.Status.Approvals, func(a v1alpha1.ApprovalStatus) bool { return a.Path == path })
		switch text, holds := b.windows.Describe(path, b.now); {
		case text != "":
			r = Rule{Text: text, Result: map[bool]Result{true: ResultMet, false: ResultNotMet}[holds]}
		case !b.isCurrent:
		case query >= 0 && b.Status.Queries[query].Value != "" && r.Found == "":
			r.Found = "last measured " + b.Status.Queries[query].Value
			if list != "failWhen" {
				r.Result = resultOf(b.Status.Queries[query].Result)
			}
		case approval >= 0 && r.Found == "" && b.Status.Approvals[approval].Required > 0: // which is 0 while the rules are unusable
			a := b.Status.Approvals[approval]
			r.Found, r.Result = DescribeApproval(a), map[bool]Result{true: ResultMet, false: ResultNotMet}[len(a.ApprovedBy) >= int(a.Required) && a.RejectedBy == nil]
		}
		rules = append(rules, r)
	}
	return rules
}

// waits has the rules that only take time.
func (b *ruleBuilder) waits() (rules []Rule) {
	add := func(text string, reason v1alpha1.BlockerReason) {
		r := Rule{Text: text, Result: ResultNotChecked}
		if at := slices.IndexFunc(b.Status.Blockers, func(blocker v1alpha1.Blocker) bool { return blocker.Reason == reason }); at >= 0 && b.isCurrent {
			r.Result, b.told[b.Status.Blockers[at].Path] = ResultNotMet, true
		} else if b.isCurrent && b.Status.OpenedCondition().Reason == v1alpha1.ReasonGateConditionMet {
			r.Result = ResultMet
		}
		rules = append(rules, r)
	}
	if c := b.Spec.Consolidation; c.Count > 1 {
		add(fmt.Sprintf("All that is true %d times in a row", c.Count), v1alpha1.BlockerConsolidation)
	}
	if c := b.Spec.Consolidation; c.For != "" {
		add("All that stays true for a soak of "+string(c.For), v1alpha1.BlockerSoak)
	}
	return rules
}
