package condition

import (
	"slices"
	"time"

	"gate.sh/controller/internal/rules/window"
)

// maxEdges bounds the work of Windows.Between.
const maxEdges = 1000

// Windows are the time conditions of a clause, without the others.
type Windows struct {
	all, any List
	// hasOtherAlternative means that the or can be True at any time.
	hasOtherAlternative bool
}

// Windows is cheap to keep.
func (c Clause) Windows() Windows {
	only := func(list List) (windows List) {
		for _, entry := range list {
			if _, isWindow := entry.test.(*timeTest); isWindow {
				windows = append(windows, entry)
			}
		}
		return windows
	}
	w := Windows{all: only(c.all), any: only(c.any)}
	w.hasOtherAlternative = len(w.any) == 0 || len(w.any) < len(c.any)
	return w
}

// Describe says which times the condition at a path asks for, and whether a time is one. The text is "" if that is no window.
func (w Windows) Describe(path string, at time.Time) (text string, holds bool) {
	for _, entry := range slices.Concat(w.all, w.any) {
		if entry.path == path {
			return map[bool]string{false: "It is ", true: "It is not "}[entry.negate] + entry.test.(*timeTest).expected, entry.holdsAt(at)
		}
	}
	return "", false
}

func (c compiled) holdsAt(at time.Time) bool { return c.test.(*timeTest).window.Active(at) != c.negate }

// Restrict reports whether the clock alone can make the clause False.
func (w Windows) Restrict() bool { return len(w.all) > 0 || !w.hasOtherAlternative }

func (w Windows) allow(at time.Time) bool {
	return !slices.ContainsFunc(w.all, func(c compiled) bool { return !c.holdsAt(at) }) &&
		(w.hasOtherAlternative || slices.ContainsFunc(w.any, func(c compiled) bool { return c.holdsAt(at) }))
}

// Period is from From until just before Until.
type Period struct{ From, Until time.Time }

// Between lists when the windows let the clause be True. With very many edges it stops early, at reached.
func (w Windows) Between(from, until time.Time) (periods []Period, reached time.Time) {
	at := from
	for edges := 0; at.Before(until) && edges < maxEdges; edges++ {
		next := window.Edge{At: until}
		for _, entry := range slices.Concat(w.all, w.any) {
			if edge := entry.test.(*timeTest).window.Next(at, leapSteps); edge.Before(next) {
				next = edge
			}
		}
		switch last := len(periods) - 1; {
		case !w.allow(at):
		case last >= 0 && periods[last].Until.Equal(at):
			periods[last].Until = next.At
		default:
			periods = append(periods, Period{at, next.At})
		}
		at = next.At
	}
	return periods, at
}
