package change

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"gate.sh/controller/internal/inspect"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

// Seen is the version of a gate that a person has had before them. A new status alone makes no new version.
type Seen struct {
	UID, Revision string
	// Generation is the gate's, and Class that of its class.
	Generation, Class string
	// Override is a hash, which tells a new override from another edit.
	Override string
}

// SeenOf gives a gate's present version.
func SeenOf(g *v1alpha1.Gate) Seen {
	seen := Seen{UID: string(g.UID), Revision: string(g.Spec.Revision), Generation: fmt.Sprint(g.Generation)}
	if g.Status.Class != nil {
		seen.Class = fmt.Sprint(g.Status.Class.Generation)
	}
	if o := g.Spec.Override; o != nil {
		seen.Override = fmt.Sprintf("%.4x", sha256.Sum256([]byte(inspect.DescribeOverride(*o))))
	}
	return seen
}

// OutdatedError says what has changed since a person saw a gate.
type OutdatedError string

func (e OutdatedError) Error() string { return string(e) }

// Check works on nil too.
func (s *Seen) Check(g *v1alpha1.Gate) error {
	if s == nil {
		return nil
	}
	now := SeenOf(g)
	if now.UID != s.UID {
		return OutdatedError("the gate has been deleted and made anew")
	}
	var changes []string
	if now.Revision != s.Revision {
		changes = append(changes, fmt.Sprintf("the revision is now %s, and was %s", cmp.Or(now.Revision, "not set"), cmp.Or(s.Revision, "not set")))
	}
	if o := g.Spec.Override; now.Override != s.Override && o == nil {
		changes = append(changes, "the override has been removed")
	} else if now.Override != s.Override {
		changes = append(changes, "the override is now "+inspect.DescribeOverride(*o))
	}
	if now.Generation != s.Generation && changes == nil {
		changes = append(changes, "the gate's spec has been edited")
	}
	if now.Class != s.Class {
		changes = append(changes, "the rules of the class "+g.Spec.ClassName+" have changed")
	}
	if changes == nil {
		return nil
	}
	return OutdatedError(strings.Join(changes, "; "))
}
