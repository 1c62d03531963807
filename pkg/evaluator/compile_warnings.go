package evaluator

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/fieldpath"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/apis/gate/v1alpha1"
)

const (
	maxWarnings   = 16
	revisionUnset = "spec.revision: a rule reads it, but it is not set"
)

var canaryKind = schema.GroupKind{Group: "flagger.app", Kind: "Canary"}

func (c *compilation) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); len(c.warnings) < maxWarnings && !slices.Contains(c.warnings, text) {
		c.warnings = append(c.warnings, text)
	}
}

// checkTargets runs last, when it is known which targets the gate's own rules look into.
func (c *compilation) checkTargets(at *field.Path) {
	for i := range c.targets {
		t, kind := &c.targets[i], c.reads[i].Kind
		if v1alpha1.IsGate(kind.GroupKind()) && len(t.checks) == 0 && !t.quorum.capped && !t.inspected {
			c.warn("%s: is met as soon as the %s exists, even closed: add the validator ready: {} to wait until it is open", at.Index(i), kind.Kind)
		}
		if kind.GroupKind() == canaryKind && (len(t.checks) > 0 || t.inspected) && (!c.lacksRevision() || c.ofClass != nil) &&
			(!c.readsRevision || !slices.ContainsFunc(c.spec.Targets, selectsPrimary)) {
			c.warn("%s: a Canary does not say which version it has promoted, so its last success passes the next revision too: "+
				"add a target that compares the image of the primary workload with the revision", at.Index(i))
		}
	}
}

// selectsPrimary goes by the suffix that Flagger gives to the name and the label of the workload that it promotes to.
func selectsPrimary(t v1alpha1.Target) bool {
	var names []string
	if t.Selector.Name != nil {
		names = append(names, *t.Selector.Name)
	}
	if t.Selector.LabelSelector != nil {
		names = slices.AppendSeq(names, maps.Values(t.Selector.LabelSelector.MatchLabels))
	}
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, "-primary") })
}

// checkParam takes a path on the gate that a rule expects to find.
func (c *compilation) checkParam(path fieldpath.Path) {
	c.readsRevision = c.readsRevision || path.Under("spec", "revision")
	if path.Under("spec", "revision") && c.ofClass != nil {
		c.ofClass.readsRevision = c.lacksRevision()
	} else if path.Under("spec", "revision") && c.lacksRevision() {
		c.warn(revisionUnset)
	}
	if !path.Under("spec", "params") {
		return
	}
	for end := 3; end <= len(path); end++ {
		if found, err := path[2:end].Get(c.decodedParams(), &value.Budget{Limit: maxRulesCost}); found == nil && err == nil {
			lack := "params has no such value"
			if c.ofClass != nil {
				lack = "the class has no such parameter"
			}
			c.warn("%s: a rule reads it, but %s", value.Line(path[:end].String(), 200), lack)
			return
		}
	}
}
