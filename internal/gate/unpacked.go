package gate

import (
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

// keepUnpacked bounds how long a gate stays decoded.
const keepUnpacked = time.Minute

// unpacked is a version of a gate, decoded. Nothing changes it.
type unpacked struct {
	of     *object.Object
	json   string
	status v1alpha1.GateStatus
}

func (g *Gate) unpack() *unpacked {
	u := g.unpacked
	if u == nil || u.of != g.object {
		u = &unpacked{of: g.object, json: g.object.JSON()}
		u.status = storedStatus(u.json)
	}
	g.unpacked = nil
	return u
}

// keep spares the next step the decoding, if a change has just caused no write, and that step is due soon. A gate on
// many objects may be woken several times a second.
func (g *Gate) keep(u *unpacked, o *Outcome, now time.Time) {
	if o.Write == nil && !o.ChangedAt().IsZero() && !o.Wake.IsZero() && o.Wake.Sub(now) <= keepUnpacked && u.of.Size() <= wholeUpTo {
		g.unpacked = u
	}
}
