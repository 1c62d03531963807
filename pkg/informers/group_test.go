package informers

import (
	"net/http"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/testing/fixture"
)

func TestAWatchIsSharedAndEndsWithItsLastUser(t *testing.T) {
	play(t, func(s *stage) {
		first, second := s.view("a"), s.view("a")
		s.wantWatches("watch configmaps a")
		first.Release()
		s.put("a", "x", "1")
		s.want(second, Ready, "a/x=1")
		second.Release()
		s.wantWatches()
		fixture.Equal(s.t, "stats", s.cache.Stats(), nil)
	})
}

func TestManyNamespacesMoveToOneWatchUnnoticed(t *testing.T) {
	play(t, func(s *stage) {
		for _, namespace := range []string{"a", "b", "c", "other"} {
			s.put(namespace, "x", "1")
		}
		a, b := s.view("a"), s.view("b")
		s.told()
		c := s.view("c")
		fixture.Pass(widenDelay)
		s.wantWatches("watch configmaps")
		s.wantTold("reset ConfigMap c")
		s.put("other", "x", "2")
		s.put("a", "x", "2")
		s.wantTold("a/x=1 to a/x=2")
		s.want(a, Ready, "a/x=2")
		s.want(c, Ready, "c/x=1")
		if o, _ := a.Get(types.NamespacedName{Namespace: "b", Name: "x"}); o != nil {
			s.t.Error("a view shows another namespace's object")
		}

		b.Release()
		s.put("b", "y", "1")
		fixture.Equal(s.t, "stats", s.cache.Stats()[configMaps.Kind.GroupKind()], Stats{Watches: 1, Objects: 2})
		// What the wide watch has dropped, it cannot serve again.
		s.want(s.view("b"), Ready, "b/x=1", "b/y=1")
	})
}

func TestAViewWaitsForItsNextWatchToCatchUp(t *testing.T) {
	play(t, func(s *stage) {
		s.put("a", "x", "1")
		a := s.view("a")

		// The next watch's list is made before a change, and read after it.
		catchUp := s.Delay("watch configmaps$")
		all := s.view("")
		s.put("a", "x", "2")
		s.want(a, Ready, "a/x=2")
		behind := s.Withhold("watch configmaps$")
		catchUp()
		s.want(all, Ready, "a/x=1")
		s.want(a, Ready, "a/x=2")
		s.wantWatches("watch configmaps", "watch configmaps a")

		behind()
		s.want(a, Ready, "a/x=2")
		s.wantWatches("watch configmaps")
	})
}

func TestAViewOfAllNamespacesServesTheOthersWhileItLasts(t *testing.T) {
	play(t, func(s *stage) {
		s.put("a", "x", "1")
		s.put("b", "x", "1")
		all := s.view("")
		a := s.view("a")
		s.want(all, Ready, "a/x=1", "b/x=1")
		s.want(a, Ready, "a/x=1")
		s.wantWatches("watch configmaps")
		s.told()
		all.Release()
		s.wantWatches("watch configmaps a")
		s.wantTold()
	})
}

func TestWatchesStayNarrow(t *testing.T) {
	t.Run("for the contents of Secrets", func(t *testing.T) {
		play(t, func(s *stage) {
			for _, namespace := range []string{"a", "b", "c"} {
				s.cache.View(Query{Resource: secrets, Namespace: namespace})
			}
			fixture.Pass(time.Minute)
			s.wantWatches("watch secrets a", "watch secrets b", "watch secrets c")
		})
	})
	t.Run("if a wide one is forbidden", func(t *testing.T) {
		play(t, func(s *stage) {
			s.Fail("list configmaps$", http.StatusForbidden)
			s.Fail("watch configmaps$", http.StatusForbidden)
			s.view("a")
			s.view("b")
			c := s.view("c")
			fixture.Pass(widenDelay)
			s.want(c, Ready)
			s.wantWatches("watch configmaps a", "watch configmaps b", "watch configmaps c")
		})
	})
}

func TestAWideWatchServesLatecomersThatOtherKindsHadForAWhile(t *testing.T) {
	play(t, func(s *stage) {
		secrets := Resource{Kind: configMaps.Kind.GroupVersion().WithKind("Secret"), Plural: "secrets", Namespaced: true}
		for _, namespace := range []string{"late", "never"} {
			s.put(namespace, "x", "1")
			s.cache.View(Query{Resource: secrets, Namespace: namespace})
		}
		for _, namespace := range []string{"a", "b", "c"} {
			s.view(namespace)
		}
		fixture.Pass(widenDelay)
		requests := s.Requests("watch configmaps")
		late := s.view("late")
		s.want(late, Ready, "late/x=1")
		fixture.Equal(s.t, "requests", s.Requests("watch configmaps"), requests)

		fixture.Pass(spareCover)
		s.want(late, Ready, "late/x=1")
		fixture.Equal(s.t, "stats", s.cache.Stats()[configMaps.Kind.GroupKind()], Stats{Watches: 1, Objects: 1})
	})
}
