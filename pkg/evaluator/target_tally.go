package evaluator

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/times"
	"gate.sh/controller/pkg/truth"
)

const (
	maxListed     = 10
	maxObjectLine = 512
)

// quorum says how many valid objects a target needs.
type quorum struct {
	count, percent int32
	most           int32
	capped         bool
}

func (q quorum) needed(found int) int {
	switch {
	case q.count > 0 || q.percent > 0:
		return max(1, int(q.count), (int(q.percent)*found+99)/100)
	case q.capped:
		return 0
	}
	return max(1, found)
}

// met is Unknown only if it depends on how the unknown objects turn out.
func (q quorum) met(t *tally) truth.Value {
	least, most := q.needed(t.found), t.found
	if q.capped {
		most = int(q.most)
	}
	lowest, highest := t.valid.total, t.valid.total+t.unknown+t.pending
	switch {
	case least <= lowest && highest <= most:
		return truth.True
	case max(least, lowest) > min(most, highest):
		return truth.False
	case t.pending > 0 && least <= min(most-t.unknown, lowest+t.pending) && lowest+t.unknown <= most:
		return truth.Pending
	}
	return truth.Unknown
}

// waitsOnlyForStale reports whether the quorum could be met once the stale statuses are current.
func (q quorum) waitsOnlyForStale(t *tally) bool {
	hopeful := *t
	hopeful.unknown, hopeful.pending = t.unknown-t.stale, t.pending+t.stale+t.rechecked
	return q.met(&hopeful) == truth.Pending
}

// tally counts a target's objects, and keeps the first few of each sort to name in its message.
type tally struct {
	found, unknown, pending int
	valid, notValid, failed sample
	// against is the first object that is not valid. undecided is the first that is Unknown or Pending, errors before others.
	against, undecided objectCause
	// stale counts those of the unknown objects that are so only for a stale status.
	stale int
	// rechecked counts the objects that are not valid only because they are being reconciled.
	rechecked int
	// otherRevision means that some object does not match the gate's revision, and ownFailure that one which may has failed.
	otherRevision, ownFailure bool
	// lenient means that some object counts differently for an open gate than for a closed one.
	lenient bool
	// postponed means that some objects are pending because they have not been judged.
	postponed bool
	// ages means that the passing of time may change some judgement.
	ages bool
	// validUntil is when the clock may first change a valid object's judgement, and notValidUntil another's.
	validUntil, notValidUntil time.Time
}

type sample struct {
	total int
	first []objectCause // sorted
}

// objectCause says why a target, or one of its objects, blocks.
type objectCause struct {
	reason v1alpha1.BlockerReason
	why    string
	// object is the first of count that block. It is nil if the cause is in none of them.
	object *object.Object
	count  int
}

// keepFirst takes the other cause if it is the graver one, or else if its object sorts first.
func (c *objectCause) keepFirst(other objectCause) {
	if c.object == nil || other.reason.IsError() && !c.reason.IsError() || other.reason.IsError() == c.reason.IsError() && object.Compare(other.object, c.object) < 0 {
		*c = other
	}
}

func (t *tally) add(o *object.Object, j judgement, open bool) {
	result := j.opening
	if open {
		result = j.staying
	}
	t.lenient = t.lenient || j.opening != j.staying
	t.otherRevision = t.otherRevision || j.otherRevision
	if j.failure != "" {
		t.failed.add(o, j.failure)
		t.ownFailure = t.ownFailure || !j.otherRevision
	}
	switch result {
	case truth.True:
		t.valid.add(o, "is valid, and counts against atMost")
		t.validUntil = times.Earliest(t.validUntil, j.until)
		return
	case truth.Unknown:
		t.unknown++
		if j.soaking == truth.Pending {
			t.stale++
		}
	case truth.Pending:
		t.pending++
	case truth.False:
		if j.soaking == truth.Pending {
			t.rechecked++
		}
	}
	t.notValid.add(o, j.why)
	t.notValidUntil = times.Earliest(t.notValidUntil, j.until)
	if cause := (objectCause{reason: j.reason, why: j.why, object: o}); result == truth.False {
		t.against.keepFirst(cause)
	} else {
		t.undecided.keepFirst(cause)
	}
}

func (s *sample) add(o *object.Object, why string) {
	s.total++
	if len(s.first) == maxListed {
		if object.Compare(o, s.first[maxListed-1].object) > 0 {
			return
		}
		s.first = s.first[:maxListed-1]
	}
	at, _ := slices.BinarySearchFunc(s.first, o, func(l objectCause, o *object.Object) int { return object.Compare(l.object, o) })
	s.first = slices.Insert(s.first, at, objectCause{why: why, object: o})
}

func (q quorum) exceeded(t *tally) bool { return q.capped && t.valid.total > int(q.most) }

// cause is for a target that is False or Unknown.
func (t *tally) cause(q quorum, read Read, result truth.Value) objectCause {
	switch {
	case t.failed.total > 0:
		return t.failed.cause(cmp.Or(t.undecided.reason, v1alpha1.BlockerFailed))
	case t.found == 0:
		return objectCause{reason: v1alpha1.BlockerMissing, why: read.notFound()}
	case q.exceeded(t):
		return t.valid.cause(v1alpha1.BlockerTooMany)
	case result == truth.Unknown:
		return objectCause{t.undecided.reason, t.undecided.why, t.undecided.object, t.notValid.total}
	case t.found < q.needed(t.found) || t.against.object == nil:
		return objectCause{reason: v1alpha1.BlockerTooFew, why: t.score(q)}
	}
	return objectCause{t.against.reason, t.against.why, t.against.object, t.notValid.total}
}

func (s *sample) cause(reason v1alpha1.BlockerReason) objectCause {
	return objectCause{reason, s.first[0].why, s.first[0].object, s.total}
}

// describe returns a target's message.
func (t *tally) describe(q quorum, read Read, failed bool, name func(*object.Object) string) string {
	if t.found == 0 && q.needed(0) > 0 {
		return read.notFound()
	}
	blocking := t.notValid
	if failed {
		blocking = t.failed
	} else if q.exceeded(t) {
		blocking = t.valid
	}
	var lines []string
	for _, l := range blocking.first {
		lines = append(lines, value.Line("["+name(l.object)+"] "+l.why, maxObjectLine))
	}
	if more := blocking.total - len(blocking.first); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(append(lines, t.score(q)), "\n")
}

func (t *tally) score(q quorum) string {
	text := fmt.Sprintf("%d found, %d valid", t.found, t.valid.total)
	if needed := q.needed(t.found); needed > 0 {
		text += fmt.Sprintf(", %d needed", needed)
	}
	if q.capped {
		text += fmt.Sprintf(", at most %d allowed", q.most)
	}
	return text
}

// notFound names what a read has looked for in vain.
func (r Read) notFound() string {
	text := "no " + r.Kind.Kind + " found"
	if r.Name != "" {
		text = r.Kind.Kind + " " + strconv.Quote(value.Clip(r.Name, maxObjectLine)) + " not found"
	}
	if r.Namespace != "" {
		text += " in namespace " + r.Namespace
	}
	if r.Selector != nil {
		text += " with labels " + value.Clip(r.Selector.String(), maxObjectLine)
	}
	return text
}
