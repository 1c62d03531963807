package inspect

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Report is the output of blockers -o.
type Report struct {
	// Gates are those that were asked about, and Closed those of them that are not open.
	Gates    int          `json:"gates"`
	Closed   int          `json:"closed"`
	Blockers []*RootCause `json:"blockers"`
}

// RootCause is a cause, with all that it holds up.
type RootCause struct {
	Cause
	Gates      int `json:"gates"`
	Namespaces int `json:"namespaces"`
	// Nearest are the first few of the gates that it blocks directly, whose owners and description it has.
	Nearest      []string `json:"nearest"`
	NearestGates []*Gate  `json:"-"`
	Owners       []string `json:"owners,omitempty"`
	Description  string   `json:"description,omitempty"`

	occurrences []occurrence
}

type occurrence struct {
	Cause
	at *vertex
}

// vertex is a gate that is not open or, with no gate, a selection of such gates.
type vertex struct {
	gate           *Gate
	asked          bool
	needs, waiters []*vertex
	// visit is the number of the last search that has been here. order and lowest are for finding cycles.
	visit, order, lowest int
}

// tracer follows closed gates to what blocks them.
type tracer struct {
	// follow gives those of a query's gates that are not open.
	follow   func(Query) ([]*Gate, Mark, error)
	now      time.Time
	byGate   map[string]*vertex
	byQuery  map[Query]*vertex
	all      []*vertex
	blockers map[causeKey]*RootCause
	searches int
}

// Trace follows those of some gates that are not open to their root causes.
func (f *Finder) Trace(ctx context.Context, gates []*Gate, now time.Time) (*Report, error) {
	return trace(len(gates), notOpen(gates, now), now, func(q Query) ([]*Gate, Mark, error) { return f.followClosed(ctx, q, now) })
}

func (f *Finder) followClosed(ctx context.Context, q Query, now time.Time) ([]*Gate, Mark, error) {
	gates, end, err := f.follow(ctx, q)
	return notOpen(gates, now), end, err
}

func notOpen(gates []*Gate, now time.Time) []*Gate {
	return slices.DeleteFunc(slices.Clone(gates), func(g *Gate) bool { return IsOpen(&g.Gate, now) })
}

// trace takes how many gates were asked about, and those of them that are not open.
func trace(count int, closed []*Gate, now time.Time, follow func(Query) ([]*Gate, Mark, error)) (*Report, error) {
	t := &tracer{follow: follow, now: now, byGate: map[string]*vertex{}, byQuery: map[Query]*vertex{}, blockers: map[causeKey]*RootCause{}}
	report := &Report{Gates: count, Closed: len(closed), Blockers: []*RootCause{}}
	for _, g := range closed {
		t.vertexOf(g).asked = true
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
	slices.SortFunc(report.Blockers, func(a, b *RootCause) int {
		return cmp.Or(b.Gates-a.Gates, a.Since.Compare(b.Since), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Detail, b.Detail))
	})
	return report, nil
}

func (t *tracer) vertexOf(g *Gate) *vertex {
	v := t.byGate[g.title]
	if v == nil {
		v = &vertex{gate: g}
		t.byGate[g.title], t.all = v, append(t.all, v)
	}
	return v
}

func (v *vertex) waitFor(other *vertex) {
	v.needs, other.waiters = append(v.needs, other), append(other.waiters, v)
}

func (t *tracer) blame(v *vertex, c Cause) {
	key := c.key()
	if t.blockers[key] == nil {
		t.blockers[key] = &RootCause{}
	}
	t.blockers[key].occurrences = append(t.blockers[key].occurrences, occurrence{c, v})
}

// sum takes its wording from the gate that has been blocked the longest.
func (t *tracer) sum(b *RootCause) {
	slices.SortStableFunc(b.occurrences, func(x, y occurrence) int {
		return cmp.Or(x.Since.Compare(y.Since), CompareKeys(x.at.gate.key(), y.at.gate.key()))
	})
	b.Cause = b.occurrences[0].Cause
	t.searches++
	var reached []*vertex
	reach := func(v *vertex) {
		if v.visit != t.searches {
			v.visit, reached = t.searches, append(reached, v)
		}
	}
	owners, descriptions := sets.New[string](), sets.New[string]()
	for _, s := range b.occurrences {
		reach(s.at)
		own := ContactOf(s.at.gate.Annotations)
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
		b.Nearest, b.NearestGates = append(b.Nearest, v.gate.Title()), append(b.NearestGates, v.gate)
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
		titles = append(titles, v.gate.Title())
	}
	slices.Sort(titles)
	for _, v := range members {
		t.blame(v, Cause{Type: causeCycle, Subject: ListSome(titles, 3), Detail: "these gates wait for each other", Since: v.gate.Since()})
	}
}

// ListSome names the first n, and counts the rest.
func ListSome(all []string, n int) string {
	if len(all) > n {
		return fmt.Sprintf("%s and %d more", strings.Join(all[:n], ", "), len(all)-n)
	}
	return strings.Join(all, ", ")
}
