package cluster

import (
	"cmp"
	"sync"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
)

// What one gate keeps of the changes between two of its turns. Gates share the objects.
const maxChanges, maxChangeBytes = 2048, 8 << 20

// changeLog has the changes to a gate's targets since it last read them.
type changeLog struct {
	mu      sync.Mutex
	changes evaluator.Changes
	bytes   int
}

// logged is a gate in the index, for a target whose changes it keeps.
type logged struct {
	evidence.Gate
	log          *changeLog
	target       int
	metadataOnly bool
}

// add leaves out what comes from another gate's watch of the other form, and an outline that has been made whole.
func (l *logged) add(c *evaluator.Change) {
	newest := cmp.Or(c.After, c.Before)
	if newest.Whole() && newest.IsMetadata() != l.metadataOnly || isOutline(c.Before) && c.After != nil && c.Before.ResourceVersion() == c.After.ResourceVersion() {
		return
	}
	if isOutline(c.Before) {
		c = &evaluator.Change{After: c.After} // the gate has never judged that one
		if c.After == nil {
			return
		}
	}
	log := l.log
	log.mu.Lock()
	defer log.mu.Unlock()
	log.bytes += newest.Size()
	if log.changes.Lost || len(log.changes.List) == maxChanges || log.bytes > maxChangeBytes {
		log.changes = evaluator.Changes{Lost: true}
		return
	}
	log.changes.List = append(log.changes.List, evaluator.TargetChange{Target: l.target, Change: c})
}

func isOutline(o *object.Object) bool { return o != nil && !o.Whole() }

// take works on a nil log too.
func (log *changeLog) take() (changes evaluator.Changes) {
	if log == nil {
		return changes
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	changes, log.changes, log.bytes = log.changes, evaluator.Changes{}, 0
	return changes
}
