package plugin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// phase is how far a gate is, for wait.
type phase uint8

const (
	phaseOpen phase = iota
	phaseWaiting
	phaseStalled
	phaseSuperseded
)

// awaited is a follower's gate or, with no key, the follower itself while it has none.
type awaited struct {
	follower int
	key      types.NamespacedName
}

// waitState sorts the gates. A change to one costs the same however many there are.
type waitState struct {
	followers []*follower
	// revision, if set, is what the gates must be open for, and had are those that were seen to have it.
	revision v1alpha1.Revision
	had      map[types.NamespacedName]bool
	// gates has an entry for each follower that has been heard from.
	gates map[int]map[types.NamespacedName]*seenGate
	// lines say for people how each stands, and news are those that waiting has gained since they were last taken.
	lines [phaseSuperseded + 1]map[awaited]string
	news  []awaited
}

func newWaitState(followers []*follower, revision v1alpha1.Revision) *waitState {
	s := &waitState{followers: followers, revision: revision, had: map[types.NamespacedName]bool{}, gates: map[int]map[types.NamespacedName]*seenGate{}}
	for i := range s.lines {
		s.lines[i] = map[awaited]string{}
	}
	for i, f := range followers {
		s.lines[phaseWaiting][awaited{follower: i}] = f.title + ": the API server has not answered"
	}
	return s
}

func (s *waitState) see(seen update, now time.Time) {
	at := slices.Index(s.followers, seen.follower)
	if !seen.isChange {
		for key := range s.gates[at] {
			if seen.gates[key] == nil {
				s.remove(awaited{at, key})
			}
		}
		s.gates[at] = map[types.NamespacedName]*seenGate{}
	}
	for _, key := range slices.SortedFunc(maps.Keys(seen.gates), inspect.CompareKeys) {
		if g := seen.gates[key]; g != nil {
			s.gates[at][key] = g
			s.judge(awaited{at, key}, g, now)
		} else {
			delete(s.gates[at], key)
			s.remove(awaited{at, key})
		}
	}
	if len(s.gates[at]) == 0 {
		s.set(awaited{follower: at}, phaseWaiting, seen.follower.title+": "+cmp.Or(seen.trouble, "not found"))
	} else {
		s.remove(awaited{follower: at})
	}
}

// rejudge is for the verdicts that have run out, of which no event tells.
func (s *waitState) rejudge(now time.Time) {
	for at, gates := range s.gates {
		for key, g := range gates {
			s.judge(awaited{at, key}, g, now)
		}
	}
}

func (s *waitState) judge(e awaited, g *seenGate, now time.Time) {
	another := s.revision != "" && g.Spec.Revision != s.revision
	if s.revision != "" && !another {
		s.had[e.key] = true
	}
	switch has, name := cmp.Or(g.Spec.Revision, "none"), inspect.Title(e.key); {
	case another && s.had[e.key]:
		s.set(e, phaseSuperseded, fmt.Sprintf("%s: has moved on from revision %s to %s", name, s.revision, has))
	case another:
		s.set(e, phaseWaiting, fmt.Sprintf("%s: its revision is %s, not yet %s", name, has, s.revision))
	case inspect.IsOpen(&g.Gate, now) && inspect.WhyNotUpdated(&g.Gate) != "":
		s.set(e, phaseWaiting, name+": is open, but "+inspect.WhyNotUpdated(&g.Gate))
	case inspect.IsOpen(&g.Gate, now):
		s.set(e, phaseOpen, "")
	case inspect.IsStalled(&g.Gate, now):
		s.set(e, phaseStalled, name+": "+inspect.WhyNotOpen(&g.Gate, now)+describeContact(inspect.ContactOf(g.Annotations)))
	default:
		s.set(e, phaseWaiting, name+": "+inspect.WhyNotOpen(&g.Gate, now)+describeContact(inspect.ContactOf(g.Annotations)))
	}
}

func (s *waitState) set(e awaited, how phase, text string) {
	if how == phaseWaiting && s.lines[how][e] != text {
		s.news = append(s.news, e)
	}
	s.remove(e)
	s.lines[how][e] = text
}

func (s *waitState) remove(e awaited) {
	for _, lines := range s.lines {
		delete(lines, e)
	}
}

func (s *waitState) count(how phase) int { return len(s.lines[how]) }

func (s *waitState) allHeard() bool { return len(s.gates) == len(s.followers) }

func (s *waitState) sorted(how phase) (lines []string) {
	for _, e := range slices.SortedFunc(maps.Keys(s.lines[how]), compareAwaited) {
		lines = append(lines, s.lines[how][e])
	}
	return lines
}

func (s *waitState) firstWaiting() string {
	return s.lines[phaseWaiting][slices.MinFunc(slices.Collect(maps.Keys(s.lines[phaseWaiting])), compareAwaited)]
}

func (s *waitState) open() (gates []*unstructured.Unstructured) {
	for _, e := range slices.SortedFunc(maps.Keys(s.lines[phaseOpen]), compareAwaited) {
		gates = append(gates, s.gates[e.follower][e.key].raw)
	}
	return gates
}

func compareAwaited(a, b awaited) int {
	return cmp.Or(a.follower-b.follower, inspect.CompareKeys(a.key, b.key))
}

// describeContact is for the end of a line.
func describeContact(c inspect.Contact) (text string) {
	if c.Owner != "" {
		text += "; owner: " + c.Owner
	}
	if c.Description != "" {
		text += "; description: " + c.Description
	}
	return text
}
