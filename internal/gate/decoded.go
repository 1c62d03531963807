package gate

import (
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/object"
)

// maxDecodedTime bounds how long a gate stays decoded.
const maxDecodedTime = time.Minute

// decoded is a version of a gate, decoded. Nothing changes it.
type decoded struct {
	of     *object.Object
	json   string
	status v1alpha1.GateStatus
}

func (g *Gate) decode() *decoded {
	d := g.decoded
	if d == nil || d.of != g.object {
		d = &decoded{of: g.object, json: g.object.JSON()}
		d.status = storedStatus(d.json)
	}
	g.decoded = nil
	return d
}

// cacheDecoded spares the next step the decoding, if a change has just caused no write, and that step is due soon. A gate on
// many objects may be woken several times a second.
func (g *Gate) cacheDecoded(o *Outcome) {
	if !o.ChangedAt().IsZero() && !o.Wake.IsZero() && o.Wake.Sub(o.statusIn.Now) <= maxDecodedTime && o.gate.of.Size() <= wholeUpTo {
		g.decoded = o.gate
	}
}
