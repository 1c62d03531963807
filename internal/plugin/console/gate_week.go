package console

import (
	"cmp"
	"fmt"
	"time"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/times"
)

// week shows when a gate's time windows let it open, today and on the next six days, in this machine's time zone.
type week struct {
	Zone string
	Days []day
	// Now is a place in today's bar.
	Now string
}

type day struct {
	Name, Text string
	Bars       []bar
}

// bar is in percent of the day.
type bar struct{ X, Width string }

// weekOf is nil for a gate that no window can close.
func weekOf(g *inspect.Gate, now time.Time) *week {
	if !g.Windows().Restrict() {
		return nil
	}
	w := &week{Zone: now.Format("MST")}
	for i := range 7 {
		midnight := time.Date(now.Year(), now.Month(), now.Day()+i, 0, 0, 0, 0, now.Location())
		end := midnight.AddDate(0, 0, 1)
		percent := func(d time.Duration) string {
			return fmt.Sprintf("%.1f%%", 100*d.Seconds()/end.Sub(midnight).Seconds())
		}
		periods, reached := g.Windows().Between(midnight, end)
		d := day{Name: midnight.Format("Mon 2")}
		var texts []string
		for _, p := range periods {
			d.Bars = append(d.Bars, bar{percent(p.From.Sub(midnight)), percent(max(p.Until.Sub(p.From), 2*time.Minute))})
			texts = append(texts, clock(p.From, end)+"–"+clock(times.Earliest(p.Until, end), end))
		}
		d.Text = cmp.Or(inspect.ListSome(texts, 2), "closed")
		if d.Text == "00:00–24:00" {
			d.Text = "all day"
		} else if reached.Before(end) {
			d.Text = "too many to show"
		}
		if i == 0 {
			d.Name, w.Now = "Today", percent(now.Sub(midnight))
		}
		w.Days = append(w.Days, d)
	}
	return w
}

func clock(t, endOfDay time.Time) string {
	if t.Equal(endOfDay) {
		return "24:00"
	}
	return t.In(endOfDay.Location()).Format("15:04")
}
