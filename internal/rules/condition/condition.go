// Package condition compiles and checks the conditions of when, or and failWhen.
package condition

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/template"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/internal/rules/window"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

const maxConditions = 32

// What compiled rules take at most.
const (
	conditionBytes, stepBytes, itemBytes       = 1024, 96, 176
	textBytes, treeBytes, bytesPerTemplateByte = 160, 512, 100
)

// Scope is told of all that the rules in one place of a spec depend on.
type Scope interface {
	// Use notes a read, and reports whether what is there must stay out of messages.
	Use(ref template.Ref) (private bool, err error)
	// Census arranges for the values of a field on other objects to be known, under an id.
	Census(path fieldpath.Path, perNamespace bool) (id int, err error)
	Window(w window.Window)
}

// Compiler compiles the rules in one place of a spec. Its errors start with the field's path.
type Compiler struct {
	Scope   Scope
	Budget  *value.Budget
	Written Written
	// Query takes a promql condition, and gives it an id. It is nil where there may be none.
	Query func(Query) (id int, err error)
	// Approval does the same for an approval condition.
	Approval func(*v1alpha1.Approval, *field.Path) (id int, err error)
	// AnySeries makes a promql condition True if one series passes, rather than all.
	AnySeries bool
	// AtGate means that paths start at the gate, and not at a selected object.
	AtGate bool
}

// isInSpec reports whether a path leads into the gate's own spec. What is absent there will not come by itself.
func (c Compiler) isInSpec(path fieldpath.Path) bool {
	return path.Under("gate", "spec") || c.AtGate && path.Under("spec")
}

// Env is what rules are checked against.
type Env struct {
	Data   map[string]any
	Now    time.Time
	Budget *value.Budget
	// Private keeps all found values out of messages.
	Private bool
	// Duplicate names another object that has a value in a census, or returns "".
	Duplicate func(census int, text string) (string, error)
	// Ask returns the answer to a rendered query. The error is a value.Unknown.
	Ask func(id int, query string) ([]Sample, error)
	// Measured is told what a promql condition has found: a value, or else why there is none.
	Measured func(id int, result truth.Value, found string)
	// Approved gives the outcome of an approval condition, but for its path.
	Approved func(id int) Outcome
	// Lasts is narrowed by each check to the time around Now for which ages leave its result as it is.
	Lasts Span
	// Trace, if set, is told of every outcome.
	Trace func(Outcome)
}

// test is a condition without its negate.
type test interface {
	run(env *Env) Outcome
}

type compiled struct {
	path   string
	negate bool
	test   test
	// readsRevision is set only for a test of a field.
	readsRevision bool
}

// revisionScope notes whether a rule reads the gate's revision.
type revisionScope struct {
	Scope
	isRead bool
}

func (s *revisionScope) Use(ref template.Ref) (private bool, err error) {
	s.isRead = s.isRead || ref.Path.Under("spec", "revision") || ref.Path.Under("gate", "spec", "revision")
	return s.Scope.Use(ref)
}

func (c *compiled) check(env *Env) Outcome {
	if err := env.Budget.Spend(5); err != nil {
		return Outcome{Path: c.path, Result: truth.Unknown, Reason: v1alpha1.BlockerError, Found: err.Error()}
	}
	outcome := c.test.run(env)
	if c.negate {
		outcome = outcome.negated()
	}
	outcome.Path, outcome.OtherRevision = c.path, c.readsRevision && outcome.Result == truth.False
	if env.Trace != nil {
		env.Trace(outcome)
	}
	return outcome
}

// List is a compiled list of conditions.
type List []compiled

// List compiles a list of conditions.
func (c Compiler) List(declared []v1alpha1.Condition, at *field.Path) (List, error) {
	if len(declared) > maxConditions {
		return nil, fmt.Errorf("%s: has %d entries, and the limit is %d", at, len(declared), maxConditions)
	}
	var list List
	scope := &revisionScope{Scope: c.Scope}
	c.Scope = scope
	for i := range declared {
		scope.isRead = false
		t, err := c.test(&declared[i], at.Index(i))
		if err != nil {
			return nil, err
		}
		c.Budget.Bytes += conditionBytes
		// A query negates each of its series instead.
		list = append(list, compiled{at.Index(i).String(), declared[i].Negate && declared[i].PromQL == nil, t, scope.isRead && declared[i].Field != ""})
	}
	return list, nil
}

func (c Compiler) test(s *v1alpha1.Condition, at *field.Path) (test, error) {
	switch {
	case count(s.Field != "", s.PromQL != nil, s.Approval != nil, s.Time != nil, s.DayOfWeek != nil, s.Cron != "", s.DateRange != nil) != 1:
		return nil, fmt.Errorf("%s: needs exactly one of field, promql, approval, time, dayOfWeek, cron and dateRange", at)
	case s.Duration != "" && s.Cron == "":
		return nil, fmt.Errorf("%s: goes only with cron", at.Child("duration"))
	case s.PromQL != nil:
		return c.queryTest(s, at)
	case s.Field == "" && s.Comparison != v1alpha1.Comparison{}:
		return nil, fmt.Errorf("%s: an operator, a shorthand or a value goes only with field", at)
	case s.Approval != nil:
		return c.approvalTest(s, at)
	case s.Field == "":
		return c.timeTest(s, at)
	case s.TimeZone != "":
		return nil, fmt.Errorf("%s: does not go with field", at.Child("timeZone"))
	}
	return c.fieldTest(s, at)
}

func count(flags ...bool) int {
	return len(slices.DeleteFunc(flags, func(set bool) bool { return !set }))
}

// Any checks every condition. It is False for an empty list.
func (l List) Any(env *Env) (truth.Value, []Outcome) {
	result, outcomes := truth.False, make([]Outcome, len(l))
	for i := range l {
		outcomes[i] = l[i].check(env)
		result = result.Or(outcomes[i].Result)
	}
	// Those that decide the result come first.
	slices.SortStableFunc(outcomes, func(a, b Outcome) int { return cmp.Compare(b.Result, a.Result) })
	return result, outcomes
}

// Clause is a compiled when and or.
type Clause struct{ all, any List }

// Clause compiles when, and or or its alias.
func (c Compiler) Clause(s *v1alpha1.Conditions, at *field.Path) (Clause, error) {
	name, alternatives := "or", s.Or
	if len(s.AnyOf) > 0 {
		if len(s.Or) > 0 {
			return Clause{}, fmt.Errorf("%s: is an alias of or; use one of them", at.Child("anyOf"))
		}
		name, alternatives = "anyOf", s.AnyOf
	}
	all, err := c.List(s.When, at.Child("when"))
	if err != nil {
		return Clause{}, err
	}
	anyOf, err := c.List(alternatives, at.Child(name))
	return Clause{all, anyOf}, err
}

// Empty reports whether the clause has no conditions, and so is always true.
func (c Clause) Empty() bool { return len(c.all)+len(c.any) == 0 }

// Check returns the result, and the outcomes that keep it from being True, the decisive ones first.
func (c Clause) Check(env *Env) (truth.Value, []Outcome) {
	result := truth.True
	var blockers []Outcome
	for i := range c.all {
		if outcome := c.all[i].check(env); outcome.Result != truth.True {
			result, blockers = result.And(outcome.Result), append(blockers, outcome)
		}
	}
	slices.SortStableFunc(blockers, func(a, b Outcome) int { return cmp.Compare(a.Result, b.Result) })
	switch anyOf, outcomes := c.any.Any(env); {
	case len(outcomes) == 0 || anyOf == truth.True:
	case anyOf < result:
		result, blockers = anyOf, append(outcomes, blockers...)
	default:
		blockers = append(blockers, outcomes...)
	}
	return result, blockers
}

// ShowOtherRevision reports whether some of a clause's blockers are about another revision than the gate's.
func ShowOtherRevision(blockers []Outcome) bool {
	return slices.ContainsFunc(blockers, func(o Outcome) bool { return o.OtherRevision })
}
