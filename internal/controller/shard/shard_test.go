package shard

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"gate.sh/controller/internal/testing/fixture"
)

func tally(owners []string) map[string]int {
	counts := map[string]int{}
	for _, owner := range owners {
		counts[owner]++
	}
	return counts
}

func TestAssignmentIsBalancedMinimalAndSteady(t *testing.T) {
	names := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f"})
	fixture.Check(t, func(t *rapid.T) {
		members := rapid.SliceOfNDistinct(names, 1, 5, rapid.ID).Draw(t, "members")
		holders := rapid.SliceOfN(rapid.OneOf(names, rapid.Just("")), 1, 16).Draw(t, "holders")
		owners := assign(members, holders)

		counts, share, total := tally(owners), len(holders)/len(members), 0
		for _, m := range members {
			total += counts[m]
			if counts[m] != share && counts[m] != share+1 {
				t.Fatalf("unbalanced: %v", owners)
			}
		}
		if total != len(holders) {
			t.Fatalf("a shard went to no member: %v", owners)
		}

		joined := assign(append(slices.Clone(members), "new"), owners)
		for i := range joined {
			if joined[i] != owners[i] && joined[i] != "new" {
				t.Fatalf("a join moved a shard between others: %v, then %v", owners, joined)
			}
		}

		// Releases and acquisitions happen in any order, and must not change the goal.
		for !slices.Equal(holders, owners) {
			i := rapid.IntRange(0, len(holders)-1).Draw(t, "shard")
			for holders[i] == owners[i] {
				i = (i + 1) % len(holders)
			}
			if holders[i] == "" {
				holders[i] = owners[i]
			} else {
				holders[i] = ""
			}
			if now := assign(members, holders); !slices.Equal(now, owners) {
				t.Fatalf("at %q the goal moved from %v to %v", holders, owners, now)
			}
		}
	})
}

func TestAMemberWaitsWhileAnOlderOneDiffers(t *testing.T) {
	at := func(s int64) time.Time { return time.Unix(s, 0) }
	got := eligible([]member{{"d", "old", at(4)}, {"c", "new", at(3)}, {"a", "old", at(2)}, {"b", "old", at(1)}})
	if diff := cmp.Diff([]string{"b", "a"}, got); diff != "" {
		t.Error(diff)
	}
}

// Two releases that hashed differently would give a gate two owners during a rollout.
func TestTheHashIsStable(t *testing.T) {
	var got []int
	for _, by := range []By{ByName, ByNamespace} {
		for _, namespace := range []string{"shop", ""} {
			for i := range 3 {
				got = append(got, Layout{100, by}.Of(types.NamespacedName{Namespace: namespace, Name: fmt.Sprint("gate-", i)}))
			}
		}
	}
	if want := "[54 33 18 0 47 15 90 90 90 0 47 15]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestAnIDSaysWhichGatesAShardHas(t *testing.T) {
	for _, term := range []*Term{Alone(), {layout: Layout{6, ByName}, index: 2}, {layout: Layout{12, ByNamespace}, index: 11}} {
		for i := range 50 {
			key := types.NamespacedName{Namespace: fmt.Sprint("team-", i), Name: "api"}
			if Contains(term.ID(), key) != term.Has(key) || Contains("0-by-name-0", key) || Contains("", key) {
				t.Errorf("%s is wrong about %s", term.ID(), key)
			}
		}
	}
}

func TestALapsedTermCannotBeExtended(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		term := &Term{}
		term.extend(time.Now().Add(time.Second))
		term.extend(time.Now().Add(2 * time.Second))
		if left := term.Left(); left != 2*time.Second {
			t.Errorf("%s left after a renewal", left)
		}
		time.Sleep(2 * time.Second)
		term.extend(time.Now().Add(time.Hour))
		if term.Left() > 0 {
			t.Error("the term came back")
		}
	})
}
