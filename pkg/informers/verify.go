package informers

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"gate.sh/controller/pkg/object"
)

const (
	// verifiedFor lets the steps of one change share a request.
	verifiedFor   = time.Second
	verifyTimeout = 5 * time.Second
	// maxVerifying bounds the requests that one cache has under way for that.
	maxVerifying = 16
)

var errBehind = errors.New("the watch is behind the API server")

// verification is one pin's.
type verification struct {
	// waiting are told when the request that is under way has ended.
	waiting []func()
	// It has last succeeded at verifiedAt, and found the cache behind ever since behindSince.
	verifiedAt, behindSince time.Time
	// askedAt is when the last request of Refresh that succeeded had begun.
	askedAt time.Time
}

// Verify reports whether the API server has just borne out what the cache had of the pin's objects at the time read. If not,
// it asks, and calls done if that succeeds. It is for a server whose watch could go silent while the caller's writes still work.
// A failure interrupts the watch.
func (p *Pin) Verify(read time.Time, done func()) bool {
	c := p.view.group.cache
	c.mu.Lock()
	defer c.unlock()
	if p.verification == nil {
		p.verification = &verification{}
	}
	v, w := p.verification, p.view.serving
	switch {
	case w == nil || w.health.Phase != Ready:
		return false
	case v.verifiedAt.After(read):
		c.notices = append(c.notices, done) // what was read may be older
		return false
	case read.Sub(v.verifiedAt) < verifiedFor:
		return true
	}
	v.waiting = append(v.waiting, done)
	if len(v.waiting) == 1 {
		abort := w.abort
		c.spawn(func() { p.verify(abort) })
	}
	return false
}

func (p *Pin) verify(abort context.CancelCauseFunc) {
	c := p.view.group.cache
	live, version, err := p.listVersions()
	c.mu.Lock()
	defer c.unlock()
	v, now := p.verification, time.Now()
	switch {
	case err != nil:
		abort(fmt.Errorf("checking that the watch is current: %w", err))
	case p.view.serving != nil && p.has(live, version):
		v.verifiedAt, v.behindSince = now, time.Time{}
		c.notices = append(c.notices, v.waiting...)
	case v.behindSince.IsZero() || now.Sub(v.behindSince) > 2*longestLag:
		v.behindSince = now
	case now.Sub(v.behindSince) > verifyTimeout:
		v.behindSince = time.Time{}
		abort(errBehind)
	}
	v.waiting = nil
}

func (p *Pin) listVersions() (live map[types.NamespacedName]string, version string, err error) {
	c, q := p.view.group.cache, p.view.Query()
	c.verifying <- struct{}{}
	defer func() { <-c.verifying }()
	if health := p.view.Health(); health.Phase != Ready {
		return nil, "", errBehind // another request has failed meanwhile
	}
	ctx, cancel := context.WithTimeout(c.ctx, verifyTimeout)
	defer cancel()
	var opts metav1.ListOptions
	if p.Name != "" {
		opts.FieldSelector = fields.OneTermEqualSelector("metadata.name", p.Name).String()
	} else if p.Selector != nil {
		opts.LabelSelector = p.Selector.String()
	}
	q.MetadataOnly, live = true, map[types.NamespacedName]string{}
	page, err := c.client.page(ctx, q, opts, func(o *object.Object) { live[o.Key()] = o.ResourceVersion() })
	return live, page.ResourceVersion, err
}

// has reports whether the cache is at a list of versions, or ahead of it. The caller holds mu.
func (p *Pin) has(live map[types.NamespacedName]string, listVersion string) bool {
	isAfter := func(a, b string) bool {
		order, err := resourceversion.CompareResourceVersion(a, b)
		return err == nil && order > 0
	}
	found := 0
	for _, o := range p.view.list(p.Selection) {
		version, isLive := live[o.Key()]
		if o.ResourceVersion() != version && !isAfter(o.ResourceVersion(), listVersion) {
			return false
		} else if isLive {
			found++
		}
	}
	return found == len(live)
}
