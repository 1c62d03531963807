package delivery

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

var (
	staging, canary      = key{"staging", "cart"}, key{"canary", "cart"}
	verified, production = key{"canary", "cart-verified"}, key{"production", "cart"}
)

// gateAt has a spec for each revision, whose number is its generation.
func gateAt(k key, generation int64, opening string, passed ...string) version {
	revision := fmt.Sprint("v", generation)
	return version{kind: gates, key: k, revision: revision, gate: &gateState{generation: generation, observed: generation, judged: revision, opening: opening, passed: passed}}
}

func with(o override, v version) version { v.gate.override = &o; return v }

func other(kind kind, k key, revision string) version {
	return version{kind: kind, key: k, revision: revision}
}

// inOrder puts a second between versions.
func inOrder(versions ...[]version) history {
	h := history{versions: slices.Concat(versions...)}
	for i := range h.versions {
		h.versions[i].seen = time.Unix(int64(i), 0)
	}
	return h
}

func rulesOf(violations []violation) (broken []rule) {
	for _, v := range violations {
		broken = append(broken, v.rule)
	}
	return broken
}

func TestCheck(t *testing.T) {
	start := []version{
		other(deployments, canary, "v0"), other(checks, canary, "v1"), other(checks, production, "v1"),
		other(checks, key{"canary", "search"}, "v1"), gateAt(staging, 1, "", "v1"),
	}
	remote, follower := key{"staging", "search"}, key{"canary", "search"}
	wait := other(checks, staging, "none")
	for _, tc := range []struct {
		name     string
		versions []version
		want     []rule
	}{
		{"a release in order passes", []version{gateAt(canary, 1, byRules), other(deployments, canary, "v1")}, nil},
		{"an image before the opening is caught", []version{gateAt(canary, 1, ""), other(deployments, canary, "v1"), gateAt(canary, 1, byRules)}, []rule{unopened}},
		{"an opening does not serve another revision", []version{gateAt(canary, 1, byRules), other(deployments, canary, "v2")}, []rule{unopened}},
		{"nor another stage's Pod", []version{gateAt(canary, 1, byRules), other(pods, production, "v1")}, []rule{unopened}},
		{"guards go by an override at once", []version{with(override{State: "Opened"}, gateAt(canary, 2, "")), other(deployments, canary, "v2")}, nil},
		{"but not by one for another revision", []version{with(override{"Opened", "v3"}, gateAt(canary, 2, byOverride))}, []rule{unoverridden}},
		{"nor by one that closes", []version{with(override{State: "Closed"}, gateAt(canary, 2, "")), other(deployments, canary, "v2")}, []rule{unopened}},
		{"a revision that jumps a stage is caught", []version{other(checks, canary, "v2"), gateAt(canary, 2, byRules)}, []rule{unpassed}},
		{"so is one that was withdrawn before it came", []version{gateAt(staging, 1, ""), gateAt(canary, 1, byRules)}, []rule{unpassed}},
		{"a withdrawal may overtake an opening", []version{gateAt(canary, 1, ""), gateAt(staging, 1, ""), gateAt(canary, 1, byRules)}, nil},
		{"the other cluster may be heard a little late", []version{gateAt(follower, 1, byRules), gateAt(remote, 1, "", "v1")}, nil},
		{"but no more", []version{gateAt(follower, 1, byRules), wait, wait, wait, gateAt(remote, 1, "", "v1")}, []rule{unpassed}},
		{"an open gate needs new checks for its next revision", []version{gateAt(canary, 1, byRules), gateAt(staging, 2, "", "v2"), gateAt(canary, 2, byRules)}, []rule{unchecked}},
		{"production needs both gates and an approval", []version{gateAt(verified, 1, "", "v1"), gateAt(production, 1, byRules)}, []rule{unapproved, unpassed}},
		{"a rollback needs an earlier opening", []version{gateAt(canary, 1, byRules), gateAt(canary, 1, ""), gateAt(canary, 1, byRollback), gateAt(canary, 2, byRollback)}, []rule{unknownPast}},
	} {
		if got := rulesOf(check(inOrder(start, tc.versions)).violations); !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestUnreported(t *testing.T) {
	twice := []version{gateAt(canary, 1, byRules), gateAt(canary, 1, ""), gateAt(canary, 1, byRules)}
	record := func(name, revision, event string) version {
		return version{kind: records, key: canary, name: name, revision: revision, events: []string{event}}
	}
	passed := []version{record("a", "v1", "Passed")}
	var many []version
	for i := range recordsPerGate {
		many = append(many, record(fmt.Sprint(i), "v0", "Requested"))
	}
	told := func(id, event string) notification { return notification{id, event, release{canary, "v1"}} }
	all := []notification{told("1", "passed"), told("2", "opened"), told("3", "opened")}
	for _, tc := range []struct {
		name          string
		records       []version
		notifications []notification
		want          []rule
	}{
		{"all is reported", passed, all, nil},
		{"a record of another revision is none", []version{record("a", "v2", "Passed")}, all, []rule{unrecorded, unrecorded}},
		{"nor is one of another event", []version{record("a", "v1", "Overridden")}, all, []rule{unrecorded, unrecorded}},
		{"a pass must be told", passed, all[1:], []rule{untold, untold}},
		{"a repeat does not tell the second opening", passed, []notification{all[0], all[1], all[1]}, []rule{untold}},
		{"one record too many is caught", slices.Concat(passed, many), all, []rule{unbounded}},
		{"a record that has made room still counts", slices.Concat(passed, many, []version{{kind: records, key: key{"canary", "a"}, name: "a", deleted: true}}), all, nil},
	} {
		h := inOrder(twice, tc.records)
		h.notifications = tc.notifications
		if got := rulesOf(unreported(h, check(h).openings)); !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}
