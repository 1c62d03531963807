package informers

import (
	"io"
	"net/http"
	"strings"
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

func TestAStreamingListThatEndsTooSoonGivesWayToACurrentList(t *testing.T) {
	var versions []string
	play(t, func(s *stage) {
		s.put("a", "x", "1")
		s.want(s.view("a"), Ready, "a/x=1")
		fixture.Equal(s.t, "versions that lists asked for", versions, []string{""})
	}, intercept(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if query := r.URL.Query(); query.Has("sendInitialEvents") {
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(event("ADDED", "gone", "1")))}, nil
		} else if !query.Has("watch") {
			versions = append(versions, query.Get("resourceVersion"))
		}
		return server.RoundTrip(r)
	}))
}

func TestChangesDuringAStreamingListCount(t *testing.T) {
	play(t, func(s *stage) {
		s.want(s.view("a"), Ready, "a/x=2")
	}, sendFirst(event("ADDED", "x", "1"), event("ADDED", "y", "1"), event("MODIFIED", "x", "2"), event("DELETED", "y", "1")))
}

func TestThrottlingDuringAStreamingListBringsNoFullList(t *testing.T) {
	play(t, func(s *stage) {
		v := s.view("a")
		fixture.Pass(29 * time.Second)
		s.want(v, Interrupted)
		fixture.Equal(s.t, "requests", s.Requests(""), []string{"watch configmaps a"})
	}, sendFirst(`{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","code":429,"details":{"retryAfterSeconds":30}}}`))
}

func TestUnderAShortSilenceWatchesAreRenewedUnnoticed(t *testing.T) {
	var timeouts []string
	play(t, func(s *stage) {
		v := s.view("a")
		s.told()
		for range 20 {
			fixture.Pass(time.Second)
			s.EndDueWatches()
		}
		s.want(v, Ready)
		s.wantTold()
		fixture.Equal(s.t, "seconds that resumed watches asked for", timeouts, []string{"4", "4", "4", "4", "4"})
	}, func(o *Options) { o.Silence = 12 * time.Second }, intercept(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if query := r.URL.Query(); query.Has("watch") && !query.Has("sendInitialEvents") {
			timeouts = append(timeouts, query.Get("timeoutSeconds"))
		}
		return server.RoundTrip(r)
	}))
}
