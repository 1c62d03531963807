package inspect

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// A neighbourhood reaches so many gates to each side, and has so many in a column.
const neighbourDepth, maxNeighbours = 2, 5

// Neighbourhood has the gates that one waits for on its left, and those that wait for it on its right.
type Neighbourhood struct {
	Columns []Column
	Links   []Link
}

// Column has gates that are equally far away.
type Column struct {
	Neighbours []*Neighbour
	// More counts those that are left out.
	More int
}

// Neighbour is a gate or, with a mark, stands in for some that could not be had.
type Neighbour struct {
	Gate  *Gate
	Query Query
	Mark  Mark
}

// Link goes from left to right.
type Link struct{ From, To *Neighbour }

// Neighbours looks among some gates for those that wait for one.
func Neighbours(ctx context.Context, f *Finder, g *Gate, among []*Gate) (*Neighbourhood, error) {
	self := &Neighbour{Gate: g, Query: g.Query()}
	n, seen := &Neighbourhood{Columns: []Column{{Neighbours: []*Neighbour{self}}}}, map[Query]*Neighbour{self.Query: self}
	for range neighbourDepth {
		var next Column
		for _, to := range n.Columns[0].Neighbours {
			earlier, err := earlierThan(ctx, f, to.Gate)
			if err != nil {
				return nil, err
			}
			for _, from := range next.add(earlier, seen) {
				n.Links = append(n.Links, Link{from, to})
			}
		}
		if next.Neighbours != nil {
			n.Columns = slices.Insert(n.Columns, 0, next)
		}
	}
	for range neighbourDepth {
		var next Column
		for _, from := range n.Columns[len(n.Columns)-1].Neighbours {
			for _, to := range next.add(laterThan(from.Gate, among), seen) {
				n.Links = append(n.Links, Link{from, to})
			}
		}
		if next.Neighbours != nil {
			n.Columns = append(n.Columns, next)
		}
	}
	return n, nil
}

// add takes the candidates that are in no other column, while there is room. It returns those that are in this one.
func (c *Column) add(candidates []*Neighbour, seen map[Query]*Neighbour) (added []*Neighbour) {
	for _, candidate := range candidates {
		switch known := seen[candidate.Query]; {
		case slices.Contains(c.Neighbours, known):
			added = append(added, known)
		case known != nil:
		case len(c.Neighbours) == maxNeighbours:
			c.More, seen[candidate.Query] = c.More+1, candidate
		default:
			c.Neighbours, added, seen[candidate.Query] = append(c.Neighbours, candidate), append(added, candidate), candidate
		}
	}
	return added
}

// earlierThan takes nil too.
func earlierThan(ctx context.Context, f *Finder, g *Gate) (found []*Neighbour, _ error) {
	if g == nil {
		return nil, nil
	}
	for _, i := range slices.Sorted(maps.Keys(g.needs)) {
		gates, end, err := f.follow(ctx, g.needs[i])
		if err != nil {
			return nil, err
		} else if end != "" {
			found = append(found, &Neighbour{Query: g.needs[i], Mark: end})
		}
		for _, other := range gates {
			found = append(found, &Neighbour{Gate: other, Query: other.Query()})
		}
	}
	return found, nil
}

// laterThan includes the gate that whenFailed names, which judges what this one deploys.
func laterThan(g *Gate, among []*Gate) (found []*Neighbour) {
	for _, other := range among {
		isLater := other.Name == g.whenFailed.Name && other.Query() == g.whenFailed
		for _, q := range other.needs {
			isLater = isLater || q.selects(g)
		}
		if isLater {
			found = append(found, &Neighbour{Gate: other, Query: other.Query()})
		}
	}
	return found
}

func (q Query) selects(g *Gate) bool {
	if q.Cluster != g.cluster || q.ClusterScoped != (g.Namespace == "") || q.Namespace != "" && q.Namespace != g.Namespace {
		return false
	} else if q.Name != "" {
		return q.Name == g.Name
	}
	selector, err := labels.Parse(q.Labels)
	return err == nil && selector.Matches(labels.Set(g.Labels))
}
