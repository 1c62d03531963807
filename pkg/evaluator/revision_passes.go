package evaluator

import (
	"slices"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/truth"
)

// maxSeenPasses bounds status.seenPasses.
const maxSeenPasses = 64

// passResult is what a passed validator has found in one gate. Gates share judgements, so what it comes to for a gate with
// its own state and memory is left to weighPasses.
type passResult struct {
	// key stands for the selected gate, the revision and the class.
	key   string
	state passState
	// why is for when it does not count.
	why string
}

type passState uint8

const (
	passListed passState = iota
	// passUnlisted counts only if it has been seen before, and so has merely dropped off the list.
	passUnlisted
	// passOutdated is by rules that have changed since, and passWithdrawnEarlier rests on a pass that is withdrawn. They count only for a gate that is open.
	passOutdated
	passWithdrawnEarlier
	passWithdrawn
)

// passes is what one evaluation has found of them.
type passes struct {
	seen []string
	// withdrawn means that some gate has withdrawn the revision that it is asked about.
	withdrawn bool
	// withdrawnEarlier means that a gate before one of those has.
	withdrawnEarlier bool
}

func (e *evaluation) weighPasses(j judgement) judgement {
	for _, p := range j.passes {
		switch {
		case p.state == passListed, (p.state == passOutdated || p.state == passWithdrawnEarlier) && e.open, p.state == passUnlisted && e.hasSeen(p.key):
			e.passes.seen = append(e.passes.seen, p.key)
		default:
			e.passes.withdrawn = e.passes.withdrawn || p.state == passWithdrawn
			e.passes.withdrawnEarlier = e.passes.withdrawnEarlier || p.state == passWithdrawnEarlier
			j = judged(truth.False, v1alpha1.BlockerNotPassed, p.why).and(j)
		}
	}
	return j
}

// hasSeen also goes by the record of a restored gate, since the gate that it asks may be restored later.
func (e *evaluation) hasSeen(key string) bool {
	before := &e.in.Previous
	return slices.Contains(before.SeenPasses, key) || slices.Contains(e.in.Records.SeenPasses, key) && !slices.Contains(withdrawnEarlier(before), e.revision)
}

// rememberPasses forgets none while some gate is out of sight.
func (e *evaluation) rememberPasses() {
	seen := e.passes.seen
	for i := range e.targets {
		if e.targets[i].asksPassed && (e.in.Selections[i].Problem != nil || e.verdict.Unfinished) {
			seen = append(seen, e.verdict.Status.SeenPasses...)
			break
		}
	}
	slices.Sort(seen)
	seen = slices.Compact(seen)
	e.verdict.Status.SeenPasses = seen[:min(len(seen), maxSeenPasses)]
}
