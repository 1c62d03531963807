package dryrun

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"gate.sh/controller/pkg/evaluator"
)

// census serves all the gates that test one field with unique.
type census struct {
	read    evaluator.Read
	problem *evaluator.Problem
	// holders has the world's objects first, and then a place for each of the run's gates, which is empty while that has no value.
	holders []evaluator.Holder
	// taken is nil while it is out of date. ofGates means that it takes in some of the run's gates.
	taken   *evaluator.Census
	ofGates bool
	readers []*node
}

type censusKey struct {
	kind             schema.GroupVersionKind
	namespace, field string
}

// place is a gate's in a census.
type place struct {
	*census
	at int
}

func (r *run) census(ctx context.Context, n *node, read evaluator.Read) (*census, error) {
	namespace, _ := read.In(n.stored.Namespace(), read.Kind != clusterGateKind) // a census has no name, and so no problem
	key := censusKey{read.Kind, namespace, read.Field}
	c := r.censuses[key]
	if c == nil {
		found, err := r.fetch(ctx, n, read)
		if err != nil {
			return nil, err
		}
		c = &census{read: read, problem: found.Problem, ofGates: len(found.gates) > 0}
		r.censuses[key] = c
		for _, o := range found.Objects {
			if holder, ok := read.Holder(o); ok {
				c.holders = append(c.holders, holder)
			}
		}
		for _, member := range found.gates {
			c.holders = append(c.holders, evaluator.Holder{})
			member.places = append(member.places, place{c, len(c.holders) - 1})
			member.places[len(member.places)-1].update(member)
		}
	}
	c.readers = append(c.readers, n)
	return c, nil
}

// update has the readers judged again if the gate shows another value.
func (p place) update(n *node) {
	holder, ok := p.read.Holder(n.shown)
	if !ok {
		holder = evaluator.Holder{}
	}
	if holder == p.holders[p.at] {
		return
	}
	p.holders[p.at], p.taken = holder, nil
	for _, reader := range p.readers {
		reader.dirty = reader.dirty || reader != n
	}
}

func (c *census) selection() evaluator.Selection {
	if c.taken == nil {
		c.taken = evaluator.NewCensus(slices.DeleteFunc(slices.Clone(c.holders), func(h evaluator.Holder) bool { return h.Value == "" }))
	}
	return evaluator.Selection{Census: c.taken, Problem: c.problem}
}
