package evaluator

import (
	"time"

	"gate.sh/controller/pkg/apis/gate/v1alpha1"
	"gate.sh/controller/pkg/times"
	"gate.sh/controller/pkg/truth"
)

// Verdict is the result of one evaluation, before consolidation.
type Verdict struct {
	Result truth.Value
	// Reason and Message are for the gate's conditions. The message is one line.
	Reason, Message string
	// Stalled means that waiting is unlikely to help.
	Stalled bool
	// Status has the blockers, and the other fields that the rules decide. Its only condition is Enforced.
	Status v1alpha1.GateStatus
	// Effects are what the verdict asks for that cannot be taken back.
	Effects Effects

	// Hold is the gravest hold on the evidence.
	Hold Hold
	// Unfinished means that some objects are pending because this evaluation has had its share of
	// time. That is no hold, and never goes stale. Evaluate again with the same Memo.
	Unfinished bool
	// Tolerating means that a target or a call counts as Pending, being in its grace period, or merely stale in a soak.
	Tolerating bool
	// Discarded means that the exchanges were made for other requests, and must be dropped.
	Discarded bool
	// Expires is when the passing of time alone may change the verdict, or zero.
	Expires time.Time

	Continuity Continuity
	Pacing     Pacing
	Revisions  Revisions
	// ClassName is the spec's.
	ClassName string
	// By names the people whom the result rests on, and Verified means that a policy has checked them.
	By       []string
	Verified bool
	// These are nil unless the program has such rules, and can be used.
	Followed   *Followed
	WhenFailed *WhenFailed
	Updates    []Update
	// Rules is filled in if Input.Explain asks for it.
	Rules []Rule
}

// Continuity says what a gate may take over from its previous status.
type Continuity uint8

const (
	// StartsOver means nothing: the gate is evaluated as a closed one.
	StartsOver Continuity = iota
	// StaysOpen means that the gate is open by earlier rules of its class, or by gate-operator. A True keeps it so.
	StaysOpen
	// Continues means that these very rules decided the previous status, so that its count and its soak go on.
	Continues
)

// Revisions is what a verdict has found out for the history, and for the lists of passed and withdrawn revisions.
type Revisions struct {
	// Request is who has set the gate's revision.
	Request v1alpha1.Request
	// Failed means that the gate's revision has failed: the gate is Stalled by valid rules, on evidence about that revision.
	Failed bool
	// Other means that the rules show the gate's objects to be at another revision.
	Other bool
	// IsWithdrawnUpstream means that a gate which is asked about the gate's revision has withdrawn it.
	IsWithdrawnUpstream bool
	// ApprovalsUnread means that it is not known who has decided on it.
	ApprovalsUnread bool
	// All means that the gate's override names no revision.
	All bool
	// Rejected are the revisions, among the gate's own and those that it has passed, whose rejections stand.
	Rejected []string
	// Rejections say who is behind those, and behind the rejections of withdrawn revisions.
	Rejections []v1alpha1.Rejection
	// WithdrawnEarlier are those of the gate's passed revisions that a gate before it has withdrawn.
	WithdrawnEarlier []string
}

// Rule is the result of one of the gate's own conditions or outputs.
type Rule struct {
	// Path is its place in the spec.
	Path   string
	Result truth.Value
	Detail string
}

// SameRules reports whether the previous status was decided by the rules of this verdict.
func (v *Verdict) SameRules() bool { return v.Continuity == Continues }

// Imposed reports whether an override or a rollback has set the result, whatever the rules say.
func (v *Verdict) Imposed() bool { return IsImposed(v.Reason) }

// AwaitsOnlyApprovals reports whether approvals would open the gate, now or in a time window.
func (v *Verdict) AwaitsOnlyApprovals() bool {
	if v.Reason != v1alpha1.ReasonGateConditionNotMet || v.Hold != NotHeld || v.Unfinished || v.Effects.Call != nil {
		return false
	}
	var needsApproval, hasAlternatives, hasWayThrough bool
	for _, b := range v.Status.Blockers {
		isPassable := b.Reason == v1alpha1.BlockerApproval || b.Reason == v1alpha1.BlockerWindow
		if list, _ := b.Rule(); list == "or" || list == "anyOf" {
			hasAlternatives, hasWayThrough = true, hasWayThrough || isPassable
		} else if !isPassable {
			return false
		}
		needsApproval = needsApproval || b.Reason == v1alpha1.BlockerApproval
	}
	return needsApproval && hasAlternatives == hasWayThrough
}

// IsImposed says the same of a gate with this reason.
func IsImposed(reason string) bool {
	return reason == v1alpha1.ReasonOverridden || reason == v1alpha1.ReasonRollback
}

// impose replaces what the rules have found, until a time or else for good.
func (v *Verdict) impose(open bool, reason, message string, until time.Time) {
	v.Result, v.Reason, v.Message, v.Stalled = truth.Of(open), reason, message, false
	v.Status.Blockers, v.Status.OpensAt, v.Status.ValidUntil, v.By, v.Verified = nil, nil, nil, nil, false
	v.Expires = times.Earliest(v.Expires, until)
	v.endBy(until)
}
