package informers

import (
	"net/http"
	"testing"
	"time"

	"gate.sh/controller/internal/testing/fixture"
)

func TestAWatchIsBelievedOnlyWhileItShowsLife(t *testing.T) {
	play(t, func(s *stage) {
		s.put("a", "x", "1")
		v := s.view("a")
		for range 10 {
			fixture.Pass(time.Minute)
			s.Bookmark("watch")
		}
		fixture.Equal(s.t, "requests while idle", s.Requests(""), []string{"watch configmaps a", "list configmaps a/gate-probe"})

		s.Withhold("watch")
		s.put("a", "x", "2")
		lift := s.Stall("watch")
		fixture.Pass(maxSilence)
		s.want(v, Interrupted, "a/x=1")
		lift()
		fixture.Pass(time.Second)
		s.want(v, Ready, "a/x=2")
	}, func(o *Options) { o.Silence = time.Hour })
}

func TestAStreamingListThatStallsGivesWayToPages(t *testing.T) {
	play(t, func(s *stage) {
		s.put("a", "x", "1")
		s.Delay("watch")
		v := s.view("a")
		fixture.Pass(streamingPause)
		s.want(v, Interrupted)
		fixture.Pass(time.Second)
		s.want(v, Ready, "a/x=1")
	})
}

func TestAListWithoutAWatchIsNeverReady(t *testing.T) {
	for code, want := range map[int]Phase{http.StatusForbidden: Forbidden, http.StatusBadRequest: Interrupted} {
		play(t, func(s *stage) {
			s.Fail("watch", code)
			v := s.view("a")
			fixture.Pass(time.Minute)
			s.want(v, want)
			s.wantTold("reset ConfigMap a")
		})
	}
}

func TestRetryAfterIsKeptAndBringsNoFullList(t *testing.T) {
	play(t, func(s *stage) {
		s.Throttle("", 30)
		s.view("a")
		s.cache.Kind(configMaps.Kind)
		fixture.Pass(59 * time.Second)
		fixture.Equal(s.t, "watches, lists and discoveries", []int{len(s.Requests("watch")), len(s.Requests("list")), len(s.Requests("discover"))}, []int{2, 0, 2})
	})
}

func TestRightsThatAreRevokedFromAWideWatch(t *testing.T) {
	play(t, func(s *stage) {
		a, b := s.view("a"), s.view("b")
		s.view("c")
		fixture.Pass(time.Minute)
		s.Fail("watch configmaps$", http.StatusForbidden)
		s.Fail("watch configmaps a", http.StatusForbidden)
		s.EndWatches("", 0)
		fixture.Pass(2 * startUp)
		s.want(a, Forbidden)
		s.want(b, Ready)
	})
}
