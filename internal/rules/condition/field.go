package condition

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/template"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

var errTruncated = value.Unknown{Why: "the response body is truncated"}

// fieldTest compares a path's value, or a template's output, with an operand.
type fieldTest struct {
	subject  string // as it was written
	path     fieldpath.Path
	template *Text // in place of path
	fallback any   // nil, a string or a bool
	private  bool
	// inSpec means that the path leads into the gate's own spec.
	inSpec bool

	name      string // of the operator, as it was written
	operator  operator
	negative  bool // with negate, it asks for a difference
	valueType *valueType
	operand   *operandSpec // nil if the operator takes none
	matcher   matcher      // nil if the operand is a template
}

func (c Compiler) fieldTest(s *v1alpha1.Condition, at *field.Path) (test, error) {
	t := &fieldTest{subject: value.Clip(s.Field, 200)}
	compiled, err := c.comparison(t, s, at)
	if err != nil {
		return nil, err
	}
	if t.template != nil {
		if err := t.checkSubject(s.Field); err != nil {
			return nil, fmt.Errorf("%s: %w", at.Child("field"), err)
		}
	}
	if s.Default != nil {
		return compiled, CheckName(string(*s.Default), at.Child("default"))
	}
	return compiled, nil
}

func (c Compiler) comparison(t *fieldTest, s *v1alpha1.Condition, at *field.Path) (test, error) {
	choice, choiceErr := choose(&s.Comparison, at)
	t.name, t.operator = choice.name, operators[choice.operator]
	t.negative = t.operator.opposite != s.Negate
	mayBeAbsent := s.Default != nil || t.operator.unary && choice.operator != "unique"
	err := cmp.Or(c.subject(t, s.Field, mayBeAbsent, at.Child("field")), choiceErr)
	if err != nil {
		return nil, err
	}
	t.valueType = valueTypes[s.ValueType]
	if t.valueType == nil {
		return nil, fmt.Errorf("%s: must be string, int, float, bool, quantity or semver", at.Child("valueType"))
	}
	if choice.operator == "unique" {
		return c.uniqueTest(t, s, at)
	}
	if s.Scope != "" {
		return nil, fmt.Errorf("%s: goes only with the unique operator", at.Child("scope"))
	}
	if choice.operator == "olderThan" || choice.operator == "newerThan" {
		return c.ageTest(t, s, choice, at)
	}
	if t.operator.orders {
		t.valueType = t.valueType.ordered()
		if t.valueType == nil {
			return nil, fmt.Errorf("%s: a bool has no order", at.Child("valueType"))
		}
	}
	if s.Default != nil {
		if _, err := t.valueType.read(string(*s.Default)); err != nil {
			return nil, unreadable(at.Child("default"), string(*s.Default), err)
		}
		t.fallback = string(*s.Default)
		if c.Written.Boolean(at.Child("default")) {
			t.fallback = *s.Default == "true"
		}
	}
	var literal Operand
	if choice.value != nil {
		t.operand, err = c.operand(*choice.value, t.operator.takesList, choice.at)
		if err != nil {
			return nil, err
		}
		t.private = t.private || t.operand.private
		if !t.operand.literal {
			return t, nil
		}
		literal, _ = t.operand.render(&Env{}) // plain text reads nothing, and cannot fail
		c.Budget.Bytes += len(literal.list()) * itemBytes
	}
	t.matcher, err = t.operator.prepare(literal, t.valueType, c.Budget)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", choice.at, err)
	}
	return t, nil
}

func (c Compiler) subject(t *fieldTest, written string, mayBeAbsent bool, at *field.Path) (err error) {
	if strings.Contains(written, "{{") {
		t.template, err = c.Text(written, at)
		if err == nil {
			t.private = t.template.Private
		}
		return err
	}
	t.path, err = fieldpath.Parse(written)
	t.inSpec = c.isInSpec(t.path)
	c.Budget.Bytes += len(written) + len(t.path)*stepBytes
	if err == nil {
		t.private, err = c.Scope.Use(template.Ref{Path: t.path, Required: true, MayBeAbsent: mayBeAbsent})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", at, err)
	}
	return nil
}

// whole renders a template whose output is compared, for which the start of a body is not enough.
func whole(t *Text, env *Env) (template.Output, error) {
	out, err := t.Run(env)
	if err == nil && out.Partial {
		return template.Output{}, errTruncated
	}
	return out, err
}

func (t *fieldTest) find(env *Env) (any, error) {
	if t.template != nil {
		out, err := whole(t.template, env)
		if err == nil && t.printsPath(out.Text, env) {
			return nil, fmt.Errorf("what the field prints %w", errPathTemplate)
		}
		if out.Boolean && !strings.HasPrefix(t.name, "type") {
			return out.Text == "true", err
		}
		return out.Text, err
	}
	found, err := t.path.Get(env.Data, env.Budget)
	if found == nil {
		found = t.fallback
	}
	return found, err
}

func (t *fieldTest) run(env *Env) Outcome {
	private := t.private || env.Private
	expected := t.subject + " " + t.name
	found, foundErr := t.find(env)

	match, err := t.matcher, error(nil)
	if t.operand != nil {
		var operand Operand
		operand, err = t.operand.render(env)
		if match != nil || err == nil && !private {
			expected += " " + operand.String()
		} else {
			expected += " its template's output"
		}
		if match == nil && err == nil {
			match, err = t.operator.prepare(operand, t.valueType, env.Budget)
			err = Censor(err, private)
		}
	}
	absent := err == nil && (isAbsence(foundErr) || foundErr == nil && found == nil)
	outcome := t.compare(env, match, found, graver(foundErr, err), expected)
	outcome.Absent = absent
	return outcome
}

// compare takes the error, if there is one, of getting the value or the operand.
func (t *fieldTest) compare(env *Env, match matcher, found any, err error, expected string) Outcome {
	if err != nil {
		return undecided(err, expected)
	}
	isTrue, err := match(found, env.Budget)
	switch detail := describe(found, t.private || env.Private); {
	case errors.Is(err, errTruncated), errors.Is(err, value.ErrTooCostly):
		return undecided(err, expected)
	case err != nil:
		return t.unusable(err, found == nil, expected, detail)
	default:
		return decided(isTrue != t.operator.opposite, expected, detail)
	}
}

// hidden stands in a message for a value that is private.
const hidden = "a value that is not shown, since it may be secret"

func describe(found any, private bool) string {
	switch {
	case found == nil:
		return "found no value"
	case private:
		return "found " + hidden
	}
	return "found " + value.Describe(found)
}
