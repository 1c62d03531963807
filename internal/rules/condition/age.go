package condition

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const zeroTime = "0001-01-01T00:00:00Z"

var errNoTime = errors.New("is not an RFC 3339 time")

// Span is a stretch of time, with its start and without its end. A zero time leaves that side open.
type Span struct{ From, Until time.Time }

// Has reports whether an instant is in the span.
func (s Span) Has(t time.Time) bool {
	return !t.Before(s.From) && (s.Until.IsZero() || t.Before(s.Until))
}

// cut keeps the side of an edge that now is on.
func (s *Span) cut(edge, now time.Time) {
	switch {
	case !now.Before(edge) && edge.After(s.From):
		s.From = edge
	case now.Before(edge) && (s.Until.IsZero() || edge.Before(s.Until)):
		s.Until = edge
	}
}

// ageTest is olderThan or newerThan.
type ageTest struct{ *fieldTest }

func (c Compiler) ageTest(t *fieldTest, s *v1alpha1.Condition, choice choice, at *field.Path) (_ test, err error) {
	if s.ValueType != "" {
		return nil, fmt.Errorf("%s: does not go with %s", at.Child("valueType"), t.name)
	}
	if s.Default != nil {
		if _, err := readTime(string(*s.Default)); err != nil {
			return nil, unreadable(at.Child("default"), string(*s.Default), err)
		}
		t.fallback = string(*s.Default)
	}
	t.operand, err = c.operand(*choice.value, false, choice.at)
	if err != nil {
		return nil, err
	}
	if _, err := v1alpha1.Duration(*choice.value).Parse(); t.operand.literal && err != nil {
		return nil, unreadable(choice.at, string(*choice.value), err)
	}
	t.private = t.private || t.operand.private
	return ageTest{t}, nil
}

// run leaves the age itself out of the message, which would otherwise change at every evaluation.
func (t ageTest) run(env *Env) Outcome {
	private := t.private || env.Private
	found, foundErr := t.find(env)
	operand, err := t.operand.render(env)
	expected := t.subject + " " + t.name + " its template's output"
	if t.operand.literal || err == nil && !private {
		expected = t.subject + " " + t.name + " " + operand.String()
	}
	if err := graver(foundErr, err); err != nil {
		outcome := undecided(err, expected)
		outcome.Absent = isAbsence(foundErr) && t.operand.literal
		return outcome
	}
	age, err := v1alpha1.Duration(value.Clip(operand.Text, maxTyped)).Parse()
	if err != nil {
		return undecided(fmt.Errorf("that %w", err), expected)
	}
	detail := describe(found, private)
	text, _ := found.(string)
	since, err := readTime(text)
	if err != nil {
		return t.unusable(err, found == nil || found == "" || found == zeroTime, expected, detail)
	}
	edge := since.Add(age)
	env.Lasts.cut(edge, env.Now)
	outcome := decided(env.Now.Before(edge) == t.operator.opposite, expected, detail)
	if env.Now.Before(edge) && !private {
		outcome.Until = edge
	}
	return outcome
}

// readTime takes Go's zero time for none: that is how some controllers write one that is not set.
func readTime(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, strings.TrimSpace(text))
	if err != nil || t.IsZero() {
		return time.Time{}, errNoTime
	}
	return t, nil
}
