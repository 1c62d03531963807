package plugin

import "testing"

func TestTheWeekendFreezeKeepsToBerlinTime(t *testing.T) {
	for _, file := range []string{"change-freeze.yaml", "guards/change-freeze.yaml"} {
		for at, want := range map[string]int{
			"2026-10-23T15:59:59+02:00": 0, "2026-10-23T16:00:00+02:00": 1, "2026-10-24T00:00:00+02:00": 1, "2026-10-25T23:59:59+01:00": 1,
			"2026-10-26T00:00:00+01:00": 1, "2026-10-26T07:30:00+01:00": 1, "2026-10-26T07:59:59+01:00": 1, "2026-10-26T08:00:00+01:00": 0,
			"2027-03-26T16:00:00+01:00": 1, "2027-03-29T07:59:59+02:00": 1, "2027-03-29T08:00:00+02:00": 0, "2027-03-29T08:30:00+02:00": 0,
			"2027-03-31T03:00:00+02:00": 0,
		} {
			if code, out, errOut := run(t, "", "eval --local -f ../../examples/"+file+" --at "+at); code != want {
				t.Errorf("%s at %s: exit code %d, want %d:\n%s%s", file, at, code, want, out, errOut)
			}
		}
	}
}
