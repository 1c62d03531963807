package console

import (
	"slices"
	"sync"

	"gate.sh/controller/internal/inspect"
)

// A page ends after about so many rules.
const rulesPerPage = 150

type approvalsPage struct {
	// Mine wait for the user, and Others for someone else.
	Mine, Others []*approval
	Pager        pager
}

// approval is a gate that needs some, with what an approver should know.
type approval struct {
	cell
	Origin inspect.Origin
	Review inspect.Review
	Rules  []inspect.Rule
	// Given counts the approvals so far.
	Given  string
	Offers offers
}

func buildApprovals(v *visit) (p approvalsPage, _ error) {
	var mine, others []*inspect.Gate
	for _, g := range v.scope.Gates {
		switch {
		case len(g.Status.Approvals) == 0, !inspect.NeedsApproval(&g.Gate), g.HasRevision() && g.Spec.Revision == "":
		case !v.Filter.finds(g.Title(), string(g.Spec.Revision), g.Spec.Requester(), ownerOf(g)):
		case v.waitsForMe(g):
			mine = append(mine, g)
		default:
			others = append(others, g)
		}
	}
	var shown []*inspect.Gate
	shown, p.Pager = paginate(v.Filter, slices.Concat(oldestFirst(mine), oldestFirst(others)), rulesPerPage, func(g *inspect.Gate) int {
		return 5 + len(g.Spec.Targets) + len(g.Spec.When)
	})
	var asking sync.WaitGroup
	defer asking.Wait()
	for i, g := range shown {
		a, err := v.approvalOf(g)
		if err != nil {
			return p, err
		}
		asking.Go(func() { a.Offers = v.offer(g, decisions) })
		if p.Pager.First+i <= len(mine) {
			p.Mine = append(p.Mine, a)
		} else {
			p.Others = append(p.Others, a)
		}
	}
	return p, nil
}

// oldestFirst goes by the request, so that an approval moves no card.
func oldestFirst(gates []*inspect.Gate) []*inspect.Gate {
	slices.SortStableFunc(gates, func(a, b *inspect.Gate) int { return a.RequestedAt().Compare(b.RequestedAt()) })
	return gates
}

func (v *visit) approvalOf(g *inspect.Gate) (*approval, error) {
	review, err := inspect.ReviewFor(v.ctx, v.Finder, g, v.me)
	return &approval{cell: cellOf(g, v.Now), Origin: inspect.OriginOf(v.ctx, v.Finder, g), Review: review, Rules: g.Rules(v.Now), Given: countApprovals(g)}, err
}
