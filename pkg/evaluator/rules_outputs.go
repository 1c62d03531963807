package evaluator

import (
	"fmt"
	"maps"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"gate.sh/controller/internal/rules/condition"
	"gate.sh/controller/internal/rules/template"
	"gate.sh/controller/internal/rules/value"
	"gate.sh/controller/pkg/truth"
)

const (
	maxOutputs    = 32
	maxOutputSize = 4096
)

var outputName = regexp.MustCompile(`^\w[-\w.]{0,62}$`)

type output struct {
	name, path string
	clause     condition.Clause
	value      *condition.Text
}

func (c *compilation) compileOutputs(at *field.Path) error {
	if err := atMost(at, len(c.spec.Outputs), maxOutputs); err != nil {
		return err
	}
	rules := c.compiler(gateScope{c})
	for i := range c.spec.Outputs {
		declared, at := &c.spec.Outputs[i], at.Index(i)
		if !outputName.MatchString(declared.Name) {
			return invalid(at.Child("name"), "use up to 63 letters, digits, '-', '_' or '.'")
		}
		clause, err := rules.Clause(&declared.Conditions, at)
		if err != nil {
			return err
		}
		text, err := rules.Text(string(declared.Value), at.Child("value"))
		if err != nil {
			return err
		}
		c.outputs = append(c.outputs, output{declared.Name, at.String(), clause, text})
	}
	return nil
}

// keptOutputs are the stored outputs that the spec still names.
func (e *evaluation) keptOutputs() map[string]string {
	if len(e.outputs) == 0 {
		return nil
	}
	kept := map[string]string{}
	for _, o := range e.outputs {
		if text, ok := e.in.Previous.Outputs[o.name]; ok {
			kept[o.name] = text
		}
	}
	return kept
}

// newOutputs puts all outputs in env, and returns those that differ from the stored ones. All of them see the stored
// outputs, so their order matters only among entries of one name.
func (e *evaluation) newOutputs(env *condition.Env) map[string]string {
	stored := e.verdict.Status.Outputs
	seen, written := asData(stored), map[string]string{}
	for _, o := range e.outputs {
		out, outcome := o.render(env)
		why := "output " + o.name + " " + outcome.Found
		e.explain(o.path, outcome.Result, why)
		switch outcome.Result {
		case truth.True:
			// Status is JSON, which would store other bytes than invalid ones, and so never compare equal.
			written[o.name] = strings.ToValidUTF8(out.Text, "\uFFFD")
			seen[o.name] = written[o.name]
			if out.Partial {
				seen[o.name] = value.Unknown{Why: "output " + o.name + " comes from a truncated body"}
			}
		case truth.Unknown, truth.Pending:
			seen[o.name] = value.Unknown{Why: why, Pending: outcome.Result == truth.Pending, Reason: outcome.Reason}
			delete(written, o.name)
		}
	}
	env.Data["status"] = e.statusData(seen)
	if gate, named := env.Data["gate"].(map[string]any); named {
		gate["status"] = env.Data["status"]
	}
	maps.DeleteFunc(written, func(name, text string) bool {
		old, isStored := stored[name]
		return isStored && old == text
	})
	return written
}

func asData(outputs map[string]string) map[string]any {
	data := make(map[string]any, len(outputs))
	for name, text := range outputs {
		data[name] = text
	}
	return data
}

// render gives an outcome whose Found completes a sentence about the output.
func (o *output) render(env *condition.Env) (out template.Output, _ condition.Outcome) {
	switch result, blockers := o.clause.Check(env); result {
	case truth.True:
	case truth.False:
		return out, condition.Outcome{Result: result, Found: "is left as it was: " + blockers[0].String()}
	default:
		first := condition.Gravest(result, blockers)
		return out, condition.Outcome{Result: result, Reason: first.Reason, Found: "is Unknown: " + first.String()}
	}
	out, err := o.value.Run(env)
	if err == nil && len(out.Text) > maxOutputSize {
		err = fmt.Errorf("its value is longer than %d bytes", maxOutputSize)
	}
	if err != nil {
		return out, condition.Outcome{Result: condition.Failure(err), Reason: condition.Reason(err), Found: "is Unknown: " + o.path + ".value: " + err.Error()}
	}
	return out, condition.Outcome{Result: truth.True, Found: "is set"}
}
