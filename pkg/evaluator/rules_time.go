package evaluator

import (
	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/window"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const (
	// edgeSteps is how many steps all of a gate's windows may take to find their next edges.
	edgeSteps = 20_000
	// lastYear is the last that RFC 3339, and so a status, can have.
	lastYear = 9999
)

// Windows gives the time conditions of the gate's own when and or.
func (p *Program) Windows() condition.Windows { return p.clause.Windows() }

func (e *evaluation) nextEdge(w window.Window) window.Edge {
	return w.Next(e.in.Now, e.stepsPerWindow())
}

func (p *Program) stepsPerWindow() int { return max(edgeSteps/max(len(p.windows), 1), 1) }

// statusTime is nil for an edge that has not been found, or that a status cannot hold.
func statusTime(edge window.Edge) *v1alpha1.Time {
	if edge.Horizon || edge.At.UTC().Year() > lastYear {
		return nil
	}
	return v1alpha1.NewTime(edge.At)
}

func (e *evaluation) findNextEdge() {
	var first window.Edge
	for _, w := range e.windows {
		if edge := e.nextEdge(w); edge.Before(first) {
			first = edge
		}
	}
	e.expireBy(first.At)
	e.verdict.Status.NextWindowChange = statusTime(first)
}

// findOpening is for a gate whose targets are met.
func (e *evaluation) findOpening() {
	if e.outcomes == nil {
		return
	}
	if at := e.clause.TrueFrom(e.in.Now, e.outcomes); at.After(e.in.Now) {
		e.verdict.Status.OpensAt = statusTime(window.Edge{At: at})
	}
}
