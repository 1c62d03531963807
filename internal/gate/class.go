package gate

import (
	"strings"

	"gate.sh/controller/internal/evidence"
	"gate.sh/controller/pkg/evaluator"
)

// classUse is a gate's class, as this step has read it.
type classUse struct {
	evidence.Class
	name     string
	compiled *evaluator.Class
	problem  *evaluator.Problem
	wait     boundedWait
}

// followClass takes "" for none.
func (g *Gate) followClass(name string) {
	if g.class != nil && g.class.name == name {
		return
	}
	if g.class != nil {
		g.class.Release()
		g.class = nil
	}
	if name != "" && g.opts.Classes != nil {
		name = strings.Clone(name)
		g.class = &classUse{Class: g.opts.Classes.Follow(g, name), name: name}
	}
}

// readClass reports whether the program must be made anew.
func (g *Gate) readClass() (changed bool) {
	c := g.class
	if c == nil {
		return false
	}
	compiled, problem := c.Read()
	changed = compiled != c.compiled || compiled == nil && (problem != nil || c.problem != nil)
	c.compiled, c.problem = compiled, problem
	return changed
}
