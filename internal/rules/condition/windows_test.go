package condition_test

import (
	"strings"
	"testing"
	"time"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/evaluator"
)

func TestWhenWindowsLetAClauseBeTrue(t *testing.T) {
	const (
		office, lunch = `{time: {after: "09:00", before: "17:00"}}`, `{cron: "0 12 * * *", duration: 1h`
		other         = `{field: metadata.name, exists: true}`
	)
	friday := time.Date(2026, 6, 5, 0, 0, 0, 0, time.UTC)
	for spec, want := range map[string]string{
		`when: [` + office + `, ` + other + `]`:                          "Fri 09:00-17:00, Sat 09:00-17:00",
		`when: [` + office + `, {dayOfWeek: {weekday: true}}]`:           "Fri 09:00-17:00",
		`when: [{dayOfWeek: {in: [Fri]}}, ` + lunch + `, negate: true}]`: "Fri 00:00-12:00, Fri 13:00-00:00",
		`or: [` + lunch + `}, {dayOfWeek: {weekend: true}}]`:             "Fri 12:00-13:00, Sat 00:00-00:00",
		`when: [{dateRange: {from: "2027-01-01"}}]`:                      "",
		`or: [` + office + `, ` + other + `]`:                            "always",
		`when: [` + other + `]`:                                          "always",
	} {
		windows := evaluator.Compile(fixture.JSON("{" + spec + "}")).Windows()
		periods, reached := windows.Between(friday, friday.AddDate(0, 0, 2))
		var texts []string
		for _, p := range periods {
			texts = append(texts, p.From.Format("Mon 15:04-")+p.Until.Format("15:04"))
		}
		if !windows.Restrict() {
			texts = []string{"always"}
		}
		fixture.Equal(t, spec, strings.Join(texts, ", "), want)
		fixture.Equal(t, "reached", reached, friday.AddDate(0, 0, 2))
	}
	_, reached := evaluator.Compile(fixture.JSON(`{when: [{cron: "* * * * *", duration: 1s}]}`)).Windows().Between(friday, friday.AddDate(0, 0, 2))
	fixture.Equal(t, "very many edges stop it", reached.Before(friday.AddDate(0, 0, 1)), true)
}
