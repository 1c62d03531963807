package window

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/robfig/cron/v3"

	"gate.sh/controller/internal/rules/value"
)

var cronFields = [5]struct{ name, values string }{
	{"minute", "0 to 59"}, {"hour", "0 to 23"}, {"day of month", "1 to 31"}, {"month", "1 to 12 or JAN to DEC"}, {"day of week", "0 to 7 or SUN to SAT"},
}

// cronExtensions are what other schedulers add to cron.
var cronExtensions = []struct {
	form *regexp.Regexp
	what string
}{
	{regexp.MustCompile(`(?i)^(\d+|L)W$`), "the nearest weekday"},
	{regexp.MustCompile(`(?i)^(L(-\d+)?|last|(\d|[a-z]{3})L)$`), "the last day"},
	{regexp.MustCompile(`#`), "the nth weekday of a month"},
	{regexp.MustCompile(`^[HR]\b|~`), "a hashed or random value"},
}

// explainCron says why the library refuses a schedule, since its own errors are for programmers.
func explainCron(fields []string) error {
	if len(fields) == 1 {
		return errors.New("this name is not supported: the names are @hourly, @daily, @midnight, @weekly, @monthly, @yearly and @annually")
	}
	for i, f := range cronFields {
		for item := range strings.SplitSeq(fields[i], ",") {
			alone := slices.Repeat([]string{"*"}, len(cronFields))
			alone[i] = item
			if _, err := cron.ParseStandard(strings.Join(alone, " ")); err == nil {
				continue
			}
			for _, extension := range cronExtensions {
				if extension.form.MatchString(item) {
					return fmt.Errorf("the %s %s: %s is not supported", f.name, value.Quote(item), extension.what)
				}
			}
			return fmt.Errorf("the %s %s: write *, a value from %s, or a range from low to high, each with an optional /step", f.name, value.Quote(item), f.values)
		}
	}
	return errors.New("is not a schedule")
}
