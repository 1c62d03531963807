package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestLeaseTimingsThatAreLeftOutFitThoseThatAreGiven(t *testing.T) {
	for args, want := range map[string]string{
		"":                                     "8s 6s 1s",
		"--leader-election-renew-deadline=12s": "15s 12s 2s",
		"--leader-election-retry-period=5s":    "15s 10s 5s",
		"--leader-election-lease-duration=1m":  "1m0s 10s 2s",
	} {
		f, err := parseFlags(strings.Fields(args))
		if err != nil {
			t.Fatalf("%s: %v", args, err)
		}
		if got := fmt.Sprint(f.election.LeaseDuration, f.election.RenewDeadline, f.election.RetryPeriod); got != want {
			t.Errorf("%q gives %s, want %s", args, got, want)
		}
	}
}
