package plugin

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// blockersReport is the output of blockers -o.
type blockersReport struct {
	// Gates are those that were asked about, and Closed those of them that are not open.
	Gates    int        `json:"gates"`
	Closed   int        `json:"closed"`
	Blockers []*blocker `json:"blockers"`
	// namespace is empty for all.
	namespace string
}

// blocker is a cause, with all that it holds up.
type blocker struct {
	cause
	Gates      int `json:"gates"`
	Namespaces int `json:"namespaces"`
	// Nearest are the first few of the gates that it blocks directly, whose owners and description it has.
	Nearest     []string `json:"nearest"`
	Owners      []string `json:"owners,omitempty"`
	Description string   `json:"description,omitempty"`

	sightings []sighted
}

type sighted struct {
	cause
	at *vertex
}

// vertex is a gate that is not open or, with no gate, a selection of such gates.
type vertex struct {
	gate           *linkedGate
	asked          bool
	needs, waiters []*vertex
	// visit is the number of the last search that has been here. order and lowest are for finding cycles.
	visit, order, lowest int
}

// tracer follows closed gates to what blocks them.
type tracer struct {
	*survey
	ctx        context.Context
	now        time.Time
	byGate     map[types.NamespacedName]*vertex
	byQuery    map[gateQuery]*vertex
	all        []*vertex
	blockers   map[causeKey]*blocker
	windowEnds map[string]time.Time
	searches   int
}

func (s *survey) trace(ctx context.Context, now time.Time) (*blockersReport, error) {
	t := &tracer{
		survey: s, ctx: ctx, now: now, byGate: map[types.NamespacedName]*vertex{}, byQuery: map[gateQuery]*vertex{},
		blockers: map[causeKey]*blocker{}, windowEnds: map[string]time.Time{},
	}
	report := &blockersReport{Blockers: []*blocker{}, namespace: s.scopes[0].namespace}
	for _, gates := range s.gates {
		for _, o := range gates {
			if !s.selector.Matches(o.Labels()) {
				continue
			}
			report.Gates++
			g, err := s.closed(ctx, o, now)
			if err != nil {
				return nil, err
			} else if g != nil {
				report.Closed++
				t.vertexOf(g).asked = true
			}
		}
	}
	for i := 0; i < len(t.all); i++ { // which grows meanwhile
		if v := t.all[i]; v.gate != nil {
			if err := t.examine(v); err != nil {
				return nil, err
			}
		}
	}
	t.findCycles()
	for _, b := range t.blockers {
		t.sum(b)
		if b.Gates > 0 {
			report.Blockers = append(report.Blockers, b)
		}
	}
	slices.SortFunc(report.Blockers, func(a, b *blocker) int {
		return cmp.Or(b.Gates-a.Gates, a.Since.Compare(b.Since), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Detail, b.Detail))
	})
	return report, nil
}

func (t *tracer) vertexOf(g *linkedGate) *vertex {
	v := t.byGate[g.key()]
	if v == nil {
		v = &vertex{gate: g}
		t.byGate[g.key()], t.all = v, append(t.all, v)
	}
	return v
}

func (v *vertex) waitFor(other *vertex) {
	v.needs, other.waiters = append(v.needs, other), append(other.waiters, v)
}

func (t *tracer) blame(v *vertex, c cause) {
	key := c.key()
	if t.blockers[key] == nil {
		t.blockers[key] = &blocker{}
	}
	t.blockers[key].sightings = append(t.blockers[key].sightings, sighted{c, v})
}

// sum takes its wording from the gate that has been blocked the longest.
func (t *tracer) sum(b *blocker) {
	slices.SortStableFunc(b.sightings, func(x, y sighted) int {
		return cmp.Or(x.Since.Compare(y.Since), compareKeys(x.at.gate.key(), y.at.gate.key()))
	})
	b.cause = b.sightings[0].cause
	t.searches++
	var reached []*vertex
	reach := func(v *vertex) {
		if v.visit != t.searches {
			v.visit, reached = t.searches, append(reached, v)
		}
	}
	owners, descriptions := sets.New[string](), sets.New[string]()
	for _, s := range b.sightings {
		reach(s.at)
		own := contactOf(s.at.gate.Annotations)
		owners.Insert(cmp.Or(s.contact.Owner, own.Owner))
		descriptions.Insert(cmp.Or(s.contact.Description, own.Description))
	}
	if b.Type != causeUnjudged { // which is no doing of theirs
		b.Owners = sets.List(owners.Delete(""))
	}
	if b.Type != causeUnjudged && len(descriptions) == 1 {
		b.Description = sets.List(descriptions)[0]
	}
	for _, v := range reached[:min(len(reached), maxSelected)] {
		b.Nearest = append(b.Nearest, v.gate.title())
	}
	namespaces := sets.New[string]()
	for i := 0; i < len(reached); i++ {
		if v := reached[i]; v.asked {
			b.Gates++
			namespaces.Insert(v.gate.Namespace)
		}
		for _, waiter := range reached[i].waiters {
			reach(waiter)
		}
	}
	b.Namespaces = len(namespaces.Delete(""))
}

// findCycles blames each strongly connected component, by Tarjan's algorithm.
func (t *tracer) findCycles() {
	var stack []*vertex
	var visit func(*vertex)
	visit = func(v *vertex) {
		from := len(stack)
		t.searches++
		v.order, v.lowest, stack = t.searches, t.searches, append(stack, v)
		for _, need := range v.needs {
			if need.order == 0 {
				visit(need)
			}
			v.lowest = min(v.lowest, need.lowest)
		}
		if v.lowest == v.order {
			t.blameCycle(stack[from:])
			for _, member := range stack[from:] {
				member.lowest = math.MaxInt
			}
			stack = stack[:from]
		}
	}
	for _, v := range t.all {
		if v.order == 0 {
			visit(v)
		}
	}
}

func (t *tracer) blameCycle(component []*vertex) {
	members := slices.DeleteFunc(slices.Clone(component), func(v *vertex) bool { return v.gate == nil })
	if len(members) < 2 {
		return // a gate is left out of its own selections
	}
	var titles []string
	for _, v := range members {
		titles = append(titles, v.gate.title())
	}
	slices.Sort(titles)
	for _, v := range members {
		t.blame(v, cause{Type: causeCycle, Subject: listSome(titles, 3), Detail: "these gates wait for each other", Since: closedSince(v.gate)})
	}
}
