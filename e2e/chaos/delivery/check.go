package delivery

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// skew is how far the two clusters' versions may be out of order.
const skew = 3 * time.Second

type rule string

const (
	unopened     rule = "a workload got a revision that its gate had not opened for"
	unpassed     rule = "the gate opened for a revision that the earlier stage had not passed, or had withdrawn"
	unchecked    rule = "the gate opened for a revision that its checks had not passed"
	unapproved   rule = "the gate opened for a revision that nobody had approved"
	unoverridden rule = "the gate opened by an override that it did not have"
	unknownPast  rule = "the gate rolled back to a revision that it had never opened for"
	unrecorded   rule = "the opening has no record"
	untold       rule = "the opening has no notification"
	unbounded    rule = "the gate has too many records"
)

type violation struct {
	rule rule
	// at is the index of a version.
	at int
}

// opening is a version in which a gate becomes open, or stays open for another revision or reason.
type opening struct {
	release
	reason    string
	at        int
	wasClosed bool
}

// findings has counts of what the checks had to go on.
type findings struct {
	violations []violation
	openings   []opening
	// deployed counts the changes of a Deployment's image, and released the Pods that stopped waiting.
	deployed, released int
}

type span struct{ from, to time.Time }

// spec is one generation of a gate. since is when the gate got its revision.
type spec struct {
	revision string
	since    time.Time
	override *override
}

// checker replays a history. Its maps say what has been true so far.
type checker struct {
	history
	findings
	stages map[key]stage
	// listed has the times at which a gate listed a revision as passed.
	listed                                map[release][]span
	specs                                 map[key]map[int64]spec
	last                                  map[object]version
	opened, overridden, checked, approved map[release]bool
}

func check(h history) findings {
	c := &checker{
		history: h, stages: map[key]stage{}, listed: listings(h), specs: map[key]map[int64]spec{}, last: map[object]version{},
		opened: map[release]bool{}, overridden: map[release]bool{}, checked: map[release]bool{}, approved: map[release]bool{},
	}
	for _, service := range services {
		for _, s := range service.stages() {
			c.stages[s.key], c.specs[s.key] = s, map[int64]spec{}
		}
	}
	for i, v := range h.versions {
		c.replay(i, v)
		c.last[object{v.kind, v.key}] = v
	}
	return c.findings
}

func (c *checker) require(holds bool, broken rule, at int) {
	if !holds {
		c.violations = append(c.violations, violation{broken, at})
	}
}

func (c *checker) replay(i int, v version) {
	r := release{v.key, v.revision}
	last, existed := c.last[object{v.kind, v.key}]
	switch v.kind {
	case checks:
		c.checked[r] = true
	case approvals:
		c.approved[r] = true
	case gates:
		c.replayGate(i, v, last)
	case deployments:
		if existed && v.revision != last.revision {
			c.deployed++
			// Guards read an override before the controller does.
			c.require(c.opened[r] || c.overridden[r], unopened, i)
		}
	case pods:
		if v.revision != "" {
			c.released++
			c.require(c.opened[r], unopened, i)
		}
	}
}

func (c *checker) replayGate(i int, v, last version) {
	g, before, specs := v.gate, last.gate, c.specs[v.key]
	if before == nil {
		before = &gateState{}
	}
	if g.generation != before.generation {
		next := spec{v.revision, v.seen, g.override}
		if v.revision == last.revision {
			next.since = specs[before.generation].since
		}
		specs[g.generation] = next
	}
	if g.override.opens(v.revision) {
		c.overridden[release{v.key, v.revision}] = true
	}
	if g.opening == "" || g.opening == before.opening && g.judged == before.judged {
		return
	}

	r, judged := release{v.key, g.judged}, specs[g.observed]
	switch g.opening {
	case byOverride:
		c.require(judged.override.opens(r.revision), unoverridden, i)
	case byRollback:
		c.require(c.opened[r], unknownPast, i)
	default:
		s := c.stages[v.key]
		c.require(c.checked[r], unchecked, i)
		c.require(c.approved[r] || !s.approved, unapproved, i)
		for _, earlier := range s.earlier {
			c.require(c.wasListed(earlier, r.revision, span{judged.since, v.seen}), unpassed, i)
		}
	}
	c.opened[r] = true
	c.openings = append(c.openings, opening{r, g.opening, i, before.opening == ""})
}

func (c *checker) wasListed(s stage, revision string, during span) bool {
	if s.remote {
		during = span{during.from.Add(-skew), during.to.Add(skew)}
	}
	return slices.ContainsFunc(c.listed[release{s.key, revision}], func(listed span) bool {
		return !listed.from.After(during.to) && (listed.to.IsZero() || !listed.to.Before(during.from))
	})
}

func listings(h history) map[release][]span {
	listed, last := map[release][]span{}, map[key][]string{}
	for _, v := range h.versions {
		if v.gate == nil || slices.Equal(v.gate.passed, last[v.key]) {
			continue
		}
		for _, revision := range last[v.key] {
			if spans := listed[release{v.key, revision}]; !slices.Contains(v.gate.passed, revision) {
				spans[len(spans)-1].to = v.seen
			}
		}
		for _, revision := range v.gate.passed {
			if r := (release{v.key, revision}); !slices.Contains(last[v.key], revision) {
				listed[r] = append(listed[r], span{from: v.seen})
			}
		}
		last[v.key] = v.gate.passed
	}
	return listed
}

// explain gives a violation with the versions of its service around it.
func (h history) explain(v violation) string {
	at := h.versions[v.at]
	service, _, _ := strings.Cut(at.key.name, "-")
	return fmt.Sprintf("%s: %s:\n%s\n> %s\n%s", at.key, v.rule, history{versions: h.versions[:v.at]}.tail(service, 40), at,
		history{versions: h.versions[v.at+1 : min(v.at+60, len(h.versions))]}.tail(service, 60))
}

// tail gives the last n versions of a service's objects.
func (h history) tail(service string, n int) string {
	var lines []string
	for _, v := range slices.Backward(h.versions) {
		if len(lines) < n && strings.HasPrefix(v.key.name, service) {
			lines = append(lines, "  "+v.String())
		}
	}
	slices.Reverse(lines)
	return strings.Join(lines, "\n")
}
