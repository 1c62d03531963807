package evaluator

import (
	"errors"
	"time"

	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// policyLead is how long every API server gets to learn of a new policy.
const policyLead = 10 * time.Second

// Policy is what is known of an admission policy. The zero value has always been in force.
type Policy struct {
	// Since is when the later of the policy and its binding was created.
	Since time.Time
	// Missing says why it is not in force, if it is not.
	Missing string
	// Problem says why that cannot be told.
	Problem *Problem
}

// Checked reports whether the policy has checked a request that was made at a time.
func (p Policy) Checked(at time.Time) bool {
	return p.Problem == nil && p.Missing == "" && (p.Since.IsZero() || !at.Before(p.Since.Add(policyLead)))
}

var errReadsLabels = errors.New("metadata.labels: " + v1alpha1.LockedLabel + " does not go with rules that read the gate's own labels or annotations, " +
	"which the lock leaves free: use spec.params, or an approval")

// Locked returns the program for a gate that has the lock's label. Call it last.
func (p *Program) Locked() *Program {
	locked := *p
	locked.locked = true
	if p.readsLabels {
		return locked.invalid(errReadsLabels)
	}
	return &locked
}

// IsLocked reports whether an evaluation needs Input.Locks.
func (p *Program) IsLocked() bool { return p.locked }

// ReadsLabels reports whether some rule may read the gate's own labels or annotations.
func (p *Program) ReadsLabels() bool { return p.readsLabels }

// noteLabels takes a path on the gate that a rule reads.
func (c *compilation) noteLabels(path fieldpath.Path) {
	c.readsLabels = c.readsLabels || path.Touches("metadata", "labels") || path.Touches("metadata", "annotations")
}

// verifyOverrides says whether to believe the names in the override.
func (e *evaluation) verifyOverrides() {
	policy, before, v := e.in.Locks, &e.in.Previous, &e.verdict
	for _, o := range e.overrides {
		if o.by == "" {
			continue
		}
		// The first sight decides: a name that was written before the lock or the policy never becomes true.
		verified, seen := before.VerifiedOverrides[o.hash]
		if v.Status.VerifiedOverrides == nil {
			v.Status.VerifiedOverrides = map[string]bool{}
		}
		v.Status.VerifiedOverrides[o.hash] = verified || !seen && e.locked && policy.Checked(e.in.Now)
	}
}
