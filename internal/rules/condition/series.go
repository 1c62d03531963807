package condition

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/truth"
)

// Sample is one series of an answer.
type Sample struct {
	// Series is its name and labels, fit for a message. A scalar has none.
	Series string
	Value  float64
	// Histogram means that it has no value.
	Histogram bool
}

var errEmpty = value.Unknown{Why: "the answer is empty", Absent: true}

// judge also gives the value that decides the result: of the first series against it, or else of the first. A series
// that is no measurement opens nothing, and hides no other that decides.
func (t *queryTest) judge(samples []Sample, match matcher, budget *value.Budget) (_ truth.Value, found string, _ error) {
	switch {
	case match == nil:
		return t.judgeExistence(samples)
	case len(samples) == 0 && t.fallback == "":
		return truth.Unknown, "", errEmpty
	case len(samples) == 0:
		isTrue, err := match(t.fallback, budget)
		return truth.Of(t.passes(isTrue)), "no series, so the default " + value.Quote(t.fallback), err
	}
	var doubt error
	for _, sample := range samples {
		if fault := sample.fault(); fault != nil {
			if doubt == nil || isAbsence(doubt) {
				doubt = fault
			}
			// An infinity may still fail a gate: errors without requests are errors.
			if !t.anySeries || !math.IsInf(sample.Value, 0) {
				continue
			}
		}
		isTrue, err := match(sample.decimal(), budget)
		if err != nil {
			return truth.Unknown, "", err
		}
		if t.passes(isTrue) == t.anySeries {
			return truth.Of(t.anySeries), sample.among(len(samples)), nil
		}
	}
	return truth.Of(!t.anySeries), samples[0].among(len(samples)), doubt
}

func (t *queryTest) judgeExistence(samples []Sample) (_ truth.Value, found string, _ error) {
	if len(samples) == 0 {
		return truth.Of(t.passes(false)), "no series", nil
	}
	measured := slices.IndexFunc(samples, func(s Sample) bool { return s.Histogram || s.fault() == nil })
	if measured < 0 && t.passes(true) && !t.anySeries {
		return truth.Unknown, "", samples[0].fault()
	}
	return truth.Of(t.passes(true)), samples[max(measured, 0)].among(len(samples)), nil
}

func (t *queryTest) passes(isTrue bool) bool { return (isTrue != t.operator.opposite) != t.negate }

// fault says why the sample is no measurement, if it is none.
func (s Sample) fault() error {
	switch {
	case s.Histogram:
		return errors.New("the answer is a histogram; reduce it with a function such as histogram_quantile")
	case math.IsNaN(s.Value): // a ratio with no traffic
		return value.Unknown{Why: "the answer is " + s.among(1), Absent: true}
	case math.IsInf(s.Value, 0):
		return errors.New("the answer is " + s.among(1) + ", which is no measurement: is a divisor 0?")
	}
	return nil
}

// decimal is the shortest text for the value, so that 0.01 from Prometheus equals 0.01 in a spec.
func (s Sample) decimal() string {
	return strings.Replace(strconv.FormatFloat(s.Value, 'g', -1, 64), "Inf", "1e999", 1)
}

func (s Sample) among(series int) string {
	text := strconv.FormatFloat(s.Value, 'g', -1, 64)
	if size := math.Abs(s.Value); s.Histogram {
		text = "a histogram"
	} else if size > 1e-9 && size < 1e15 {
		text = strconv.FormatFloat(s.Value, 'f', -1, 64)
	}
	if s.Series != "" {
		text += " for " + s.Series
	}
	if series > 1 {
		text += fmt.Sprintf(" (one of %d series)", series)
	}
	return text
}
