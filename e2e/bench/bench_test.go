package main

import (
	"strings"
	"testing"
	"time"
)

func TestPercentilesGoByNearestRank(t *testing.T) {
	var all timings
	for i := 200; i > 0; i-- {
		all = append(all, time.Duration(i)*time.Millisecond)
	}
	if all.ms(50) != 100 || all.ms(99) != 198 || all[:60].ms(99) != 200 {
		t.Errorf("got %v, %v and %v", all.ms(50), all.ms(99), all[:60].ms(99))
	}
}

func TestSumTakesOnlyTheNamedMetricWithAllLabels(t *testing.T) {
	page := []byte("# HELP a\na{x=\"1\",y=\"2\"} 1\na{x=\"1\"} 2\na_total{x=\"1\"} 4\na 8e+00\n")
	if sum(page, "a") != 11 || sum(page, "a", `x="1"`) != 3 || sum(page, "a", `x="1"`, `y="2"`) != 1 {
		t.Errorf("got %v in all", sum(page, "a"))
	}
}

func TestAnUnknownSuiteIsRefusedBeforeAnythingStarts(t *testing.T) {
	for _, name := range []string{"pod", "10", "1000000"} {
		if err := run(t.Context(), options{}, []string{"1000", name}); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestEachFigureHasItsOwnMedian(t *testing.T) {
	runs := []figures{{"a": 9, "b": 2}, {"a": 1, "b": 4}, {"a": 3, "b": 1}}
	if got, table := summarize(runs); got["a"] != 3 || got["b"] != 2 || !strings.Contains(table, "3.000  (1 to 9)") {
		t.Errorf("got %v and\n%s", got, table)
	}
	if got, _ := summarize(runs[:2]); got["a"] != 5 {
		t.Errorf("got %v of two runs", got)
	}
}
