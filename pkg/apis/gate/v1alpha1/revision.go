package v1alpha1

import (
	"regexp"
	"slices"
)

// Revision is a version of what is deployed: a tag, a digest or a commit.
//
// +kubebuilder:validation:MaxLength=255
// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-A-Za-z0-9_.:@+/]*$`
type Revision string

var revisionForm = regexp.MustCompile(`^[A-Za-z0-9][-A-Za-z0-9_.:@+/]{0,254}$`)

// Valid reports whether the CRD takes the revision.
func (r Revision) Valid() bool { return revisionForm.MatchString(string(r)) }

// Requester is who has set a revision. It has one field manager, so that no deploy tool can remove a part of it.
// +structType=atomic
type Requester struct {
	User `json:",inline"`

	// Revision is what they have set. The name counts only while this is the gate's revision.
	// +required
	Revision Revision `json:"revision"`
	// Automatic means that the controller has set it, for follow or for allowRollback.whenFailed.
	// +optional
	Automatic bool `json:"automatic,omitempty"`
}

// Requester returns who has set the present revision, or "".
func (s *GateSpec) Requester() string {
	if s.RequestedBy == nil || s.RequestedBy.Revision != s.Revision {
		return ""
	}
	return s.RequestedBy.Username
}

// AllowRollback opens a gate whose revision is set back to an earlier one of status.passedRevisions.
type AllowRollback struct {
	// For is how long the gate then stays open, before its rules decide again.
	// +required
	For Duration `json:"for"`
	// WhenFailed names a Gate of the same namespace. When that fails for the revision that this gate has last opened for,
	// the controller rolls this gate back. It is a template, as in a selector.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	WhenFailed string `json:"whenFailed,omitempty"`
}

// Passed requires a selected gate to have opened for a revision by its own rules.
type Passed struct {
	// Revision is a template. It defaults to this gate's spec.revision.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Revision string `json:"revision,omitempty"`
	// ClassName, if set, is the class that the revision must have been passed under.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	ClassName string `json:"className,omitempty"`
}

// PassedRevision is a revision that a gate has opened for.
type PassedRevision struct {
	// Revision is what spec.revision was.
	// +required
	Revision string `json:"revision"`
	// Time is when the gate first opened for it.
	// +optional
	Time *Time `json:"time,omitempty"`
	// ClassName is the class, if any, whose rules it last passed, or under which it was overridden.
	// +optional
	ClassName string `json:"className,omitempty"`
	// Overridden means that the gate has opened for it by an override, and never by its rules.
	// +optional
	Overridden bool `json:"overridden,omitempty"`

	// AllRevisions means that the override did not name the revision. The gate does not roll back to it.
	// +optional
	AllRevisions bool `json:"allRevisions,omitempty"`

	// RulesChanged means that the gate's rules changed while it was at this revision, and that it has not opened by them since.
	// +optional
	RulesChanged bool `json:"rulesChanged,omitempty"`

	// WithdrawnEarlier means that a gate which this one asks with passed has withdrawn the revision. The gate does not roll back to it.
	// +optional
	WithdrawnEarlier bool `json:"withdrawnEarlier,omitempty"`
}

// The lengths of status.passedRevisions and status.withdrawnRevisions.
const (
	MaxPassedRevisions    = 50
	MaxWithdrawnRevisions = 10
)

// MayHaveForgotten reports whether the gate has passed so many revisions that some may have dropped off its list.
func (s *GateStatus) MayHaveForgotten() bool {
	return len(s.PassedRevisions)+len(s.WithdrawnRevisions) >= MaxPassedRevisions
}

// PassedLater reports whether the gate has first opened for one revision after another. It is false unless it lists both.
func (s *GateStatus) PassedLater(revision, other string) bool {
	all := slices.Concat(s.PassedRevisions, s.WithdrawnRevisions)
	a, b := IndexOfRevision(all, revision), IndexOfRevision(all, other)
	switch {
	case a < 0 || b < 0:
		return false
	case max(a, b) < len(s.PassedRevisions):
		return a < b
	}
	return all[a].Time.Get().After(all[b].Time.Get())
}

// IndexOfRevision finds a revision in one of those lists, or returns -1.
func IndexOfRevision(list []PassedRevision, revision string) int {
	return slices.IndexFunc(list, func(r PassedRevision) bool { return r.Revision == revision })
}
