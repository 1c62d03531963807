package informers

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"gate.sh/controller/internal/testing/fixture"
	"gate.sh/controller/pkg/object"
)

// large is too much for a spare, and does not compress. An owner has room for two and a half of it.
var large = func() string {
	text, random := make([]byte, maxSpareObject), rand.New(rand.NewPCG(1, 1))
	for i := range text {
		text[i] = byte('a' + random.IntN(26))
	}
	return string(text) + strings.ToUpper(string(text))
}()

func outlining(o *Options) {
	o.Outline = func(_ schema.GroupVersionKind, o *object.Object) *object.Object { return o.Outline("") }
	o.BytesPerOwner = len(large) * 5 / 2
}

func (s *stage) putLarge(namespace, name, label string) {
	s.Put(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %q, labels: {v: %q}}, data: {a: %s}}`, namespace, name, label, large))
	synctest.Wait()
}

func (s *stage) wantWhole(v *View, want ...string) {
	s.t.Helper()
	fixture.Pass(2 * lastRetry)
	found, _ := v.List(nil)
	var got []string
	for _, o := range found {
		if o.Whole() {
			got = append(got, o.Name())
		}
	}
	slices.Sort(got)
	fixture.Equal(s.t, "whole objects", got, want)
}

func labelled(v string) Selection {
	return Selection{Selector: labels.SelectorFromSet(labels.Set{"v": v})}
}

func TestOnlyWhatIsPinnedOrSmallIsWhole(t *testing.T) {
	play(t, func(s *stage) {
		s.put("a", "small", "0")
		s.putLarge("a", "x", "1")
		s.putLarge("a", "y", "2")
		lift := s.Stall("watch")
		v := s.view("a")
		first := v.Pin("shop", labelled("1"))
		lift()
		s.wantWhole(v, "small", "x")
		fixture.Equal(s.t, "lists for a pin from before the load", s.Requests("list"), nil)

		s.told()
		second := v.Pin("bank", Selection{Name: "y"})
		s.wantWhole(v, "small", "x", "y")
		s.wantTold("a/y=2 to a/y=2")
		fixture.Equal(s.t, "lists for a later one", s.Requests("list"), []string{"list configmaps a/y"})

		s.putLarge("a", "y", "1")
		s.putLarge("a", "x", "3")
		second.Release()
		s.wantWhole(v, "small", "y")
		fixture.Equal(s.t, "size", first.Size(), v.Size(Selection{Name: "y"}))
		first.Release()
		s.wantWhole(v, "small")
		v.Release()
		fixture.Equal(s.t, "owners and spare bytes", len(s.cache.owners)+s.cache.spare, 0)
	}, outlining)
}

func TestAnOwnerPastItsBytesGetsNoMoreUntilItHasRoom(t *testing.T) {
	play(t, func(s *stage) {
		v := s.view("a")
		p := v.Pin("shop", Selection{})
		for _, name := range []string{"w", "x", "y", "z"} {
			s.putLarge("a", name, "1")
		}
		s.wantWhole(v, "w", "x")
		fixture.Equal(s.t, "it is measured in full", p.Size() > 4*len(large)*9/10, true)
		fixture.Equal(s.t, "lists in vain", s.Requests("list"), nil)
		s.Delete("configmaps", "a", "w")
		s.Delete("configmaps", "a", "y")
		s.wantWhole(v, "x", "z")
	}, outlining)
}

func TestAFetchTakesOnlyTheVersionThatTheWatchHasReached(t *testing.T) {
	play(t, func(s *stage) {
		s.putLarge("a", "x", "1")
		v, catchUp := s.view("a"), s.Withhold("watch")
		s.putLarge("a", "x", "2")
		lift := s.Fail("list", http.StatusInternalServerError)
		v.Pin("shop", Selection{Name: "x"})
		s.wantWhole(v)
		lift()
		s.wantWhole(v)
		if lists := len(s.Requests("list")); lists > 15 {
			s.t.Errorf("%d lists", lists)
		}
		catchUp()
		s.wantWhole(v, "x")
		s.want(v, Ready, "a/x=2")
	}, outlining)
}

func TestAPinFollowsItsViewToAWideWatch(t *testing.T) {
	play(t, func(s *stage) {
		s.putLarge("a", "x", "1")
		s.putLarge("a", "y", "1")
		v := s.view("a")
		p := v.Pin("shop", Selection{})
		s.wantWhole(v, "x", "y")
		size, lists := p.Size(), len(s.Requests("list"))
		s.view("b")
		s.view("c")
		s.wantWhole(v, "x", "y")
		s.wantWatches("watch configmaps")
		fixture.Equal(s.t, "size, the owner's, and lists", []int{p.Size(), s.cache.owners["shop"].size, len(s.Requests("list"))}, []int{size, size, lists})
	}, outlining)
}

func TestLargeLabelsAreKeptOnlyForASelector(t *testing.T) {
	play(t, func(s *stage) {
		many := "v: \"1\""
		for i := range 600 {
			many += fmt.Sprintf(", key%d: value", i)
		}
		s.Put(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: a, name: x, labels: {` + many + `}}}`)
		v := s.cache.View(Query{Resource: configMaps, Namespace: "a", MetadataOnly: true})
		s.want(v, Ready, "a/x=")
		count := func(label string) int {
			found, _ := v.List(labelled(label).Selector)
			return len(found)
		}
		fixture.Equal(s.t, "an outline may match anything", count("2"), 1)
		v.Pin("shop", labelled("2"))
		s.wantWhole(v, "x")
		fixture.Equal(s.t, "matches once it is whole", []int{count("1"), count("2")}, []int{1, 0})
	}, outlining)
}

func TestSparesAreBounded(t *testing.T) {
	play(t, func(s *stage) {
		v := s.view("a")
		for i := range 40 {
			s.Put(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: a, name: c%d}, data: {a: %s}}`, i, large[:maxSpareObject/2]))
		}
		fixture.Pass(time.Second)
		if spare := s.cache.spare; spare > maxSpareNamespace || spare < maxSpareNamespace-maxSpareObject {
			s.t.Errorf("%d spare bytes", spare)
		}
		v.Pin("", Selection{})
		fixture.Pass(time.Second)
		fixture.Equal(s.t, "spare bytes once all are pinned", s.cache.spare, 0)
	}, outlining)
}

func TestALateFetchBringsBackNothingThatIsGone(t *testing.T) {
	slowLists := intercept(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		response, err := server.RoundTrip(r)
		if !r.URL.Query().Has("watch") {
			time.Sleep(2 * time.Second)
		}
		return response, err
	})
	play(t, func(s *stage) {
		s.putLarge("a", "x", "1")
		v := s.view("a")
		v.Pin("shop", Selection{Name: "x"})
		synctest.Wait()
		lift := s.Stall("watch")
		s.EndWatches("", http.StatusInternalServerError)
		s.Delete("configmaps", "a", "x")
		fixture.Pass(3 * time.Second)
		lift()
		s.want(v, Ready)
	}, outlining, slowLists)
}

func TestAPinListsWhatItsViewDoes(t *testing.T) {
	play(t, func(s *stage) {
		v := s.view("a")
		p := v.Pin("shop", Selection{})
		after := func(what string) {
			synctest.Wait()
			want, _ := v.List(nil)
			got, _ := p.List()
			if again, _ := p.List(); !sets.New(got...).Equal(sets.New(want...)) || len(got) > 0 && &got[0] != &again[0] {
				s.t.Errorf("after %s it lists %v and then %v, want %v", what, got, again, want)
			}
		}
		after("the first list")
		s.putLarge("a", "x", "1")
		s.putLarge("a", "y", "1")
		after("a creation")
		s.putLarge("a", "x", "2")
		after("a change")
		s.view("b")
		s.view("c")
		fixture.Pass(widenDelay)
		after("a move to a wide watch")
		s.Delete("configmaps", "a", "y")
		after("a deletion")
	}, outlining)
}
