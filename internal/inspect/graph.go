package inspect

import (
	"context"
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// State is that of a node in a graph.
type State string

// The states of a node.
const (
	Opened     State = "Opened"
	Closed     State = "Closed"
	Stalled    State = "Stalled"
	Pending    State = "Pending"
	Missing    State = "Missing"
	Unreadable State = "Unreadable"
)

// Node is a gate, or stands in for gates that could not be had.
type Node struct {
	State State
	// Needs are the labels of the nodes that this one depends on. Any not in the graph are ignored.
	Needs []string
}

// Graph has nodes by their labels.
type Graph map[string]Node

// BuildGraph adds gates, and all that they depend on.
func BuildGraph(ctx context.Context, f *Finder, queue []*Gate) (Graph, error) {
	result, drawn := Graph{}, map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		g := queue[0]
		if drawn[g.Title()] {
			continue
		}
		drawn[g.Title()] = true
		node := Node{State: graphState(g, time.Now())}
		if g.classMark != "" {
			class := v1alpha1.GateClassKind + " " + g.Spec.ClassName
			node.Needs, result[class] = []string{class}, Node{State: graphEnds[g.classMark]}
		}
		for _, q := range g.needs {
			gates, end, err := f.follow(ctx, q)
			if err != nil {
				return nil, err
			}
			for _, need := range gates {
				node.Needs = append(node.Needs, need.Title())
			}
			queue = append(queue, gates...)
			if end == "" {
				continue
			}
			node.Needs = append(node.Needs, q.String())
			if !drawn[q.String()] {
				result[q.String()] = Node{State: graphEnds[end]}
			}
		}
		result[g.Title()] = node
	}
	return result, nil
}

var graphEnds = map[Mark]State{MarkMissing: Missing, MarkForbidden: Unreadable, MarkNoContext: Unreadable, MarkUnreachable: Unreadable, MarkLoading: Pending}

func graphState(g *Gate, now time.Time) State {
	switch {
	case !g.evaluated(), !isTrusted(&g.Gate, now):
		return Pending
	case IsOpen(&g.Gate, now):
		return Opened
	case IsStalled(&g.Gate, now):
		return Stalled
	}
	return Closed
}
