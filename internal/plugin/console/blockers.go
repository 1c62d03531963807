package console

import (
	"maps"
	"slices"

	"gate.sh/controller/internal/inspect"
)

const causesPerPage = 40

type blockersPage struct {
	*inspect.Report
	Chips  []chip
	Causes []*inspect.RootCause
	Pager  pager
	// Stuck counts gates that may be open, and still deploy nothing.
	Stuck        int
	StuckAddress string
}

func buildBlockers(v *visit) (p blockersPage, err error) {
	p.Report, err = v.scope.Blockers()
	if err != nil {
		return p, err
	}
	counts, wanted := map[inspect.CauseType]int{}, inspect.CauseType(v.Filter.Get("type"))
	if wanted != "" {
		counts[wanted] = 0
	}
	for _, c := range p.Blockers {
		if v.Filter.finds(slices.Concat([]string{c.Subject, c.Detail}, c.Owners, c.Nearest)...) {
			counts[c.Type]++
			if wanted == "" || c.Type == wanted {
				p.Causes = append(p.Causes, c)
			}
		}
	}
	for _, g := range v.scope.Gates {
		if g.WhyStuck() != "" {
			p.Stuck++
		}
	}
	p.StuckAddress = v.Filter.at("/").With("state", string(inspect.ProgressStuck))
	p.Causes, p.Pager = paginate(v.Filter, p.Causes, causesPerPage, one)
	p.Chips = chips(v.Filter, "type", slices.Sorted(maps.Keys(counts)), counts)
	return p, nil
}
