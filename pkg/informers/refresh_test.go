package informers

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"gate.sh/controller/internal/testing/fixture"
)

func TestRefreshListsOnceForAWatchFromBefore(t *testing.T) {
	play(t, func(s *stage) {
		s.put("a", "x", "1")
		v := s.view("a")
		s.Withhold("watch")
		s.put("a", "x", "2")
		fixture.Pass(time.Second)
		since := time.Now()
		fixture.Pass(time.Second)
		read, lift := time.Now(), s.Stall("watch")
		fixture.Equal(s.t, "an old watch is fresh", v.Refresh(since, read), false)
		s.want(v, Loading, "a/x=1")

		fixture.Pass(time.Second)
		lift()
		s.want(v, Ready, "a/x=2")
		fixture.Equal(s.t, "a read from before the list is fresh", v.Refresh(since, read), false)
		fixture.Equal(s.t, "a read from after it is fresh", v.Refresh(since, time.Now()), true)
		fixture.Equal(s.t, "watches begun", len(s.Requests("watch")), 2)
	})
}

// doubt has a watch from before a handover, which has delivered nothing since x and y were made.
type doubt struct {
	*stage
	view  *View
	since time.Time
	calls atomic.Int64
}

func playDoubt(t *testing.T, script func(*doubt)) {
	play(t, func(s *stage) {
		s.put("a", "x", "1")
		s.put("a", "y", "1")
		d := &doubt{stage: s, view: s.view("a")}
		s.Withhold("watch")
		fixture.Pass(time.Second)
		d.since = time.Now()
		fixture.Pass(time.Second)
		s.told()
		script(d)
	})
}

func (d *doubt) refresh(p *Pin) bool {
	defer fixture.Pass(time.Millisecond)
	return p.Refresh(d.since, time.Now(), func() { d.calls.Add(1) })
}

func TestRefreshOfAPinChecksOnlyItsObjects(t *testing.T) {
	playDoubt(t, func(d *doubt) {
		x := d.view.Pin("", Selection{Name: "x"})
		d.put("a", "y", "2")
		read, lift := time.Now(), d.Stall("list")
		fixture.Equal(d.t, "fresh before the check", d.refresh(x), false)
		fixture.Equal(d.t, "fresh for a second caller", d.refresh(x), false)
		lift()
		d.wantTold()
		fixture.Equal(d.t, "callers told", d.calls.Load(), 2)
		fixture.Equal(d.t, "a read from before the check is fresh", x.Refresh(d.since, read, func() {}), false)
		fixture.Equal(d.t, "a read from after it is fresh", d.refresh(x), true)
		fixture.Equal(d.t, "lists", len(d.Requests("list")), 1)
		fixture.Equal(d.t, "watches begun", len(d.Requests("watch")), 1)
	})
}

func TestRefreshOfAPinIgnoresACheckFromBefore(t *testing.T) {
	playDoubt(t, func(d *doubt) {
		x, lift := d.view.Pin("", Selection{Name: "x"}), d.Stall("list")
		d.refresh(x)
		d.since = time.Now() // as after a pause
		lift()
		fixture.Pass(time.Millisecond)
		fixture.Equal(d.t, "fresh by the first check", d.refresh(x), false)
		fixture.Equal(d.t, "fresh by the second", d.refresh(x), true)
	})
}

func TestRefreshOfAPinListsTheKindIfItMust(t *testing.T) {
	for name, cause := range map[string]func(*doubt){
		"an object has changed": func(d *doubt) { d.put("a", "x", "2") },
		"an object has come":    func(d *doubt) { d.put("a", "z", "1") },
		"an object has gone":    func(d *doubt) { d.Delete("configmaps", "a", "x") },
		"the check fails":       func(d *doubt) { d.Fail("list", http.StatusInternalServerError) },
		"too many checks wait": func(d *doubt) {
			d.Stall("list")
			for i := range maxChecks {
				d.refresh(d.view.Pin("", Selection{Name: fmt.Sprint("other-", i)}))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			playDoubt(t, func(d *doubt) {
				all := d.view.Pin("", Selection{})
				cause(d)
				fixture.Equal(d.t, "watches begun before", len(d.Requests("watch")), 1)
				fixture.Equal(d.t, "fresh at first", d.refresh(all), false)
				fixture.Equal(d.t, "watches begun", len(d.Requests("watch")), 2)
				fixture.Equal(d.t, "fresh after the list", d.refresh(all), true)
			})
		})
	}
}
