package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"time"
)

// figures are one suite's, by name, and results are those of all suites.
type (
	figures map[string]float64
	results map[string]figures
)

type timings []time.Duration

// ms is a percentile by nearest rank, in milliseconds.
func (t timings) ms(percentile float64) float64 {
	rank := int(math.Ceil(percentile / 100 * float64(len(t))))
	return float64(slices.Sorted(slices.Values(t))[rank-1]) / float64(time.Millisecond)
}

func (b *bench) report(name string, figure float64) {
	b.figures[name] = math.Round(figure*1000) / 1000
	fmt.Printf("%-44s %10.3f\n", name, figure)
}

func (b *bench) reportTimings(name string, t, floor timings) {
	b.report(name+": samples", float64(len(t)))
	for _, p := range []float64{50, 99} {
		b.report(fmt.Sprintf("%s: p%.0f ms", name, p), t.ms(p))
		if floor != nil {
			b.report(fmt.Sprintf("%s: p%.0f x floor", name, p), t.ms(p)/floor.ms(p))
		}
	}
}

func (b *bench) reportBulk(name string, took time.Duration, writes int, floorRate float64) {
	b.report(name+": s", took.Seconds())
	b.report(name+": x floor", took.Seconds()/(float64(writes)/floorRate))
}

// summarize takes each figure's median on its own, so that a ratio is never of two runs' parts.
func summarize(runs []figures) (medians figures, table string) {
	medians = figures{}
	for _, name := range slices.Sorted(maps.Keys(runs[0])) {
		var all []float64
		for _, run := range runs {
			all = append(all, run[name])
		}
		medians[name] = median(all)
		table += fmt.Sprintf("%-44s %10.3f  (%g to %g)\n", name, medians[name], slices.Min(all), slices.Max(all))
	}
	return medians, table
}

func median(all []float64) float64 {
	all = slices.Sorted(slices.Values(all))
	return (all[(len(all)-1)/2] + all[len(all)/2]) / 2
}

func loadResults(file string) (results, error) {
	all := results{}
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil
	} else if err == nil {
		err = json.Unmarshal(text, &all)
	}
	if err != nil {
		return nil, fmt.Errorf("-results %s: %w", file, err)
	}
	return all, nil
}

func (r results) save(file string) error {
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil || file == "" {
		return err
	}
	return os.WriteFile(file, append(text, '\n'), 0o644)
}
