package informers

import (
	"errors"
	"time"
)

const (
	// longestLag is how far behind the API server a watch is assumed able to be while it still delivers.
	longestLag = 10 * time.Second
	// maxChecks is how many pins of one watcher may wait for their check. For more, one list of the kind is quicker.
	maxChecks = 4 * maxVerifying
)

var errRefresh = errors.New("a fresh list is wanted")

// Refresh reports whether what was read from the view at the time read has all that happened before since: its list
// began later, or its watch has delivered well after. If not, a list is made if need be, and OnReset reports its end.
func (v *View) Refresh(since, read time.Time) bool {
	if since.IsZero() {
		return true
	}
	v.group.cache.mu.Lock()
	defer v.group.cache.unlock()
	v.listIfInDoubt(since)
	return v.isCurrent(since, read)
}

// Refresh is like the view's, but first checks only the pin's objects, and calls done if they are current. A list of
// the kind would hold every gate that reads it.
func (p *Pin) Refresh(since, read time.Time, done func()) bool {
	if since.IsZero() {
		return true
	}
	c := p.view.group.cache
	c.mu.Lock()
	defer c.unlock()
	if !p.view.isInDoubt(since) {
		return p.view.isCurrent(since, read)
	}
	if p.verification == nil {
		p.verification = &verification{}
	}
	switch v, w := p.verification, p.view.serving; {
	case v.askedAt.After(since) && !v.verifiedAt.After(read):
		return true
	case v.askedAt.After(since):
		c.notices = append(c.notices, done) // what was read may be older
	case len(v.waiting) > 0:
		v.waiting = append(v.waiting, done)
	case w.checks >= maxChecks:
		p.view.listIfInDoubt(since)
	default:
		v.waiting, w.checks = []func(){done}, w.checks+1
		c.spawn(func() { p.check(w, since) })
	}
	return false
}

func (p *Pin) check(w *watcher, since time.Time) {
	c, asked := p.view.group.cache, time.Now()
	live, version, err := p.listVersions()
	c.mu.Lock()
	defer c.unlock()
	v := p.verification
	if err == nil && p.view.serving != nil && p.has(live, version) {
		v.askedAt, v.verifiedAt = asked, time.Now()
	} else {
		p.view.listIfInDoubt(since)
	}
	c.notices = append(c.notices, v.waiting...)
	v.waiting, w.checks = nil, w.checks-1
}

// isInDoubt reports whether a watch that seems healthy may lack something from before since.
func (v *View) isInDoubt(since time.Time) bool {
	w := v.serving
	return v.health().Phase == Ready && w.began.Before(since) && !w.heard.After(since.Add(longestLag))
}

func (v *View) isCurrent(since, read time.Time) bool {
	w := v.serving
	return v.health().Phase == Ready && (w.heard.After(since.Add(longestLag)) || !w.began.Before(since) && !w.loaded.After(read))
}

func (v *View) listIfInDoubt(since time.Time) {
	if v.isInDoubt(since) {
		v.serving.abort(errRefresh)
		v.serving.setHealth(Health{Phase: Loading})
	}
}
