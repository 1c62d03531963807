package informers

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/testing/fixture"
)

// refuse fails lists and watches alike, and ends the watches that are open.
func (s *stage) refuse(code int) (lift func()) {
	lists, watches := s.Fail("list", code), s.Fail("watch", code)
	s.EndWatches("", code)
	return func() { lists(); watches() }
}

func TestAViewFollowsItsNamespace(t *testing.T) {
	play(t, func(s *stage) {
		s.put("a", "x", "1")
		lift := s.Stall("watch")
		v := s.view("a")
		s.want(v, Loading)
		lift()
		s.want(v, Ready, "a/x=1")
		s.wantTold("reset ConfigMap a")

		s.put("b", "x", "1")
		s.put("a", "y", "2")
		s.put("a", "x", "3")
		if found, _ := v.List(labels.SelectorFromSet(labels.Set{"v": "2"})); len(found) != 1 || found[0].Name() != "y" {
			s.t.Errorf("selected %v", found)
		}
		s.Delete("configmaps", "a", "y")
		s.want(v, Ready, "a/x=3")
		s.wantTold("nothing to a/y=2", "a/x=1 to a/x=3", "a/y=2 to nothing")

		fixture.Pass(time.Hour)
		fixture.Equal(s.t, "requests", s.Requests(""), []string{"watch configmaps a"})
	})
}

func TestAMetadataViewKeepsAndReportsNothingElse(t *testing.T) {
	play(t, func(s *stage) {
		s.put("a", "x", "1")
		v := s.cache.View(Query{Resource: configMaps, Namespace: "a", MetadataOnly: true})
		s.told()
		s.Put(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: a, name: x, labels: {v: "1"}}, data: {big: other}}`)
		s.wantTold()
		if o, _ := v.Get(types.NamespacedName{Namespace: "a", Name: "x"}); strings.Contains(o.JSON(), "big") {
			s.t.Errorf("cached %s", o.JSON())
		}
	})
}

func TestAFaultIsToldOfAndEndsWithAFreshList(t *testing.T) {
	for name, c := range map[string]struct {
		code        int
		soon, later Phase
	}{
		"a server error":                {http.StatusInternalServerError, Interrupted, Interrupted},
		"too many requests":             {http.StatusTooManyRequests, Interrupted, Interrupted},
		"an expired version":            {http.StatusGone, Loading, Loading},
		"a refusal, once it has lasted": {http.StatusForbidden, Interrupted, Forbidden},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *stage) {
				s.put("a", "x", "1")
				v := s.view("a")
				s.told()
				lift := s.refuse(c.code)
				s.want(v, c.soon, "a/x=1")
				s.wantTold("reset ConfigMap a")

				s.put("a", "y", "1")
				s.Delete("configmaps", "a", "x")
				fixture.Pass(time.Minute)
				s.want(v, c.later, "a/x=1")
				if tries := len(s.Requests("watch")); tries > 20 {
					s.t.Errorf("%d tries in a minute", tries)
				}

				s.told()
				lift()
				fixture.Pass(2 * lastRetry)
				s.want(v, Ready, "a/y=1")
				s.wantTold("reset ConfigMap a") // and no replay of what was missed
			})
		})
	}
}

func TestARefusalOfTheFirstListIsBelievedAtOnce(t *testing.T) {
	play(t, func(s *stage) {
		s.refuse(http.StatusForbidden)
		s.want(s.view("a"), Forbidden)
		fixture.Equal(s.t, "stats", s.cache.Stats()[configMaps.Kind.GroupKind()], Stats{Watches: 1, Unhealthy: 1})
	})
}

func TestAWatchThatEndsInGoodOrderIsResumed(t *testing.T) {
	play(t, func(s *stage) {
		v := s.view("a")
		fixture.Pass(time.Minute)
		s.told()
		s.EndWatches("", 0)
		s.put("a", "x", "1")
		s.want(v, Ready, "a/x=1")
		s.wantTold("nothing to a/x=1")

		s.Stall("watch")
		fixture.Pass(time.Minute)
		s.EndWatches("", 0)
		fixture.Pass(resumeTimeout)
		s.want(v, Interrupted, "a/x=1")
	})
}

func TestAServerThatCannotStreamAListIsListed(t *testing.T) {
	play(t, func(s *stage) {
		s.put("a", "x", "1")
		liftList, liftWatch := s.Stall("list"), s.Fail("watch", http.StatusUnprocessableEntity)
		v := s.view("a")
		liftWatch()
		liftList()
		s.want(v, Ready, "a/x=1")
		s.put("a", "x", "2")
		s.want(v, Ready, "a/x=2")
	})
}

func TestListingAgainKeepsTheObjectsThatHaveNotChanged(t *testing.T) {
	play(t, func(s *stage) {
		s.put("a", "x", "1")
		v, key := s.view("a"), types.NamespacedName{Namespace: "a", Name: "x"}
		before, _ := v.Get(key)
		s.EndWatches("", http.StatusGone)
		fixture.Pass(time.Second)
		if after, health := v.Get(key); after != before || health.Phase != Ready {
			s.t.Errorf("got another copy, or %v", health)
		}
	})
}
