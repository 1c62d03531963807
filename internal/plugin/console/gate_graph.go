package console

import (
	"cmp"
	"fmt"
	"time"

	"gate.sh/controller/internal/inspect"
)

// In pixels. A label is cut to what fits into a node.
const (
	nodeWidth, nodeHeight = 188, 84
	columnGap, rowGap     = 44, 12
	graphMargin           = 4
	labelLength           = 21
)

// graph is a neighbourhood, laid out for SVG.
type graph struct {
	Width, Height, NodeWidth, NodeHeight int
	Nodes                                []node
	// Edges are the data of paths.
	Edges []string
	More  []node
}

type node struct {
	X, Y int
	// Address is empty unless there is a page to go to.
	Address, Title      string
	Name, Place, Detail string
	Revision            string
	State               inspect.Progress
	IsSelf              bool
}

// graphOf is nil for a gate with no neighbours.
func graphOf(n *inspect.Neighbourhood, self *inspect.Gate, now time.Time) *graph {
	if len(n.Columns) == 1 {
		return nil
	}
	height := func(c inspect.Column) int { return len(c.Neighbours)*(nodeHeight+rowGap) - rowGap + 24*min(c.More, 1) }
	g := &graph{Width: len(n.Columns)*(nodeWidth+columnGap) - columnGap + 2*graphMargin, NodeWidth: nodeWidth, NodeHeight: nodeHeight}
	for _, c := range n.Columns {
		g.Height = max(g.Height, height(c)+2*graphMargin)
	}
	placed := map[*inspect.Neighbour]node{}
	for i, c := range n.Columns {
		x, y := graphMargin+i*(nodeWidth+columnGap), (g.Height-height(c))/2
		for _, neighbour := range c.Neighbours {
			next := nodeOf(neighbour, now)
			next.X, next.Y, next.IsSelf = x, y, neighbour.Gate == self
			placed[neighbour], g.Nodes, y = next, append(g.Nodes, next), y+nodeHeight+rowGap
		}
		if c.More > 0 {
			g.More = append(g.More, node{X: x + 12, Y: y + 6, Name: fmt.Sprintf("and %d more", c.More)})
		}
	}
	for _, link := range n.Links {
		from, to := placed[link.From], placed[link.To]
		x, middle := from.X+nodeWidth, from.X+nodeWidth+columnGap/2
		g.Edges = append(g.Edges, fmt.Sprintf("M%d %dC%d %[2]d %[3]d %d %d %[4]d", x, from.Y+nodeHeight/2, middle, to.Y+nodeHeight/2, to.X-2))
	}
	return g
}

func nodeOf(n *inspect.Neighbour, now time.Time) node {
	q := n.Query
	place := cmp.Or(q.Namespace, "whole cluster")
	if q.Cluster != "" {
		place = q.Cluster + ": " + place
	}
	result := node{Title: q.String() + ": " + n.Mark.Describe(), Name: shorten(cmp.Or(q.Name, q.Labels, "all gates")), Place: shorten(place), State: "Unknown", Detail: words(string(n.Mark))}
	if n.Gate != nil {
		result.State, _ = n.Gate.Progress(now)
		result.Detail, result.Revision = words(result.State), shorten(string(n.Gate.Spec.Revision))
		result.Address, result.Title = gateAddress(q), fmt.Sprint(q, ": ", result.Detail, " ", n.Gate.Spec.Revision)
	}
	return result
}

// shorten keeps both ends, since names often differ only in the last part. Those are in ASCII.
func shorten(name string) string {
	if len(name) <= labelLength {
		return name
	}
	return name[:labelLength/2] + "…" + name[len(name)-labelLength/2:]
}
