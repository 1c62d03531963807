package evaluator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/object"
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
}

type sample struct {
	total int
	first []listed // sorted
}

type listed struct {
	object *object.Object
	why    string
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
}

func (s *sample) add(o *object.Object, why string) {
	s.total++
	if len(s.first) == maxListed {
		if object.Compare(o, s.first[maxListed-1].object) > 0 {
			return
		}
		s.first = s.first[:maxListed-1]
	}
	at, _ := slices.BinarySearchFunc(s.first, o, func(l listed, o *object.Object) int { return object.Compare(l.object, o) })
	s.first = slices.Insert(s.first, at, listed{o, why})
}

// describe returns a target's message, and a one-line summary of it.
func (t *tally) describe(q quorum, read Read, anonymous, failed bool) (message, summary string) {
	blocking, score := t.notValid, fmt.Sprintf("%d/%d valid object(s)", t.valid.total, q.needed(t.found))
	if q.capped {
		score += fmt.Sprintf(", at most %d allowed", q.most)
		if t.valid.total > int(q.most) {
			blocking = t.valid
		}
	}
	if failed {
		blocking = t.failed
	}
	var lines []string
	for _, l := range blocking.first {
		name := strings.TrimPrefix(l.object.Key().String(), "/")
		if anonymous && read.Name == "" {
			name = read.Kind.Kind
		}
		lines = append(lines, value.Line("["+name+"] "+l.why, maxObjectLine))
	}
	if more := blocking.total - len(blocking.first); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	switch {
	case t.found == 0:
		summary = read.notFound()
		if q.needed(0) > 0 {
			lines = append(lines, summary)
		}
	case len(lines) == 0:
		summary = score
	case t.found == 1:
		summary = lines[0]
	default:
		summary = score + ", first " + lines[0]
	}
	lines = append(lines, fmt.Sprintf("%d object(s) found", t.found), fmt.Sprintf("%d object(s) validated", t.valid.total), score)
	return strings.Join(lines, "\n"), summary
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
