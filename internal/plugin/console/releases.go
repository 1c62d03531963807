package console

import (
	"slices"

	"gate.sh/controller/internal/inspect"
)

const (
	// A page ends after about so many cells. A row, and the list of gates without a revision, end after maxGatesInRow.
	cellsPerPage, maxGatesInRow = 200, 24
)

// states has first those that need a person.
var states = []inspect.Progress{
	inspect.ProgressFailed, inspect.ProgressStuck, inspect.ProgressNeedsApproval, inspect.ProgressRolledBack, inspect.ProgressOverridden,
	inspect.ProgressClosed, inspect.ProgressSoaking, inspect.ProgressUpdating, inspect.ProgressWaiting, inspect.ProgressOpened,
}

type releasesPage struct {
	Chips  []chip
	Tables []*table
	Pager  pager
	// Others have no revision, and MoreOthers counts those of them that are left out.
	Others     []cell
	MoreOthers int
	Unread     []string
}

type table struct {
	Stages []string
	Rows   []row
}

type row struct {
	Service string
	// Cells has the gates of each stage, and More counts those that are left out.
	Cells [][]cell
	More  int
}

type serviceInTable struct {
	inspect.Service
	*inspect.Table
}

func buildReleases(v *visit) (p releasesPage, _ error) {
	releases, err := v.scope.Releases()
	if err != nil {
		return p, err
	}
	counts, wanted := map[inspect.Progress]int{}, inspect.Progress(v.Filter.Get("state"))
	var found []serviceInTable
	for _, t := range releases.Tables() {
		for _, s := range t.Services {
			if !slices.ContainsFunc(s.Gates, func(g inspect.StageGate) bool {
				return v.Filter.finds(s.Name, g.Stage, g.Source.Namespace, g.Source.Name, g.Revision, ownerOf(g.Source))
			}) {
				continue
			}
			for _, g := range s.Gates {
				counts[g.State]++
			}
			if wanted == "" || slices.ContainsFunc(s.Gates, func(g inspect.StageGate) bool { return g.State == wanted }) {
				found = append(found, serviceInTable{s, t})
			}
		}
	}
	found, p.Pager = paginate(v.Filter, found, cellsPerPage, func(s serviceInTable) int { return min(max(len(s.Gates), 2), maxGatesInRow) })
	p.addTables(v, found)
	p.addOthers(v, wanted, counts)
	p.Chips, p.Unread = chips(v.Filter, "state", states, counts), releases.Unread[:min(len(releases.Unread), 5)]
	return p, nil
}

func ownerOf(g *inspect.Gate) string { return inspect.ContactOf(g.Annotations).Owner }

func (p *releasesPage) addTables(v *visit, services []serviceInTable) {
	for i, s := range services {
		if i == 0 || s.Table != services[i-1].Table {
			p.Tables = append(p.Tables, &table{Stages: s.Stages[:min(len(s.Stages), maxGatesInRow)]})
		}
		t := p.Tables[len(p.Tables)-1]
		r := row{Service: s.Name, Cells: make([][]cell, len(t.Stages))}
		for n, g := range s.Gates {
			if at := slices.Index(t.Stages, g.Stage); at >= 0 && n < maxGatesInRow {
				r.Cells[at] = append(r.Cells[at], cellOf(g.Source, v.Now))
			} else {
				r.More++
			}
		}
		t.Rows = append(t.Rows, r)
	}
}

// addOthers puts first those that are not open.
func (p *releasesPage) addOthers(v *visit, wanted inspect.Progress, counts map[inspect.Progress]int) {
	byState := map[inspect.Progress][]*inspect.Gate{}
	for _, g := range v.scope.Gates {
		if !g.HasRevision() && v.Filter.finds(g.Title(), ownerOf(g)) {
			state, _ := g.Progress(v.Now)
			byState[state], counts[state] = append(byState[state], g), counts[state]+1
		}
	}
	for _, state := range states {
		for _, g := range byState[state] {
			switch {
			case wanted != "" && state != wanted:
			case len(p.Others) < maxGatesInRow:
				p.Others = append(p.Others, cellOf(g, v.Now))
			default:
				p.MoreOthers++
			}
		}
	}
}
