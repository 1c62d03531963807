package evaluator

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/internal/rules/window"
)

// target is a compiled Target. Its Read has the same index in the program.
type target struct {
	name     string
	checks   []check
	quorum   quorum
	failWhen condition.List
	// latch has the hash to store once the target is met. It is nil if the target does not latch.
	latch *hashes
	grace *grace
	// gates means that the objects are gates and the target has validators, so errors must carry over.
	gates bool
	// allowStale means that a selected gate counts although its status is not for its generation.
	allowStale   bool
	skipsEvicted bool
	asksPassed   bool
	// isFollowed means that the gate takes its revision from a value of the object.
	isFollowed bool

	// What a judgement depends on, besides its object.
	sum                    rulesSum
	readsRevision          bool
	readsGate, readsStatus bool // the second is about gate.status
	windows                []window.Window
	censuses               []int

	// The gate's own rules read the target (referenced), more of it than met (inspected), and even its object (exposed).
	referenced, inspected, exposed bool
}

func (c *compilation) compileTargets(at *field.Path) error {
	if err := atMost(at, len(c.spec.Targets), maxTargets); err != nil {
		return err
	}
	for i := range c.spec.Targets {
		declared, at := &c.spec.Targets[i], at.Index(i)
		t := target{name: cmp.Or(declared.Name, fmt.Sprintf("Target%d", i+1))}
		if len(validation.IsQualifiedName(t.name)) > 0 {
			return invalid(at.Child("name"), "%s is not a valid condition type: use up to 63 letters, digits, '-', '_' or '.'", value.Quote(t.name))
		}
		if first := c.targetIndex(t.name); first >= 0 {
			return invalid(at.Child("name"), "duplicate name %q: %s has it too", t.name, c.root.Child("targets").Index(first))
		}
		read, err := c.compileSelector(i, &declared.Selector, at.Child("selector"))
		if err != nil {
			return err
		}
		t.grace, err = c.compileGrace("target "+t.name, declared.GracePeriod, at.Child("gracePeriod"))
		if err != nil {
			return err
		}
		if declared.Latch {
			with := []any{c.spec.Params}
			if c.revision != "" {
				with = append(with, c.revision)
			}
			t.latch = new(identify(declared, c.writtenTarget(i)).hashWith(with...))
		}
		c.targets, c.reads = append(c.targets, t), append(c.reads, read)
	}
	if err := c.compileWhenFailed(); err != nil {
		return err
	}
	// Rules come second, since they may add reads of their own.
	for i := range c.targets {
		c.targets[i].sum = sumRules(c.reads[i], c.writtenTarget(i))
		if err := c.compileValidators(i, at.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (c *compilation) writtenTarget(i int) gjson.Result {
	return gjson.GetBytes(c.rulesJSON, "targets."+strconv.Itoa(i))
}

func (p *Program) targetIndex(name string) int {
	return slices.IndexFunc(p.targets, func(t target) bool { return t.name == name })
}

// checkRemoteReads runs last, when it is known how deep the rules look.
func (c *compilation) checkRemoteReads(at *field.Path) error {
	for i, read := range c.reads[:len(c.targets)] {
		if read.Cluster != "" && read.Depth > Readiness {
			return invalid(at.Index(i), "of a gate in another cluster, rules may read only what it has decided: use ready, passed or matchCondition")
		}
	}
	return nil
}
