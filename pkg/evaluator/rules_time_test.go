package evaluator

import (
	"testing"
	"time"
)

// in2026 reads a UTC time such as "06-05 12:00:00"; "" is the zero time.
func in2026(t *testing.T, text string) time.Time {
	t.Helper()
	if text == "" {
		return time.Time{}
	}
	at, err := time.Parse(time.DateTime, "2026-"+text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestWindowsAndTheirNextEdge(t *testing.T) {
	// 5 June is a Friday. Paris skips 02:00 on 29 March, and repeats it on 25 October.
	for _, c := range []struct{ condition, at, want, edge string }{
		{`time: {after: "9:00", before: "18:00"}`, "06-05 08:59:59", "false", "06-05 09:00:00"},
		{`time: {after: "9:00", before: "18:00"}`, "06-05 09:00:00", "true", "06-05 18:00:01"},
		{`time: {after: "09:00", before: "18:00"}, timeZone: Europe/Paris`, "06-05 16:00:01", "false", "06-06 07:00:00"},
		{`time: {before: "06:00"}`, "06-05 12:00:00", "false", "06-06 00:00:00"},
		{`time: {after: "22:00"}`, "06-05 23:59:59", "true", "06-06 00:00:00"},
		{`time: {after: "22:00", before: "24:00"}`, "06-05 23:59:59", "true", "06-06 00:00:00"},
		{`time: {after: "22:00", before: "02:00"}`, "06-05 23:00:00", "true", "06-06 02:00:01"},
		{`time: {after: "02:30", before: "04:00"}, timeZone: Europe/Paris`, "03-29 00:00:00", "false", "03-29 01:00:00"},
		{`dayOfWeek: {weekday: true}`, "06-05 12:00:00", "true", "06-06 00:00:00"},
		{`dayOfWeek: {weekday: false}`, "06-06 12:00:00", "true", "06-08 00:00:00"},
		{`dayOfWeek: {weekend: true}, timeZone: Pacific/Auckland`, "06-05 12:00:00", "true", "06-07 12:00:00"},
		{`dayOfWeek: {in: [Mon, tue]}`, "06-05 12:00:00", "false", "06-08 00:00:00"},
		{`dayOfWeek: {notIn: [Friday]}, negate: true`, "06-05 12:00:00", "true", "06-06 00:00:00"},
		{`cron: "@daily"`, "06-05 00:00:59", "true", "06-05 00:01:00"},
		{`cron: "@hourly", duration: 10m`, "06-05 12:10:00", "false", "06-05 13:00:00"},
		{`cron: "0 9,10 * * *", duration: 90m`, "06-05 09:00:00", "true", "06-05 11:30:00"},
		{`cron: "0 0 13 * FRI"`, "06-12 12:00:00", "false", "06-13 00:00:00"},
		{`cron: "0 0 * * 6-7"`, "06-06 12:00:00", "false", "06-07 00:00:00"},
		{`cron: "30 2 * * *", timeZone: Europe/Paris`, "03-29 00:00:00", "false", "03-29 01:00:00"},
		{`cron: "30 2 * * *", timeZone: Europe/Paris`, "10-25 00:31:00", "false", "10-26 01:30:00"},
		{`cron: "30 * * * *", timeZone: Europe/Paris`, "10-25 00:31:00", "false", "10-25 01:30:00"},
		{`dateRange: {from: "2026-06-06"}, timeZone: Asia/Tokyo`, "06-05 12:00:00", "false", "06-05 15:00:00"},
		{`dateRange: {from: "2026-06-05", until: "2026-06-05"}`, "06-05 00:00:00", "true", "06-06 00:00:00"},
		{`dateRange: {until: "2026-06-05T14:00:00+02:00"}`, "06-05 11:59:59", "true", "06-05 12:00:00"},
		{`dateRange: {until: "2026-06-05T14:00:00+02:00"}`, "06-05 12:00:00", "false", ""},
		{`dateRange: {from: "2026-06-05T12:00:00Z"}`, "06-05 12:00:00", "true", ""},
		{`field: metadata.name, exists: true`, "06-05 12:00:00", "true", ""},
	} {
		t.Run(c.condition+" at "+c.at, func(t *testing.T) {
			for _, spec := range []string{"when: [{" + c.condition + "}]", whenOnPods(c.condition)} {
				v := evaluateOnAll(spec, Input{Now: in2026(t, c.at)}, pods(up))
				wantOutcome(t, v, c.want)
				if want := in2026(t, c.edge); !v.Status.NextWindowChange.Get().Equal(want) {
					t.Errorf("the next edge is %v, want %v", v.Status.NextWindowChange.Get(), want)
				}
			}
		})
	}
}

func TestTheNextEdgeIsTheEarliestOfAllWindows(t *testing.T) {
	const soon, late = `{time: {after: "13:00"}}`, `{time: {before: "20:00"}}`
	for _, spec := range []string{
		"when: [" + late + ", " + soon + "]",
		"when: [" + late + "], or: [" + soon + "]",
		"when: [" + late + "], failWhen: [" + soon + "]",
		"when: [" + late + "], outputs: [{name: a, value: b, when: [" + soon + "]}]",
		"when: [" + late + "], " + onPods("{or: ["+soon+"]}"),
	} {
		if got := evaluateOnAll(spec, Input{}, pods(up)).Status.NextWindowChange.Get(); !got.Equal(noon.Add(time.Hour)) {
			t.Errorf("%s: got %v, want 13:00", spec, got)
		}
	}
}

func TestInvalidWindows(t *testing.T) {
	for _, condition := range []string{
		`time: {}`, `time: {after: "24:01"}`, `time: {before: "09:60"}`, `time: {after: 9am}`, `time: {after: "9:0"}`,
		`time: {after: "09:00"}, timeZone: Local`, `time: {after: "09:00"}, timeZone: ../UTC`,
		`dayOfWeek: {}`, `dayOfWeek: {in: [Someday]}`, `dayOfWeek: {weekday: true, weekend: false}`,
		`cron: "@every 1h"`, `cron: "CRON_TZ=UTC * * * * *"`, `cron: "TZ=UTC * * * * *"`, `cron: ", * * * *"`,
		`cron: "* * * *"`, `cron: "* * * * * *"`, `cron: "0 0 30 2 *"`, `cron: "0 0 * * 8"`, `cron: "*/0 * * * *"`,
		`cron: "@daily", duration: -1h`, `cron: "@daily", duration: 1w`, `duration: 1h`,
		`dateRange: {}`, `dateRange: {from: "2026-02-30"}`, `dateRange: {from: "2026-06-06", until: "2026-06-04"}`,
	} {
		t.Run(condition, func(t *testing.T) {
			v := evaluateOn("when: [{" + condition + "}]")
			wantOutcome(t, v, "invalid")
			wantWords(t, v.Message, "spec.when[0]")
		})
	}
}
