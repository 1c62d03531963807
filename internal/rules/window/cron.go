package window

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/robfig/cron/v3"
)

// cronWindow asks the library only about wall-clock time, in UTC, and deals with zones itself.
type cronWindow struct {
	schedule *cron.SpecSchedule
	zone     *time.Location
	duration time.Duration
	// wildcard means that the minute or hour is one, so that it fires again in a repeated hour.
	wildcard bool
	// last spares repeating a long search for the end of overlapping fires.
	last atomic.Pointer[search]
}

type search struct {
	from time.Time
	edge Edge
}

// Cron is active for duration from each fire of a schedule.
func Cron(line string, duration time.Duration, zone *time.Location) (Window, error) {
	fields := strings.Fields(line)
	wildcard := false
	switch {
	case strings.Contains(line, "TZ="):
		return nil, errors.New("set timeZone instead of a TZ= prefix")
	case len(fields) > 0 && fields[0] == "@every":
		return nil, errors.New("@every has no fixed times; write five fields")
	case len(fields) == 1 && fields[0][0] == '@':
		wildcard = fields[0] == "@hourly"
	case len(fields) != 5:
		return nil, errors.New("want five fields (minute, hour, day of month, month, day of week), or a name such as @daily: seconds and years are not supported")
	case slices.ContainsFunc(fields, func(f string) bool { return slices.Contains(strings.Split(f, ","), "") }):
		return nil, errors.New("a list has an empty item")
	default:
		wildcard = strings.ContainsAny(fields[0]+fields[1], "*?")
		fields[4] = sundayAsZero(fields[4])
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return nil, explainCron(fields)
	}
	schedule := parsed.(*cron.SpecSchedule)
	schedule.Location = time.UTC
	if schedule.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, errors.New("the schedule never fires")
	}
	return &cronWindow{schedule: schedule, zone: zone, duration: duration, wildcard: wildcard}, nil
}

// sundayAsZero spells out the items that end in Sunday as 7, which the library refuses.
func sundayAsZero(field string) string {
	items := strings.Split(field, ",")
	for i, item := range items {
		span, stepText, stepped := strings.Cut(item, "/")
		from, to, ranged := strings.Cut(span, "-")
		first, err := strconv.Atoi(from)
		if named, nameErr := ParseDay(from); nameErr == nil {
			first, err = int(named), nil
		}
		step, stepErr := strconv.Atoi(stepText)
		if !stepped {
			step, stepErr = 1, nil
		}
		endsSunday := ranged && (to == "7" || strings.EqualFold(to, "sun") && first > 0) || !ranged && first == 7
		if err != nil || stepErr != nil || !endsSunday || first < 0 || first > 7 || step < 1 {
			continue
		}
		var days []string
		for d := first; d <= 7; d += min(step, 8) {
			days = append(days, strconv.Itoa(d%7))
		}
		items[i] = strings.Join(days, ",")
	}
	return strings.Join(items, ",")
}

// fireAfter returns the first fire after t, or zero if the library sees none in five years.
func (c *cronWindow) fireAfter(t time.Time) time.Time {
	for p := periodAt(t, c.zone); ; p = periodAt(p.end, c.zone) {
		from := p.wall(t)
		if !p.start.IsZero() {
			before := periodAt(p.start.Add(-time.Second), c.zone)
			// Where the clocks went back, what they have shown once does not fire again.
			if seen := before.wall(p.start).Add(-time.Second); !c.wildcard && seen.After(from) {
				from = seen
			}
		}
		// Starting at second 59 spares the library a walk through the minute.
		wall := c.schedule.Next(from.Truncate(time.Minute).Add(59 * time.Second))
		switch {
		case wall.IsZero():
			return time.Time{}
		case p.covers(p.instant(wall)):
			return p.instant(wall)
		case wall.Before(periodAt(p.end, c.zone).wall(p.end)):
			return p.end.UTC() // the clocks jump over it
		}
		t = p.end.Add(-time.Nanosecond)
	}
}

func (c *cronWindow) Active(t time.Time) bool {
	fire := c.fireAfter(t.Add(-c.duration))
	return !fire.IsZero() && !fire.After(t)
}

func (c *cronWindow) Next(t time.Time, steps int) Edge {
	if last := c.last.Load(); last != nil && !t.Before(last.from) && t.Before(last.edge.At) {
		return last.edge
	}
	edge := c.search(t, steps)
	c.last.Store(&search{t, edge})
	return edge
}

func (c *cronWindow) search(t time.Time, steps int) Edge {
	fire := c.fireAfter(t.Add(-c.duration))
	switch {
	case fire.IsZero():
		return Edge{At: t.AddDate(1, 0, 0), Horizon: true}
	case fire.After(t):
		return Edge{At: fire}
	}
	// Leap to a later fire that begins before this one's window ends, halving the leap on a miss,
	// so that a long duration is not walked fire by fire.
	leap := c.duration / 2
	for range steps {
		next := c.fireAfter(fire.Add(leap))
		switch end := fire.Add(c.duration); {
		case !next.IsZero() && !next.After(end):
			fire, leap = next, c.duration/2
		case leap < time.Minute:
			next = c.fireAfter(fire)
			if next.IsZero() || next.After(end) {
				return Edge{At: end}
			}
			fire = next
		default:
			leap /= 2
		}
	}
	return Edge{At: fire.Add(c.duration), Horizon: true}
}
