package condition

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/internal/rules/window"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

type timeTest struct {
	window   window.Window
	expected string
}

// run leaves the time itself out of the message, which would otherwise change at every evaluation.
func (t *timeTest) run(env *Env) Outcome {
	if t.window.Active(env.Now) {
		return Outcome{Result: truth.True, Reason: v1alpha1.BlockerWindow, Found: "it is " + t.expected, Window: t.window}
	}
	return Outcome{Result: truth.False, Reason: v1alpha1.BlockerWindow, Found: "it is not " + t.expected, Window: t.window}
}

func (c Compiler) timeTest(s *v1alpha1.Condition, at *field.Path) (test, error) {
	zone, err := window.Zone(s.TimeZone)
	if err != nil {
		return nil, unreadable(at.Child("timeZone"), s.TimeZone, err)
	}
	t := &timeTest{}
	switch {
	case s.Time != nil:
		err = t.daily(s.Time, zone, at.Child("time"))
	case s.DayOfWeek != nil:
		err = t.days(s.DayOfWeek, zone, at.Child("dayOfWeek"))
	case s.DateRange != nil:
		err = t.dates(s.DateRange, zone, at.Child("dateRange"))
	default:
		err = t.cron(s, zone, at)
	}
	if err != nil {
		return nil, err
	}
	if err := c.Budget.Spend(500); err != nil {
		return nil, fmt.Errorf("%s: %w", at, err)
	}
	t.expected += " (" + zone.String() + ")"
	c.Scope.Window(t.window)
	return t, nil
}

func unreadable(at *field.Path, text string, err error) error {
	return fmt.Errorf("%s: %s %w", at, value.Quote(text), err)
}

func (t *timeTest) daily(s *v1alpha1.TimeOfDay, zone *time.Location, at *field.Path) error {
	if *s == (v1alpha1.TimeOfDay{}) {
		return fmt.Errorf("%s: needs after, before or both", at)
	}
	from, through := cmp.Or(s.After, "00:00"), cmp.Or(s.Before, "24:00")
	after, err := window.ParseClock(from)
	if err != nil {
		return unreadable(at.Child("after"), from, err)
	}
	before, err := window.ParseClock(through)
	if err != nil {
		return unreadable(at.Child("before"), through, err)
	}
	t.window, t.expected = window.Daily(after, before, zone), "a time from "+from+" through "+through
	return nil
}

func (t *timeTest) days(s *v1alpha1.DayOfWeek, zone *time.Location, at *field.Path) error {
	if count(s.Weekday != nil, s.Weekend != nil, len(s.In) > 0, len(s.NotIn) > 0) != 1 {
		return fmt.Errorf("%s: needs exactly one of weekday, weekend, in and notIn", at)
	}
	listed, wanted, list := s.In, true, "in"
	switch weekend := []string{"Sat", "Sun"}; {
	case s.Weekday != nil:
		listed, wanted = weekend, !*s.Weekday
	case s.Weekend != nil:
		listed, wanted = weekend, *s.Weekend
	case len(s.NotIn) > 0:
		listed, wanted, list = s.NotIn, false, "notIn"
	}
	days := [7]bool{!wanted, !wanted, !wanted, !wanted, !wanted, !wanted, !wanted}
	for i, name := range listed {
		day, err := window.ParseDay(name)
		if err != nil {
			return unreadable(at.Child(list).Index(i), name, err)
		}
		days[day] = wanted
	}
	var names []string
	for d := time.Monday; d <= 7; d++ {
		if days[d%7] {
			names = append(names, (d % 7).String()[:3])
		}
	}
	t.window, t.expected = window.Days(days, zone), "a day among ["+strings.Join(names, " ")+"]"
	return nil
}

func (t *timeTest) dates(s *v1alpha1.DateRange, zone *time.Location, at *field.Path) error {
	t.expected = "a time"
	bound := func(name, text string) (*time.Time, error) {
		if text == "" {
			return nil, nil
		}
		instant, err := window.ParseBound(text, name == "until", zone)
		if err != nil {
			return nil, unreadable(at.Child(name), text, err)
		}
		t.expected += " " + name + " " + text
		return &instant, nil
	}
	from, fromErr := bound("from", s.From)
	until, untilErr := bound("until", s.Until)
	switch err := cmp.Or(fromErr, untilErr); {
	case err != nil:
		return err
	case from == nil && until == nil:
		return fmt.Errorf("%s: needs from, until or both", at)
	case from != nil && until != nil && !from.Before(*until):
		return fmt.Errorf("%s: from must be before until", at)
	}
	t.window = window.Range{From: from, Until: until}
	return nil
}

func (t *timeTest) cron(s *v1alpha1.Condition, zone *time.Location, at *field.Path) error {
	text := cmp.Or(string(s.Duration), "60s")
	duration, err := v1alpha1.Duration(text).Parse()
	if err != nil || duration < time.Second {
		return fmt.Errorf("%s: %s is not a duration of 1s or more", at.Child("duration"), value.Quote(text))
	}
	t.window, err = window.Cron(s.Cron, duration, zone)
	if err != nil {
		return fmt.Errorf("%s: %s: %w", at.Child("cron"), value.Quote(s.Cron), err)
	}
	t.expected = "a time within " + text + " after cron " + value.Quote(s.Cron)
	return nil
}
