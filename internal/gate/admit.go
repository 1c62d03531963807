package gate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/types"

	"gate.sh/controller/internal/evidence/budget"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/evaluator"
	"gate.sh/controller/pkg/object"
	"gate.sh/controller/pkg/status"
)

const (
	// A gate above wholeUpTo is cached whole only by its owner, and only while it is within its budgets.
	wholeUpTo = 16 << 10
	// outlinePart is the most that an outline has of an override, of outputs, or of latches.
	outlinePart = 8 << 10
	// entryBytes is about what one target or blocker adds to a status.
	entryBytes = 512
	// MeasuringBytes is the limit for Options.Measuring.
	MeasuringBytes = 8 << 20
	// roomRetry is when a gate looks again whether those that it has displaced have let go.
	roomRetry = 50 * time.Millisecond
)

// Outline returns what every replica caches of a gate: all of a small one, and of a large one what it takes
// to charge it, to refuse it and to report on it.
func Outline(o *object.Object) *object.Object {
	if !o.Whole() || o.Size() <= wholeUpTo {
		return o
	}
	gateJSON := o.JSON()
	s := storedStatus(gateJSON)
	if len(gjson.Get(gateJSON, "status.approvals").Raw) > outlinePart {
		for i := range s.Approvals {
			s.Approvals[i].Users, s.Approvals[i].Groups = nil, nil
		}
	}
	s.TargetConditions, s.Queries, s.GracePeriods, s.Conditions = nil, nil, nil, s.Conditions[:min(len(s.Conditions), 5)]
	for i, b := range s.Blockers {
		if len(s.Blockers) > 1 { // a refusal stays whole, or it would be written again at each step
			s.Blockers[i] = v1alpha1.Blocker{Path: b.Path, Reason: b.Reason}
		}
	}
	for i := range s.Conditions {
		s.Conditions[i].Message = value.Clip(s.Conditions[i].Message, 2048)
	}
	if len(gjson.Get(gateJSON, "status.outputs").Raw) > outlinePart {
		s.Outputs = nil
	}
	if len(gjson.Get(gateJSON, "status.latchedTargets").Raw) > outlinePart {
		s.LatchedTargets = nil
	}
	override := cmp.Or(gjson.Get(gateJSON, "spec.override").Raw, "null")
	if len(override) > outlinePart {
		override = "null"
	}
	revision := cmp.Or(gjson.Get(gateJSON, "spec.revision").Raw, "null") // which the CRD keeps short
	statusJSON, _ := json.Marshal(s)                                     // it was decoded from JSON
	metadata := gjson.Get(gateJSON, "metadata.{namespace,name,uid,generation,creationTimestamp}").Raw
	return o.Outline(fmt.Sprintf(`{"bytes":%d,"metadata":%s,"spec":{"override":%s,"revision":%s},"status":%s}`, ownBytes(o, gateJSON), metadata, override, revision, statusJSON))
}

// ownBytes is what a gate is charged for its JSON. The status is left to the program's size: charged as it is,
// it would shrink on a refusal, and let the gate back in.
func ownBytes(o *object.Object, gateJSON string) int {
	if !o.Whole() {
		return int(gjson.Get(gateJSON, "bytes").Int())
	}
	return len(gjson.Get(gateJSON, "metadata").Raw) + len(gjson.Get(gateJSON, "spec").Raw)
}

// admission is what a gate has claimed of the budgets for gates.
type admission struct {
	claim budget.Claim
	// measuring is nil unless a large gate is on its way.
	measuring *budget.Claim
	ownBytes  int
	// programBytes is zero until the spec is measured. It outlasts a refusal, so that the spec need not be compiled again to ask.
	programBytes int
	refusal      string
	// stopKeeping is set while the cache keeps the gate whole for us.
	stopKeeping func()
}

// identify notes which gate and which spec this is. What was made of an earlier one is then out of date.
func (g *Gate) identify(gateJSON string) {
	metadata := gjson.Get(gateJSON, "metadata")
	uid, generation := metadata.Get("uid").Str, metadata.Get("generation").Int()
	if uid != string(g.uid) {
		// A gate of the same name, made anew, has no past.
		g.Release()
		g.SuspendTasks()
		g.uid, g.tracker, g.reported = types.UID(strings.Clone(uid)), status.Tracker{}, false
		g.created = metadata.Get("creationTimestamp").Time().Unix()
	}
	sum, locked := g.specSum, g.locked
	if g.object.Whole() {
		spec := gjson.Get(gateJSON, "spec")
		sum, locked = maphash.String(seed, spec.Raw), g.object.Labels().Get(v1alpha1.LockedLabel) == "true"
		g.followClass(spec.Get("className").Str)
	}
	if changed := g.readClass(); changed || generation != g.generation || sum != g.specSum || locked != g.locked {
		g.generation, g.specSum, g.locked, g.program, g.programBytes = generation, sum, locked, nil, 0
	}
}

func (g *Gate) compile(spec string, d *decoded) *evaluator.Program {
	program := g.opts.Compile([]byte(spec))
	if g.class != nil {
		program = program.WithClass(g.class.compiled, g.class.problem)
	}
	program = program.For(g.key)
	if g.locked {
		program = program.Locked()
	}
	return g.withRejecters(program, spec, d)
}

func (g *Gate) withRejecters(program *evaluator.Program, spec string, d *decoded) *evaluator.Program {
	if g.key.Namespace == "" {
		return program
	}
	return program.WithRejecters(spec, d.status.Approvals)
}

// admit returns the program to go by: the spec's, or a refusal. It is nil while the whole gate is on its way, or
// while the gates that this one has displaced still take its room.
func (g *Gate) admit(d *decoded) *evaluator.Program {
	gateJSON := d.json
	spec := gjson.Get(gateJSON, "spec").Raw
	g.ownBytes = ownBytes(g.object, gateJSON)
	if g.refusal != "" || !g.object.Whole() {
		g.program = nil
	}
	program := g.program
	// A gate is charged once, in full. Charged in part, it could displace others and then not fit after all.
	if g.programBytes == 0 && g.refuseAlone() == "" {
		if !g.object.Whole() {
			g.refusal, g.measuring = "", cmp.Or(g.measuring, new(budget.Claim))
			g.keepWhole(g.opts.Measuring.Claim(g.measuring, g, g.key.Name, min(g.ownBytes, MeasuringBytes)))
			return nil
		}
		program = g.compile(spec, d)
		g.programBytes = max(1, program.Size())
	}
	g.stopMeasuring()
	g.refusal = g.charge()
	// Once large, always kept: metadata that grows and shrinks would have it fetched, and its evidence dropped, again and again.
	g.keepWhole(g.refusal == "" && (g.object.Size() > wholeUpTo || g.stopKeeping != nil))
	switch {
	case g.refusal != "" || g.program != nil:
	case !g.object.Whole() || g.opts.Budget.Overdrawn(g.key.Namespace):
		return nil
	case program == nil:
		program = g.compile(spec, d)
	}
	if g.refusal != "" {
		g.object = Outline(g.object)
		namespace := g.key.Namespace
		if g.refuseAlone() != "" {
			namespace = ""
		}
		return g.withRejecters(evaluator.Refuse([]byte(spec), g.refusal, namespace), spec, d)
	}
	return program
}

// charge returns a refusal, or "".
func (g *Gate) charge() string {
	if refusal := g.refuseAlone(); refusal != "" {
		g.opts.Budget.Release(&g.claim)
		return refusal
	}
	if !g.opts.Budget.Claim(&g.claim, g, g.key.Name, g.ownBytes+g.programBytes) {
		return g.opts.Budget.Refusal
	}
	return ""
}

func (g *Gate) refuseAlone() string {
	if limit := g.opts.BytesPerGate; limit > 0 && g.ownBytes+g.programBytes > limit && g.key.Namespace != "" {
		return budget.Refusal("this gate", "its spec and compiled rules", "--gate-bytes="+budget.Bytes(limit))
	}
	return ""
}

func (g *Gate) stopMeasuring() {
	if g.measuring != nil {
		g.opts.Measuring.Release(g.measuring)
		g.measuring = nil
	}
}

func (g *Gate) keepWhole(keep bool) {
	switch {
	case keep && g.stopKeeping == nil && g.opts.KeepWhole != nil:
		g.stopKeeping = g.opts.KeepWhole(g.key)
	case !keep && g.stopKeeping != nil:
		g.stopKeeping()
		g.stopKeeping = nil
	}
}
