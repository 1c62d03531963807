package evaluator

import (
	"testing"
	"time"

	"gate.sh/controller/internal/testing/fixture"
)

func TestOpensAtIsGivenOnlyWhileWindowsAloneBlock(t *testing.T) {
	const (
		evening = `{time: {after: "18:00", before: "20:00"}}`
		monday  = `{dayOfWeek: {in: [Mon]}}`
		lunch   = `{time: {after: "11:00", before: "13:00"}}`
	)
	// It is noon on Friday, 5 June.
	for spec, want := range map[string]string{
		`when: [` + evening + `]`:                                                    "Jun 5 18:00",
		`when: [` + evening + `, ` + monday + `, ` + alwaysHolds + `]`:               "Jun 8 18:00",
		`or: [` + monday + `, ` + evening + `, ` + neverHolds + `]`:                  "Jun 5 18:00",
		`when: [` + monday + `], or: [` + lunch + `, ` + neverHolds + `]`:            "Jun 8 11:00",
		`when: [` + monday + `], or: [` + lunch + `, ` + alwaysHolds + `]`:           "Jun 8 00:00",
		`when: [{dateRange: {until: "2026-08-31"}, negate: true}, ` + evening + `]`:  "Sep 1 18:00",
		`when: [{cron: "0 10 * * 5", duration: 4h, negate: true}]`:                   "Jun 5 14:00",
		`when: [` + lunch + `]`:                                                      "",
		`when: [` + evening + `, ` + lunch + `]`:                                     "",
		`when: [{dateRange: {until: "2020-01-01"}}]`:                                 "",
		`when: [` + evening + `, ` + neverHolds + `]`:                                "",
		`when: [` + evening + `, ` + cannotTell + `]`:                                "",
		`when: [` + evening + `], ` + onPods(""):                                     "",
		`when: [` + evening + `], failWhen: [` + alwaysHolds + `]`:                   "",
		`when: [` + evening + `], override: {state: Closed}`:                         "",
		`when: [` + evening + `], external: [{name: a, url: "http://example.test"}]`: "",
	} {
		got := ""
		if at := evaluateOn(spec, pods()).Status.OpensAt.Get(); !at.IsZero() {
			got = at.In(time.UTC).Format("Jan 2 15:04")
		}
		fixture.Equal(t, spec, got, want)
	}
}
