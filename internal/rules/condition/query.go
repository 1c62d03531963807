package condition

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/promtext"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

// Query is what is known of a promql condition before its template is rendered.
type Query struct {
	Path, Source string
	Interval     time.Duration
	// JudgesEmpty means that an empty answer gives a result, or in failWhen lets the gate go on.
	JudgesEmpty bool
	InFailWhen  bool
}

// queryTest compares each series of a query's answer with an operand.
type queryTest struct {
	id       int
	query    *Text
	fallback string

	name              string // of the operator, as it was written
	operator          operator
	operand           *operandSpec // nil for exists and notExists
	negate, anySeries bool
}

func (c Compiler) queryTest(s *v1alpha1.Condition, at *field.Path) (test, error) {
	if c.Query == nil {
		return nil, fmt.Errorf("%s: goes only in the gate's own when, or and failWhen", at.Child("promql"))
	}
	t := &queryTest{negate: s.Negate, anySeries: c.AnySeries}
	if err := c.queryComparison(t, s, at); err != nil {
		return nil, err
	}
	q := Query{Path: at.String(), Source: cmp.Or(s.PromQL.Source, "default"), JudgesEmpty: s.Default != nil || t.operand == nil || c.AnySeries, InFailWhen: c.AnySeries}
	at = at.Child("promql")
	var err error
	q.Interval, err = cmp.Or(s.PromQL.Interval, "30s").Parse()
	if err != nil || q.Interval < time.Second || q.Interval > time.Hour {
		return nil, fmt.Errorf("%s: %s is not a duration from 1s to 1h", at.Child("interval"), value.Quote(string(s.PromQL.Interval)))
	}
	if len(validation.IsDNS1123Subdomain(q.Source)) > 0 {
		return nil, fmt.Errorf("%s: %s is not the name of a PrometheusSource", at.Child("source"), value.Quote(q.Source))
	}
	t.query, err = c.Text(s.PromQL.Query, at.Child("query"))
	switch {
	case err != nil:
		return nil, err
	case s.PromQL.Query == "":
		return nil, fmt.Errorf("%s: is required", at.Child("query"))
	case t.query.Private:
		return nil, fmt.Errorf("%s: may not read a call's body or spec, since Prometheus logs its queries; pass the value through an output", at.Child("query"))
	}
	t.id, err = c.Query(q)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at, err)
	}
	return t, nil
}

func (c Compiler) queryComparison(t *queryTest, s *v1alpha1.Condition, at *field.Path) error {
	choice, err := choose(&s.Comparison, at)
	t.name, t.operator = choice.name, operators[choice.operator]
	switch {
	case err != nil:
		return err
	case s.TimeZone != "" || s.Scope != "" || s.ValueType != "" && s.ValueType != "float":
		return fmt.Errorf("%s: timeZone, scope and valueType do not go with promql", at)
	case choice.operator == "exists" || choice.operator == "notExists":
		if s.Default != nil {
			return fmt.Errorf("%s: does not go with %s", at.Child("default"), t.name)
		}
		return nil
	case !t.operator.orders:
		return fmt.Errorf("%s: %s does not go with promql: use min, max, greaterThan, lessThan, between, notBetween, exists or notExists", at, t.name)
	case s.Default != nil:
		t.fallback = string(*s.Default)
		if _, err := floatType.read(t.fallback); err != nil {
			return unreadable(at.Child("default"), t.fallback, err)
		}
	}
	t.operand, err = c.operand(*choice.value, false, choice.at)
	if err != nil || !t.operand.literal {
		return err
	}
	if _, err := t.operator.prepare(Operand{Text: string(*choice.value)}, floatType, c.Budget); err != nil {
		return fmt.Errorf("%s: %w", choice.at, err)
	}
	return nil
}

func (t *queryTest) run(env *Env) Outcome {
	outcome := t.ask(env)
	if t.anySeries { // nobody expects what fails a gate
		outcome.Expected, outcome.Found = "", outcome.Expected+", "+outcome.Found
	}
	return outcome
}

func (t *queryTest) ask(env *Env) Outcome {
	query, queryErr := t.render(env)
	expected, match, err := t.expectation(env)
	if t.negate {
		expected = "not (" + expected + ")"
	}
	_, literal := t.query.Literal()
	private := env.Private && !literal
	if queryErr == nil && !private {
		expected = value.Line(query, 200) + " " + expected
	} else {
		expected = "promql " + expected
	}
	var samples []Sample
	if queryErr == nil {
		samples, queryErr = env.Ask(t.id, query)
	}
	if private && Failure(queryErr) == truth.Unknown && queryErr != nil {
		queryErr = censored(queryErr) // Prometheus quotes a query that it refuses
	}
	result, found, absent := truth.Unknown, "", false
	err = graver(queryErr, err)
	if err == nil {
		result, found, err = t.judge(samples, match, env.Budget)
		absent = isAbsence(err)
		if private && err != nil && !errors.Is(err, errEmpty) {
			err = value.Unknown{Why: "the answer has no usable value", Reason: Reason(err)} // its labels may repeat the query's
		}
	}
	if err != nil {
		env.Measured(t.id, Failure(err), err.Error())
		outcome := undecided(err, expected)
		outcome.Absent = absent
		return outcome
	}
	if private {
		found = hidden
	}
	env.Measured(t.id, result, found)
	return Outcome{Result: result, Reason: v1alpha1.BlockerQuery, Expected: expected, Found: "measured " + found}
}

func (t *queryTest) render(env *Env) (string, error) {
	var query promtext.Builder
	err := t.query.RenderParts(env.Data, env.Budget, query.Write)
	if err == nil {
		err = query.Err()
	}
	if err != nil {
		return "", fmt.Errorf("its query cannot be rendered: %w", t.query.explain(err, env, env.Private))
	}
	return query.String(), nil
}

// expectation words the comparison and prepares it. exists and notExists have no matcher.
func (t *queryTest) expectation(env *Env) (string, matcher, error) {
	if t.operand == nil {
		return t.name, nil, nil
	}
	private, expected := t.operand.private || env.Private, t.name+" its template's output"
	operand, err := t.operand.render(env)
	if err != nil {
		return expected, nil, err
	}
	if t.operand.literal || !private {
		expected = t.name + " " + operand.String()
	}
	match, err := t.operator.prepare(operand, floatType, env.Budget)
	return expected, match, Censor(err, private)
}
