package plugin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// stand is how a gate stands for wait.
type stand uint8

const (
	standsOpen stand = iota
	standsWaiting
	standsStalled
	standsSuperseded
)

// awaited is a follower's gate or, with no key, the follower itself while it has none.
type awaited struct {
	follower int
	key      types.NamespacedName
}

// standing sorts the gates. A change to one costs the same however many there are.
type standing struct {
	followers []*follower
	// revision, if set, is what the gates must be open for, and had are those that were seen to have it.
	revision v1alpha1.Revision
	had      map[types.NamespacedName]bool
	// gates has an entry for each follower that has been heard from.
	gates map[int]map[types.NamespacedName]*seenGate
	// lines say for people how each stands, and news are those that waiting has gained since they were last taken.
	lines [standsSuperseded + 1]map[awaited]string
	news  []awaited
}

func newStanding(followers []*follower, revision v1alpha1.Revision) *standing {
	s := &standing{followers: followers, revision: revision, had: map[types.NamespacedName]bool{}, gates: map[int]map[types.NamespacedName]*seenGate{}}
	for i := range s.lines {
		s.lines[i] = map[awaited]string{}
	}
	for i, f := range followers {
		s.lines[standsWaiting][awaited{follower: i}] = f.title + ": the API server has not answered"
	}
	return s
}

func (s *standing) see(seen sighting, now time.Time) {
	at := slices.Index(s.followers, seen.follower)
	if !seen.isChange {
		for key := range s.gates[at] {
			if seen.gates[key] == nil {
				s.remove(awaited{at, key})
			}
		}
		s.gates[at] = map[types.NamespacedName]*seenGate{}
	}
	for _, key := range slices.SortedFunc(maps.Keys(seen.gates), compareKeys) {
		if g := seen.gates[key]; g != nil {
			s.gates[at][key] = g
			s.judge(awaited{at, key}, g, now)
		} else {
			delete(s.gates[at], key)
			s.remove(awaited{at, key})
		}
	}
	if len(s.gates[at]) == 0 {
		s.set(awaited{follower: at}, standsWaiting, seen.follower.title+": "+cmp.Or(seen.trouble, "not found"))
	} else {
		s.remove(awaited{follower: at})
	}
}

// rejudge is for the verdicts that have run out, of which no event tells.
func (s *standing) rejudge(now time.Time) {
	for at, gates := range s.gates {
		for key, g := range gates {
			s.judge(awaited{at, key}, g, now)
		}
	}
}

func (s *standing) judge(e awaited, g *seenGate, now time.Time) {
	another := s.revision != "" && g.Spec.Revision != s.revision
	if s.revision != "" && !another {
		s.had[e.key] = true
	}
	switch has, name := cmp.Or(g.Spec.Revision, "none"), title(e.key); {
	case another && s.had[e.key]:
		s.set(e, standsSuperseded, fmt.Sprintf("%s: has moved on from revision %s to %s", name, s.revision, has))
	case another:
		s.set(e, standsWaiting, fmt.Sprintf("%s: its revision is %s, not yet %s", name, has, s.revision))
	case isOpen(&g.Gate, now):
		s.set(e, standsOpen, "")
	case isStalled(&g.Gate, now):
		s.set(e, standsStalled, name+": "+whyNotOpen(&g.Gate, now)+contactOf(g.Annotations).remark())
	default:
		s.set(e, standsWaiting, name+": "+whyNotOpen(&g.Gate, now)+contactOf(g.Annotations).remark())
	}
}

func (s *standing) set(e awaited, how stand, text string) {
	if how == standsWaiting && s.lines[how][e] != text {
		s.news = append(s.news, e)
	}
	s.remove(e)
	s.lines[how][e] = text
}

func (s *standing) remove(e awaited) {
	for _, lines := range s.lines {
		delete(lines, e)
	}
}

func (s *standing) count(how stand) int { return len(s.lines[how]) }

func (s *standing) allHeard() bool { return len(s.gates) == len(s.followers) }

func (s *standing) sorted(how stand) (lines []string) {
	for _, e := range slices.SortedFunc(maps.Keys(s.lines[how]), compareAwaited) {
		lines = append(lines, s.lines[how][e])
	}
	return lines
}

func (s *standing) firstWaiting() string {
	return s.lines[standsWaiting][slices.MinFunc(slices.Collect(maps.Keys(s.lines[standsWaiting])), compareAwaited)]
}

func (s *standing) open() (gates []*unstructured.Unstructured) {
	for _, e := range slices.SortedFunc(maps.Keys(s.lines[standsOpen]), compareAwaited) {
		gates = append(gates, s.gates[e.follower][e.key].raw)
	}
	return gates
}

func compareAwaited(a, b awaited) int {
	return cmp.Or(a.follower-b.follower, compareKeys(a.key, b.key))
}

func compareKeys(a, b types.NamespacedName) int {
	if a.Namespace == b.Namespace {
		return cmp.Compare(a.Name, b.Name)
	}
	return cmp.Compare(a.Namespace+"/", b.Namespace+"/")
}

func whyNotOpen(g *v1alpha1.Gate, now time.Time) string {
	opened := meta.FindStatusCondition(g.Status.Conditions, v1alpha1.ConditionOpened)
	switch {
	case g.DeletionTimestamp != nil:
		return "is being deleted"
	case opened != nil && g.Status.ObservedGeneration == g.Generation && !isCurrent(g):
		return "its status is not for its revision: is the controller too old to know of revisions?"
	case opened == nil || !isCurrent(g):
		return fmt.Sprintf("the controller has not judged generation %d yet", g.Generation)
	case overdue(g, now) != nil:
		return "its verdict is out of date: " + overdue(g, now).String()
	}
	why := opened.Message
	if g.Status.Revision != "" {
		why = "revision " + g.Status.Revision + ": " + why
	}
	if soak := g.Status.Soak; soak != nil && soak.ExpectedEnd != nil {
		why += ", and should end at " + soak.ExpectedEnd.UTC().Format(time.RFC3339)
	}
	for _, q := range g.Status.Queries {
		if q.Value != "" && !strings.Contains(why, "measured "+q.Value) {
			why += "; " + q.Path + " last measured " + q.Value
		}
	}
	if command := approveCommand(g); command != "" {
		for _, approval := range g.Status.Approvals {
			why += "; " + describeApproval(approval)
		}
		why += "; to approve, run: " + command
	}
	return why
}
