package inspect

import (
	"cmp"
	"slices"
)

// maxStages is how wide a table may get, unless one service alone goes through more.
const maxStages = 8

// Table has services that go through the same stages.
type Table struct {
	Stages   []string
	Services []Service
}

// Tables divides the services, since teams with stages of their own would make one table wide and empty. The longest is first.
func (r *Releases) Tables() []*Table {
	rows := r.rows()
	slices.SortStableFunc(rows, func(a, b row) int { return len(b.stages) - len(a.stages) })
	var tables []*Table
	byStage := map[string][]*Table{}
	for _, row := range rows {
		t := row.tableAmong(byStage)
		if t == nil {
			t = &Table{}
			tables = append(tables, t)
		}
		for _, stage := range row.lackedBy(t) {
			t.Stages, byStage[stage] = append(t.Stages, stage), append(byStage[stage], t)
		}
		t.Services = append(t.Services, row.Service)
	}
	order := map[string]int{}
	for i, stage := range r.Stages {
		order[stage] = i
	}
	for _, t := range tables {
		slices.SortFunc(t.Stages, func(a, b string) int { return order[a] - order[b] })
		slices.SortStableFunc(t.Services, func(a, b Service) int { return cmp.Compare(a.Name, b.Name) })
	}
	slices.SortStableFunc(tables, func(a, b *Table) int {
		return cmp.Or(len(b.Services)-len(a.Services), cmp.Compare(a.Stages[0], b.Stages[0]))
	})
	return tables
}

type row struct {
	Service
	stages []string
}

func rowOf(s Service) row {
	r := row{Service: s}
	for _, g := range s.Gates {
		r.stages = append(r.stages, g.Stage)
	}
	r.stages = slices.Compact(r.stages)
	return r
}

// rows takes a name that very many stages have for several services, one for each set of linked gates.
func (r *Releases) rows() (rows []row) {
	for _, s := range r.Services {
		if whole := rowOf(s); len(whole.stages) <= maxStages {
			rows = append(rows, whole)
			continue
		}
		var chains []*Gate
		byChain := map[*Gate][]StageGate{}
		for _, g := range s.Gates {
			if byChain[g.chain] == nil {
				chains = append(chains, g.chain)
			}
			byChain[g.chain] = append(byChain[g.chain], g)
		}
		for _, chain := range chains {
			rows = append(rows, rowOf(Service{s.Name, byChain[chain]}))
		}
	}
	return rows
}

// tableAmong is nil unless one shares a stage with the row, and has room for the others.
func (r row) tableAmong(byStage map[string][]*Table) *Table {
	for _, stage := range slices.Backward(r.stages) {
		for _, t := range byStage[stage] {
			if lacked := r.lackedBy(t); len(lacked) == 0 || len(t.Stages)+len(lacked) <= maxStages {
				return t
			}
		}
	}
	return nil
}

func (r row) lackedBy(t *Table) (stages []string) {
	for _, stage := range r.stages {
		if !slices.Contains(t.Stages, stage) {
			stages = append(stages, stage)
		}
	}
	return stages
}
