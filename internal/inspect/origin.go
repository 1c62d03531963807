package inspect

import (
	"context"
	"slices"
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// Origin says who has asked for a gate's revision.
type Origin struct {
	v1alpha1.Request
	// Time is zero if the history no longer has it.
	Time time.Time
	// At is the earlier gate where they did, or nil.
	At *Query
}

// OriginOf goes back along the gates that have followed each other, as far as their histories tell.
func OriginOf(ctx context.Context, f *Finder, g *Gate) Origin {
	revision := string(g.Spec.Revision)
	request := g.requestOf(revision)
	if request == nil {
		return Origin{Request: v1alpha1.Request{By: g.Spec.Requester(), Automatic: g.Spec.Requester() != "" && g.Spec.RequestedBy.Automatic}}
	}
	own := Origin{Request: *request.Request, Time: request.Time.Time}
	for depth := 0; depth < maxDepth && request.Request.Automatic && !g.hasWithdrawnLater(revision); depth++ {
		g = g.followed(ctx, f)
		request = g.requestOf(revision)
		if request == nil {
			break
		} else if !request.Request.Automatic && request.Request.By != "" {
			return Origin{*request.Request, request.Time.Time, new(g.Query())}
		}
	}
	return own
}

// hasWithdrawnLater reports whether the gate has passed a later revision, and withdrawn that.
func (g *Gate) hasWithdrawnLater(revision string) bool {
	return slices.ContainsFunc(g.Status.WithdrawnRevisions, func(w v1alpha1.PassedRevision) bool { return g.Status.PassedLater(w.Revision, revision) })
}

// followed is nil unless the gate follows one that can be read.
func (g *Gate) followed(ctx context.Context, f *Finder) *Gate {
	for i, q := range g.needs {
		if g.Spec.Follow != nil && targetName(g, i) == g.Spec.Follow.Target {
			if gates, _ := f.Find(ctx, q); len(gates) == 1 {
				return gates[0]
			}
		}
	}
	return nil
}

// RequestedAt is when the gate got its revision or, if that is not known, when it was created.
func (g *Gate) RequestedAt() time.Time {
	if request := g.requestOf(string(g.Spec.Revision)); request != nil {
		return request.Time.Time
	}
	return g.CreationTimestamp.Time
}

// requestOf is the history's last entry with one for a revision, or nil. It works on nil too.
func (g *Gate) requestOf(revision string) *v1alpha1.HistoryEntry {
	if g == nil {
		return nil
	}
	for i, entry := range g.Status.History {
		if entry.Request != nil && entry.Revision == revision {
			return &g.Status.History[i]
		}
	}
	return nil
}
